//! What every request passes before it reaches a role.

use axum::{
    extract::Request,
    http::{HeaderValue, StatusCode, Version, header::CONNECTION},
    response::{IntoResponse, Response},
};
use hyper::body::Incoming;
use tower::Service;
use tower_http::timeout::TimeoutBody;

use super::{HEADER_BYTES, HttpServer};

impl HttpServer {
    pub(super) async fn answer(&self, request: Request<Incoming>) -> Response {
        let is_http_1 = request.version() < Version::HTTP_2;
        let mut response = match request.uri().path() {
            "/health" => "alive\n".into_response(),
            "/ready" => self.readiness().into_response(),
            // hyper's limit is on its buffer, which one read can overshoot.
            _ if header_bytes(&request) > HEADER_BYTES => {
                let reason = format!("the headers are over the limit of {HEADER_BYTES} bytes\n");
                (StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, reason).into_response()
            }
            _ => {
                let stall_timeout = self.settings.stall_timeout.unsigned_abs();
                let request = request.map(|body| TimeoutBody::new(stall_timeout, body));
                self.routes.wait().await.clone().call(request).await.into_response()
            }
        };
        // A client that is told to go cannot send its next request into a closing connection.
        if is_http_1 && self.shutdown.leaving.is_cancelled() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    /// Once a process has started, this ignores NATS and Postgres: in their outage every replica
    /// would leave the balancer, and clients would get no reason.
    fn readiness(&self) -> (StatusCode, &'static str) {
        match (self.shutdown.leaving.is_cancelled(), self.routes.initialized()) {
            (true, _) => (StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
            (false, false) => (StatusCode::SERVICE_UNAVAILABLE, "starting\n"),
            (false, true) => (StatusCode::OK, "ready\n"),
        }
    }
}

fn header_bytes(request: &Request<Incoming>) -> usize {
    let target = request.uri().path_and_query().map_or(0, |target| target.as_str().len());
    let headers = request.headers().iter();
    target + headers.map(|(name, value)| name.as_str().len() + value.len()).sum::<usize>()
}
