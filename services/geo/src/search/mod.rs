//! Pages of events.
//!
//! Postgres cannot tell a rare word or an empty sea from a common word or a busy coast, and its
//! wrong guess reads the whole table. So a search first tries routes whose cost is bounded, and
//! keeps the first page that comes out full.

mod cells;
mod order;
mod periods;
mod route;

use geomcp_db::TenantDb;
use sqlx::{Row, postgres::PgRow};

pub use self::order::{Order, Position};
use self::route::{Route, walked_times};
use crate::{
    Result,
    event::Severity,
    filter::{Circle, Filter, Grid},
    row::{EXTRA_COLUMN, Event, Sink},
    time::Time,
};

/// Up to this many cells are read one by one without trying a walk first.
const FEW_CELLS: usize = 40;
const FIRST_WALK: usize = 4000;
/// A second walk needs this many matches from the first, to estimate its length from.
const TELLING_MATCHES: usize = 10;
/// A word is then looked up in stretches of time that hold about this many walks' worth of events.
const STRETCHES: [i64; 2] = [100, 500];
const NEARBY_KM: [f64; 5] = [5.0, 25.0, 125.0, 600.0, 3000.0];

pub struct Search<'a> {
    pub filter: &'a Filter,
    pub order: &'a Order,
    pub after: Option<&'a Position>,
    pub limit: usize,
}

pub struct Page {
    pub events: usize,
    /// Where the next page starts, if there is one.
    pub next: Option<Position>,
}

impl Search<'_> {
    pub async fn run(&self, db: &TenantDb, sink: &mut dyn Sink) -> Result<Page> {
        if let Some(page) = self.try_critical_only(db, sink).await? {
            return Ok(page);
        }
        if !self.order.is_by_time() {
            for leading in self.leading_filters() {
                let page = self.take(Route::Planned, &leading, db, sink).await?;
                if page.next.is_some() {
                    return Ok(page);
                }
            }
            return self.take(Route::Planned, self.filter, db, sink).await;
        }
        let bounds = self.filter.bounds();
        let has_words = self.filter.query.is_some();
        if (has_words || bounds.is_some_and(|bbox| bbox.cell_count(Grid::Coarse) > FEW_CELLS))
            && let Some(page) = self.try_walking(db, sink).await?
        {
            return Ok(page);
        }
        if has_words && let Some(page) = self.try_stretches(db, sink).await? {
            return Ok(page);
        }
        let route =
            if has_words { Route::Gather } else { bounds.map_or(Route::Planned, Route::Cells) };
        self.take(route, self.filter, db, sink).await
    }

    async fn try_walking(&self, db: &TenantDb, sink: &mut dyn Sink) -> Result<Option<Page>> {
        let mut page = self.take(Route::Walk(FIRST_WALK), self.filter, db, sink).await?;
        if page.next.is_none() && page.events >= TELLING_MATCHES {
            let length = 2 * FIRST_WALK * (self.limit + 1) / page.events;
            page = self.take(Route::Walk(length), self.filter, db, sink).await?;
        }
        Ok(Some(page).filter(|page| page.next.is_some()))
    }

    async fn try_stretches(&self, db: &TenantDb, sink: &mut dyn Sink) -> Result<Option<Page>> {
        let times = walked_times(self.filter, self.order, self.after, FIRST_WALK);
        let (Some(start), Some(walked_to)) = times.one::<(Option<Time>, Option<Time>)>(db).await?
        else {
            return Ok(None);
        };
        for walks in STRETCHES {
            let end = start.plus((walked_to.micros() - start.micros()).saturating_mul(walks));
            let Some(periods) = periods::covering(start, end) else { break };
            let page = self.take(Route::GatherWithin(&periods), self.filter, db, sink).await?;
            if page.next.is_some() {
                return Ok(Some(page));
            }
        }
        Ok(None)
    }

    /// The critical events, newest first, begin the order by severity, and an index finds them.
    async fn try_critical_only(&self, db: &TenantDb, sink: &mut dyn Sink) -> Result<Option<Page>> {
        let key = Some(Severity::Critical.as_str().to_owned());
        if *self.order != Order::Severity || self.after.is_some_and(|after| after.2 != key) {
            return Ok(None);
        }
        let mut filter = self.filter.clone();
        filter.min_severity = Severity::Critical;
        let newest = Search { filter: &filter, order: &Order::Newest, ..*self };
        let Page { events, next } = Box::pin(newest.run(db, sink)).await?;
        Ok(next.map(|Position(time, id, _)| Page { events, next: Some(Position(time, id, key)) }))
    }

    /// Narrower filters whose matches come before all others in the order.
    fn leading_filters(&self) -> Vec<Filter> {
        match (self.order, self.filter.circle) {
            (Order::Distance(_), Some(circle)) => NEARBY_KM
                .into_iter()
                .filter(|radius_km| *radius_km < circle.radius_km)
                .map(|radius_km| {
                    let mut nearby = self.filter.clone();
                    nearby.circle = Some(Circle { radius_km, ..circle });
                    nearby
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    async fn take(
        &self,
        route: Route<'_>,
        filter: &Filter,
        db: &TenantDb,
        sink: &mut dyn Sink,
    ) -> Result<Page> {
        let statement = route.statement(filter, self.order, self.after, self.limit + 1);
        let (mut events, mut last, mut has_more) = (0, None, false);
        sink.clear();
        let mut visit = |row: PgRow| {
            let event = Event::read(&row)?;
            has_more = has_more || events == self.limit || !sink.push(&event);
            if !has_more {
                events += 1;
                let key = if self.order.is_by_time() { None } else { row.try_get(EXTRA_COLUMN)? };
                last = Some(Position(event.occurred_at.micros(), event.id, key));
            }
            Ok(())
        };
        statement.for_each(db, &mut visit).await?;
        Ok(Page { events, next: last.filter(|_| has_more) })
    }
}
