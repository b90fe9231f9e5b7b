//! Carries messages to the edge that holds a legacy `/sse` stream. Each waits for the holder's
//! receipt, so a slow reader slows its calls instead of filling memory.
//!
//! An edge that works on one of the session's requests also keeps saying so. That tells the holder
//! when it may close the stream, and when a reply will never come.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use async_nats::{Client, Subject, Subscriber};
use bytes::Bytes;
use futures::{Stream, StreamExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};

use crate::{Bus, Error, HEARTBEAT, Result, random_token, subject::LEGACY};

const RECEIPT_TIMEOUT: Duration = Duration::from_secs(30);
/// What a client's concurrent calls may have waiting for it. Past this its stream ends.
const WAITING_BYTES: usize = 16 << 20;
const LEAST_COST: usize = 4096;
/// A request whose edge has been silent this long is lost, and the stream ends.
const LOST_AFTER: Duration = Duration::from_secs(10);
const WORKING: &str = "working";
const DONE: &str = "done";

impl Bus {
    pub async fn legacy_inbox(&self, tenant: &str, session_id: &str) -> Result<LegacyInbox> {
        let subject = format!("{LEGACY}.{tenant}.{session_id}");
        let signs = self.client.subscribe(format!("{subject}.*")).await;
        let messages = self.client.subscribe(subject).await.map_err(Error::unavailable)?;
        let ((sender, waiting), (open, is_idle)) =
            (mpsc::unbounded_channel(), watch::channel(true));
        let (signs, client) = (signs.map_err(Error::unavailable)?, self.client.clone());
        tokio::spawn(async move {
            tokio::select! {
                () = collect(messages, &sender) => {}
                () = track_requests(client, signs, open) => {}
                () = sender.closed() => {}
            }
        });
        Ok(LegacyInbox { waiting, is_idle, client: self.client.clone() })
    }

    /// Tells the stream's holder to expect the reply to a request. `None` if no edge holds it.
    pub async fn legacy_request(
        &self,
        tenant: &str,
        session_id: &str,
    ) -> Result<Option<LegacyRequest>> {
        let subject = format!("{LEGACY}.{tenant}.{session_id}");
        let request = LegacyRequest { bus: self.clone(), subject, name: random_token().into() };
        // A holder that had not heard of the request would wait for ever if this edge died.
        let sign = format!("{}.{WORKING}", request.subject);
        let receipt = self.requests.send(sign, None, request.name.clone(), LOST_AFTER / 2).await?;
        Ok(receipt.map(|_| request))
    }
}

pub struct LegacyRequest {
    bus: Bus,
    subject: String,
    name: Bytes,
}

impl LegacyRequest {
    /// Sends the messages. After an error the stream has a gap, and must be ended.
    pub async fn answer(self, messages: impl Stream<Item = Vec<u8>>) -> Result<()> {
        let send = async {
            let mut messages = std::pin::pin!(messages);
            while let Some(message) = messages.next().await {
                let (subject, requests) = (self.subject.clone(), &self.bus.requests);
                let receipt = requests.send(subject, None, message.into(), RECEIPT_TIMEOUT).await?;
                receipt.ok_or_else(|| Error::unavailable("no receipt"))?;
            }
            self.sign(DONE).await
        };
        let heartbeat = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                let _ = self.sign(WORKING).await;
            }
        };
        tokio::select! {
            sent = send => sent,
            never = heartbeat => never,
        }
    }

    async fn sign(&self, state: &str) -> Result<()> {
        let sign = self.bus.client.publish(format!("{}.{state}", self.subject), self.name.clone());
        sign.await.map_err(Error::unavailable)
    }
}

/// Returns when a request has been lost.
async fn track_requests(client: Client, mut signs: Subscriber, is_idle: watch::Sender<bool>) {
    let mut open = HashMap::<Vec<u8>, Instant>::new();
    loop {
        let sign = match open.values().min() {
            Some(oldest) => {
                tokio::time::timeout_at((*oldest + LOST_AFTER).into(), signs.next()).await
            }
            None => Ok(signs.next().await),
        };
        let Ok(Some(sign)) = sign else { return };
        match sign.subject.ends_with(DONE) {
            true => open.remove(&*sign.payload),
            false => open.insert(sign.payload.to_vec(), Instant::now()),
        };
        is_idle.send_replace(open.is_empty());
        if let Some(inbox) = sign.reply {
            let _ = client.publish(inbox, Bytes::new()).await;
        }
    }
}

struct Waiting {
    message: Vec<u8>,
    receipt_to: Option<Subject>,
    _room: OwnedSemaphorePermit,
}

/// Returns when too much is waiting.
async fn collect(mut messages: Subscriber, waiting: &mpsc::UnboundedSender<Waiting>) {
    let room = Arc::new(Semaphore::new(WAITING_BYTES));
    while let Some(arrived) = messages.next().await {
        let cost = arrived.payload.len().max(LEAST_COST) as u32;
        let Ok(_room) = room.clone().try_acquire_many_owned(cost) else { return };
        let message = arrived.payload.to_vec();
        let _ = waiting.send(Waiting { message, receipt_to: arrived.reply, _room });
    }
}

pub struct LegacyInbox {
    waiting: mpsc::UnboundedReceiver<Waiting>,
    is_idle: watch::Receiver<bool>,
    client: Client,
}

impl LegacyInbox {
    /// The next message, or `None` once one has been lost. Cancel-safe.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        let Waiting { message, receipt_to, .. } = self.waiting.recv().await?;
        if let Some(inbox) = receipt_to {
            let client = self.client.clone();
            tokio::spawn(async move { client.publish(inbox, Bytes::new()).await });
        }
        Some(message)
    }

    /// Waits until no request of the session is being worked on.
    pub fn idle(&self) -> impl Future<Output = ()> + use<> {
        let mut is_idle = self.is_idle.clone();
        async move { drop(is_idle.wait_for(|is_idle| *is_idle).await) }
    }
}
