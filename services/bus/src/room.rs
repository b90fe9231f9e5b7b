//! Keeps the last tenth of the event log for ending the calls that have begun.

use std::sync::atomic::{AtomicBool, Ordering};

use async_nats::jetstream::stream::Info;

#[derive(Default)]
pub struct Room {
    is_nearly_full: AtomicBool,
}

impl Room {
    pub fn note(&self, log: &Info) {
        let limit = log.config.max_bytes as u64 / 10 * 9;
        self.is_nearly_full.store(log.state.bytes > limit, Ordering::Relaxed);
    }

    pub fn is_nearly_full(&self) -> bool {
        self.is_nearly_full.load(Ordering::Relaxed)
    }
}
