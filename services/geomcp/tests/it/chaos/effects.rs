//! Checks that each change of state took effect once, if it was acknowledged, and else at most once.

use std::collections::HashMap;

use serde_json::Value;

use super::{
    checker::{Kind, Violation},
    history::{Call, End, Work},
};

pub fn check(calls: &[Call]) -> Vec<Violation<'_>> {
    let counts = calls.iter().filter_map(|call| match (call.work, &call.end) {
        (Work::ReadCounts, End::Result(read)) => {
            Some(Violation { kind: check_count(calls, &call.tenant, read)?, call })
        }
        _ => None,
    });
    counts.chain(check_calculations(calls)).collect()
}

/// `demo_progress` counts itself before its first step, and does so again after every failover.
fn check_count(calls: &[Call], tenant: &str, read: &Value) -> Option<Kind> {
    let made = calls
        .iter()
        .filter(|call| call.tenant == tenant && matches!(call.work, Work::Progress { .. }));
    let surely = made.clone().filter(|call| !call.pages.is_empty()).count();
    let at_most = made.filter(|call| !matches!(call.end, End::Refused(_))).count();
    println!("{tenant} must have counted {surely} to {at_most}: {}", read["requests"]);
    match read["requests"]["demo_progress"].as_u64().unwrap_or_default() as usize {
        counted if counted < surely => Some(Kind::Lost),
        counted if counted > at_most => Some(Kind::AppliedTwice),
        _ => None,
    }
}

/// Every calculation has an operand of its own, which shows where it went in the histories.
fn check_calculations(calls: &[Call]) -> Vec<Violation<'_>> {
    let made: HashMap<u64, &Call> = (calls.iter())
        .filter_map(|call| match call.work {
            Work::Calculate { operand } => Some((operand, call)),
            _ => None,
        })
        .collect();
    let (mut places, mut violations) = (HashMap::new(), Vec::new());
    for read in calls {
        let (Work::ReadCalculations, End::Result(history)) = (read.work, &read.end) else {
            continue;
        };
        for entry in history["calculations"].as_array().into_iter().flatten() {
            let operand = entry["result"].as_f64().unwrap_or_default() as u64;
            match made.get(&operand).filter(|call| call.client == read.client) {
                None => violations.push(Violation { kind: Kind::Foreign, call: read }),
                Some(call) if *places.entry(operand).or_insert(&entry["id"]) != &entry["id"] => {
                    violations.push(Violation { kind: Kind::AppliedTwice, call });
                }
                Some(_) => {}
            }
        }
    }
    violations.extend(made.into_iter().filter_map(|(operand, call)| {
        let kind = match (&call.end, places.get(&operand)) {
            (End::Result(_), None) => Kind::Lost,
            (End::Result(result), Some(place)) if result["id"] != **place => Kind::Wrong,
            // Its client, told to try again, would have it applied twice.
            (End::Refused(_), Some(_)) => Kind::AppliedTwice,
            _ => return None,
        };
        Some(Violation { kind, call })
    }));
    violations
}
