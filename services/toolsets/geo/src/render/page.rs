//! Results that end at a size, on a whole row.

use geomcp_geo::row::{Event, Sink};
use geomcp_toolkit::{MAX_RESULT_BYTES, Output};
use serde::Serialize;

use super::Shape;
use crate::error::Result;

const OPENING: &[u8] = b"{\"results\":[";
/// Left free for what follows the rows: a cursor, totals and a note or two.
const TAIL_BYTES: usize = 1000;
/// No row with all its columns is shorter.
const SHORTEST_ROW_BYTES: usize = 190;
const USUAL_ROW_BYTES: usize = 400;

/// `{"results":[...]`, being filled.
pub struct JsonPage {
    shape: Shape,
    json: Vec<u8>,
    room: usize,
}

impl JsonPage {
    /// A page for a result of at most `bytes`.
    pub fn new(shape: Shape, bytes: usize) -> Self {
        Self { shape, json: OPENING.into(), room: bytes.saturating_sub(TAIL_BYTES) }
    }

    /// Leaves room for `notes` as well.
    pub fn reserve(&mut self, notes: &[String]) {
        self.room = self.room.saturating_sub(notes.iter().map(|note| note.len() + 16).sum());
    }

    /// The most whole events that could fit, so that no more are asked of Postgres.
    pub fn capacity(&self) -> usize {
        self.room / SHORTEST_ROW_BYTES + 1
    }

    /// Makes room at once for this many events of a usual size, which saves copying as it grows.
    pub fn expect(&mut self, events: usize) {
        self.json.reserve((events * USUAL_ROW_BYTES).min(self.room) + TAIL_BYTES);
    }

    pub fn bytes(&self) -> usize {
        self.json.len()
    }

    pub fn finish(mut self) -> Object {
        self.json.push(b']');
        Object(self.json)
    }
}

impl Sink for JsonPage {
    fn push(&mut self, event: &Event) -> bool {
        let before = self.json.len();
        let is_first = before == OPENING.len();
        if !is_first {
            self.json.push(b',');
        }
        self.shape.write(event, &mut self.json);
        let fits = is_first || self.json.len() <= self.room;
        if !fits {
            self.json.truncate(before);
        }
        fits
    }

    fn clear(&mut self) {
        self.json.truncate(OPENING.len());
    }
}

/// A JSON object that has members and still lacks its closing brace.
pub struct Object(Vec<u8>);

impl Object {
    pub(super) fn resume(json: Vec<u8>) -> Self {
        Self(json)
    }

    pub fn with(mut self, name: &'static str, value: impl Serialize) -> Result<Self> {
        self.0.extend_from_slice(b",\"");
        self.0.extend_from_slice(name.as_bytes());
        self.0.extend_from_slice(b"\":");
        serde_json::to_writer(&mut self.0, &value)?;
        Ok(self)
    }

    pub fn with_some(self, name: &'static str, value: Option<impl Serialize>) -> Result<Self> {
        match value {
            Some(value) => self.with(name, value),
            None => Ok(self),
        }
    }

    pub fn with_notes(self, notes: &[String]) -> Result<Self> {
        self.with_some("notes", Some(notes).filter(|notes| !notes.is_empty()))
    }

    pub fn into_text(mut self) -> String {
        self.0.push(b'}');
        String::from_utf8(self.0).expect("it was put together from strings")
    }

    pub fn into_output(self) -> Output {
        Output::Json(self.into_text())
    }
}

/// How many of the first items fit a result of `bytes`; at least one, if there is one.
pub fn fitting(items: &[impl Serialize], bytes: usize) -> usize {
    let mut room = bytes.min(MAX_RESULT_BYTES).saturating_sub(TAIL_BYTES);
    let fits = |item: &_| {
        let size = serde_json::to_vec(item).map_or(usize::MAX, |json| json.len() + 1);
        room.checked_sub(size).map(|left| room = left).is_some()
    };
    items.iter().take_while(fits).count().max(items.len().min(1))
}
