use serde_json::json;

use super::{busiest, desk_with, first_by, metric};

#[tokio::test]
#[ignore = "needs the real feeds"]
async fn a_month_of_usgs_csv() {
    let desk = desk_with("usgs_all_month.csv", "usgs", 9366).await;
    assert_eq!(first_by(&desk, "oldest").await["occurred_at"], "2025-05-06T09:24:12.256Z");
    assert_eq!(first_by(&desk, "newest").await["occurred_at"], "2025-06-05T09:16:03.063Z");
    for (filter, expected) in [
        (json!({ "where": "mag>=4.5" }), 419),
        (json!({ "event_type": "quarry blast" }), 125),
        (json!({ "bbox": "170,-30,-170,-10" }), 83),
        (json!({ "near": "35.6762,139.6503", "radius_km": 300 }), 7),
        (json!({ "near": "51.5,180", "radius_km": 500 }), 437),
        (json!({ "query": "Pahala" }), 56),
    ] {
        assert_eq!(desk.count(filter.clone()).await, expected, "{filter}");
    }
    let largest = desk.call("search", json!({ "sort": "mag", "limit": 3 })).await["results"].take();
    assert_eq!(
        json!([0, 1, 2].map(|rank| &largest[rank]["payload"]["mag"])),
        json!([6.5, 6.4, 6.2])
    );
    assert_eq!(largest[0]["external_id"], "us7000q0bm");
    assert_eq!(busiest(&desk, "day").await, json!({ "key": "2025-05-07", "value": 415 }));
    let week = desk
        .call("aggregate", json!({ "from": "2025-05-29", "to": "2025-06-04", "compare": true }))
        .await;
    assert_eq!((&week["total"], &week["groups"][0]["previous"]), (&json!(2119), &json!(2158)));
}

#[tokio::test]
#[ignore = "needs the real feeds"]
async fn a_week_of_usgs_geojson() {
    let desk = desk_with("usgs_1.0_week.geojson", "usgs", 1405).await;
    assert_eq!(desk.count(json!({ "where": "mag>=4.5" })).await, 115);
    assert_eq!(metric(&desk, "max", "mag").await, Some(7.0));
}

#[tokio::test]
#[ignore = "needs the real feeds"]
async fn fdsn_text_from_ingv() {
    let desk = desk_with("ingv_fdsn.txt", "fdsn", 10_000).await;
    assert_eq!(desk.count(json!({ "where": "Magnitude>=4.5" })).await, 322);
    assert_eq!(desk.count(json!({ "query": "Campi Flegrei" })).await, 626);
}
