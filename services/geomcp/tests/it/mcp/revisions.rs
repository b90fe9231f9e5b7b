use serde_json::{Value, json};

use crate::support::{Cluster, STATELESS, http};

#[tokio::test]
async fn initialize_settles_the_revision() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.tenant("acme").await);
    let post = async |body: Value| {
        let response =
            http().post(format!("{}/mcp", client.url)).bearer_auth(&client.key).json(&body);
        let response = response.send().await.unwrap();
        assert!(response.headers().contains_key("mcp-session-id"));
        response.json::<Value>().await.unwrap()
    };
    let initialize =
        |params| json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
    for (asked, settled) in
        [("2025-06-18", "2025-06-18"), ("2031-01-01", "2025-11-25"), (STATELESS, "2025-11-25")]
    {
        let answer = post(initialize(json!({ "protocolVersion": asked }))).await;
        assert_eq!(answer["result"]["protocolVersion"], settled);
    }
    assert_eq!(post(initialize(json!({}))).await["result"]["protocolVersion"], "2025-03-26");
    assert_eq!(
        post(json!([initialize(json!({}))])).await[0]["result"]["protocolVersion"],
        "2025-03-26"
    );
    let response = client.speaking(STATELESS).send(1, "initialize", json!({})).await;
    assert_eq!(response.status(), 404);
}

#[tokio::test]
async fn results_have_the_fields_of_their_revision() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.tenant("acme").await);
    for (version, is_structured) in [("2025-03-26", false), ("2025-06-18", true), (STATELESS, true)]
    {
        let client = client.speaking(version);
        let result = client.result("tools/call", json!({ "name": "search" })).await;
        assert_eq!(result.get("structuredContent").is_some(), is_structured);
        assert_eq!(result.get("resultType").is_some(), version == STATELESS);
        let listed = client.result("prompts/list", json!({})).await;
        assert_eq!(listed["cacheScope"] == "private", version == STATELESS);
    }
}

#[tokio::test]
async fn only_2025_03_26_has_batches() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let sum = json!({ "name": "calculate", "arguments": { "a": 1, "b": 2, "op": "add" } });
    let notification = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let batch = json!([
        { "jsonrpc": "2.0", "id": "sum", "method": "tools/call", "params": sum },
        notification,
        { "jsonrpc": "2.0", "id": 2, "method": "nothing" },
        17,
    ]);
    let older = client.speaking("2025-03-26").initialized().await;
    let answers: Vec<Value> = older.post(&batch).await.json().await.unwrap();
    let summary: Vec<_> = answers.iter().map(|a| json!([a["id"], a["error"]["code"]])).collect();
    assert_eq!(json!(summary), json!([["sum", null], [2, -32601], [null, -32600]]));
    assert_eq!(older.post(&json!([notification])).await.status(), 202);
    assert_eq!(client.post(&batch).await.status(), 400);
}

#[tokio::test]
async fn request_state_is_bound_to_its_principal_and_tool() {
    let cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let client = client.speaking(STATELESS).declaring(json!({ "elicitation": {} }));
    let tool = "test_input_required_result_multi_round";
    let answer = |content| json!({ "action": "accept", "content": content });
    let first =
        json!({ "name": tool, "inputResponses": { "step1": answer(json!({ "name": "Ada" })) } });
    let state = client.result("tools/call", first).await["requestState"].take();
    let answers = json!({ "step2": answer(json!({ "color": "red" })) });
    let second = |tool| json!({ "name": tool, "requestState": state, "inputResponses": answers });

    let mut stranger = client.clone();
    stranger.key = cluster.new_key("acme").await.key;
    assert_eq!(stranger.request("tools/call", second(tool)).await["error"]["code"], -32602);
    assert_eq!(client.request("tools/call", second("greet")).await["error"]["code"], -32602);
    let flood: serde_json::Map<_, _> = (0..30_000).map(|n| (n.to_string(), json!(1))).collect();
    let flood = json!({ "name": tool, "inputResponses": flood });
    assert_eq!(client.request("tools/call", flood).await["error"]["code"], -32602);
    let done = client.at(&cluster.edges[1]).result("tools/call", second(tool)).await;
    assert_eq!(done["content"][0]["text"], r#""Ada" likes "red""#);
}
