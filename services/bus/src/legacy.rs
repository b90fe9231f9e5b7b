//! Carries messages to the edge that holds a legacy `/sse` stream. Each waits for the holder's
//! receipt, so a slow reader slows its calls instead of filling memory.

use std::{sync::Arc, time::Duration};

use async_nats::{Client, Request, Subject, Subscriber};
use bytes::Bytes;
use futures::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::{Bus, Error, Result, subject::LEGACY};

const RECEIPT_TIMEOUT: Duration = Duration::from_secs(30);
/// What a client's concurrent calls may have waiting for it. Past this its stream ends.
const WAITING_BYTES: usize = 16 << 20;
const LEAST_COST: usize = 4096;

impl Bus {
    pub async fn legacy_inbox(&self, tenant: &str, session_id: &str) -> Result<LegacyInbox> {
        let subscribe = self.client.subscribe(format!("{LEGACY}.{tenant}.{session_id}"));
        let (sender, waiting) = mpsc::unbounded_channel();
        tokio::spawn(collect(subscribe.await.map_err(Error::unavailable)?, sender));
        Ok(LegacyInbox { waiting, client: self.client.clone() })
    }

    pub async fn send_legacy(&self, tenant: &str, session_id: &str, message: Bytes) -> Result<()> {
        self.require_connection()?;
        let request = Request::new().payload(message).timeout(Some(RECEIPT_TIMEOUT));
        let sent = self.client.send_request(format!("{LEGACY}.{tenant}.{session_id}"), request);
        sent.await.map(drop).map_err(Error::unavailable)
    }
}

struct Waiting {
    message: Vec<u8>,
    receipt_to: Option<Subject>,
    _room: OwnedSemaphorePermit,
}

async fn collect(mut subscriber: Subscriber, waiting: mpsc::UnboundedSender<Waiting>) {
    let room = Arc::new(Semaphore::new(WAITING_BYTES));
    loop {
        let arrived = tokio::select! {
            Some(arrived) = subscriber.next() => arrived,
            () = waiting.closed() => return,
        };
        let cost = arrived.payload.len().max(LEAST_COST) as u32;
        let Ok(_room) = room.clone().try_acquire_many_owned(cost) else { return };
        let message = arrived.payload.to_vec();
        let _ = waiting.send(Waiting { message, receipt_to: arrived.reply, _room });
    }
}

pub struct LegacyInbox {
    waiting: mpsc::UnboundedReceiver<Waiting>,
    client: Client,
}

impl LegacyInbox {
    /// The next message, or `None` once the reader has fallen too far behind. Cancel-safe.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        let Waiting { message, receipt_to, .. } = self.waiting.recv().await?;
        if let Some(inbox) = receipt_to {
            let client = self.client.clone();
            tokio::spawn(async move { client.publish(inbox, Bytes::new()).await });
        }
        Some(message)
    }
}
