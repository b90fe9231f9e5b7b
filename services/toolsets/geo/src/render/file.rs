//! Events as pieces of a CSV, NDJSON or GeoJSON file.

use geomcp_geo::row::{Event, Sink};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Column, Shape, json::write_value, members, unquoted};

/// The CSV column for payload fields that have none of their own, as a JSON object.
const OTHER_FIELDS: &str = "other_fields";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Csv,
    Ndjson,
    Geojson,
}

impl Format {
    pub fn file_name_and_media_type(self) -> (&'static str, &'static str) {
        match self {
            Self::Csv => ("events.csv", "text/csv; charset=utf-8"),
            Self::Ndjson => ("events.ndjson", "application/x-ndjson"),
            Self::Geojson => ("events.geojson", "application/geo+json"),
        }
    }
}

/// What all pieces of one file share.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    pub format: Format,
    /// The payload fields that get a CSV column.
    pub fields: Vec<String>,
}

pub struct FileChunk<'a> {
    layout: &'a Layout,
    bytes: Vec<u8>,
    /// Where the events start, after any header.
    start: usize,
    is_first: bool,
    room: usize,
}

impl<'a> FileChunk<'a> {
    pub fn new(layout: &'a Layout, is_first: bool, room: usize) -> Self {
        let mut bytes = Vec::with_capacity(room);
        match layout.format {
            Format::Csv if is_first => write_csv_header(&layout.fields, &mut bytes),
            Format::Geojson if is_first => {
                bytes.extend_from_slice(b"{\"type\":\"FeatureCollection\",\"features\":[");
            }
            _ => {}
        }
        Self { layout, start: bytes.len(), bytes, is_first, room }
    }

    pub fn finish(mut self, is_last: bool) -> Vec<u8> {
        if is_last && self.layout.format == Format::Geojson {
            self.bytes.extend_from_slice(b"\n]}\n");
        }
        self.bytes
    }
}

impl Sink for FileChunk<'_> {
    fn push(&mut self, event: &Event) -> bool {
        let (before, out) = (self.bytes.len(), &mut self.bytes);
        let is_empty = before == self.start;
        match self.layout.format {
            Format::Csv => write_csv_row(event, &self.layout.fields, out),
            Format::Ndjson => {
                Shape::default().write(event, out);
                out.push(b'\n');
            }
            Format::Geojson => {
                out.extend_from_slice(if self.is_first && is_empty { b"\n" } else { b",\n" });
                write_feature(event, out);
            }
        }
        let fits = is_empty || out.len() <= self.room;
        if !fits {
            out.truncate(before);
        }
        fits
    }

    fn clear(&mut self) {
        self.bytes.truncate(self.start);
    }
}

fn write_feature(event: &Event, out: &mut Vec<u8>) {
    out.extend_from_slice(b"{\"type\":\"Feature\",\"id\":");
    write_value(&event.id, out);
    match event.point {
        Some(point) => {
            out.extend_from_slice(b",\"geometry\":{\"type\":\"Point\",\"coordinates\":");
            write_value(&[point.lon, point.lat], out);
            out.push(b'}');
        }
        None => out.extend_from_slice(b",\"geometry\":null"),
    }
    out.extend_from_slice(b",\"properties\":");
    Shape::default().write(event, out);
    out.push(b'}');
}

fn write_csv_header(fields: &[String], out: &mut Vec<u8>) {
    let columns = Column::ALL.iter().map(|(_, name)| (*name).to_owned());
    let fields = fields.iter().map(|field| {
        let is_taken = Column::named(field).is_some()
            || field == OTHER_FIELDS
            || field.starts_with("payload.");
        if is_taken { format!("payload.{field}") } else { field.clone() }
    });
    for name in columns.chain(fields) {
        write_csv_text(&name, out);
        out.push(b',');
    }
    out.extend_from_slice(OTHER_FIELDS.as_bytes());
    out.extend_from_slice(b"\r\n");
}

fn write_csv_row(event: &Event, fields: &[String], out: &mut Vec<u8>) {
    for (column, _) in Column::ALL {
        if let Some(cell) = column.of(event) {
            match cell.text() {
                Some(text) => write_csv_text(&text, out),
                None => cell.write_plain(out),
            }
        }
        out.push(b',');
    }
    let mut payload = members(event.payload);
    for field in fields {
        if let Some(value) = payload.remove(field.as_str()) {
            match (unquoted(value), value.get().as_bytes()) {
                (Some(text), _) => write_csv_text(&text, out),
                (None, b"null") => {}
                (None, [b'{' | b'[', ..]) => write_csv_text(value.get(), out),
                // A negative number stays a number.
                (None, plain) => out.extend_from_slice(plain),
            }
        }
        out.push(b',');
    }
    if !payload.is_empty() {
        write_csv_text(&serde_json::to_string(&payload).expect("it was read from JSON"), out);
    }
    out.extend_from_slice(b"\r\n");
}

/// Quotes text where CSV needs it, and puts an apostrophe before what a spreadsheet would run.
fn write_csv_text(text: &str, out: &mut Vec<u8>) {
    let is_formula = text.starts_with(['\t', '\r'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    // Some spreadsheets split on semicolons or tabs, which would start a new cell.
    let needs_quotes =
        text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t'));
    out.extend(needs_quotes.then_some(b'"'));
    out.extend(is_formula.then_some(b'\''));
    if needs_quotes {
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}
