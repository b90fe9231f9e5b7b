//! Events as text, written straight from their rows into the buffer that is sent.

mod column;
mod file;
mod json;
mod page;
mod payload;

use std::fmt::Write;

use geomcp_geo::row::Event;

use self::payload::{members, unquoted};
pub use self::{
    column::Column,
    file::{FileChunk, Format, Layout},
    json::Shape,
    page::{JsonPage, Object, fitting},
};
use crate::error::Result;

/// The readable text repeats the payload, and both must fit one message.
const MAX_TEXT_BYTES: usize = 16_000;

/// The event with a readable `text`.
pub fn document(event: &Event) -> Result<String> {
    let mut json = Vec::with_capacity(1024);
    Shape::default().write(event, &mut json);
    json.pop();
    Ok(Object::resume(json).with("text", describe(event))?.into_text())
}

fn describe(event: &Event) -> String {
    let Event { event_type, occurred_at, source, .. } = event;
    let mut text = String::with_capacity(512);
    // Writing to a string cannot fail.
    let _ = write!(
        text,
        "{}\n{event_type} ({}) at {occurred_at}",
        column::title(event),
        event.severity.as_str()
    );
    let _ = event.ends_at.map(|end| write!(text, " until {end}"));
    let _ = event.region.map(|region| write!(text, " in {region}"));
    let _ = event
        .point
        .map(|point| write!(text, " at latitude {}, longitude {}", point.lat, point.lon));
    let _ = write!(text, ", from source {source}.");
    for (name, value) in members(event.payload) {
        if value.get() != "null" {
            text.extend(["\n", &name.0, ": ", unquoted(value).as_deref().unwrap_or(value.get())]);
        }
    }
    if text.len() > MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text.push_str("... (the rest is in payload)");
    }
    text
}
