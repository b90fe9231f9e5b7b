//! Answers that a separate script computed from real feeds. The files are not in the repository:
//! `GEOMCP_FEEDS=FOLDER cargo test --workspace -- --ignored feeds::`.

mod earthquakes;
mod hazards;

use serde_json::{Value, json};

use crate::import::{Desk, counts};

/// A desk that holds one file, whose every row became an event and stays one if imported again.
async fn desk_with(file: &str, source: &str, events: u64) -> Desk {
    let folder = std::env::var("GEOMCP_FEEDS").expect("GEOMCP_FEEDS names the folder of feeds");
    let desk = Desk::open().await;
    let import = ["import", &format!("{folder}/{file}"), "--json"];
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
