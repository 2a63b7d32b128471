-- The one rule of last known: each region is as the newest snapshot that observed it shows it.

CREATE OR REPLACE MACRO data_date(snapshot_date, observed_at) AS least(snapshot_date, CAST(observed_at AS DATE));

COMMENT ON MACRO data_date IS 'The date of a row''s data. An archive''s file can be older than the snapshot that it serves.';


CREATE OR REPLACE MACRO region_looks(since, until, dates := NULL) AS TABLE
WITH covered AS MATERIALIZED (
    SELECT
        snapshot_date, provider, region, status, observed_at, always_listed,
        source_origin(source, source_ref) AS origin
    FROM coverage
    WHERE snapshot_date BETWEEN since AND until
        AND (dates IS NULL OR snapshot_date IN (SELECT unnest(CAST(dates AS DATE[]))))
),
seen AS (FROM covered WHERE region IS NOT NULL AND status IN ('observed', 'partial')),
complete_lists AS (
    SELECT snapshot_date, provider, max(observed_at) AS observed_at FROM seen WHERE always_listed GROUP BY ALL
),
shown_to_all AS (
    SELECT provider, region FROM seen
    EXCEPT SELECT provider, region FROM coverage WHERE source = 'api' AND NOT always_listed AND snapshot_date <= until
)
SELECT snapshot_date, provider, region, status, observed_at, origin FROM seen
UNION ALL
SELECT snapshot_date, provider, region, 'absent', observed_at, 'api'
FROM complete_lists
JOIN shown_to_all USING (provider)
ANTI JOIN covered USING (snapshot_date, provider, region);

COMMENT ON MACRO TABLE region_looks IS
'One row per snapshot and region that it tells of: observed, partial, or absent from a complete list of regions.';


CREATE OR REPLACE MACRO looks_as_of(day, max_age) AS TABLE
WITH looks AS MATERIALIZED (FROM region_looks(day - max_age, day)),
since_whole AS (
    SELECT looks.*, origin <> lag(origin) OVER (PARTITION BY provider, region ORDER BY snapshot_date) AS has_new_origin
    FROM looks
    JOIN (
        SELECT provider, region, max(snapshot_date) FILTER (status <> 'partial') AS whole_on FROM looks GROUP BY ALL
    ) USING (provider, region)
    WHERE coalesce(snapshot_date >= whole_on, true)
)
SELECT
    snapshot_date, provider, region, status,
    data_date(snapshot_date, observed_at) AS observed_on,
    snapshot_date = max(snapshot_date) OVER of_region AS is_newest
FROM since_whole
WINDOW of_region AS (PARTITION BY provider, region)
QUALIFY coalesce(snapshot_date >= max(snapshot_date) FILTER (has_new_origin) OVER of_region, true);

COMMENT ON MACRO TABLE looks_as_of IS
'The rows of region_looks that count on a day: each region''s newest within max_age days. If that saw only part of it, the earlier ones of the same source count too, back to one that saw it whole.';
