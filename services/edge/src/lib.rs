//! The role that speaks MCP to clients. `http` holds the transports, `methods` what the edge
//! answers itself, and `calls` what it sends to workers.

mod calls;
mod catalog;
mod client;
mod feeds;
mod http;
mod methods;
mod payments;
mod refusal;
mod reply;
mod telemetry;
mod tenure;

use std::sync::Arc;

use axum::Router;
use geomcp_bus::{Bus, Sessions};
use geomcp_gate::Gate;
use geomcp_runtime::Shutdown;
use jiff::SignedDuration;
use serde::Deserialize;

pub use crate::payments::Payments;
use crate::{calls::Windows, catalog::Catalog};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub public_url: Option<String>,
    pub allowed_origins: Vec<String>,
    pub body_bytes: usize,
    pub body_timeout: SignedDuration,
    pub waiting_calls: usize,
}

struct Edge {
    settings: Settings,
    gate: Gate,
    payments: Payments,
    bus: Bus,
    sessions: Sessions,
    catalog: Arc<Catalog>,
    feeds: feeds::Feeds,
    windows: Windows,
    shutdown: Shutdown,
}

pub async fn router(
    settings: &Settings,
    gate: Gate,
    payments: Payments,
    bus: &Bus,
    shutdown: &Shutdown,
) -> geomcp_bus::Result<Router> {
    Ok(http::router(Arc::new(Edge {
        settings: settings.clone(),
        gate,
        payments,
        bus: bus.clone(),
        sessions: Sessions::open(bus).await?,
        catalog: Catalog::watch(bus.clone()).await?,
        feeds: feeds::Feeds::new(bus.clone()),
        windows: Windows::new(settings.waiting_calls),
        shutdown: shutdown.clone(),
    })))
}
