//! What the server says of itself and its catalog.

use geomcp_protocol::{
    ClientCapabilities, RequestId, ResourceSpec, Revision, ToolSpec, encode::Members,
};
use serde_json::{Value, json};

use super::cacheable;
use crate::{Edge, calls, client::Client, payments::advertise, refusal::Result};

/// The catalog changes only with a deploy, and listeners are told of that.
const CATALOG_TTL_MS: u32 = 60_000;

pub fn server_info() -> Value {
    json!({ "name": "geomcp", "version": env!("CARGO_PKG_VERSION") })
}

/// What `initialize` and `server/discover` have in common.
pub fn introduction(edge: &Edge, client: &Client) -> Members {
    let mut capabilities = json!({
        "tools": { "listChanged": true },
        "prompts": { "listChanged": true },
        "resources": { "listChanged": true, "subscribe": true },
        "logging": {},
        "completions": {},
    });
    if client.revision.has_opt_in_tasks() {
        capabilities["tasks"] =
            json!({ "list": {}, "cancel": {}, "requests": { "tools": { "call": {} } } });
    }
    let manifests = edge.catalog.known(client);
    if client.revision.is_stateless() {
        capabilities["extensions"] = json!({ ClientCapabilities::TASKS_EXTENSION: {} });
        if manifests.iter().flat_map(|(_, m)| &m.resources).any(ResourceSpec::is_view) {
            capabilities["extensions"][ResourceSpec::VIEW_EXTENSION] = json!({});
        }
    }
    let instructions: Vec<_> = manifests.iter().map(|(_, m)| m.instructions.as_str()).collect();
    Members::default()
        .with("capabilities", capabilities)
        .with("instructions", instructions.join("\n\n"))
}

pub fn discover(edge: &Edge, client: &Client) -> Members {
    let result = introduction(edge, client)
        .with("supportedVersions", Revision::ALL.map(Revision::as_str))
        .with("_meta", json!({ "io.modelcontextprotocol/serverInfo": server_info() }));
    cacheable(client, CATALOG_TTL_MS, result)
}

pub async fn tools(edge: &Edge, client: &Client) -> Result<Members> {
    let manifests = edge.catalog.current(client).await?;
    let mut tools: Vec<_> = manifests.iter().flat_map(|(_, manifest)| &manifest.tools).collect();
    tools.retain(|tool| client.principal.may_call(&tool.name));
    tools.sort_by_key(|tool| !tool.listed_first);
    let listing =
        |tool: &ToolSpec| advertise(edge, client, &tool.name, tool.listing(client.revision));
    let tools: Vec<_> = tools.into_iter().map(listing).collect();
    Ok(cacheable(client, CATALOG_TTL_MS, Members::default().with("tools", tools)))
}

pub async fn prompts(edge: &Edge, client: &Client, id: &RequestId) -> Result<Members> {
    let mut prompts = Vec::new();
    let toolsets =
        if client.is_kept_to_tools() { vec![] } else { edge.catalog.current(client).await? };
    for (toolset, manifest) in toolsets {
        prompts.extend(manifest.prompts.iter().map(|prompt| json!(prompt)));
        if manifest.has_tenant_prompts {
            prompts.extend(calls::list_tenant_prompts(edge, client, id, toolset).await?);
        }
    }
    Ok(cacheable(client, 0, Members::default().with("prompts", prompts)))
}

pub async fn resources(edge: &Edge, client: &Client) -> Result<Members> {
    list_resources(edge, client, "resources", |r| !r.is_template() && !r.is_view()).await
}

pub async fn templates(edge: &Edge, client: &Client) -> Result<Members> {
    list_resources(edge, client, "resourceTemplates", ResourceSpec::is_template).await
}

async fn list_resources(
    edge: &Edge,
    client: &Client,
    key: &str,
    is_listed: fn(&ResourceSpec) -> bool,
) -> Result<Members> {
    let manifests = edge.catalog.current(client).await?;
    let resources = manifests.iter().flat_map(|(_, manifest)| &manifest.resources);
    let resources = resources.filter(|resource| client.may_read(&resource.uri));
    let listed: Vec<_> = resources.filter(|r| is_listed(r)).map(ResourceSpec::listing).collect();
    Ok(cacheable(client, CATALOG_TTL_MS, Members::default().with(key, listed)))
}
