//! How fast a refusal spreads, and what outlasts control.

use std::time::{Duration, Instant};

use futures::{StreamExt, TryFutureExt, future::join_all, stream};
use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::json;

use super::{ALL_SCOPES, api, count, endless, ping};
use crate::support::{Cluster, Events, Mcp, STATELESS, eventually, http};

/// One stream of every kind.
async fn open_streams(client: &Mcp) -> Vec<Events> {
    let interest = json!({ "notifications": { "toolsListChanged": true } });
    let legacy = http().get(format!("{}/sse", client.url)).bearer_auth(&client.key);
    vec![
        Events::of(client.initialized().await.get(None).await),
        client.stream(1, "demo_progress", endless()).await,
        Events::of(client.speaking(STATELESS).send(1, "subscriptions/listen", interest).await),
        Events::of(legacy.send().await.unwrap()),
    ]
}

#[tokio::test]
async fn a_revoked_key_or_suspended_tenant_is_out_on_every_edge() {
    let cluster = Cluster::with().edges(3).start().await;
    let (first, second) = (cluster.full_tenant("acme").await, cluster.new_key("acme").await);
    let bystander = cluster.client(&cluster.tenant("other").await);
    for (key, command, status) in [
        (&first, ["key", "revoke", &first.key_id], 401),
        (&second, ["tenant", "suspend", "acme"], 403),
    ] {
        let clients: Vec<_> =
            cluster.edges.iter().map(|edge| cluster.client(key).at(edge)).collect();
        let streams = join_all(clients.iter().map(open_streams)).await;
        cluster.succeed(&command).await;
        let started = Instant::now();
        for mut stream in streams.into_iter().flatten() {
            while stream.raw().await.is_some() {}
        }
        for client in &clients {
            assert_eq!(ping(client).await, status);
        }
        // Without the announcement this would take ten seconds.
        println!("{command:?} took effect in {:?}", started.elapsed());
        assert!(started.elapsed() < Duration::from_secs(5));
        let ingest = api(&cluster, key, Method::GET, "/ingest/prompts").send().await.unwrap();
        assert_eq!((ingest.status().as_u16(), ping(&bystander).await), (status, 200));
    }
    cluster.succeed(&["tenant", "resume", "acme"]).await;
    eventually("the tenant is back", async || ping(&cluster.client(&second)).await == 200).await;
    assert_eq!(ping(&cluster.client(&first)).await, 401);
}

#[tokio::test]
async fn an_edge_that_missed_the_announcement_catches_up() {
    let cluster = Cluster::with().edges(2).start().await;
    let client = cluster.client(&cluster.tenant("acme").await);
    let idle = client.at(&cluster.edges[1]);
    let mut stream = Events::of(client.initialized().await.get(None).await);
    assert_eq!(ping(&idle).await, 200);
    let started = Instant::now();
    let revoke = sqlx::query("UPDATE api_keys SET revoked_at = now()");
    revoke.execute(&mut cluster.sql().await).await.unwrap();
    stream.rest().await;
    assert!(started.elapsed() < Duration::from_secs(30));
    assert_eq!(ping(&client).await, 401);
    tokio::time::sleep_until((started + Duration::from_secs(26)).into()).await;
    assert_eq!(ping(&idle).await, 401, "an idle key got one last request");
}

#[tokio::test]
async fn without_control_known_keys_work_for_the_grace_and_unknown_ones_get_503() {
    let builder = Cluster::with().edges(1).workers(1).env("GEOMCP_CONTROL__OUTAGE_GRACE", "20s");
    let mut cluster = builder.start().await;
    let (known, unused) = (cluster.tenant("acme").await, cluster.new_key("acme").await);
    let client = cluster.client(&known);
    client.call("search", json!({})).await;
    let confirmed = Instant::now();
    cluster.succeed(&["key", "revoke", &cluster.new_key("acme").await.key_id]).await;
    cluster.base.end(Signal::SIGTERM).await;

    let refused = cluster.client(&unused).send(1, "ping", json!({})).await;
    assert_eq!(
        (refused.status().as_u16(), refused.headers().contains_key("retry-after")),
        (503, true)
    );
    let mut calls = 1;
    // Past the first renewal, which fails.
    while confirmed.elapsed() < Duration::from_secs(13) {
        client.call("search", json!({})).await;
        calls += 1;
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    eventually("the grace ends", async || ping(&client).await == 503).await;

    cluster.base.start().await;
    eventually("control is back", async || ping(&cluster.client(&unused)).await == 200).await;
    let used = "SELECT coalesce(sum(calls), 0)::bigint FROM usage_hours";
    eventually("the calls are counted", async || count(&cluster, used).await == calls).await;
}

#[tokio::test]
async fn a_flood_of_wrong_keys_reaches_neither_postgres_nor_a_new_key() {
    let cluster = Cluster::with().edges(1).start().await;
    cluster.tenant("acme").await;
    let client = cluster.client(&cluster.new_key("acme").await);
    let started = Instant::now();
    let guesses = join_all((0..200).map(async |guesser| {
        let mut statuses = Vec::new();
        for guess in 0..4 {
            let mut stranger = client.clone();
            stranger.key = format!("gmk_{guesser}x{guess}");
            statuses.push(ping(&stranger).await);
        }
        statuses
    }));
    let newcomers = async {
        for _ in 0..3 {
            assert_eq!(ping(&cluster.client(&cluster.new_key("acme").await)).await, 200);
        }
    };
    let statuses: Vec<_> = tokio::join!(guesses, newcomers).0.concat();
    // Only a key that control was asked about gets 401.
    let asked = statuses.iter().filter(|status| **status == 401).count() as u64;
    assert!(asked > 0 && asked <= 20 * (started.elapsed().as_secs() + 2), "{asked} lookups");
    assert!(statuses.contains(&429) && statuses.iter().all(|status| [401, 429].contains(status)));
}

#[tokio::test]
async fn a_slow_body_does_not_outlast_its_key() {
    let cluster = Cluster::start().await;
    cluster.tenant("acme").await;
    for (path, body) in
        [("/manage/keys", "{}"), ("/mcp", r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#)]
    {
        let key = cluster.key_with("acme", ALL_SCOPES).await;
        let (finish, finished) = tokio::sync::oneshot::channel();
        let body = stream::iter([Ok(" ")]).chain(stream::once(finished.map_ok(move |()| body)));
        let sending =
            api(&cluster, &key, Method::POST, path).body(reqwest::Body::wrap_stream(body));
        let revoking = async {
            tokio::time::sleep(Duration::from_millis(300)).await;
            cluster.succeed(&["key", "revoke", &key.key_id]).await;
            eventually("the revocation", async || ping(&cluster.client(&key)).await == 401).await;
            finish.send(()).unwrap();
        };
        assert_eq!(tokio::join!(sending.send(), revoking).0.unwrap().status(), 401, "{path}");
    }
}
