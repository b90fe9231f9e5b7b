//! Usage, the audit trail, and retention.

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use futures::future::join_all;
use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::{Value, json};

use super::{ALL_TOOLSETS, api, call, count, import, status_and_body};
use crate::support::{Cluster, Events, Mcp, STATELESS, eventually};

const USED: &str = "SELECT coalesce(sum(calls), 0)::bigint FROM usage_hours";

/// Makes one call as a client behind a balancer would: elsewhere if an edge will not take it.
async fn call_somewhere(edges: &[Mcp], number: u32) {
    let (tool, arguments) = match number % 100 {
        0 => ("demo_progress", json!({ "steps": 3, "delay_ms": 300 })),
        _ => ("greet", json!({ "name": "you" })),
    };
    let params = json!({ "name": tool, "arguments": arguments });
    let message =
        json!({ "jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params });
    let mut edges = edges.iter().cycle().skip(number as usize / 100 % 2);
    let response = loop {
        match edges.next().unwrap().http(Method::POST).json(&message).send().await {
            Ok(response) if response.status() == 200 => break response,
            _ => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    };
    if response.headers()["content-type"] == "application/json" {
        return assert!(response.json::<Value>().await.unwrap()["result"].is_object());
    }
    let mut events = Events::of(response);
    while events.rest().await.last().is_none_or(|last| last["result"].is_null()) {
        let resume = edges.next().unwrap().http(Method::GET);
        match resume.header("last-event-id", events.last_id.as_ref().unwrap()).send().await {
            Ok(response) if response.status() == 200 => {
                let last_id = events.last_id;
                events = Events::of(response);
                events.last_id = last_id;
            }
            _ => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

#[tokio::test]
async fn ten_thousand_calls_across_a_rolling_restart_count_exactly() {
    const CALLS: u32 = 10_000;
    let mut cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.tenant_with("acme", &[ALL_TOOLSETS, "--unlimited"]).await);
    let edges: Vec<_> = cluster.edges.iter().map(|edge| client.at(edge)).collect();
    let (next, allowed) = (AtomicU32::new(0), AtomicU32::new(2000));
    let calling = join_all((0..24).map(async |_| {
        while let number @ ..CALLS = next.fetch_add(1, Ordering::Relaxed) {
            // A trickle, until the next restart, so that each of them meets calls.
            if number >= allowed.load(Ordering::Relaxed) {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            call_somewhere(&edges, number).await;
        }
    }));
    let restarting = async {
        for node in cluster.edges.iter_mut().chain(&mut cluster.workers).chain([&mut cluster.base])
        {
            let due = allowed.load(Ordering::Relaxed) - 1000;
            eventually("calls", async || next.load(Ordering::Relaxed) >= due).await;
            assert!(node.end(Signal::SIGTERM).await.success());
            node.start().await;
            allowed.fetch_add(1600, Ordering::Relaxed);
        }
    };
    tokio::join!(calling, restarting);

    eventually("every call is counted", async || count(&cluster, USED).await >= CALLS.into()).await;
    cluster.until_calls_in_flight(0).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let usage = cluster.json(&["usage"]).await;
    let calls = usage.as_array().unwrap().iter().map(|row| row["calls"].as_u64().unwrap());
    assert_eq!(calls.sum::<u64>(), 10_000);
    let audit = cluster.json(&["audit", "--action", "tools/call", "--limit", "20000"]).await;
    let outcomes: Vec<_> =
        audit.as_array().unwrap().iter().map(|record| &record["outcome"]).collect();
    assert_eq!(outcomes.iter().filter(|outcome| **outcome != "unavailable").count(), 10_000);
    assert_eq!(cluster.json(&["tenant", "show", "acme"]).await["calls_this_month"], 10_000);
}

#[tokio::test]
async fn a_call_counts_once_through_failover_questions_and_a_repeated_batch() {
    let mut cluster = Cluster::with().workers(1).start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let mut batches = cluster.nats().await.subscribe("geomcp.activity.>").await.unwrap();
    let mut events = client.stream(1, "demo_progress", json!({ "steps": 5 })).await;
    events.message().await.unwrap();
    cluster.workers[0].kill().await;
    cluster.workers[0].start().await;
    assert!(client.resume(&events).await.rest().await.pop().unwrap()["result"].is_object());

    let asked = client.speaking(STATELESS).declaring(json!({ "elicitation": {} }));
    let mut params = json!({ "name": "test_input_required_result_elicitation" });
    let round = asked.result("tools/call", params.clone()).await;
    let key = round["inputRequests"].as_object().unwrap().keys().next().unwrap();
    params["inputResponses"] = json!({ key: { "action": "accept", "content": { "name": "you" } } });
    assert_eq!(asked.result("tools/call", params).await["resultType"], "complete");
    eventually("two calls", async || count(&cluster, USED).await == 2).await;

    let (nats, audited) =
        (cluster.nats().await, count(&cluster, "SELECT count(*) FROM audit_trail").await);
    batches.drain().await.unwrap();
    while let Some(batch) = futures::StreamExt::next(&mut batches).await {
        nats.request(batch.subject, batch.payload).await.unwrap();
    }
    eventually("the repeats", async || cluster.stored_messages("geomcp_activity").await == 0).await;
    assert_eq!(count(&cluster, USED).await, 2);
    assert_eq!(count(&cluster, "SELECT count(*) FROM audit_trail").await, audited);
}

#[tokio::test]
async fn the_trail_says_who_ran_what_and_holds_no_secret() {
    let cluster = Cluster::start().await;
    cluster.tenant("acme").await;
    let tenant =
        cluster.key_with("acme", &["--scopes", "query,ingest,manage", "--name", "=1+1"]).await;
    let client = cluster.client(&tenant).initialized().await;
    client.call("search", json!({ "query": "password" })).await;
    client.try_call("search", json!({ "limit": "many" })).await.unwrap_err();
    call(&client, &format!("\u{0}oops {}", tenant.key), json!({})).await;
    import(&cluster, &tenant, 0..2).await;

    let lines = async || {
        let path = format!("/manage/audit?principal={}", tenant.key_id);
        let (_, page) = status_and_body(api(&cluster, &tenant, Method::GET, &path)).await;
        let line = |record: &Value| {
            ["action", "target", "outcome"].map(|field| record[field].as_str().unwrap()).join("|")
        };
        page["records"].as_array().unwrap().iter().rev().map(line).collect::<Vec<_>>()
    };
    eventually("five records", async || lines().await.len() == 5).await;
    let expected = [
        "initialize||ok",
        "tools/call|search|ok",
        "tools/call|search|invalid",
        "tools/call|oops gmk_…|invalid",
        "events/import|test: 2 inserted, 0 updated, 0 rejected|ok",
    ];
    assert_eq!(lines().await, expected);
    let all = cluster.succeed(&["audit", "--tenant", "acme"]).await;
    assert_eq!((all.matches("keys/create").count(), all.matches("tenants/create").count()), (2, 1));
    for secret in [&tenant.key, client.session.as_ref().unwrap(), "password"] {
        assert!(!all.contains(secret), "{all}");
    }
    assert_eq!(cluster.json(&["audit", "--to", "1h"]).await, json!([]));

    let file = api(&cluster, &tenant, Method::GET, "/manage/usage.csv").send().await.unwrap();
    let file = file.text().await.unwrap();
    assert_eq!(file, cluster.succeed(&["usage", "--tenant", "acme", "--csv"]).await);
    let rows: Vec<_> = csv::Reader::from_reader(file.as_bytes()).into_records().flatten().collect();
    let sum =
        |column: usize| rows.iter().map(|row| row[column].parse::<u32>().unwrap()).sum::<u32>();
    assert_eq!(
        (&rows[0][2], &rows[0][3], &rows[0][4]),
        (tenant.key_id.as_str(), "'=1+1", "search")
    );
    assert_eq!((sum(5), sum(6)), (2, 1));
}

#[tokio::test]
async fn long_usage_comes_whole_in_pages() {
    let cluster = Cluster::start().await;
    cluster.tenant("acme").await;
    let tenant = cluster.key_with("acme", &["--scopes", "manage"]).await;
    let insert = sqlx::query(
        "INSERT INTO usage_hours SELECT '2025-01-01Z'::timestamptz + n / 7 * interval '1 hour', 1, 0,
             'acme', 'https://issuer#user', 'tool' || n % 7 FROM generate_series(0, 11999) n",
    );
    insert.execute(&mut cluster.sql().await).await.unwrap();
    let file = api(&cluster, &tenant, Method::GET, "/manage/usage.csv?from=2025-01-01T00:00:00Z");
    let file = file.send().await.unwrap().text().await.unwrap();
    assert_eq!(file.lines().collect::<std::collections::HashSet<_>>().len(), 12_001);
    assert_eq!(file, cluster.succeed(&["usage", "--from", "2025-01-01", "--csv"]).await);
}

#[tokio::test]
async fn retention_deletes_only_what_is_past_its_time() {
    let cluster = Cluster::with().env("GEOMCP_CONTROL__AUDIT_RETENTION", "240h").start().await;
    let tenants = [cluster.tenant("acme").await, cluster.tenant("other").await];
    let fill = sqlx::raw_sql(
        "INSERT INTO geo_events (tenant, event_type, occurred_at, ends_at)
         SELECT name, 'flood', now() - started * interval '1 day', now() - ended * interval '1 day'
         FROM tenants, (VALUES (29, NULL), (31, NULL), (90, 31), (90, 29)) AS days (started, ended);
         INSERT INTO audit_trail (id, at, duration_ms, tenant, principal, action, target, outcome)
         SELECT id, uuid_time(id), 0, 'other', '', 'old', '', 'ok' FROM unnest('{9, 11}'::int[]) AS days,
            CAST(rpad(lpad(to_hex((extract(epoch FROM now()) - days * 86400)::bigint * 1000), 12, '0'), 32, '0') AS uuid) AS id",
    );
    fill.execute(&mut cluster.sql().await).await.unwrap();
    cluster.succeed(&["tenant", "update", "acme", "--event-retention-days", "30"]).await;
    let total =
        async |tenant| cluster.client(tenant).call("aggregate", json!({})).await["total"].take();
    eventually("two events go", async || total(&tenants[0]).await == 2).await;
    let old = "SELECT count(*) FROM audit_trail WHERE action = 'old'";
    eventually("one record goes", async || count(&cluster, old).await == 1).await;
    assert_eq!(total(&tenants[1]).await, 4);
}
