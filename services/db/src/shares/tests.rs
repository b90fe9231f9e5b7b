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
