use geomcp_geo::{
    aggregate::{Aggregate, Dimension, Group, Metric, Summary},
    filter::FilterArgs,
    time::Time,
};
use geomcp_toolkit::{Context, Output, Tool};
use jiff::{fmt::temporal::DateTimeParser, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::{
    Geo,
    advice::{Outcome, notes},
    error::{Result, handler, invalid},
    fields::{Fields, before_scan},
    render::fitting,
};

const DEFAULT_GROUPS: usize = 50;
const MAX_GROUPS: usize = 10_000;

pub fn tool(geo: &Geo) -> Tool {
    let description = "Count events, or compute a statistic of a payload field, exactly and over \
        all matches: how many, where most, the trend, the largest. Takes the same filter as search. \
        Returns {total, groups: [{key, value}]}, where total is the number of matching events. \
        Groups come largest first; time buckets come in order, empty ones included.";
    Tool::quick("aggregate", description, handler(geo, aggregate))
        .title("Count and summarise events")
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten)]
    filter: FilterArgs,
    /// source, region, event_type, severity; hour, day, week, month, quarter, year; cell (a
    /// one-degree square keyed by its south-west "lat,lon"; cell:0.5 sets the size); or a payload
    /// field. Leave it out for a single total.
    group_by: Option<String>,
    /// A second grouping, with the same choices. Each group then has a then_key.
    then_by: Option<String>,
    /// count by default. The others need `field`.
    metric: Option<Metric>,
    /// The payload field to measure, such as mag. `distinct` also takes a column, such as region.
    field: Option<String>,
    /// The zone of time buckets, such as Asia/Tokyo or +05:30; UTC by default. It does not change
    /// how `from` and `to` are read.
    timezone: Option<String>,
    /// Also measure the equally long period just before `from`, as `previous`.
    compare: Option<bool>,
    /// `value` puts time buckets too in order of size, to find the busiest.
    sort: Option<Sort>,
    /// The most groups to return: 50 by default, or as many time buckets as fit.
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Sort {
    Time,
    Value,
}

#[derive(Serialize)]
struct Answer {
    total: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous: Option<Previous>,
    groups: Vec<ShownGroup>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Previous {
    from: Time,
    to: Time,
    total: i64,
}

#[derive(Serialize)]
struct ShownGroup {
    key: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    then_key: Option<Box<RawValue>>,
    value: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous: Option<Value>,
    /// The matches in the group, where the value is something else.
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<i64>,
}

async fn aggregate(geo: Geo, cx: Context, arguments: Arguments) -> Result<Output> {
    let (db, query) = (geo.db(&cx), arguments.parse()?);
    let filter = &query.filter;
    if !query.is_rolled_up() {
        before_scan(&cx, &db, filter).await?;
    }
    let grouped = query.dimensions.iter().filter_map(Dimension::field).map(|field| (field, false));
    let measured = query.measured.as_ref().and_then(Dimension::field);
    let named: Vec<_> =
        grouped.chain(measured.map(|field| (field, query.metric.needs_numbers()))).collect();
    Fields::check(&db, filter, &named).await?;

    let Summary { total, previous_total, measured_total, group_count, groups } =
        query.run(&db).await?;
    let is_spatial =
        filter.is_spatial() || query.dimensions.iter().any(|d| matches!(d, Dimension::Cell(_)));
    let mut notes = notes(&db, filter, Outcome { is_empty: total == 0, is_spatial }).await?;
    if let Some(field) = measured.filter(|_| measured_total < total) {
        let name = field.name();
        notes.push(format!("Only {measured_total} of the {total} events have a usable `{name}`; the values are of those."));
    }
    let mut groups =
        groups.into_iter().map(|group| show(&query, group)).collect::<Result<Vec<_>>>()?;
    let room = cx.result_bytes().saturating_sub(notes.iter().map(String::len).sum());
    groups.truncate(fitting(&groups, room));
    if groups.len() < group_count {
        let (which, fix) = if query.is_series() {
            ("first", "Use a coarser unit, a later `from`, or sort=value for the busiest")
        } else {
            ("largest", "Raise `limit` or narrow the filter for the rest")
        };
        notes.push(format!(
            "Showing the {which} {} of {group_count} groups; total counts all. {fix}.",
            groups.len()
        ));
    }
    let before = filter.span.previous();
    let previous = query.compare.then(|| Previous {
        from: before.start,
        to: before.last(),
        total: previous_total,
    });
    Ok(Output::json(&Answer { total, previous, groups, notes })?)
}

impl Arguments {
    fn parse(self) -> Result<Aggregate> {
        let now = Time::now();
        let mut filter = self.filter.parse(now)?;
        let compare = self.compare.unwrap_or_default();
        if compare && filter.span.end == Time::MAX {
            filter.span.end = now.plus(1);
        }
        if compare && (filter.span.start == Time::MIN || filter.span.is_empty()) {
            return invalid("`compare` needs a period: give `from`, and `to` unless it ends now");
        }
        if self.group_by.is_none() && self.then_by.is_some() {
            return invalid("`then_by` needs `group_by`");
        }
        let dimensions =
            self.group_by.iter().chain(&self.then_by).map(|name| Dimension::parse(name));
        let dimensions = dimensions.collect::<Result<Vec<_>, _>>()?;
        let measured = self.field.as_deref().map(Dimension::parse).transpose()?;
        let metric = match (self.metric, &measured) {
            (None | Some(Metric::Count), None) => Metric::Count,
            (None, Some(_)) => return invalid("`field` needs a `metric`, such as max, avg or sum"),
            (Some(_), None) => return invalid("this `metric` needs `field`, such as mag"),
            (Some(metric), Some(Dimension::Field(_))) => metric,
            (Some(metric), Some(Dimension::Column(_) | Dimension::Cell(_)))
                if !metric.needs_numbers() =>
            {
                metric
            }
            (Some(_), Some(_)) => {
                return invalid(
                    "`field` must be a payload field here; write payload.NAME for one named like a column or a time unit",
                );
            }
        };
        let zone = match self.timezone.as_deref().map(str::trim) {
            None | Some("Z") => TimeZone::UTC,
            Some(name) => match DateTimeParser::new().parse_time_zone(name) {
                // POSIX rules parse as well, and would read UTC+9 as nine hours west.
                Ok(zone) if zone.iana_name().is_some() || name.starts_with(['+', '-']) => zone,
                _ => {
                    return invalid(format!(
                        "unknown `timezone` \"{name:.64}\"; write it like Asia/Tokyo or +09:00"
                    ));
                }
            },
        };
        let ranks_times = self.sort == Some(Sort::Value);
        // "The last week, by day" should show that today is quiet.
        let is_recent = self.filter.from.is_some_and(|from| from.to_lowercase().contains("now"));
        let runs_until = if is_recent { now } else { Time::MIN };
        let mut query = Aggregate {
            filter,
            dimensions,
            metric,
            measured,
            zone,
            compare,
            ranks_times,
            limit: 0,
            runs_until,
        };
        query.limit =
            self.limit.unwrap_or(if query.is_series() { MAX_GROUPS } else { DEFAULT_GROUPS });
        Ok(query)
    }
}

fn show(query: &Aggregate, group: Group) -> Result<ShownGroup> {
    let [key, then_key] = group.keys;
    let key = if query.dimensions.is_empty() { "\"all\"".into() } else { key };
    Ok(ShownGroup {
        key: RawValue::from_string(key)?,
        then_key: (query.dimensions.len() > 1)
            .then(|| RawValue::from_string(then_key))
            .transpose()?,
        value: number(group.value),
        previous: query.compare.then(|| number(group.previous)),
        events: query.measured.is_some().then_some(group.events),
    })
}

/// Writes 7 rather than 7.0.
fn number(value: Option<f64>) -> Value {
    match value {
        Some(value) if value.fract() == 0.0 && value.abs() < 1e15 => (value as i64).into(),
        other => other.into(),
    }
}
