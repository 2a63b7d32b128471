-- The last-known rule over a range of days, for the trend.

-- Most days repeat the one before. Skipping them, by provider and then by region, keeps years of days quick.
CREATE OR REPLACE MACRO provider_turns(since, until, max_age, chips) AS TABLE
WITH regions AS (
    SELECT
        snapshot_date, provider,
        bit_xor(hash(hash(region, status, always_listed, source_origin(source, source_ref)))) AS regions
    FROM coverage
    WHERE snapshot_date BETWEEN since AND until AND region IS NOT NULL
    GROUP BY ALL
),
contents AS (
    SELECT snapshot_date, provider, bit_xor(hash(hash(zone_id, region, country, tier, extended_tier))) AS zones
    FROM zone_tiers
    WHERE snapshot_date BETWEEN since AND until
    GROUP BY ALL
),
offers AS (
    SELECT snapshot_date, provider, sum(hash(zone_id)) AS chosen
    FROM zone_accelerators
    WHERE chips IS NOT NULL AND snapshot_date BETWEEN since AND until
        AND list_contains(CAST(chips AS VARCHAR[]), accelerator_model)
    GROUP BY ALL
),
days AS (
    SELECT
        snapshot_date, day_before, provider, chosen,
        method_version || ':' || seeds_hash AS rules,
        hash(regions, zones, chosen, rules) AS content
    FROM regions
    JOIN (SELECT *, lag(snapshot_date) OVER (ORDER BY snapshot_date) AS day_before FROM snapshots) USING (snapshot_date)
    LEFT JOIN contents USING (snapshot_date, provider)
    LEFT JOIN offers USING (snapshot_date, provider)
)
-- A run ends only if some snapshot finds it too old. So days that follow one another make a run whatever the max_age.
SELECT
    snapshot_date, day_before, provider, chosen, rules,
    coalesce(content = lag(content) OVER w AND day_before - lag(snapshot_date) OVER w <= max_age, false) AS repeats,
    coalesce(content = lead(content) OVER w AND lead(day_before) OVER w - snapshot_date <= max_age, false) AS lasts
FROM days
WINDOW w AS (PARTITION BY provider ORDER BY snapshot_date)
QUALIFY NOT (repeats AND lasts);

COMMENT ON MACRO TABLE provider_turns IS
'The first and last of each run of snapshots that show the same regions, zones and tiers of a provider.';


CREATE OR REPLACE MACRO region_runs(since, until, max_age, chips) AS TABLE
WITH turns AS MATERIALIZED (
    SELECT *, row_number() OVER (PARTITION BY provider ORDER BY snapshot_date) AS turn
    FROM provider_turns(since, until, max_age, chips)
),
contents AS (
    SELECT snapshot_date, provider, region, bit_xor(hash(hash(zone_id, country, tier, extended_tier))) AS zones
    FROM zone_tiers
    WHERE snapshot_date BETWEEN since AND until AND snapshot_date IN (SELECT snapshot_date FROM turns)
    GROUP BY ALL
),
looks AS (
    SELECT *, hash(status, origin, rules, zones, chosen) AS content
    FROM region_looks(since, until, dates := (SELECT list(DISTINCT snapshot_date) FROM turns))
    JOIN turns USING (snapshot_date, provider)
    LEFT JOIN contents USING (snapshot_date, provider, region)
),
-- A turn that leaves the region out ends its run, since it may have listed one of its zones elsewhere.
ends AS (
    SELECT
        provider, region, snapshot_date, status, origin, rules, observed_at,
        NOT repeats AND coalesce(
            content <> lag(content) OVER days OR turn - lag(turn) OVER days > 1
            OR day_before - lag(snapshot_date) OVER days > max_age,
            true
        ) AS is_first,
        NOT lasts AND coalesce(
            content <> lead(content) OVER days OR lead(turn) OVER days - turn > 1
            OR lead(day_before) OVER days - snapshot_date > max_age,
            true
        ) AS is_last
    FROM looks
    WINDOW days AS (PARTITION BY provider, region ORDER BY snapshot_date)
    QUALIFY is_first OR is_last
)
SELECT
    provider, region, status, origin, rules,
    CASE WHEN is_first THEN snapshot_date ELSE lag(snapshot_date) OVER days END AS first_seen,
    snapshot_date AS last_seen,
    least(snapshot_date, CAST(observed_at AS DATE)) AS observed_on,
    -- One archive file serves many days, and is one observation.
    is_first OR observed_at = lag(observed_at) OVER days AS seen_once,
    origin <> lag(origin, CASE WHEN is_first THEN 1 ELSE 2 END) OVER days AS has_new_origin
FROM ends
WINDOW days AS (PARTITION BY provider, region ORDER BY snapshot_date)
QUALIFY is_last;

COMMENT ON MACRO TABLE region_runs IS 'One row per region and run of snapshots that show the same zones and tiers in it.';


CREATE OR REPLACE MACRO zone_spans(since, until, max_age, chips := NULL) AS TABLE
WITH runs AS MATERIALIZED (FROM region_runs(since, until, max_age, chips)),
-- Cut down by date first, or DuckDB would index every row of these tables for the joins below.
zones_then AS MATERIALIZED (FROM zones WHERE snapshot_date IN (SELECT last_seen FROM runs)),
tiers_then AS MATERIALIZED (FROM zone_tiers WHERE snapshot_date IN (SELECT last_seen FROM runs)),
listed AS MATERIALIZED (
    SELECT r.provider, r.region, r.last_seen, z.zone_id, z.counted, z.excluded_because
    FROM runs AS r
    JOIN zones_then AS z ON z.snapshot_date = r.last_seen AND z.provider = r.provider AND z.region = r.region
    WHERE z.excluded_because IS DISTINCT FROM 'not_observed'
),
states AS (
    SELECT
        r.*, zone_id, excluded_because,
        CASE
            WHEN counted THEN 'counted'
            WHEN NOT counted THEN 'not_counted'
            WHEN status = 'partial' THEN 'not_observed'
            ELSE 'absent'
        END AS state,
        last_value(CASE WHEN counted IS NOT NULL THEN region END IGNORE NULLS)
            OVER (PARTITION BY provider, zone_id ORDER BY first_seen, counted IS NULL) AS listed_in
    FROM runs AS r
    JOIN (SELECT DISTINCT provider, region, zone_id FROM listed) USING (provider, region)
    LEFT JOIN listed USING (provider, region, last_seen, zone_id)
    -- A zone that a partial observation missed stays as it was, unless a new source may know it by another id.
    WHERE counted IS NOT NULL OR status <> 'partial' OR has_new_origin
),
offering AS (
    SELECT DISTINCT snapshot_date, provider, zone_id
    FROM zone_accelerators
    WHERE chips IS NOT NULL AND list_contains(CAST(chips AS VARCHAR[]), accelerator_model)
        AND snapshot_date IN (SELECT last_seen FROM runs)
)
SELECT
    s.* EXCLUDE (listed_in, has_new_origin),
    t.country, t.in_method, t.tier, t.extended_tier,
    chips IS NULL OR o.zone_id IS NOT NULL AS has_chip,
    lead(first_seen) OVER (PARTITION BY s.provider, s.zone_id ORDER BY first_seen, s.region) AS replaced_on,
    least(replaced_on, last_seen + CAST(max_age AS INTEGER) + 1) AS ends_on
FROM states AS s
LEFT JOIN tiers_then AS t
    ON t.snapshot_date = s.last_seen AND t.provider = s.provider AND t.zone_id = s.zone_id AND t.region = s.region
LEFT JOIN offering AS o ON o.snapshot_date = s.last_seen AND o.provider = s.provider AND o.zone_id = s.zone_id
-- A zone that has moved to another region is not missed in its old one.
WHERE coalesce(listed_in = s.region, true);

COMMENT ON MACRO TABLE zone_spans IS
'One row per zone and span of snapshots, from first_seen to the day before ends_on, over which one state of it is the last known.';
