//! Coordinates, in a cell each or together in one.

use serde::Deserialize;
use serde_json::Value;

use super::{number::Numeral, shape};

#[derive(Clone, Copy)]
pub enum Axis {
    Lat,
    Lon,
}

/// Reads `-12.5`, `-12,5` or `12.5° S`. The range is not checked.
pub fn degrees(text: &str, axis: Axis) -> Option<f64> {
    let (positive, negative) = match axis {
        Axis::Lat => (['N', 'n'], ['S', 's']),
        Axis::Lon => (['E', 'e'], ['W', 'w']),
    };
    let (number, sign) = match (text.strip_suffix(positive), text.strip_suffix(negative)) {
        (Some(number), _) => (number, Some(1.0)),
        (_, Some(number)) => (number, Some(-1.0)),
        _ => (text, None),
    };
    let value = Numeral::parse(number.trim_end_matches([' ', '°']))?.small_value()?;
    sign.map_or(Some(value), |sign| (value >= 0.0).then_some(sign * value))
}

/// The latitude and longitude of `(lat, lon)`, `POINT(lon lat)`, a GeoJSON geometry or an object
/// with `lat` and `lon`. A bare JSON array is not read, since both orders are common.
pub fn location(text: &str) -> Option<(f64, f64)> {
    if text.starts_with('{') {
        return shape::representative_point(text).or_else(|| named_pair(text));
    }
    let (lat, lon) = match text.split_at_checked(5) {
        Some((word, rest)) if word.eq_ignore_ascii_case("point") => {
            let (lon, lat) = unbracketed(rest).split_once(' ')?;
            (lat, lon)
        }
        _ => {
            let pair = unbracketed(text);
            // A bare comma between whole numbers is more likely a decimal one.
            let bare = || pair.split_once(',').filter(|_| pair.contains('.'));
            pair.split_once(';').or_else(|| pair.split_once(", ")).or_else(bare)?
        }
    };
    Some((degrees(lat.trim(), Axis::Lat)?, degrees(lon.trim(), Axis::Lon)?))
}

fn unbracketed(text: &str) -> &str {
    text.trim_matches(['(', ')', ' '])
}

fn named_pair(json: &str) -> Option<(f64, f64)> {
    #[derive(Deserialize)]
    struct Pair {
        #[serde(alias = "latitude")]
        lat: Value,
        #[serde(alias = "longitude", alias = "lng")]
        lon: Value,
    }
    let read = |value: Value, axis| value.as_f64().or_else(|| degrees(value.as_str()?, axis));
    let pair: Pair = serde_json::from_str(json).ok()?;
    Some((read(pair.lat, Axis::Lat)?, read(pair.lon, Axis::Lon)?))
}
