//! The event model. The limits repeat the table's constraints, so a row can be refused by itself
//! instead of failing its batch.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::region::Region;

pub const MAX_SOURCE_BYTES: usize = 64;
pub const MAX_EXTERNAL_ID_BYTES: usize = 512;
pub const MAX_EVENT_TYPE_BYTES: usize = 256;
pub const MAX_TITLE_BYTES: usize = 2048;
pub const MAX_URL_BYTES: usize = 2048;
pub const MAX_PAYLOAD_BYTES: usize = 128 * 1024;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "public.severity", rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Info,
    Warning,
    Critical,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::Info, Self::Warning, Self::Critical];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Critical => "critical",
        }
    }
}

/// A place on Earth, in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Point {
    pub lat: f64,
    pub lon: f64,
}

impl Point {
    pub fn new(lat: f64, lon: f64) -> Option<Self> {
        (lat.abs() <= 90.0 && lon.abs() <= 180.0).then_some(Self { lat, lon })
    }
}

/// An event on its way into a source.
#[derive(Clone, Debug, Serialize)]
pub struct NewEvent {
    pub external_id: String,
    pub region: Option<Region>,
    pub event_type: String,
    pub severity: Severity,
    pub occurred_at: Timestamp,
    pub ends_at: Option<Timestamp>,
    pub revised_at: Option<Timestamp>,
    #[serde(flatten)]
    pub point: Option<Point>,
    pub title: Option<String>,
    pub url: Option<String>,
    /// A JSON object.
    pub payload: Box<serde_json::value::RawValue>,
}
