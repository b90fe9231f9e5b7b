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
        let respelled = mapping.spellings.iter().find(|spelling| spelling.to_lowercase() == *name);
        let key = renamed.map(|(_, key)| key).or(respelled).unwrap_or(name).replace('\0', "");
        let order = self.order(index)?;
        let mut kind = self.kind(index);
        if let (Kind::Time, None, Some(date)) = (kind, order, &profile.order.ambiguous) {
            self.note(index, format!("{date} may have day or month first, so the column stays text; --date-order settles it"));
            kind = Kind::Text;
        }
        let mut decimal = Mark::Point;
        if kind == Kind::Number {
            decimal = self.decimal(index)?;
            if let Some(number) = &profile.abbreviated {
                self.note(
                    index,
                    format!(
                        "K, M and B, as in {number}, were read as thousands, millions and billions"
                    ),
                );
            }
            if !self.is_table()
                && profile.json_numbers < profile.numbers
                && !self.is_coordinate(index)
            {
                self.note(index, "numbers in quotes were read as numbers".into());
            }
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
        let names_things = [Field::ExternalId, Field::EventType, Field::Title, Field::Location];
        let is_text = self.plan.mapping.text.iter().any(|name| self.is_named(index, name));
        // In a table a stray word does not turn a column to text. JSON had the choice of a number.
        let is_numeric = profile.numbers == profile.values
            || profile.numbers * 2 >= profile.values
                && (self.is_table() || profile.json_numbers > 0);
        match profile.values {
            _ if is_text || self.is_all_of(&names_things, index) => Kind::Text,
            _ if is_numeric && profile.codes == 0 => Kind::Number,
            values if profile.booleans == values => Kind::Boolean,
            // Version numbers look like dates with two-digit years.
            values if profile.dates == values && profile.short_year.is_none() => Kind::Time,
            _ => Kind::Text,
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
