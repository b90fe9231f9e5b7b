//! Carries requests and their outcomes to control, in batches and off the path of the call.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use async_nats::jetstream::{Message as QueuedMessage, consumer::pull};
use futures::{Stream, StreamExt, future::ready};
use geomcp_wire::bus::{Activities, Activity, Purchase};
use prost::Message;

use crate::{
    Bus, Error, Result,
    store::{Store, encoded},
    subject::ACTIVITY,
};

/// What a SIGKILL can lose.
const FLUSH_EVERY: Duration = Duration::from_millis(250);
/// With `MAX_TEXT_BYTES`, this keeps a batch under the largest message.
const BATCH_SIZE: usize = 1000;
const MAX_TEXT_BYTES: usize = 256;
/// What waits in memory through an outage of NATS.
const MAX_WAITING: usize = 200_000;
const PULL_TIME: Duration = Duration::from_secs(1);
const REDELIVER_AFTER: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(crate) struct Recorder(Arc<Shared>);

struct Shared {
    store: Store,
    waiting: Mutex<Waiting>,
    /// A batch stays here until JetStream has it, so a flush that is cut short loses nothing.
    sending: tokio::sync::Mutex<Activities>,
}

#[derive(Default)]
struct Waiting {
    activities: VecDeque<Activity>,
    dropped: u64,
}

impl Recorder {
    pub fn start(store: Store) -> Self {
        let shared = Shared { store, waiting: Mutex::default(), sending: Default::default() };
        let recorder = Self(Arc::new(shared));
        let flusher = recorder.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(FLUSH_EVERY).await;
                let _ = flusher.flush().await;
                let dropped = std::mem::take(&mut flusher.waiting().dropped);
                if dropped > 0 {
                    tracing::error!(dropped, "usage and audit are missing requests");
                }
            }
        });
        recorder
    }

    /// Sends all that was recorded so far.
    pub async fn flush(&self) -> Result<()> {
        let mut batch = self.0.sending.lock().await;
        loop {
            {
                let waiting = &mut self.waiting().activities;
                let room = waiting.len().min(BATCH_SIZE - batch.activities.len());
                batch.activities.extend(waiting.drain(..room).map(fit_to_store));
            }
            let size = batch.activities.len();
            if size > 0 {
                self.0.store.append(&format!("{ACTIVITY}.batch"), encoded(&*batch)).await?;
                batch.activities.clear();
            }
            if size < BATCH_SIZE {
                return Ok(());
            }
        }
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.0.waiting.lock().expect("not poisoned")
    }
}

/// These may be a client's text, which could hold a character that Postgres refuses.
fn fit_to_store(mut activity: Activity) -> Activity {
    for text in [&mut activity.principal, &mut activity.action, &mut activity.target] {
        text.retain(|character| !character.is_control());
    }
    activity
}

impl Bus {
    pub fn record(&self, mut activity: Activity) {
        for text in [&mut activity.principal, &mut activity.action, &mut activity.target] {
            if text.len() > MAX_TEXT_BYTES {
                *text = text[..text.floor_char_boundary(MAX_TEXT_BYTES)].into();
            }
        }
        let mut waiting = self.recorder.waiting();
        match waiting.activities.len() < MAX_WAITING {
            true => waiting.activities.push_back(activity),
            false => waiting.dropped += 1,
        }
    }

    /// Sends a payment's receipt on its way at once, since a crash must not lose it.
    pub async fn report_purchase(&self, purchase: &Purchase) -> Result<()> {
        let mut purchase =
            Purchase { offer: String::new(), payment: String::new(), ..purchase.clone() };
        // As usage has it.
        purchase.principal.truncate(purchase.principal.floor_char_boundary(MAX_TEXT_BYTES));
        purchase.principal.retain(|character| !character.is_control());
        let batch = Activities { purchases: vec![purchase], ..Activities::default() };
        self.recorder.0.store.append(&format!("{ACTIVITY}.batch"), encoded(&batch)).await.map(drop)
    }

    /// The batches that arrive within the next second. One that is not finished comes again.
    pub async fn activity_batches(&self) -> Result<impl Stream<Item = ActivityBatch> + use<>> {
        let config = pull::Config {
            durable_name: Some("control".into()),
            ack_wait: REDELIVER_AFTER,
            ..pull::Config::default()
        };
        let stream = self.recorder.0.store.stream()?;
        let consumer = stream.get_or_create_consumer("control", config).await;
        let consumer = consumer.map_err(Error::unavailable)?;
        let batches = consumer.batch().max_messages(32).expires(PULL_TIME).messages().await;
        Ok(batches
            .map_err(Error::unavailable)?
            .take_until(tokio::time::sleep(REDELIVER_AFTER))
            .filter_map(|message| ready(message.ok().and_then(ActivityBatch::of))))
    }
}

pub struct ActivityBatch {
    pub activities: Vec<Activity>,
    pub purchases: Vec<Purchase>,
    message: QueuedMessage,
}

impl ActivityBatch {
    fn of(message: QueuedMessage) -> Option<Self> {
        let batch = Activities::decode(message.payload.clone()).map_err(Error::from).ok()?;
        Some(Self { activities: batch.activities, purchases: batch.purchases, message })
    }

    pub async fn finish(self) -> Result<()> {
        self.message.ack().await.map_err(Error::unavailable)
    }
}
