//! Who has asked for quick work just now, which is what heavy work makes way for.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

const RECENT: Duration = Duration::from_millis(100);

/// The last two tenants that asked, latest first. Two tell whether any but a given one has.
#[derive(Default)]
pub struct Demand([Option<(Arc<str>, Instant)>; 2]);

impl Demand {
    pub fn note(&mut self, tenant: &Arc<str>) {
        if self.0[0].as_ref().is_some_and(|(latest, _)| latest != tenant) {
            self.0.swap(0, 1);
        }
        self.0[0] = Some((tenant.clone(), Instant::now()));
    }

    pub fn is_recent(&self) -> bool {
        self.tenants().next().is_some()
    }

    pub fn is_recent_apart_from(&self, tenant: &str) -> bool {
        self.tenants().any(|other| other != tenant)
    }

    fn tenants(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flatten().filter(|(_, at)| at.elapsed() < RECENT).map(|(name, _)| &**name)
    }
}
