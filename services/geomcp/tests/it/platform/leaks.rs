//! Every kind of id, on every endpoint that takes it, in the hands of those who must get nothing.

use std::collections::BTreeMap;

use futures::stream;
use geomcp_wire::ingest::{ImportRequest, ingest_service_client::IngestServiceClient};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{ALL_SCOPES, ALL_TOOLSETS, count, ping};
use crate::support::{Cluster, Events, Mcp, STATELESS, Tenant, eventually, http};

/// All of the owner's data holds this, and no request does.
const SECRET: &str = "classified";

struct Probe {
    scope: &'static str,
    name: String,
    request: Box<dyn Fn(&str) -> RequestBuilder>,
}

/// Each id in each place where any id can go.
fn probes(url: &str, ids: &BTreeMap<&str, String>) -> Vec<Probe> {
    let mut probes = Vec::new();
    let client = http();
    for (kind, id) in ids {
        let mut add = |scope, method: Method, path: &str, headers: &[(&str, &str)], body: Value| {
            let name = format!("{kind} in {method} {path} {headers:?} {body}");
            let request = client
                .request(method, format!("{url}{path}"))
                .header("accept", "application/json, text/event-stream");
            let request = headers
                .iter()
                .fold(request, |request, (name, value)| request.header(*name, *value));
            let request = if body.is_null() { request } else { request.json(&body) };
            let request = Box::new(move |key: &str| request.try_clone().unwrap().bearer_auth(key));
            probes.push(Probe { scope, name, request });
        };
        let rpc = |method, params| json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let tool =
            |name, arguments| rpc("tools/call", json!({ "name": name, "arguments": arguments }));
        let version = ("mcp-protocol-version", "2025-11-25");
        for body in [
            rpc("tasks/get", json!({ "taskId": id })),
            rpc("tasks/result", json!({ "taskId": id })),
            rpc("tasks/cancel", json!({ "taskId": id })),
            rpc("tasks/list", json!({ "cursor": id })),
            rpc("resources/read", json!({ "uri": format!("geo://events/{id}") })),
            tool("fetch", json!({ "id": id })),
            tool("search", json!({ "cursor": id })),
            tool("watch_events", json!({ "cursor": id, "wait_seconds": 0 })),
        ] {
            add("query", Method::POST, "/mcp", &[version], body);
        }
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": STATELESS,
            "io.modelcontextprotocol/clientCapabilities": { "extensions": { "io.modelcontextprotocol/tasks": {} } },
        });
        for (method, name, mut params) in [
            ("tasks/get", id.as_str(), json!({ "taskId": id })),
            ("tasks/update", id, json!({ "taskId": id, "inputResponses": {} })),
            ("tasks/cancel", id, json!({ "taskId": id })),
            ("tools/call", "export_events", json!({ "name": "export_events", "requestState": id })),
        ] {
            params["_meta"] = meta.clone();
            let headers =
                [("mcp-protocol-version", STATELESS), ("mcp-method", method), ("mcp-name", name)];
            add("query", Method::POST, "/mcp", &headers, rpc(method, params));
        }
        let (session, event) = (("mcp-session-id", id.as_str()), ("last-event-id", id.as_str()));
        let read_session =
            rpc("resources/read", json!({ "uri": format!("session://info/{}", ids["session"]) }));
        add("query", Method::POST, "/mcp", &[version, session], read_session.clone());
        add("query", Method::GET, "/mcp", &[version, session], Value::Null);
        add("query", Method::DELETE, "/mcp", &[version, session], Value::Null);
        add("query", Method::GET, "/mcp", &[version, event], Value::Null);
        add(
            "query",
            Method::GET,
            "/mcp",
            &[version, ("mcp-session-id", &ids["session"]), event],
            Value::Null,
        );
        add("query", Method::POST, &format!("/messages?sessionId={id}"), &[], read_session);
        add("ingest", Method::DELETE, &format!("/ingest/events?query={id}"), &[], Value::Null);
        add("ingest", Method::DELETE, &format!("/ingest/prompts/{id}"), &[], Value::Null);
        add(
            "manage",
            Method::PATCH,
            &format!("/manage/keys/{id}"),
            &[],
            json!({ "expires_at": "2020-01-01T00:00:00Z" }),
        );
        add("manage", Method::DELETE, &format!("/manage/keys/{id}"), &[], Value::Null);
        add("manage", Method::POST, &format!("/manage/keys/{id}/rotate"), &[], Value::Null);
        for list in [
            "usage?cursor",
            "usage?tenant",
            "usage.csv?tenant",
            "audit?cursor",
            "audit?tenant",
            "audit?principal",
            "keys?tenant",
        ] {
            add("manage", Method::GET, &format!("/manage/{list}={id}"), &[], Value::Null);
        }
        // A link needs no credential, so only the other ids can be tried as one.
        if *kind != "link" {
            add("", Method::GET, &format!("/downloads/{id}/events.csv"), &[], Value::Null);
        }
    }
    probes
}

/// Makes one of each kind of id. Returns them, and the session and streams that must stay whole.
async fn furnish(
    cluster: &Cluster,
    owner: &Tenant,
) -> (BTreeMap<&'static str, String>, Mcp, Events) {
    let insert = sqlx::query(
        "INSERT INTO geo_events (tenant, event_type, occurred_at, title)
         SELECT 'acme', 'flood', now(), $1 FROM generate_series(1, 5)",
    );
    insert.bind(SECRET).execute(&mut cluster.sql().await).await.unwrap();
    let text = |value: &Value| value.as_str().unwrap_or_else(|| panic!("{value}")).to_owned();
    let client = cluster.client(owner);
    let mut session = client.clone();
    let opened = client
        .send(
            0,
            "initialize",
            json!({ "protocolVersion": client.version, "clientInfo": { "name": SECRET } }),
        )
        .await;
    session.session = Some(opened.headers()["mcp-session-id"].to_str().unwrap().into());
    let mut legacy = Events::of(
        http().get(format!("{}/sse", client.url)).bearer_auth(&owner.key).send().await.unwrap(),
    );
    let endpoint = legacy.raw().await.unwrap().data.unwrap();

    let page = client.call("search", json!({ "limit": 1 })).await;
    let link = text(&client.call("export_events", json!({ "format": "csv" })).await["url"]);
    let mut export = client.stream(1, "export_events", json!({ "delivery": "stream" })).await;
    let event = export.event().await.unwrap().id.unwrap();
    assert!(json!(export.rest().await).to_string().contains(SECRET));
    let slow = json!({ "name": "slow_compute", "arguments": { "seconds": 100, "label": SECRET }, "task": {} });
    let task = client.result("tools/call", slow).await;
    let ids = BTreeMap::from([
        ("tenant", "acme".into()),
        ("session", session.session.clone().unwrap()),
        ("legacy session", endpoint.split_once('=').unwrap().1.into()),
        ("event", event),
        ("task", text(&task["task"]["taskId"])),
        ("cursor", text(&page["next_cursor"])),
        (
            "watch cursor",
            text(&client.call("watch_events", json!({ "wait_seconds": 0 })).await["next_cursor"]),
        ),
        ("link", link.rsplit('/').nth(1).unwrap().into()),
        ("GEO event", text(&page["results"][0]["id"])),
        ("key", owner.key_id.clone()),
    ]);
    (ids, session, legacy)
}

#[tokio::test]
async fn no_id_works_for_another_tenant_or_a_narrower_scope() {
    let cluster = Cluster::start().await;
    for name in ["acme", "other"] {
        cluster.tenant_with(name, &[ALL_TOOLSETS]).await;
    }
    let owner = cluster.key_with("acme", &["--name", SECRET]).await;
    let (ids, session, _legacy) = furnish(&cluster, &owner).await;
    eventually("usage", async || count(&cluster, "SELECT count(*) FROM usage_hours").await > 0)
        .await;
    let stranger = cluster.key_with("other", ALL_SCOPES).await;
    let mut lacking = BTreeMap::new();
    for (scope, others) in
        [("query", "ingest,manage"), ("ingest", "query,manage"), ("manage", "query,ingest")]
    {
        lacking.insert(scope, cluster.key_with("acme", &["--scopes", others]).await.key);
    }

    for Probe { scope, name, request } in probes(&cluster.base.url, &ids) {
        let response = request(&stranger.key).send().await.unwrap();
        let (status, body) = (response.status(), response.text().await.unwrap());
        assert!(!status.is_server_error() && status != 202, "{name}: {status} {body}");
        let leaks = [SECRET, r#""tenant":"acme""#, r#","acme","#, r#""status":"working""#, "gmk_"];
        assert!(!leaks.iter().any(|leak| body.contains(leak)), "{name}: {body}");
        if let Some(key) = lacking.get(scope) {
            let response = request(key).send().await.unwrap();
            assert_eq!(response.status(), 403, "{name}");
            let challenge = response.headers()["www-authenticate"].to_str().unwrap();
            assert!(
                challenge.contains(&format!(r#""insufficient_scope", scope="{scope}""#)),
                "{challenge}"
            );
        }
    }
    for (scope, method, path) in [
        ("query", Method::GET, "/sse"),
        ("ingest", Method::POST, "/ingest/events"),
        ("ingest", Method::GET, "/ingest/prompts"),
        ("ingest", Method::PUT, "/ingest/prompts/a"),
        ("manage", Method::POST, "/manage/keys"),
    ] {
        let request = http().request(method, format!("{}{path}", cluster.base.url));
        assert_eq!(
            request.bearer_auth(&lacking[scope]).send().await.unwrap().status(),
            403,
            "{path}"
        );
    }
    let mut import = tonic::Request::new(stream::iter([ImportRequest::default()]));
    import
        .metadata_mut()
        .insert("authorization", format!("Bearer {}", lacking["ingest"]).parse().unwrap());
    let mut grpc = IngestServiceClient::connect(cluster.base.url.clone()).await.unwrap();
    assert_eq!(grpc.import(import).await.unwrap_err().code(), tonic::Code::PermissionDenied);

    // Nothing of the owner's was ended or removed.
    assert_eq!(ping(&session).await, 200);
    assert_eq!(
        session.result("tasks/get", json!({ "taskId": ids["task"] })).await["status"],
        "working"
    );
    assert_eq!(session.call("aggregate", json!({})).await["total"], 5);
}
