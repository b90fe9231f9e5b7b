//! The first pass over a file: what each column holds. Whether `1,234` or `01/02/2024` can be read
//! often depends on a row far below it.

use std::fmt;

use geomcp_geo::region::Region;
use jiff::civil::Time;

use crate::{
    read::{Cell, Row},
    value::{
        self,
        number::{self, Form, Mark, Numeral},
        place, quoted,
        time::{Day, Written},
        zone,
    },
};

/// Epoch times from here on are milliseconds: as seconds they would be past the year 5000.
pub const LEAST_EPOCH_MILLISECONDS: f64 = 1e11;

/// The years 1970 to 2099, as spreadsheets count days.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 25_569.0..73_051.0;

/// A value that a message can point to.
#[derive(Clone)]
pub struct Sighting {
    row: u64,
    value: String,
}

impl Sighting {
    pub fn new(row: u64, text: &str) -> Self {
        Self { row, value: quoted(text) }
    }
}

impl fmt::Display for Sighting {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} in row {}", self.value, self.row)
    }
}

/// The first values that show one of two readings, and the first that could be either.
#[derive(Clone, Default)]
pub struct Evidence {
    pub for_first: Option<Sighting>,
    pub for_second: Option<Sighting>,
    pub ambiguous: Option<Sighting>,
}

#[derive(Clone, Default)]
pub struct Profile {
    /// Those that are neither blank nor a placeholder.
    pub values: u64,
    pub numbers: u64,
    pub json_numbers: u64,
    pub codes: u64,
    pub booleans: u64,
    pub dates: u64,
    /// Whether any date has a time other than 00:00.
    pub has_times_of_day: bool,
    pub has_locations: bool,
    pub has_other_than_countries: bool,
    pub largest_number: f64,
    pub abbreviated: Option<Sighting>,
    /// A number with a unit or a sign that is not read, such as `$5`, `5 km` or `(5)`.
    pub dressed_number: Option<Sighting>,
    pub has_words: bool,
    pub spreadsheet_days: u64,
    pub short_year: Option<Sighting>,
    /// A decimal point, or a decimal comma.
    pub decimal: Evidence,
    pub ambiguous_mark: Option<Mark>,
    /// Day first, or month first.
    pub order: Evidence,
}

#[derive(Default)]
pub struct Survey {
    pub rows: u64,
    pub profiles: Vec<Profile>,
}

impl Survey {
    pub fn add(&mut self, row: &Row) {
        self.rows += 1;
        let Ok(cells) = row.cells else { return };
        if self.profiles.len() < cells.len() {
            self.profiles.resize_with(cells.len(), Profile::default);
        }
        for (profile, cell) in self.profiles.iter_mut().zip(cells) {
            profile.add(row.number, cell);
        }
    }
}

impl Profile {
    fn add(&mut self, row: u64, cell: &Cell) {
        let text = cell.text();
        if value::is_blank(text) || value::is_placeholder(text) {
            return;
        }
        self.values += 1;
        if !self.has_other_than_countries {
            self.has_other_than_countries = Region::parse(text).is_none();
        }
        if let Some(numeral) = Numeral::parse(text) {
            self.add_number(row, cell, &numeral);
        } else if let Some(written) = Written::parse(text).filter(has_readable_zone) {
            self.add_date(row, text, &written);
        } else if value::boolean(text).is_some() {
            self.booleans += 1;
        } else {
            self.has_locations = self.has_locations || place::location(text).is_some();
            self.has_words = self.has_words || !number::is_dressed(text);
            self.dressed_number.get_or_insert_with(|| Sighting::new(row, text));
        }
    }

    fn add_number(&mut self, row: u64, cell: &Cell, numeral: &Numeral) {
        let sighting = || Sighting::new(row, cell.text());
        self.numbers += 1;
        if let Ok(number) = cell.text().parse::<f64>() {
            self.largest_number = self.largest_number.max(number.abs());
            self.spreadsheet_days += u64::from(SPREADSHEET_DAYS.contains(&number));
        }
        if numeral.abbreviated {
            self.abbreviated.get_or_insert_with(sighting);
        }
        match (cell, numeral.form) {
            (Cell::Json(_), _) => self.json_numbers += 1,
            (_, Form::Whole) => {}
            (_, Form::Code) => self.codes += 1,
            (_, Form::Shows(Mark::Point)) => {
                _ = self.decimal.for_first.get_or_insert_with(sighting)
            }
            (_, Form::Shows(Mark::Comma)) => {
                _ = self.decimal.for_second.get_or_insert_with(sighting)
            }
            (_, Form::Ambiguous(mark)) => {
                self.decimal.ambiguous.get_or_insert_with(sighting);
                self.ambiguous_mark.get_or_insert(mark);
            }
        }
    }

    fn add_date(&mut self, row: u64, text: &str, written: &Written) {
        let sighting = || Sighting::new(row, text);
        self.dates += 1;
        self.has_times_of_day |= written.clock.is_some_and(|clock| clock.time != Time::MIN);
        if written.short_year {
            self.short_year.get_or_insert_with(sighting);
        }
        let evidence = match written.day {
            Day::Ordered { mdy: None, .. } => &mut self.order.for_first,
            Day::Ordered { dmy: None, .. } => &mut self.order.for_second,
            Day::Ordered { dmy, mdy } if dmy != mdy => &mut self.order.ambiguous,
            _ => return,
        };
        evidence.get_or_insert_with(sighting);
    }
}

fn has_readable_zone(written: &Written) -> bool {
    written.clock.is_none_or(|clock| clock.zone.is_empty() || zone::parse(clock.zone).is_some())
}
