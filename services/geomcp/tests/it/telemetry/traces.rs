use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::collector::Collector;
use crate::support::{Cluster, Events, Mcp, eventually};

const CLIENT_SPAN: &str = "00f067aa0ba902b7";
const PRIVATE: &str = "averyprivateword";

fn trace_id(number: u8) -> String {
    format!("{number:032x}")
}

fn traceparent(trace: &str) -> String {
    format!("00-{trace}-{CLIENT_SPAN}-01")
}

async fn exporting_to(url: &str, edges: usize, workers: usize) -> Cluster {
    Cluster::with()
        .edges(edges)
        .workers(workers)
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        .env("OTEL_BSP_SCHEDULE_DELAY", "50")
        .env("OTEL_METRIC_EXPORT_INTERVAL", "300")
        .env("GEOMCP_LOG_FORMAT", "json")
        .start()
        .await
}

async fn call_in(client: &Mcp, trace: &str, params: Value) -> reqwest::Response {
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let request = client.http(Method::POST).json(&request);
    request.header("traceparent", traceparent(trace)).send().await.unwrap()
}

#[tokio::test]
async fn a_call_is_one_trace_from_its_client_to_sql_and_holds_nothing_private() {
    let collector = Collector::start().await;
    let mut cluster = exporting_to(&collector.url, 1, 1).await;
    let tenant = cluster.tenant("acme").await;
    let client = cluster.client(&tenant).initialized().await;
    let search = json!({ "name": "search", "arguments": { "query": PRIVATE } });

    let trace = trace_id(1);
    call_in(&client, &trace, search.clone()).await.error_for_status().unwrap();
    let mut parent = CLIENT_SPAN.to_owned();
    for (name, service) in [
        ("tools/call search", "geomcp-edge"),
        ("request geo", "geomcp-edge"),
        ("process geo", "geomcp-worker"),
        ("postgresql", "geomcp-worker"),
    ] {
        let span = collector.span(&trace, name).await;
        assert_eq!((&span.parent, span.get("service.name")), (&parent, service), "{name}");
        parent = span.id;
    }
    let call = collector.span(&trace, "tools/call search").await;
    assert_eq!(call.get("mcp.method.name"), "tools/call");
    assert_eq!(call.get("gen_ai.tool.name"), "search");
    assert_eq!((call.get("geomcp.tenant"), call.get("error.type")), ("acme", ""));
    assert!(collector.span(&trace, "postgresql").await.get("db.query.text").contains("SELECT"));

    // `_meta` wins over the header, and a malformed one fails nothing.
    let (in_header, in_meta) = (trace_id(2), trace_id(3));
    let mut missing = json!({ "name": "fetch", "arguments": { "id": format!("a:{PRIVATE}") } });
    missing["_meta"]["traceparent"] = traceparent(&in_meta).into();
    call_in(&client, &in_header, missing.clone()).await;
    assert_eq!(collector.span(&in_meta, "tools/call fetch").await.get("error.type"), "tool_error");
    assert!(collector.spans(&in_header, "tools/call fetch").is_empty());
    for (number, malformed) in [(4, json!(7)), (5, json!("00-é"))] {
        missing["_meta"]["traceparent"] = malformed;
        call_in(&client, &trace_id(number), missing.clone()).await;
        let span = collector.span(&trace_id(number), "tools/call fetch").await;
        assert_eq!(span.get("error.type"), "tool_error");
    }

    // Names that a client makes up become no span's name and no metric's label.
    call_in(&client, &trace_id(6), json!({ "name": PRIVATE })).await;
    assert_eq!(collector.span(&trace_id(6), "tools/call").await.get("error.type"), "-32602");
    client.request(PRIVATE, json!({})).await;
    client.request("resources/read", json!({ "uri": format!("geo://events/a:{PRIVATE}") })).await;

    cluster.postgres_process = None;
    assert_eq!(call_in(&client, &trace_id(7), search).await.status(), 503);
    let log = cluster.workers[0].log();
    let mut lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert!(lines.any(|line| line["trace_id"] == trace_id(7) && line["level"] == "WARN"), "{log}");

    // An orderly end sends what is left.
    cluster.edges[0].end(Signal::SIGTERM).await;
    let received = collector.received.lock().unwrap();
    assert!(received.metrics.contains("mcp.server.operation.duration"));
    assert!(received.spans.iter().any(|span| span.name == "initialize" && span.parent.is_empty()));
    let logs = [&cluster.base, &cluster.edges[0], &cluster.workers[0]].map(|node| node.log());
    let everything = logs.concat() + &String::from_utf8_lossy(&received.bytes);
    for private in [PRIVATE, &tenant.key, client.session.as_ref().unwrap(), "test-password"] {
        assert!(!everything.contains(private), "{private} was given away");
    }
}

#[tokio::test]
async fn a_trace_goes_on_through_a_failover_and_a_resume() {
    let collector = Collector::start().await;
    let mut cluster = exporting_to(&collector.url, 2, 2).await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    cluster.workers[1].kill().await;
    let trace = trace_id(1);
    let params = json!({
        "name": "demo_progress",
        "arguments": { "steps": 60, "delay_ms": 50 },
        "_meta": { "progressToken": 1 },
    });
    let mut events = Events::of(call_in(&client, &trace, params).await);
    events.message().await.unwrap();
    let first = collector.span(&trace, "receive calculator").await;
    cluster.workers[0].kill().await;
    cluster.workers[1].start().await;
    let mut resumed = client.at(&cluster.edges[1]).resume(&events).await;
    drop(events);
    assert!(resumed.rest().await.pop().unwrap()["result"].is_object());

    let sent = collector.span(&trace, "send calculator").await;
    let is_takeover = |span: &super::collector::Span| span.get("geomcp.redelivered") == "true";
    let takeover = || collector.spans(&trace, "process calculator").into_iter().find(is_takeover);
    eventually("the takeover's span", async || takeover().is_some()).await;
    let (second, resume) = (takeover().unwrap(), collector.span(&trace, "streams/resume").await);
    assert_eq!(sent.parent, collector.span(&trace, "tools/call demo_progress").await.id);
    assert_eq!([&first.parent, &second.parent, &resume.parent], [&sent.id; 3]);
    assert_ne!(first.get("service.instance.id"), second.get("service.instance.id"));
    assert_ne!(sent.get("service.instance.id"), resume.get("service.instance.id"));
}

#[tokio::test]
async fn a_collector_that_never_answers_holds_up_no_call_and_no_exit() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut cluster = Cluster::with()
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", &format!("http://{}", silent.local_addr().unwrap()))
        // Whatever waited for the collector would outlast the test's patience.
        .env("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000")
        .env("OTEL_BSP_MAX_QUEUE_SIZE", "8")
        .env("OTEL_METRIC_EXPORT_INTERVAL", "50")
        .start()
        .await;
    let client = cluster.client(&cluster.tenant_with("acme", &["--unlimited"]).await);
    for _ in 0..100 {
        client.call("search", json!({})).await;
    }
    assert!(cluster.base.log().contains("SpanDropping"), "the queue never filled");
    assert!(cluster.base.end(Signal::SIGTERM).await.success());
    assert!(cluster.base.log().contains("the collector did not take the last telemetry"));
}
