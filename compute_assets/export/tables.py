"""The tables that go into an export. The dated ones are read a few days at a time."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import duckdb
import polars as pl

from compute_assets.answers.credits import STAMP
from compute_assets.answers.many_days import carried_for, from_macro
from compute_assets.answers.trend_rows import trend_rows
from compute_assets.marts import context
from compute_assets.marts.days import days_without
from compute_assets.marts.file import undated
from compute_assets.marts.selection import Selection
from compute_assets.reference.countries import iso3
from compute_assets.schemas import SCHEMAS, base
from compute_assets.schemas.context import CAPACITY, CONTEXT
from compute_assets.schemas.history import AS_OF, AS_OF_NAMES, HISTORY
from compute_assets.text import some
from compute_assets.transforms.prices import summarize

BATCH_ROWS = 100_000
PANEL = "country_months"
_COUNTED = ("country_shares", "gpu_counts", "country_profiles", "country_premiums")

Batches = Iterator[pl.DataFrame]
"""At least one frame, all with the same columns."""


def _text_column(name: str, description: str) -> base.Column:
    return base.Column(name, pl.String(), True, description, (), None, False)


_ISO3 = _text_column("country_iso3", "ISO 3166-1 alpha-3 code. Null if the country is unknown.")


@dataclass(frozen=True)
class Table:
    name: str
    schema: type[base.Table]
    rows: int
    batches: Callable[[], Batches]
    stem: str
    """Its file's path within the export, without the suffix."""
    added: tuple[base.Column, ...] = ()
    """The columns that follow those of the schema."""

    @property
    def columns(self) -> tuple[base.Column, ...]:
        return (*base.columns(self.schema), *self.added)

    @property
    def key(self) -> list[str]:
        return base.key(self.schema)

    @property
    def description(self) -> str:
        return base.description(self.schema)


def stamped(table: Table, stamp: dict[str, str]) -> Table:
    """With the columns of `credits.stamp`. Only the first row has them, or they would outweigh the figures."""

    def batches() -> Batches:
        is_first = True
        for batch in table.batches():
            yield batch.with_columns(stamp_columns(stamp, (pl.int_range(pl.len()) == 0) & is_first))
            is_first = is_first and batch.is_empty()

    added = (_text_column(name, f"{STAMP[name]} On the first row only.") for name in stamp)
    return replace(table, batches=batches, added=(*table.added, *added))


def stamp_columns(stamp: dict[str, str], where: pl.Expr) -> list[pl.Expr]:
    return [pl.when(where).then(pl.lit(text)).alias(name) for name, text in stamp.items()]


def panel(selection: Selection, first: date | None = None) -> list[Table]:
    """A day's own id names no months."""
    if selection.one_day:
        return []
    given = {"last_day": selection.day, "providers": selection.providers, "max_age": carried_for(selection)}
    if selection.lacks_prices:
        given = {"last_day": selection.day}
    return [_whole(PANEL, HISTORY[PANEL], from_macro(selection, PANEL, first_day=first, **given))]


def of_the_day(selection: Selection, without: Collection[str] = ()) -> list[Table]:
    """The rows that answers and pages are made from: `*_as_of`, or `*_observed` if the selection is observed only."""
    tables = []
    for table, as_of in AS_OF_NAMES.items():
        if table not in without:
            name, schema = (as_of, AS_OF[as_of]) if selection.last_known else (f"{table}_observed", SCHEMAS[table])
            tables.append(
                _whole(name, schema, selection.counted(table) if table in _COUNTED else selection.read(table))
            )
    return tables


def marts(selection: Selection, days: list[date], without: Collection[str]) -> list[Table]:
    """The tables as they were published on these days."""
    con, tables = selection.con, []
    for name, schema in SCHEMAS.items():
        if name in without:
            continue
        if not issubclass(schema, base.Dated):
            query = f"FROM {name}" if selection.one_day else undated(name, selection.day)
            tables.append(_whole(name, schema, con.sql(query).pl()))
        elif not set(days) <= set(days_without(con, name)):
            rows = _of_providers(selection, name)
            query = f"SELECT snapshot_date, count(*) FROM {rows} WHERE {_between(days)} GROUP BY 1 ORDER BY 1"
            sizes = dict(con.sql(query).fetchall())
            tables.append(_table(name, schema, sum(sizes.values()), partial(_batches, con, schema, rows, sizes)))
    return tables


def _of_providers(selection: Selection, table: str) -> str:
    """What to write after FROM for a dated table, as it would be had the days had only the providers chosen."""
    con, schema = selection.con, SCHEMAS[table]
    if selection.providers is None or table == "snapshots":
        return table
    if "provider" in base.dtypes(schema):
        return f"(FROM {table} WHERE {selection.of_providers})"
    query = f"SELECT DISTINCT snapshot_date FROM marts.main.coverage WHERE NOT {selection.of_providers}"
    mixed = {day for (day,) in con.sql(query).fetchall()}.difference(days_without(con, table))
    if not mixed:
        return table
    days = (replace(selection, day=day, last_known=False) for day in sorted(mixed))
    con.register(f"recounted_{table}", pl.concat(base.conform(schema, _recounted(day, table)) for day in days))
    return f"(FROM {table} WHERE snapshot_date NOT IN ({query}) UNION ALL BY NAME FROM recounted_{table})"


def _recounted(day: Selection, table: str) -> pl.DataFrame:
    if table == "country_prices":
        return summarize(day.read("instance_prices"), "snapshot_date", "country")
    return day.counted(table)


def not_computed(selection: Selection, days: list[date]) -> list[str]:
    """A note for each table that one of these days was published without."""
    lacking = {name: sorted(set(days_without(selection.con, name)) & set(days)) for name in SCHEMAS}
    return [
        f"The table {name} was not computed for {'these days' if without == days else some(without)}."
        for name, without in lacking.items()
        if without
    ]


def history(selection: Selection, first: date) -> list[Table]:
    """The trend from `first`, and the rows of the two views that reach into its days."""
    if selection.one_day:
        return []
    con, day = selection.con, f"DATE '{selection.day}'"
    frames = {
        "trend": trend_rows(selection, first),
        "zone_history": con.sql(f"FROM zone_history WHERE first_seen <= {day} AND last_seen >= '{first}'").pl(),
        "accelerator_first_seen": con.sql(f"FROM first_sightings(until := {day}) WHERE last_seen >= '{first}'").pl(),
    }
    as_text = pl.col(pl.List(pl.String)).list.join(",")
    return [_whole(name, HISTORY[name], rows.with_columns(as_text)) for name, rows in frames.items()]


def estimates(selection: Selection, without: Collection[str]) -> list[Table]:
    """The tables of the context that have rows, and the capacity on the day."""
    frames = {name: context.table(selection.con, name) for name in CONTEXT if name not in without}
    frames["country_capacity"] = context.country_capacity(selection.con, selection.day)
    frames["country_data_centers"] = context.country_data_centers(selection.con, selection.day)
    return [_whole(name, (CONTEXT | CAPACITY)[name], rows) for name, rows in frames.items() if rows.height]


def _whole(name: str, schema: type[base.Table], rows: pl.DataFrame) -> Table:
    frames = [base.conform(schema, rows)]
    return _table(name, schema, rows.height, frames.__iter__)


def _table(name: str, schema: type[base.Table], rows: int, batches: Callable[[], Batches]) -> Table:
    """One with a country also gets its ISO-3 code."""
    if "country" not in base.dtypes(schema) or _ISO3.name in base.dtypes(schema):
        return Table(name, schema, rows, batches, name)
    return Table(name, schema, rows, lambda: (batch.with_columns(iso3()) for batch in batches()), name, (_ISO3,))


def _batches(con: duckdb.DuckDBPyConnection, schema: type[base.Table], rows: str, sizes: dict[date, int]) -> Batches:
    # DuckDB would otherwise keep all that it has read, up to most of the machine's memory.
    con.execute("SET memory_limit = '256MB'; SET threads = 2")
    days, step = list(sizes), max(1, BATCH_ROWS // max([1, *sizes.values()]))
    for condition in [_between(days[start : start + step]) for start in range(0, len(days), step)] or ["false"]:
        yield base.conform(schema, con.sql(f"FROM {rows} WHERE {condition}").pl())


def _between(days: list[date]) -> str:
    return f"snapshot_date BETWEEN DATE '{days[0]}' AND DATE '{days[-1]}'"
