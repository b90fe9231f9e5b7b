use serde_json::json;

use crate::support::{Cluster, Mcp, eventually, http};

async fn link(client: &Mcp) -> String {
    client.call("export_events", json!({ "format": "ndjson" })).await["url"]
        .as_str()
        .unwrap()
        .into()
}

#[tokio::test]
async fn a_link_works_on_any_edge_until_its_key_is_gone() {
    let cluster = Cluster::of_two().await;
    let tenant = cluster.tenant("acme").await;
    cluster.insert_numbered(&tenant, 10).await;
    let url =
        link(&cluster.client(&tenant)).await.replace(&cluster.edges[0].url, &cluster.edges[1].url);
    let get = async |url: &str| http().get(url).send().await.unwrap();
    assert_eq!(get(&url).await.text().await.unwrap().lines().count(), 10);
    let guessed = format!("{}/downloads/{}/events.ndjson", cluster.edges[1].url, "0".repeat(32));
    assert_eq!(get(&guessed).await.status(), 404);
    cluster.succeed(&["key", "revoke", &tenant.key_id]).await;
    eventually("the link dies", async || get(&url).await.status() == 404).await;
}

#[tokio::test]
async fn a_link_is_stored_for_an_hour_and_then_unknown() {
    let cluster = Cluster::start().await;
    let url = link(&cluster.client(&cluster.tenant("acme").await)).await;
    let tickets = cluster.jetstream("KV_geomcp_tickets").await;
    assert_eq!(tickets.cached_info().config.max_age.as_secs(), 3600);
    tickets.purge().await.unwrap();
    assert_eq!(http().get(url).send().await.unwrap().status(), 404);
}

#[tokio::test]
async fn a_download_outlives_a_worker_and_breaks_on_a_real_failure() {
    let mut cluster = Cluster::with().workers(1).start().await;
    let tenant = cluster.tenant("acme").await;
    // Far more than the socket's buffers hold, so a reader that pauses holds the transfer up.
    cluster.insert_numbered(&tenant, 80_000).await;
    let url = link(&cluster.client(&tenant)).await;

    let paused = http().get(&url).send().await.unwrap();
    cluster.workers[0].kill().await;
    cluster.workers[0].start().await;
    assert_eq!(paused.text().await.unwrap().lines().count(), 80_000);

    let paused = http().get(&url).send().await.unwrap();
    let revoke = sqlx::query("REVOKE SELECT ON tenant.geo_events FROM geomcp_reader");
    revoke.execute(&mut cluster.sql().await).await.unwrap();
    assert_eq!(paused.status(), 200);
    assert!(paused.bytes().await.is_err(), "a short file looked whole");
    assert_eq!(http().get(&url).send().await.unwrap().status(), 502);
}
