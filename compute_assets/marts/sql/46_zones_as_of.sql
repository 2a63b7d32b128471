CREATE OR REPLACE MACRO zones_as_of(day, max_age := 365) AS TABLE
SELECT provider, zone_id, last_seen AS from_snapshot, observed_on
FROM zone_spans(CAST(day AS DATE) - CAST(max_age AS INTEGER), CAST(day AS DATE), max_age)
WHERE replaced_on IS NULL AND state IN ('counted', 'not_counted');

COMMENT ON MACRO TABLE zones_as_of IS
'One row per zone known on a day, counted or not, with the snapshot that has its last known rows.';


CREATE OR REPLACE MACRO zone_tiers_as_of(day, max_age := 365) AS TABLE
SELECT t.* REPLACE (CAST(day AS DATE) AS snapshot_date), k.observed_on, k.from_snapshot
FROM zones_as_of(day, max_age := max_age) AS k
JOIN zone_tiers AS t ON t.snapshot_date = k.from_snapshot AND t.provider = k.provider AND t.zone_id = k.zone_id;

COMMENT ON MACRO TABLE zone_tiers_as_of IS
'zone_tiers as last known on any day. from_snapshot is the snapshot that a row is taken from, at most max_age days before. observed_on is the date of its data.';
