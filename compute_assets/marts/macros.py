"""The macros and views that are stored in marts.duckdb."""

import hashlib
from functools import cache
from pathlib import Path
from string import Template

from compute_assets.marts.known import STEPS, values
from compute_assets.steps import as_one_query, filled
from compute_assets.store.connection import literal
from compute_assets.transforms.countries import MACROS
from compute_assets.vocabulary import DEFAULT_MAX_AGE

_PACKAGE = Path(__file__).parent.parent
# All that the layout of the marts is made from.
_SOURCES = ("schemas/*.py", "marts/layout.py", "marts/macros.py", "marts/known.*", "marts/sql/*", "transforms/*.sql")
_RULE = "40_last_known.sql"

_DATED = "observed_on is the date of a row's data, and from_snapshot the snapshot that it is taken from."
_COUNTED = "observed_on is the date of the oldest data that a row counts."
_AS_OF = {
    "regions_as_of": ("FROM the_regions", f"One row per region that is known on a day. {_DATED}"),
    "zones_as_of": ("FROM the_listings", f"One row per zone that is known on a day, counted or not. {_DATED}"),
    **{
        f"{table}_as_of": (f"FROM the_{table}", f"{table} as last known on any day. {_DATED}")
        for table in ("coverage", "zone_tiers", "zone_accelerators", "region_accelerators")
    },
    **{
        f"{table}_as_of": (
            f"SELECT * EXCLUDE (observed_to) FROM the_{table} ORDER BY ALL",
            f"{table} as last known on any day. {_COUNTED}",
        )
        for table in ("country_shares", "gpu_counts", "country_profiles", "country_premiums")
    },
    "prices_as_of": (
        "SELECT * EXCLUDE (from_snapshot) FROM the_instance_prices",
        "instance_prices as last known on any day, without doubted prices. observed_on is the date of the price.",
    ),
}


@cache
def stored_sql() -> str:
    """The files of `sql/` in name order, with the `_as_of` macros straight after the rule that they join to."""
    parts = [MACROS.read_text(encoding="utf-8")]
    for path in sorted((Path(__file__).parent / "sql").glob("*.sql")):
        parts.append(path.read_text(encoding="utf-8"))
        if path.name == _RULE:
            parts += [_as_of_macro(name, query, comment) for name, (query, comment) in _AS_OF.items()]
    chosen = "coalesce(list_contains(CAST(providers AS VARCHAR[]), provider), true)"
    of_a_month = filled(STEPS, **values("days.known_on", "CAST(max_age AS INTEGER)", chosen=chosen))
    queries = {name: as_one_query(of_a_month, f"FROM the_{name}") for name in ("country_month", "price_lists")}
    return Template("\n".join(parts)).safe_substitute(queries)


@cache
def sources_hash() -> str:
    """Tells a reader whether marts have this release's layout. Making the layout would take longer than an answer."""
    paths = sorted(path for pattern in _SOURCES for path in _PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def _as_of_macro(name: str, query: str, comment: str) -> str:
    steps = filled(STEPS, **values("CAST(day AS DATE)", "CAST(max_age AS INTEGER)"))
    return (
        f"CREATE OR REPLACE MACRO {name}(day, max_age := {DEFAULT_MAX_AGE}) AS TABLE\n{as_one_query(steps, query)};\n"
        f"COMMENT ON MACRO TABLE {name} IS {literal(comment)};"
    )
