use serde::Deserialize;

use crate::value::quoted;

/// Where a field's value comes from: a column, or a template such as `M {mag} - {place}`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Input {
    pub written: String,
    pub pieces: Vec<Piece<String>>,
    pub is_template: bool,
}

/// A part of an input, whose columns are names at first and indexes once a file is known.
#[derive(Clone, Debug)]
pub enum Piece<C> {
    Text(String),
    /// `{day:2}` pads with zeros to a width of two.
    Column {
        column: C,
        width: u8,
    },
}

impl Input {
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Column { column, .. } => Some(column.as_str()),
            Piece::Text(_) => None,
        })
    }
}

impl TryFrom<String> for Input {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let is_template = written.contains('{');
        let mut pieces = Vec::new();
        let mut rest = written.as_str();
        while let Some((text, after)) = rest.split_once('{') {
            let unclosed = || format!("the template {} lacks a `}}`", quoted(&written));
            let slot;
            (slot, rest) = after.split_once('}').ok_or_else(unclosed)?;
            let padded =
                slot.rsplit_once(':').and_then(|(name, width)| Some((name, width.parse().ok()?)));
            let (column, width) = padded.unwrap_or((slot, 0));
            pieces.extend([
                Piece::Text(text.to_owned()),
                Piece::Column { column: column.to_owned(), width },
            ]);
        }
        pieces.push(match is_template {
            true => Piece::Text(rest.to_owned()),
            false => Piece::Column { column: rest.to_owned(), width: 0 },
        });
        Ok(Self { written, pieces, is_template })
    }
}

/// One input, or several of which the first with a value counts.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a column, a template such as \"M {mag}\", or a list of those")]
pub enum Inputs {
    One(Input),
    Several(Vec<Input>),
}

impl Inputs {
    pub fn as_slice(&self) -> &[Input] {
        match self {
            Self::One(input) => std::slice::from_ref(input),
            Self::Several(inputs) => inputs,
        }
    }
}
