use serde_json::{Value, json};

use super::{assert_steps, steps};
use crate::support::{Cluster, Events, Mcp, STATELESS, eventually};

async fn cancel(client: &Mcp, id: Value) {
    let params = json!({ "requestId": id });
    let message =
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params });
    assert_eq!(client.post(&message).await.status(), 202);
}

/// How many statements have waited for a lock for longer than `seconds`.
async fn blocked(observer: &mut sqlx::PgConnection, seconds: f64) -> i64 {
    let count = "SELECT count(*) FROM pg_stat_activity
                 WHERE wait_event_type = 'Lock' AND query_start < now() - $1 * interval '1 s'";
    sqlx::query_scalar(count).bind(seconds).fetch_one(observer).await.unwrap()
}

#[tokio::test]
async fn a_cancel_on_another_edge_stops_the_call_without_a_response() {
    let cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    let mut number = client.stream(1, "demo_progress", steps(1000, 200)).await;
    let mut text = client.stream("1", "demo_progress", steps(8, 100)).await;
    number.message().await.unwrap();
    cancel(&client.at(&cluster.edges[1]), json!(1)).await;
    assert!(number.rest().await.iter().all(|message| message.get("id").is_none()));
    assert_eq!(client.get(number.last_id.as_deref()).await.status(), 405);
    assert_steps(&text.rest().await, &json!("1"), 1..=8);
    cluster.until_calls_in_flight(0).await;
}

#[tokio::test]
async fn an_ambiguous_cancel_stops_neither_call() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    let mut first = client.stream(1, "demo_progress", steps(20, 100)).await;
    let mut second = client.stream(1, "demo_progress", steps(21, 100)).await;
    cancel(&client, json!(1)).await;
    assert_steps(&first.rest().await, &json!(1), 1..=20);
    assert_steps(&second.rest().await, &json!(1), 1..=21);
}

#[tokio::test]
async fn a_cancel_survives_the_death_of_the_worker() {
    let mut cluster = Cluster::with().workers(1).start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    client.stream(1, "demo_progress", steps(1000, 200)).await.message().await.unwrap();
    cluster.workers[0].kill().await;
    cancel(&client, json!(1)).await;
    cluster.workers[0].start().await;
    cluster.until_calls_in_flight(0).await;
}

#[tokio::test]
async fn a_disconnect_cancels_in_2026() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).speaking(STATELESS);
    let mut events = client.stream(1, "demo_progress", steps(1000, 200)).await;
    events.message().await.unwrap();
    cluster.until_calls_in_flight(1).await;
    drop(events);
    cluster.until_calls_in_flight(0).await;
}

#[tokio::test]
async fn a_slow_quick_call_turns_durable_and_its_cancel_stops_the_sql() {
    let timeout = ("GEOMCP_DATABASE__STATEMENT_TIMEOUT", "10m");
    let cluster = Cluster::with().env(timeout.0, timeout.1).start().await;
    let client = cluster.client(&cluster.tenant("acme").await).initialized().await;
    let (mut blocker, mut observer) = (cluster.sql().await, cluster.sql().await);
    sqlx::raw_sql("BEGIN; LOCK geo_events").execute(&mut blocker).await.unwrap();
    let mut events = Events::of(client.send(1, "tools/call", json!({ "name": "search" })).await);
    eventually("the query waits", async || blocked(&mut observer, 1.5).await == 1).await;
    cancel(&client, json!(1)).await;
    assert_eq!(events.rest().await, [] as [Value; 0]);
    eventually("the query stops", async || blocked(&mut observer, 1.5).await == 0).await;
}

#[tokio::test]
async fn a_cancel_that_comes_while_the_call_is_on_the_quick_lane_still_stops_it() {
    let cluster = Cluster::with().env("GEOMCP_DATABASE__STATEMENT_TIMEOUT", "10m").start().await;
    let client = cluster.client(&cluster.tenant("acme").await).initialized().await;
    let (mut blocker, mut observer) = (cluster.sql().await, cluster.sql().await);
    sqlx::raw_sql("BEGIN; LOCK geo_events").execute(&mut blocker).await.unwrap();
    let cancel_at_once = async {
        eventually("the query waits", async || blocked(&mut observer, 0.0).await > 0).await;
        cancel(&client, json!(1)).await;
    };
    let search = client.send(1, "tools/call", json!({ "name": "search" }));
    let (response, ()) = tokio::join!(search, cancel_at_once);
    assert_eq!(Events::of(response).rest().await, [] as [Value; 0]);
}
