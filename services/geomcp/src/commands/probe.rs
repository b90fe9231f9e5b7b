//! `geomcp probe`.

use std::{
    collections::BTreeSet,
    net::SocketAddr,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use futures::TryStreamExt;
use geomcp_wire::control::{CreateKeyRequest, CreateTenantRequest, DeleteTenantRequest};
use reqwest::{Method, Response, header::HeaderValue};
use serde_json::{Value, json};
use sse_stream::SseStream;

use super::operator::{self, answer};
use crate::{remote::Remote, settings::Settings};

const REVISION: &str = "2025-11-25";
/// An autoscaler adds the second edge only after an install has returned.
const EDGES_PATIENCE: Duration = Duration::from_secs(90);
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Arguments {
    /// An edge, or a name with an address for each edge
    #[arg(long, required = true, value_name = "HOST:PORT")]
    edge: Vec<String>,
    /// Resume on the same edge if there is no other
    #[arg(long)]
    allow_one_edge: bool,
}

/// Without a key it makes a tenant of its own, and deletes it afterwards.
pub async fn run(mut settings: Settings, arguments: Arguments) -> anyhow::Result<()> {
    let edges = find_edges(&arguments).await?;
    if settings.key.is_some() {
        return probe(&settings, edges).await;
    }
    let mut control = operator::connect(&settings).context("no GEOMCP_KEY either")?;
    let name = format!("probe-{:08x}", rand::random::<u32>());
    let tenant = CreateTenantRequest { name: name.clone(), ..Default::default() };
    answer(control.create_tenant(tenant).await)?;
    let outcome = async {
        let key = CreateKeyRequest { tenant: name.clone(), ..Default::default() };
        settings.key = Some(answer(control.create_key(key).await)?.secret);
        probe(&settings, edges).await
    };
    let outcome = outcome.await;
    let deleted = answer(control.delete_tenant(DeleteTenantRequest { name }).await);
    outcome.and(deleted.map(drop))
}

async fn find_edges(arguments: &Arguments) -> anyhow::Result<[SocketAddr; 2]> {
    let started = Instant::now();
    loop {
        let mut found = BTreeSet::new();
        for edge in &arguments.edge {
            let addresses = tokio::net::lookup_host(edge).await;
            found.extend(addresses.with_context(|| format!("cannot resolve {edge}"))?);
        }
        let first = *found.first().context("--edge names no address")?;
        // An edge may have an address of each family.
        match found.iter().rfind(|last| last.is_ipv4() == first.is_ipv4()) {
            Some(&last) if last != first || arguments.allow_one_edge => return Ok([first, last]),
            _ => {}
        }
        let may_grow = arguments.edge.iter().any(|edge| edge.parse::<SocketAddr>().is_err());
        ensure!(
            may_grow && started.elapsed() < EDGES_PATIENCE,
            "{first} is the only edge; name another, or pass --allow-one-edge"
        );
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

async fn probe(settings: &Settings, edges: [SocketAddr; 2]) -> anyhow::Result<()> {
    let probe = tokio::time::timeout(TIME_LIMIT, call_and_resume(settings, edges));
    probe.await.context("the probe took over a minute; does a worker run the geo toolset?")?
}

async fn call_and_resume(settings: &Settings, [one, other]: [SocketAddr; 2]) -> anyhow::Result<()> {
    let (mut first, mut second) = (Remote::at(settings, one)?, Remote::at(settings, other)?);
    let client = json!({ "name": "geomcp probe", "version": env!("CARGO_PKG_VERSION") });
    let hello = json!({ "protocolVersion": REVISION, "capabilities": {}, "clientInfo": client });
    let response = send(&first, 1, "initialize", hello).await?;
    let session = response.headers().get("mcp-session-id").cloned();
    result_of(&first, response).await.context("initialize failed")?;
    first.headers.insert("mcp-session-id", session.context("the edge made no session")?);
    first.headers.insert("mcp-protocol-version", HeaderValue::from_static(REVISION));
    second.headers = first.headers.clone();
    println!("Opened a session on {one}.");

    let search = json!({ "name": "search", "arguments": { "limit": 1 } });
    let response = send(&first, 2, "tools/call", search).await?;
    result_of(&first, response).await.context("search failed")?;
    println!("Called search, through NATS and a worker to Postgres.");

    let nothing = json!({ "source": "geomcp-probe", "wait_seconds": 2 });
    let watch = json!({ "name": "watch_events", "arguments": nothing });
    let response = send(&first, 3, "tools/call", watch).await?.error_for_status()?;
    let id = first_event_id(response).await?;
    println!("Started watch_events, and broke its stream.");

    let response = second.request(Method::GET).header("last-event-id", id).send().await;
    let response = response.with_context(|| format!("cannot reach {other}"))?;
    result_of(&second, response).await.context("the resume failed")?;
    println!("Resumed it on {other}, and got its result.");

    second.request(Method::DELETE).send().await?.error_for_status()?;
    Ok(())
}

async fn send(edge: &Remote, id: u32, method: &str, params: Value) -> anyhow::Result<Response> {
    let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
    edge.post(request.to_string()).await
}

async fn first_event_id(response: Response) -> anyhow::Result<String> {
    let mut events = std::pin::pin!(SseStream::from_bytes_stream(response.bytes_stream()));
    loop {
        let event = events.try_next().await?.context("watch_events was not streamed")?;
        if let Some(id) = event.id {
            return Ok(id);
        }
    }
}

async fn result_of(edge: &Remote, response: Response) -> anyhow::Result<Value> {
    let messages: Vec<_> = edge.messages(response).try_collect().await?;
    super::call::result(serde_json::from_str(messages.last().context("no response")?)?)?
        .context("the stream ended before the response")
}
