//! How a file's columns become an event. The known feeds in `feeds/` and a user's own mapping
//! have the same form.

mod field;
mod input;
mod options;
mod scale;

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

pub use field::Field;
pub use input::{Input, Inputs, Piece};
pub use scale::Scale;

use crate::{
    read::{Columns, Sought, loose_name},
    value::{number::Mark, time::DateOrder},
};

static KNOWN_FEEDS: LazyLock<[Mapping; 6]> = LazyLock::new(|| {
    [
        include_str!("../../feeds/usgs-csv.toml"),
        include_str!("../../feeds/usgs-geojson.toml"),
        include_str!("../../feeds/fdsn.toml"),
        include_str!("../../feeds/nws.toml"),
        include_str!("../../feeds/firms.toml"),
        include_str!("../../feeds/noaa-storms.toml"),
    ]
    .map(built_in)
});

pub static COMMON_NAMES: LazyLock<Mapping> =
    LazyLock::new(|| built_in(include_str!("../../feeds/common.toml")));

fn built_in(text: &str) -> Mapping {
    toml::from_str(text).expect("the built-in mappings parse")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EpochUnit {
    Seconds,
    Milliseconds,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mapping {
    pub source: Option<String>,
    /// The columns that a file of this feed has.
    pub recognize: Vec<String>,
    pub fields: BTreeMap<Field, Inputs>,
    /// Values for the rows that give a field none.
    pub defaults: BTreeMap<Field, String>,
    pub severity: Option<Scale>,
    pub date_order: Option<DateOrder>,
    pub decimal: Option<Mark>,
    pub epoch: Option<EpochUnit>,
    /// Columns that stay text, whatever they look like.
    pub text: Vec<String>,
    /// Payload names that keep capitals.
    pub spellings: Vec<String>,
    /// Payload names by column.
    pub rename: BTreeMap<String, String>,
    /// Zones by the name that the `timezone` field gives.
    pub zones: BTreeMap<String, String>,
}

impl Mapping {
    pub fn of_known_feed(columns: &Columns) -> Option<&'static Self> {
        KNOWN_FEEDS.iter().find(|feed| feed.recognizes(columns))
    }

    pub fn recognizes(&self, columns: &Columns) -> bool {
        !self.recognize.is_empty() && self.recognize.iter().all(|name| columns.find(name).is_some())
    }

    pub fn sought(&self) -> Sought {
        let mappings = KNOWN_FEEDS.iter().chain([&*COMMON_NAMES, self]);
        let paths = self.column_names().filter(|name| name.contains('.'));
        Sought {
            names: mappings.flat_map(Self::column_names).map(loose_name).collect(),
            paths: paths.map(String::from).collect(),
        }
    }

    fn column_names(&self) -> impl Iterator<Item = &str> {
        self.fields.values().flat_map(Inputs::as_slice).flat_map(Input::column_names)
    }

    /// This mapping, with `base` for whatever it leaves unsaid.
    pub fn over(&self, base: &Self) -> Self {
        let (own, mut merged) = (self.clone(), base.clone());
        // Coordinates come either apart or together, and a choice of one way replaces the other.
        for field in own.fields.keys() {
            match field {
                Field::Lat | Field::Lon => {
                    merged.fields.retain(|field, _| *field != Field::Location)
                }
                Field::Location => {
                    merged.fields.retain(|field, _| !matches!(field, Field::Lat | Field::Lon))
                }
                _ => {}
            }
        }
        merged.fields.extend(own.fields);
        merged.defaults.extend(own.defaults);
        merged.text.extend(own.text);
        merged.spellings.extend(own.spellings);
        merged.rename.extend(own.rename);
        merged.zones.extend(own.zones);
        Self {
            source: own.source.or(merged.source),
            severity: own.severity.or(merged.severity),
            date_order: own.date_order.or(merged.date_order),
            decimal: own.decimal.or(merged.decimal),
            epoch: own.epoch.or(merged.epoch),
            ..merged
        }
    }
}
