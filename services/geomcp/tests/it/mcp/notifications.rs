use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Cluster, Events, STATELESS};

const UPDATED: &str = "notifications/resources/updated";

#[tokio::test]
async fn a_new_get_replaces_a_half_open_one_and_resumes_what_it_missed() {
    let cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    let elsewhere = client.at(&cluster.edges[1]);
    let mut old = Events::of(client.get(None).await);
    let mut new = Events::of(elsewhere.get(None).await);
    client.call("test_trigger_tool_change", json!({})).await;
    assert_eq!(new.message().await.unwrap()["method"], "notifications/tools/list_changed");
    assert_eq!(old.rest().await, [] as [Value; 0]);

    let seen = new.last_id.clone();
    drop(new);
    client.call("test_trigger_prompt_change", json!({})).await;
    let mut resumed = Events::of(client.get(seen.as_deref()).await);
    assert_eq!(resumed.message().await.unwrap()["method"], "notifications/prompts/list_changed");
    elsewhere.http(Method::DELETE).send().await.unwrap();
    assert_eq!(resumed.rest().await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_listener_far_behind_the_others_gets_every_change_and_joins_them() {
    const MISSED: usize = 20;
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    let (steady, absent) = (client.initialized().await, client.initialized().await);
    let mut listening = Events::of(steady.get(None).await);
    let seen = Events::of(absent.get(None).await).event().await.unwrap().id;
    for _ in 0..MISSED {
        client.call("test_trigger_prompt_change", json!({})).await;
    }
    let mut resumed = Events::of(absent.get(seen.as_deref()).await);
    for events in [&mut listening, &mut resumed] {
        for _ in 0..MISSED {
            let method = events.message().await.unwrap()["method"].take();
            assert_eq!(method, "notifications/prompts/list_changed");
        }
    }
    client.call("test_trigger_tool_change", json!({})).await;
    for events in [&mut listening, &mut resumed] {
        assert_eq!(events.message().await.unwrap()["method"], "notifications/tools/list_changed");
    }
}

#[tokio::test]
async fn subscribers_of_a_region_hear_once_of_their_own_tenants_events() {
    let cluster = Cluster::of_two().await;
    let (acme, other) = (cluster.full_tenant("acme").await, cluster.tenant("other").await);
    let client = cluster.client(&acme).initialized().await;
    let region = json!({ "uri": "geo://regions/JP" });
    let mut session = Events::of(client.get(None).await);
    client.at(&cluster.edges[1]).result("resources/subscribe", region.clone()).await;
    let interest = json!({ "resourceSubscriptions": [region["uri"]], "toolsListChanged": true });
    let listen = json!({ "notifications": interest });
    let mut stateless =
        Events::of(client.speaking(STATELESS).send("s", "subscriptions/listen", listen).await);
    assert_eq!(
        stateless.message().await.unwrap()["method"],
        "notifications/subscriptions/acknowledged"
    );

    cluster.insert_numbered(&other, 1).await;
    cluster.insert_numbered(&acme, 1).await;
    for events in [&mut session, &mut stateless] {
        let updated = events.message().await.unwrap();
        assert_eq!(
            (&updated["method"], &updated["params"]["uri"]),
            (&json!(UPDATED), &region["uri"])
        );
    }
    client.result("resources/unsubscribe", region).await;
    cluster.insert_numbered(&acme, 1).await;
    assert_eq!(stateless.message().await.unwrap()["method"], UPDATED);
    // This marks the end: nothing else may have come before it.
    client.call("test_trigger_tool_change", json!({})).await;
    for events in [&mut session, &mut stateless] {
        assert_eq!(events.message().await.unwrap()["method"], "notifications/tools/list_changed");
    }
}

#[tokio::test]
async fn a_deploy_that_changes_the_tools_is_announced() {
    let mut cluster = Cluster::with().workers(1).start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    let mut events = Events::of(client.get(None).await);
    cluster.workers[0].kill().await;
    cluster.workers[0].env.insert("SAMPLE_TOOL_NAME".into(), "parrot".into());
    cluster.workers[0].start().await;
    assert_eq!(events.message().await.unwrap()["method"], "notifications/tools/list_changed");
    assert_eq!(client.result("tools/list", json!({})).await["tools"][0]["name"], "parrot");
    assert_eq!(client.call("parrot", json!({ "message": "hello" })).await, "hello");
}

#[tokio::test]
async fn the_log_level_set_on_one_edge_holds_on_another() {
    let cluster = Cluster::of_two().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).initialized().await;
    for (level, messages) in [("debug", 4), ("error", 1)] {
        client.at(&cluster.edges[1]).result("logging/setLevel", json!({ "level": level })).await;
        let mut events = client.stream(1, "test_tool_with_logging", json!({})).await;
        assert_eq!(events.rest().await.len(), messages);
    }
}
