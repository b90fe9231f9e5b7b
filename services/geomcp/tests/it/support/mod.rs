mod cluster;
mod events;
mod inspect;
mod mcp;
mod node;
mod programs;
mod proxy;

use std::time::{Duration, Instant};

pub use cluster::{Cluster, Tenant};
pub use events::Events;
pub use mcp::{Mcp, STATELESS};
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

pub fn http() -> reqwest::Client {
    // Loading the system's certificates for each client would dominate the run time.
    geomcp::http_client().tls_certs_only([]).no_proxy().read_timeout(PATIENCE).build().unwrap()
}
