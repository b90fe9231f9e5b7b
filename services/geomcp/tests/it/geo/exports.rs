use serde_json::{Value, json};

use super::{
    desk::Desk,
    generate::Dice,
    model::{keys, returned_keys},
};

fn csv_rows(file: &str) -> Vec<Value> {
    let mut reader = csv::Reader::from_reader(file.as_bytes());
    let header = reader.headers().unwrap().clone();
    reader.records().map(|row| header.iter().zip(&row.unwrap()).collect()).collect()
}

#[tokio::test]
async fn every_format_holds_every_match_across_many_chunks() {
    let (desk, mut dice) = (Desk::open().await, Dice::new(10));
    let mut events = dice.events(1500);
    for event in &mut events {
        event.payload["padding"] = json!("-".repeat(dice.pick(&[0, 10, 500, 5000])));
    }
    desk.insert(&events).await;
    let expected = keys(events.iter().filter(|event| event.severity != "info"));
    let download = |format| desk.download(json!({ "min_severity": "warning", "format": format }));

    assert_eq!(returned_keys(&csv_rows(&download("csv").await)), expected);

    let ndjson = download("ndjson").await;
    let lines: Vec<Value> =
        ndjson.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(ndjson.len() > 1_500_000);
    assert_eq!(returned_keys(&lines), expected);

    let collection: Value = serde_json::from_str(&download("geojson").await).unwrap();
    let features = collection["features"].as_array().unwrap();
    assert_eq!(features.len(), lines.len());
    for (feature, line) in features.iter().zip(&lines) {
        let event = events.iter().find(|event| line["external_id"] == event.external_id).unwrap();
        assert_eq!(line["payload"], event.payload);
        assert_eq!(feature["properties"], *line);
        assert_eq!(feature["geometry"]["coordinates"], json!(event.lon.zip(event.lat)));
    }
}

#[tokio::test]
async fn an_export_of_nothing_is_a_valid_file() {
    let desk = Desk::open().await;
    let geojson: Value =
        serde_json::from_str(&desk.download(json!({ "format": "geojson" })).await).unwrap();
    assert_eq!(geojson, json!({ "type": "FeatureCollection", "features": [] }));
    assert_eq!(desk.download(json!({})).await.lines().count(), 1);
}

#[tokio::test]
async fn csv_cells_cannot_run_as_formulas() {
    let (desk, mut event) = (Desk::open().await, Dice::new(11).event());
    event.title = Some("=1+1".into());
    event.payload = json!({
        "=name": "@SUM(A1)", "plus": " +1", "minus": "-2+3", "tab": "\tx", "depth": -2.5,
        "title": "say \"a,b\"\nthen", "list": [1, "x"],
    });
    desk.insert(&[event]).await;

    let row = &csv_rows(&desk.download(json!({})).await)[0];
    let columns = ["title", "'=name", "plus", "minus", "tab", "depth", "payload.title", "list"];
    assert_eq!(
        columns.map(|column| row[column].as_str().unwrap()),
        ["'=1+1", "'@SUM(A1)", "' +1", "'-2+3", "'\tx", "-2.5", "say \"a,b\"\nthen", "[1,\"x\"]"],
    );
}
