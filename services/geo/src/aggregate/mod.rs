//! Counts and statistics by group.

mod buckets;
mod statement;
mod terms;

use std::collections::{HashMap, HashSet};

use geomcp_db::{Planning, TenantDb};
use jiff::tz::TimeZone;
use serde_json::Value;

pub use self::terms::{Dimension, Metric};
use self::{buckets::Buckets, statement::GroupRow};
use crate::{
    Result,
    error::refuse,
    filter::Filter,
    sql::Binds,
    time::{Span, Time},
};

/// A time series is filled in here, so all of its groups must fit in memory.
const MAX_SERIES_GROUPS: usize = 20_000;

pub struct Aggregate {
    pub filter: Filter,
    /// At most two, of which at most one is time.
    pub dimensions: Vec<Dimension>,
    pub metric: Metric,
    /// What the metric is of. A count with none counts events.
    pub measured: Option<Dimension>,
    pub zone: TimeZone,
    /// Whether to measure the span before as well. The filter's span must then be closed.
    pub compare: bool,
    /// Whether time buckets too come largest first, rather than in order and filled in.
    pub ranks_times: bool,
    pub limit: usize,
    /// A series with no end runs to its last match, or to this time if that is later.
    pub runs_until: Time,
}

#[derive(Default)]
pub struct Summary {
    pub total: i64,
    pub previous_total: i64,
    /// The matches that have a value to measure.
    pub measured_total: i64,
    /// How many groups there are before the limit.
    pub group_count: usize,
    pub groups: Vec<Group>,
}

pub struct Group {
    /// JSON for each dimension, `null` where there is none.
    pub keys: [String; 2],
    pub value: Option<f64>,
    pub previous: Option<f64>,
    pub events: i64,
}

impl Aggregate {
    /// Whether rollups answer it, which takes about as long on any number of events.
    pub fn is_rolled_up(&self) -> bool {
        let is_rolled_up = |d: &Dimension| matches!(d, Dimension::Column(_) | Dimension::Time(_));
        self.filter.is_rolled_up()
            && self.measured.is_none()
            && self.dimensions.iter().all(is_rolled_up)
    }

    /// Whether its groups are consecutive time buckets.
    pub fn is_series(&self) -> bool {
        !self.ranks_times && self.dimensions.iter().any(|dimension| dimension.unit().is_some())
    }

    pub async fn run(&self, db: &TenantDb) -> Result<Summary> {
        let mut times =
            self.dimensions.iter().enumerate().filter_map(|(axis, d)| Some((axis, d.unit()?)));
        let Some((axis, unit)) = times.next() else {
            let rows = self.statement(self.filter.span, None, self.limit).all(db).await?;
            let mut summary = self.summarise(rows);
            if self.dimensions.is_empty() && summary.groups.is_empty() {
                summary.groups.push(self.empty_group(["null".into(), "null".into()]));
            }
            return Ok(summary);
        };
        if times.next().is_some() {
            refuse!("only one of `group_by` and `then_by` can be a unit of time");
        }
        let Some(span) = self.closed_span(db).await? else { return Ok(Summary::default()) };
        let buckets = Buckets::new(unit, &self.zone, span)?;
        let rows = if self.ranks_times { self.limit } else { MAX_SERIES_GROUPS };
        let mut summary = self.summarise(self.statement(span, Some(&buckets), rows).all(db).await?);
        if self.is_series() {
            self.fill(&mut summary, axis, buckets.starts.len())?;
        }
        let mut labels = vec![None; buckets.starts.len()];
        for group in &mut summary.groups {
            let number: usize = group.keys[axis].parse().expect("a bucket's key is its number");
            let label = || Value::from(buckets.label(number - 1)).to_string();
            group.keys[axis].clone_from(labels[number - 1].get_or_insert_with(label));
        }
        Ok(summary)
    }

    /// The filter's span, with an open end moved to the first or last match.
    async fn closed_span(&self, db: &TenantDb) -> Result<Option<Span>> {
        let Span { start, end } = self.filter.span;
        if start > Time::MIN && end < Time::MAX {
            return Ok(Some(self.filter.span));
        }
        let mut binds = Binds::default();
        let matches = self.filter.predicate(&mut binds);
        // One pass over the matches, where walking in from each end might be two over everything.
        let fence = if self.filter.is_rolled_up() { "" } else { "OFFSET 0" };
        let text = format!(
            "SELECT min(occurred_at), max(occurred_at)
             FROM (SELECT occurred_at FROM geo_events WHERE {matches} {fence}) AS matches"
        );
        let (first, last): (Option<Time>, Option<Time>) =
            binds.into_statement(Planning::EachTime, text).one(db).await?;
        Ok(first.zip(last).map(|(first, last)| Span {
            start: if start > Time::MIN { start } else { first },
            end: if end < Time::MAX { end } else { last.max(self.runs_until).plus(1) },
        }))
    }

    fn summarise(&self, rows: Vec<GroupRow>) -> Summary {
        let Some(&GroupRow { total, previous_total, measured_total, groups, .. }) = rows.first()
        else {
            return Summary::default();
        };
        let nothing = self.metric.of_nothing();
        let group = |row: GroupRow| Group {
            keys: [row.key, row.then_key],
            value: row.value.or(nothing),
            previous: row.previous.or(nothing),
            events: row.events,
        };
        let (group_count, groups) = (groups as usize, rows.into_iter().map(group).collect());
        Summary { total, previous_total, measured_total, group_count, groups }
    }

    /// Gives every value of the other dimension a group in every bucket, in order of time.
    fn fill(&self, summary: &mut Summary, axis: usize, buckets: usize) -> Result<()> {
        if summary.group_count > MAX_SERIES_GROUPS {
            refuse!(
                "this makes {} groups, and a time series can have {MAX_SERIES_GROUPS}; use a coarser \
                 unit, a narrower filter, or sort=value for the largest groups",
                summary.group_count,
            );
        }
        let mut seen = HashSet::new();
        let others = summary.groups.iter().map(|group| &group.keys[1 - axis]);
        let mut others: Vec<_> = others.filter(|key| seen.insert(*key)).cloned().collect();
        if others.is_empty() && self.dimensions.len() == 1 {
            others.push("null".into());
        }
        let mut found: HashMap<_, _> =
            summary.groups.drain(..).map(|g| (g.keys.clone(), g)).collect();
        summary.group_count = buckets * others.len();
        for index in 0..summary.group_count.min(self.limit) {
            let keys = match axis {
                0 => [(index / others.len() + 1).to_string(), others[index % others.len()].clone()],
                _ => [others[index / buckets].clone(), (index % buckets + 1).to_string()],
            };
            summary.groups.push(found.remove(&keys).unwrap_or_else(|| self.empty_group(keys)));
        }
        Ok(())
    }

    fn empty_group(&self, keys: [String; 2]) -> Group {
        let nothing = self.metric.of_nothing();
        Group { keys, value: nothing, previous: nothing, events: 0 }
    }
}
