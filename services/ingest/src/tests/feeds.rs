//! Made-up rows in the form of each known feed.

use serde_json::{Value, json};

use super::load;

pub const USGS_GEOJSON: &str = r#"{"type":"FeatureCollection","features":[{"type":"Feature","id":"zz1",
"properties":{"mag":6.1,"magType":"mww","net":"zz","code":"123","place":"Testville","time":86400000,"tz":-480},
"geometry":{"type":"Point","coordinates":[139.7,35.7,10.5]}}]}"#;

#[track_caller]
fn assert_feed(file: &str, source: &str, expected: Value) {
    let loaded = load(file);
    assert_eq!(loaded.report.source, source);
    for (pointer, value) in expected.as_object().unwrap() {
        assert_eq!(loaded.each(pointer), json!([value]), "{pointer}");
    }
}

#[test]
fn usgs() {
    assert_feed(
        "TIME,latitude,longitude,mag,MAGTYPE,net,id,updated,place,type\n\
         2025-01-02T03:04:05.060Z,18.2,-66.5,4.50,ml,zz,zz1,2025-01-03T00:00:00Z,Testville,quarry blast",
        "usgs",
        json!({"/region": "PR", "/severity": "warning", "/title": "M 4.5 - Testville", "/event_type": "quarry blast",
               "/revised_at": "2025-01-03T00:00:00Z", "/payload/magType": "ml"}),
    );
    assert_feed(
        USGS_GEOJSON,
        "usgs",
        json!({"/external_id": "zz1", "/occurred_at": "1970-01-02T00:00:00Z", "/region": "JP",
               "/severity": "critical", "/payload/depth": 10.5, "/payload/code": "123"}),
    );
}

#[test]
fn fdsn() {
    assert_feed(
        "#EventID | Time | Latitude | Longitude | Magnitude | MagAuthor | EventLocationName\n\
         1|2025-02-11T00:11:53.840000|28.3|-16.6|0.9|--|Tenerife, north",
        "fdsn",
        json!({"/occurred_at": "2025-02-11T00:11:53.84Z", "/event_type": "earthquake", "/region": "ES",
               "/payload": {"EventLocationName": "Tenerife, north", "MagAuthor": null, "Magnitude": 0.9}}),
    );
}

#[test]
fn nws() {
    assert_feed(
        r#"[{"geometry":null,"properties":{"@id":"https://example.org/a","id":"urn:a","areaDesc":"Test",
        "sent":"2024-12-08T10:00:00-05:00","effective":"2024-12-08T10:00:00-05:00","ends":null,
        "expires":"2024-12-08T12:00:00-05:00","event":"Gale Warning","severity":"Severe","messageType":"Alert"}}]"#,
        "nws",
        json!({"/external_id": "urn:a", "/url": "https://example.org/a", "/region": "US", "/severity": "warning",
               "/ends_at": "2024-12-08T17:00:00Z", "/title": "Gale Warning", "/payload/severity": "Severe"}),
    );
}

#[test]
fn firms() {
    assert_feed(
        "latitude,longitude,acq_date,acq_time,confidence,frp\n-9,-42,2023-08-01,0035,84,27.5",
        "firms",
        json!({"/occurred_at": "2023-08-01T00:35:00Z", "/event_type": "fire", "/payload/acq_time": "0035"}),
    );
}

#[test]
fn noaa_storms() {
    assert_feed(
        "BEGIN_YEARMONTH,BEGIN_DAY,BEGIN_TIME,EVENT_ID,EVENT_TYPE,CZ_TIMEZONE,DAMAGE_PROPERTY\n\
         195504,2,5,9,Tornado,CST,2.5M",
        "noaa-storms",
        json!({"/occurred_at": "1955-04-02T06:05:00Z", "/severity": "critical", "/payload/DAMAGE_PROPERTY": 2500000}),
    );
}
