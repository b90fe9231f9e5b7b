-- Gives the tenant :tenant of an idle database :rows events over the last 90 days.
-- They are the peers' events, with a place: four in five lie around one of 40 centres.
-- Usage: psql -v rows=1000000 -v tenant=bench -f queries.sql
SELECT setseed(0.42);
SET maintenance_work_mem = '1GB';

-- Building the indexes after the load is several times faster than growing them.
CREATE TEMP TABLE rebuilds AS
    SELECT format('DROP INDEX %I', indexname) AS before, indexdef AS after
    FROM pg_indexes WHERE indexname LIKE 'geo\_events\_by\_%'
    UNION ALL
    SELECT format('ALTER TABLE geo_events DROP CONSTRAINT %I', conname),
           format('ALTER TABLE geo_events ADD CONSTRAINT %I %s', conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE conrelid = 'geo_events'::regclass AND contype IN ('p', 'u', 'f');
SELECT before FROM rebuilds \gexec

INSERT INTO geo_events (tenant, id, region, event_type, severity, occurred_at, lat, lon, payload)
SELECT :'tenant', md5(n::text)::uuid,
       (string_to_array('US JP ID CL MX PH TR CN IN NZ IT GR PE IR CA AU BR DE FR GB '
                        'ES PT NO IS RU PK NP TW VN TH EC CO AR ZA KE ET EG MA FJ PG', ' '))[1 + centre],
       (ARRAY['earthquake', 'wildfire', 'flood', 'storm', 'landslide', 'volcano'])
           [1 + floor(6 * random())::int],
       (ARRAY['info', 'warning', 'critical']::severity[])[1 + floor(3 * random() ^ 3)::int],
       now() - interval '90 days' * (1 - n::float8 / :rows),
       round((CASE WHEN n % 5 = 0 THEN 180 * random() - 90
                   ELSE centre * 37 % 120 - 60 + 8 * (random() - random()) END) * 1e4) / 1e4,
       round((CASE WHEN n % 5 = 0 THEN 360 * random() - 180
                   ELSE centre * 83 % 340 - 170 + 8 * (random() - random()) END) * 1e4) / 1e4,
       format('{"mag":%s,"depth_km":%s,"station":"ST%s","place":"%s km from site %s","reviewed":%s}',
              round((random() * 8)::numeric, 1), round((random() * 300)::numeric, 2),
              floor(random() * 5000), floor(random() * 200), left(md5(n::text), 12),
              (random() < 0.7)::text)::json
FROM (SELECT generate_series(1, :rows) AS n, floor(40 * random() ^ 2)::int AS centre) AS series;

SELECT after FROM rebuilds \gexec
VACUUM ANALYZE;
