//! What an aggregate groups by and what it measures.

use schemars::JsonSchema;
use serde::Deserialize;

use super::buckets::TimeUnit;
use crate::{Result, error::refuse, field::Field, sql::Binds};

#[derive(Clone, Debug, PartialEq)]
pub enum Dimension {
    /// `source`, `region`, `event_type` or `severity`.
    Column(&'static str),
    Time(TimeUnit),
    /// A map cell of this many degrees.
    Cell(f64),
    Field(Field),
}

impl Dimension {
    /// The names that are not payload fields.
    pub const NAMES: [&str; 11] = [
        "source",
        "region",
        "event_type",
        "severity",
        "hour",
        "day",
        "week",
        "month",
        "quarter",
        "year",
        "cell",
    ];

    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Some(size) = text.strip_prefix("cell:") {
            return match size.trim().parse() {
                Ok(degrees) if (0.001..=90.0).contains(&degrees) => Ok(Self::Cell(degrees)),
                _ => refuse!(
                    "a cell is from 0.001 to 90 degrees wide, as in cell:0.5; not `{text:.64}`"
                ),
            };
        }
        Ok(match Self::NAMES.into_iter().find(|name| *name == text) {
            Some("hour") => Self::Time(TimeUnit::Hour),
            Some("day") => Self::Time(TimeUnit::Day),
            Some("week") => Self::Time(TimeUnit::Week),
            Some("month") => Self::Time(TimeUnit::Month),
            Some("quarter") => Self::Time(TimeUnit::Quarter),
            Some("year") => Self::Time(TimeUnit::Year),
            Some("cell") => Self::Cell(1.0),
            Some(column) => Self::Column(column),
            None => Self::Field(Field::parse(text)?),
        })
    }

    pub fn field(&self) -> Option<&Field> {
        if let Self::Field(field) = self { Some(field) } else { None }
    }

    pub(super) fn unit(&self) -> Option<TimeUnit> {
        if let Self::Time(unit) = self { Some(*unit) } else { None }
    }

    /// Its key. `bucket` is the number of a row's time bucket.
    pub(super) fn sql(&self, bucket: &str, binds: &mut Binds) -> String {
        match self {
            Self::Column(column) => (*column).into(),
            Self::Time(_) => bucket.into(),
            Self::Cell(degrees) => {
                // In decimals, since 0.3 / 0.1 is just under 3 in floating point. The north pole
                // joins the cell below it, and longitude 180 is -180.
                let size = format!("{}::numeric", binds.add(degrees));
                let corner =
                    |value: &str| format!("trim_scale(floor({value}::numeric / {size}) * {size})");
                let south = corner("(CASE lat WHEN 90 THEN 89.9999 ELSE lat END)");
                let west = corner("(CASE lon WHEN 180 THEN -180 ELSE lon END)");
                format!("({south} || ',' || {west}) COLLATE \"C\"")
            }
            Self::Field(field) => field.sql(binds).value(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    #[default]
    Count,
    Distinct,
    Sum,
    Avg,
    Min,
    Max,
    P50,
    P95,
}

impl Metric {
    pub fn needs_numbers(self) -> bool {
        !matches!(self, Self::Count | Self::Distinct)
    }

    /// Its value over no events.
    pub(super) fn of_nothing(self) -> Option<f64> {
        matches!(self, Self::Count | Self::Distinct | Self::Sum).then_some(0.0)
    }

    /// The aggregate over the column `measured`.
    pub(super) fn sql(self) -> &'static str {
        match self {
            Self::Count => "count(measured)",
            Self::Distinct => "count(DISTINCT measured)",
            Self::Sum => "sum(measured)",
            Self::Avg => "avg(measured)",
            Self::Min => "min(measured)",
            Self::Max => "max(measured)",
            Self::P50 => "percentile_cont(0.5) WITHIN GROUP (ORDER BY measured)",
            Self::P95 => "percentile_cont(0.95) WITHIN GROUP (ORDER BY measured)",
        }
    }
}
