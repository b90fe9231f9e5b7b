//! A page of an area, chosen from the spatial indexes alone, so that only the events on it are
//! read from the table. Each `OFFSET 0` leaves Postgres one index to choose.

use super::Order;
use crate::{filter::BoundingBox, sql::Binds};

/// In a box this low, with this few events, reading them all beats looking for the newest.
const STRIP_DEGREES: f64 = 1.0;
const STRIP_EVENTS: usize = 1000;

pub struct CellPage<'a> {
    pub bbox: BoundingBox,
    /// An order by time.
    pub order: &'a Order,
    pub order_by: &'a str,
    /// The conditions on time and position in the order.
    pub range: &'a str,
    /// All the others.
    pub conditions: String,
    pub rows: usize,
}

impl CellPage<'_> {
    /// An array of the page's ids.
    pub fn ids(&self, binds: &mut Binds) -> String {
        let Self { bbox, order_by, range, conditions, .. } = self;
        let cells = format!("unnest({}) AS wanted", binds.add(bbox.cells()));
        let rows = binds.add(self.rows as i64);
        let first = format!("ORDER BY {order_by} LIMIT {rows}");
        let in_each =
            self.in_order(&format!("cell = wanted AND {}", self.within_reach(&rows, binds)));
        let by_time = format!(
            "ARRAY(SELECT id FROM {cells}, LATERAL (SELECT occurred_at, id FROM {in_each} {first}) AS firsts {first})"
        );
        if bbox.height() > STRIP_DEGREES {
            return by_time;
        }
        // Postgres runs only the branch that it needs.
        format!(
            "(WITH inside AS (
                SELECT occurred_at, id, {range} AND {conditions} AS is_match FROM {cells}, LATERAL (
                    SELECT * FROM geo_events WHERE cell = wanted AND {} ORDER BY lat OFFSET 0
                ) AS strip LIMIT {STRIP_EVENTS})
              SELECT CASE WHEN (SELECT count(*) FROM inside) < {STRIP_EVENTS}
                          THEN ARRAY(SELECT id FROM inside WHERE is_match {first})
                          ELSE {by_time} END)::uuid[]",
            bbox.sql(binds),
        )
    }

    /// The matches of one cell.
    fn in_order(&self, cell: &str) -> String {
        let Self { order_by, range, conditions, .. } = self;
        format!(
            "(SELECT * FROM geo_events WHERE {cell} AND {range} ORDER BY {order_by} OFFSET 0) AS in_order
             WHERE {conditions}"
        )
    }

    /// A full page from the middle cell shows how far in time any cell need be read. Without this,
    /// one that the area barely touches would be read to its end.
    fn within_reach(&self, rows: &str, binds: &mut Binds) -> String {
        if self.bbox.cells().len() == 1 {
            return "true".into();
        }
        let (reaches, no_limit) = match self.order {
            Order::Oldest => ("<=", "infinity"),
            _ => (">=", "-infinity"),
        };
        format!(
            "occurred_at {reaches} coalesce(
                (SELECT occurred_at FROM {} ORDER BY {} OFFSET {rows} LIMIT 1), '{no_limit}')",
            self.in_order(&format!("cell = {}", binds.add(self.bbox.middle_cell()))),
            self.order_by,
        )
    }
}
