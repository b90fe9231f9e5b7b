//! A row's times, from dates, clock times, zones and epoch numbers.

use jiff::{Timestamp, civil::Time, tz::TimeZone};

use super::{Conversion, Found};
use crate::{
    mapping::{EpochUnit, Field},
    survey::LEAST_EPOCH_MILLISECONDS,
    value::{
        time::{Clock, Day, Written},
        zone,
    },
};

/// Smaller numbers are more likely years or a spreadsheet's day counts than times before 1973.
const LEAST_EPOCH_SECONDS: f64 = 1e8;
/// From 0001-01-01 up to 9999-01-01, which is what the table holds.
const STORED_SECONDS: std::ops::Range<i64> = -62_135_596_800..253_370_764_800;
const UNKNOWN_ZONE: &str = "has no zone with one meaning, such as +01:00 or Europe/Rome";
const OUT_OF_RANGE: &str = "is outside the years 1 to 9998";

impl Conversion<'_> {
    pub(super) fn time(&mut self, field: Field) -> Result<Option<Timestamp>, String> {
        let Some(found) = self.take(field) else { return Ok(None) };
        let number = found.text.parse::<f64>().ok().filter(|number| number.is_finite());
        let is_declared_epoch = number.is_some() && self.plan.mapping.epoch.is_some();
        let instant = match (Written::parse(&found.text).filter(|_| !is_declared_epoch), number) {
            (Some(written), _) => self.instant(&found, &written)?,
            (None, Some(number)) => self.epoch(&found, number)?,
            (None, None) => {
                return Err(
                    self.fault(&found, "is not a date, such as 2024-01-31 or 2024-01-31T14:30Z")
                );
            }
        };
        match STORED_SECONDS.contains(&instant.as_microsecond().div_euclid(1_000_000)) {
            true => Ok(Some(instant)),
            false => Err(self.fault(&found, OUT_OF_RANGE)),
        }
    }

    fn instant(&mut self, found: &Found, written: &Written) -> Result<Timestamp, String> {
        let order = found
            .column
            .and_then(|index| self.plan.columns[index].order)
            .or(self.plan.mapping.date_order);
        let date = match (written.day.resolve(order), written.day, order) {
            (Some(date), ..) => date,
            (None, Day::Ordered { .. }, Some(_)) => {
                return Err(self.fault(found, "has day and month the other way round"));
            }
            _ => return Err(self.fault(found, "needs --date-order dmy or --date-order mdy")),
        };
        // Spreadsheets give a bare date the time 00:00.
        let is_bare_date = written.clock.is_none_or(|clock| clock.time == Time::MIN);
        let apart = if is_bare_date && found.field == Field::OccurredAt {
            self.take(Field::TimeOfDay)
        } else {
            None
        };
        let clock = match &apart {
            Some(apart) => self.clock(apart)?.or(written.clock),
            None => written.clock,
        };
        let zone_names = [clock, written.clock].map(|clock| clock.map_or("", |clock| clock.zone));
        let zone = match zone_names.into_iter().find(|name| !name.is_empty()) {
            Some(name) => self.zone(name).ok_or_else(|| self.fault(found, UNKNOWN_ZONE))?,
            None => self.zone_apart(found)?,
        };
        let local = date.to_datetime(clock.map_or(Time::MIN, |clock| clock.time));
        let candidates = zone.to_ambiguous_timestamp(local);
        if candidates.is_ambiguous() && clock.is_some() {
            self.remark(
                found,
                "times that a clock change skips or repeats were read with the offset before it",
            );
        }
        candidates.compatible().map_err(|_| self.fault(found, OUT_OF_RANGE))
    }

    fn clock<'f>(&mut self, found: &'f Found) -> Result<Option<Clock<'f>>, String> {
        let clock = Clock::parse(&found.text);
        if clock.is_none() {
            if found.text.starts_with(|c: char| c.is_ascii_digit()) {
                return Err(self.fault(found, "is not a time of day, such as 14:30 or 0935"));
            }
            self.remark(
                found,
                "where the time of day is in words, the event has the start of its day",
            );
        }
        Ok(clock)
    }

    fn zone_apart(&mut self, time: &Found) -> Result<TimeZone, String> {
        let Some(found) = self.take(Field::Timezone) else {
            self.remark(time, "times with no zone were read as UTC; --timezone changes that");
            return Ok(TimeZone::UTC);
        };
        self.zone(&found.text).ok_or_else(|| self.fault(&found, UNKNOWN_ZONE))
    }

    fn zone(&self, name: &str) -> Option<TimeZone> {
        zone::parse(self.plan.mapping.zones.get(name).map_or(name, String::as_str))
    }

    fn epoch(&self, found: &Found, number: f64) -> Result<Timestamp, String> {
        let among_milliseconds =
            found.column.is_some_and(|index| self.plan.columns[index].has_epoch_milliseconds);
        let is_rounded =
            found.text.split_once(['e', 'E']).is_some_and(|(digits, _)| digits.len() < 10);
        let unit = match self.plan.mapping.epoch {
            _ if is_rounded => {
                return Err(
                    self.fault(found, "is an epoch time that a spreadsheet may have rounded")
                );
            }
            Some(unit) => unit,
            None if number.abs() >= LEAST_EPOCH_MILLISECONDS => EpochUnit::Milliseconds,
            None if number.abs() >= LEAST_EPOCH_SECONDS && !among_milliseconds => {
                EpochUnit::Seconds
            }
            None => {
                return Err(self.fault(
                    found,
                    "is a number, not a date: save dates as text, or for epoch times pass --epoch seconds or --epoch milliseconds",
                ));
            }
        };
        let microseconds = number * if unit == EpochUnit::Seconds { 1e6 } else { 1e3 };
        let microseconds = microseconds.round() as i64;
        Some(microseconds)
            .filter(|microseconds| STORED_SECONDS.contains(&(microseconds / 1_000_000)))
            .and_then(|microseconds| Timestamp::from_microsecond(microseconds).ok())
            .ok_or_else(|| self.fault(found, OUT_OF_RANGE))
    }
}
