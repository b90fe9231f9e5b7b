//! The role's HTTP and gRPC interface.

mod deletion;
mod grpc;
mod prompts;
mod upload;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::FromRequestParts,
    http::{
        HeaderValue, StatusCode,
        header::{RETRY_AFTER, WWW_AUTHENTICATE},
        request::Parts,
    },
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use geomcp_db::TenantDb;
use geomcp_wire::ingest::ingest_service_server::{IngestServiceServer, SERVICE_NAME};

pub use upload::{UPDATES_MEDIA_TYPE, Update};

use crate::{Error, Ingest};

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

/// A handler that takes this has an authenticated tenant.
struct Caller(TenantDb);

impl FromRequestParts<Arc<Ingest>> for Caller {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, ingest: &Arc<Ingest>) -> Result<Self, Error> {
        ingest.caller_db(&request.headers).await.map(Self)
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, _) = self.statuses();
        let mut response = (status, Json(Update::Error(self.disclose()))).into_response();
        let (name, value) = match status {
            StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "5"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
