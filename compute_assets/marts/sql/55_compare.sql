-- Each comparison is of two snapshots as observed or, with `last_known`, of any two days as last known.
-- Snapshots up to `until` may show that a missing zone came back.

CREATE OR REPLACE MACRO compare_zones(
    d1, d2, providers := NULL, last_known := false, max_age := 365, until := DATE '9999-01-01'
) AS TABLE
SELECT
    provider,
    zone_id,
    CASE WHEN later['state'] = 'counted' THEN later['country'] ELSE earlier['country'] END AS country,
    earlier['tier'] AS tier_before,
    later['tier'] AS tier_after,
    added AS accelerators_added,
    removed AS accelerators_removed,
    cause,
    CASE
        WHEN earlier['state'] = 'not_observed' THEN concat(not_seen, earlier['snapshot_date'])
        WHEN later['state'] = 'not_observed' THEN concat(not_seen, later['snapshot_date'])
        WHEN cause = 'source' AND earlier['source'] = later['source'] THEN concat(earlier['origin'], ' to ', later['origin'])
        WHEN cause = 'source' THEN concat(earlier['source'], ' to ', later['source'])
        WHEN in_gap THEN 'gap: missing from one observation, then listed again'
        WHEN earlier['state'] = 'absent' THEN concat('not listed on ', earlier['snapshot_date'])
        WHEN later['state'] = 'absent'
            THEN concat('not listed on ', later['snapshot_date'], CASE WHEN unconfirmed THEN ' (unconfirmed)' END)
        WHEN earlier['state'] = 'not_counted'
            THEN concat('not counted on ', earlier['snapshot_date'], ' (', earlier['excluded_because'], ')')
        WHEN later['state'] = 'not_counted'
            THEN concat('not counted on ', later['snapshot_date'], ' (', later['excluded_because'], ')')
        WHEN earlier['country'] <> later['country'] THEN concat('moved from ', earlier['country'])
        WHEN earlier['tier'] = later['tier'] AND len(added) + len(removed) = 0 THEN 'extended tier only'
    END AS detail,
    coalesce(
        cause = 'classification' AND earlier['state'] = later['state'] AND len(added) + len(removed) > 0
            AND earlier['offer_hash'] <> later['offer_hash']
            AND earlier['accelerator_offer_hash'] IS DISTINCT FROM later['accelerator_offer_hash'],
        false
    ) AS both_changed,
    earlier['rules'] <> later['rules'] AS seeds_changed,
    later['region'] AS region,
    CASE WHEN earlier['state'] = 'counted' THEN earlier['country'] END AS country_before,
    earlier['extended_tier'] AS extended_tier_before,
    later['extended_tier'] AS extended_tier_after,
    earlier['source'] AS source_before,
    later['source'] AS source_after,
    earlier['observed_on'] AS observed_before,
    later['observed_on'] AS observed_after
FROM zone_pairs(d1, d2, providers, last_known, max_age, until),
    (SELECT CASE WHEN last_known THEN 'not known on ' ELSE 'not observed on ' END AS not_seen)
WHERE cause IS NOT NULL
ORDER BY country, provider, zone_id;

COMMENT ON MACRO TABLE compare_zones IS
'One row per zone that differs between two days, with the cause: provider, coverage, source or classification. A null tier: not counted that day. observed_before and observed_after date each side''s data.';


-- Each day's side of every pair, so that a zone that the seeds moved counts in the country it had on that day.
CREATE OR REPLACE MACRO zone_sides(
    d1, d2, providers := NULL, last_known := false, max_age := 365, until := DATE '9999-01-01'
) AS TABLE
WITH sides AS (
    SELECT
        provider, zone_id, cause, like_for_like,
        -- One archive file can serve many days, and a zone that is carried has the same data on both.
        earlier['snapshot_date'] <> later['snapshot_date']
            AND coalesce(earlier['observed_at'] <> later['observed_at'], true) AS renewed,
        earlier['rules'] <> later['rules'] AS seeds_changed,
        unnest([earlier, later]) AS side
    FROM zone_pairs(d1, d2, providers, last_known, max_age, until)
)
SELECT
    * EXCLUDE (side),
    side['is_after'] AS is_after, side['snapshot_date'] AS snapshot_date, side['observed_on'] AS observed_on,
    side['country'] AS country, side['tier'] AS tier
FROM sides
WHERE side['state'] = 'counted';

COMMENT ON MACRO TABLE zone_sides IS 'zone_pairs with one row per zone and day on which it is counted.';


CREATE OR REPLACE MACRO compare_countries(
    d1, d2, providers := NULL, last_known := false, max_age := 365, until := DATE '9999-01-01'
) AS TABLE
WITH sides AS MATERIALIZED (FROM zone_sides(d1, d2, providers, last_known, max_age, until)),
tiers AS (SELECT unnest(['tier_1', 'tier_2', 'tier_3', 'tier_4', 'unclassified', 'no_gpu']) AS tier),
tallies AS (
    SELECT
        s.country,
        t.tier,
        count(*) FILTER (NOT is_after AND s.tier = t.tier) AS raw_before,
        count(*) FILTER (is_after AND s.tier = t.tier) AS raw_after,
        count(*) FILTER (like_for_like AND NOT is_after AND s.tier = t.tier) AS like_before,
        count(*) FILTER (like_for_like AND is_after AND s.tier = t.tier) AS like_after,
        count(*) FILTER (NOT is_after) AS total_before,
        count(*) FILTER (is_after) AS total_after,
        count(*) FILTER (like_for_like AND NOT is_after) AS like_total_before,
        count(*) FILTER (like_for_like AND is_after) AS like_total_after,
        min(observed_on) FILTER (NOT is_after) AS observed_before,
        min(observed_on) FILTER (is_after) AS observed_after
    FROM sides AS s
    CROSS JOIN tiers AS t
    GROUP BY s.country, t.tier
),
names AS (
    SELECT country, arg_max(country_name, snapshot_date) AS country_name
    FROM country_shares
    WHERE snapshot_date IN (SELECT snapshot_date FROM sides)
    GROUP BY country
)
SELECT
    country,
    country_name,
    tier,
    CASE WHEN total_before > 0 THEN raw_before END AS zones_before,
    CASE WHEN total_after > 0 THEN raw_after END AS zones_after,
    total_before,
    total_after,
    raw_before / nullif(total_before, 0) AS share_before,
    raw_after / nullif(total_after, 0) AS share_after,
    share_after - share_before AS share_change,
    CASE WHEN like_total_before > 0 THEN like_before END AS like_for_like_zones_before,
    CASE WHEN like_total_after > 0 THEN like_after END AS like_for_like_zones_after,
    like_total_before AS like_for_like_total_before,
    like_total_after AS like_for_like_total_after,
    like_before / nullif(like_total_before, 0) AS like_for_like_share_before,
    like_after / nullif(like_total_after, 0) AS like_for_like_share_after,
    like_for_like_share_after - like_for_like_share_before AS like_for_like_change,
    observed_before,
    observed_after
FROM tallies
LEFT JOIN names USING (country)
ORDER BY country, tier = 'no_gpu', tier;

COMMENT ON MACRO TABLE compare_countries IS
'One row per country and tier: the raw change in its share of zones, beside the like-for-like change over regions observed on both days from the same source. Null: no zone to count. observed_before and observed_after date each side''s oldest data.';


CREATE OR REPLACE MACRO compare_gpus(
    d1, d2, providers := NULL, last_known := false, max_age := 365, until := DATE '9999-01-01'
) AS TABLE
WITH sides AS MATERIALIZED (
    SELECT
        *,
        bool_or(NOT is_after) OVER (PARTITION BY country) AS seen_before,
        bool_or(is_after) OVER (PARTITION BY country) AS seen_after,
        bool_or(like_for_like) OVER (PARTITION BY country) AS comparable
    FROM zone_sides(d1, d2, providers, last_known, max_age, until)
),
offered AS (
    SELECT DISTINCT snapshot_date, provider, zone_id, accelerator_model
    FROM zone_accelerators
    WHERE snapshot_date IN (SELECT snapshot_date FROM sides)
),
steps AS (
    SELECT *, CASE WHEN is_after THEN 1 ELSE -1 END AS step
    FROM sides
    JOIN offered USING (snapshot_date, provider, zone_id)
)
SELECT
    country,
    accelerator_model,
    -- There is no zero where the zones that offer the chip on the other day went unobserved.
    CASE WHEN seen_before AND (bool_or(NOT is_after) OR NOT bool_or(cause IS NOT DISTINCT FROM 'coverage'))
        THEN count(*) FILTER (NOT is_after) END AS zones_before,
    CASE WHEN seen_after AND (bool_or(is_after) OR NOT bool_or(cause IS NOT DISTINCT FROM 'coverage'))
        THEN count(*) FILTER (is_after) END AS zones_after,
    CAST(sum(step) AS BIGINT) AS zone_change,
    CASE WHEN comparable THEN CAST(sum(CASE WHEN like_for_like THEN step ELSE 0 END) AS BIGINT) END AS like_for_like_change,
    CAST(sum(CASE WHEN cause = 'provider' THEN step ELSE 0 END) AS BIGINT) AS provider_change,
    CAST(sum(CASE WHEN cause = 'coverage' THEN step ELSE 0 END) AS BIGINT) AS coverage_change,
    CAST(sum(CASE WHEN cause = 'source' THEN step ELSE 0 END) AS BIGINT) AS source_change,
    CAST(sum(CASE WHEN cause = 'classification' THEN step ELSE 0 END) AS BIGINT) AS classification_change,
    min(observed_on) FILTER (NOT is_after) AS observed_before,
    min(observed_on) FILTER (is_after) AS observed_after
FROM steps
GROUP BY country, accelerator_model, seen_before, seen_after, comparable
ORDER BY country, accelerator_model;

COMMENT ON MACRO TABLE compare_gpus IS
'One row per country and accelerator model: the zones (not chips) that offer it on two days, and the change split by cause. Null: the country, or the zones that offer it on the other day, went unobserved. observed_before and observed_after date each side''s oldest data.';
