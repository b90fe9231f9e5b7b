WITH places (number, place, region, lat, lon, event_type) AS (VALUES
    (0, 'Sendai', 'JP', 38.27, 140.60, 'earthquake'),
    (1, 'Tokyo', 'JP', 35.90, 139.50, 'earthquake'),
    (2, 'Anchorage', 'US', 61.50, -149.60, 'earthquake'),
    (3, 'Ridgecrest', 'US', 35.62, -117.67, 'earthquake'),
    (4, 'Calama', 'CL', -22.46, -68.93, 'earthquake'),
    (5, 'Bandung', 'ID', -6.92, 107.61, 'earthquake'),
    (6, 'Malatya', 'TR', 38.35, 38.31, 'earthquake'),
    (7, 'L''Aquila', 'IT', 42.35, 13.40, 'earthquake'),
    (8, 'Taupō', 'NZ', -38.69, 176.07, 'earthquake'),
    (9, 'the Kermadec Trench', NULL, -33.50, -178.20, 'earthquake'),
    (10, 'Redding', 'US', 40.59, -122.39, 'wildfire'),
    (11, 'Kamloops', 'CA', 50.67, -120.33, 'wildfire'),
    (12, 'Dubbo', 'AU', -32.25, 148.60, 'wildfire'),
    (13, 'Cuiabá', 'BR', -15.60, -56.10, 'wildfire'),
    (14, 'Dhaka', 'BD', 23.81, 90.41, 'flood'),
    (15, 'Patna', 'IN', 25.59, 85.14, 'flood'),
    (16, 'Koblenz', 'DE', 50.36, 7.59, 'flood'),
    (17, 'Tulsa', 'US', 36.15, -95.99, 'storm'),
    (18, 'Cabanatuan', 'PH', 15.49, 120.97, 'storm'),
    (19, 'Mérida', 'MX', 20.70, -89.40, 'storm')
), dice AS (
    -- Hashes rather than random(), so that every load makes the same events.
    SELECT n, ARRAY(SELECT ('x' || substr(md5(n::text), 1 + 5 * die, 5))::bit(20)::int / 1048576.0
                    FROM generate_series(0, 5) AS die) AS roll
    FROM generate_series(1, 3000) AS n
), drawn AS (
    SELECT n, roll, places.*, roll[2] ^ 3 AS strength,
           date_trunc('second', now() - interval '720 hours' * (n - roll[3]) / 3000) AS occurred_at
    FROM dice JOIN places ON number = floor(20 * roll[1])
)
INSERT INTO geo_events
    (source, external_id, region, event_type, severity, occurred_at, ends_at, lat, lon, title, payload)
SELECT 'sample', 'sample-' || n, region, event_type,
       (CASE WHEN strength > 0.88 THEN 'critical' WHEN strength > 0.5 THEN 'warning' ELSE 'info' END)
           ::public.severity,
       occurred_at,
       CASE WHEN event_type <> 'earthquake' THEN occurred_at + interval '1 hour' * ceil(72 * roll[6]) END,
       round(lat + 0.6 * (roll[4] - 0.5), 4), round(lon + 0.6 * (roll[5] - 0.5), 4),
       format('Generated sample: %s near %s', event_type, place),
       (jsonb_build_object('generated', true, 'place', place) || CASE event_type
           WHEN 'earthquake' THEN jsonb_build_object(
               'mag', round(2.5 + 4 * strength, 1), 'depth', round(3 + 150 * roll[6] ^ 2, 1))
           WHEN 'wildfire' THEN jsonb_build_object('area_ha', round(5 + 8000 * strength))
           WHEN 'flood' THEN jsonb_build_object('water_level_m', round(0.3 + 5 * strength, 2))
           ELSE jsonb_build_object('wind_kmh', round(60 + 140 * strength))
       END)::json
FROM drawn
ON CONFLICT (tenant, source, external_id)
    DO UPDATE SET occurred_at = excluded.occurred_at, ends_at = excluded.ends_at
