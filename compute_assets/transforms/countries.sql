-- The country marts. Publishing a day, the `_as_of` macros and every question run these same steps (see steps.py).
--
-- The caller gives the_zone_tiers, the_zone_accelerators, the_coverage, the_region_accelerators, the_accelerators,
-- the_countries and the_clouds; the $day; the $tier column to go by; and which providers are $chosen.

-- A place is a country, or a group that is counted as one. A caller who asks about groups gives its own.
CREATE TABLE the_places AS
SELECT country AS place, coalesce(country_name, country) AS country_name, [country] AS members, country
FROM (
    SELECT country FROM the_countries
    UNION SELECT country FROM the_zone_tiers
    UNION SELECT country FROM the_gaps
)
LEFT JOIN the_countries USING (country);

-- The clouds that are known to be in a country, and were not fully observed there. That includes a cloud that nobody
-- tried to pull, and a region that has opened since its cloud was last looked at.
CREATE TABLE the_gaps AS
SELECT provider, country, home_country FROM the_coverage WHERE counted AND status <> 'observed' AND $chosen
UNION
SELECT provider, cloud.country, home_country
FROM the_clouds AS cloud
LEFT JOIN (SELECT provider, from_snapshot FROM the_coverage WHERE region IS NULL) USING (provider)
ANTI JOIN the_coverage USING (provider, region)
WHERE coalesce(opened_on <= $day, true) AND coalesce(closed_on >= $day, true)
    AND (from_snapshot IS NULL OR opened_on > from_snapshot) AND $chosen;

CREATE VIEW the_homes AS
SELECT home_country FROM the_clouds WHERE $chosen UNION SELECT home_country FROM the_coverage WHERE $chosen;

CREATE VIEW the_missing AS
SELECT
    place,
    string_agg(DISTINCT provider, ',' ORDER BY provider) AS providers_missing,
    list(origin_of(home_country, members)) AS origins_missing
FROM the_gaps
JOIN the_places USING (country)
GROUP BY place;

CREATE TABLE the_counted_zones AS
SELECT place, country_name, members, provider, zone_id, tier, extended_tier, observed_on
FROM the_zone_tiers
JOIN the_places USING (country)
WHERE $chosen;

-- Zones in each tier, divided by all of a place's zones. Every tier has a row, zeros included.
CREATE TABLE the_country_shares AS
SELECT
    min($day) AS snapshot_date,
    place AS country,
    country_name,
    t.tier,
    count(*) FILTER (z.tier = t.tier) AS zone_count,
    count(*) AS total_zones,
    zone_count / total_zones AS share,
    count(*) FILTER (extended_tier = t.tier) AS extended_zone_count,
    extended_zone_count / total_zones AS extended_share,
    coalesce(any_value(m.providers_missing), '') AS providers_missing,
    min(z.observed_on) AS observed_on,
    max(z.observed_on) AS observed_to
FROM the_counted_zones AS z
CROSS JOIN (SELECT unnest(['tier_1', 'tier_2', 'tier_3', 'tier_4', 'unclassified', 'no_gpu']) AS tier) AS t
LEFT JOIN the_missing AS m USING (place)
GROUP BY place, country_name, t.tier;

-- Zones that offer each model. A zone with two variants of a chip counts once.
CREATE TABLE the_gpu_counts AS
SELECT
    min($day) AS snapshot_date,
    place AS country,
    provider,
    accelerator_model,
    chip.tier,
    chip.extended_tier,
    count(DISTINCT zone_id) AS zone_count,
    min(z.observed_on) AS observed_on,
    max(z.observed_on) AS observed_to
FROM the_zone_accelerators AS chip
JOIN the_counted_zones AS z USING (provider, zone_id)
GROUP BY place, provider, accelerator_model, chip.tier, chip.extended_tier;

CREATE TABLE the_profiled_zones AS
SELECT
    place, members, provider, zone_id, $tier AS tier, extended_tier, observed_on,
    $tier <= 'tier_3' AND $tier <> 'no_gpu' AS is_ai,
    unlisted IS NOT NULL OR the_counted_zones.$tier = 'unclassified' AS has_unlisted,
    origin_of(home_country, members) AS origin
FROM the_counted_zones
LEFT JOIN (SELECT provider, home_country FROM the_coverage WHERE region IS NULL) USING (provider)
LEFT JOIN (
    SELECT DISTINCT provider, zone_id, true AS unlisted FROM the_zone_accelerators WHERE $tier = 'unclassified'
) USING (provider, zone_id);

CREATE TABLE the_zone_vendors AS
SELECT DISTINCT place, provider, zone_id, coalesce(vendor, 'unknown') AS vendor, origin_of(vendor_country, members) AS origin
FROM (SELECT provider, zone_id, accelerator_model FROM the_zone_accelerators WHERE $tier <= 'tier_3')
JOIN the_counted_zones USING (provider, zone_id)
LEFT JOIN (
    SELECT accelerator_model, min(vendor) AS vendor, min(vendor_country) AS vendor_country
    FROM the_accelerators GROUP BY accelerator_model
) USING (accelerator_model);

-- Who holds most, of each kind. Weights are rounded and sums ordered, so that no float's error breaks a tie.
CREATE TABLE the_holders AS
SELECT
    place, kind,
    first(holder ORDER BY weight DESC, holder) AS top,
    round_even(max(weight / whole), 6) AS top_share,
    round_even(sum(pow(weight / whole, 2) ORDER BY weight DESC), 6) AS hhi,
    CAST(max(whole - weight) FILTER (weight = most) AS BIGINT) AS without_top
FROM (
    SELECT
        place, kind, holder, round(sum(part), 9) AS weight,
        round(sum(weight) OVER alike, 9) AS whole, max(weight) OVER alike AS most
    FROM (
        SELECT place, 'provider' AS kind, provider AS holder, CAST(1 AS DOUBLE) AS part FROM the_profiled_zones WHERE is_ai
        UNION ALL
        SELECT place, 'tier_1', provider, 1 FROM the_profiled_zones WHERE tier = 'tier_1'
        UNION ALL
        SELECT place, 'vendor', vendor, 1 / count(*) OVER (PARTITION BY place, provider, zone_id)
        FROM (SELECT DISTINCT place, provider, zone_id, vendor FROM the_zone_vendors)
    )
    GROUP BY place, kind, holder
    WINDOW alike AS (PARTITION BY place, kind)
)
GROUP BY place, kind;

-- A no stands only where no unlisted chip, no chip known by region and no unobserved cloud could change it.
-- A zero stands only where someone looked.
CREATE TABLE the_country_profiles AS
SELECT
    $day AS snapshot_date,
    place AS country,
    country_name,
    CASE WHEN zones > 0 THEN 'has_zones' WHEN m.place IS NULL THEN 'no_zone' ELSE 'not_observed' END AS status,
    coalesce(present, '') AS providers,
    coalesce(m.providers_missing, '') AS providers_missing,
    CASE WHEN status <> 'not_observed' THEN coalesce(zones, 0) END AS total_zones,
    coalesce(in_tier_1, total_zones) AS tier_1_zones,
    best AS best_tier,
    best_extended AS best_extended_tier,
    can_do('tier_1', best, best_by_region, m.place IS NOT NULL OR unlisted OR unlisted_by_region) AS can_train,
    can_do('tier_2', best, best_by_region, m.place IS NOT NULL OR unlisted OR unlisted_by_region) AS can_finetune,
    can_do('tier_3', best, best_by_region, m.place IS NOT NULL OR unlisted OR unlisted_by_region) AS can_infer,
    coalesce(ai, total_zones) AS ai_zones,
    coalesce(undecided, total_zones) AS undecided_zones,
    -- Where no known cloud is based in the place, a zero would only repeat our own list of clouds.
    CASE WHEN zones IS NULL OR list_has_any(members, homes)
        THEN known_count(by_provider['domestic'], 'domestic', origins_missing, total_zones)
    END AS ai_zones_provider_domestic,
    known_count(by_provider['us'], 'us', origins_missing, total_zones) AS ai_zones_provider_us,
    known_count(by_provider['china'], 'china', origins_missing, total_zones) AS ai_zones_provider_china,
    known_count(by_provider['other'], 'other', origins_missing, total_zones) AS ai_zones_provider_other,
    known_count(by_provider['unknown'], 'unknown', origins_missing, total_zones) AS ai_zones_provider_unknown,
    coalesce(by_vendor['domestic'], 0 * total_zones) AS ai_zones_vendor_domestic,
    coalesce(by_vendor['us'], 0 * total_zones) AS ai_zones_vendor_us,
    coalesce(by_vendor['china'], 0 * total_zones) AS ai_zones_vendor_china,
    coalesce(by_vendor['other'], 0 * total_zones) AS ai_zones_vendor_other,
    coalesce(by_vendor['unknown'], 0 * total_zones) AS ai_zones_vendor_unknown,
    p.top AS top_provider,
    p.top_share AS top_provider_share,
    p.hhi AS provider_hhi,
    v.top AS top_vendor,
    v.top_share AS top_vendor_share,
    v.hhi AS vendor_hhi,
    t.top AS largest_tier_1_provider,
    coalesce(t.without_top, 0 * total_zones) AS tier_1_zones_without_largest,
    oldest AS observed_on,
    newest AS observed_to
FROM (SELECT DISTINCT place, country_name, members FROM the_places)
CROSS JOIN (SELECT list(home_country) AS homes FROM the_homes)
LEFT JOIN the_missing AS m USING (place)
LEFT JOIN (
    SELECT
        place,
        count(*) AS zones,
        string_agg(DISTINCT provider, ',' ORDER BY provider) AS present,
        count(*) FILTER (tier = 'tier_1') AS in_tier_1,
        -- Tier names sort best first, but for `no_gpu`.
        coalesce(min(nullif(tier, 'no_gpu')), 'no_gpu') AS best,
        coalesce(min(nullif(extended_tier, 'no_gpu')), 'no_gpu') AS best_extended,
        bool_or(has_unlisted) AS unlisted,
        count(*) FILTER (is_ai) AS ai,
        count(*) FILTER (has_unlisted AND NOT is_ai) AS undecided,
        count_origins(origin, is_ai) AS by_provider,
        min(observed_on) AS oldest,
        max(observed_on) AS newest
    FROM the_profiled_zones GROUP BY place
) USING (place)
LEFT JOIN (
    SELECT place, count_origins(origin, true) AS by_vendor
    FROM (SELECT DISTINCT place, provider, zone_id, origin FROM the_zone_vendors) GROUP BY place
) USING (place)
LEFT JOIN (
    SELECT place, min($tier) AS best_by_region, bool_or($tier = 'unclassified') AS unlisted_by_region
    FROM the_region_accelerators JOIN the_places USING (country) WHERE $chosen GROUP BY place
) USING (place)
LEFT JOIN (FROM the_holders WHERE kind = 'provider') AS p USING (place)
LEFT JOIN (FROM the_holders WHERE kind = 'vendor') AS v USING (place)
LEFT JOIN (FROM the_holders WHERE kind = 'tier_1') AS t USING (place);
