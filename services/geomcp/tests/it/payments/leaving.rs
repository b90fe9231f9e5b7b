//! Buyers who are gone when their result is ready.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;

use super::shop::{Shop, receipt, steps, sum};
use crate::support::{Events, STATELESS, eventually, http};

#[tokio::test]
async fn nobody_pays_for_a_result_that_cannot_reach_them() {
    let mut shop = Shop::open().await;
    shop.cluster.workers[0].kill().await;
    let (url, key) = (&shop.client.url, &shop.tenant.key);
    let mut stream =
        Events::of(http().get(format!("{url}/sse")).bearer_auth(key).send().await.unwrap());
    let endpoint = format!("{url}/{}", stream.raw().await.unwrap().data.unwrap());
    let post = async |method: &str, params| {
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        http().post(&endpoint).bearer_auth(key).json(&message).send().await.unwrap().status()
    };
    let order = shop.order("calculate", sum()).await;
    assert_eq!(post("tools/call", order.clone()).await, 202);
    shop.cluster.until_calls_in_flight(1).await;
    drop(stream);
    eventually("the session's end", async || post("ping", json!({})).await == 404).await;

    let doomed = shop.cluster.new_key("acme").await;
    let (client, mut task) =
        (shop.cluster.client(&doomed), shop.order("demo_progress", steps(1)).await);
    task["task"] = json!({});
    assert_eq!(client.result("tools/call", task).await["task"]["status"], "working");
    shop.cluster.succeed(&["key", "revoke", &doomed.key_id]).await;
    eventually("the refusal", async || client.send(1, "ping", json!({})).await.status() == 401)
        .await;

    shop.cluster.workers[0].start().await;
    shop.cluster.until_calls_in_flight(0).await;
    // An edge notices the end of a call within a second.
    sleep(Duration::from_millis(1500)).await;
    shop.assert_charged(0).await;
    assert_eq!(receipt(&shop.client.result("tools/call", order).await)["success"], true);
    shop.assert_charged(1).await;
}

#[tokio::test]
async fn a_2026_retry_outlives_the_cancellation_of_its_first_try() {
    let shop = Shop::open().await;
    let client = shop.cluster.client(&shop.tenant).speaking(STATELESS);
    let order = shop.order("demo_progress", steps(15)).await;
    let first = client.send(1, "tools/call", order.clone()).await;
    let leave = async {
        sleep(Duration::from_millis(500)).await;
        drop(first);
    };
    let (result, ()) = tokio::join!(client.result("tools/call", order), leave);
    assert_eq!(receipt(&result)["success"], true);
    shop.assert_charged(1).await;
}
