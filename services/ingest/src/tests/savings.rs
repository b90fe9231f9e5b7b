//! One table, saved in many ways, gives the same events.

use serde_json::json;

use super::{assert_refused, gzip, load};

/// It has no id, so equal events also prove equal hashes.
pub const TABLE: &str = "\
time,lat,lon,mag,place,cost,ok
2025-06-05T09:16:00Z,36.731,-116.3014,4.5,\"Pāhala, Hawaii\",12000.5,true
2025-06-15T22:00:00Z,-6.73,16.301,2,Zürich,1500,false
";

pub const ARRAY: &str = r#"[
{"time":"2025-06-05T09:16:00Z","lat":36.731,"lon":-116.3014,"mag":4.5,"place":"P\u0101hala, Hawaii","cost":12000.5,"ok":true},
{"ok":false,"cost":1.5e3,"place":"Zürich","mag":2.0,"lon":16.301,"lat":-6.73,"time":1750024800000}
]"#;

#[test]
fn the_plain_table_reads_as_written() {
    let loaded = load(TABLE);
    assert_eq!(
        loaded.each("/occurred_at"),
        json!(["2025-06-05T09:16:00Z", "2025-06-15T22:00:00Z"])
    );
    assert_eq!(loaded.each("/lat"), json!([36.731, -6.73]));
    assert_eq!(loaded.each("/region"), json!(["US", "AO"]));
    assert_eq!(
        loaded.events[0]["payload"],
        json!({"cost": 12000.5, "mag": 4.5, "ok": true, "place": "Pāhala, Hawaii"})
    );
}

#[test]
fn every_saving_gives_the_same_events() {
    let (header, rows) = TABLE.split_once('\n').unwrap();
    let separated = |by: &str| TABLE.replace(',', by).replace(&format!("{by} "), ", ");
    let utf16 = format!("\u{feff}{}", separated("\t"));
    let savings: [(&str, Vec<u8>); 21] = [
        ("CRLF", TABLE.replace('\n', "\r\n").into()),
        ("CR", TABLE.replace('\n', "\r").into()),
        ("no last line end", TABLE.trim_end().into()),
        ("BOM", format!("\u{feff}{TABLE}").into()),
        ("UTF-16", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("gzip", gzip(TABLE)),
        ("tabs", separated("\t").into()),
        ("pipes", separated("|").into()),
        ("spaces after commas", separated(", ").into()),
        ("decimal commas", separated(";").replace('.', ",").replace("12000", "12.000").into()),
        ("thousands", TABLE.replace("12000.5", "\"12,000.5\"").replace("1500", "\"1,500\"").into()),
        ("capitals", format!("{}\n{}", header.to_uppercase(), rows.replace("true", "TRUE")).into()),
        ("title rows", format!("Quakes, June\nDate,2025-07-01\n\n{TABLE}").into()),
        ("sep line", format!("sep=;\n{}", separated(";")).into()),
        ("empty rows", format!("{header}\n\n  \n{rows},,,,,,\n").into()),
        ("trailing commas", TABLE.replace('\n', ",\n").into()),
        ("decomposed accents", TABLE.replace('ü', "u\u{308}").into()),
        ("offset", TABLE.replace("T09:16:00Z", " 14:46+05:30").into()),
        (
            "day first",
            TABLE
                .replace("2025-06-05T", "05/06/2025 ")
                .replace("2025-06-15T", "15/06/2025 ")
                .into(),
        ),
        (
            "month first",
            TABLE
                .replace("2025-06-05T", "6/5/2025 ")
                .replace("2025-06-15T22:00:00", "6/15/2025 10 PM ")
                .into(),
        ),
        ("JSON", ARRAY.replace("1750024800000", "\"15 Jun 2025 22:00 UTC\"").into()),
    ];
    let expected = load(TABLE).events;
    for (name, file) in savings {
        assert_eq!(load(file).events, expected, "{name}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_the_cause() {
    assert_refused("", "empty");
    assert_refused(b"PK\x03\x04rest", "workbook");
    assert_refused("<!DOCTYPE html>", "HTML");
    assert_refused(&gzip(TABLE)[..60], "gzip");
    assert_refused(&ARRAY[..200], "cut short");
    assert_refused(ARRAY.replace("}\n]", "},\n]"), "trailing comma at line 4");
    assert_refused("time,note\n2025-01-01,ok\n2025-01-02,\"open\n2025-01-03,lost\n", "row 3");
    assert_refused("time,note\n2025-01-02,\"open\n2025-01-03,\"a\"\n", "row 2");
    assert_refused(
        "wann,was\n2025-01-02,x\n",
        "--map occurred_at=COLUMN. The columns are `wann`, `was`",
    );
}
