use std::net::SocketAddr;

use anyhow::Context;
use axum::{Router, http::StatusCode, routing::get, serve::ListenerExt};
use tokio::net::TcpListener;

use crate::Shutdown;

pub async fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

/// Serves `routes`, `/health` and `/ready` until the drain. Readiness ignores NATS and Postgres:
/// in their outage every replica would leave the balancer, and clients would get no reason.
pub fn serve(listener: TcpListener, routes: Router, shutdown: &Shutdown) {
    let draining = shutdown.draining.clone();
    let ready = async move || match draining.is_cancelled() {
        true => (StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
        false => (StatusCode::OK, "ready\n"),
    };
    let routes = routes.route("/health", get("alive\n")).route("/ready", get(ready));
    let listener = listener.tap_io(|stream| {
        if let Err(error) = stream.set_nodelay(true) {
            tracing::debug!(%error, "cannot set TCP_NODELAY");
        }
    });
    let server = axum::serve(listener, routes.into_make_service())
        .with_graceful_shutdown(shutdown.draining.clone().cancelled_owned());
    shutdown.tasks.spawn(server.into_future());
}
