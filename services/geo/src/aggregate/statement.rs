//! The one statement of an aggregate, over rollups where they suffice and else over events.

use geomcp_db::Planning;
use sqlx::FromRow;

use super::{Aggregate, Dimension, buckets::Buckets};
use crate::{
    event::Severity,
    rollup::{Cover, Split},
    sql::{Binds, Statement, all_of},
    time::Span,
};

/// Longer keys are cut when shown, though not when grouped.
const KEY_CHARACTERS: usize = 500;

/// A group, with the totals of all groups.
#[derive(FromRow)]
pub struct GroupRow {
    /// JSON. A time bucket is its number, from 1.
    pub key: String,
    pub then_key: String,
    pub value: Option<f64>,
    pub previous: Option<f64>,
    pub events: i64,
    pub total: i64,
    pub previous_total: i64,
    pub measured_total: i64,
    pub groups: i64,
}

impl Aggregate {
    /// The `rows` groups with the largest values.
    pub(super) fn statement(
        &self,
        span: Span,
        buckets: Option<&Buckets>,
        rows: usize,
    ) -> Statement {
        let mut binds = Binds::default();
        let (is_current, time) = if self.compare {
            let is_current = format!("occurred_at >= {}", binds.add(span.start));
            let shift =
                format!("{}::interval", binds.add(format!("{} microseconds", span.length())));
            let time =
                format!("CASE WHEN {is_current} THEN occurred_at ELSE occurred_at + {shift} END");
            (is_current, time)
        } else {
            ("true".into(), "occurred_at".into())
        };
        let bucket =
            buckets.map(|buckets| format!("width_bucket({time}, {})", binds.add(&buckets.starts)));
        let bucket = bucket.unwrap_or_default();
        let [key, then_key] = [0, 1].map(|index| match self.dimensions.get(index) {
            Some(dimension) => dimension.sql(&bucket, &mut binds),
            None => "NULL::text".into(),
        });
        let (measured, value) = match &self.measured {
            None => ("NULL::text".into(), "sum(events)"),
            Some(Dimension::Field(field)) if self.metric.needs_numbers() => {
                (field.sql(&mut binds).number(), self.metric.sql())
            }
            Some(other) => (other.sql(&bucket, &mut binds), self.metric.sql()),
        };
        let source = if self.is_rolled_up() {
            self.rollups(span, buckets, &mut binds)
        } else {
            let mut filter = self.filter.clone();
            filter.span =
                Span { start: if self.compare { span.previous() } else { span }.start, ..span };
            format!(
                "(SELECT *, 1 AS events FROM geo_events WHERE {}) AS matches",
                filter.predicate(&mut binds)
            )
        };
        // Without it, each use of `measured` would parse the payload again.
        let fence = if self.measured.is_some() { "OFFSET 0" } else { "" };
        let shown = |key: &str| {
            format!(
                "CASE WHEN length({key}::text) > {KEY_CHARACTERS}
                      THEN to_json(left(to_json({key}) #>> '{{}}', {KEY_CHARACTERS}) || '...')::text
                      ELSE coalesce(to_json({key})::text, 'null') END"
            )
        };
        // Passing through numeric rounds a percentile's 6.2799999999999985 to 6.28.
        let text = format!(
            "SELECT {} AS key, {} AS then_key, value::numeric::float8, previous::numeric::float8,
                    events::int8, total::int8, previous_total::int8, measured_total::int8, groups
             FROM (
                SELECT *, sum(events) OVER () AS total, sum(previous_events) OVER () AS previous_total,
                       sum(with_value) OVER () AS measured_total, count(*) OVER () AS groups
                FROM (
                    SELECT key, then_key, {value} FILTER (WHERE is_current) AS value,
                           {value} FILTER (WHERE NOT is_current) AS previous,
                           coalesce(sum(events) FILTER (WHERE is_current), 0) AS events,
                           coalesce(sum(events) FILTER (WHERE NOT is_current), 0) AS previous_events,
                           count(measured) FILTER (WHERE is_current) AS with_value
                    FROM (SELECT {key} AS key, {then_key} AS then_key, {measured} AS measured,
                                 {is_current} AS is_current, events FROM {source} {fence}) AS keyed
                    GROUP BY key, then_key) AS grouped
                WHERE events > 0 OR previous_events > 0
                ORDER BY value DESC NULLS LAST, key, then_key LIMIT {}) AS leading_groups
             ORDER BY leading_groups.value DESC NULLS LAST, leading_groups.key, leading_groups.then_key",
            shown("key"),
            shown("then_key"),
            binds.add(rows as i64),
        );
        binds.into_statement(Planning::EachTime, text)
    }

    fn rollups(&self, span: Span, buckets: Option<&Buckets>, binds: &mut Binds) -> String {
        let groups_by = |column| self.dimensions.contains(&Dimension::Column(column));
        let split = Split {
            by_region: groups_by("region") || !self.filter.regions.is_empty(),
            by_type: groups_by("event_type") || !self.filter.event_types.is_empty(),
        };
        let cut = |span, shift| buckets.map_or(vec![span], |buckets| buckets.cut(span, shift));
        let previous = if self.compare { cut(span.previous(), -span.length()) } else { Vec::new() };
        let cover = Cover::within(split, previous.into_iter().chain(cut(span, 0)));
        let counts = cover.sql(&all_of(self.filter.labels(binds)), binds);

        let wanted =
            Severity::ALL.into_iter().filter(|severity| *severity >= self.filter.min_severity);
        let columns: Vec<_> = wanted.map(Severity::as_str).collect();
        let rows = if groups_by("severity") {
            columns
                .iter()
                .map(|column| format!("('{column}'::public.severity, {column})"))
                .collect()
        } else {
            vec![format!("(NULL, {})", columns.join(" + "))]
        };
        format!(
            "{counts} AS counts, LATERAL (VALUES {}) AS split (severity, events)",
            rows.join(", ")
        )
    }
}
