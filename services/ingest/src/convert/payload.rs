//! What is made of a whole row: its payload and its hash.

use std::{borrow::Cow, fmt::Write};

use geomcp_geo::event::MAX_PAYLOAD_BYTES;
use serde_json::{Value, value::RawValue};
use sha2::{Digest, Sha256};

use super::Conversion;
use crate::{plan::Kind, read::Cell};

impl Conversion<'_> {
    /// Every cell that no field has replaced.
    pub(super) fn payload(&mut self) -> Result<Box<RawValue>, String> {
        let mut json = String::with_capacity(512);
        json.push('{');
        for &index in &self.plan.sorted {
            if matches!(self.cells.get(index), None | Some(Cell::Absent)) || self.consumed[index] {
                continue;
            }
            let (column, value) = (&self.plan.columns[index], &self.values[index]);
            if let (Kind::Number, Value::String(text)) = (column.kind, value) {
                self.remarks.add(
                    Some(index),
                    "values that are not numbers were kept as text",
                    self.row,
                    text,
                );
            }
            let comma = if json.len() > 1 { "," } else { "" };
            write!(json, "{comma}{}:{value}", column.key).expect("a String takes any text");
        }
        json.push('}');
        if json.len() > MAX_PAYLOAD_BYTES {
            return Err(format!(
                "the payload has {} bytes, and at most {MAX_PAYLOAD_BYTES} fit",
                json.len()
            ));
        }
        RawValue::from_string(json)
            .map_err(|error| format!("the payload cannot be stored: {error}"))
    }

    /// The key of a row with no id. It depends neither on the mapping nor on how the file was saved.
    pub(super) fn hash(&self) -> String {
        let mut hasher = Sha256::new();
        for &index in &self.plan.sorted {
            if let Some(text) = self.values.get(index).and_then(plain_text) {
                for part in [&self.plan.columns[index].name, &*text] {
                    hasher.update(part);
                    hasher.update([0]);
                }
            }
        }
        let digest = hasher.finalize();
        format!(
            "{:032x}",
            u128::from_be_bytes(*digest.first_chunk().expect("SHA-256 has 32 bytes"))
        )
    }
}

/// A value without JSON's quotes; null has none.
pub fn plain_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.into()),
        other => Some(other.to_string().into()),
    }
}
