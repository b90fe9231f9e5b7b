use geomcp_db::{Error, Planning, TenantDb};
use jiff_sqlx::ToSqlx;
use uuid::Uuid;

use crate::{event::NewEvent, region::Region};

/// A batch can deadlock with one that has the same events in another order, or with a deletion.
const ATTEMPTS: u32 = 5;

/// Batches of one source run side by side, but one that deadlocked runs again alone. The unique
/// index alone finds stored events, so no plan depends on statistics that an import outdates.
const UPSERT: &str = "
    INSERT INTO geo_events AS stored (
        source, id, external_id, region, event_type, severity, occurred_at, ends_at,
        revised_at, lat, lon, title, url, payload)
    SELECT $1, id, external_id, region, event_type, severity::public.severity, occurred_at,
        ends_at, revised_at, lat, lon, title, url, payload::json
    FROM unnest(
        $2::uuid[], $3::text[], $4::text[], $5::text[], $6::text[], $7::timestamptz[],
        $8::timestamptz[], $9::timestamptz[], $10::float8[], $11::float8[], $12::text[],
        $13::text[], $14::text[]
    ) AS event (
        id, external_id, region, event_type, severity, occurred_at, ends_at, revised_at,
        lat, lon, title, url, payload)
    WHERE (SELECT CASE WHEN $15 THEN pg_advisory_xact_lock(tenant, source)
                       ELSE pg_advisory_xact_lock_shared(tenant, source) END
           FROM hashtext(current_tenant()) AS tenant, hashtext($1) AS source) IS NOT NULL
    ON CONFLICT (tenant, source, external_id) DO UPDATE SET
        (region, event_type, severity, occurred_at, ends_at, revised_at, lat, lon, title, url,
         payload)
        = (excluded.region, excluded.event_type, excluded.severity, excluded.occurred_at,
           excluded.ends_at, excluded.revised_at, excluded.lat, excluded.lon, excluded.title,
           excluded.url, excluded.payload)
    WHERE (stored.revised_at IS NULL OR excluded.revised_at >= stored.revised_at)
      AND (stored.region, stored.event_type, stored.severity, stored.occurred_at,
           stored.ends_at, stored.revised_at, stored.lat, stored.lon, stored.title, stored.url,
           stored.payload::text)
        IS DISTINCT FROM
          (excluded.region, excluded.event_type, excluded.severity, excluded.occurred_at,
           excluded.ends_at, excluded.revised_at, excluded.lat, excluded.lon, excluded.title,
           excluded.url, excluded.payload::text)
    RETURNING id";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    pub inserted: u64,
    pub updated: u64,
    /// The stored event is the same, or a later revision.
    pub unchanged: u64,
}

/// Stores events, no two with the same external id, in one transaction.
pub async fn upsert(db: &TenantDb, source: &str, events: &[NewEvent]) -> Result<Written, Error> {
    // Ids from one process ascend, which the search below relies on.
    let new_ids: Vec<Uuid> = events.iter().map(|_| Uuid::now_v7()).collect();
    let mut attempt = 1;
    let written = loop {
        match write(db, source, &new_ids, events, attempt > 1).await {
            Err(Error::Busy) if attempt < ATTEMPTS => attempt += 1,
            outcome => break outcome?,
        }
    };
    // An updated event keeps its id.
    let inserted = written.iter().filter(|id| new_ids.binary_search(id).is_ok()).count();
    Ok(Written {
        inserted: inserted as u64,
        updated: (written.len() - inserted) as u64,
        unchanged: (events.len() - written.len()) as u64,
    })
}

async fn write(
    db: &TenantDb,
    source: &str,
    ids: &[Uuid],
    events: &[NewEvent],
    alone: bool,
) -> Result<Vec<Uuid>, Error> {
    fn column<'a, T>(events: &'a [NewEvent], value: impl Fn(&'a NewEvent) -> T) -> Vec<T> {
        events.iter().map(value).collect()
    }
    let query = sqlx::query_scalar(UPSERT)
        .bind(source)
        .bind(ids)
        .bind(column(events, |event| event.external_id.as_str()))
        .bind(column(events, |event| event.region.map(Region::code)))
        .bind(column(events, |event| event.event_type.as_str()))
        .bind(column(events, |event| event.severity.as_str()))
        .bind(column(events, |event| event.occurred_at.to_sqlx()))
        .bind(column(events, |event| event.ends_at.map(ToSqlx::to_sqlx)))
        .bind(column(events, |event| event.revised_at.map(ToSqlx::to_sqlx)))
        .bind(column(events, |event| event.point.map(|point| point.lat)))
        .bind(column(events, |event| event.point.map(|point| point.lon)))
        .bind(column(events, |event| event.title.as_deref()))
        .bind(column(events, |event| event.url.as_deref()))
        .bind(column(events, |event| event.payload.get()))
        .bind(alone);
    db.run(Planning::Once, async |connection| Ok(query.fetch_all(connection).await?)).await
}

/// Notes that an import of the source has just finished.
pub async fn record_import(db: &TenantDb, source: &str) -> Result<(), Error> {
    let query = sqlx::query(
        "INSERT INTO geo_imports (source, finished_at) VALUES ($1, now())
         ON CONFLICT (tenant, source) DO UPDATE SET finished_at = excluded.finished_at",
    )
    .bind(source);
    db.run(Planning::Once, async |connection| Ok(query.execute(connection).await.map(drop)?)).await
}
