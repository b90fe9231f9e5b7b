use geomcp_wire::ingest::ImportOptions;
use serde_json::json;

use super::{load, try_load};

const TABLE: &str = "Nr;Tag;Beginn;Ort;Stufe;PLZ\n7;31.01.2024;14:30;Bern;3;3011\n";

fn mapped(assignments: &[&str]) -> ImportOptions {
    ImportOptions {
        map: assignments.iter().map(|text| text.to_string()).collect(),
        ..ImportOptions::default()
    }
}

#[test]
fn flags_override_a_mapping_file() {
    let mapping = r#"
        source = "pegel"
        text = ["PLZ"]
        fields = { external_id = "Nr", occurred_at = "Tag", severity = "Stufe", title = "Stufe" }
        defaults = { event_type = "flood", timezone = "Europe/Zurich", region = "CH" }
        severity = { warning = 2, critical = 4 }
        rename = { Ort = "place" }
    "#;
    let options = ImportOptions {
        mapping: mapping.into(),
        ..mapped(&["time_of_day=beginn", "title=Level {Stufe} at {Ort}"])
    };
    let loaded = try_load(TABLE, options).unwrap();
    assert_eq!(loaded.report.source, "pegel");
    let expected = json!({
        "external_id": "7", "region": "CH", "event_type": "flood", "severity": "warning",
        "occurred_at": "2024-01-31T13:30:00Z", "ends_at": null, "revised_at": null,
        "title": "Level 3 at Bern", "url": null,
        "payload": {"beginn": "14:30", "place": "Bern", "plz": "3011", "stufe": 3},
    });
    assert_eq!(loaded.events, [expected]);
}

#[test]
fn a_wrong_mapping_names_the_fix() {
    let wrong: [(&[&str], &str); 5] = [
        (&["time=Datum"], "there is no column `Datum` for occurred_at. The columns are `nr`"),
        (&["when=Tag"], "expected one of"),
        (&["Tag"], "lacks a `=`"),
        (&["date=Tag", "lat=Stufe"], "--map lon=COLUMN"),
        (&["id=Nr", "external_id=PLZ"], "twice"),
    ];
    for (assignments, part) in wrong {
        let message = try_load(TABLE, mapped(assignments)).unwrap_err().to_string();
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_column_is_guessed_only_where_its_values_suit() {
    let loaded =
        load("time,region,location,severity\n2024-01-01,CA,Pier 3,High\n2024-01-01,TX,Mill,7\n");
    assert_eq!(loaded.each("/region"), json!([null, null]));
    assert_eq!(loaded.each("/payload/location"), json!(["Pier 3", "Mill"]));
    assert_eq!(loaded.each("/severity"), json!(["warning", "info"]));
    loaded.assert_note("outside the severity scale");
    assert_eq!(loaded.report.source, "sample");
}

#[test]
fn a_path_reaches_into_json() {
    let file = r#"[{"origins": [{"Time": "2024-01-31", "at": [46.5, 7.25]}]}]"#;
    let options = mapped(&["time=origins.0.time", "lat=origins.0.at.0", "lon=origins.0.at.1"]);
    let loaded = try_load(file, options).unwrap();
    assert_eq!(loaded.each("/occurred_at"), json!(["2024-01-31T00:00:00Z"]));
    assert_eq!(loaded.each("/lon"), json!([7.25]));
}

#[test]
fn a_column_named_time_leaves_full_timestamps_alone() {
    let loaded = load("timestamp,time\n2024-01-31 00:00,1230\n2024-01-31 09:00,45\n");
    assert_eq!(
        loaded.each("/occurred_at"),
        json!(["2024-01-31T00:00:00Z", "2024-01-31T09:00:00Z"])
    );
}
