//! Counting from rollups. A span is covered by whole months, then by ever shorter grains, and by
//! events themselves at its ragged ends, so every count is exact.

use jiff::{ToSpan, tz::TimeZone};

use crate::{
    event::Severity,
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
    FourHours = 4,
    Hour = 1,
    QuarterHour = 0,
}

impl Grain {
    /// A month has none.
    fn length(self) -> Option<i64> {
        match self {
            Self::Month => None,
            Self::Day => Some(24 * HOUR),
            Self::FourHours => Some(4 * HOUR),
            Self::Hour => Some(HOUR),
            Self::QuarterHour => Some(HOUR / 4),
        }
    }

    fn floor(self, time: Time) -> Time {
        match self.length() {
            Some(length) => time.plus(-time.micros().rem_euclid(length)),
            None => month_start(time, 0),
        }
    }

    fn ceil(self, time: Time) -> Time {
        match self.length() {
            _ if self.floor(time) == time => time,
            Some(length) => self.floor(time).plus(length),
            None => month_start(time, 1),
        }
    }

    /// The boundary with the least data between it and `time`. The future has next to none.
    fn nearest(self, time: Time, now: Time) -> Time {
        let (floor, ceil) = (self.floor(time), self.ceil(time));
        let ahead = ceil.min(now).micros() - time.micros();
        if ahead < time.micros() - floor.micros() { ceil } else { floor }
    }
}

fn month_start(time: Time, months_on: i32) -> Time {
    let first = time.utc().date().first_of_month().saturating_add(months_on.months());
    TimeZone::UTC.to_timestamp(first.into()).map_or(Time::MAX, Into::into)
}

impl Split {
    fn grains(self) -> &'static [Grain] {
        use Grain::*;
        match (self.by_region, self.by_type) {
            (false, _) => &[Month, Day, Hour, QuarterHour],
            (true, false) => &[Month, Day, FourHours, Hour, QuarterHour],
            // Quarter hours would take almost a row for each event.
            (true, true) => &[Month, Day, FourHours, Hour],
        }
    }

    /// As in the view `geo_rollup_layers`. Unsplit counts come mostly from the layers by type.
    fn layer(self, grain: Grain) -> i16 {
        match (self.by_region, self.by_type) {
            (false, false) if grain == Grain::QuarterHour => 0,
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
    pieces: Vec<Piece>,
}

struct Piece {
    /// None reads the events themselves.
    grain: Option<Grain>,
    span: Span,
    /// 1 to add its counts, -1 to take them away.
    sign: i64,
}

impl Cover {
    /// Covers each span from inside, so the time of a row tells which span it counts towards.
    pub fn within(split: Split, spans: impl IntoIterator<Item = Span>) -> Self {
        let mut cover = Self { split, pieces: Vec::new() };
        spans.into_iter().for_each(|span| cover.add_within(span, split.grains()));
        cover
    }

    /// Covers a span with about a third as many rows, by taking 23 hours as a day less an hour.
    /// Only sums mean anything.
    pub fn around(split: Split, span: Span) -> Self {
        let mut cover = Self { split, pieces: Vec::new() };
        cover.add_around(span.start, span.end, split.grains(), Time::now());
        cover
    }

    fn add_within(&mut self, span: Span, grains: &[Grain]) {
        let Some((&grain, finer)) = grains.split_first().filter(|_| !span.is_empty()) else {
            return self.push(None, span.start, span.end);
        };
        let whole = Span { start: grain.ceil(span.start), end: grain.floor(span.end) };
        if whole.is_empty() {
            return self.add_within(span, finer);
        }
        self.add_within(Span { end: whole.start, ..span }, finer);
        self.push(Some(grain), whole.start, whole.end);
        self.add_within(Span { start: whole.end, ..span }, finer);
    }

    fn add_around(&mut self, from: Time, to: Time, grains: &[Grain], now: Time) {
        let Some((&grain, finer)) = grains.split_first() else { return self.push(None, from, to) };
        let (start, end) = (grain.nearest(from, now), grain.nearest(to, now));
        if start == end {
            return self.add_around(from, to, finer, now);
        }
        self.add_around(from, start, finer, now);
        self.push(Some(grain), start, end);
        self.add_around(end, to, finer, now);
    }

    /// Going backwards subtracts.
    fn push(&mut self, grain: Option<Grain>, from: Time, to: Time) {
        let span = Span { start: from.min(to), end: from.max(to) };
        let sign = if from < to { 1 } else { -1 };
        match self.pieces.last_mut() {
            _ if span.is_empty() => {}
            Some(last) if (last.grain, last.sign, last.span.end) == (grain, sign, span.start) => {
                last.span.end = span.end;
            }
            _ => self.pieces.push(Piece { grain, span, sign }),
        }
    }

    /// A subquery of `occurred_at`, the three labels and a count for each severity.
    /// `labels` is a condition on the labels.
    pub fn sql(&self, labels: &str, binds: &mut Binds) -> String {
        format!("({} UNION ALL {})", self.rollups(labels, binds), self.ends(labels, binds))
    }

    // `OFFSET 0` makes each piece one index range scan, whatever the statistics say.
    fn rollups(&self, labels: &str, binds: &mut Binds) -> String {
        let layers = self.pieces.iter().filter_map(|piece| Some(self.split.layer(piece.grain?)));
        let layers = binds.add(layers.collect::<Vec<_>>());
        format!(
            "SELECT counts.* FROM unnest({layers}, {}) AS piece (layer, start, stop, sign), LATERAL (
                SELECT starts_at AS occurred_at, source, nullif(region, '') AS region, event_type,
                       sign * info AS info, sign * warning AS warning, sign * critical AS critical
                FROM geo_rollups
                WHERE layer = piece.layer AND starts_at >= start AND starts_at < stop AND {labels}
                OFFSET 0) AS counts",
            self.columns(true, binds),
        )
    }

    fn ends(&self, labels: &str, binds: &mut Binds) -> String {
        let [info, warning, critical] = Severity::ALL.map(|severity| {
            format!("CASE severity WHEN '{}' THEN sign ELSE 0 END", severity.as_str())
        });
        format!(
            "SELECT events.* FROM unnest({}) AS piece (start, stop, sign), LATERAL (
                SELECT occurred_at, source, region, event_type, {info}, {warning}, {critical}
                FROM geo_events WHERE occurred_at >= start AND occurred_at < stop AND {labels}
                OFFSET 0) AS events",
            self.columns(false, binds),
        )
    }

    fn columns(&self, of_rollups: bool, binds: &mut Binds) -> String {
        let pieces = self.pieces.iter().filter(|piece| piece.grain.is_some() == of_rollups);
        let (starts, ends, signs): (Vec<_>, Vec<_>, Vec<_>) =
            pieces.map(|piece| (piece.span.start, piece.span.end, piece.sign)).collect();
        format!("{}, {}, {}", binds.add(starts), binds.add(ends), binds.add(signs))
    }
}
