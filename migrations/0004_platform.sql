-- Plans, key scopes, usage and the audit trail.

-- `plan` is the JSON of geomcp.control.v1.Plan.
ALTER TABLE tenants
    ADD plan      jsonb,
    ADD suspended boolean NOT NULL DEFAULT false,
    ADD deleting  boolean NOT NULL DEFAULT false;
-- Only --unlimited gave a tenant larger pages than the default.
UPDATE tenants SET plan = jsonb_build_object(
    'result_bytes', result_bytes, 'window_seconds', 60, 'event_retention_days', 0
) || CASE WHEN result_bytes > 40000
    THEN '{"requests": 1000000000, "concurrent_calls": 1000000, "open_streams": 1000000,
           "sessions": 1000000000, "stored_events": 1000000000000, "log_bytes": 1000000000000000,
           "monthly_calls": 1000000000000000}'::jsonb
    ELSE '{"requests": 6000, "concurrent_calls": 100, "open_streams": 1000, "sessions": 20000,
           "stored_events": 10000000, "log_bytes": 536870912, "monthly_calls": 10000000}'::jsonb
END;
ALTER TABLE tenants ALTER plan SET NOT NULL, DROP result_bytes;

ALTER TABLE api_keys
    ADD name       text NOT NULL DEFAULT '',
    ADD hint       text NOT NULL DEFAULT '',
    ADD scopes     text[] NOT NULL DEFAULT '{query,ingest}',
    ADD tools      text[] NOT NULL DEFAULT '{}',
    ADD expires_at timestamptz,
    ADD revoked_at timestamptz;
CREATE INDEX ON api_keys (created_at);

CREATE TABLE usage_hours (
    hour      timestamptz NOT NULL,
    calls     bigint NOT NULL,
    errors    bigint NOT NULL,
    tenant    text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    principal text COLLATE "C" NOT NULL,
    tool      text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, hour, principal, tool)
);

-- The same calls again, so that checking a quota reads one row.
CREATE TABLE usage_months (
    month  timestamptz NOT NULL,
    calls  bigint NOT NULL,
    tenant text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    PRIMARY KEY (tenant, month)
);

-- One row a request, so it has one index and no foreign key. `id` is a version 7 UUID: it sorts by
-- time, and it is the same each time that a request is reported.
CREATE TABLE audit_trail (
    id          uuid NOT NULL,
    at          timestamptz NOT NULL,
    duration_ms integer NOT NULL,
    -- Whether usage counts it.
    is_call     boolean NOT NULL DEFAULT false,
    tenant      text COLLATE "C" NOT NULL,
    principal   text COLLATE "C" NOT NULL,
    action      text COLLATE "C" NOT NULL,
    target      text COLLATE "C" NOT NULL,
    outcome     text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, id)
);

CREATE FUNCTION uuid_time(id uuid) RETURNS timestamptz LANGUAGE sql IMMUTABLE
    RETURN to_timestamp(('x' || encode(substr(uuid_send(id), 1, 6), 'hex'))::bit(48)::bigint / 1000::float8);

-- Layer 13 of the rollups is the smallest that covers every event.
CREATE FUNCTION stored_events(owner text) RETURNS bigint LANGUAGE sql STABLE
    RETURN (SELECT coalesce(sum(info + warning + critical), 0) FROM geo_rollups
            WHERE layer = 13 AND tenant = owner);
CREATE FUNCTION tenant.stored_events() RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER
    RETURN stored_events(tenant.current_tenant());

CREATE FUNCTION calls_this_month(owner text) RETURNS bigint LANGUAGE sql STABLE
    RETURN coalesce((SELECT calls FROM usage_months
                     WHERE tenant = owner AND month = date_trunc('month', now(), 'UTC')), 0);

CREATE FUNCTION is_live(key api_keys) RETURNS boolean LANGUAGE sql STABLE
    RETURN key.revoked_at IS NULL AND coalesce(key.expires_at > now(), true);
