use serde_json::json;

use super::{desk::Desk, generate::Dice};

#[tokio::test]
async fn errors_name_the_fix() {
    let desk = Desk::open().await;
    desk.insert(&Dice::new(12).events(30)).await;

    for (tool, arguments, advice) in [
        (
            "search",
            json!({ "source": "north", "where": "magnitude>4" }),
            "no field `magnitude` in north; did you mean `mag`?",
        ),
        ("search", json!({ "sort": "magn" }), "did you mean `mag`?"),
        ("search", json!({ "fields": "title,statsu" }), "did you mean `status`?"),
        ("search", json!({ "where": "status > 4" }), "holds string values, not numbers"),
        ("search", json!({ "where": "region = JP" }), "with the other arguments"),
        (
            "search",
            json!({ "where": "mag > 4; DROP TABLE geo_events" }),
            "expected `and`, `or` or the end",
        ),
        ("search", json!({ "where": "mag > 4 or ".repeat(1000) }), "longer than 2000 bytes"),
        ("search", json!({ "regoin": "JP" }), "did you mean `region`?"),
        ("search", json!({ "region": "California" }), "is not a country"),
        ("search", json!({ "source": "a\u{0}" }), "NUL"),
        ("search", json!({ "query": "?!" }), "has no words"),
        ("search", json!({ "from": "03/04/2024" }), "is not a time"),
        ("search", json!({ "from": "2024-03-02", "to": "2024-03-01" }), "later than `to`"),
        ("search", json!({ "near": "139.7,35.7", "radius_km": 5 }), "latitude (-90 to 90) first"),
        ("search", json!({ "near": "35.7,139.7" }), "needs `radius_km`"),
        ("search", json!({ "bbox": "0,10,5,NaN" }), "latitudes from -90 to 90"),
        ("search", json!({ "bbox": "0,10,5,0" }), "south (10) is above north (0)"),
        ("search", json!({ "sort": "distance" }), "needs `near`"),
        ("search", json!({ "limit": 1001 }), "at most 1000"),
        ("fetch", json!({ "id": "e1" }), "source:external_id"),
        ("fetch", json!({ "id": "north:none" }), "not found"),
        ("dashboard_stats", json!({ "window_hours": 721 }), "at most 720"),
        ("aggregate", json!({ "metric": "avg" }), "needs `field`"),
        ("aggregate", json!({ "metric": "avg", "field": "status" }), "not numbers"),
        ("aggregate", json!({ "group_by": "days" }), "did you mean `day`"),
        ("aggregate", json!({ "group_by": "day", "then_by": "hour" }), "only one of"),
        (
            "aggregate",
            json!({ "group_by": "hour", "from": "1900", "to": "2100" }),
            "use a coarser unit",
        ),
        ("aggregate", json!({ "group_by": "day", "timezone": "UTC+9" }), "like Asia/Tokyo"),
        ("aggregate", json!({ "compare": true }), "give `from`"),
        ("describe_data", json!({ "source": "nort" }), "did you mean `north`?"),
        ("export_events", json!({ "delivery": "stream" }), "needs a progress token"),
        ("export_events", json!({ "where": "magnitude>4" }), "did you mean `mag`?"),
        ("watch_events", json!({ "where": "magnitude>4" }), "did you mean `mag`?"),
    ] {
        let refusal = desk.refusal(tool, arguments.clone()).await;
        assert!(refusal.contains(advice), "{tool} {arguments}: {refusal}");
    }
}

#[tokio::test]
async fn notes_explain_what_a_result_leaves_out() {
    let desk = Desk::open().await;
    assert!(
        desk.call("search", json!({})).await["notes"]
            .to_string()
            .contains("No events have been loaded")
    );
    desk.execute(
        "INSERT INTO geo_events (tenant, event_type, occurred_at, lat, lon, payload) VALUES
         ($1, 'flood', '2020-01-01Z', 1, 1, '{\"level\": 2}'), ($1, 'storm', '2020-02-01Z', NULL, NULL, '{}')",
    )
    .await;

    for (tool, arguments, note) in [
        (
            "search",
            json!({ "from": "now-7d" }),
            "sql from 2020-01-01T00:00:00Z to 2020-02-01T00:00:00Z",
        ),
        ("dashboard_stats", json!({}), "sql from 2020-01-01T00:00:00Z"),
        ("search", json!({ "bbox": "0,0,2,2" }), "1 of 2 in sql"),
        ("aggregate", json!({ "group_by": "cell" }), "1 of 2 in sql"),
        ("aggregate", json!({ "event_type": "flood,Storm" }), "did you mean `storm`?"),
        ("aggregate", json!({ "metric": "avg", "field": "level" }), "Only 1 of the 2 events"),
        ("aggregate", json!({ "group_by": "day", "limit": 5 }), "first 5 of 32 groups"),
        ("search", json!({ "query": "' OR 1=1 --", "source": "sq1" }), "did you mean `sql`?"),
    ] {
        let answer = desk.call(tool, arguments.clone()).await;
        assert!(answer["notes"].to_string().contains(note), "{tool} {arguments}: {answer}");
    }
}
