use futures::TryStreamExt;
use serde_json::json;
use sqlx::AssertSqlSafe;

use super::{endless, import, ping};
use crate::support::{Cluster, eventually};

/// The tables and streams that name the tenant anywhere.
pub async fn traces(cluster: &Cluster, tenant: &str) -> Vec<String> {
    let (mut db, mut found) = (cluster.sql().await, Vec::new());
    let tables = "SELECT table_name::text FROM information_schema.columns
                  WHERE table_schema = 'public' AND column_name = 'tenant'";
    for table in sqlx::query_scalar::<_, String>(tables).fetch_all(&mut db).await.unwrap() {
        let rows =
            sqlx::query(AssertSqlSafe(format!("SELECT FROM {table} WHERE tenant = $1 LIMIT 1")));
        found.extend(rows.bind(tenant).fetch_optional(&mut db).await.unwrap().map(|_| table));
    }
    let jetstream = async_nats::jetstream::new(cluster.nats().await);
    for name in jetstream.stream_names().try_collect::<Vec<_>>().await.unwrap() {
        let (stream, mut sequence) = (jetstream.get_stream(&name).await.unwrap(), 1);
        while let Ok(message) = stream.get_first_raw_message_by_subject(">", sequence).await {
            if message.subject.contains(tenant)
                || String::from_utf8_lossy(&message.payload).contains(tenant)
            {
                found.push(name);
                break;
            }
            sequence = message.sequence + 1;
        }
    }
    found.sort();
    found
}

#[tokio::test]
async fn a_deleted_tenant_leaves_nothing_and_its_name_starts_afresh() {
    let cluster = Cluster::of_two().await;
    let mut sessions = Vec::new();
    for name in ["doomed", "spared"] {
        let tenant = cluster.full_tenant(name).await;
        cluster.insert_numbered(&tenant, 6000).await;
        import(&cluster, &tenant, 0..1).await;
        let client = cluster.client(&tenant).initialized().await;
        client.call("export_events", json!({ "format": "csv" })).await;
        client.call("calculate", json!({ "a": 1, "b": 2, "op": "add" })).await;
        client.stream(1, "demo_progress", endless()).await.message().await.unwrap();
        sessions.push(client);
    }
    let everywhere = [
        "KV_geomcp_sessions",
        "KV_geomcp_state",
        "KV_geomcp_tallies",
        "KV_geomcp_tickets",
        "api_keys",
        "audit_trail",
        "geo_events",
        "geo_fields",
        "geo_imports",
        "geo_rollups",
        "geomcp_log",
        "geomcp_queue",
        "usage_hours",
        "usage_months",
    ];
    eventually("data everywhere", async || traces(&cluster, "doomed").await == everywhere).await;

    cluster.succeed(&["tenant", "delete", "doomed", "--yes"]).await;
    assert_eq!((ping(&sessions[0]).await, ping(&sessions[1]).await), (401, 200));
    eventually("no trace", async || traces(&cluster, "doomed").await.is_empty()).await;
    eventually("the other's data", async || traces(&cluster, "spared").await == everywhere).await;
    let record = &cluster.json(&["audit", "--action", "tenants/delete"]).await[0];
    assert_eq!((&record["principal"], &record["target"]), (&json!("operator"), &json!("doomed")));

    let reborn = cluster.client(&cluster.tenant_with("doomed", &["--rate", "1/1h"]).await);
    assert_eq!(reborn.call("aggregate", json!({})).await["total"], 0);
}
