//! Shares a pool's connections between tenants, so that one's backlog never makes another wait.

mod demand;
#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use tokio::sync::oneshot;

use self::demand::Demand;

/// What a connection is wanted for. A tenant's kinds of work do not queue behind each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// Statements of milliseconds.
    Quick,
    /// Statements that may take seconds.
    Slow,
    /// The pages of an export, which would use every core that they were given.
    Export,
}

const KINDS: [Work; 3] = [Work::Quick, Work::Slow, Work::Export];
/// Beside quick work, exports rest this many times as long as they run.
const REST_RATIO: u32 = 3;
const LONGEST_REST: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Shares(Arc<Mutex<Ledger>>);

struct Ledger {
    size: usize,
    free: usize,
    arrivals: u64,
    demand: Demand,
    /// Those that hold a turn or wait for one.
    tenants: HashMap<Arc<str>, Account>,
}

#[derive(Default)]
struct Account {
    held: [usize; KINDS.len()],
    waiting: [VecDeque<Waiter>; KINDS.len()],
}

struct Waiter {
    arrival: u64,
    wake: oneshot::Sender<()>,
}

/// A place in the queue, and then the right to one connection.
pub struct Turn {
    shares: Shares,
    tenant: Arc<str>,
    work: Work,
    arrival: u64,
}

impl Shares {
    pub fn new(size: usize) -> Self {
        let ledger = Ledger {
            size,
            free: size,
            arrivals: 0,
            demand: Demand::default(),
            tenants: HashMap::new(),
        };
        Self(Arc::new(Mutex::new(ledger)))
    }

    /// Cancel-safe.
    pub async fn turn(&self, tenant: &Arc<str>, work: Work) -> Turn {
        let (wake, woken) = oneshot::channel();
        let turn = {
            let mut ledger = self.ledger();
            ledger.arrivals += 1;
            if work == Work::Quick {
                ledger.demand.note(tenant);
            }
            let arrival = ledger.arrivals;
            let account = ledger.tenants.entry(tenant.clone()).or_default();
            account.waiting[work as usize].push_back(Waiter { arrival, wake });
            ledger.grant();
            Turn { shares: self.clone(), tenant: tenant.clone(), work, arrival }
        };
        woken.await.expect("a waiter is woken unless its turn is dropped");
        turn
    }

    pub fn has_quick_work(&self) -> bool {
        self.ledger().demand.is_recent()
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl Ledger {
    /// Wakes waiters while any may go: those of the tenant that holds least first, then the oldest.
    fn grant(&mut self) {
        while self.free > 0 {
            let Self { size, free, demand, tenants, .. } = self;
            let ready = tenants.iter_mut().filter_map(|(name, account)| {
                let most = |work| match work {
                    Work::Quick => *size,
                    Work::Slow if !demand.is_recent_apart_from(name) => size.div_ceil(4),
                    Work::Slow | Work::Export => size.div_ceil(8),
                };
                Some((account.next_up(*free, most)?, account))
            });
            let first = ready.min_by_key(|((arrival, _), account)| (account.total(), *arrival));
            let Some(((_, kind), account)) = first else { return };
            account.held[kind] += 1;
            self.free -= 1;
            // If it has just given up, dropping its turn frees the connection.
            let _ = account.waiting[kind].pop_front().map(|waiter| waiter.wake.send(()));
        }
    }
}

impl Account {
    fn total(&self) -> usize {
        self.held.iter().sum()
    }

    /// The arrival and kind of its oldest waiter that may go now.
    fn next_up(&self, free: usize, most: impl Fn(Work) -> usize) -> Option<(u64, usize)> {
        // Its share shrinks as the pool fills, which leaves room for a tenant that comes later.
        if self.total() >= 2 * free {
            return None;
        }
        let oldest = |work: Work| {
            let waiter = self.waiting[work as usize].front()?;
            (self.held[work as usize] < most(work)).then_some((waiter.arrival, work as usize))
        };
        KINDS.into_iter().filter_map(oldest).min()
    }
}

impl Turn {
    /// Gives the turn back after work that took `spent`. An export may keep it idle for a while.
    pub fn end(self, spent: Duration) {
        if self.work == Work::Export && self.shares.has_quick_work() {
            tokio::spawn(async move {
                tokio::time::sleep((spent * REST_RATIO).min(LONGEST_REST)).await;
                drop(self);
            });
        }
    }

    /// Whether the tenant has other slow work, running or waiting, beside this.
    pub fn is_one_of_several_slow(&self) -> bool {
        let slow = Work::Slow as usize;
        let has_more = |account: &Account| account.held[slow] + account.waiting[slow].len() > 1;
        self.work == Work::Slow && has_more(&self.shares.ledger().tenants[&self.tenant])
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let (mut ledger, kind) = (self.shares.ledger(), self.work as usize);
        let ledger = &mut *ledger;
        let account = ledger.tenants.get_mut(&self.tenant).expect("a turn keeps its account");
        match account.waiting[kind].binary_search_by_key(&self.arrival, |waiter| waiter.arrival) {
            Ok(place) => drop(account.waiting[kind].remove(place)),
            Err(_) => {
                account.held[kind] -= 1;
                ledger.free += 1;
            }
        }
        if account.total() == 0 && account.waiting.iter().all(VecDeque::is_empty) {
            ledger.tenants.remove(&self.tenant);
        }
        ledger.grant();
    }
}
