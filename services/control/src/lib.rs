//! The role that keeps tenants and keys.

mod credentials;
mod operator;

use axum::Router;
use geomcp_auth::{KeyDigest, bearer_token};
use geomcp_db::Db;
use geomcp_wire::control::{
    credential_service_server::CredentialServiceServer,
    operator_service_server::OperatorServiceServer,
};
use serde::Deserialize;
use tonic::{Request, Status, server::NamedService, service::interceptor::InterceptedService};

use crate::{credentials::Credentials, operator::Operator};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub url: Option<String>,
    pub operator_token: Option<String>,
}

/// The gRPC services. `db` must have owner access.
pub fn router(settings: &Settings, db: Db) -> Router {
    let token = settings.operator_token.as_deref().filter(|token| !token.is_empty());
    let token = token.map(KeyDigest::of);
    let operator = InterceptedService::new(
        OperatorServiceServer::new(Operator { db: db.clone() }),
        move |request| require_operator(token, request),
    );
    Router::new()
        .route_service(
            &path::<CredentialServiceServer<Credentials>>(),
            CredentialServiceServer::new(Credentials { db }),
        )
        .route_service(&path::<OperatorServiceServer<Operator>>(), operator)
}

fn path<S: NamedService>() -> String {
    format!("/{}/{{method}}", S::NAME)
}

/// Compares digests, whose timing says nothing about the token.
fn require_operator(token: Option<KeyDigest>, request: Request<()>) -> Result<Request<()>, Status> {
    match (token, bearer_token(request.metadata().as_ref()).map(KeyDigest::of)) {
        (None, _) => Err(Status::permission_denied("control has no control.operator_token set")),
        (Some(token), Some(given)) if token == given => Ok(request),
        _ => Err(Status::unauthenticated("the operator token is missing or wrong")),
    }
}

fn database_status(error: geomcp_db::Error) -> Status {
    tracing::warn!(error = geomcp_runtime::causes(&error), "a query failed");
    match error.is_retryable() {
        true => Status::unavailable(error.to_string()),
        false => Status::internal(error.to_string()),
    }
}
