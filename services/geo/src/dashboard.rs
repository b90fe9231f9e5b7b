//! The totals of a window and of the one before it, from rollups, in one statement.

use geomcp_db::{Planning, TenantDb};
use serde::Serialize;

use crate::{
    Result,
    filter::Filter,
    rollup::{Cover, Split},
    sql::{Binds, all_of},
    time::{Span, Time},
};

const LEADERS: usize = 5;

#[derive(Serialize)]
pub struct Dashboard {
    #[serde(flatten)]
    pub current: Totals,
    pub previous: Totals,
    pub top_regions: Vec<Leader>,
    pub top_event_types: Vec<Leader>,
}

#[derive(Serialize)]
pub struct Totals {
    pub from: Time,
    pub to: Time,
    pub total_events: i64,
    pub critical_count: i64,
    pub warning_count: i64,
    pub active_regions: usize,
    pub latest_event_at: Option<Time>,
}

#[derive(Serialize)]
pub struct Leader {
    pub key: String,
    pub value: i64,
}

#[derive(sqlx::FromRow)]
struct Count {
    part: String,
    key: Option<String>,
    total: i64,
    warning: i64,
    critical: i64,
    latest: Option<Time>,
}

/// Sums up the filter's span, which must be closed. Only its labels apply besides.
pub async fn dashboard(db: &TenantDb, filter: &Filter) -> Result<Dashboard> {
    let (current, previous) = (filter.span, filter.span.previous());
    let mut binds = Binds::default();
    let labels = all_of(filter.labels(&mut binds));
    let mut count = |part: &str, key: &str, split, span| {
        format!(
            "SELECT '{part}' AS part, {key} AS key, sum((info + warning + critical)::float8)::int8 AS total,
                    sum(warning::float8)::int8 AS warning, sum(critical::float8)::int8 AS critical,
                    NULL::timestamptz AS latest
             FROM {} AS counts GROUP BY {key}",
            Cover::around(split, span).sql(&labels, &mut binds),
        )
    };
    let by_region = Split { by_region: true, by_type: false };
    let by_type = Split { by_region: !filter.regions.is_empty(), by_type: true };
    let mut parts = vec![
        count("current", "region", by_region, current),
        count("previous", "region", by_region, previous),
        count("types", "event_type", by_type, current),
    ];
    for (part, Span { start, end }) in [("current", current), ("previous", previous)] {
        let (start, end) = (binds.add(start), binds.add(end));
        parts.push(format!(
            "SELECT '{part}', NULL, 0, 0, 0, max(occurred_at) FROM geo_events
             WHERE occurred_at >= {start} AND occurred_at < {end} AND {labels}"
        ));
    }
    let planning = if filter.is_by_region_and_time() { Planning::Once } else { Planning::EachTime };
    let counts: Vec<Count> =
        binds.into_statement(planning, parts.join(" UNION ALL ")).all(db).await?;
    let part = |name: &str| counts.iter().filter(|count| count.part == name).collect::<Vec<_>>();
    Ok(Dashboard {
        current: totals(current, &part("current")),
        previous: totals(previous, &part("previous")),
        top_regions: leaders(part("current")),
        top_event_types: leaders(part("types")),
    })
}

fn totals(span: Span, counts: &[&Count]) -> Totals {
    Totals {
        from: span.start,
        to: span.last(),
        total_events: counts.iter().map(|count| count.total).sum(),
        critical_count: counts.iter().map(|count| count.critical).sum(),
        warning_count: counts.iter().map(|count| count.warning).sum(),
        active_regions: counts
            .iter()
            .filter(|count| count.key.is_some() && count.total > 0)
            .count(),
        latest_event_at: counts.iter().find_map(|count| count.latest),
    }
}

fn leaders(mut counts: Vec<&Count>) -> Vec<Leader> {
    counts.retain(|count| count.total > 0);
    counts.sort_by_key(|count| (-count.total, &count.key));
    let leader = |count: &Count| Some(Leader { key: count.key.clone()?, value: count.total });
    counts.into_iter().filter_map(leader).take(LEADERS).collect()
}
