-- The view is computed when read, so a day inserted between two others needs no repair.
-- Its columns are described in schemas/history.py.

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
