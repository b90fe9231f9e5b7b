//! Shares a pool's connections between tenants, so that one's backlog never makes another wait.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use tokio::sync::oneshot;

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
const IN_DEMAND_FOR: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Shares(Arc<Mutex<Ledger>>);

struct Ledger {
    size: usize,
    free: usize,
    arrivals: u64,
    last_quick_work: Option<Instant>,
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
            last_quick_work: None,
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
                ledger.last_quick_work = Some(Instant::now());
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
        self.ledger().last_quick_work.is_some_and(|time| time.elapsed() < IN_DEMAND_FOR)
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl Ledger {
    /// Wakes waiters while any may go: those of the tenant that holds least first, then the oldest.
    fn grant(&mut self) {
        while self.free > 0 {
            let (size, free) = (self.size, self.free);
            let ready = self.tenants.values_mut().filter_map(|a| Some((a.next_up(size, free)?, a)));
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
    fn next_up(&self, size: usize, free: usize) -> Option<(u64, usize)> {
        // Its share shrinks as the pool fills, which leaves room for a tenant that comes later.
        if self.total() >= 2 * free {
            return None;
        }
        let most = |work| match work {
            Work::Quick => size,
            Work::Slow => size.div_ceil(4),
            Work::Export => size.div_ceil(8),
        };
        let open = KINDS.into_iter().filter(|work| self.held[*work as usize] < most(*work));
        open.filter_map(|work| Some((self.waiting[work as usize].front()?.arrival, work as usize)))
            .min()
    }
}

impl Turn {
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

#[cfg(test)]
mod tests {
    use std::pin::Pin;

    use futures::FutureExt;

    use super::*;

    type Asking = Pin<Box<dyn Future<Output = Turn>>>;

    /// Asks `count` times, and returns the turns that came at once and the requests that wait.
    fn ask(shares: &Shares, tenant: &str, work: Work, count: usize) -> (Vec<Turn>, Vec<Asking>) {
        let request = |_| -> Asking {
            let (shares, tenant) = (shares.clone(), Arc::from(tenant));
            Box::pin(async move { shares.turn(&tenant, work).await })
        };
        let mut waiting = (0..count).map(request).collect();
        (granted(&mut waiting), waiting)
    }

    fn granted(waiting: &mut Vec<Asking>) -> Vec<Turn> {
        let mut turns = Vec::new();
        waiting.retain_mut(|asking| asking.now_or_never().map(|turn| turns.push(turn)).is_none());
        turns
    }

    #[test]
    fn a_flood_leaves_room_for_other_tenants() {
        let shares = Shares::new(8);
        let flood = KINDS.map(|work| ask(&shares, "flood", work, 100));
        assert_eq!(flood.iter().map(|(turns, _)| turns.len()).sum::<usize>(), 6);
        assert_eq!(ask(&shares, "other", Work::Quick, 1).0.len(), 1);
    }

    #[test]
    fn a_tenants_heavy_work_leaves_room_for_its_quick_work() {
        let shares = Shares::new(8);
        let asked = [Work::Export, Work::Slow, Work::Quick].map(|w| ask(&shares, "one", w, 10));
        assert_eq!(asked.each_ref().map(|(turns, _)| turns.len()), [1, 2, 3]);
    }

    #[test]
    fn a_freed_connection_goes_to_the_tenant_that_holds_least() {
        let shares = Shares::new(4);
        let (_held, mut earlier) = ask(&shares, "a", Work::Quick, 1);
        let mut others = ["b", "c", "d"].map(|name| ask(&shares, name, Work::Quick, 1).0);
        earlier.extend(ask(&shares, "a", Work::Quick, 1).1);
        let (_, mut later) = ask(&shares, "e", Work::Quick, 1);
        others[0].clear();
        let turns = (granted(&mut earlier), granted(&mut later));
        assert_eq!((turns.0.len(), turns.1.len()), (0, 1));
    }

    #[test]
    fn giving_up_before_or_after_the_grant_loses_no_connection() {
        let shares = Shares::new(1);
        let (turns, mut waiting) = ask(&shares, "one", Work::Quick, 4);
        drop(waiting.remove(1));
        drop(turns);
        drop(waiting.remove(0));
        assert_eq!(granted(&mut waiting).len(), 1);
        let ledger = shares.ledger();
        assert_eq!((ledger.free, ledger.tenants.len()), (1, 0));
    }
}
