//! A request's line in the audit trail.

use std::time::Instant;

use axum::http::StatusCode;
use geomcp_auth::{KEY_PREFIX, Principal};
use geomcp_bus::{Bus, Counts};
use geomcp_wire::bus::{Activity, Outcome};
use uuid::Uuid;

use crate::Gate;

/// It is recorded when dropped: as `abandoned`, if the caller left before it had an outcome.
pub struct Entry {
    bus: Bus,
    started: Instant,
    activity: Option<Activity>,
    /// Whether it has taken a call from the month's quota.
    pub(crate) is_charged: bool,
}

impl Gate {
    pub fn entry(&self, principal: &Principal, action: &str) -> Entry {
        let activity = Activity {
            id: Uuid::now_v7().as_bytes().to_vec().into(),
            tenant: principal.tenant.name.clone(),
            principal: principal.id.clone(),
            action: without_secret(action),
            ..Activity::default()
        };
        Entry {
            bus: self.bus.clone(),
            started: Instant::now(),
            activity: Some(activity),
            is_charged: false,
        }
    }
}

impl Entry {
    pub fn about(&mut self, target: &str) -> &mut Self {
        if let Some(activity) = &mut self.activity {
            activity.target = without_secret(target);
        }
        self
    }

    /// The first outcome stands.
    pub fn end(&mut self, outcome: &str) {
        if let Some(activity) = self.activity.as_mut().filter(|open| open.outcome.is_empty()) {
            activity.outcome = outcome.into();
        }
    }

    pub fn end_with_status(&mut self, status: StatusCode) {
        self.end(match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "forbidden",
            StatusCode::NOT_FOUND => "not_found",
            StatusCode::TOO_MANY_REQUESTS => "limited",
            StatusCode::SERVICE_UNAVAILABLE => "unavailable",
            status if status.is_server_error() => "internal",
            status if status.is_client_error() => "invalid",
            _ => "ok",
        });
    }

    /// Ends a tool call, which usage then counts.
    pub fn end_call(&mut self, outcome: &Outcome) {
        self.end(outcome.label());
        if let Some(activity) = &mut self.activity {
            activity.is_call = outcome.counts_as_call();
        }
    }

    /// A durable call is recorded by the worker that sees it end, since no edge may be watching.
    pub fn leave_to_worker(&mut self) {
        self.activity = None;
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.end("abandoned");
        if let Some(activity) = self.activity.take() {
            if self.is_charged && !activity.is_call {
                self.bus.tally.with(&activity.tenant, Counts::refund_call);
            }
            let duration_ms = self.started.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
            self.bus.record(Activity { duration_ms, ..activity });
        }
    }
}

/// A key or a download link that was pasted into the wrong field must not be stored.
fn without_secret(text: &str) -> String {
    let ends = [KEY_PREFIX, "/downloads/"].map(|mark| Some(text.find(mark)? + mark.len()));
    ends.into_iter().flatten().min().map_or_else(|| text.into(), |end| format!("{}…", &text[..end]))
}
