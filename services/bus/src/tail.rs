//! Reading a subject of the log as it grows. JetStream republishes only each record's headers,
//! as a doorbell, and the reader then fetches the record. So a slow reader is never buffered for,
//! and a lost doorbell costs one poll.

use std::time::Duration;

use async_nats::{Subscriber, header::NATS_SEQUENCE, jetstream::message::StreamMessage};
use futures::StreamExt;
use tokio::time::{Instant, sleep_until};

use crate::{Bus, Error, Result, subject};

const POLL_AFTER_FAILURE: Duration = Duration::from_millis(500);

pub struct Tail {
    bus: Bus,
    subject: String,
    doorbell: Subscriber,
    poll_every: Duration,
    next_poll: Instant,
    /// The highest sequence that the doorbell has told of.
    rang_for: u64,
    /// Whether records may be waiting that the doorbell will not tell of.
    may_be_behind: bool,
}

impl Tail {
    pub async fn new(bus: Bus, subject: String, poll_every: Duration) -> Result<Self> {
        let doorbell = bus.client.subscribe(subject::live(&subject)).await;
        Ok(Self {
            doorbell: doorbell.map_err(Error::unavailable)?,
            bus,
            subject,
            poll_every,
            next_poll: Instant::now() + poll_every,
            rang_for: 0,
            may_be_behind: true,
        })
    }

    /// Waits until it is worth reading after `sequence`. Cancel-safe.
    pub async fn wait(&mut self, sequence: u64) {
        while !self.may_be_behind && self.rang_for <= sequence {
            tokio::select! {
                Some(ring) = self.doorbell.next() => {
                    let rung = ring.headers.and_then(|h| h.get(NATS_SEQUENCE)?.as_str().parse().ok());
                    self.rang_for = self.rang_for.max(rung.unwrap_or_default());
                }
                () = sleep_until(self.next_poll) => return,
            }
        }
    }

    /// The first message after `sequence`, if there is reason to look and one is there.
    /// Cancel-safe.
    pub async fn read(&mut self, sequence: u64) -> Result<Option<StreamMessage>> {
        let has_rung = self.rang_for > sequence;
        if self.may_be_behind || has_rung {
            let found = Box::pin(self.bus.log.peek_next(&self.subject, sequence)).await;
            self.may_be_behind = found.is_some();
            if found.is_some() {
                return Ok(found);
            }
        }
        if !has_rung && Instant::now() < self.next_poll {
            return Ok(None);
        }
        // A replica can lag, so only the leader proves that nothing is there.
        let found = Box::pin(self.bus.log.next(&self.subject, sequence)).await;
        let pause = if found.is_ok() { self.poll_every } else { POLL_AFTER_FAILURE };
        self.next_poll = Instant::now() + pause;
        self.rang_for = 0;
        self.may_be_behind = matches!(found, Ok(Some(_)));
        found
    }
}
