CREATE TABLE tenants (
    name         text COLLATE "C" PRIMARY KEY CHECK (name ~ '^[a-z][a-z0-9_-]{0,62}$'),
    toolsets     text[] NOT NULL,
    result_bytes integer NOT NULL CHECK (result_bytes > 0),
    created_at   timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE api_keys (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    tenant     text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    digest     bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON api_keys (tenant);

-- Workers and ingest act as these roles, which may use only the views of schema `tenant`.
-- Roles belong to the whole server, so another database may have made them already.
DO $$
DECLARE
    role_name text;
BEGIN
    FOREACH role_name IN ARRAY ARRAY['geomcp_reader', 'geomcp_writer'] LOOP
        IF to_regrole(role_name) IS NULL THEN
            BEGIN
                EXECUTE format('CREATE ROLE %I NOLOGIN', role_name);
            EXCEPTION WHEN duplicate_object OR unique_violation THEN
                NULL;
            END;
        END IF;
        IF NOT pg_has_role(role_name, 'USAGE') THEN
            EXECUTE format('GRANT %I TO CURRENT_USER', role_name);
        END IF;
    END LOOP;
END $$;

CREATE SCHEMA tenant;
GRANT USAGE ON SCHEMA tenant TO geomcp_reader, geomcp_writer;

CREATE FUNCTION tenant.current_tenant() RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN current_setting('geomcp.tenant');
