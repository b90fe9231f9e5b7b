//! The role that keeps tenants, keys, usage and the audit trail. `store` holds what it can do,
//! `grpc` and `manage` offer that to operators and to tenants, and `jobs` run in the background.

mod error;
mod grpc;
mod jobs;
mod manage;
mod plan;
mod store;

use std::{path::PathBuf, sync::Arc};

use axum::Router;
use geomcp_bus::Bus;
use geomcp_db::Db;
use geomcp_gate::Gate;
use geomcp_runtime::Shutdown;
use jiff::SignedDuration;
use serde::Deserialize;
use tokio::sync::Notify;

use crate::error::{Error, Result};
pub use crate::{grpc::Exposure, manage::usage_csv};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub url: Option<String>,
    pub ca_file: Option<PathBuf>,
    pub operator_token: Option<String>,
    pub service_token: Option<String>,
    pub outage_grace: SignedDuration,
    pub audit_retention: SignedDuration,
}

pub struct Control {
    settings: Settings,
    db: Db,
    bus: Bus,
    /// The names of the toolsets that a tenant can be given.
    toolsets: Vec<&'static str>,
    /// Starts the next sweep early.
    sweep_now: Notify,
}

impl Control {
    /// Starts the background jobs. `db` must have owner access.
    pub fn start(
        settings: &Settings,
        toolsets: Vec<&'static str>,
        db: Db,
        bus: &Bus,
        shutdown: &Shutdown,
    ) -> Arc<Self> {
        let (settings, bus, sweep_now) = (settings.clone(), bus.clone(), Notify::new());
        let control = Arc::new(Self { settings, db, bus, toolsets, sweep_now });
        tokio::spawn(
            shutdown.draining.clone().run_until_cancelled_owned(jobs::run(control.clone())),
        );
        control
    }

    /// The gRPC services and `/manage`.
    pub fn router(self: &Arc<Self>, gate: Gate, exposure: Exposure) -> Router {
        grpc::router(self, exposure).merge(manage::router(self.clone(), gate))
    }
}
