//! The ways people write numbers, times and places.

pub mod number;
pub mod place;
mod shape;
pub mod time;
pub mod zone;

/// Whether a cell holds nothing, whatever its column holds.
pub fn is_blank(text: &str) -> bool {
    matches!(text, "" | "--")
}

/// Whether a cell stands for a missing number, time or place. Among words it is a word: `NA` is
/// Namibia.
pub fn is_placeholder(text: &str) -> bool {
    const PLACEHOLDERS: [&str; 9] = ["-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"];
    PLACEHOLDERS.iter().any(|placeholder| placeholder.eq_ignore_ascii_case(text))
}

pub fn boolean(text: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(word, value)| word.eq_ignore_ascii_case(text).then_some(value))
}

/// A user's text as a message quotes it: short, and on one line.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let shown = text.chars().take(SHOWN).map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let more = if text.chars().nth(SHOWN).is_some() { "…" } else { "" };
    format!("`{}{more}`", shown.collect::<String>())
}

/// Splits off the ASCII digits at the start.
fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Splits off the ASCII letters at the start.
fn leading_letters(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count())
}
