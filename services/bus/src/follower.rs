//! Follows a call's log without a gap or a repeat.

use std::time::{Duration, Instant};

use geomcp_wire::bus::Outcome;
use tokio::sync::watch;

use crate::{CallLog, Entry, Error, OUTAGE_PATIENCE, Result, now, tail::Tail};

const POLL: Duration = Duration::from_secs(1);

/// The last record that a reader has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub sequence: u64,
    pub ordinal: u32,
}

pub struct Follower {
    log: CallLog,
    tail: Tail,
    position: Position,
    deadline: Option<i64>,
    failing_since: Option<Instant>,
    fresh_starts: watch::Receiver<()>,
}

impl Follower {
    pub(crate) async fn new(log: CallLog, position: Position) -> Result<Self> {
        let tail = Tail::new(log.bus.clone(), log.subject.clone(), POLL).await?;
        let fresh_starts = log.bus.fresh_starts();
        Ok(Self { log, tail, fresh_starts, position, deadline: None, failing_since: None })
    }

    /// Moves past an entry that the reader has by other means, such as having written it.
    pub fn skip_to(&mut self, entry: &Entry) {
        self.position = entry.position();
        self.deadline = entry.record.state.as_ref().map(|state| state.deadline);
    }

    /// Waits for the next entry. Cancel-safe, as are `wait` and `read`, its two halves.
    pub async fn next(&mut self) -> Result<Entry> {
        loop {
            self.wait().await;
            if let Some(entry) = self.read().await? {
                return Ok(entry);
            }
        }
    }

    pub async fn wait(&mut self) {
        self.tail.wait(self.position.sequence).await;
    }

    /// The next entry, if it is there. This rides out an outage until the call's deadline, and
    /// ends an overdue call, so that an outcome comes even if no worker does.
    pub async fn read(&mut self) -> Result<Option<Entry>> {
        if self.fresh_starts.borrow_and_update().has_changed() {
            // Looking the deadline up again shows whether the log is gone.
            self.deadline = None;
        }
        let is_in_time = self.deadline.is_some_and(|time| now() < time);
        let found = match self.tail.read(self.position.sequence).await {
            Ok(Some(message)) => self.accept(Entry::decode(message)?).map(Some),
            Ok(None) if is_in_time => Ok(None),
            Ok(None) => self.enforce_deadline().await.map(|()| None),
            Err(error) => Err(error),
        };
        if !matches!(found, Err(Error::Unavailable(_))) {
            self.failing_since = None;
            return found;
        }
        let failing_for = self.failing_since.get_or_insert_with(Instant::now).elapsed();
        let is_patient = is_in_time || self.deadline.is_none() || failing_for < OUTAGE_PATIENCE;
        if is_patient { Ok(None) } else { found }
    }

    fn accept(&mut self, entry: Entry) -> Result<Entry> {
        // JetStream steps over evicted messages without a word.
        if self.position.ordinal.checked_add(1) != Some(entry.record.ordinal) {
            return Err(Error::Lost);
        }
        self.skip_to(&entry);
        Ok(entry)
    }

    async fn enforce_deadline(&mut self) -> Result<()> {
        let last = self.log.last().await?;
        if last.outcome().is_some() && last.sequence <= self.position.sequence {
            return Err(Error::Lost);
        }
        if now() >= *self.deadline.insert(last.state().deadline) {
            self.log.conclude(Outcome::deadline_passed()).await?;
        }
        Ok(())
    }
}
