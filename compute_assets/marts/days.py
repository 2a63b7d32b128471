"""Opening the marts for a command, and finding what they hold. An earlier release may have written them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import duckdb
import polars as pl

from compute_assets.errors import Fix, InputError, NoSnapshotError, StoreError
from compute_assets.store.connection import INSTANCES, NOTHING_PUBLISHED, connect
from compute_assets.text import some


@contextmanager
def open_marts(
    store: str | Path | None, snapshot: str | None, *days: date | None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Connect. `days` are the command's options that choose days, which an id leaves no room for."""
    if snapshot is not None and any(days):
        raise InputError("An id names one day, so --snapshot cannot go with --date, --from or --to. Drop one.")
    with connect(store, snapshot=snapshot) as con:
        try:
            yield con
        except (duckdb.BinderException, duckdb.CatalogException, pl.exceptions.ColumnNotFoundError) as error:
            if lacking := _lacking(con):
                raise StoreError(
                    f"marts.duckdb has the layout of another release, and lacks {some(lacking, 30)}.",
                    "Run `compute-assets rebuild --marts-only`, which changes no figure.",
                ) from error
            raise
        except duckdb.InvalidInputException as error:
            if snapshot is None:
                raise
            # Such a connection reads no file. This is its way of saying what the store lacks of the snapshot.
            raise StoreError(str(error).removeprefix("Invalid Input Error: ")) from None


def published_days(con: duckdb.DuckDBPyConnection) -> list[date]:
    """In order. There is at least one."""
    days = [day for (day,) in con.execute("SELECT snapshot_date FROM snapshots ORDER BY 1").fetchall()]
    if not days:
        fix = Fix(NOTHING_PUBLISHED, "Materialize `snapshot` for a day, with the assets before it.")
        has_context = held_columns(con, "context_sources") and con.sql("FROM context_sources").fetchall()
        cause = "No day has been published, only the context." if has_context else "Nothing has been published."
        raise NoSnapshotError(cause, fix)
    return days


def nearest_days(days: list[date], first: date, last: date) -> list[date]:
    """The day before `first` and the day after `last`, where there is one."""
    return [day for day in days if day < first][-1:] + [day for day in days if day > last][:1]


def held_columns(con: duckdb.DuckDBPyConnection, table: str) -> list[str]:
    """Empty if the marts have no such table."""
    try:
        return con.sql(f"FROM {table}").columns
    except duckdb.CatalogException:
        return []


def days_without(con: duckdb.DuckDBPyConnection, table: str) -> list[date]:
    """The days that were published before a table existed. Its lack of rows says nothing about them."""
    if not (columns := held_columns(con, table)):
        return published_days(con)
    # In marts of 0.1.0, the manifests list no tables, and every day has every table that there is.
    if "snapshot_date" not in columns or "tables" not in held_columns(con, "internal.manifests"):
        return []
    query = "SELECT snapshot_date FROM internal.manifests WHERE NOT list_contains(tables, ?)"
    return [day for (day,) in con.execute(query, [table]).fetchall()]


def _lacking(con: duckdb.DuckDBPyConnection) -> list[str]:
    """What this release's marts have and these do not."""
    from compute_assets.marts.layout import Layout
    from compute_assets.schemas import SCHEMAS
    from compute_assets.schemas.base import dtypes

    lacking = []
    for table, schema in SCHEMAS.items():
        # The view itself cannot be opened where its files are missing.
        held = held_columns(con, "internal.no_instances" if table == INSTANCES else table)
        lacking += [f"{table}.{name}" for name in dtypes(schema) if name not in held] if held else [table]
    current = con.sql("SELECT version FROM internal.layout").fetchall() == [(Layout(SCHEMAS).version,)]
    return lacking + ([] if current else ["this release's views and macros"])
