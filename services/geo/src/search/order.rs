//! Sort orders, and positions within them.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{event::Point, field::Field, filter::distance_sql, sql::Binds, time::Time};

/// Keeps a cursor short. Texts that agree this far count as tied.
const SORTED_CHARACTERS: usize = 100;

/// Ties go newest first, then by id, so every order is total.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    Newest,
    Oldest,
    /// Worst first.
    Severity,
    /// Nearest first.
    Distance(Point),
    /// Events that lack the field, or hold another type in it, come last.
    Field {
        field: Field,
        is_numeric: bool,
        is_ascending: bool,
    },
}

/// The last event of a page: its time, its id and, unless the order is by time, its sort key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position(pub(super) i64, pub(super) Uuid, pub(super) Option<String>);

pub(super) struct OrderSql {
    /// The sort key as text, to follow the event's columns.
    pub key_column: String,
    pub order_by: String,
    /// Holds for the events after the position.
    pub after: Option<String>,
}

impl Order {
    pub fn is_by_time(&self) -> bool {
        matches!(self, Self::Newest | Self::Oldest)
    }

    pub(super) fn sql(&self, after: Option<&Position>, binds: &mut Binds) -> OrderSql {
        let (by_time, later) = match self {
            Self::Oldest => ("occurred_at, id", ">"),
            _ => ("occurred_at DESC, id DESC", "<"),
        };
        let after_in_time = after.map(|Position(micros, id, _)| {
            let time = binds.add(Time::from_micros(*micros));
            format!("(occurred_at, id) {later} ({time}, {})", binds.add(id))
        });
        let (key, key_type, is_ascending) = match self {
            Self::Newest | Self::Oldest => {
                return OrderSql {
                    key_column: String::new(),
                    order_by: by_time.into(),
                    after: after_in_time,
                };
            }
            Self::Severity => ("severity".into(), "public.severity", false),
            Self::Distance(centre) => (distance_sql(*centre, binds), "float8", true),
            Self::Field { field, is_numeric: true, is_ascending } => {
                (field.sql(binds).number(), "numeric", *is_ascending)
            }
            Self::Field { field, is_ascending, .. } => {
                let text = field.sql(binds).text;
                (
                    format!("(left({text}, {SORTED_CHARACTERS}) COLLATE \"C\")"),
                    "text",
                    *is_ascending,
                )
            }
        };
        let (direction, beyond) = if is_ascending { ("ASC", ">") } else { ("DESC", "<") };
        let after = after.zip(after_in_time).map(|(Position(.., last), tied)| match last {
            None => format!("{key} IS NULL AND {tied}"),
            Some(last) => {
                let last = format!("{}::{key_type}", binds.add(last));
                format!("CASE WHEN {tied} THEN {key} {beyond}= {last} ELSE {key} {beyond} {last} END IS NOT FALSE")
            }
        });
        OrderSql {
            key_column: format!(", {key}::text AS sort_key"),
            order_by: format!("{key} {direction} NULLS LAST, {by_time}"),
            after,
        }
    }
}
