//! Countries, by code, by name and by coordinates.

use std::{fmt, sync::LazyLock};

use celes::Country;
use country_boundaries::{BOUNDARIES_ODBL_360X180, CountryBoundaries, LatLon};
use serde::Serialize;

use crate::event::Point;

static BOUNDARIES: LazyLock<CountryBoundaries> = LazyLock::new(|| {
    CountryBoundaries::from_reader(BOUNDARIES_ODBL_360X180).expect("the bundled boundaries parse")
});

/// An ISO 3166-1 alpha-2 code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Region(&'static str);

impl Region {
    /// Reads an alpha-2 code, an alpha-3 code or an English name, in any case.
    pub fn parse(text: &str) -> Option<Self> {
        let letters: String = text.chars().filter(|c| c.is_alphabetic()).collect();
        letters.parse::<Country>().ok().map(|country| Self(country.alpha2))
    }

    /// The country that holds a point; the open sea has none.
    pub fn at(point: Point) -> Option<Self> {
        let position = LatLon::new(point.lat, point.lon).ok()?;
        // Areas come smallest first. Subdivisions (US-CA) and reserved codes (IC) are passed over.
        let areas = BOUNDARIES.ids(position);
        let country = areas.into_iter().find_map(|area| Country::from_alpha2(area).ok())?;
        Some(Self(country.alpha2))
    }

    pub fn code(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}
