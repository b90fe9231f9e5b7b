//! An event as read, borrowed from its row.

use sqlx::{Row, postgres::PgRow};
use uuid::Uuid;

use crate::{
    Result,
    event::{Point, Severity},
    time::Time,
};

/// What [`Event::read`] expects. Sending the enum would cost Postgres a catalog lookup for each
/// row, so it goes as whether it is critical, and as null for info.
pub(crate) const COLUMNS: &str = "\
    id, occurred_at, CASE WHEN severity <> 'info' THEN severity = 'critical' END, source, event_type, \
    payload, region, external_id, ends_at, lat, lon, title, url";
/// The index of a column that follows [`COLUMNS`].
pub(crate) const EXTRA_COLUMN: usize = 13;

pub struct Event<'a> {
    pub id: Uuid,
    pub occurred_at: Time,
    pub severity: Severity,
    pub source: &'a str,
    pub event_type: &'a str,
    /// A JSON object as its writer spelt it, line breaks included.
    pub payload: &'a str,
    pub region: Option<&'a str>,
    pub external_id: Option<&'a str>,
    pub ends_at: Option<Time>,
    pub point: Option<Point>,
    pub title: Option<&'a str>,
    pub url: Option<&'a str>,
}

impl<'a> Event<'a> {
    pub fn read(row: &'a PgRow) -> Result<Self> {
        let point = match row.try_get_unchecked(9)? {
            Some(lat) => Some(Point { lat, lon: row.try_get_unchecked(10)? }),
            None => None,
        };
        let is_filled = |text: &&str| !text.trim().is_empty();
        Ok(Self {
            id: row.try_get_unchecked(0)?,
            occurred_at: row.try_get_unchecked(1)?,
            severity: match row.try_get_unchecked(2)? {
                Some(true) => Severity::Critical,
                Some(false) => Severity::Warning,
                None => Severity::Info,
            },
            source: row.try_get_unchecked(3)?,
            event_type: row.try_get_unchecked(4)?,
            payload: row.try_get_unchecked(5)?,
            region: row.try_get_unchecked(6)?,
            external_id: row.try_get_unchecked(7)?,
            ends_at: row.try_get_unchecked(8)?,
            point,
            title: row.try_get_unchecked::<Option<_>, _>(11)?.filter(is_filled),
            url: row.try_get_unchecked::<Option<_>, _>(12)?.filter(is_filled),
        })
    }
}

/// Where the events of one page go as they arrive.
pub trait Sink: Send {
    /// Takes the event unless the page is full. An empty page takes any event.
    fn push(&mut self, event: &Event) -> bool;
    fn clear(&mut self);
}
