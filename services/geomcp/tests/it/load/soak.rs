use std::time::{Duration, Instant};

use geomcp::dev::free_port;
use reqwest::Method;
use serde_json::json;
use tokio::time::sleep;

use crate::support::{Cluster, Events, Mcp, Node, STATELESS, http, setting};

const READINGS: u32 = 20;
const ROUND: Duration = Duration::from_millis(250);
/// Longer than any abandoned call runs on.
const SETTLE_TIME: Duration = Duration::from_secs(4);
const METRICS: &str = "GEOMCP_METRICS_LISTEN";

/// Opens one of everything, and walks away from it.
async fn abandon_everything(client: &Mcp, elsewhere: &Node) {
    let steps = json!({ "steps": 3, "delay_ms": 200 });
    let session = client.initialized().await;
    Events::of(session.at(elsewhere).get(None).await).event().await.unwrap();
    let mut call = session.stream(1, "demo_progress", steps.clone()).await;
    call.event().await.unwrap();
    session.at(elsewhere).resume(&call).await.event().await.unwrap();
    session.call("search", json!({})).await;
    let task = json!({ "name": "slow_compute", "arguments": { "seconds": 1 }, "task": {} });
    session.result("tools/call", task).await;

    let stateless = client.speaking(STATELESS);
    stateless.stream(1, "demo_progress", steps.clone()).await;
    let interest = json!({ "notifications": { "toolsListChanged": true } });
    Events::of(stateless.send(1, "subscriptions/listen", interest).await).message().await.unwrap();

    let mut legacy = Events::of(client.http_at(Method::GET, "/sse").send().await.unwrap());
    let endpoint = format!("/{}", legacy.raw().await.unwrap().data.unwrap());
    let params = json!({ "name": "demo_progress", "arguments": steps });
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let post = client.at(elsewhere).http_at(Method::POST, &endpoint).json(&message);
    assert_eq!(post.send().await.unwrap().status(), 202);

    let mut stranger = client.clone();
    stranger.session = Some(format!("{:032x}", rand::random::<u128>()));
    assert_eq!(stranger.send(1, "ping", json!({})).await.status(), 404);
    elsewhere.probe("/ready").await.unwrap();
}

async fn tasks(node: &Node) -> f64 {
    let metrics = http().get(format!("http://{}/metrics", node.env[METRICS])).send().await;
    let metrics = metrics.unwrap().text().await.unwrap();
    let line = metrics.lines().find(|line| line.starts_with("geomcp_tasks")).unwrap();
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

/// Megabytes, tasks, descriptors and subscriptions, of all processes together.
async fn measure(cluster: &Cluster) -> [f64; 4] {
    let mut sums = [0.0, 0.0, 0.0, cluster.subscriptions().await as f64];
    for node in cluster.edges.iter().chain(&cluster.workers).chain([&cluster.base]) {
        sums[0] += node.megabytes();
        sums[2] += std::fs::read_dir(format!("/proc/{}/fd", node.id())).unwrap().count() as f64;
        sums[1] += tasks(node).await;
    }
    sums
}

#[tokio::test]
#[ignore = "takes twenty minutes; run it with `just soak`"]
async fn nothing_grows_with_abandoned_sessions_and_streams() {
    let cluster = Cluster::with().edges(2).workers(2).env("GEOMCP_NATS__LOG_RETENTION", "2m");
    let mut cluster = cluster.env("GEOMCP_NATS__SESSION_IDLE_TIMEOUT", "2m").start().await;
    for node in cluster.edges.iter_mut().chain(&mut cluster.workers).chain([&mut cluster.base]) {
        node.env.insert(METRICS.into(), format!("127.0.0.1:{}", free_port().unwrap()));
        node.kill().await;
        node.start().await;
    }
    let flags = ["--unlimited", "--toolsets", "geo,calculator,conformance"];
    let tenant = cluster.tenant_with("acme", &flags).await;
    cluster.insert_numbered(&tenant, 100).await;
    let period = Duration::from_secs(setting("SOAK_MINUTES", 20) * 60) / READINGS;
    let (mut readings, mut rounds) = (Vec::new(), 0);
    println!("[MB, tasks, descriptors, subscriptions], stored sessions and records, rounds");
    for _ in 0..READINGS {
        let (started, mut pace) = (Instant::now(), tokio::time::interval(ROUND));
        while started.elapsed() < period {
            pace.tick().await;
            let [near, far] = [0, 1].map(|n| &cluster.edges[(rounds + n) % 2]);
            abandon_everything(&cluster.client(&tenant).at(near), far).await;
            rounds += 1;
        }
        sleep(SETTLE_TIME).await;
        let reading = measure(&cluster).await;
        let sessions = cluster.stored_messages("KV_geomcp_sessions").await;
        let records = cluster.stored_messages("geomcp_log").await;
        println!("{reading:.1?}, {sessions}, {records}, {rounds}");
        readings.push(reading);
    }
    // The first quarter is the warm-up. One leak in a hundred rounds would show.
    let quarters: Vec<_> = readings.chunks(READINGS as usize / 4).collect();
    for (index, name) in ["memory", "tasks", "descriptors", "subscriptions"].iter().enumerate() {
        let mean = |quarter: &[[f64; 4]]| {
            quarter.iter().map(|reading| reading[index]).sum::<f64>() / quarter.len() as f64
        };
        let (warm, last) = (mean(quarters[1]), mean(quarters[3]));
        assert!(last <= warm * 1.05 + 2.0, "{name} grew from {warm:.1} to {last:.1}");
    }
}
