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
        Entry { bus: self.bus.clone(), started: Instant::now(), activity: Some(activity) }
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
        if let Some(activity) = self.activity.as_mut().filter(|_| outcome.counts_as_call()) {
            activity.is_call = true;
            self.bus.tally.with(&activity.tenant, Counts::add_call);
        }
    }

    /// A durable call is recorded by the worker that sees it end, which no edge may do.
    pub fn leave_to_worker(&mut self) {
        if let Some(activity) = self.activity.take() {
            self.bus.tally.with(&activity.tenant, Counts::add_call);
        }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.end("abandoned");
        if let Some(activity) = self.activity.take() {
            let duration_ms = self.started.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
            self.bus.record(Activity { duration_ms, ..activity });
        }
    }
}

/// A key that was pasted into the wrong field must not be stored.
fn without_secret(text: &str) -> String {
    match text.split_once(KEY_PREFIX) {
        Some((before, _)) => format!("{before}{KEY_PREFIX}…"),
        None => text.into(),
    }
}
