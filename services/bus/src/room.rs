//! Keeps the last tenth of the event log for ending the calls that have begun.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use crate::store::Store;

const POLL: Duration = Duration::from_secs(1);

pub struct Room {
    is_nearly_full: Arc<AtomicBool>,
}

impl Room {
    pub fn watch(log: Store) -> Self {
        let is_nearly_full = Arc::new(AtomicBool::new(false));
        let shared = Arc::downgrade(&is_nearly_full);
        tokio::spawn(async move {
            while let Some(is_nearly_full) = shared.upgrade() {
                if let Ok(info) = log.info().await {
                    let limit = info.config.max_bytes as u64 / 10 * 9;
                    is_nearly_full.store(info.state.bytes > limit, Ordering::Relaxed);
                }
                tokio::time::sleep(POLL).await;
            }
        });
        Self { is_nearly_full }
    }

    pub fn is_nearly_full(&self) -> bool {
        self.is_nearly_full.load(Ordering::Relaxed)
    }
}
