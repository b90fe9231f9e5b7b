//! Looking into a payload without copying it.

use std::{
    borrow::{Borrow, Cow},
    collections::BTreeMap,
};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// A JSON string's content, borrowed unless it has escapes. A bare `Cow` never borrows.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Borrow<str> for Text<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// The members of a JSON object, with their values as they were written.
pub fn members(object: &str) -> BTreeMap<Text<'_>, &RawValue> {
    serde_json::from_str(object).unwrap_or_default()
}

/// The content of a value that is a string.
pub fn unquoted(value: &RawValue) -> Option<Cow<'_, str>> {
    let string = Some(value.get()).filter(|json| json.starts_with('"'))?;
    serde_json::from_str(string).ok().map(|Text(text)| text)
}
