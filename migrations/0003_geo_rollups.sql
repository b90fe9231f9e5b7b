-- Exact counts of geo_events, kept by triggers so that plain SQL writers need do nothing.
--
-- Neither table has a unique key: a count is the SUM of its rows. A writer merges its changes with
-- the rows it can lock at once and adds a row where it cannot, so writers never wait on each other.

CREATE TABLE geo_rollups (
    starts_at  timestamptz NOT NULL,
    info       bigint NOT NULL,
    warning    bigint NOT NULL,
    critical   bigint NOT NULL,
    unlocated  bigint NOT NULL,
    -- See geo_rollup_layers.
    layer      smallint NOT NULL,
    tenant     text COLLATE "C" NOT NULL,
    source     text COLLATE "C" NOT NULL,
    -- Empty where the layer does not split by them, and for events with no region.
    region     text COLLATE "C" NOT NULL,
    event_type text COLLATE "C" NOT NULL
);
CREATE INDEX ON geo_rollups (layer, tenant, starts_at, region, event_type, source);

-- services/geo/src/rollup.rs numbers the layers the same way.
CREATE VIEW geo_rollup_layers (layer, grain, by_type, by_region) AS VALUES
    (0, 'quarter hour', false, false),
    (11, 'hour', true, false), (12, 'day', true, false), (13, 'month', true, false),
    (21, 'hour', false, true), (22, 'day', false, true), (23, 'month', false, true),
    (31, 'hour', true, true), (32, 'day', true, true), (33, 'month', true, true);

-- How many events of a source hold each top-level payload field, by JSON type.
CREATE TABLE geo_fields (
    events bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    source text COLLATE "C" NOT NULL,
    field  text COLLATE "C" NOT NULL,
    type   text COLLATE "C" NOT NULL
);
CREATE INDEX ON geo_fields (tenant, source, field, type);

-- What a transaction has changed so far. It folds its rows into the tables above as it commits,
-- so none is ever committed. Merging at each statement would make a transaction of many small
-- statements quadratic: it could not prune the row versions that it leaves behind.
CREATE UNLOGGED TABLE geo_rollup_changes (
    written_by xid8 NOT NULL DEFAULT pg_current_xact_id(), LIKE geo_rollups);
CREATE UNLOGGED TABLE geo_field_changes (
    written_by xid8 NOT NULL DEFAULT pg_current_xact_id(), LIKE geo_fields);
CREATE UNLOGGED TABLE geo_folds_due (written_by xid8 PRIMARY KEY DEFAULT pg_current_xact_id());
CREATE INDEX ON geo_rollup_changes (written_by);
CREATE INDEX ON geo_field_changes (written_by);

CREATE FUNCTION note_geo_changes() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path = public, pg_temp SET jit = off SET work_mem = '32MB' SET enable_sort = off
AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    INSERT INTO geo_rollup_changes
        (layer, tenant, source, region, event_type, starts_at, info, warning, critical, unlocated)
    SELECT 0, tenant, source, coalesce(region, ''), event_type,
           date_bin('15 minutes', occurred_at, '0001-01-01Z'),
           sign * count(*) FILTER (WHERE severity = 'info'),
           sign * count(*) FILTER (WHERE severity = 'warning'),
           sign * count(*) FILTER (WHERE severity = 'critical'),
           sign * count(*) FILTER (WHERE lat IS NULL)
    FROM changed GROUP BY 2, 3, 4, 5, 6;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    INSERT INTO geo_field_changes (tenant, source, field, type, events)
    SELECT tenant, source, key COLLATE "C", json_typeof(value) COLLATE "C", sign * count(*)
    FROM changed, json_each(payload) WHERE octet_length(key) <= 256 GROUP BY 1, 2, 3, 4;

    INSERT INTO geo_folds_due DEFAULT VALUES ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER count_inserted AFTER INSERT ON geo_events REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_geo_changes('1');
CREATE TRIGGER count_revised AFTER UPDATE ON geo_events REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_geo_changes('1');
CREATE TRIGGER uncount_replaced AFTER UPDATE ON geo_events REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_geo_changes('-1');
CREATE TRIGGER uncount_deleted AFTER DELETE ON geo_events REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION note_geo_changes('-1');

CREATE FUNCTION announce_geo_change(tenant text, regions text[]) RETURNS void LANGUAGE sql
    RETURN pg_notify('geomcp_geo', json_build_object(
        'tenant', tenant, 'transaction', pg_current_xact_id()::text, 'regions', regions)::text);

CREATE FUNCTION fold_geo_changes() RETURNS trigger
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
        SELECT CASE grain WHEN 'quarter hour' THEN starts_at
                          WHEN 'hour' THEN date_bin('1 hour', starts_at, '0001-01-01Z')
                          WHEN 'day' THEN date_bin('1 day', starts_at, '0001-01-01Z')
                          ELSE date_trunc('month', starts_at, 'UTC') END AS starts_at,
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

CREATE CONSTRAINT TRIGGER fold_at_commit AFTER INSERT ON geo_folds_due
    DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fold_geo_changes();

CREATE FUNCTION forget_geo_counts() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp
AS $$
BEGIN
    PERFORM announce_geo_change(tenant, array_remove(array_agg(DISTINCT region), ''))
    FROM geo_rollups WHERE layer = 23 GROUP BY tenant;
    -- DELETE, because TRUNCATE could deadlock with a query that reads both counts and events.
    DELETE FROM geo_rollups;
    DELETE FROM geo_fields;
    DELETE FROM geo_rollup_changes;
    DELETE FROM geo_field_changes;
    RETURN NULL;
END $$;
CREATE TRIGGER uncount_all AFTER TRUNCATE ON geo_events
    FOR EACH STATEMENT EXECUTE FUNCTION forget_geo_counts();

-- A notice with no list of regions is about prompts.
CREATE FUNCTION announce_prompt_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM public.announce_geo_change(coalesce(NEW.tenant, OLD.tenant), NULL);
    RETURN NULL;
END $$;
CREATE TRIGGER announce_change AFTER INSERT OR UPDATE OR DELETE ON prompt_templates
    FOR EACH ROW EXECUTE FUNCTION announce_prompt_change();

CREATE VIEW tenant.geo_rollups AS SELECT * FROM geo_rollups WHERE tenant = tenant.current_tenant();
CREATE VIEW tenant.geo_fields AS SELECT * FROM geo_fields WHERE tenant = tenant.current_tenant();
GRANT SELECT ON tenant.geo_rollups, tenant.geo_fields TO geomcp_reader, geomcp_writer;
