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
pub enum Route<'a> {
    /// Postgres chooses.
    Planned,
    /// Tests this many events in order of time, and no more. It may miss matches.
    Walk(usize),
    /// Finds every match, then sorts them.
    Gather,
    /// The same, within some periods of time.
    GatherWithin(&'a [i32]),
    /// Reads the index cells under a box.
    Cells(BoundingBox),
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
        let (range, OrderSql { key_column, order_by, .. }) =
            range(filter, order, after, &mut binds);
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
            Self::GatherWithin(periods) => format!(
                "(SELECT * FROM geo_events WHERE {matches} AND periods(occurred_at) && {} OFFSET 0) AS gathered",
                binds.add(periods),
            ),
            Self::Cells(bbox) => {
                let conditions = format!("{labels} AND {details}");
                let page = CellPage { bbox, order, order_by: &order_by, range: &range, conditions, rows };
                page.events(&mut binds)
            }
        };
        let has_one_plan = matches!(self, Self::Cells(_))
            || (order.is_by_time() && filter.is_by_region_and_time());
        let planning = if has_one_plan { Planning::Once } else { Planning::EachTime };
        binds
            .into_statement(planning, format!("SELECT {COLUMNS}{key_column} FROM {source} {first}"))
    }
}

/// The times of the first event of a walk and of the one `events` later, if there are so many.
pub fn walked_times(
    filter: &Filter,
    order: &Order,
    after: Option<&Position>,
    events: usize,
) -> Statement {
    let mut binds = Binds::default();
    let (range, OrderSql { order_by, .. }) = range(filter, order, after, &mut binds);
    let labels = all_of(filter.labels(&mut binds));
    let walk = format!(
        "SELECT occurred_at FROM geo_events WHERE {range} AND {labels} ORDER BY {order_by} LIMIT 1"
    );
    binds.into_statement(Planning::EachTime, format!("SELECT ({walk}), ({walk} OFFSET {events})"))
}

/// The conditions on time and on position in the order.
fn range(
    filter: &Filter,
    order: &Order,
    after: Option<&Position>,
    binds: &mut Binds,
) -> (String, OrderSql) {
    let mut sql = order.sql(after, binds);
    // A position makes one bound redundant, and Postgres might start its scan from that one.
    let mut bounded = filter.clone();
    match (order, after) {
        (Order::Newest, Some(_)) => bounded.span.end = Time::MAX,
        (Order::Oldest, Some(_)) => bounded.span.start = Time::MIN,
        _ => {}
    }
    (all_of(bounded.times(binds).into_iter().chain(sql.after.take())), sql)
}
