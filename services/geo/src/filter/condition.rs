//! A parsed `where`, and its SQL.

use crate::{
    field::{Field, FieldSql},
    sql::Binds,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    Test(Field, Test),
}

/// Only `IsNull` holds for an event that lacks the field.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    In(Vec<Literal>),
    NotIn(Vec<Literal>),
    /// One of `<`, `<=`, `>` and `>=`.
    Order(&'static str, Literal),
    Contains(String),
    IsNull,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    pub text: String,
    /// Whether `text` is a decimal number that Postgres can read.
    pub is_number: bool,
}

impl Condition {
    /// The fields named, each with whether it is ordered against a number.
    pub fn fields(&self) -> Vec<(&Field, bool)> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::fields).collect(),
            Self::Not(inner) => inner.fields(),
            Self::Test(field, test) => {
                vec![(field, matches!(test, Test::Order(_, bound) if bound.is_number))]
            }
        }
    }

    pub fn sql(&self, binds: &mut Binds) -> String {
        let mut join = |parts: &[Self], word| {
            parts.iter().map(|part| part.sql(binds)).collect::<Vec<_>>().join(word)
        };
        let sql = match self {
            Self::All(parts) => join(parts, " AND "),
            Self::Any(parts) => join(parts, " OR "),
            // A condition and its negation together cover every event.
            Self::Not(inner) => format!("{} IS NOT TRUE", inner.sql(binds)),
            Self::Test(field, test) => test.sql(&field.sql(binds), binds),
        };
        format!("({sql})")
    }
}

impl Test {
    fn sql(&self, field: &FieldSql, binds: &mut Binds) -> String {
        let text = &field.text;
        match self {
            Self::In(values) => is_among(field, values, binds),
            Self::NotIn(values) => {
                format!("{text} IS NOT NULL AND ({}) IS NOT TRUE", is_among(field, values, binds))
            }
            Self::Order(operator, bound) if bound.is_number => {
                format!("{} {operator} {}::numeric", field.number(), binds.add(&bound.text))
            }
            Self::Order(operator, bound) => {
                format!("{} {operator} {}", field.string(), binds.add(&bound.text))
            }
            Self::Contains(part) => {
                format!("strpos(lower({text}), lower({})) > 0", binds.add(part))
            }
            Self::IsNull => format!("{text} IS NULL"),
        }
    }
}

/// Equal as text, which covers strings and booleans, or equal as numbers.
fn is_among(field: &FieldSql, values: &[Literal], binds: &mut Binds) -> String {
    let texts: Vec<_> = values.iter().map(|value| value.text.as_str()).collect();
    let numbers: Vec<_> = values.iter().filter(|v| v.is_number).map(|v| v.text.as_str()).collect();
    let as_text = format!("{} = ANY({})", field.text, binds.add(texts));
    if numbers.is_empty() {
        return as_text;
    }
    format!("{as_text} OR {} = ANY({}::numeric[])", field.number(), binds.add(numbers))
}
