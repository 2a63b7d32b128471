CREATE OR REPLACE MACRO zone_moves(since, max_age, chips := NULL) AS TABLE
WITH spans AS MATERIALIZED (FROM zone_spans(since, DATE '9999-01-01', max_age, chips := chips)),
-- A zone is lost from sight only if a snapshot falls between the end of its span and the next look at it.
states AS (
    SELECT first_seen AS snapshot_date, * FROM spans
    UNION ALL BY NAME
    SELECT s.snapshot_date, provider, zone_id, region, 'not_observed' AS state
    FROM (FROM spans WHERE ends_on IS DISTINCT FROM replaced_on) AS expired
    ASOF JOIN snapshots AS s ON expired.ends_on <= s.snapshot_date
    WHERE coalesce(s.snapshot_date < replaced_on, true)
),
marked AS (
    SELECT
        *,
        coalesce(
            state = 'absent' AND seen_once AND lag(origin) OVER days = origin
            AND lag(state) OVER days LIKE '%counted' AND lead(state) OVER days LIKE '%counted',
            false
        ) AS is_gap,
        {
            'state': state, 'region': region, 'origin': origin, 'rules': rules, 'excluded_because': excluded_because,
            'country': country, 'in_method': in_method, 'tier': tier, 'extended_tier': extended_tier,
            'has_chip': has_chip
        } AS later
    FROM states
    WINDOW days AS (PARTITION BY provider, zone_id ORDER BY snapshot_date, region)
),
pairs AS MATERIALIZED (
    SELECT
        snapshot_date, provider, zone_id, later,
        status AS region_status,
        lag(later) OVER days AS earlier,
        lag(last_seen) OVER days AS seen_before,
        lead(snapshot_date) OVER days AS next_on,
        is_gap OR coalesce(lag(is_gap) OVER days, false) AS in_gap,
        [earlier['country'], earlier['tier'], earlier['extended_tier']]
            IS DISTINCT FROM [later['country'], later['tier'], later['extended_tier']]
            OR [earlier['has_chip'], earlier['in_method']] <> [later['has_chip'], later['in_method']]
                AND earlier['state'] = 'counted' AS moved
    FROM marked
    WINDOW days AS (PARTITION BY provider, zone_id ORDER BY snapshot_date, region)
),
-- What each zone that moved offered before and after, which tells the provider's doing from that of the seeds.
sides AS MATERIALIZED (
    SELECT snapshot_date AS moved_on, provider, zone_id, unnest([seen_before, snapshot_date]) AS snapshot_date
    FROM pairs
    WHERE moved AND earlier['state'] LIKE '%counted' AND later['state'] LIKE '%counted'
),
zones_then AS MATERIALIZED (FROM zones WHERE snapshot_date IN (SELECT snapshot_date FROM sides)),
tiers_then AS MATERIALIZED (FROM zone_tiers WHERE snapshot_date IN (SELECT snapshot_date FROM sides)),
chips_then AS MATERIALIZED (FROM zone_accelerators WHERE snapshot_date IN (SELECT snapshot_date FROM sides)),
hashes AS (
    SELECT
        moved_on AS snapshot_date, provider, zone_id,
        list(offer_hash ORDER BY s.snapshot_date) AS offer_hashes,
        list(accelerator_offer_hash ORDER BY s.snapshot_date) AS accelerator_hashes
    FROM sides AS s
    JOIN zones_then USING (snapshot_date, provider, zone_id)
    LEFT JOIN tiers_then USING (snapshot_date, provider, zone_id)
    GROUP BY moved_on, provider, zone_id
),
models AS (
    SELECT
        moved_on AS snapshot_date, provider, zone_id,
        list(accelerator_model) FILTER (NOT was_there) AS added,
        list(accelerator_model) FILTER (NOT is_there) AS removed
    FROM (
        SELECT
            moved_on, provider, zone_id, accelerator_model,
            bool_or(snapshot_date < moved_on) AS was_there,
            bool_or(snapshot_date = moved_on) AS is_there
        FROM sides
        JOIN chips_then USING (snapshot_date, provider, zone_id)
        GROUP BY moved_on, provider, zone_id, accelerator_model
    )
    GROUP BY moved_on, provider, zone_id
),
explained AS (
    SELECT
        p.*,
        struct_insert(earlier, offer_hash := offer_hashes[1], accelerator_offer_hash := accelerator_hashes[1]) AS b,
        struct_insert(later, offer_hash := offer_hashes[2], accelerator_offer_hash := accelerator_hashes[2]) AS a,
        coalesce(added, []) AS chips_added,
        coalesce(removed, []) AS chips_removed
    FROM pairs AS p
    LEFT JOIN hashes USING (snapshot_date, provider, zone_id)
    LEFT JOIN models USING (snapshot_date, provider, zone_id)
)
SELECT
    snapshot_date, next_on, provider, zone_id, region_status, earlier, later,
    CASE
        WHEN moved IS NOT TRUE THEN NULL
        WHEN earlier IS NULL THEN 'coverage'
        ELSE change_cause(b, a, chips_added, chips_removed, in_gap)
    END AS cause,
    CASE
        WHEN cause = 'classification' THEN 'reclassified'
        WHEN cause = 'source' THEN concat('with a new source (', earlier['origin'], ' to ', later['origin'], ')')
        WHEN cause = 'coverage' AND later['state'] = 'not_observed' THEN 'no longer known'
        WHEN cause = 'coverage' AND later['state'] = 'absent' THEN 'missing from one observation'
        WHEN cause = 'coverage' AND in_gap THEN 'listed again'
        WHEN cause = 'coverage' THEN 'newly observed'
    END AS detail
FROM explained;

COMMENT ON MACRO TABLE zone_moves IS
'One row per zone and snapshot from which a state of it is the last known, until next_on. The cause is null if its tiers and country stayed the same.';


CREATE OR REPLACE MACRO trend(
    first_day := NULL, last_day := NULL, countries := NULL, providers := NULL, method_only := false, chips := NULL,
    max_age := 365
) AS TABLE
WITH days AS MATERIALIZED (
    SELECT snapshot_date FROM snapshots
    WHERE coalesce(snapshot_date >= CAST(first_day AS DATE), true)
        AND coalesce(snapshot_date <= CAST(last_day AS DATE), true)
),
ends AS MATERIALIZED (SELECT min(snapshot_date) AS starts_on, max(snapshot_date) AS stops_on FROM days),
moves AS MATERIALIZED (
    FROM zone_moves(
        coalesce(CAST(first_day AS DATE), DATE '2000-01-01') - CAST(max_age AS INTEGER), max_age, chips := chips
    )
    WHERE providers IS NULL OR list_contains(CAST(providers AS VARCHAR[]), provider)
),
like_regions AS (
    SELECT provider, later['region'] AS region, true AS is_like
    FROM moves, ends
    WHERE region_status IN ('observed', 'partial')
    GROUP BY provider, region
    HAVING bool_or(snapshot_date <= starts_on AND coalesce(starts_on < next_on, true))
        AND bool_or(snapshot_date <= stops_on AND coalesce(stops_on < next_on, true))
),
-- A move takes a zone out of the counts as it was, and puts it in as it is.
steps AS MATERIALIZED (
    SELECT
        greatest(snapshot_date, starts_on) AS snapshot_date, m.provider, zone_id, detail,
        CASE WHEN m.snapshot_date > starts_on THEN cause END AS cause,
        side['country'] AS country,
        coalesce(r.is_like, false) AS is_like,
        step AS in_sight,
        CASE WHEN side['has_chip'] THEN step ELSE 0 END AS total,
        CASE WHEN side['tier'] IN ('tier_1', 'tier_2', 'tier_3') THEN total ELSE 0 END AS ai,
        CASE WHEN side['tier'] = 'tier_1' THEN total ELSE 0 END AS tier_1
    FROM (SELECT *, unnest([-1, 1]) AS step, unnest([earlier, later]) AS side FROM moves) AS m
    JOIN ends ON snapshot_date <= stops_on
    LEFT JOIN like_regions AS r ON r.provider = m.provider AND r.region = side['region']
    WHERE side['state'] = 'counted'
        AND (countries IS NULL OR list_contains(CAST(countries AS VARCHAR[]), side['country']))
        AND (side['in_method'] OR NOT method_only)
        -- The zones of providers that never had the chip say nothing about it.
        AND m.provider IN (SELECT provider FROM moves WHERE later['has_chip'])
),
country_steps AS (
    SELECT
        snapshot_date,
        sum(sign(held) - sign(held - step)) AS change,
        sum(sign(like_held) - sign(like_held - like_step)) AS like_change
    FROM (
        SELECT
            snapshot_date,
            sum(tier_1) AS step,
            sum(tier_1 * CAST(is_like AS INTEGER)) AS like_step,
            sum(step) OVER so_far AS held,
            sum(like_step) OVER so_far AS like_held
        FROM steps
        WHERE country <> 'ZZ'
        GROUP BY snapshot_date, country
        WINDOW so_far AS (PARTITION BY country ORDER BY snapshot_date)
    )
    GROUP BY snapshot_date
),
breaks AS (
    SELECT snapshot_date, string_agg(reason, '; ' ORDER BY reason) AS reasons
    FROM (
        SELECT
            snapshot_date,
            count(DISTINCT zone_id) AS zone_count,
            concat(provider, ': ', zone_count, CASE zone_count WHEN 1 THEN ' zone ' ELSE ' zones ' END, detail) AS reason
        FROM steps
        LEFT JOIN country_steps USING (snapshot_date)
        WHERE cause <> 'provider' AND total <> 0
        GROUP BY snapshot_date, provider, detail
        -- Steps that cancel out move no figure, unless they take Tier 1 to another country.
        HAVING sum(total) <> 0 OR sum(ai) <> 0 OR sum(tier_1) <> 0
            OR bool_or(change <> 0) AND sum(tier_1 * CAST(hash(country) AS HUGEINT)) <> 0
    )
    GROUP BY snapshot_date
),
counts AS (
    SELECT
        snapshot_date,
        sum(sum(in_sight)) OVER so_far > 0 AS known,
        sum(sum(total)) OVER so_far AS total_zones,
        sum(sum(ai)) OVER so_far AS ai_zones,
        sum(sum(tier_1)) OVER so_far AS tier_1_zones,
        sum(any_value(change)) OVER so_far AS tier_1_countries,
        sum(sum(in_sight) FILTER (is_like)) OVER so_far > 0 AS like_known,
        sum(sum(total) FILTER (is_like)) OVER so_far AS like_total,
        sum(sum(ai) FILTER (is_like)) OVER so_far AS like_ai,
        sum(sum(tier_1) FILTER (is_like)) OVER so_far AS like_tier_1,
        sum(any_value(like_change)) OVER so_far AS like_countries,
        sum(sum(tier_1) FILTER (cause = 'provider')) OVER so_far AS by_provider,
        sum(sum(tier_1) FILTER (cause = 'coverage')) OVER so_far AS by_coverage,
        sum(sum(tier_1) FILTER (cause = 'source')) OVER so_far AS by_source,
        sum(sum(tier_1) FILTER (cause = 'classification')) OVER so_far AS by_classification
    FROM days
    LEFT JOIN steps USING (snapshot_date)
    LEFT JOIN country_steps USING (snapshot_date)
    GROUP BY snapshot_date
    WINDOW so_far AS (ORDER BY snapshot_date)
)
SELECT
    snapshot_date,
    CASE WHEN known THEN CAST(total_zones AS BIGINT) END AS total_zones,
    CASE WHEN known THEN CAST(ai_zones AS BIGINT) END AS ai_zones,
    CASE WHEN known THEN CAST(tier_1_zones AS BIGINT) END AS tier_1_zones,
    CASE WHEN known THEN CAST(coalesce(tier_1_countries, 0) AS BIGINT) END AS tier_1_countries,
    CASE WHEN like_known THEN CAST(like_total AS BIGINT) END AS like_for_like_total_zones,
    CASE WHEN like_known THEN CAST(like_ai AS BIGINT) END AS like_for_like_ai_zones,
    CASE WHEN like_known THEN CAST(like_tier_1 AS BIGINT) END AS like_for_like_tier_1_zones,
    CASE WHEN like_known THEN CAST(coalesce(like_countries, 0) AS BIGINT) END AS like_for_like_tier_1_countries,
    CASE WHEN known THEN
        CAST(c.tier_1_zones - coalesce(first_value(c.tier_1_zones) OVER (ORDER BY snapshot_date), 0) AS BIGINT)
    END AS tier_1_change,
    CASE WHEN known THEN CAST(coalesce(by_provider, 0) AS BIGINT) END AS provider_change,
    CASE WHEN known THEN CAST(coalesce(by_coverage, 0) AS BIGINT) END AS coverage_change,
    CASE WHEN known THEN CAST(coalesce(by_source, 0) AS BIGINT) END AS source_change,
    CASE WHEN known THEN CAST(coalesce(by_classification, 0) AS BIGINT) END AS classification_change,
    reasons AS "break"
FROM counts AS c
LEFT JOIN breaks USING (snapshot_date)
ORDER BY snapshot_date;

COMMENT ON MACRO TABLE trend IS
'One row per snapshot: zones and Tier 1 countries as last known, the same over the regions known on both the first day and the last, and the change in Tier 1 zones since the first day by cause. Null: no zone is known.';
