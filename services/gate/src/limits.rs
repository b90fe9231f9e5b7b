//! The limits of a tenant's plan, checked against the cluster's tally.

use std::time::{Duration, Instant};

use geomcp_auth::Principal;
use geomcp_bus::{Gauge, Holding, month_of, now, until};
use geomcp_wire::bus::Added;
use jiff::tz::TimeZone;

use crate::{Denial, Gate};

/// A process tells the others at once when it has used this share of a limit unbeknown to them.
const URGENT_SHARE: u64 = 50;
const NEAR_QUOTA: u64 = 1000;
/// What others hold is known with a delay, so a caller at the limit waits this long for a place.
const PLACE_PATIENCE: Duration = Duration::from_millis(250);
const PLACE_POLL: Duration = Duration::from_millis(20);
const SOON: Duration = Duration::from_secs(1);
/// In milliseconds: how often a tenant at its limit has its sessions counted, and how often its
/// refusals are recorded.
const CENSUS_GAP: i64 = 1000;
const REFUSAL_GAP: i64 = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    New,
    /// Resumes, cancels, answers or ends something. Refusing it would lose a call or keep a
    /// session alive, so it may go on to twice the limit.
    Continuation,
}

impl Purpose {
    fn stretch(self, limit: u64) -> u64 {
        if self == Self::New { limit } else { limit * 2 }
    }
}

impl Gate {
    pub fn count_requests(
        &self,
        principal: &Principal,
        amount: u64,
        purpose: Purpose,
    ) -> Result<(), Denial> {
        let (requests, seconds) = (principal.plan.requests(), principal.plan.window_seconds());
        let (limit, span) = (purpose.stretch(requests), seconds as i64 * 1000);
        let refused = self.bus.tally.with(&principal.tenant.name, |counts, now| {
            if counts.requests.total(now, span) + amount > limit {
                let is_recorded = now - counts.refusal_time >= REFUSAL_GAP;
                counts.refusal_time = if is_recorded { now } else { counts.refusal_time };
                return Some((counts.requests.falls_to(limit.saturating_sub(amount)), is_recorded));
            }
            counts.add_requests(now, Added { amount, span });
            counts.is_urgent = counts.unreported_requests() >= requests / URGENT_SHARE;
            None
        });
        let Some((room_at, is_recorded)) = refused else { return Ok(()) };
        if is_recorded {
            self.entry(principal, "limit").about("requests").end("limited");
        }
        Err(limit_of("requests", format!("{requests} in {seconds} s"), until(room_at)))
    }

    /// Checks the month's quota, and takes a place among the concurrent calls.
    pub async fn begin_call(&self, principal: &Principal) -> Result<Holding, Denial> {
        let quota = principal.plan.monthly_calls();
        let is_spent = self.bus.tally.with(&principal.tenant.name, |counts, now| {
            // Control's figure lags and the tally may have begun late, so the larger is the better.
            let is_current = month_of(principal.as_of.as_millisecond()) == month_of(now);
            let calls = counts.calls(now);
            *calls = (*calls).max(if is_current { principal.calls_this_month } else { 0 });
            let left = quota.saturating_sub(*calls);
            counts.is_near_quota = left < NEAR_QUOTA;
            left == 0
        });
        if is_spent {
            let next = month_of(now()).last_of_month().tomorrow();
            let next = next.and_then(|day| day.to_zoned(TimeZone::UTC));
            let wait = until(next.map_or(0, |start| start.timestamp().as_millisecond()));
            return Err(limit_of("monthly_calls", format!("{quota} a month"), wait));
        }
        let limit = principal.plan.concurrent_calls();
        let place = self.take_place(principal, Gauge::Calls, limit).await;
        place.ok_or_else(|| limit_of("concurrent_calls", format!("{limit} at once"), SOON))
    }

    pub async fn open_stream(
        &self,
        principal: &Principal,
        purpose: Purpose,
    ) -> Result<Holding, Denial> {
        let limit = principal.plan.open_streams();
        let place = self.take_place(principal, Gauge::Streams, purpose.stretch(limit)).await;
        place.ok_or_else(|| limit_of("open_streams", format!("{limit} at once"), SOON))
    }

    /// Counts a session that is about to be opened.
    pub async fn count_session(&self, principal: &Principal) -> Result<(), Denial> {
        let (tenant, limit) = (&principal.tenant.name, principal.plan.sessions());
        // Sessions end without a word, so a count that says "full" is checked against the store.
        let census_from = self.bus.tally.with(tenant, |counts, now| {
            let is_due = |time| counts.sessions >= limit && now - time >= CENSUS_GAP;
            counts.census_time.is_none_or(is_due).then(|| {
                counts.census_time = counts.census_time.map(|_| now);
                counts.sessions
            })
        });
        if let Some(before) = census_from {
            let live = self.bus.most_sessions(tenant, limit).await?;
            self.bus.tally.with(tenant, |counts, _| {
                counts.sessions = live + counts.sessions.saturating_sub(before);
                counts.census_time = Some(now());
            });
        }
        let has_room = self.bus.tally.with(tenant, |counts, _| {
            counts.is_urgent = counts.sessions >= limit / 2;
            (counts.sessions < limit).then(|| counts.add_session())
        });
        has_room.ok_or_else(|| limit_of("sessions", format!("{limit}; DELETE ends one"), SOON))
    }

    async fn take_place(&self, principal: &Principal, gauge: Gauge, limit: u64) -> Option<Holding> {
        let mut first_refusal = None;
        loop {
            let place = self.bus.tally.hold(&principal.tenant.name, gauge, limit);
            if place.is_some()
                || first_refusal.get_or_insert_with(Instant::now).elapsed() > PLACE_PATIENCE
            {
                return place;
            }
            tokio::time::sleep(PLACE_POLL).await;
        }
    }
}

fn limit_of(name: &'static str, allowance: String, retry_after: Duration) -> Denial {
    Denial::Limit { name, allowance, retry_after }
}
