use futures::{StreamExt, stream};
use reqwest::Method;
use serde_json::json;

use crate::support::{Cluster, Events, Mcp, eventually};

async fn ping(client: &Mcp) -> u16 {
    client.send(1, "ping", json!({})).await.status().as_u16()
}

#[tokio::test]
async fn every_step_of_a_session_can_go_to_another_edge() {
    let cluster = Cluster::with().edges(3).start().await;
    let opener = cluster.client(&cluster.tenant("acme").await);
    for _ in 0..20 {
        let client = opener.initialized().await;
        let [first, second, third] = [0, 1, 2].map(|edge| client.at(&cluster.edges[edge]));
        let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        assert_eq!(second.post(&initialized).await.status(), 202);
        assert_eq!(third.call("search", json!({})).await["results"], json!([]));
        assert_eq!(second.http(Method::DELETE).send().await.unwrap().status(), 200);
        assert_eq!(tokio::join!(ping(&first), ping(&second), ping(&third)), (404, 404, 404));
    }
}

#[tokio::test]
async fn on_three_nats_servers_a_new_session_is_known_everywhere_at_once() {
    let cluster = Cluster::with().three_nats_servers().edges(3).start().await;
    let client = cluster.client(&cluster.tenant("acme").await);
    assert_eq!(cluster.jetstream("KV_geomcp_sessions").await.cached_info().config.num_replicas, 3);
    let open_and_use = async |n: usize| {
        let opened = client.at(&cluster.edges[n % 3]).initialized().await;
        ping(&opened.at(&cluster.edges[(n + 1) % 3])).await
    };
    let statuses: Vec<_> =
        stream::iter(0..2000).map(open_and_use).buffer_unordered(16).collect().await;
    assert_eq!(statuses, [200; 2000]);
}

#[tokio::test]
async fn use_keeps_a_session_alive_and_idleness_ends_it() {
    let cluster =
        Cluster::with().edges(2).env("GEOMCP_NATS__SESSION_IDLE_TIMEOUT", "3s").start().await;
    let client = cluster.client(&cluster.tenant("acme").await);
    let (busy, idle) = (client.initialized().await, client.initialized().await);
    eventually("the idle session expires", async || {
        assert_eq!(ping(&busy).await, 200);
        cluster.stored_messages("KV_geomcp_sessions").await == 1
    })
    .await;
    assert_eq!((ping(&idle).await, ping(&busy.at(&cluster.edges[1])).await), (404, 200));
}

#[tokio::test]
async fn abandoned_sessions_probes_and_refusals_leave_nothing_behind() {
    let cluster =
        Cluster::with().edges(1).env("GEOMCP_NATS__SESSION_IDLE_TIMEOUT", "2s").start().await;
    let client = cluster.client(&cluster.tenant_with("acme", &["--unlimited"]).await);
    let abandon = async |n: usize| {
        let mut opened = client.initialized().await;
        if n.is_multiple_of(100) {
            Events::of(opened.get(None).await).event().await.unwrap();
            opened.session = Some(format!("{n:032x}"));
            assert_eq!(ping(&opened).await, 404);
            opened.key = format!("wrong{n}");
            assert!([401, 429].contains(&ping(&opened).await));
        }
    };
    let subscriptions = cluster.subscriptions().await;
    stream::iter(0..20_000).for_each_concurrent(64, abandon).await;
    let warm = cluster.edges[0].peak_megabytes();
    stream::iter(20_000..50_000).for_each_concurrent(64, abandon).await;
    let peak = cluster.edges[0].peak_megabytes();
    assert!(peak < warm + 15, "memory grew from {warm} MB to {peak} MB");
    eventually("the keys expire", async || {
        cluster.stored_messages("KV_geomcp_sessions").await == 0
    })
    .await;
    // A worker's pull has a subscription that comes and goes, for each of three toolsets.
    eventually("the subscriptions end", async || {
        cluster.subscriptions().await <= subscriptions + 3
    })
    .await;
}
