-- The one trend. With `split`, each country and each provider has a line of its own beside that of them all.
CREATE OR REPLACE MACRO trend_lines(
    first_day := NULL, last_day := NULL, countries := NULL, providers := NULL, method_only := false, chips := NULL,
    max_age := 365, split := false
) AS TABLE
WITH days AS MATERIALIZED (
    SELECT snapshot_date FROM snapshots
    WHERE coalesce(snapshot_date >= CAST(first_day AS DATE), true)
        AND coalesce(snapshot_date <= CAST(last_day AS DATE), true)
),
ends AS MATERIALIZED (SELECT min(snapshot_date) AS starts_on, max(snapshot_date) AS stops_on FROM days),
moves AS MATERIALIZED (
    FROM zone_moves(
        coalesce(CAST(first_day AS DATE), DATE '2000-01-01') - CAST(max_age AS INTEGER),
        coalesce(CAST(last_day AS DATE), DATE '9999-01-01'),
        max_age, chips := chips
    )
    WHERE providers IS NULL OR list_contains(CAST(providers AS VARCHAR[]), provider)
),
-- A move takes a zone out of the counts as it was, and puts it in as it is.
zone_steps AS MATERIALIZED (
    SELECT
        unnest(CASE WHEN split THEN ['all', 'country ' || side['country'], 'provider ' || provider] ELSE ['all'] END) AS line,
        greatest(snapshot_date, starts_on) AS snapshot_date, provider, zone_id, detail,
        CASE WHEN m.snapshot_date > starts_on THEN cause END AS cause,
        side['country'] AS country,
        side['region'] AS region,
        step AS in_sight,
        step * CAST(side['has_chip'] AS INTEGER) AS total,
        CASE WHEN side['tier'] IN ('tier_1', 'tier_2', 'tier_3') THEN total ELSE 0 END AS ai,
        CASE WHEN side['tier'] = 'tier_1' THEN total ELSE 0 END AS tier_1,
        CASE WHEN side['extended_tier'] IN ('tier_1', 'tier_2', 'tier_3') THEN total ELSE 0 END AS extended_ai,
        CASE WHEN side['extended_tier'] = 'tier_1' THEN total ELSE 0 END AS extended_tier_1
    FROM (SELECT *, unnest([-1, 1]) AS step, unnest([earlier, later]) AS side FROM moves) AS m, ends
    WHERE side['state'] = 'counted'
        AND (countries IS NULL OR list_contains(CAST(countries AS VARCHAR[]), side['country']))
        AND (side['in_method'] OR NOT method_only)
        -- The zones of providers that never had the chip say nothing about it.
        AND provider IN (SELECT provider FROM moves WHERE later['has_chip'])
),
-- A line begins on the first day on which one of its zones is known.
lines AS MATERIALIZED (
    SELECT line, min(snapshot_date) AS begins_on
    FROM (SELECT line, snapshot_date FROM zone_steps GROUP BY ALL HAVING sum(in_sight) > 0)
    GROUP BY line
),
like_regions AS (
    SELECT begins_on, provider, later['region'] AS region, true AS is_like
    FROM moves, ends, (SELECT DISTINCT begins_on FROM lines)
    WHERE region_status IN ('observed', 'partial')
    GROUP BY begins_on, provider, region
    HAVING bool_or(snapshot_date <= begins_on AND coalesce(begins_on < next_on, true))
        AND bool_or(snapshot_date <= stops_on AND coalesce(stops_on < next_on, true))
),
steps AS MATERIALIZED (
    SELECT zone_steps.*, coalesce(is_like, false) AS is_like
    FROM zone_steps
    JOIN lines USING (line)
    LEFT JOIN like_regions USING (begins_on, provider, region)
),
country_steps AS (
    SELECT
        line, snapshot_date,
        sum(sign(held) - sign(held - step)) AS change,
        sum(sign(like_held) - sign(like_held - like_step)) AS like_change
    FROM (
        SELECT
            line, snapshot_date,
            sum(tier_1) AS step,
            sum(tier_1 * CAST(is_like AS INTEGER)) AS like_step,
            sum(step) OVER so_far AS held,
            sum(like_step) OVER so_far AS like_held
        FROM steps
        WHERE country <> 'ZZ'
        GROUP BY line, snapshot_date, country
        WINDOW so_far AS (PARTITION BY line, country ORDER BY snapshot_date)
    )
    GROUP BY line, snapshot_date
),
reasons AS (
    SELECT
        line, snapshot_date, provider, detail,
        count(DISTINCT zone_id) AS zones,
        concat(provider, ': ', zones, CASE zones WHEN 1 THEN ' zone ' ELSE ' zones ' END, detail) AS reason,
        -- Steps that cancel out move no figure, unless they take Tier 1 to another country.
        sum(total) <> 0 OR sum(ai) <> 0 OR sum(tier_1) <> 0
            OR bool_or(change <> 0) AND sum(tier_1 * CAST(hash(country) AS HUGEINT)) <> 0 AS in_method_tiers
    FROM steps
    LEFT JOIN country_steps USING (line, snapshot_date)
    WHERE cause <> 'provider' AND total <> 0
    GROUP BY line, snapshot_date, provider, detail
    HAVING in_method_tiers OR sum(extended_ai) <> 0 OR sum(extended_tier_1) <> 0
),
breaks AS (
    SELECT
        line, snapshot_date,
        string_agg(reason, '; ' ORDER BY reason) FILTER (in_method_tiers) AS "break",
        string_agg(reason, '; ' ORDER BY reason) AS extended_break,
        list({'provider': provider, 'detail': detail, 'zones': zones} ORDER BY provider, detail) AS breaks
    FROM reasons
    GROUP BY line, snapshot_date
),
counts AS (
    SELECT
        line, snapshot_date,
        sum(sum(in_sight)) OVER so_far > 0 AS known,
        sum(sum(total)) OVER so_far AS total_zones,
        sum(sum(ai)) OVER so_far AS ai_zones,
        sum(sum(tier_1)) OVER so_far AS tier_1_zones,
        sum(any_value(change)) OVER so_far AS tier_1_countries,
        sum(sum(extended_ai)) OVER so_far AS extended_ai_zones,
        sum(sum(extended_tier_1)) OVER so_far AS extended_tier_1_zones,
        sum(sum(in_sight) FILTER (is_like)) OVER so_far > 0 AS like_known,
        sum(sum(total) FILTER (is_like)) OVER so_far AS like_total,
        sum(sum(ai) FILTER (is_like)) OVER so_far AS like_ai,
        sum(sum(tier_1) FILTER (is_like)) OVER so_far AS like_tier_1,
        sum(any_value(like_change)) OVER so_far AS like_countries,
        sum(sum(extended_tier_1) FILTER (is_like)) OVER so_far AS like_extended_tier_1,
        sum(sum(tier_1) FILTER (cause IS NOT NULL)) OVER so_far AS by_all,
        sum(sum(tier_1) FILTER (cause = 'provider')) OVER so_far AS by_provider,
        sum(sum(tier_1) FILTER (cause = 'coverage')) OVER so_far AS by_coverage,
        sum(sum(tier_1) FILTER (cause = 'source')) OVER so_far AS by_source,
        sum(sum(tier_1) FILTER (cause = 'classification')) OVER so_far AS by_classification
    FROM steps
    LEFT JOIN country_steps USING (line, snapshot_date)
    GROUP BY line, snapshot_date
    WINDOW so_far AS (PARTITION BY line ORDER BY snapshot_date)
),
figures AS (
    SELECT
        line, snapshot_date,
        CASE WHEN known THEN CAST(total_zones AS BIGINT) END AS total_zones,
        CASE WHEN known THEN CAST(ai_zones AS BIGINT) END AS ai_zones,
        CASE WHEN known THEN CAST(tier_1_zones AS BIGINT) END AS tier_1_zones,
        CASE WHEN known THEN CAST(coalesce(tier_1_countries, 0) AS BIGINT) END AS tier_1_countries,
        CASE WHEN like_known THEN CAST(like_total AS BIGINT) END AS like_for_like_total_zones,
        CASE WHEN like_known THEN CAST(like_ai AS BIGINT) END AS like_for_like_ai_zones,
        CASE WHEN like_known THEN CAST(like_tier_1 AS BIGINT) END AS like_for_like_tier_1_zones,
        CASE WHEN like_known THEN CAST(coalesce(like_countries, 0) AS BIGINT) END AS like_for_like_tier_1_countries,
        CASE WHEN known THEN CAST(coalesce(by_all, 0) AS BIGINT) END AS tier_1_change,
        CASE WHEN known THEN CAST(coalesce(by_provider, 0) AS BIGINT) END AS provider_change,
        CASE WHEN known THEN CAST(coalesce(by_coverage, 0) AS BIGINT) END AS coverage_change,
        CASE WHEN known THEN CAST(coalesce(by_source, 0) AS BIGINT) END AS source_change,
        CASE WHEN known THEN CAST(coalesce(by_classification, 0) AS BIGINT) END AS classification_change,
        CASE WHEN known THEN CAST(extended_ai_zones AS BIGINT) END AS extended_ai_zones,
        CASE WHEN known THEN CAST(extended_tier_1_zones AS BIGINT) END AS extended_tier_1_zones,
        CASE WHEN like_known THEN CAST(like_extended_tier_1 AS BIGINT) END AS like_for_like_extended_tier_1_zones
    FROM counts
)
SELECT d.line, d.snapshot_date, f.* EXCLUDE (line, snapshot_date), b.* EXCLUDE (line, snapshot_date)
FROM (FROM days, (SELECT line FROM lines UNION SELECT 'all')) AS d
ASOF LEFT JOIN figures AS f ON f.line = d.line AND f.snapshot_date <= d.snapshot_date
LEFT JOIN breaks AS b ON b.line = d.line AND b.snapshot_date = d.snapshot_date;

COMMENT ON MACRO TABLE trend_lines IS
'The rows behind trend, in no order, with the extended tiers too. line is all, or with split also such as "country IE" or "provider aws".';


CREATE OR REPLACE MACRO trend(
    first_day := NULL, last_day := NULL, countries := NULL, providers := NULL, method_only := false, chips := NULL,
    max_age := 365
) AS TABLE
SELECT * EXCLUDE (
    line, extended_ai_zones, extended_tier_1_zones, like_for_like_extended_tier_1_zones, extended_break, breaks
)
FROM trend_lines(first_day, last_day, countries, providers, method_only, chips, max_age)
ORDER BY snapshot_date;

COMMENT ON MACRO TABLE trend IS
'One row per snapshot: zones and Tier 1 countries as last known, the same over the regions known on both the first day with a figure and the last day, and the change in Tier 1 zones since the first day by cause. Null: no zone is known.';
