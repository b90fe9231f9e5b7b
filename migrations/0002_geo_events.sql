CREATE EXTENSION IF NOT EXISTS unaccent SCHEMA public;

-- The words of a text, without case or accents. Stored words and queries both come from here.
-- These run for every row written; as SQL functions they would start an executor each time.
CREATE FUNCTION tenant.words(body text) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF octet_length(body) <> length(body) THEN
        body := regexp_replace(normalize(body, NFC), '[\u0300-\u036f\u02bb\u02bc]', '', 'g');
        body := regexp_replace(body, '[\u0080-\u00bf\u2000-\u2bff\u3000-\u303f]', ' ', 'g');
        body := lower(public.unaccent('public.unaccent', body) COLLATE "default");
    END IF;
    -- A tsvector holds no word of 2 kB, and no query is long enough to name one.
    IF octet_length(body) > 2000 THEN
        body := regexp_replace(body COLLATE "C", '[^\x01-/:-@[-`{-\x7f]{255,}', ' ', 'g');
    END IF;
    RETURN array_remove(regexp_split_to_array(lower(body COLLATE "C"), '[\x01-/:-@[-`{-\x7f]+'), '');
END $$;

-- The cast to jsonb also refuses JSON that would make a later query raise, such as \u0000.
CREATE FUNCTION tenant.event_words(title text, payload json) RETURNS tsvector
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    strings text := jsonb_path_query_array(payload::jsonb, 'strict $.** ? (@.type() == "string")');
BEGIN
    IF strpos(strings, '\') > 0 THEN
        strings := regexp_replace(strings, '\\(u....|.)', ' ', 'g');
    END IF;
    RETURN array_to_tsvector(tenant.words(coalesce(title, '') || strings));
END $$;

-- Matches the events that hold every word of a text. Words have no quotes or backslashes in them.
CREATE FUNCTION tenant.all_words(body text) RETURNS tsquery
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ('''' || nullif(array_to_string(tenant.words(body), ''' & '''), '') || '''')::tsquery;

-- The five-degree square that holds a point, numbered row by row from the south-west.
CREATE FUNCTION tenant.cell(lat float8, lon float8) RETURNS smallint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (floor((lat + 90) / 5) * 73 + floor((lon + 180) / 5))::smallint;

-- The day and the 32-day period that hold a time, counted from year 1; the period is negated.
CREATE FUNCTION tenant.periods(at timestamptz) RETURNS integer[]
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ARRAY[(at AT TIME ZONE 'UTC')::date - '0001-01-01'::date,
                 -1 - ((at AT TIME ZONE 'UTC')::date - '0001-01-01'::date) / 32];

CREATE TYPE severity AS ENUM ('info', 'warning', 'critical');

CREATE TABLE geo_events (
    id          uuid NOT NULL DEFAULT gen_random_uuid(),
    occurred_at timestamptz NOT NULL,
    severity    severity NOT NULL DEFAULT 'info',
    tenant      text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    region      text COLLATE "C" CHECK (region ~ '^[A-Z]{2}$'),
    source      text COLLATE "C" NOT NULL DEFAULT 'sql' CHECK (octet_length(source) BETWEEN 1 AND 64),
    event_type  text COLLATE "C" NOT NULL CHECK (octet_length(event_type) BETWEEN 1 AND 256),
    external_id text COLLATE "C" CHECK (octet_length(external_id) BETWEEN 1 AND 512),
    ends_at     timestamptz,
    lat         float8 CHECK (lat BETWEEN -90 AND 90),
    lon         float8 CHECK (lon BETWEEN -180 AND 180),
    title       text CHECK (octet_length(title) <= 2048),
    url         text CHECK (octet_length(url) <= 2048),
    -- json, not jsonb: it is kept as text, which pages pass through without converting.
    payload     json NOT NULL DEFAULT '{}',
    -- The publisher's revision time. An import never replaces a later revision.
    revised_at  timestamptz,
    -- The transaction that last wrote the row, which watch cursors compare with a snapshot.
    written_by  xid8 NOT NULL DEFAULT pg_current_xact_id(),
    cell        smallint GENERATED ALWAYS AS (tenant.cell(lat, lon)) STORED,
    words       tsvector GENERATED ALWAYS AS (tenant.event_words(title, payload)) STORED,
    PRIMARY KEY (tenant, id),
    UNIQUE (tenant, source, external_id),
    CONSTRAINT payload_is_an_object CHECK (json_typeof(payload) = 'object'),
    CONSTRAINT payload_fits_a_message CHECK (octet_length(payload::text) <= 131072),
    CONSTRAINT lat_comes_with_lon CHECK ((lat IS NULL) = (lon IS NULL)),
    CONSTRAINT times_are_in_years_1_to_9998 CHECK (
        occurred_at >= '0001-01-01Z' AND occurred_at < '9999-01-01Z'
        AND ends_at >= '0001-01-01Z' AND ends_at < '9999-01-01Z')
);
CREATE INDEX geo_events_by_time ON geo_events (tenant, occurred_at, id);
CREATE INDEX geo_events_by_region ON geo_events (tenant, region, occurred_at, id);
CREATE INDEX geo_events_by_source ON geo_events (tenant, source, occurred_at);
CREATE INDEX geo_events_by_type ON geo_events (event_type, tenant);
CREATE INDEX geo_events_by_end ON geo_events (tenant, ends_at) WHERE ends_at IS NOT NULL;
CREATE INDEX geo_events_by_cell ON geo_events (tenant, cell, occurred_at, id, lat, lon)
    WHERE cell IS NOT NULL;
CREATE INDEX geo_events_by_latitude ON geo_events (tenant, cell, lat, lon) INCLUDE (occurred_at, id)
    WHERE cell IS NOT NULL;
CREATE INDEX geo_events_by_writer ON geo_events (tenant, written_by, id);
-- With time in the same index, a page of a word reads its recent events and not all of them.
-- Every search reads all of the pending list, which by default grows to 4 MB.
CREATE INDEX geo_events_by_word ON geo_events USING gin (words, tenant.periods(occurred_at))
    WITH (gin_pending_list_limit = 128);

CREATE FUNCTION stamp_writer() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.written_by := pg_current_xact_id();
    RETURN NEW;
END $$;
CREATE TRIGGER stamp_writer BEFORE UPDATE ON geo_events
    FOR EACH ROW EXECUTE FUNCTION stamp_writer();

CREATE TABLE geo_imports (
    tenant      text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    source      text COLLATE "C" NOT NULL,
    finished_at timestamptz NOT NULL,
    PRIMARY KEY (tenant, source)
);

CREATE TABLE prompt_templates (
    tenant    text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    slug      text COLLATE "C" NOT NULL CHECK (slug ~ '^[a-z0-9][a-z0-9_-]{0,63}$'),
    category  text NOT NULL DEFAULT 'general' CHECK (octet_length(category) BETWEEN 1 AND 64),
    title     text NOT NULL CHECK (octet_length(title) BETWEEN 1 AND 256),
    -- Variables are written {{name}}.
    template  text NOT NULL CHECK (octet_length(template) BETWEEN 1 AND 8192),
    PRIMARY KEY (tenant, slug)
);

-- Views rather than row-level security, under which Postgres 15 gives up the GIN index.
CREATE VIEW tenant.geo_events AS
    SELECT * FROM geo_events WHERE tenant = tenant.current_tenant() WITH CHECK OPTION;
CREATE VIEW tenant.geo_imports AS
    SELECT * FROM geo_imports WHERE tenant = tenant.current_tenant() WITH CHECK OPTION;
CREATE VIEW tenant.prompt_templates AS
    SELECT * FROM prompt_templates WHERE tenant = tenant.current_tenant() WITH CHECK OPTION;
ALTER VIEW tenant.geo_events ALTER tenant SET DEFAULT tenant.current_tenant();
ALTER VIEW tenant.geo_imports ALTER tenant SET DEFAULT tenant.current_tenant();
ALTER VIEW tenant.prompt_templates ALTER tenant SET DEFAULT tenant.current_tenant();

GRANT SELECT ON tenant.geo_events, tenant.geo_imports, tenant.prompt_templates TO geomcp_reader;
GRANT SELECT, INSERT, UPDATE, DELETE
    ON tenant.geo_events, tenant.geo_imports, tenant.prompt_templates TO geomcp_writer;
