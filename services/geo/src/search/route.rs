//! The ways to find a page, each as one statement.

use geomcp_db::Planning;

use super::{Order, Position, order::OrderSql};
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
    /// Takes the first matches of each cell under the box, then the first of those.
    Cells(BoundingBox),
    /// Reads the strip of each cell that lies between the box's latitudes, then sorts the matches.
    Strips(BoundingBox),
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
            // A full page from the middle cell shows how far in time the others need be read.
            // Else a cell that the area barely touches would be read to its end.
            Self::Cells(bbox) => {
                let (reaches, no_limit) = match order {
                    Order::Oldest => ("<=", "infinity"),
                    _ => (">=", "-infinity"),
                };
                // The inner query leaves Postgres no index to choose but the one in order of time.
                let in_order = |cell: &str| {
                    format!(
                        "(SELECT * FROM geo_events WHERE cell = {cell} AND {range}
                          ORDER BY {order_by} OFFSET 0) AS in_order WHERE {labels} AND {details}"
                    )
                };
                let reach = format!(
                    "coalesce((SELECT occurred_at FROM {} ORDER BY {order_by} OFFSET {} LIMIT 1), '{no_limit}')",
                    in_order(&binds.add(bbox.middle_cell())),
                    binds.add(rows as i64),
                );
                let in_each = in_order(&format!("wanted AND occurred_at {reaches} {reach}"));
                cell_by_cell(bbox, &format!("{in_each} {first}"), &first, &mut binds)
            }
            Self::Strips(bbox) => {
                let in_each = format!("{} WHERE {matches}", strip(bbox, &mut binds));
                cell_by_cell(bbox, &in_each, &first, &mut binds)
            }
        };
        let has_one_plan = matches!(self, Self::Cells(_) | Self::Strips(_))
            || (order.is_by_time() && filter.is_by_region_and_time());
        let planning = if has_one_plan { Planning::Once } else { Planning::EachTime };
        binds
            .into_statement(planning, format!("SELECT {COLUMNS}{key_column} FROM {source} {first}"))
    }
}

/// Chooses ids from an index alone, so that only the events on the page are read from the table.
fn cell_by_cell(bbox: BoundingBox, in_each: &str, first: &str, binds: &mut Binds) -> String {
    format!(
        "geo_events WHERE id = ANY(ARRAY(
            SELECT id FROM unnest({}) AS wanted,
                LATERAL (SELECT occurred_at, id FROM {in_each}) AS found {first}))",
        binds.add(bbox.cells()),
    )
}

/// The events of the cell `wanted` that lie in the box.
fn strip(bbox: BoundingBox, binds: &mut Binds) -> String {
    let inside = bbox.sql(binds);
    format!(
        "(SELECT * FROM geo_events WHERE cell = wanted AND {inside} ORDER BY lat OFFSET 0) AS strip"
    )
}

/// Whether more than `events` events lie in the box.
pub fn is_crowded(bbox: BoundingBox, events: i64) -> Statement {
    let mut binds = Binds::default();
    let (cells, strip) = (binds.add(bbox.cells()), strip(bbox, &mut binds));
    let text = format!(
        "SELECT EXISTS (SELECT FROM unnest({cells}) AS wanted, LATERAL {strip} OFFSET {events})"
    );
    binds.into_statement(Planning::Once, text)
}
