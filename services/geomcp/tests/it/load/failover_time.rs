use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Cluster, Events, Mcp, setting};

/// Starts a call that reports every 20 ms, and reads until it is under way.
async fn steady_call(client: &Mcp) -> Events {
    let mut events =
        client.stream(1, "demo_progress", json!({ "steps": 60, "delay_ms": 20 })).await;
    events.message().await.unwrap();
    events
}

/// The longest wait for a message, from now to the call's result.
async fn longest_pause(mut events: Events) -> Duration {
    let (mut longest, mut last) = (Duration::ZERO, Instant::now());
    loop {
        let message = events.message().await.unwrap();
        (longest, last) = (longest.max(last.elapsed()), Instant::now());
        if message["method"].is_null() {
            assert_eq!(message["result"]["structuredContent"]["steps"], 60, "{message}");
            return longest;
        }
    }
}

fn report(fault: &str, mut pauses: Vec<Duration>, limit: Duration) {
    pauses.sort();
    println!("{fault}: {pauses:.2?}");
    assert!(pauses.iter().all(|pause| *pause < limit), "over {limit:?}");
}

#[tokio::test]
#[ignore = "a measurement; run it with `just bench-faults`"]
async fn after_the_death_of_a_worker() {
    let mut cluster = Cluster::with().three_nats_servers().edges(1).workers(2).start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    cluster.workers[1].kill().await;
    let mut pauses = Vec::new();
    for round in 0..setting("ROUNDS", 10) {
        // The one worker that is up has the call. Its successor starts as it dies.
        let events = steady_call(&client).await;
        cluster.workers[round % 2].kill().await;
        pauses.push(tokio::join!(longest_pause(events), cluster.workers[1 - round % 2].start()).0);
    }
    report("a worker dies", pauses, Duration::from_secs(5));
}

#[tokio::test]
#[ignore = "a measurement; run it with `just bench-faults`"]
async fn after_the_death_of_the_nats_leader() {
    let mut cluster = Cluster::with().three_nats_servers().edges(3).workers(3).start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let (admin, mut pauses) = (cluster.nats_admin().await, Vec::new());
    for _ in 0..setting("ROUNDS", 10) {
        let leader = cluster.nats_named(&admin.leader("geomcp_log").await);
        let mut calls = Vec::new();
        for edge in &cluster.edges {
            calls.push(steady_call(&client.at(edge)).await);
        }
        cluster.kill_nats(leader);
        let of_each = futures::future::join_all(calls.into_iter().map(longest_pause)).await;
        pauses.extend(of_each.into_iter().max());
        cluster.start_nats().await;
        admin.until_all_replicated().await;
    }
    report("the log's leader dies", pauses, Duration::from_secs(10));
}
