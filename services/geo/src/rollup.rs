//! Counting from rollups. A span is covered by whole months, then days, then hours, and by events
//! themselves at its ragged ends, so every count is exact.

use jiff::{ToSpan, tz::TimeZone};

use crate::{
    sql::Binds,
    time::{HOUR, Span, Time},
};

/// The labels, besides the source, that a count must be split or filtered by.
#[derive(Clone, Copy)]
pub struct Split {
    pub by_region: bool,
    pub by_type: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Grain {
    Month = 3,
    Day = 2,
    Hour = 1,
    QuarterHour = 0,
}

impl Grain {
    fn floor(self, time: Time) -> Time {
        let length = match self {
            Self::Month => return month_start(time, 0),
            Self::Day => 24 * HOUR,
            Self::Hour => HOUR,
            Self::QuarterHour => HOUR / 4,
        };
        time.plus(-time.micros().rem_euclid(length))
    }

    fn ceil(self, time: Time) -> Time {
        match self {
            _ if self.floor(time) == time => time,
            Self::Month => month_start(time, 1),
            Self::Day => self.floor(time).plus(24 * HOUR),
            Self::Hour => self.floor(time).plus(HOUR),
            Self::QuarterHour => self.floor(time).plus(HOUR / 4),
        }
    }
}

fn month_start(time: Time, months_on: i32) -> Time {
    let first = time.utc().date().first_of_month().saturating_add(months_on.months());
    TimeZone::UTC.to_timestamp(first.into()).map_or(Time::MAX, Into::into)
}

impl Split {
    fn grains(self) -> &'static [Grain] {
        let all = &[Grain::Month, Grain::Day, Grain::Hour, Grain::QuarterHour];
        if self.by_region || self.by_type { &all[..3] } else { all }
    }

    /// As in the view `geo_rollup_layers`. Unsplit counts come from the layers by type.
    fn layer(self, grain: Grain) -> i16 {
        match (self.by_region, self.by_type) {
            _ if grain == Grain::QuarterHour => 0,
            (false, _) => 10 + grain as i16,
            (true, false) => 20 + grain as i16,
            (true, true) => 30 + grain as i16,
        }
    }

    /// The layer that holds all-time counts in the fewest rows.
    pub fn coarsest_layer(self) -> i16 {
        self.layer(Grain::Month)
    }
}

/// Rollup rows and events that together count each event of some spans once.
pub struct Cover {
    split: Split,
    /// In order of time. Those with no grain are read from the events.
    pieces: Vec<(Option<Grain>, Span)>,
}

impl Cover {
    /// No rollup row reaches across two of the spans, so its start tells which one it is in.
    pub fn new(split: Split, spans: impl IntoIterator<Item = Span>) -> Self {
        let mut cover = Self { split, pieces: Vec::new() };
        spans.into_iter().for_each(|span| cover.add(span, split.grains()));
        cover
    }

    fn add(&mut self, span: Span, grains: &[Grain]) {
        if span.is_empty() {
            return;
        }
        let Some((&grain, finer)) = grains.split_first() else { return self.push(None, span) };
        let whole = Span { start: grain.ceil(span.start), end: grain.floor(span.end) };
        if whole.is_empty() {
            return self.add(span, finer);
        }
        self.add(Span { end: whole.start, ..span }, finer);
        self.push(Some(grain), whole);
        self.add(Span { start: whole.end, ..span }, finer);
    }

    fn push(&mut self, grain: Option<Grain>, span: Span) {
        match self.pieces.last_mut() {
            Some((same, last)) if *same == grain && last.end == span.start => last.end = span.end,
            _ => self.pieces.push((grain, span)),
        }
    }

    /// A subquery of `occurred_at`, the three labels and a count for each severity.
    /// `labels` is a condition on the labels.
    pub fn sql(&self, labels: &str, binds: &mut Binds) -> String {
        format!("({} UNION ALL {})", self.rollups(labels, binds), self.ends(labels, binds))
    }

    // `OFFSET 0` makes each piece one index range scan, whatever the statistics say.
    fn rollups(&self, labels: &str, binds: &mut Binds) -> String {
        let layers = self.pieces.iter().filter_map(|(grain, _)| Some(self.split.layer((*grain)?)));
        let layers = binds.add(layers.collect::<Vec<_>>());
        format!(
            "SELECT counts.* FROM unnest({layers}, {}) AS piece (layer, start, stop), LATERAL (
                SELECT starts_at AS occurred_at, source, nullif(region, '') AS region, event_type,
                       info, warning, critical
                FROM geo_rollups
                WHERE layer = piece.layer AND starts_at >= start AND starts_at < stop AND {labels}
                OFFSET 0) AS counts",
            self.bounds(true, binds),
        )
    }

    fn ends(&self, labels: &str, binds: &mut Binds) -> String {
        format!(
            "SELECT events.* FROM unnest({}) AS piece (start, stop), LATERAL (
                SELECT occurred_at, source, region, event_type, (severity = 'info')::int::int8,
                       (severity = 'warning')::int::int8, (severity = 'critical')::int::int8
                FROM geo_events WHERE occurred_at >= start AND occurred_at < stop AND {labels}
                OFFSET 0) AS events",
            self.bounds(false, binds),
        )
    }

    fn bounds(&self, of_rollups: bool, binds: &mut Binds) -> String {
        let pieces = self.pieces.iter().filter(|(grain, _)| grain.is_some() == of_rollups);
        let (starts, ends): (Vec<_>, Vec<_>) =
            pieces.map(|(_, span)| (span.start, span.end)).unzip();
        format!("{}, {}", binds.add(starts), binds.add(ends))
    }
}
