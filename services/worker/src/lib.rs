//! The role that runs the calls of its toolsets.

mod durable;
mod execute;
mod host;
mod journal;
mod quick;
mod shared_state;

use std::sync::Arc;

use anyhow::Context;
use geomcp_bus::Bus;
use geomcp_runtime::Shutdown;
use geomcp_toolkit::Toolset;
use serde::Deserialize;
use tokio::sync::{Mutex, Semaphore};

use crate::{host::BusAnnouncer, shared_state::SharedStates};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Every toolset if unset.
    pub toolsets: Option<Vec<String>>,
    pub quick_calls: usize,
    pub durable_calls: usize,
}

/// One toolset, as this process serves it.
struct Worker {
    name: String,
    toolset: Toolset,
    bus: Bus,
    shutdown: Shutdown,
    states: SharedStates,
    quick_slots: Arc<Semaphore>,
    durable_slots: Arc<Semaphore>,
    /// Held, across toolsets, by the one call that is suspected of killing workers.
    quarantine: Arc<Mutex<()>>,
}

/// Publishes the toolsets' manifests and serves both lanes until the drain.
pub async fn start(
    settings: &Settings,
    toolsets: Vec<(&str, Toolset)>,
    bus: &Bus,
    shutdown: &Shutdown,
) -> anyhow::Result<()> {
    let quarantine = Arc::default();
    for (name, toolset) in toolsets {
        let worker = Arc::new(Worker {
            name: name.into(),
            toolset,
            bus: bus.clone(),
            shutdown: shutdown.clone(),
            states: SharedStates::default(),
            quick_slots: Arc::new(Semaphore::new(settings.quick_calls)),
            durable_slots: Arc::new(Semaphore::new(settings.durable_calls)),
            quarantine: Arc::clone(&quarantine),
        });
        let quick_calls = bus.quick_calls(name).await?;
        let manifest = serde_json::to_string(&worker.toolset.manifest())?;
        bus.publish_manifest(name, manifest).await.context("cannot publish a manifest")?;
        shutdown.requests.spawn(quick::serve(worker.clone(), quick_calls));
        shutdown.requests.spawn(durable::serve(worker.clone()));
        tokio::spawn(async move {
            let watch = worker.toolset.run_watch(Arc::new(BusAnnouncer(worker.bus.clone())));
            worker.shutdown.draining.run_until_cancelled(watch).await;
        });
    }
    Ok(())
}
