-- Writers of events wait while this runs: the new rollups must count each event once.
LOCK geo_events IN SHARE MODE;

-- With quarter hours a day in any time zone is counted from rollups alone, and with four hours from
-- nine rows a region rather than 24. A month has no fixed length.
CREATE OR REPLACE VIEW geo_rollup_layers (layer, grain, by_type, by_region, length) AS VALUES
    (0, 'quarter hour', false, false, '15 minutes'::interval),
    (10, 'quarter hour', true, false, '15 minutes'), (20, 'quarter hour', false, true, '15 minutes'),
    (11, 'hour', true, false, '1 hour'), (21, 'hour', false, true, '1 hour'),
    (31, 'hour', true, true, '1 hour'),
    (24, 'four hours', false, true, '4 hours'), (34, 'four hours', true, true, '4 hours'),
    (12, 'day', true, false, '1 day'), (22, 'day', false, true, '1 day'),
    (32, 'day', true, true, '1 day'),
    (13, 'month', true, false, NULL), (23, 'month', false, true, NULL),
    (33, 'month', true, true, NULL);

-- As before, but for taking each grain's length from the view.
CREATE OR REPLACE FUNCTION fold_geo_changes() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = public, pg_temp SET jit = off SET work_mem = '32MB' SET enable_seqscan = off
    SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    -- At a stricter level, locking a row that another writer has merged would fail the commit.
    may_merge boolean := current_setting('transaction_isolation') = 'read committed';
BEGIN
    DELETE FROM geo_folds_due WHERE written_by = NEW.written_by;
    PERFORM announce_geo_change(tenant, array_remove(array_agg(region), '')) FROM (
        SELECT DISTINCT tenant, region FROM geo_rollup_changes WHERE written_by = NEW.written_by
    ) AS touched GROUP BY tenant;

    WITH changes AS (
        DELETE FROM geo_rollup_changes WHERE written_by = NEW.written_by RETURNING *
    ), deltas AS (
        SELECT coalesce(date_bin(length, starts_at, '0001-01-01Z'),
                        date_trunc('month', starts_at, 'UTC')) AS starts_at,
               sum(info)::bigint, sum(warning)::bigint, sum(critical)::bigint, sum(unlocated)::bigint,
               layers.layer::smallint, tenant, source,
               CASE WHEN by_region THEN region ELSE '' END AS region,
               CASE WHEN by_type THEN event_type ELSE '' END AS event_type
        FROM changes, geo_rollup_layers AS layers GROUP BY 1, 6, 7, 8, 9, 10
    ), merged AS (
        DELETE FROM geo_rollups WHERE may_merge AND ctid = ANY (ARRAY(
            SELECT free.ctid FROM deltas AS d, LATERAL (
                SELECT ctid FROM geo_rollups
                WHERE (layer, tenant, starts_at, region, event_type, source)
                    = (d.layer, d.tenant, d.starts_at, d.region, d.event_type, d.source)
                FOR UPDATE SKIP LOCKED) AS free))
        RETURNING *
    )
    INSERT INTO geo_rollups
    SELECT starts_at, sum(info), sum(warning), sum(critical), sum(unlocated),
           layer, tenant, source, region, event_type
    FROM (TABLE merged UNION ALL TABLE deltas) AS parts
    GROUP BY layer, tenant, starts_at, region, event_type, source
    HAVING (sum(info), sum(warning), sum(critical), sum(unlocated)) <> (0, 0, 0, 0)
    ORDER BY layer, tenant, starts_at, region, event_type, source;

    WITH deltas AS (
        DELETE FROM geo_field_changes WHERE written_by = NEW.written_by
        RETURNING events, tenant, source, field, type
    ), merged AS (
        DELETE FROM geo_fields WHERE may_merge AND ctid = ANY (ARRAY(
            SELECT free.ctid FROM (SELECT DISTINCT tenant, source, field, type FROM deltas) AS d,
            LATERAL (
                SELECT ctid FROM geo_fields
                WHERE (tenant, source, field, type) = (d.tenant, d.source, d.field, d.type)
                FOR UPDATE SKIP LOCKED) AS free))
        RETURNING *
    )
    INSERT INTO geo_fields
    SELECT sum(events), tenant, source, field, type FROM (TABLE merged UNION ALL TABLE deltas) AS parts
    GROUP BY tenant, source, field, type HAVING sum(events) <> 0;
    RETURN NULL;
END $$;

SET LOCAL work_mem = '128MB';
INSERT INTO geo_rollups
    (layer, tenant, starts_at, region, event_type, source, info, warning, critical, unlocated)
SELECT CASE grouping(region) WHEN 1 THEN 10 ELSE 20 END, tenant,
       date_bin('15 minutes', occurred_at, '0001-01-01Z') AS starts_at,
       coalesce(region, ''), coalesce(event_type, ''), source,
       count(*) FILTER (WHERE severity = 'info'), count(*) FILTER (WHERE severity = 'warning'),
       count(*) FILTER (WHERE severity = 'critical'), count(*) FILTER (WHERE lat IS NULL)
FROM geo_events GROUP BY tenant, starts_at, source, GROUPING SETS (region, event_type)
ORDER BY 1, 2, 3, 4, 5, 6;

INSERT INTO geo_rollups
    (layer, tenant, starts_at, region, event_type, source, info, warning, critical, unlocated)
SELECT layer + 3, tenant, date_bin('4 hours', starts_at, '0001-01-01Z'), region, event_type, source,
       sum(info), sum(warning), sum(critical), sum(unlocated)
FROM geo_rollups WHERE layer IN (21, 31) GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4, 5, 6;

-- The quarter-degree square that holds a point, numbered like `cell`.
CREATE FUNCTION tenant.fine_cell(lat float8, lon float8) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (floor((lat + 90) * 4) * 1441 + floor((lon + 180) * 4))::integer;

-- by_latitude gave a small area's events in no order of time, so a page had to read them all.
CREATE INDEX geo_events_by_fine_cell
    ON geo_events (tenant, tenant.fine_cell(lat, lon), occurred_at, id, lat, lon)
    WHERE lat IS NOT NULL;
DROP INDEX geo_events_by_latitude;
