"""The days that the marts hold."""

from datetime import date

import duckdb

from compute_assets.clock import check_range
from compute_assets.errors import Fix, NoSnapshotError
from compute_assets.store.connection import NOTHING_PUBLISHED
from compute_assets.text import some


def published_days(con: duckdb.DuckDBPyConnection) -> list[date]:
    """In order. There is at least one."""
    days = [day for (day,) in con.execute("SELECT snapshot_date FROM snapshots ORDER BY 1").fetchall()]
    if not days:
        fix = Fix(NOTHING_PUBLISHED, "Materialize `snapshot` for a day, with the assets before it.")
        has_context = con.sql("FROM context_sources").fetchall()
        cause = "No day has been published, only the context." if has_context else "Nothing has been published."
        raise NoSnapshotError(cause, fix)
    return days


def nearest_days(days: list[date], first: date, last: date) -> list[date]:
    """The day before `first` and the day after `last`, where there is one."""
    return [day for day in days if day < first][-1:] + [day for day in days if day > last][:1]


def days_without(con: duckdb.DuckDBPyConnection, table: str) -> list[date]:
    """The days that were published before a table existed. Its lack of rows says nothing about them."""
    if "snapshot_date" not in con.sql(f"FROM {table}").columns:
        return []
    query = "SELECT snapshot_date FROM internal.manifests WHERE NOT list_contains(tables, ?)"
    return [day for (day,) in con.execute(query, [table]).fetchall()]


def resolve_day(con: duckdb.DuckDBPyConnection, day: date | None, max_age: int | None) -> date:
    """The day asked for, or by default the latest. With no `max_age` to look back over, it must have a snapshot."""
    days = published_days(con)
    if day is None or day in days:
        return day or days[-1]
    nearest = nearest_days(days, day, day)
    if max_age is None:
        fix = f"Drop --observed-only, or try `compute-assets run --date {day}`."
        raise NoSnapshotError(f"There is no snapshot of {day}. Nearest: {some(nearest)}.", fix)
    if day < days[0]:
        fix = f"Choose that day or a later one, or try `compute-assets run --date {day}`."
        raise NoSnapshotError(f"Nothing is known of {day}: the first snapshot is of {days[0]}.", fix)
    if (age := (day - nearest[0]).days) > max_age:
        raise NoSnapshotError(
            f"Nothing is known of {day}: the newest snapshot before it, of {nearest[0]}, is over {max_age} days older.",
            f"--max-age {age} reaches it.",
        )
    return day


def resolve_days(con: duckdb.DuckDBPyConnection, start: date | None, end: date | None) -> list[date]:
    """The published days in a range, in order. There is at least one."""
    check_range(start, end)
    days, first, last = published_days(con), start or date.min, end or date.max
    if chosen := [day for day in days if first <= day <= last]:
        return chosen
    span = " ".join(f"{word} {day}" for word, day in (("from", start), ("up to", end)) if day)
    raise NoSnapshotError(
        f"There is no snapshot {span}. Nearest: {some(nearest_days(days, first, last))}.",
        "`compute-assets backfill` publishes past days.",
    )
