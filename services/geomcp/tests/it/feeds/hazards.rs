use serde_json::json;

use super::{busiest, desk_with, first_by, metric};
use crate::{browser::script, support::output_of};

const EVERYWHERE: &str = "-180,-90,180,90";

#[tokio::test]
#[ignore = "needs the real feeds"]
async fn nws_alerts() {
    let desk = desk_with("nws_alerts.geojson", "nws", 444).await;
    assert_eq!(desk.count(json!({ "where": "status=Test" })).await, 1);
    assert_eq!(desk.count(json!({ "bbox": EVERYWHERE })).await, 2);
    assert_eq!(desk.count(json!({ "where": "payload.severity=Severe" })).await, 51);
    assert_eq!(desk.count(json!({ "where": "payload.severity=Extreme" })).await, 1);
    assert_eq!(desk.count(json!({ "min_severity": "warning" })).await, 52);
}

#[tokio::test]
#[ignore = "needs the real feeds"]
async fn firms_fires() {
    let desk = desk_with("firms_modis_24h.csv", "firms", 36_555).await;
    assert_eq!(first_by(&desk, "oldest").await["occurred_at"], "2023-08-01T00:33:00Z");
    assert_eq!(desk.count(json!({ "where": "confidence>=80" })).await, 10_014);
    assert_eq!(busiest(&desk, "cell").await, json!({ "key": "-11,16", "value": 432 }));
    let caption = output_of(&mut script("caption", &desk.cluster.base.url, &desk.tenant)).await;
    assert_eq!(caption.trim(), "36,555 events in this area, in 2° cells");
}

#[tokio::test]
#[ignore = "needs the real feeds"]
async fn noaa_storms() {
    let desk = desk_with("noaa_storm_details_2022_head.csv", "noaa-storms", 19).await;
    assert_eq!(desk.count(json!({ "bbox": EVERYWHERE })).await, 3);
    assert_eq!(desk.fetch("noaa-storms:999902").await["occurred_at"], "2022-02-21T05:18:00Z");
    assert_eq!(metric(&desk, "sum", "DAMAGE_PROPERTY").await, Some(50_000.0));
}

#[tokio::test]
#[ignore = "needs the real feeds"]
async fn landslides_saved_with_semicolons() {
    let desk = desk_with("glc_semicolon.csv", "glc_semicolon", 274).await;
    assert_eq!(metric(&desk, "sum", "fatalities").await, Some(217.0));
    assert_eq!(desk.count(json!({ "region": "US" })).await, 142);
    assert_eq!(first_by(&desk, "newest").await["occurred_at"], "2015-12-01T00:00:00Z");
}
