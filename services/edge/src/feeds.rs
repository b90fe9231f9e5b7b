//! Follows each tenant's changes once for all of its listeners on this edge.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use geomcp_bus::{Bus, ChangeFeed, Result};
use geomcp_wire::bus::Change;
use tokio::sync::watch;

/// A listener that is further behind reads the log for itself.
const KEPT: usize = 16;
const RETRY_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Feeds {
    bus: Bus,
    followed: Arc<Mutex<HashMap<String, watch::Sender<Recent>>>>,
}

#[derive(Default)]
struct Recent {
    steps: VecDeque<Step>,
    /// The sequence of the last change.
    end: u64,
    /// How often sequences have begun again, because NATS lost its data.
    restarts: u32,
}

/// A change, between the sequence before it and its own.
struct Step {
    from: u64,
    to: u64,
    change: Change,
}

impl Recent {
    fn step_from(&self, sequence: u64) -> Option<&Step> {
        self.steps.iter().rfind(|step| step.from == sequence)
    }

    fn push(&mut self, to: u64, change: Change) {
        if to <= self.end {
            *self = Self { restarts: self.restarts + 1, ..Self::default() };
        }
        if self.steps.len() == KEPT {
            self.steps.pop_front();
        }
        self.steps.push_back(Step { from: self.end, to, change });
        self.end = to;
    }
}

impl Feeds {
    pub fn new(bus: Bus) -> Self {
        Self { bus, followed: Arc::default() }
    }

    /// The tenant's changes after `sequence`, or from now on.
    pub async fn listen(&self, tenant: &str, sequence: Option<u64>) -> Result<Listener> {
        let followed = self.followed().get(tenant).map(watch::Sender::subscribe);
        let recent = match followed {
            Some(recent) => recent,
            None => self.share(tenant, self.bus.changes(tenant, None).await?),
        };
        let Recent { end, restarts, .. } = *recent.borrow();
        let (bus, sequence) = (self.bus.clone(), sequence.unwrap_or(end));
        Ok(Listener { bus, tenant: tenant.into(), recent, sequence, restarts, own: None })
    }

    /// Another listener may have got here first.
    fn share(&self, tenant: &str, feed: ChangeFeed) -> watch::Receiver<Recent> {
        let start = || {
            let shared = watch::Sender::new(Recent { end: feed.sequence(), ..Recent::default() });
            tokio::spawn(self.clone().follow(tenant.into(), feed, shared.clone()));
            shared
        };
        self.followed().entry(tenant.into()).or_insert_with(start).subscribe()
    }

    async fn follow(self, tenant: String, mut feed: ChangeFeed, shared: watch::Sender<Recent>) {
        loop {
            tokio::select! {
                change = feed.next() => {
                    shared.send_modify(|recent| recent.push(feed.sequence(), change));
                }
                () = shared.closed() => {
                    // Under the lock, so that no listener joins a feed that is ending.
                    let mut followed = self.followed();
                    if shared.is_closed() {
                        followed.remove(&tenant);
                        return;
                    }
                }
            }
        }
    }

    fn followed(&self) -> MutexGuard<'_, HashMap<String, watch::Sender<Recent>>> {
        self.followed.lock().expect("not poisoned")
    }
}

pub struct Listener {
    bus: Bus,
    tenant: String,
    recent: watch::Receiver<Recent>,
    sequence: u64,
    restarts: u32,
    /// For as long as it is out of step with the others.
    own: Option<Box<ChangeFeed>>,
}

impl Listener {
    /// That of the last change returned.
    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// Waits for the next change, through any outage. Cancel-safe.
    pub async fn next(&mut self) -> Change {
        loop {
            let is_in_step = {
                let recent = self.recent.borrow_and_update();
                if self.restarts != recent.restarts {
                    (self.restarts, self.sequence, self.own) = (recent.restarts, 0, None);
                }
                if let Some(step) = recent.step_from(self.sequence) {
                    (self.sequence, self.own) = (step.to, None);
                    return step.change.clone();
                }
                recent.end == self.sequence
            };
            if !is_in_step {
                // Boxed, so that an idle listener need not hold room for it.
                return Box::pin(self.read_alone()).await;
            }
            self.own = None;
            self.recent.changed().await.expect("a feed is followed while it has listeners");
        }
    }

    async fn read_alone(&mut self) -> Change {
        loop {
            if let Some(own) = &mut self.own {
                let change = own.next().await;
                self.sequence = own.sequence();
                return change;
            }
            match self.bus.changes(&self.tenant, Some(self.sequence)).await {
                Ok(feed) => self.own = Some(Box::new(feed)),
                Err(_) => tokio::time::sleep(RETRY_PAUSE).await,
            }
        }
    }
}
