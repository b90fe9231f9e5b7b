//! The ways to find a page, each as one statement.

use geomcp_db::Planning;

use super::{Order, Position, order::OrderSql};
use crate::{
    filter::Filter,
    row::COLUMNS,
    sql::{Binds, Statement, all_of},
    time::Time,
};

#[derive(Clone, Copy)]
pub enum Route<'a> {
    /// Postgres chooses.
    Planned,
    /// Tests this many events in order of time, and no more. It may miss matches.
    Walk(usize),
    /// Finds every match, then sorts them.
    Gather,
    /// Takes the first matches of each of these cells, then the first of those.
    Cells(&'a [i16]),
}

impl Route<'_> {
    pub fn statement(
        self,
        filter: &Filter,
        order: &Order,
        after: Option<&Position>,
        rows: usize,
    ) -> Statement {
        let mut binds = Binds::default();
        let OrderSql { key_column, order_by, after: past } = order.sql(after, &mut binds);
        // A position makes one bound redundant, and Postgres might start its scan from that one.
        let mut bounded = filter.clone();
        match (order, after) {
            (Order::Newest, Some(_)) => bounded.span.end = Time::MAX,
            (Order::Oldest, Some(_)) => bounded.span.start = Time::MIN,
            _ => {}
        }
        let range = all_of(bounded.times(&mut binds).into_iter().chain(past));
        let labels = all_of(filter.labels(&mut binds));
        let details = all_of(filter.details(&mut binds));
        let first = format!("ORDER BY {order_by} LIMIT {}", binds.add(rows as i64));
        let matches = format!("{range} AND {labels} AND {details}");

        let source = match self {
            Self::Planned => format!("geo_events WHERE {matches} AND {}", all_of(filter.area(&mut binds))),
            Self::Walk(events) => format!(
                "(SELECT * FROM geo_events WHERE {range} AND {labels} ORDER BY {order_by} LIMIT {}) AS walked
                 WHERE {details}",
                binds.add(events as i64),
            ),
            Self::Gather => format!(
                "(SELECT * FROM geo_events WHERE {matches} AND {} OFFSET 0) AS gathered",
                all_of(filter.area(&mut binds)),
            ),
            Self::Cells(cells) => format!(
                "geo_events WHERE id = ANY(ARRAY(
                    SELECT id FROM unnest({}) AS wanted, LATERAL (
                        SELECT occurred_at, id FROM geo_events WHERE cell = wanted AND {matches} {first}
                    ) AS firsts {first}))",
                binds.add(cells),
            ),
        };
        let is_one_range = order.is_by_time() && filter.is_by_region_and_time();
        let planning = if is_one_range { Planning::Once } else { Planning::EachTime };
        binds
            .into_statement(planning, format!("SELECT {COLUMNS}{key_column} FROM {source} {first}"))
    }
}
