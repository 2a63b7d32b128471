-- The small rules that countries.sql uses more than once.

CREATE OR REPLACE MACRO origin_of(home, members) AS
CASE
    WHEN coalesce(home, 'ZZ') = 'ZZ' THEN 'unknown'
    WHEN list_contains(members, home) THEN 'domestic'
    WHEN home = 'US' THEN 'us'
    WHEN home = 'CN' THEN 'china'
    ELSE 'other'
END;

COMMENT ON MACRO origin_of IS 'What a home country is to a place with these members: domestic, us, china, other or unknown.';


CREATE OR REPLACE MACRO count_origins(origin, counts) AS {
    'domestic': count(*) FILTER (counts AND origin = 'domestic'),
    'us': count(*) FILTER (counts AND origin = 'us'),
    'china': count(*) FILTER (counts AND origin = 'china'),
    'other': count(*) FILTER (counts AND origin = 'other'),
    'unknown': count(*) FILTER (counts AND origin = 'unknown')
};

COMMENT ON MACRO count_origins IS 'How many rows of each origin count.';


CREATE OR REPLACE MACRO known_count(seen, origin, origins_missing, total_zones) AS
CASE WHEN seen > 0 THEN seen WHEN list_contains(origins_missing, origin) THEN NULL ELSE 0 * total_zones END;

COMMENT ON MACRO known_count IS 'A count of zones of one origin. None seen is null if a cloud of that origin is missing.';


CREATE OR REPLACE MACRO can_do(needed, best, best_by_region, in_doubt) AS
CASE WHEN best BETWEEN 'tier_1' AND needed THEN true WHEN in_doubt OR best_by_region <= needed THEN NULL ELSE false END;

COMMENT ON MACRO can_do IS 'Whether a place has a zone in this tier or a better one. Null where a no is in doubt.';
