//! Answers that a separate script computed from real feeds. The files are not in the repository:
//! `GEOMCP_FEEDS=FOLDER scripts/test --ignored feeds::`.

mod earthquakes;
mod hazards;

use serde_json::{Value, json};

use crate::{
    clients::assert_every_tool_sees,
    import::{Desk, counts},
    support::{Cluster, output_of},
};

fn path_of(file: &str) -> String {
    let folder = std::env::var("GEOMCP_FEEDS").expect("GEOMCP_FEEDS names the folder of feeds");
    format!("{folder}/{file}")
}

/// A desk that holds one file, whose every row became an event and stays one if imported again.
async fn desk_with(file: &str, source: &str, events: u64) -> Desk {
    let desk = Desk::open().await;
    let import = ["import", &path_of(file), "--json"];
    assert_eq!(counts(&desk.succeed(&import, "").await), [events, 0, 0, 0, 0]);
    assert_eq!(counts(&desk.succeed(&import, "").await), [0, 0, events, 0, 0]);
    assert_eq!(desk.count(json!({ "source": source })).await, events);
    desk
}

async fn first_by(desk: &Desk, sort: &str) -> Value {
    desk.call("search", json!({ "sort": sort, "limit": 1 })).await["results"][0].take()
}

async fn metric(desk: &Desk, metric: &str, field: &str) -> Option<f64> {
    desk.call("aggregate", json!({ "metric": metric, "field": field })).await["groups"][0]["value"]
        .as_f64()
}

async fn busiest(desk: &Desk, group_by: &str) -> Value {
    let arguments = json!({ "group_by": group_by, "sort": "value", "limit": 1 });
    desk.call("aggregate", arguments).await["groups"][0].take()
}

#[tokio::test]
#[ignore = "needs the real feeds"]
async fn the_typescript_client_sees_a_month_of_earthquakes_through_a_cluster() {
    let cluster = Cluster::of_two().await;
    let tenant = cluster.tenant("acme").await;
    output_of(&mut cluster.command_as(&tenant, &["import", &path_of("usgs_all_month.csv")])).await;
    assert_every_tool_sees(&cluster, &tenant, 9366).await;
}
