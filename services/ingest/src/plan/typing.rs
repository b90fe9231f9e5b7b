//! Each column's type, decimal mark and date order. What the file cannot settle is not guessed.

use super::Plan;
use crate::{
    Error,
    mapping::Field,
    read::{Format, Layout},
    survey::{Evidence, LEAST_EPOCH_MILLISECONDS, Profile},
    value::{number::Mark, quoted, time::DateOrder},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number,
    Boolean,
    Time,
}

pub struct Column {
    pub name: String,
    /// Its name in the payload, as a JSON string.
    pub key: String,
    pub kind: Kind,
    pub decimal: Mark,
    pub order: Option<DateOrder>,
    pub has_epoch_milliseconds: bool,
}

pub fn columns(
    plan: &mut Plan,
    layout: &Layout,
    profiles: &[Profile],
) -> Result<Vec<Column>, Error> {
    let mut typing = Typing { plan, layout, profiles, notes: Vec::new() };
    let columns =
        (0..profiles.len()).map(|index| typing.column(index)).collect::<Result<Vec<_>, _>>()?;
    let notes = typing.notes;
    plan.notes.extend(notes);
    for (index, column) in columns.iter().enumerate() {
        if columns[..index].iter().any(|other| other.key == column.key) {
            return Err(Error::invalid(format!("two columns would be named {}", column.key)));
        }
    }
    Ok(columns)
}

struct Typing<'a> {
    plan: &'a Plan,
    layout: &'a Layout,
    profiles: &'a [Profile],
    notes: Vec<String>,
}

impl Typing<'_> {
    fn column(&mut self, index: usize) -> Result<Column, Error> {
        let (mapping, profile) = (&self.plan.mapping, &self.profiles[index]);
        let name = &self.layout.columns.names()[index];
        let renamed = mapping.rename.iter().find(|(column, _)| self.is_named(index, column));
        let respelled = mapping.spellings.iter().find(|spelling| self.is_named(index, spelling));
        let key = renamed.map(|(_, key)| key).or(respelled).unwrap_or(name).replace('\0', "");
        let order = self.order(index)?;
        let mut kind = self.kind(index);
        if let (Kind::Time, None, Some(date)) = (kind, order, &profile.order.ambiguous) {
            self.note(index, format!("{date} may have day or month first, so the column stays text; --date-order settles it"));
            kind = Kind::Text;
        }
        let decimal = if kind == Kind::Number { self.decimal(index)? } else { Mark::Point };
        if let Some(surprise) = self.surprise(index, kind) {
            self.note(index, surprise);
        }
        Ok(Column {
            name: name.clone(),
            key: serde_json::Value::from(key).to_string(),
            kind,
            decimal,
            order,
            has_epoch_milliseconds: profile.largest_number >= LEAST_EPOCH_MILLISECONDS,
        })
    }

    fn kind(&self, index: usize) -> Kind {
        let profile = &self.profiles[index];

        // In a table a stray word does not turn a column to text. JSON had the choice of a number.
        let is_numeric = profile.numbers == profile.values
            || profile.numbers * 2 >= profile.values
                && (self.is_table() || profile.json_numbers > 0);
        match profile.values {
            0 => Kind::Text,
            _ if self.is_meant_as_text(index) => Kind::Text,
            _ if is_numeric && profile.codes == 0 => Kind::Number,
            values if profile.booleans == values => Kind::Boolean,
            // Version numbers look like dates with two-digit years.
            values if profile.dates == values && profile.short_year.is_none() => Kind::Time,
            _ => Kind::Text,
        }
    }

    /// Where a column's type may not be the one that its author had in mind.
    fn surprise(&self, index: usize, kind: Kind) -> Option<String> {
        let profile = &self.profiles[index];
        let name = &self.layout.columns.names()[index];
        let is_about_days =
            ["date", "day", "datum"].iter().any(|word| name.split('_').any(|part| part == *word));
        let is_quoted = !self.is_table() && profile.json_numbers < profile.numbers;
        match (kind, &profile.abbreviated, &profile.dressed_number) {
            _ if self.is_meant_as_text(index) || self.is_coordinate(index) => None,
            (Kind::Number, Some(number), _) => Some(format!(
                "K, M and B, as in {number}, were read as thousands, millions and billions"
            )),
            (Kind::Number, ..) if is_about_days && profile.spreadsheet_days == profile.numbers => {
                Some("its numbers may be a spreadsheet's dates, and stay numbers".into())
            }
            (Kind::Number, ..) if is_quoted => {
                Some("numbers in quotes were read as numbers".into())
            }
            (Kind::Text, _, Some(number)) if !profile.has_words => {
                Some(format!("{number} is not a plain number, so the column stays text"))
            }
            _ => None,
        }
    }

    fn order(&mut self, index: usize) -> Result<Option<DateOrder>, Error> {
        let profile = &self.profiles[index];
        let times = Field::TIMES.iter().flat_map(|field| self.plan.bindings(*field));
        let is_event_time = times.into_iter().any(|binding| binding.first_column() == index);
        if let (true, Some(date)) = (is_event_time, &profile.short_year) {
            self.note(index, format!("two-digit years, as in {date}, were read as 1969 to 2068"));
        }
        let order =
            self.plan.mapping.date_order.or(shown(&profile.order, DateOrder::Dmy, DateOrder::Mdy));
        let doubt = match &profile.order {
            _ if order.is_some() || !is_event_time => return Ok(order),
            Evidence { for_first: Some(dmy), for_second: Some(mdy), .. } => {
                format!("{dmy} has the day first and {mdy} the month")
            }
            Evidence { ambiguous: Some(date), .. } => format!("{date} may have day or month first"),
            _ => return Ok(None),
        };
        Err(self.refusal(index, format!("{doubt}; pass --date-order dmy or --date-order mdy")))
    }

    /// The column's own numbers decide, then the file's, and then English usage.
    fn decimal(&mut self, index: usize) -> Result<Mark, Error> {
        let profile = &self.profiles[index];
        let Some(number) = &profile.decimal.ambiguous else { return Ok(Mark::Point) };
        let own = self.marks_shown(index);
        let mut marks = own.clone();
        if own.is_empty() {
            let numeric =
                (0..self.profiles.len()).filter(|other| self.kind(*other) == Kind::Number);
            marks = numeric.flat_map(|other| self.marks_shown(other)).collect();
        }
        let has_semicolons = matches!(self.layout.format, Format::Table { separator: b';', .. });
        let mark = match (self.plan.mapping.decimal, marks.first()) {
            (Some(mark), _) => return Ok(mark),
            (_, Some(&mark))
                if self.is_coordinate(index) || marks.iter().all(|other| *other == mark) =>
            {
                mark
            }
            (_, None) if !has_semicolons => Mark::Point,
            _ => {
                let doubt = format!("the mark in {number} may be a decimal or a thousands mark");
                return Err(self
                    .refusal(index, format!("{doubt}; pass --decimal point or --decimal comma")));
            }
        };
        if own.is_empty() && profile.ambiguous_mark != Some(mark) {
            self.note(
                index,
                format!(
                    "the mark in {number} was read as a thousands mark; --decimal changes that"
                ),
            );
        }
        Ok(mark)
    }

    fn marks_shown(&self, index: usize) -> Vec<Mark> {
        let profile = &self.profiles[index];
        let marks = [
            profile.decimal.for_first.as_ref().map(|_| Mark::Point),
            profile.decimal.for_second.as_ref().map(|_| Mark::Comma),
            // No coordinate reaches a thousand.
            profile.ambiguous_mark.filter(|_| self.is_coordinate(index)),
        ];
        marks.into_iter().flatten().collect()
    }

    fn is_meant_as_text(&self, index: usize) -> bool {
        let names_things = [Field::ExternalId, Field::EventType, Field::Title, Field::Location];
        self.is_all_of(&names_things, index)
            || self.plan.mapping.text.iter().any(|name| self.is_named(index, name))
    }

    fn is_coordinate(&self, index: usize) -> bool {
        self.is_all_of(&[Field::Lat, Field::Lon], index)
    }

    /// Whether the column by itself gives one of the fields.
    fn is_all_of(&self, fields: &[Field], index: usize) -> bool {
        let mut bindings = fields.iter().flat_map(|field| self.plan.bindings(*field));
        bindings.any(|binding| !binding.is_template && binding.first_column() == index)
    }

    fn is_named(&self, index: usize, name: &str) -> bool {
        self.layout.columns.find(name) == Some(index)
    }

    fn is_table(&self) -> bool {
        matches!(self.layout.format, Format::Table { .. })
    }

    fn note(&mut self, index: usize, message: String) {
        self.notes.push(self.about(index, message));
    }

    fn refusal(&self, index: usize, message: String) -> Error {
        Error::Invalid(self.about(index, message))
    }

    fn about(&self, index: usize, message: String) -> String {
        format!("column {}: {message}", quoted(&self.layout.columns.names()[index]))
    }
}

/// The reading that the evidence shows, unless it shows both or neither.
fn shown<T>(evidence: &Evidence, first: T, second: T) -> Option<T> {
    match (&evidence.for_first, &evidence.for_second) {
        (Some(_), None) => Some(first),
        (None, Some(_)) => Some(second),
        _ => None,
    }
}
