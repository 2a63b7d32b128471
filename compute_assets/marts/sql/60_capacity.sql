-- Known GPU clusters and data centers by country. They are Epoch AI's estimates, and belong to no snapshot.

CREATE OR REPLACE MACRO counted_clusters(d) AS TABLE
SELECT * FROM gpu_clusters
WHERE counted_from <= CAST(d AS DATE) AND (superseded_on IS NULL OR superseded_on > CAST(d AS DATE))
UNION ALL BY NAME
-- Before the clusters are pulled, no rows would read as none known.
SELECT CASE WHEN count(*) = 0 THEN error('No GPU clusters are published. Run: compute-assets context') END AS country
FROM gpu_clusters
HAVING count(*) = 0;

COMMENT ON MACRO TABLE counted_clusters IS
'The rows of gpu_clusters that count on a day: working by then, and not yet replaced by an upgrade.';


CREATE OR REPLACE MACRO country_capacity(day) AS TABLE
WITH by_country AS (
    SELECT
        country,
        count(*) AS clusters,
        sum(h100_equivalents) AS h100_equivalents,
        sum(h100_equivalents) / sum(sum(h100_equivalents)) OVER () AS h100_share,
        sum(ops_16_bit) / sum(sum(ops_16_bit)) OVER () AS performance_share,
        sum(power_mw) AS power_mw,
        count(*) FILTER (sector = 'public') AS public_clusters,
        count(*) FILTER (sector = 'private') AS private_clusters,
        count(*) FILTER (sector = 'public_private') AS public_private_clusters,
        sum(h100_equivalents) FILTER (sector = 'public') AS public_h100_equivalents,
        sum(h100_equivalents) FILTER (sector = 'private') AS private_h100_equivalents,
        sum(h100_equivalents) FILTER (sector = 'public_private') AS public_private_h100_equivalents,
        count(*) - count(h100_equivalents) AS clusters_without_h100_equivalents,
        count(*) - count(ops_16_bit) AS clusters_without_performance,
        count(*) - count(power_mw) AS clusters_without_power,
        count(*) - count(sector) AS clusters_without_sector
    FROM counted_clusters(day)
    GROUP BY country
)
SELECT CAST(day AS DATE) AS "day", * FROM by_country
ORDER BY h100_equivalents DESC NULLS LAST, country;

COMMENT ON MACRO TABLE country_capacity IS
'One row per country with a known GPU cluster on a day, by Epoch AI''s estimates (CC BY 4.0). A country without a row has none known, which is not zero.';


CREATE OR REPLACE MACRO counted_data_centers(d) AS TABLE
SELECT
    name, country, max(dated_on) AS dated_on,
    -- A row that leaves a figure blank does not end the one before.
    arg_max(t.h100_equivalents, t.dated_on) AS h100_equivalents, arg_max(t.power_mw, t.dated_on) AS power_mw
FROM data_center_timelines AS t
WHERE t.dated_on <= CAST(d AS DATE) AND NOT is_forecast
GROUP BY name, country, is_listed
HAVING is_listed OR arg_max(t.h100_equivalents, t.dated_on) > 0
UNION ALL BY NAME
SELECT CASE WHEN count(*) = 0 THEN error('No data centers are published. Run: compute-assets context') END AS country
FROM data_center_timelines
HAVING count(*) = 0;

COMMENT ON MACRO TABLE counted_data_centers IS
'Each data center with its newest figures up to a day, never a forecast. One that Epoch AI does not list counts once it has chips.';


CREATE OR REPLACE MACRO country_data_centers(day) AS TABLE
WITH by_country AS (
    SELECT
        country,
        count(*) AS data_centers,
        count(*) FILTER (h100_equivalents > 0) AS data_centers_running,
        -- In order, so that the last digit of a float is the same each time.
        sum(h100_equivalents ORDER BY name) AS data_center_h100_equivalents,
        sum(h100_equivalents ORDER BY name) / nullif(any_value(world), 0) AS data_center_h100_share,
        sum(power_mw ORDER BY name) AS data_center_power_mw
    FROM counted_data_centers(day), (SELECT sum(h100_equivalents ORDER BY name) AS world FROM counted_data_centers(day))
    GROUP BY country
)
SELECT CAST(day AS DATE) AS "day", * FROM by_country
ORDER BY data_center_h100_equivalents DESC NULLS LAST, country;

COMMENT ON MACRO TABLE country_data_centers IS
'One row per country with a large AI data center on a day, by Epoch AI''s estimates (CC BY 4.0). They overlap the clusters of country_capacity: never add the two.';
