//! Arguments as models send them, and schemas and results as hosts read them.

use serde_json::{Value, json};

use crate::support::Cluster;

#[tokio::test]
async fn arguments_are_converted_only_without_loss() {
    let cluster = Cluster::start().await;
    let tenant = cluster.full_tenant("acme").await;
    cluster.insert_numbered(&tenant, 30).await;
    let client = cluster.client(&tenant);
    let count = async |arguments| {
        client.call("search", arguments).await["results"].as_array().unwrap().len()
    };
    assert_eq!(count(json!({ "limit": "25" })).await, 25);
    assert_eq!(count(json!({ "limit": 7.0 })).await, 7);
    assert_eq!(
        count(json!({ "region": null, "from": "", "cursor": "null", "limit": "" })).await,
        30
    );
    for lossy in [json!("2.5"), json!(2.5), json!(true), json!([1])] {
        assert!(
            client
                .try_call("search", json!({ "limit": lossy }))
                .await
                .unwrap_err()
                .contains("`limit`")
        );
    }
    let as_text = r#"[{"a": "0", "b": 5, "op": "Multiply"}, {"a": 1, "b": 0, "op": "add"}]"#;
    let batch = client.call("batch_calculate", json!({ "calculations": as_text })).await;
    assert_eq!(
        (&batch["results"][0]["result"], &batch["results"][1]["result"]),
        (&json!(0.0), &json!(1.0))
    );
}

#[tokio::test]
async fn a_hosts_extras_are_ignored_and_a_misspelt_filter_is_not() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.tenant("acme").await);
    let extras = json!({ "toolCallId": "c", "sessionId": "s", "action": "a", "chatInput": "hi", "tool": "t" });
    assert_eq!(client.call("search", extras).await["results"], json!([]));
    for (given, meant) in
        [("regoin", "region"), ("minSeverity", "min_severity"), ("radius", "radius_km")]
    {
        let error = client.try_call("search", json!({ given: "x" })).await.unwrap_err();
        assert!(error.contains(&format!("did you mean `{meant}`")), "{error}");
    }
}

fn assert_plain(schema: &Value, tool: &Value) {
    assert!(schema.is_object(), "{tool}: a subschema is {schema}");
    for keyword in ["$ref", "$defs", "anyOf", "oneOf", "allOf", "format"] {
        assert!(schema.get(keyword).is_none(), "{tool} has {keyword}: {schema}");
    }
    assert!(!schema["type"].is_array(), "{tool}: {schema}");
    let properties = schema["properties"].as_object().into_iter().flat_map(|map| map.values());
    let others = ["items", "additionalProperties"].map(|keyword| schema.get(keyword));
    for subschema in properties.chain(others.into_iter().flatten().filter(|s| **s != false)) {
        assert_plain(subschema, tool);
    }
}

#[tokio::test]
async fn schemas_keep_to_what_every_host_accepts() {
    let cluster = Cluster::start().await;
    let tenant = cluster.tenant_with("acme", &["--toolsets", "geo,calculator"]).await;
    let listed = cluster.client(&tenant).result("tools/list", json!({})).await;
    let tools = listed["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 15);
    for tool in tools {
        for schema in ["inputSchema", "outputSchema"].iter().filter_map(|key| tool.get(key)) {
            assert_eq!(schema["type"], "object");
            assert_plain(schema, &tool["name"]);
        }
    }
}

#[tokio::test]
async fn a_page_is_short_enough_and_whole_in_both_its_copies() {
    let cluster = Cluster::start().await;
    let (normal, large) =
        (cluster.tenant("normal").await, cluster.tenant_with("large", &["--unlimited"]).await);
    // Quotes are the worst case, since each doubles in the text copy.
    let insert = "INSERT INTO geo_events (tenant, event_type, occurred_at, payload)
                  SELECT name, 'note', now(), json_build_object('text', repeat('\"', 2000))
                  FROM tenants, generate_series(1, 200)";
    sqlx::query(insert).execute(&mut cluster.sql().await).await.unwrap();
    for (tenant, limit, most) in [(&normal, 50, 40_000), (&large, 1000, 340_000)] {
        let params = json!({ "name": "search", "arguments": { "limit": limit } });
        let body = cluster.client(tenant).send(1, "tools/call", params).await.text().await.unwrap();
        assert!(body.len() < 1 << 20);
        let result = serde_json::from_str::<Value>(&body).unwrap()["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!((most * 3 / 4..=most).contains(&text.len()), "{}", text.len());
        let page = &result["structuredContent"];
        assert_eq!(&serde_json::from_str::<Value>(text).unwrap(), page);
        assert!(page["next_cursor"].is_string());
        let rows = page["results"].as_array().unwrap();
        assert!(rows.iter().all(|row| row["payload"]["text"].as_str().unwrap().len() == 2000));
    }
    let missing = json!({ "name": "fetch", "arguments": { "id": "usgs:none" } });
    let result = cluster.client(&normal).result("tools/call", missing).await;
    assert!(result["isError"] == true && result.get("structuredContent").is_none(), "{result}");
}
