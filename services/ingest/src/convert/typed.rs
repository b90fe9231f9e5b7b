//! Cells as JSON values, in one form however they were written.

use std::borrow::Cow;

use geomcp_geo::event::MAX_PAYLOAD_BYTES;
use jiff::{civil::DateTime, tz::Offset};
use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::{
    plan::{Column, Kind},
    read::Cell,
    value::{
        self,
        number::{Form, Mark, Numeral},
        time::Written,
        zone,
    },
};

/// A parsed value takes many times the memory of its text. Nothing this long fits a payload, so
/// it is a shape, which is read from its text, or it gets its row rejected.
const MAX_PARSED_BYTES: usize = 4 * MAX_PAYLOAD_BYTES;
const HAS_NUL: &str = "holds a NUL character, which cannot be stored";

pub fn typed(cell: &Cell, column: &Column) -> Result<Value, String> {
    let text = cell.text();
    let value = match (cell, column.kind) {
        (Cell::Json(json), _) => return from_json(json),
        _ if value::is_blank(text) => Some(Value::Null),
        (_, Kind::Text) => None,
        _ if value::is_placeholder(text) => Some(Value::Null),
        (_, Kind::Number) => number(text, column.decimal),
        (_, Kind::Boolean) => value::boolean(text).map(Value::Bool),
        (_, Kind::Time) => iso_time(text, column).map(Value::String),
    };
    match value {
        Some(value) => Ok(value),
        None if text.contains('\0') => Err(HAS_NUL.to_owned()),
        None => Ok(composed(text).into()),
    }
}

/// The text with accents joined to their letters, as most systems but macOS write them.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

fn number(text: &str, decimal: Mark) -> Option<Value> {
    let numeral = Numeral::parse(text).filter(|numeral| numeral.form != Form::Code)?;
    numeral.value(decimal).map(Value::Number)
}

fn from_json(json: &str) -> Result<Value, String> {
    if !json.starts_with(['[', '{', 't', 'f']) {
        let exact = || json.parse::<i64>().ok().map(Value::from);
        return Ok(number(json, Mark::Point).or_else(exact).unwrap_or_else(|| json.into()));
    }
    if json.len() > MAX_PARSED_BYTES {
        return Ok(json.into());
    }
    let mut value: Value =
        serde_json::from_str(json).map_err(|error| format!("cannot be stored: {error}"))?;
    value.sort_all_objects();
    if has_nul(&value) { Err(HAS_NUL.to_owned()) } else { Ok(value) }
}

fn has_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(has_nul),
        Value::Object(members) => {
            members.iter().any(|(key, item)| key.contains('\0') || has_nul(item))
        }
        _ => false,
    }
}

/// ISO 8601, in UTC where the text names a zone.
fn iso_time(text: &str, column: &Column) -> Option<String> {
    let written = Written::parse(text)?;
    let date = written.day.resolve(column.order)?;
    let Some(clock) = written.clock else { return Some(date.to_string()) };
    let local = date.to_datetime(clock.time);
    if clock.zone.is_empty() {
        return Some(with_usual_digits(local));
    }
    let instant = zone::parse(clock.zone)?.to_timestamp(local).ok()?;
    Some(with_usual_digits(Offset::UTC.to_datetime(instant)) + "Z")
}

fn with_usual_digits(time: DateTime) -> String {
    let digits = match (time.microsecond(), time.millisecond()) {
        (0, 0) => 0,
        (0, _) => 3,
        _ => 6,
    };
    format!("{time:.digits$}")
}
