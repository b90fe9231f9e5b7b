//! Tenants, keys, OAuth, limits, usage and audit.

mod commands;
pub mod deletion;
mod keys;
mod leaks;
mod limits;
mod oauth;
mod records;
mod revocation;
mod tls;
mod upgrade;

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::{Cluster, Mcp, Tenant, http};

const ALL_SCOPES: &[&str] = &["--scopes", "query,ingest,manage"];
const ALL_TOOLSETS: &str = "--toolsets=geo,calculator,conformance";

/// A request to control or ingest.
fn api(cluster: &Cluster, tenant: &Tenant, method: Method, path: &str) -> RequestBuilder {
    http().request(method, format!("{}{path}", cluster.base.url)).bearer_auth(&tenant.key)
}

async fn status_and_body(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

async fn ping(client: &Mcp) -> u16 {
    client.send(1, "ping", json!({})).await.status().as_u16()
}

async fn call(client: &Mcp, tool: &str, arguments: Value) -> Response {
    client.send(1, "tools/call", json!({ "name": tool, "arguments": arguments })).await
}

fn endless() -> Value {
    json!({ "steps": 1000, "delay_ms": 200 })
}

/// Imports events with the ids in `ids`.
async fn import(cluster: &Cluster, tenant: &Tenant, ids: std::ops::Range<u32>) -> Response {
    let rows: String = ids.map(|id| format!("e{id},2024-05-01T00:00:00Z,flood\n")).collect();
    let request = api(cluster, tenant, Method::POST, "/ingest/events?source=test");
    request.body(format!("external_id,occurred_at,event_type\n{rows}")).send().await.unwrap()
}

async fn count(cluster: &Cluster, query: &'static str) -> i64 {
    sqlx::query_scalar(query).fetch_one(&mut cluster.sql().await).await.unwrap()
}

async fn failure_of(cluster: &Cluster, arguments: &[&str]) -> String {
    let output = cluster.command(arguments).output().await.unwrap();
    assert!(!output.status.success(), "{arguments:?} succeeded");
    String::from_utf8(output.stderr).unwrap()
}
