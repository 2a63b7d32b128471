-- Last known: each region as the newest snapshot that observed it shows it.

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
    EXCEPT SELECT provider, region FROM coverage WHERE source = 'api' AND NOT always_listed
)
SELECT snapshot_date, provider, region, status, observed_at, origin FROM seen
UNION ALL
SELECT snapshot_date, provider, region, 'absent', observed_at, 'api'
FROM complete_lists
JOIN shown_to_all USING (provider)
ANTI JOIN covered USING (snapshot_date, provider, region);

COMMENT ON MACRO TABLE region_looks IS
'One row per snapshot and region that it tells of: observed, partial, or absent from a complete list of regions.';


CREATE OR REPLACE MACRO regions_as_of(day, max_age := 365) AS TABLE
SELECT
    provider,
    region,
    snapshot_date AS from_snapshot,
    least(snapshot_date, CAST(observed_at AS DATE)) AS observed_on,
    status
FROM region_looks(CAST(day AS DATE) - CAST(max_age AS INTEGER), CAST(day AS DATE))
QUALIFY snapshot_date = max(snapshot_date) OVER (PARTITION BY provider, region) AND status <> 'absent';

COMMENT ON MACRO TABLE regions_as_of IS
'One row per region known on a day. from_snapshot is the newest snapshot that observed it, at most max_age days before. observed_on is the date of that snapshot''s data.';
