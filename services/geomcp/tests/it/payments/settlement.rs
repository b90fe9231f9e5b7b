//! Between a tool's success and its result's release.

use serde_json::{Value, json};

use super::shop::{Shop, assert_demands, receipt, steps, sum};
use crate::support::{Events, Mcp, STATELESS, eventually};

/// A call that has been accepted, and whose client holds an event id.
async fn begin(client: &Mcp, order: &Value) -> Events {
    let mut events = Events::of(client.send(1, "tools/call", order.clone()).await);
    assert!(events.event().await.unwrap().id.is_some());
    events
}

async fn only_message(mut events: Events) -> Value {
    let mut messages = events.rest().await;
    assert_eq!(messages.len(), 1, "{messages:?}");
    messages.remove(0)
}

fn task_client(shop: &Shop) -> Mcp {
    let client = shop.cluster.client(&shop.tenant).at(&shop.cluster.edges[1]).speaking(STATELESS);
    client.declaring(json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }))
}

async fn start_task(shop: &Shop) -> Value {
    let mut order = shop.order("demo_progress", steps(10)).await;
    order["task"] = json!({});
    let id = shop.client.result("tools/call", order.clone()).await["task"]["taskId"].take();
    assert_eq!(shop.at_other_edge().result("tools/call", order).await["task"]["taskId"], id);
    json!({ "taskId": id })
}

#[track_caller]
fn assert_retryable(response: &Value, advice: &str) {
    let error = &response["error"];
    assert_eq!(error["data"]["retryable"], true, "{response}");
    assert!(error["message"].as_str().unwrap().contains(advice), "{response}");
}

#[tokio::test]
async fn a_call_that_outlives_its_edge_and_worker_is_charged_once() {
    let mut shop = Shop::open().await;
    let mut order = shop.order("demo_progress", steps(15)).await;
    order["_meta"]["progressToken"] = json!(1);
    let events = begin(&shop.client, &order).await;
    shop.cluster.edges[0].kill().await;
    shop.cluster.workers[0].kill().await;
    shop.assert_charged(0).await;
    shop.cluster.workers[0].start().await;

    let other = shop.at_other_edge();
    let resume = async || only_message(other.resume(&events).await).await["result"].take();
    let (first, second, repeat) =
        tokio::join!(resume(), resume(), other.result("tools/call", order));
    assert_eq!(first["structuredContent"]["steps"], 15);
    assert_eq!(receipt(&first)["success"], true);
    assert_eq!([&second, &repeat, &resume().await], [&first; 3]);
    assert_eq!(shop.calls_queued().await, 1);
    shop.assert_charged(1).await;
    shop.receipts(&["settled"]).await;
}

#[tokio::test]
async fn a_task_is_charged_once_when_it_ends_and_the_facilitator_is_back() {
    let mut shop = Shop::open().await;
    shop.cluster.workers[0].kill().await;
    let task = start_task(&shop).await;
    shop.fault("overloaded").await;
    shop.cluster.workers[0].start().await;
    shop.receipts(&["unconfirmed"]).await;
    shop.fault("").await;
    shop.receipts(&["settled"]).await;
    let result = shop.at_other_edge().result("tasks/result", task.clone()).await;
    assert_eq!(result["_meta"]["io.modelcontextprotocol/related-task"], task);
    let polled = task_client(&shop).result("tasks/get", task).await;
    for result in [&result, &polled["result"]] {
        assert_eq!(result["structuredContent"]["steps"], 10);
        assert_eq!(receipt(result)["success"], true);
    }
    shop.assert_charged(1).await;
}

#[tokio::test]
async fn a_result_that_is_not_paid_for_is_withheld_on_every_path() {
    let mut shop = Shop::open().await;
    // With no worker, each payment is verified and its call waits.
    shop.cluster.workers[0].kill().await;
    let export = shop.order("export_events", json!({})).await;
    let (events, task) = (begin(&shop.client, &export).await, start_task(&shop).await);
    shop.fault("broke").await;
    shop.cluster.workers[0].start().await;
    shop.receipts(&["failed", "failed"]).await;
    shop.fault("").await;

    let other = shop.at_other_edge();
    let old = Mcp::new(&other.url, &other.key).speaking("2025-03-26");
    let batch = json!([{ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": export }]);
    for result in [
        only_message(other.resume(&events).await).await["result"].take(),
        only_message(events).await["result"].take(),
        other.result("tools/call", export.clone()).await,
        old.post(&batch).await.json::<Value>().await.unwrap()[0]["result"].take(),
        other.result("tasks/result", task.clone()).await,
        task_client(&shop).result("tasks/get", task).await["result"].take(),
    ] {
        assert_demands(&result, "settlement failed");
        assert_eq!(receipt(&result)["success"], false);
    }
    assert_eq!(shop.settlements().await, (2, vec![]));
    assert_eq!(shop.calls_queued().await, 2);
}

#[tokio::test]
async fn a_facilitator_that_is_down_gives_a_retryable_error() {
    let mut shop = Shop::open().await;
    let (order, late) =
        (shop.order("calculate", sum()).await, shop.order("calculate", sum()).await);
    for fault in ["dead", "overloaded"] {
        shop.fault(fault).await;
        let response = shop.client.send(1, "tools/call", order.clone()).await;
        assert_eq!(response.status(), 503);
        assert_eq!(response.headers()["retry-after"], "1");
        assert_retryable(&response.json().await.unwrap(), "nothing ran");
    }
    assert_eq!(shop.calls_queued().await, 0);

    shop.fault("").await;
    shop.cluster.workers[0].kill().await;
    let events = begin(&shop.client, &order).await;
    shop.fault("dead").await;
    shop.cluster.workers[0].start().await;
    assert_retryable(&only_message(events).await, "the result is held");
    shop.fault("slow_block").await;
    let result = shop.at_other_edge().result("tools/call", order.clone()).await;
    assert_eq!(result["structuredContent"]["result"], 1234.0);
    assert_eq!((shop.calls_queued().await, shop.settlements().await.1.len()), (1, 1));
    shop.receipts(&["settled"]).await;

    shop.facilitator.kill().await.unwrap();
    assert_retryable(&shop.client.request("tools/call", late).await, "facilitator is unavailable");
    assert_eq!(shop.client.result("tools/call", order).await, result);
    assert_eq!(shop.client.call("aggregate", json!({})).await["total"], 3);
}

#[tokio::test]
async fn an_edge_that_dies_while_settling_leaves_an_unconfirmed_receipt() {
    let mut shop = Shop::open().await;
    shop.fault("no_block").await;
    let events = begin(&shop.client, &shop.order("calculate", sum()).await).await;
    eventually("the transfer", async || shop.settlements().await.1.len() == 1).await;
    shop.cluster.edges[0].kill().await;
    shop.fault("").await;
    shop.receipts(&["unconfirmed"]).await;

    let response = only_message(shop.at_other_edge().resume(&events).await).await;
    assert_demands(&response["result"], "settlement_unconfirmed");
    assert_eq!(shop.settlements().await.1.len(), 1);
    let has_reason = async || shop.receipts(&["unconfirmed"]).await[0]["reason"] != "";
    eventually("the facilitator's reason", has_reason).await;
}
