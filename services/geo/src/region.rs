//! Countries, by code, by name and by coordinates.

use std::{fmt, sync::LazyLock};

use celes::Country;
use country_boundaries::{BOUNDARIES_ODBL_360X180, CountryBoundaries, LatLon};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::event::Point;

static BOUNDARIES: LazyLock<CountryBoundaries> = LazyLock::new(|| {
    CountryBoundaries::from_reader(BOUNDARIES_ODBL_360X180).expect("the bundled boundaries parse")
});

/// Names in common use that `celes` lacks.
const EVERYDAY_NAMES: &[(&str, &str)] = &[
    ("uk", "gb"),
    ("turkiye", "tr"),
    ("drc", "cd"),
    ("drcongo", "cd"),
    ("republicofthecongo", "cg"),
    ("uae", "ae"),
    ("easttimor", "tl"),
    ("northmacedonia", "mk"),
];

/// An ISO 3166-1 alpha-2 code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Region(&'static str);

impl Region {
    /// Reads an alpha-2 code, an alpha-3 code or an English name, in any case.
    pub fn parse(text: &str) -> Option<Self> {
        if text.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        // Decomposing parts accents from their letters, so they go with the punctuation.
        let letters = text.nfd().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase);
        let letters: String = letters.collect();
        let everyday = EVERYDAY_NAMES.iter().find(|(name, _)| *name == letters);
        let name = everyday.map_or(&*letters, |(_, code)| code);
        name.parse::<Country>().ok().map(|country| Self(country.alpha2))
    }

    /// The country that holds a point; the open sea has none.
    pub fn at(point: Point) -> Option<Self> {
        let position = LatLon::new(point.lat, point.lon).ok()?;
        // Areas come smallest first. Subdivisions (US-CA) and reserved codes (IC) are passed over.
        let areas = BOUNDARIES.ids(position);
        let country = areas.into_iter().find_map(|area| Country::from_alpha2(area).ok())?;
        Some(Self(country.alpha2))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Country::get_countries().into_iter().map(|country| Self(country.alpha2))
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

#[cfg(test)]
mod tests {
    use super::Region;

    #[test]
    fn everyday_names_are_known() {
        let names = "GB UK|GB Great Britain|GB United Kingdom|US U.S.A.|US united states|JP jpn|\
            TR Türkiye|TR Turkey|CI Côte d'Ivoire|CI Ivory Coast|KR South Korea|KP North Korea|\
            RU Russia|CZ Czech Republic|VN Viet Nam|TW Taiwan|IR Iran|SY Syria|LA Laos|MM Burma|\
            CD DR Congo|CD DRC|CD Democratic Republic of the Congo|CG Republic of the Congo|AE UAE|\
            AE United Arab Emirates|NL Netherlands|NL The Netherlands|PH Philippines|BO Bolivia|\
            VE Venezuela|TZ Tanzania|MD Moldova|CV Cape Verde|TL East Timor|SZ Swaziland|RE Réunion|\
            MK North Macedonia|PS Palestine|BN Brunei|FM Micronesia|VA Vatican|DO Dominican Republic|\
            BS Bahamas|GM Gambia|NE Niger|SD Sudan|CF Central African Republic|MH Marshall Islands|\
            KY Cayman Islands|VI U.S. Virgin Islands|VG British Virgin Islands|MO Macau|FO Faroe Islands|\
            BA Bosnia and Herzegovina|MP Northern Mariana Islands|KM Comoros|CK Cook Islands|FK Falkland Islands";
        let misread = |pair: &&str| Region::parse(&pair[3..]).map(Region::code) != Some(&pair[..2]);
        assert_eq!(names.split('|').filter(misread).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(Region::parse("California").or(Region::parse("US1")), None);
    }
}
