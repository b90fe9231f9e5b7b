//! Who may call, and how an OAuth client finds out where to sign in.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json,
    body::{self, Bytes},
    extract::State,
    http::{HeaderMap, Uri, request::Parts},
};
use geomcp_auth::{Principal, Scope};
use geomcp_gate::Purpose;
use geomcp_protocol::{Body, Message};
use serde_json::{Value, json};

use super::{origin::base_url, read_body};
use crate::{
    Edge,
    refusal::{Refusal, Result},
};

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";
/// A body that took longer than this may have outlasted its credential.
const SLOW_BODY: Duration = Duration::from_millis(100);

pub async fn caller(edge: &Edge, uri: &Uri, headers: &HeaderMap) -> Result<Arc<Principal>> {
    edge.gate.identify(headers, Scope::Query).await.map_err(|denial| {
        let metadata = format!("{}{METADATA_PATH}/mcp", base_url(&edge.settings, uri, headers));
        Refusal::denied(denial, Some(&metadata))
    })
}

pub async fn caller_and_body(
    edge: &Edge,
    head: &Parts,
    body: body::Body,
) -> Result<(Arc<Principal>, Bytes)> {
    let (mut principal, started) = (caller(edge, &head.uri, &head.headers).await?, Instant::now());
    let body = read_body(edge, body).await?;
    if started.elapsed() > SLOW_BODY {
        principal = caller(edge, &head.uri, &head.headers).await?;
    }
    Ok((principal, body))
}

/// Counts a body against the tenant's rate, a batch as its messages. So does one that is not JSON.
pub fn count(edge: &Edge, principal: &Principal, body: Option<&Body<'_>>) -> Result<()> {
    let (amount, purpose, id) = match body {
        Some(Body::Single(Message::Request(request))) => {
            let is_about_a_task = matches!(&*request.method, "tasks/cancel" | "tasks/update");
            (
                1,
                if is_about_a_task { Purpose::Continuation } else { Purpose::New },
                Some(&request.id),
            )
        }
        Some(Body::Single(_)) => (1, Purpose::Continuation, None),
        Some(Body::Batch(messages)) => (messages.len() as u64, Purpose::New, None),
        None => (1, Purpose::New, None),
    };
    let counted = edge.gate.count_requests(principal, amount, purpose);
    counted.map_err(|denial| id.into_iter().fold(Refusal::from(denial), Refusal::answering))
}

/// RFC 9728's protected-resource metadata.
pub async fn metadata(State(edge): State<Arc<Edge>>, uri: Uri, headers: HeaderMap) -> Json<Value> {
    let mut metadata = json!({
        "resource": format!("{}/mcp", base_url(&edge.settings, &uri, &headers)),
        "resource_name": "geomcp",
        // Clients ask for all that is listed, and MCP needs no more.
        "scopes_supported": [Scope::Query.as_str()],
        "bearer_methods_supported": ["header"],
    });
    let issuers = edge.gate.auth.oauth().issuers();
    if !issuers.is_empty() {
        metadata["authorization_servers"] = json!(issuers);
    }
    Json(metadata)
}
