"""The tables that go into an export, and reading them a few days at a time."""

from collections.abc import Collection
from datetime import date
from pathlib import Path

import duckdb
import polars as pl

from compute_assets.answers.estimate_text import clusters_caveat
from compute_assets.answers.trend_rows import trend_rows
from compute_assets.export import datapackage, writers
from compute_assets.marts import context, macros
from compute_assets.marts.days import days_without, held_columns
from compute_assets.marts.selection import Selection
from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import Dated, conform, dtypes, key
from compute_assets.schemas.context import CAPACITY, CONTEXT
from compute_assets.schemas.history import HISTORY, VIEWS
from compute_assets.text import some
from compute_assets.vocabulary import DEFAULT_MAX_AGE

BATCH_ROWS = 100_000
_HISTORY_NOTE = (
    f"The trend takes each region as last known, from up to {DEFAULT_MAX_AGE} days before. zone_history and "
    "accelerator_first_seen rest on every day of the store, so their dates can lie outside the days exported."
)


class Contents:
    """The tables of an export: those of the marts on some days, `computed` ones, and the context."""

    def __init__(
        self,
        con: duckdb.DuckDBPyConnection,
        days: list[date],
        computed: dict[str, pl.DataFrame],
        without: Collection[str],
    ) -> None:
        self.estimates = {name: rows for name, rows in _context(con, days[-1]).items() if name not in without}
        self.notes = [_HISTORY_NOTE] * bool(computed)
        self.notes += [_context_note(con, self.estimates, days[-1])] if self.estimates else []
        self._con, self._frames = con, computed | self.estimates
        # DuckDB would otherwise keep all that it has read, up to most of the machine's memory.
        con.execute("SET memory_limit = '256MB'; SET threads = 2")
        self.snapshots = con.sql(f"FROM snapshots WHERE {_between(days[0], days[-1])} ORDER BY snapshot_date").pl()
        self._columns, self.cautions = _held(con, [name for name in SCHEMAS if name not in without], days)
        self._sizes = {name: _rows_by_day(con, name, days) for name in self._columns}
        self._columns |= {name: frame.columns for name, frame in self._frames.items()}
        self.rows = {name: sum(by_day.values()) for name, by_day in self._sizes.items()}
        self.rows |= {name: frame.height for name, frame in self._frames.items()}

    def tables(self) -> dict[str, writers.Batches]:
        read = {name: _batches(self._con, name, self._columns[name], sizes) for name, sizes in self._sizes.items()}
        return read | {name: iter([frame]) for name, frame in self._frames.items()}

    def write(self, form: str, folder: Path) -> None:
        write = writers.write_csv if form == "csv" else writers.write_parquet
        for name, batches in self.tables().items():
            write(folder / f"{name}.{form}", batches)

    def resources(self, form: str, files: dict[str, str]) -> list[datapackage.Descriptor]:
        return [datapackage.resource(name, self._columns[name], form, files[name], self.rows[name]) for name in files]


def history_tables(con: duckdb.DuckDBPyConnection, first: date, last: date) -> dict[str, pl.DataFrame]:
    """The trend of these days, and the rows of the two views that reach into them."""
    frames = {"trend": trend_rows(Selection(con, last, last_known=True), first)}
    macros.define(con, "VIEW")
    for view in VIEWS:
        rows = con.sql(f"FROM {view} WHERE first_seen <= DATE '{last}' AND last_seen >= DATE '{first}'").pl()
        frames[view] = rows.with_columns(pl.col(pl.List(pl.String)).list.join(","))
    return {name: conform(HISTORY[name], rows) for name, rows in frames.items()}


def _context(con: duckdb.DuckDBPyConnection, last: date) -> dict[str, pl.DataFrame]:
    """The tables of the context that have rows, and the capacity on the last day."""
    frames = {name: context.table(con, name) for name in CONTEXT}
    frames |= dict.fromkeys(CAPACITY, context.country_capacity(con, last))
    return {name: conform((CONTEXT | CAPACITY)[name], rows) for name, rows in frames.items() if rows.height}


def _context_note(con: duckdb.DuckDBPyConnection, tables: dict[str, pl.DataFrame], last: date) -> str:
    note = f"The tables {', '.join(tables)} are other people's estimates, under the licences in context_sources. "
    note += "They have their own years, and belong to no snapshot."
    if tables.keys() & CAPACITY.keys():
        note += f" country_capacity is of {last}. {clusters_caveat(con, last)}"
    return note


def _held(
    con: duckdb.DuckDBPyConnection, tables: list[str], days: list[date]
) -> tuple[dict[str, list[str]], list[str]]:
    """The columns that the marts hold of each table, and notes on what an earlier release did not compute."""
    columns, notes = {}, []
    for table in tables:
        held, wanted = held_columns(con, table), dtypes(SCHEMAS[table])
        if lacking := sorted(set(days_without(con, table)) & set(days)):
            which = "these days" if lacking == days else some(lacking)
            notes.append(f"The table {table} was not computed for {which}.")
        if lacking != days:
            columns[table] = [name for name in wanted if name in held]
            notes += [f"The column {table}.{name} was not computed." for name in wanted if name not in held]
    return columns, notes


def _rows_by_day(con: duckdb.DuckDBPyConnection, table: str, days: list[date]) -> dict[date | None, int]:
    if not issubclass(SCHEMAS[table], Dated):
        return dict(con.sql(f"SELECT NULL, count(*) FROM {table}").fetchall())
    query = f"SELECT snapshot_date, count(*) FROM {table} WHERE {_between(days[0], days[-1])} GROUP BY 1 ORDER BY 1"
    return dict(con.sql(query).fetchall())


def _batches(
    con: duckdb.DuckDBPyConnection, table: str, columns: list[str], sizes: dict[date | None, int]
) -> writers.Batches:
    """The table in key order, a few whole days at a time."""
    days, step = list(sizes), max(1, BATCH_ROWS // max([1, *sizes.values()]))
    spans = [days[start : start + step] for start in range(0, len(days), step)]
    conditions = [_between(span[0], span[-1]) if span[0] else "true" for span in spans]
    types, order = dtypes(SCHEMAS[table]), [name for name in key(SCHEMAS[table]) if name in columns]
    for condition in conditions or ["false"]:
        rows = con.sql(f"FROM {table} WHERE {condition}").pl()
        yield rows.select(pl.col(name).cast(types[name]) for name in columns).sort(order)


def _between(first: date | None, last: date | None) -> str:
    return f"snapshot_date BETWEEN DATE '{first}' AND DATE '{last}'"
