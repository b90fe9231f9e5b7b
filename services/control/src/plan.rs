//! The limits that a plan may hold, and what it holds unless told otherwise.

use geomcp_protocol::MAX_RESULT_BYTES;
use geomcp_wire::control::Plan;
use serde_json::{Map, Value, json};

use crate::{Error, Result};

struct Field {
    name: &'static str,
    least: u64,
    default: u64,
    /// JavaScript counts each of these exactly.
    most: u64,
    /// Whether `--unlimited` raises it.
    is_limit: bool,
}

const fn limit(name: &'static str, least: u64, default: u64, most: u64) -> Field {
    Field { name, least, default, most, is_limit: true }
}

const FIELDS: [Field; 10] = [
    limit("requests", 1, 6000, 1_000_000_000),
    Field { is_limit: false, ..limit("window_seconds", 1, 60, 86_400) },
    limit("concurrent_calls", 1, 100, 1_000_000),
    limit("open_streams", 0, 1000, 1_000_000),
    limit("sessions", 0, 20_000, 1_000_000_000),
    limit("stored_events", 0, 10_000_000, 1_000_000_000_000),
    limit("log_bytes", 0, 512 << 20, 1_000_000_000_000_000),
    limit("monthly_calls", 0, 10_000_000, 1_000_000_000_000_000),
    // The default keeps a page under the 25,000 tokens that some hosts allow a result.
    limit("result_bytes", 10_000, 40_000, MAX_RESULT_BYTES as u64),
    Field { is_limit: false, ..limit("event_retention_days", 0, 0, 36_500) },
];

pub fn defaults() -> Value {
    FIELDS.iter().map(|field| (field.name, field.default)).collect()
}

/// The fields that a request sets, as JSON to merge into a stored plan.
pub fn changes(unlimited: bool, plan: Option<Plan>) -> Result<Value> {
    let (asked, mut changes) = (json!(plan), Map::new());
    for Field { name, least, most, is_limit, .. } in FIELDS {
        let Some(value) = asked[name].as_u64().or((unlimited && is_limit).then_some(most)) else {
            continue;
        };
        if !(least..=most).contains(&value) {
            return Err(Error::Invalid(format!("`{name}` must be from {least} to {most}")));
        }
        changes.insert(name.into(), value.into());
    }
    Ok(changes.into())
}
