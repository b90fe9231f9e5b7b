//! Each limit of a plan, used up on one edge and met on another.

use std::time::{Duration, Instant};

use futures::future::join_all;
use nix::sys::signal::Signal;
use reqwest::{Method, Response};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{ALL_TOOLSETS, call, count, endless, import, ping};
use crate::support::{Cluster, Events, Mcp, eventually, http};

/// Longer than edges take to hear of each other, however busy the machine.
const GOSSIP_TIME: Duration = Duration::from_secs(1);

/// Returns its Retry-After.
async fn assert_limited(response: Response, limit: &str) -> u64 {
    assert_eq!(response.status(), 429);
    let seconds = response.headers()["retry-after"].to_str().unwrap().parse().unwrap();
    let body = response.text().await.unwrap();
    assert!(body.contains(&format!("`{limit}`")), "{body}");
    seconds
}

async fn two_edges(flags: &[&str]) -> (Cluster, Mcp, Mcp) {
    let cluster = Cluster::with().edges(2).start().await;
    let first =
        cluster.client(&cluster.tenant_with("acme", &[flags, &[ALL_TOOLSETS]].concat()).await);
    let second = first.at(&cluster.edges[1]);
    (cluster, first, second)
}

#[tokio::test]
async fn three_edges_give_a_tenant_its_rate_under_even_and_skewed_load() {
    let cluster = Cluster::with().edges(3).start().await;
    for (name, senders) in [
        ("even", [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2]),
        ("skewed", [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2]),
    ] {
        let client = cluster.client(&cluster.tenant_with(name, &["--rate", "300/5s"]).await);
        let end = Instant::now() + Duration::from_secs(10);
        let sent = join_all(senders.map(async |edge| {
            let (client, mut statuses) = (client.at(&cluster.edges[edge]), Vec::new());
            while Instant::now() < end {
                statuses.push(tokio::join!(ping(&client), sleep(Duration::from_millis(50))).0);
            }
            statuses
        }));
        let statuses = sent.await.concat();
        let admitted = statuses.iter().filter(|status| **status == 200).count();
        println!("{name}: {admitted} of {} admitted in two windows of 300", statuses.len());
        assert!((540..=660).contains(&admitted), "{name}: {admitted} of {}", statuses.len());
        assert!(statuses.contains(&429));
    }
}

#[tokio::test]
async fn a_spent_rate_outlasts_a_restart_and_still_lets_a_call_resume() {
    let (mut cluster, first, second) = two_edges(&["--rate", "5/15m"]).await;
    let mut events = first.stream(1, "demo_progress", json!({ "steps": 2, "delay_ms": 0 })).await;
    events.event().await.unwrap();
    let batch = json!(vec![json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }); 4]);
    assert_eq!(first.speaking("2025-03-26").post(&batch).await.status(), 200);
    sleep(GOSSIP_TIME).await;
    let wait = assert_limited(second.send(1, "ping", json!({})).await, "requests").await;
    assert!((800..=910).contains(&wait), "{wait}");
    assert_eq!(second.resume(&events).await.rest().await.len(), 3);
    assert_eq!(ping(&cluster.client(&cluster.tenant("other").await)).await, 200);

    sleep(Duration::from_secs(3)).await;
    for node in cluster.edges.iter_mut().chain([&mut cluster.base]) {
        node.end(Signal::SIGTERM).await;
    }
    cluster.base.start().await;
    cluster.edges[0].start().await;
    assert_eq!(ping(&first).await, 429);
}

#[tokio::test]
async fn concurrent_calls_include_those_that_nobody_is_reading() {
    let (_cluster, first, second) = two_edges(&["--concurrent-calls", "2"]).await;
    for id in 0..2 {
        first.stream(id, "demo_progress", endless()).await.message().await.unwrap();
    }
    sleep(GOSSIP_TIME).await;
    assert_limited(call(&second, "search", json!({})).await, "concurrent_calls").await;
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 0 } });
    second.post(&cancel).await;
    eventually("a place", async || call(&second, "search", json!({})).await.status() == 200).await;
}

#[tokio::test]
async fn streams_are_given_back_even_by_an_edge_that_is_killed() {
    let (mut cluster, first, second) = two_edges(&["--open-streams", "1"]).await;
    let link = first.call("export_events", json!({ "format": "csv" })).await["url"].take();
    let (first, second) = (first.initialized().await, second.initialized().await);
    let _held = Events::of(first.get(None).await);
    sleep(GOSSIP_TIME).await;
    assert_limited(second.get(None).await, "open_streams").await;
    assert_limited(http().get(link.as_str().unwrap()).send().await.unwrap(), "open_streams").await;
    cluster.edges[0].kill().await;
    eventually("a place", async || second.get(None).await.status() == 200).await;
}

#[tokio::test]
async fn a_session_that_ends_makes_room() {
    let (_cluster, first, second) = two_edges(&["--sessions", "2"]).await;
    let sessions = [first.initialized().await, first.initialized().await];
    let initialize = async || second.send(0, "initialize", json!({})).await;
    assert_limited(initialize().await, "sessions").await;
    sessions[0].http(Method::DELETE).send().await.unwrap();
    for _ in 0..10 {
        second.initialized().await.http(Method::DELETE).send().await.unwrap();
    }
    second.initialized().await;
    assert_limited(initialize().await, "sessions").await;
    assert_eq!(ping(&sessions[1]).await, 200);
}

#[tokio::test]
async fn the_monthly_quota_counts_calls_alone_and_outlasts_a_restart() {
    let (mut cluster, first, second) = two_edges(&["--monthly-calls", "3"]).await;
    first.call("search", json!({})).await;
    first.call("demo_progress", json!({ "steps": 1, "delay_ms": 0 })).await;
    assert_eq!(call(&first, "no_such_tool", json!({})).await.status(), 200);
    // The service's own failure is given back.
    assert!(
        first.request("tools/call", json!({ "name": "protocol_error_job" })).await["error"]
            .is_object()
    );
    sleep(GOSSIP_TIME).await;
    let racing = join_all((0..8).map(|_| call(&first, "search", json!({})))).await;
    assert_eq!(racing.iter().filter(|response| response.status() == 200).count(), 1);
    assert_limited(call(&first, "search", json!({})).await, "monthly_calls").await;
    let used = "SELECT calls_this_month('acme')";
    eventually("usage", async || count(&cluster, used).await == 3).await;
    cluster.edges[1].end(Signal::SIGTERM).await;
    cluster.edges[1].start().await;
    assert_limited(call(&second, "search", json!({})).await, "monthly_calls").await;
    assert_eq!(ping(&second).await, 200);
    cluster.succeed(&["tenant", "update", "acme", "--monthly-calls", "4"]).await;
    eventually("more", async || call(&second, "search", json!({})).await.status() == 200).await;
}

#[tokio::test]
async fn a_tenant_fills_its_own_share_of_the_log_and_no_more() {
    let (cluster, first, second) = two_edges(&["--log-bytes", "20kB"]).await;
    let mut events =
        first.stream(1, "demo_progress", json!({ "steps": 1000, "delay_ms": 0 })).await;
    let end: Value = events.rest().await.pop().unwrap();
    assert!(end["result"]["content"][0]["text"].as_str().unwrap().contains("`log_bytes`"), "{end}");
    let stored = cluster.jetstream("geomcp_log").await.cached_info().state.bytes;
    assert!((15_000..40_000).contains(&stored), "{stored}");
    sleep(GOSSIP_TIME).await;
    assert_limited(call(&second, "demo_progress", json!({})).await, "log_bytes").await;
    second.call("search", json!({})).await;
    let other = cluster.client(&cluster.full_tenant("other").await);
    other.call("demo_progress", json!({ "steps": 1, "delay_ms": 0 })).await;
}

#[tokio::test]
async fn a_full_tenant_can_revise_its_events_and_add_none() {
    let cluster = Cluster::start().await;
    let tenant = cluster.tenant_with("acme", &["--stored-events", "10"]).await;
    let racing = join_all([0..6, 6..12].map(|ids| import(&cluster, &tenant, ids))).await;
    let mut statuses: Vec<_> = racing.iter().map(|response| response.status().as_u16()).collect();
    let winner = if statuses[0] == 200 { 0..6 } else { 6..12 };
    statuses.sort();
    assert_eq!(statuses, [200, 429]);
    assert_eq!(import(&cluster, &tenant, 20..24).await.status(), 200);
    assert_eq!(import(&cluster, &tenant, winner).await.status(), 200);
    assert_limited(import(&cluster, &tenant, 30..31).await, "stored_events").await;
    assert_eq!(count(&cluster, "SELECT count(*) FROM geo_events").await, 10);
}
