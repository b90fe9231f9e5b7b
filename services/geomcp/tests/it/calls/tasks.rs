use serde_json::{Value, json};

use super::steps;
use crate::support::{Cluster, Events, Mcp, STATELESS, eventually};

fn with_tasks(client: &Mcp) -> Mcp {
    client
        .speaking(STATELESS)
        .declaring(json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }))
}

/// Starts a task in the client's dialect, and returns the params that name it.
async fn start(client: &Mcp, tool: &str, arguments: Value) -> Value {
    let created = client
        .result("tools/call", json!({ "name": tool, "arguments": arguments, "task": {} }))
        .await;
    let task = if client.version == STATELESS { &created } else { &created["task"] };
    assert_eq!(task["status"], "working", "{created}");
    json!({ "taskId": task["taskId"] })
}

async fn until_status(client: &Mcp, task: &Value, status: &str) -> Value {
    let get = async || client.result("tasks/get", task.clone()).await;
    eventually(status, async || get().await["status"] == status).await;
    get().await
}

#[tokio::test]
async fn a_task_is_read_from_another_edge_after_its_edge_and_worker_were_killed() {
    let mut cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let (older, newer) = (client.initialized().await, with_tasks(&client));
    cluster.workers[1].kill().await;
    let older_task = start(&older, "demo_progress", steps(20, 100)).await;
    let newer_task = start(&newer, "demo_progress", steps(21, 100)).await;
    eventually("both run", async || cluster.stored_messages("geomcp_log").await > 6).await;
    cluster.edges[0].kill().await;
    cluster.workers[0].kill().await;
    cluster.workers[1].start().await;

    let (older, newer) = (older.at(&cluster.edges[1]), newer.at(&cluster.edges[1]));
    let result = older.result("tasks/result", older_task.clone()).await;
    assert_eq!(result["structuredContent"], json!({ "steps": 20 }));
    assert_eq!(result["_meta"]["io.modelcontextprotocol/related-task"], older_task);
    until_status(&older, &older_task, "completed").await;
    let done = until_status(&newer, &newer_task, "completed").await;
    assert_eq!(done["result"]["structuredContent"], json!({ "steps": 21 }));
}

#[tokio::test]
async fn tasks_are_cancelled_and_listed_through_any_edge_by_their_principal_alone() {
    let cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let strangers = [cluster.new_key("acme").await, cluster.full_tenant("other").await];
    for owner in [client.clone(), with_tasks(&client)] {
        let task = start(&owner, "demo_progress", steps(1000, 200)).await;
        for stranger in &strangers {
            let mut stranger_client = owner.clone();
            stranger_client.key.clone_from(&stranger.key);
            for method in ["tasks/get", "tasks/cancel"] {
                assert_eq!(
                    stranger_client.request(method, task.clone()).await["error"]["code"],
                    -32602
                );
            }
        }
        until_status(&owner, &task, "working").await;
        owner.at(&cluster.edges[1]).result("tasks/cancel", task.clone()).await;
        until_status(&owner, &task, "cancelled").await;
        cluster.until_calls_in_flight(0).await;
    }
    for _ in 0..20 {
        start(&client, "demo_progress", steps(1, 0)).await;
    }
    let first = client.result("tasks/list", json!({})).await;
    let second = client.result("tasks/list", json!({ "cursor": first["nextCursor"] })).await;
    assert_eq!(
        (first["tasks"].as_array().unwrap().len(), second["tasks"].as_array().unwrap().len()),
        (20, 2)
    );
    assert_eq!(
        cluster.client(&strangers[0]).result("tasks/list", json!({})).await["tasks"],
        json!([])
    );
}

#[tokio::test]
async fn a_tool_error_fails_a_2025_task_and_completes_a_2026_one() {
    let cluster = Cluster::start().await;
    let older = cluster.client(&cluster.full_tenant("acme").await);
    let task = start(&older, "failing_job", json!({})).await;
    assert_eq!(older.result("tasks/result", task.clone()).await["isError"], true);
    until_status(&older, &task, "failed").await;
    assert_eq!(older.request("tasks/cancel", task.clone()).await["error"]["code"], -32602);
    assert_eq!(
        until_status(&with_tasks(&older), &task, "completed").await["result"]["isError"],
        true
    );
}

#[tokio::test]
async fn a_2025_task_asks_its_question_on_the_stream_of_its_result() {
    let cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let client = client.declaring(json!({ "elicitation": {} })).initialized().await;
    let task = start(&client, "confirm_delete", json!({ "filename": "a" })).await;
    until_status(&client, &task, "input_required").await;
    let mut events =
        Events::of(client.at(&cluster.edges[1]).send(9, "tasks/result", task.clone()).await);
    let question = events.message().await.unwrap();
    assert_eq!(question["params"]["_meta"]["io.modelcontextprotocol/related-task"], task);
    client
        .post(&json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": "decline" } }))
        .await;
    assert!(events.message().await.unwrap().to_string().contains("decline"));
    let again = Events::of(client.send(10, "tasks/result", task).await).rest().await;
    assert_eq!(
        (again.len(), &again[0]["id"]),
        (1, &json!(10)),
        "an answered question is not repeated"
    );
}

#[tokio::test]
async fn an_ended_2025_task_replays_its_pages_and_no_other_progress() {
    let cluster = Cluster::start().await;
    let tenant = cluster.full_tenant("acme").await;
    cluster.insert_numbered(&tenant, 3).await;
    let client = cluster.client(&tenant);
    let export = json!({ "delivery": "stream" });
    for (tool, arguments, pages) in
        [("export_events", &export, 1), ("demo_progress", &steps(3, 0), 0)]
    {
        let params = json!({ "name": tool, "arguments": arguments, "task": {}, "_meta": { "progressToken": 1 } });
        let task = json!({ "taskId": client.result("tools/call", params).await["task"]["taskId"] });
        until_status(&client, &task, "completed").await;
        let mut messages =
            Events::of(client.send(2, "tasks/result", task.clone()).await).rest().await;
        assert!(messages.pop().unwrap()["result"].is_object());
        assert_eq!(messages.len(), pages);
        for page in messages {
            assert_eq!(page["params"]["_meta"]["io.modelcontextprotocol/related-task"], task);
            assert_eq!(
                page["params"]["_meta"]["geomcp/page"]["results"].as_array().unwrap().len(),
                3
            );
        }
    }
}
