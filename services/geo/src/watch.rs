//! Events that were written since a cursor.
//!
//! Transactions commit out of order, so neither a time nor a sequence number can mark a place. A
//! snapshot can: it names exactly the transactions that had finished.

use std::ops::Range;

use geomcp_db::{Planning, TenantDb};
use serde::{Deserialize, Serialize};
use sqlx::Row;
use uuid::Uuid;

use crate::{
    Result,
    filter::Filter,
    row::{COLUMNS, EXTRA_COLUMN, Filling, Sink},
    sql::Binds,
};

/// The transactions below the first number had finished, but for those in the list.
#[derive(Clone, Serialize, Deserialize, sqlx::FromRow)]
struct Snapshot(i64, Vec<i64>);

impl Snapshot {
    async fn take(db: &TenantDb) -> Result<Self> {
        let text = "SELECT pg_snapshot_xmax(now)::text::int8,
                           ARRAY(SELECT pg_snapshot_xip(now)::text::int8 ORDER BY 1)
                    FROM pg_current_snapshot() AS now";
        Binds::default().into_statement(Planning::EachTime, text.into()).one(db).await
    }

    /// The transactions that finished between `earlier` and this one, in order.
    fn finished_since(&self, earlier: &Self) -> Vec<Range<i64>> {
        let were_running = earlier.1.iter().filter(|id| !self.1.contains(id));
        let mut ranges: Vec<_> = were_running.map(|&id| id..id.saturating_add(1)).collect();
        let mut start = earlier.0;
        for &running in self.1.iter().filter(|&&id| id >= earlier.0).chain([&self.0]) {
            ranges.push(start..running);
            start = running.saturating_add(1);
        }
        ranges.retain(|range| !range.is_empty());
        ranges
    }
}

/// How far a watcher has read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    seen: Snapshot,
    /// While the changes up to a later snapshot take several pages: it, and the last row given.
    partly: Option<(Snapshot, i64, Uuid)>,
}

impl Place {
    pub async fn now(db: &TenantDb) -> Result<Self> {
        Ok(Self { seen: Snapshot::take(db).await?, partly: None })
    }

    /// Whether more changes are known to be waiting.
    pub fn has_more(&self) -> bool {
        self.partly.is_some()
    }

    /// Gives the sink the next matches, moves past them and returns their number.
    pub async fn advance(
        &mut self,
        db: &TenantDb,
        filter: &Filter,
        limit: usize,
        sink: &mut dyn Sink,
    ) -> Result<usize> {
        let (until, resume) = match self.partly.clone() {
            Some((until, writer, id)) => {
                (until, (writer, Uuid::from_u128(id.as_u128().saturating_add(1))))
            }
            None => (Snapshot::take(db).await?, (0, Uuid::nil())),
        };
        let (mut writers, mut ids, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for range in until.finished_since(&self.seen) {
            let (writer, id) = resume.max((range.start, Uuid::nil()));
            writers.push(writer);
            ids.push(id);
            ends.push(range.end);
        }
        let mut filling = Filling::new(sink, limit);
        if !ends.is_empty() {
            let mut binds = Binds::default();
            let first = format!("ORDER BY written_by, id LIMIT {}", binds.add(limit as i64 + 1));
            // The inner OFFSET keeps the scan on what was written, however the filter is indexed.
            let text = format!(
                "SELECT {COLUMNS}, written_by::text::int8 AS writer
                 FROM unnest({}, {}, {}) AS range (first_writer, first_id, stop), LATERAL (
                    SELECT * FROM (
                        SELECT * FROM geo_events
                        WHERE (written_by, id) >= (first_writer::text::xid8, first_id)
                          AND written_by < stop::text::xid8
                        ORDER BY written_by, id OFFSET 0) AS written
                    WHERE {} {first}) AS matches {first}",
                binds.add(writers),
                binds.add(ids),
                binds.add(ends),
                filter.predicate(&mut binds),
            );
            binds
                .into_statement(Planning::EachTime, text)
                .for_each(db, &mut |row| filling.offer(row))
                .await?;
        }
        match filling.last.filter(|_| filling.has_more) {
            Some(last) => {
                self.partly = Some((until, last.try_get(EXTRA_COLUMN)?, last.try_get(0)?))
            }
            None => *self = Self { seen: until, partly: None },
        }
        Ok(filling.taken)
    }
}
