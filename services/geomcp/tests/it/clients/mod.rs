//! The official clients and conformance suite, through a round-robin proxy over two edges.

mod conformance;
mod rust;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Cluster, Proxy, STATELESS, Tenant, node, output_of, python};

const SESSION_REVISIONS: [&str; 3] = ["2025-03-26", "2025-06-18", "2025-11-25"];

/// Each transport with the revisions that it carries.
fn matrix(has_2026: bool) -> Vec<(&'static str, &'static str)> {
    let newer = || SESSION_REVISIONS.into_iter().chain(has_2026.then_some(STATELESS));
    let all_but_2026 = ["2024-11-05"].into_iter().chain(SESSION_REVISIONS);
    let http = newer().map(|revision| ("http", revision));
    let stdio = ["2024-11-05"].into_iter().chain(newer()).map(|revision| ("stdio", revision));
    http.chain(stdio).chain(all_but_2026.map(|revision| ("sse", revision))).collect()
}

async fn run_matrix(has_2026: bool, script: impl Fn(&str, &Tenant) -> Command) {
    let cluster = Cluster::of_two().await;
    let (tenant, proxy) = (cluster.full_tenant("acme").await, Proxy::start(&cluster, None).await);
    for some in matrix(has_2026).chunks(3) {
        let runs = some.iter().map(async |(transport, revision)| {
            let mut command = script(&proxy.url, &tenant);
            output_of(command.env("TEST_TRANSPORT", transport).env("TEST_REVISION", revision)).await
        });
        futures::future::join_all(runs).await;
        // Each left a call of 200 seconds, unless it was cancelled.
        cluster.until_calls_in_flight(0).await;
    }
}

#[tokio::test]
async fn typescript_1() {
    run_matrix(false, |url, tenant| node("basics.mjs", url, tenant)).await;
}

#[tokio::test]
async fn typescript_2() {
    run_matrix(true, |url, tenant| {
        let mut command = node("basics.mjs", url, tenant);
        command.env("TEST_SDK", "2");
        command
    })
    .await;
}

#[tokio::test]
async fn python_2() {
    run_matrix(true, |url, tenant| python("basics.py", url, tenant)).await;
}

/// Checks that the TypeScript client sees `count` events through every tool.
pub async fn assert_every_tool_sees(cluster: &Cluster, tenant: &Tenant, count: u64) {
    let proxy = Proxy::start(cluster, None).await;
    let counts = output_of(&mut node("every_tool.mjs", &proxy.url, tenant)).await;
    let expected = json!({
        "paged": count, "distinct": count, "aggregated": count, "streamed": count, "downloaded": count,
    });
    assert_eq!(serde_json::from_str::<Value>(&counts).unwrap(), expected);
}

#[tokio::test]
async fn typescript_pages_through_all_events_and_calls_every_tool() {
    let cluster = Cluster::of_two().await;
    let tenant = cluster.tenant("acme").await;
    cluster.insert_numbered(&tenant, 2500).await;
    assert_every_tool_sees(&cluster, &tenant, 2500).await;
}

#[tokio::test]
async fn inspector() {
    let cluster = Cluster::of_two().await;
    let (tenant, proxy) = (cluster.full_tenant("acme").await, Proxy::start(&cluster, None).await);
    let inspect = async |arguments: &[&str]| {
        let mut command = node("node_modules/.bin/mcp-inspector", &proxy.url, &tenant);
        command.args(["--cli", &format!("{}/mcp", proxy.url)]).args(arguments);
        command.args(["--header", &format!("Authorization: Bearer {}", tenant.key)]);
        let printed = output_of(command.env("HOME", cluster.dir.path())).await;
        serde_json::from_str::<Value>(&printed).unwrap()
    };
    assert_eq!(inspect(&["--method", "tools/list"]).await["tools"][0]["name"], "search");
    cluster.insert_numbered(&tenant, 3).await;
    let call = ["--method", "tools/call", "--tool-name"];
    let found = inspect(&[&call[..], &["search", "--tool-arg", "limit=2"]].concat()).await;
    assert_eq!(found["structuredContent"]["results"].as_array().unwrap().len(), 2);
    let sum =
        inspect(&[&call[..], &["calculate", "--tool-arg", "a=2", "b=3", "op=add"]].concat()).await;
    assert_eq!(sum["structuredContent"]["result"], 5.0);
}

#[tokio::test]
async fn curl_needs_only_a_content_type_and_a_key() {
    let cluster = Cluster::start().await;
    let tenant = cluster.full_tenant("acme").await;
    let curl = async |method: &str, params: Value| {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let mut command = Command::new("curl");
        command.args(["-sS", "--fail", "-H", "Content-Type: application/json"]);
        command.args(["-H", &format!("Authorization: Bearer {}", tenant.key)]);
        command.args(["-d", &body.to_string(), &format!("{}/mcp", cluster.base.url)]);
        serde_json::from_str::<Value>(&output_of(&mut command).await).unwrap()["result"].take()
    };
    assert_eq!(curl("tools/list", json!({})).await["tools"][0]["name"], "search");
    let arguments = json!({ "a": 1, "b": 4, "op": "divide" });
    let result = curl("tools/call", json!({ "name": "calculate", "arguments": arguments })).await;
    assert!(result["content"][0]["text"].as_str().unwrap().contains("0.25"), "{result}");
}

#[tokio::test]
async fn the_call_command_prints_pages_results_and_errors() {
    let cluster = Cluster::start().await;
    let tenant = cluster.tenant("acme").await;
    cluster.insert_numbered(&tenant, 3).await;
    let export = ["call", "export_events", r#"{"delivery":"stream"}"#];
    let printed = output_of(&mut cluster.command_as(&tenant, &export)).await;
    let lines: Vec<Value> =
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((lines[0]["results"].as_array().unwrap().len(), &lines[1]["rows"]), (3, &json!(3)));

    let mut misspelt = cluster.command_as(&tenant, &["call", "search", r#"{"regoin":"JP"}"#]);
    let output = misspelt.output().await.unwrap();
    assert!(!output.status.success() && output.stdout.is_empty());
    assert!(String::from_utf8_lossy(&output.stderr).contains("did you mean `region`"));
}
