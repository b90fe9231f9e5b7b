use geomcp_wire::ingest::ImportOptions;
use serde_json::{Value, json};

use super::{assert_refused, load, try_load};

/// The values that these cells become when they share a column.
fn column(cells: &[&str]) -> Value {
    let rows: String =
        cells.iter().zip(0..).map(|(cell, id)| format!("{id}\t2025-01-01\t{cell}\n")).collect();
    load(format!("id\ttime\tv\n{rows}")).each("/payload/v")
}

#[test]
fn numbers_are_read_as_people_write_them() {
    assert_eq!(column(&["5,000", "--", "", "n/a", "7"]), json!([5000, null, null, null, 7]));
    assert_eq!(
        column(&["50.00K", "1.1M", "−2", "1e-3", "12.0"]),
        json!([50000, 1100000, -2, 0.001, 12])
    );
    assert_eq!(column(&["1,234", "2,5", "1\u{a0}234,5"]), json!([1.234, 2.5, 1234.5]));
    assert_eq!(column(&["1.234", "1.234.567"]), json!([1234, 1234567]));
    assert_eq!(column(&["1", "2", "about 3"]), json!([1, 2, "about 3"]));
}

#[test]
fn text_stays_text() {
    for cells in [
        ["0035", "1235"],
        ["+41446681800", "7"],
        ["12345678901234567890", "1"],
        ["NA", "x"],
        ["1.2.10", "1.3.11"],
    ] {
        assert_eq!(column(&cells), json!(cells));
    }
    assert_eq!(column(&["Rome", "Oslo", "1984"]), json!(["Rome", "Oslo", "1984"]));
}

#[test]
fn an_unsettled_decimal_mark_needs_the_option() {
    let table = "time;cost\n2025-01-01;1.234\n";
    assert_refused(table, "`1.234` in row 2 may be a decimal or a thousands mark; pass --decimal");
    let options = ImportOptions { decimal: "comma".into(), ..ImportOptions::default() };
    assert_eq!(try_load(table, options).unwrap().each("/payload/cost"), json!([1234]));
    let settled_by_coordinates = load("time;lat;lon;cost\n2025-01-01;46,125;7,250;1.234\n");
    assert_eq!(settled_by_coordinates.each("/lat"), json!([46.125]));
    assert_eq!(settled_by_coordinates.each("/payload/cost"), json!([1234]));
}

#[test]
fn times_are_read_in_every_spelling() {
    let spellings = [
        "2024-01-31T14:30:00Z",
        "2024-01-31 15:30+0100",
        "2024/01/31 14:30",
        "31.01.2024 14:30",
        "1/31/2024 2:30 PM",
        "31-JAN-24 14:30:00",
        "January 31st, 2024 at 2:30pm",
        "Wed, 31 Jan 2024 06:30:00 PST",
        "20240131T143000Z",
        "202401311430",
        "1706711400",
        "1706711400000",
        "2024-01-31T15:30+01:00[Europe/Rome]",
        "2024-01-31 14h30",
    ];
    for spelling in spellings {
        let loaded = load(format!("id\ttime\n1\t{spelling}\n"));
        assert_eq!(loaded.each("/occurred_at"), json!(["2024-01-31T14:30:00Z"]), "{spelling}");
    }
}

#[test]
fn times_that_could_be_misread_are_rejected() {
    let doubtful = [
        "45322",
        "2024",
        "1.70671E+12",
        "24-01-31",
        "2024-02-30",
        "2024-01-31 14:30 IST",
        "2024-01-31 25:00",
    ];
    for spelling in doubtful {
        assert_eq!(load(format!("id\ttime\n1\t{spelling}\n")).report.rejected, 1, "{spelling}");
    }
    load("id,time\n1,1706711400000\n2,1706711400\n").assert_rejections(&[(3, "--epoch")]);
}

#[test]
fn day_and_month_order_is_settled_per_column() {
    let loaded =
        load("date,end_date,seen\n01/02/2024,01/02/2024,01/02/2024\n13/02/2024,02/14/2024,\n");
    assert_eq!(loaded.events[0]["occurred_at"], "2024-02-01T00:00:00Z");
    assert_eq!(loaded.events[0]["ends_at"], "2024-01-02T00:00:00Z");
    assert_eq!(loaded.events[0]["payload"]["seen"], "01/02/2024");
    loaded.assert_note("column `seen`: `01/02/2024` in row 2 may have day or month first");
    loaded.assert_note("read as UTC");

    assert_refused(
        "date\n13/02/2024\n02/13/2024\n",
        "in row 2 has the day first and `02/13/2024` in row 3",
    );
    let unsettled = "date\n01/02/2024\n";
    assert_refused(unsettled, "--date-order dmy");
    let options = ImportOptions { date_order: "mdy".into(), ..ImportOptions::default() };
    assert_eq!(
        try_load(unsettled, options).unwrap().events[0]["occurred_at"],
        "2024-01-02T00:00:00Z"
    );
}

#[test]
fn a_time_may_be_split_over_columns() {
    let loaded = load(
        "Date,Time,TZ\n2024-07-01,21:18,PST-8\n2024-07-01,0935,Europe/Rome\n2024-07-01,Night,\n2024-07-01,9:00,CST\n",
    );
    let expected = json!(["2024-07-02T05:18:00Z", "2024-07-01T07:35:00Z", "2024-07-01T00:00:00Z"]);
    assert_eq!(loaded.each("/occurred_at"), expected);
    loaded.assert_note("in words");
    loaded.assert_rejections(&[(5, "`CST`")]);
    let parts = load("year,month,day,hour,minute\n2024,7,1,9,5\n");
    assert_eq!(parts.each("/occurred_at"), json!(["2024-07-01T09:05:00Z"]));
}

#[test]
fn places_come_in_one_cell_or_two() {
    let loaded = load(
        "time;location\n2024-07-01;(46.5, 7.25)\n2024-07-02;POINT(7.25 46.5)\n2024-07-03;46.5°N, 7.25°E\n",
    );
    assert_eq!(loaded.each("/lon"), json!([7.25, 7.25, 7.25]));
    assert_eq!(loaded.each("/region"), json!(["CH", "CH", "CH"]));
    let named = load(
        "time,country,lat,lon\n2024-07-01,NA,,\n2024-07-01,japan,,\n2024-07-01,Atlantis,30,-42\n",
    );
    assert_eq!(named.each("/region"), json!(["NA", "JP", null]));
    assert_eq!(named.each("/payload/country"), json!([null, null, "Atlantis"]));
}

#[test]
fn a_type_that_may_surprise_is_noted() {
    let loaded = load("time,Repair Cost,due date\n2024-07-01,$5,45474\n2024-07-02,(7),45475\n");
    assert_eq!(loaded.each("/payload/repair_cost"), json!(["$5", "(7)"]));
    loaded.assert_note("`$5` in row 2 is not a plain number");
    loaded.assert_note("column `due_date`: its numbers may be a spreadsheet's dates");
}

#[test]
fn ids_survive_a_spreadsheet_or_are_rejected() {
    let loaded =
        load("id,time\n12.0,2024-07-01\n007,2024-07-01\n1.10,2024-07-01\n1.2E+11,2024-07-01\n");
    assert_eq!(loaded.each("/external_id"), json!(["12", "007", "1.10"]));
    loaded.assert_rejections(&[(5, "rounded")]);
}
