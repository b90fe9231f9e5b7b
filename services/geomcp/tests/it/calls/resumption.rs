use serde_json::json;

use super::{assert_steps, steps};
use crate::support::{Cluster, Events, STATELESS};

#[tokio::test]
async fn one_of_two_interleaved_calls_resumes_with_only_its_later_events() {
    let cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    let mut first = client.stream("a", "demo_progress", steps(6, 50)).await;
    let mut second = client.stream("b", "demo_progress", steps(9, 30)).await;
    first.message().await.unwrap();
    first.message().await.unwrap();
    let mut resumed = client.at(&cluster.edges[1]).resume(&first).await;
    let primer = resumed.event().await.unwrap();
    assert_eq!((primer.id, primer.message), (first.last_id, json!(null)));
    assert_steps(&resumed.rest().await, &json!("a"), 3..=6);
    assert_steps(&second.rest().await, &json!("b"), 1..=9);
}

#[tokio::test]
async fn a_call_that_ends_while_its_client_is_away_is_replayed_and_then_over() {
    let cluster = Cluster::of_two().await;
    // Without a session, which resumes as well.
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let primer = client.stream(7, "demo_progress", steps(3, 50)).await.event().await.unwrap();
    cluster.until_calls_in_flight(0).await;
    let mut resumed = Events::of(client.at(&cluster.edges[1]).get(primer.id.as_deref()).await);
    assert_steps(&resumed.rest().await, &json!(7), 1..=3);
    assert_eq!(client.get(resumed.last_id.as_deref()).await.status(), 405);
}

#[tokio::test]
async fn only_2025_11_25_is_primed_and_2026_has_no_ids() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let primer = client.stream(1, "demo_progress", steps(1, 0)).await.raw().await.unwrap();
    assert!(primer.id.is_some() && primer.retry.is_some());
    assert_eq!(primer.data.as_deref(), Some(""));
    for version in ["2025-03-26", "2025-06-18"] {
        let older = client.speaking(version).initialized().await;
        let mut events = older.stream(1, "demo_progress", steps(3, 0)).await;
        let first = events.event().await.unwrap();
        assert!(first.id.is_some() && first.message["params"]["progress"] == 1);
        let mut resumed = older.resume(&events).await;
        assert_eq!(resumed.event().await.unwrap().message["params"]["progress"], 2);
    }
    let mut events = client.speaking(STATELESS).stream(1, "demo_progress", steps(2, 0)).await;
    assert_steps(&events.rest().await, &json!(1), 1..=2);
    assert_eq!(events.last_id, None);
}

#[tokio::test]
async fn missing_events_are_an_error_and_never_a_gap() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    let primer = client.stream("mine", "demo_progress", steps(5, 0)).await.event().await.unwrap();
    cluster.until_calls_in_flight(0).await;
    let log = cluster.jetstream("geomcp_log").await;
    // First the start of the stream is evicted, and then all of it.
    for kept in [3, 0] {
        log.purge().keep(kept).await.unwrap();
        let mut events = Events::of(client.get(primer.id.as_deref()).await);
        let messages = events.rest().await;
        // The TypeScript client resumes even after an error, and must then be told to stop.
        assert_eq!(client.get(events.last_id.as_deref()).await.status(), 405);
        let [only] = &messages[..] else { panic!("{messages:?}") };
        assert_eq!((&only["id"], &only["error"]["code"]), (&json!("mine"), &json!(-31410)));
    }
}

#[tokio::test]
async fn calls_with_the_same_id_each_get_their_own_answer() {
    let cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    let mut calls = Vec::new();
    for (id, count) in [(json!(1), 3), (json!(1), 4), (json!("1"), 5)] {
        calls.push((client.stream(id.clone(), "demo_progress", steps(count, 40)).await, id, count));
    }
    for (mut events, id, count) in calls {
        assert_steps(&events.rest().await, &id, 1..=count);
    }
}

#[tokio::test]
async fn a_reader_that_stalls_is_not_buffered_for() {
    let cluster = Cluster::with().edges(1).start().await;
    let tenant = cluster.tenant("acme").await;
    let insert = "INSERT INTO geo_events (tenant, event_type, occurred_at, payload)
                  SELECT 'acme', 'note', now(), json_build_object('text', repeat('-', 100000))
                  FROM generate_series(1, 1000)";
    sqlx::query(insert).execute(&mut cluster.sql().await).await.unwrap();
    let (client, export) = (cluster.client(&tenant), json!({ "delivery": "stream" }));
    let before = cluster.edges[0].peak_megabytes();
    let mut stalled = client.stream(1, "export_events", export.clone()).await;
    // Another reader keeps pages flowing through the edge's connection meanwhile.
    let mut reading = client.stream(2, "export_events", export).await;
    while reading.raw().await.is_some() {}
    cluster.until_calls_in_flight(0).await;
    let growth = cluster.edges[0].peak_megabytes() - before;
    assert!(growth < 50, "two exports of 100 MB took {growth} MB");
    assert_eq!(stalled.rest().await.pop().unwrap()["result"]["structuredContent"]["rows"], 1000);
}
