//! The ways to find a page, each as one statement.

use geomcp_db::Planning;

use super::{Order, Position, cells::CellPage, order::OrderSql};
use crate::{
    filter::{BoundingBox, Filter},
    row::COLUMNS,
    sql::{Binds, Statement, all_of},
    time::Time,
};

#[derive(Clone, Copy)]
pub enum Route {
    /// Postgres chooses.
    Planned,
    /// Tests this many events in order of time, and no more. It may miss matches.
    Walk(usize),
    /// Finds every match, then sorts them.
    Gather,
    /// Reads the index cells under a box.
    Cells(BoundingBox),
}

impl Route {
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
            Self::Cells(bbox) => {
                let conditions = format!("{labels} AND {details}");
                let page = CellPage { bbox, order, order_by: &order_by, range: &range, conditions, rows };
                format!("geo_events WHERE id = ANY({})", page.ids(&mut binds))
            }
        };
        let has_one_plan = matches!(self, Self::Cells(_))
            || (order.is_by_time() && filter.is_by_region_and_time());
        let planning = if has_one_plan { Planning::Once } else { Planning::EachTime };
        binds
            .into_statement(planning, format!("SELECT {COLUMNS}{key_column} FROM {source} {first}"))
    }
}
