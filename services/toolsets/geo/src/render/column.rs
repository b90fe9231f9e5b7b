//! The columns of an event, as every output format shows them.

use std::borrow::Cow;

use geomcp_geo::{row::Event, time::Time};
use uuid::Uuid;

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Id,
    Title,
    Url,
    Source,
    ExternalId,
    Region,
    EventType,
    Severity,
    OccurredAt,
    EndsAt,
    Lat,
    Lon,
}

pub enum Cell<'a> {
    Text(&'a str),
    /// Text in parts, none of which needs escaping but the first.
    Composed(&'a str, [&'a str; 2]),
    /// An id after a prefix that needs no escaping.
    Id(&'static str, Uuid),
    Time(Time),
    Number(f64),
}

impl Column {
    pub const ALL: [(Self, &str); 12] = [
        (Self::Id, "id"),
        (Self::Title, "title"),
        (Self::Url, "url"),
        (Self::Source, "source"),
        (Self::ExternalId, "external_id"),
        (Self::Region, "region"),
        (Self::EventType, "event_type"),
        (Self::Severity, "severity"),
        (Self::OccurredAt, "occurred_at"),
        (Self::EndsAt, "ends_at"),
        (Self::Lat, "lat"),
        (Self::Lon, "lon"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|(_, known)| *known == name).map(|(column, _)| column)
    }

    #[inline(always)]
    pub fn of<'a>(self, event: &Event<'a>) -> Option<Cell<'a>> {
        Some(match self {
            Self::Id => Cell::Id("", event.id),
            Self::Title => match (event.title, event.region) {
                (Some(title), _) => Cell::Text(title),
                (None, Some(region)) => Cell::Composed(event.event_type, [" in ", region]),
                (None, None) => Cell::Composed(event.event_type, [" event", ""]),
            },
            Self::Url => event.url.map_or(Cell::Id("geo://events/", event.id), Cell::Text),
            Self::Source => Cell::Text(event.source),
            Self::ExternalId => Cell::Text(event.external_id?),
            Self::Region => Cell::Text(event.region?),
            Self::EventType => Cell::Text(event.event_type),
            Self::Severity => Cell::Text(event.severity.as_str()),
            Self::OccurredAt => Cell::Time(event.occurred_at),
            Self::EndsAt => Cell::Time(event.ends_at?),
            Self::Lat => Cell::Number(event.point?.lat),
            Self::Lon => Cell::Number(event.point?.lon),
        })
    }
}

impl<'a> Cell<'a> {
    /// The cell, if it is text that a user may have written.
    pub fn text(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::Text(text) => Some(Cow::Borrowed(text)),
            Self::Composed(first, [second, third]) => Some([*first, second, third].concat().into()),
            _ => None,
        }
    }

    /// Appends the cell with no quotes or escapes.
    #[inline]
    pub fn write_plain(&self, out: &mut Vec<u8>) {
        match self {
            Self::Id(prefix, id) => {
                out.extend_from_slice(prefix.as_bytes());
                out.extend_from_slice(
                    id.hyphenated().encode_lower(&mut Uuid::encode_buffer()).as_bytes(),
                );
            }
            Self::Time(time) => time.write(out),
            Self::Number(number) => super::json::write_value(number, out),
            _ => out.extend_from_slice(self.text().unwrap_or_default().as_bytes()),
        }
    }
}

pub fn title<'a>(event: &Event<'a>) -> Cow<'a, str> {
    Column::Title.of(event).and_then(|cell| cell.text()).unwrap_or_default()
}
