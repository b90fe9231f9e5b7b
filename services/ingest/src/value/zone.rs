//! Time zones as offsets, abbreviations and IANA names.

use jiff::tz::{Offset, TimeZone};

use super::{leading_digits, leading_letters};

/// Only those with one meaning: CST, IST and BST have several.
#[rustfmt::skip]
const ABBREVIATIONS: [(&str, i8); 18] = [
    ("Z", 0), ("UTC", 0), ("GMT", 0), ("0", 0), ("EST", -5), ("EDT", -4), ("MST", -7), ("MDT", -6),
    ("PST", -8), ("PDT", -7), ("AKST", -9), ("AKDT", -8), ("HST", -10), ("CET", 1), ("CEST", 2),
    ("EET", 2), ("EEST", 3), ("JST", 9),
];

/// Reads `Z`, `+05:30`, `-0800`, `PST`, `PST-8` (which is UTC-8) or `Europe/Rome`.
pub fn parse(text: &str) -> Option<TimeZone> {
    let known = ABBREVIATIONS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    if let Some(&(_, hours)) = known {
        return Some(TimeZone::fixed(Offset::constant(hours)));
    }
    // In `+02:00[Europe/Rome]` and `-0800 (PST)` the offset says all.
    let before_name = text.split(['[', '(']).next()?.trim_end();
    match offset(leading_letters(before_name).1.trim_start()) {
        Some(offset) => Some(TimeZone::fixed(offset)),
        None => text.contains('/').then(|| TimeZone::get(text).ok())?,
    }
}

fn offset(text: &str) -> Option<Offset> {
    let sign = if text.starts_with('+') { 1 } else { -1 };
    let (hours, minutes) = match leading_digits(text.strip_prefix(['+', '-', '−'])?) {
        (digits, "") if digits.len() == 4 => digits.split_at(2),
        (hours, "") => (hours, "0"),
        (hours, rest) => (hours, rest.strip_prefix(':')?),
    };
    let hours = hours.parse::<u8>().ok().filter(|hours| *hours <= 14)?;
    let minutes = minutes.parse::<u8>().ok().filter(|minutes| *minutes < 60)?;
    Offset::from_seconds(sign * (i32::from(hours) * 3600 + i32::from(minutes) * 60)).ok()
}
