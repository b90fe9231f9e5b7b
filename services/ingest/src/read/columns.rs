use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::value::quoted;

const MAX_COLUMNS: usize = 1000;
const MAX_NAME_BYTES: usize = 256;

/// A file's column names. They are kept in lower case and without spaces, so that `Wind Speed` in
/// one file and `wind_speed` in the next are one payload field.
#[derive(Default)]
pub struct Columns {
    names: Vec<String>,
    indexes: HashMap<String, usize>,
}

impl Columns {
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The index for a name, which is added if new. Where the row has `taken` it already, the
    /// name gets a number, as in `mag_2`.
    pub fn place(&mut self, name: &str, taken: impl Fn(usize) -> bool) -> Result<usize, String> {
        if let Some(&index) = self.indexes.get(name).filter(|index| !taken(**index)) {
            return Ok(index);
        }
        if name.len() > MAX_NAME_BYTES {
            return Err(format!("the name {} is longer than {MAX_NAME_BYTES} bytes", quoted(name)));
        }
        let name = tidy_name(name);
        let mut unique = name.clone();
        for number in 2.. {
            match self.indexes.get(&unique) {
                Some(&index) if taken(index) => unique = format!("{name}_{number}"),
                Some(&index) => return Ok(index),
                None => break,
            }
        }
        if self.names.len() == MAX_COLUMNS {
            return Err(format!("the file has more than {MAX_COLUMNS} different fields"));
        }
        self.indexes.insert(unique.clone(), self.names.len());
        self.names.push(unique);
        Ok(self.names.len() - 1)
    }

    /// Finds a column whatever its case, and failing that whatever its punctuation.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.indexes.get(&tidy_name(name)).copied().or_else(|| {
            let loose = Some(loose_name(name)).filter(|loose| !loose.is_empty())?;
            self.names.iter().position(|name| loose_name(name) == loose)
        })
    }

    /// The names, for a message.
    pub fn list(&self) -> String {
        const SHOWN: usize = 60;
        let names: Vec<_> = self.names.iter().take(SHOWN).map(|name| quoted(name)).collect();
        names.join(", ") + if self.names.len() > SHOWN { ", …" } else { "" }
    }
}

fn tidy_name(name: &str) -> String {
    let visible =
        name.trim().nfc().map(|c| if c.is_control() || c.is_whitespace() { '_' } else { c });
    visible.flat_map(char::to_lowercase).collect()
}

/// What `Event ID`, `event_id` and `#EventID` have in common.
pub fn loose_name(name: &str) -> String {
    name.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
