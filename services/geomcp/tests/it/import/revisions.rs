use nix::sys::signal::Signal;
use serde_json::json;

use super::{Desk, table};
use crate::support::eventually;

const HEADER: &str = "id,time,updated,severity,lat,lon\n";

#[tokio::test]
async fn a_revision_replaces_its_older_self_and_never_a_newer_one() {
    let desk = Desk::open().await;
    let first =
        format!("{HEADER}a,2025-01-01,2025-01-02,low,35.7,139.7\nb,2025-01-01,2025-01-02,low,,\n");
    let revised = format!(
        "{HEADER}a,2025-01-01,2025-01-03,extreme,46.9,7.4\nb,2025-01-01,2025-01-02,low,,\n"
    );
    assert_eq!(desk.import(&first).await, [2, 0, 0, 0, 0]);
    let original = desk.fetch("feed:a").await;
    assert_eq!(original["region"], "JP");

    let cursor = desk.call("watch_events", json!({})).await["next_cursor"].take();
    assert_eq!(desk.import(&first).await, [0, 0, 2, 0, 0]);
    assert_eq!(desk.call("watch_events", json!({ "cursor": cursor })).await["results"], json!([]));

    assert_eq!(desk.import(&revised).await, [0, 1, 1, 0, 0]);
    assert_eq!(desk.import(&first).await, [0, 0, 2, 0, 0]);
    assert_eq!(desk.import("id,time\na,2020-01-01\n").await, [0, 0, 1, 0, 0]);
    let stored = desk.fetch("feed:a").await;
    assert_eq!((&stored["id"], &stored["region"]), (&original["id"], &json!("CH")));
    assert_eq!(desk.count(json!({ "min_severity": "critical" })).await, 1);
    assert_eq!(desk.count(json!({})).await, 2);
    assert!(
        desk.call("describe_data", json!({})).await["sources"][0]["last_import_at"].is_string()
    );
}

#[tokio::test]
async fn tenants_with_the_same_source_and_ids_stay_apart() {
    let mut desk = Desk::open().await;
    assert_eq!(desk.import(&table(0..3)).await, [3, 0, 0, 0, 0]);
    let other = desk.cluster.tenant("other").await;
    let first = std::mem::replace(&mut desk.tenant, other);
    assert_eq!(desk.import(&table(0..2)).await, [2, 0, 0, 0, 0]);
    assert_eq!(desk.succeed(&["events", "delete", "--all"], "").await, json!({ "deleted": 2 }));
    desk.tenant = first;
    assert_eq!(desk.count(json!({})).await, 3);
}

#[tokio::test]
async fn concurrent_imports_of_one_source_insert_each_event_once() {
    let desk = Desk::open().await;
    let (forwards, backwards) = (table(0..4000), table((0..4000).rev()));
    let (one, other) = tokio::join!(desk.import(&forwards), desk.import(&backwards));
    assert_eq!([0, 1, 2].map(|count| one[count] + other[count]), [4000, 0, 4000]);
    assert_eq!(desk.count(json!({})).await, 4000);
}

#[tokio::test]
async fn an_import_whose_server_dies_can_be_run_again() {
    let mut desk = Desk::open().await;
    let file = table(0..20_000);
    let kill_midway = async {
        eventually("a first batch", async || desk.count(json!({})).await > 0).await;
        desk.cluster.base.signal(Signal::SIGKILL);
    };
    tokio::join!(
        desk.assert_fails(&["import", "-", "--source", "feed"], &file, "running it again"),
        kill_midway
    );
    desk.cluster.base.kill().await;
    desk.cluster.base.start().await;
    let [inserted, updated, unchanged, ..] = desk.import(&file).await;
    assert!(inserted > 0 && unchanged > 0 && updated == 0);
    assert_eq!((inserted + unchanged, desk.count(json!({})).await), (20_000, 20_000));
}
