"""A day's tables, as last known or as observed, worked out step by step on a connection."""

import hashlib
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from compute_assets.steps import Step, Steps, filled, read_steps, resolved
from compute_assets.transforms import countries
from compute_assets.vocabulary import DEFAULT_MAX_AGE

_OF_ZONES = """
SELECT $day AS snapshot_date, t.* EXCLUDE (snapshot_date), observed_on, t.snapshot_date AS from_snapshot
FROM {} AS t
JOIN the_listings AS k ON t.snapshot_date = k.from_snapshot AND t.provider = k.provider AND t.zone_id = k.zone_id
"""
_OF_THE_DAY = "SELECT *, $day AS observed_on, $day AS from_snapshot FROM {} WHERE snapshot_date = $day"
PRICES_ON = """
SELECT *, data_date(snapshot_date, observed_at) AS observed_on, snapshot_date AS from_snapshot, true AS is_current
FROM instance_prices WHERE {}
"""

STEPS = {
    **read_steps(Path(__file__).with_suffix(".sql")),
    **{f"the_{table}": Step(_OF_ZONES.format(table), is_table=True) for table in ("zone_tiers", "zone_accelerators")},
    **{f"the_{table}": Step(_OF_ZONES.format(table)) for table in ("zones", "zone_instances")},
    **countries.STEPS,
}
AS_OBSERVED = {
    f"the_{table}": Step(_OF_THE_DAY.format(table))
    for table in ("coverage", "zone_tiers", "zone_accelerators", "region_accelerators")
} | {"the_stated_prices": Step(PRICES_ON.format("snapshot_date = $day"))}
# What most questions read. It is worked out for the latest day when the marts are written, so that they need not wait.
_READ_MOST = ("the_zone_tiers", "the_zone_accelerators", "the_region_accelerators", "the_country_shares")
_COMMENT = "Kept for speed. Not part of the public contract."


def values(day: str, max_age: str, *, tier: str = "tier", chosen: str = "true", chips: str = "true") -> dict[str, str]:
    return {"day": day, "max_age": max_age, "tier": tier, "chosen": chosen, "chips": chips}


def source(con: DuckDBPyConnection, steps: Steps, name: str, made: dict[str, str]) -> str:
    """What to write after FROM to read a step. `made` has the tables that hold a step already, and gains the new."""
    return resolved(steps, name, lambda sql: _keep(con, sql, made, "TEMP TABLE", "temp"))


def worked_out(con: DuckDBPyConnection) -> dict[str, str]:
    [(names,)] = con.sql("SELECT worked_out FROM internal.layout").fetchall()
    return {name: f"internal.{name}" for name in names}


def work_out_latest(con: DuckDBPyConnection) -> None:
    """For marts that are being written."""
    for table in worked_out(con).values():
        con.execute(f"DROP TABLE {table}")
    made: dict[str, str] = {}
    [(latest,)] = con.sql("SELECT max(snapshot_date) FROM snapshots").fetchall()
    for name in _READ_MOST if latest else ():
        resolved(steps_of(latest, DEFAULT_MAX_AGE), name, lambda sql: _keep(con, sql, made, "TABLE", "internal"))
    comments = "".join(f"COMMENT ON TABLE {table} IS '{_COMMENT}';" for table in made.values())
    con.execute(f"{comments} UPDATE internal.layout SET worked_out = {list(made)}")


def steps_of(day: date, max_age: int, own: Mapping[str, Step] | None = None, **given: str) -> Steps:
    """`own` steps take the place of the usual ones."""
    return filled({**STEPS, **(own or {})}, **values(f"DATE '{day}'", str(max_age), **given))


def _keep(con: DuckDBPyConnection, sql: str, made: dict[str, str], kind: str, schema: str) -> str:
    """A table is named by its query, so the same step is never worked out twice."""
    name = "step_" + hashlib.sha256(sql.replace("temp.step_", "internal.step_").encode()).hexdigest()[:16]
    if name not in made:
        con.execute(f"CREATE {kind} IF NOT EXISTS {schema}.{name} AS {sql}")
        made[name] = f"{schema}.{name}"
    return made[name]
