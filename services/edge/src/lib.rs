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
mod tenure;

use std::{sync::Arc, time::Duration};

use axum::Router;
use geomcp_bus::{Bus, Sessions};
use geomcp_gate::Gate;
use geomcp_runtime::Shutdown;
use serde::Deserialize;
use tower::retry::budget::TpsBudget;

use crate::catalog::Catalog;
pub use crate::payments::Payments;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub public_url: Option<String>,
    pub allowed_origins: Vec<String>,
    pub body_bytes: usize,
}

struct Edge {
    settings: Settings,
    gate: Gate,
    payments: Payments,
    bus: Bus,
    sessions: Sessions,
    catalog: Arc<Catalog>,
    feeds: feeds::Feeds,
    /// Limits the quick calls that are repeated on the durable lane, so that silence from
    /// overloaded workers does not double their load.
    retries: TpsBudget,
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
        retries: TpsBudget::new(Duration::from_secs(10), 50, 0.1),
        shutdown: shutdown.clone(),
    })))
}
