//! The role's HTTP and gRPC interface.

mod deletion;
mod grpc;
mod prompts;
mod upload;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::FromRequestParts,
    http::{HeaderValue, StatusCode, header::RETRY_AFTER, request::Parts},
    response::{AppendHeaders, IntoResponse, Response},
    routing::{get, post, put},
};
use geomcp_wire::ingest::ingest_service_server::{IngestServiceServer, SERVICE_NAME};

pub use upload::{UPDATES_MEDIA_TYPE, Update};

use crate::{Caller, Error, Ingest};

pub const EVENTS_PATH: &str = "/ingest/events";
pub const PROMPTS_PATH: &str = "/ingest/prompts";

pub fn routes(ingest: Arc<Ingest>) -> Router {
    let grpc = IngestServiceServer::from_arc(ingest.clone());
    Router::new()
        .route(EVENTS_PATH, post(upload::import).delete(deletion::delete))
        .route(PROMPTS_PATH, get(prompts::list))
        .route(&format!("{PROMPTS_PATH}/{{slug}}"), put(prompts::save).delete(prompts::delete))
        .with_state(ingest)
        .route_service(&format!("/{SERVICE_NAME}/{{method}}"), grpc)
}

impl FromRequestParts<Arc<Ingest>> for Caller {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, ingest: &Arc<Ingest>) -> Result<Self, Error> {
        Self::admit(ingest, &request.headers).await
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, _) = self.statuses();
        let is_passing =
            matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        let header = match &self {
            Self::Denied(denial) => denial.header(None),
            _ => is_passing.then(|| (RETRY_AFTER, HeaderValue::from_static("5"))),
        };
        (status, AppendHeaders(header), Json(Update::Error(self.disclose()))).into_response()
    }
}
