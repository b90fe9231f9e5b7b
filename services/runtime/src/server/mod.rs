//! The listener that a process's roles share.

mod certificate;
mod connection;
mod front;

use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use anyhow::Context;
use axum::{Router, serve::Listener};
use jiff::SignedDuration;
use serde::Deserialize;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Semaphore, SetOnce},
};

use self::certificate::Certificate;
use crate::Shutdown;

/// For the request line and the headers together.
const HEADER_BYTES: usize = 64 * 1024;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HttpSettings {
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub connections: usize,
    pub header_timeout: SignedDuration,
    pub stall_timeout: SignedDuration,
}

pub struct HttpServer {
    settings: HttpSettings,
    certificate: Option<Certificate>,
    routes: SetOnce<Router>,
    shutdown: Shutdown,
}

pub async fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

impl HttpServer {
    /// Answers `/health` and `/ready` until the drain. Other requests wait for [`Self::open`].
    pub fn start(
        listener: TcpListener,
        settings: &HttpSettings,
        shutdown: &Shutdown,
    ) -> anyhow::Result<Arc<Self>> {
        let certificate = Certificate::of(settings)?;
        let (settings, routes) = (settings.clone(), SetOnce::new());
        let server = Arc::new(Self { settings, certificate, routes, shutdown: shutdown.clone() });
        shutdown.requests.spawn(server.clone().accept(listener));
        Ok(server)
    }

    /// Serves `routes`, which makes the process ready.
    pub fn open(&self, routes: Router) {
        // Without this, axum would build each handler's route again for every request.
        assert!(self.routes.set(routes.with_state(())).is_ok(), "a server opens once");
    }

    async fn accept(self: Arc<Self>, mut listener: TcpListener) {
        let Shutdown { draining, requests, .. } = &self.shutdown;
        let places = Arc::new(Semaphore::new(self.settings.connections));
        loop {
            let next = async {
                (places.clone().acquire_owned().await, Listener::accept(&mut listener).await)
            };
            let Some((place, (stream, _))) = draining.run_until_cancelled(next).await else {
                break;
            };
            let server = self.clone();
            requests.spawn(async move {
                server.converse(stream).await;
                drop(place);
            });
        }
        // Closing the listener would reset the connections that the kernel has already taken.
        let Ok(listener) = listener.into_std() else { return };
        for stream in listener.incoming().map_while(Result::ok).take(places.available_permits()) {
            if let Ok(stream) = stream.set_nonblocking(true).and(TcpStream::from_std(stream)) {
                requests.spawn(self.clone().converse(stream));
            }
        }
    }
}
