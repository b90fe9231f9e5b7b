-- The day and the 32-day period that hold a time, counted from year 1; the period is negated.
CREATE FUNCTION tenant.periods(at timestamptz) RETURNS integer[]
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ARRAY[(at AT TIME ZONE 'UTC')::date - '0001-01-01'::date,
                 -1 - ((at AT TIME ZONE 'UTC')::date - '0001-01-01'::date) / 32];

-- With time in the same index, a page of a word reads its recent events and not all of them.
-- Every search reads all of the pending list, which by default grows to 4 MB.
DROP INDEX geo_events_by_word;
CREATE INDEX geo_events_by_word ON geo_events USING gin (words, tenant.periods(occurred_at))
    WITH (gin_pending_list_limit = 128);
