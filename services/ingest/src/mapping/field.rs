use serde::{Deserialize, Serialize};

/// What a mapping can fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    #[serde(alias = "id")]
    ExternalId,
    #[serde(alias = "date")]
    OccurredAt,
    /// Completes an `occurred_at` that is only a date.
    TimeOfDay,
    /// For the times that name none.
    Timezone,
    EndsAt,
    #[serde(alias = "updated")]
    RevisedAt,
    #[serde(alias = "latitude")]
    Lat,
    #[serde(alias = "longitude")]
    Lon,
    /// Both coordinates, or a shape.
    Location,
    #[serde(alias = "country")]
    Region,
    #[serde(alias = "type")]
    EventType,
    Severity,
    Title,
    Url,
}

impl Field {
    pub const TIMES: [Self; 3] = [Self::OccurredAt, Self::EndsAt, Self::RevisedAt];

    /// Whether the event carries the whole value, so that the payload need not.
    pub fn replaces_its_column(self) -> bool {
        !matches!(self, Self::TimeOfDay | Self::Timezone | Self::RevisedAt | Self::Severity)
    }
}

impl std::fmt::Display for Field {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}
