-- The two views are computed when read, so a day inserted between two others needs no repair.
-- Their columns are described in schemas/history.py.

CREATE OR REPLACE VIEW zone_history AS
WITH days AS (SELECT snapshot_date, row_number() OVER (ORDER BY snapshot_date) AS day_number FROM snapshots),
states AS MATERIALIZED (SELECT provider, zone_id, snapshot_date, region, country, state, source, origin, tier FROM zone_states()),
first_absent AS MATERIALIZED (
    SELECT provider, zone_id, origin, min(snapshot_date) AS absent_on
    FROM states
    WHERE state = 'absent'
    GROUP BY provider, zone_id, origin
),
absences AS (FROM zone_absences((SELECT coalesce(list(zone_id), []) FROM first_absent))),
listed AS (
    SELECT
        s.*,
        day_number,
        lag(s.snapshot_date) OVER by_zone AS listed_before,
        lead(s.state) OVER by_zone AS next_state,
        -- The tier of an uncounted zone is null, so being left out for a while also ends a spell.
        s.tier IS DISTINCT FROM lag(s.tier) OVER by_zone OR s.country <> lag(s.country) OVER by_zone AS changed,
        coalesce(NOT g.is_gap, false) AS leaves,
        coalesce(lag(NOT g.is_gap) OVER by_zone, false) AS returned,
        g.observations AS absences
    FROM states AS s
    JOIN days USING (snapshot_date)
    LEFT JOIN absences AS g ON g.provider = s.provider AND g.zone_id = s.zone_id AND g.last_listed = s.snapshot_date
    WHERE s.state IN ('counted', 'not_counted')
    WINDOW by_zone AS (PARTITION BY s.provider, s.zone_id ORDER BY s.snapshot_date)
),
numbered AS (
    SELECT
        *,
        count(*) FILTER (changed OR returned) OVER (PARTITION BY provider, zone_id ORDER BY snapshot_date) AS spell,
        CASE
            WHEN returned THEN 'returned'
            WHEN listed_before IS NOT NULL THEN 'changed'
            WHEN absent_on < snapshot_date THEN 'appeared'
            ELSE 'first_observed'
        END AS began,
        CASE
            WHEN day_number = (SELECT count(*) FROM snapshots) THEN 'current'
            WHEN leaves THEN CASE WHEN absences = 1 THEN 'unconfirmed' ELSE 'delisted' END
            WHEN next_state = 'counted' THEN 'changed'
            WHEN next_state = 'not_counted' THEN 'not_counted'
            ELSE 'not_observed'
        END AS ended
    FROM listed
    LEFT JOIN first_absent USING (provider, zone_id, origin)
)
SELECT
    provider,
    zone_id,
    arg_max(region, snapshot_date) AS region,
    country,
    tier,
    min(snapshot_date) AS first_seen,
    max(snapshot_date) AS last_seen,
    count(*) AS snapshots_seen,
    max(day_number) - min(day_number) + 1 - count(*) AS snapshots_missed,
    max(day_number) - min(day_number) + 1 > count(*) AS has_gap,
    arg_min(began, snapshot_date) AS began,
    arg_max(ended, snapshot_date) AS ended,
    list_sort(list(DISTINCT source)) AS sources
FROM numbered
WHERE state = 'counted'
GROUP BY provider, zone_id, spell, country, tier
ORDER BY provider, zone_id, first_seen;


CREATE OR REPLACE MACRO first_sightings(until := DATE '9999-01-01', providers := NULL) AS TABLE
WITH spans AS MATERIALIZED (
    SELECT country, accelerator_model, min(snapshot_date) AS first_seen, max(snapshot_date) AS last_seen
    FROM gpu_counts
    WHERE snapshot_date <= until AND (providers IS NULL OR list_contains(CAST(providers AS VARCHAR[]), provider))
    GROUP BY country, accelerator_model
),
-- Cut down by date first, or DuckDB would index every row of these tables for the joins below.
tiers_then AS MATERIALIZED (FROM zone_tiers WHERE snapshot_date IN (SELECT first_seen FROM spans)),
chips_then AS MATERIALIZED (FROM zone_accelerators WHERE snapshot_date IN (SELECT first_seen FROM spans)),
first_zones AS MATERIALIZED (
    SELECT DISTINCT spans.*, t.provider, t.region, t.zone_id
    FROM spans
    JOIN chips_then AS a ON a.snapshot_date = first_seen AND a.accelerator_model = spans.accelerator_model
    JOIN tiers_then AS t
        ON t.snapshot_date = first_seen AND t.provider = a.provider AND t.zone_id = a.zone_id AND t.country = spans.country
    WHERE providers IS NULL OR list_contains(CAST(providers AS VARCHAR[]), t.provider)
),
-- Of the days before, only a region's last whole look and its partial ones can matter.
earlier_days AS (
    SELECT max(snapshot_date) AS day
    FROM (SELECT DISTINCT provider, region, first_seen FROM first_zones)
    JOIN region_looks(DATE '2000-01-01', (SELECT max(first_seen) FROM spans)) USING (provider, region)
    WHERE snapshot_date < first_seen
    GROUP BY provider, region, first_seen, CASE WHEN status = 'partial' THEN snapshot_date END
),
states AS MATERIALIZED (
    FROM zone_states(dates := (SELECT list(day) FROM (FROM earlier_days UNION SELECT first_seen FROM spans)))
),
-- The last time before that anyone looked at each of those zones.
looks AS MATERIALIZED (
    SELECT f.provider, f.zone_id, f.first_seen, max(s.snapshot_date) AS looked_on, arg_max(state, s.snapshot_date) AS state
    FROM (SELECT DISTINCT provider, zone_id, first_seen FROM first_zones) AS f
    JOIN states AS s ON s.provider = f.provider AND s.zone_id = f.zone_id AND s.snapshot_date < f.first_seen
    WHERE s.state <> 'not_observed'
    GROUP BY f.provider, f.zone_id, f.first_seen
),
missed AS MATERIALIZED (
    SELECT coalesce(list(zone_id), []) AS ids, min(looked_on) AS first_day, max(first_seen) AS last_day
    FROM looks
    WHERE state = 'absent'
),
absences AS (FROM zone_absences((SELECT ids FROM missed), (SELECT first_day FROM missed), (SELECT last_day FROM missed))),
chips_before AS MATERIALIZED (FROM zone_accelerators WHERE snapshot_date IN (SELECT looked_on FROM looks)),
chips AS (
    SELECT
        provider, zone_id, first_seen,
        list(accelerator_model) FILTER (NOT was_there) AS added,
        list(accelerator_model) FILTER (NOT is_there) AS removed
    FROM (
        SELECT
            provider, zone_id, first_seen, accelerator_model,
            bool_or(snapshot_date < first_seen) AS was_there,
            bool_or(snapshot_date = first_seen) AS is_there
        FROM (SELECT *, unnest([looked_on, first_seen]) AS snapshot_date FROM looks)
        JOIN (FROM chips_before UNION ALL FROM chips_then) USING (snapshot_date, provider, zone_id)
        GROUP BY provider, zone_id, first_seen, accelerator_model
    )
    GROUP BY provider, zone_id, first_seen
),
explained AS (
    SELECT
        f.*,
        -- An archive's file can be weeks older than the snapshot that it serves.
        least(l.looked_on, CAST(b.observed_at AS DATE)) AS absent_on,
        CASE
            WHEN l.looked_on IS NULL THEN 'coverage'
            ELSE change_cause(b, a, coalesce(c.added, []), coalesce(c.removed, []), coalesce(g.is_gap, false))
        END AS cause
    FROM first_zones AS f
    LEFT JOIN looks AS l USING (provider, zone_id, first_seen)
    LEFT JOIN chips AS c USING (provider, zone_id, first_seen)
    JOIN states AS a ON a.provider = f.provider AND a.zone_id = f.zone_id AND a.snapshot_date = f.first_seen
    LEFT JOIN states AS b ON b.provider = f.provider AND b.zone_id = f.zone_id AND b.snapshot_date = l.looked_on
    LEFT JOIN absences AS g ON g.provider = f.provider AND g.zone_id = f.zone_id AND g.listed_again = f.first_seen
)
SELECT
    country,
    accelerator_model,
    first_seen,
    last_seen,
    list_sort(list(DISTINCT provider)) AS providers,
    count(*) AS zone_count,
    -- One zone that may have had it all along is enough to deny an arrival in the country.
    coalesce(max(cause) FILTER (cause <> 'provider'), 'provider') AS cause,
    bool_and(cause = 'provider') AS is_arrival,
    CASE WHEN bool_and(cause = 'provider') THEN min(absent_on) END AS absent_on
FROM explained
GROUP BY country, accelerator_model, first_seen, last_seen;

COMMENT ON MACRO TABLE first_sightings IS 'accelerator_first_seen, from the snapshots up to a day and for some providers.';


CREATE OR REPLACE VIEW accelerator_first_seen AS FROM first_sightings() ORDER BY country, accelerator_model;
