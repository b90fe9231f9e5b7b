//! The limit on a tenant's sessions.

use geomcp_auth::Principal;
use geomcp_bus::now;

use crate::{
    Denial, Gate,
    limits::{POLL, SOON, limit_of},
};

enum Step {
    Open,
    Refuse,
    /// For another request's census, or for the time of the next.
    Wait,
    Census {
        began: i64,
        before: u64,
    },
}

impl Gate {
    /// Counts a session that is about to be opened. Sessions end without a word, so only a census
    /// that began after the request did can refuse it.
    pub async fn count_session(&self, principal: &Principal) -> Result<(), Denial> {
        let (tenant, limit, arrived) = (&principal.tenant.name, principal.plan.sessions(), now());
        // In milliseconds. A census lists the sessions, so a large one is taken less often.
        let census_gap = (limit / 20).clamp(20, 1000) as i64;
        loop {
            let step = self.bus.tally.with(tenant, |counts, now| match counts.census_time {
                Some(_) if counts.sessions < limit => {
                    counts.is_urgent = counts.sessions >= limit / 2;
                    counts.add_session();
                    Step::Open
                }
                Some(counted) if counted >= arrived => Step::Refuse,
                _ if now - counts.census_tried < census_gap => Step::Wait,
                _ => {
                    counts.census_tried = now;
                    Step::Census { began: now, before: counts.sessions }
                }
            });
            match step {
                Step::Open => return Ok(()),
                Step::Refuse => {
                    return Err(limit_of("sessions", format!("{limit}; DELETE ends one"), SOON));
                }
                Step::Wait => tokio::time::sleep(POLL).await,
                Step::Census { began, before } => {
                    let live = self.bus.most_sessions(tenant, limit).await;
                    self.bus.tally.with(tenant, |counts, _| match live {
                        Ok(live) => {
                            counts.sessions = live + counts.sessions.saturating_sub(before);
                            counts.census_time = Some(began);
                            Ok(())
                        }
                        // Those who wait then try for themselves, and fail as soon.
                        Err(error) => {
                            counts.census_tried = 0;
                            Err(error)
                        }
                    })?;
                }
            }
        }
    }
}
