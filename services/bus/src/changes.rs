//! A tenant's feed of changes. Each is written once, however many clients listen.

use std::time::Duration;

use geomcp_wire::bus::Change;
use prost::Message;
use tokio::sync::watch;

use crate::{Bus, Result, store::encoded, subject, tail::Tail};

/// Rare, because an edge may hold many thousands of idle listeners.
const POLL: Duration = Duration::from_secs(30);

impl Bus {
    /// Of changes with the same `id`, JetStream keeps the first.
    pub async fn announce(&self, tenant: &str, id: &str, change: &Change) -> Result<()> {
        let message = encoded(change).message_id(subject::digest(&format!("{tenant} {id}")));
        self.log.append(&subject::changes(tenant), message).await.map(drop)
    }

    /// The tenant's changes after `sequence`, or from now on.
    pub async fn changes(&self, tenant: &str, sequence: Option<u64>) -> Result<ChangeFeed> {
        let subject = subject::changes(tenant);
        let sequence = match sequence {
            Some(sequence) => sequence,
            None => self.log.last(&subject).await?.map_or(0, |last| last.sequence),
        };
        let tail = Tail::new(self.clone(), subject, POLL).await?;
        Ok(ChangeFeed { tail, sequence, fresh_starts: self.fresh_starts() })
    }
}

pub struct ChangeFeed {
    tail: Tail,
    sequence: u64,
    fresh_starts: watch::Receiver<()>,
}

impl ChangeFeed {
    /// That of the last change returned.
    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// Waits for the next change, through any outage. Cancel-safe.
    pub async fn next(&mut self) -> Change {
        loop {
            tokio::select! {
                () = self.tail.wait(self.sequence) => {}
                Ok(()) = self.fresh_starts.changed() => {
                    self.sequence = 0;
                    self.tail.start_over();
                }
            }
            if let Ok(Some(message)) = self.tail.read(self.sequence).await {
                self.sequence = message.sequence;
                return Change::decode(message.payload).unwrap_or_default();
            }
        }
    }
}
