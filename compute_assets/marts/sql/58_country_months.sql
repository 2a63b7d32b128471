-- The panel for researchers. schemas/history.py describes its columns, and macros.py puts in the steps of a day.

CREATE OR REPLACE MACRO country_months(first_day := DATE '2023-01-01', last_day := NULL, providers := NULL, max_age := 365) AS TABLE
WITH ends AS (SELECT coalesce(CAST(last_day AS DATE), (SELECT max(snapshot_date) FROM snapshots)) AS stops_on),
months AS MATERIALIZED (
    SELECT month, max(snapshot_date) AS known_on
    FROM (
        SELECT month, least(CAST(month + INTERVAL 1 MONTH AS DATE) - 1, stops_on) AS ends_on
        FROM (
            SELECT
                stops_on,
                CAST(unnest(generate_series(date_trunc('month', CAST(first_day AS DATE)), stops_on, INTERVAL 1 MONTH)) AS DATE) AS month
            FROM ends
        )
    )
    LEFT JOIN snapshots ON snapshot_date BETWEEN least(month, ends_on - CAST(max_age AS INTEGER)) AND ends_on
    GROUP BY month
),
days AS MATERIALIZED (SELECT DISTINCT known_on FROM months WHERE known_on IS NOT NULL),
-- DuckDB pairs every row of a table with each of the days. So the steps below see only the prices that one of them takes.
instance_prices AS MATERIALIZED (
    FROM instance_prices WHERE snapshot_date IN (SELECT from_snapshot FROM days, LATERAL ($price_lists))
),
figures AS MATERIALIZED (
    SELECT known_on, f.*
    FROM days, LATERAL ($country_month) AS f
),
people AS (FROM country_context WHERE population IS NOT NULL)
SELECT
    c.country, c.country_iso3, c.country_name, month, months.known_on AS snapshot_date,
    coalesce(f.status, 'not_observed') AS status,
    f.* EXCLUDE (known_on, country, status),
    people.population, people.year AS population_year
FROM months
CROSS JOIN countries AS c
LEFT JOIN figures AS f ON f.known_on = months.known_on AND f.country = c.country
ASOF LEFT JOIN people ON people.country = c.country AND people.year <= year(month)
ORDER BY c.country, month;

COMMENT ON MACRO TABLE country_months IS
'One row per country and month, as last known on the newest snapshot up to the month''s end. Null: not known.';
