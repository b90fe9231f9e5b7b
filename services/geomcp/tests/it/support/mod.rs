mod cluster;
mod events;
mod inspect;
mod link;
mod mcp;
mod nats_admin;
mod node;
mod programs;
mod proxy;

use std::time::{Duration, Instant};

pub use cluster::{Cluster, Tenant};
pub use events::Events;
pub use link::Link;
pub use mcp::{Mcp, STATELESS};
pub use nats_admin::NatsAdmin;
pub use node::{Node, send_signal};
pub use programs::{node, output_of, python};
pub use proxy::Proxy;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < PATIENCE, "never happened: {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// The value of a variable with which a long run can be tuned.
pub fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    let Ok(text) = std::env::var(name) else { return default };
    text.parse().unwrap_or_else(|_| panic!("{name} cannot be {text:?}"))
}

pub fn http() -> reqwest::Client {
    // Loading the system's certificates for each client would dominate the run time.
    geomcp::http_client().tls_certs_only([]).no_proxy().read_timeout(PATIENCE).build().unwrap()
}
