use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{Cluster, Events, Mcp, Proxy, STATELESS, http};

fn post(client: &Mcp, tool: &str) -> RequestBuilder {
    let params = json!({ "name": tool });
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    http().post(format!("{}/mcp", client.url)).bearer_auth(&client.key).json(&message)
}

/// A stream of each kind, none of which has anything to say for a long time.
async fn quiet_streams(client: &Mcp) -> [Response; 4] {
    let slow = json!({ "name": "slow_compute", "arguments": { "seconds": 100 } });
    let legacy = http().get(format!("{}/sse", client.url)).bearer_auth(&client.key);
    [
        client.send(1, "tools/call", slow).await,
        client.get(None).await,
        client
            .speaking(STATELESS)
            .send(1, "subscriptions/listen", json!({ "notifications": {} }))
            .await,
        legacy.header("accept-encoding", "gzip").send().await.unwrap(),
    ]
}

async fn until_comments(mut response: Response, count: usize) {
    let mut text = String::new();
    while text.lines().filter(|line| line.starts_with(':')).count() < count {
        text += str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap();
    }
    assert!(text.starts_with(':'), "{text}");
}

#[tokio::test]
async fn every_kind_of_stream_is_unbuffered_and_kept_alive() {
    let cluster = Cluster::of_two().await;
    let mut client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    let direct = quiet_streams(&client).await;
    for response in &direct {
        let header = |name| response.headers().get(name).map(|value| value.to_str().unwrap());
        let names = [
            "content-type",
            "cache-control",
            "x-accel-buffering",
            "connection",
            "content-encoding",
        ];
        let expected =
            [Some("text/event-stream"), Some("no-cache"), Some("no"), Some("keep-alive"), None];
        assert_eq!(names.map(header), expected);
    }
    // A buffering nginx would hold back these few bytes for as long as the stream is open.
    let proxy = Proxy::with(&cluster, "", "").await;
    client.url.clone_from(&proxy.url);
    for response in quiet_streams(&client.initialized().await).await {
        until_comments(response, 1).await;
    }
    futures::future::join_all(direct.map(|response| until_comments(response, 2))).await;
}

#[tokio::test]
async fn any_host_name_works_and_a_foreign_origin_does_not() {
    let cluster =
        Cluster::with().env("GEOMCP_EDGE__PUBLIC_URL", "https://mcp.example.com").start().await;
    let client = cluster.client(&cluster.tenant("acme").await);
    for host in
        ["mcp.example.com", "mcp.example.com:443", "geomcp-edge.prod.svc.cluster.local:8080"]
    {
        assert_eq!(
            post(&client, "search").header("host", host).send().await.unwrap().status(),
            200
        );
    }
    for (origin, status) in [
        ("https://mcp.example.com", 200),
        ("http://localhost:6274", 200),
        ("http://mcp.example.com", 403),
        ("https://localhost.example.org", 403),
        ("null", 403),
    ] {
        let response = post(&client, "search").header("origin", origin).send().await.unwrap();
        assert_eq!(response.status(), status, "{origin}");
    }
    // The console under a name that no setting gives.
    for (origin, site, status) in [
        ("https://geo.example.org", "same-origin", 200),
        ("https://geo.example.org", "same-site", 403),
        ("http://geo.example.org", "same-origin", 403),
    ] {
        let request =
            post(&client, "search").header("origin", origin).header("sec-fetch-site", site);
        assert_eq!(request.send().await.unwrap().status(), status, "{origin} {site}");
    }
    let link = client.call("export_events", json!({})).await;
    assert!(link["url"].as_str().unwrap().starts_with("https://mcp.example.com/downloads/"));
}

#[tokio::test]
async fn cors_allows_the_mcp_headers_and_exposes_ours_on_refusals_too() {
    const ORIGIN: &str = "https://app.example.com";
    let cluster = Cluster::with().env("GEOMCP_EDGE__ALLOWED_ORIGINS", &format!(r#"["{ORIGIN}"]"#));
    let cluster = cluster.env("GEOMCP_NATS__CALLS_PER_TENANT", "1").start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let asked = "authorization,last-event-id,mcp-method,mcp-name,mcp-param-x,mcp-protocol-version,mcp-session-id";
    let preflight =
        http().request(Method::OPTIONS, format!("{}/mcp", client.url)).header("origin", ORIGIN);
    let preflight = preflight.header("access-control-request-method", "DELETE");
    let preflight = preflight.header("access-control-request-headers", asked).send().await.unwrap();
    assert_eq!(preflight.status(), 200);
    assert_eq!(preflight.headers()["access-control-allow-headers"], asked);
    assert!(
        preflight.headers()["access-control-allow-methods"].to_str().unwrap().contains("DELETE")
    );

    client.stream(1, "demo_progress", json!({ "steps": 1000 })).await;
    let stranger = Mcp::new(&client.url, "wrong");
    for (request, status) in [
        (post(&client, "search"), 200),
        (post(&stranger, "search"), 401),
        (post(&client, "demo_progress"), 429),
    ] {
        let response = request.header("origin", ORIGIN).send().await.unwrap();
        assert_eq!(response.status(), status);
        assert_eq!(response.headers()["access-control-allow-origin"], ORIGIN);
        let exposed = response.headers()["access-control-expose-headers"].to_str().unwrap();
        assert!(
            ["mcp-session-id", "www-authenticate", "retry-after"]
                .iter()
                .all(|name| exposed.contains(name))
        );
    }
}

#[tokio::test]
async fn the_answer_comes_in_a_type_that_the_client_takes() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    for tool in ["search", "test_tool_with_logging"] {
        for accept in ["*/*", "application/json", "text/event-stream"] {
            let response = post(&client, tool).header("accept", accept).send().await.unwrap();
            let answer: Value = match accept {
                "text/event-stream" => Events::of(response).rest().await.pop().unwrap(),
                _ => response.json().await.unwrap(),
            };
            assert!(answer["result"]["content"].is_array(), "{tool} {accept:?}: {answer}");
        }
    }
    assert_eq!(
        post(&client, "search").header("accept", "text/html").send().await.unwrap().status(),
        406
    );

    // HTTP clients add `*/*` by themselves, so a request without the header is written by hand.
    let body = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    let head = format!(
        "POST /mcp HTTP/1.0\r\nAuthorization: Bearer {}\r\nContent-Length: {}",
        client.key,
        body.len()
    );
    let mut socket = tokio::net::TcpStream::connect(&client.url["http://".len()..]).await.unwrap();
    socket.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await.unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).await.unwrap();
    assert!(answer.ends_with(r#"{"jsonrpc":"2.0","id":1,"result":{}}"#), "{answer}");
}
