"""The day, providers and countries that a query is about."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from compute_assets.clock import check_range, parse_day
from compute_assets.errors import InputError, NoSnapshotError
from compute_assets.marts.days import days_without, nearest_days, open_marts, published_days
from compute_assets.marts.last_known import COUNTRY_TABLES, LastKnown, checked_max_age
from compute_assets.reference.countries import country_code, group_members, select_countries
from compute_assets.reference.names import ALL, provider_ids
from compute_assets.settings import Settings
from compute_assets.store.connection import literal
from compute_assets.tabular.words import fold
from compute_assets.text import did_you_mean, some
from compute_assets.vocabulary import DEFAULT_MAX_AGE

Names = Sequence[str] | None


@dataclass(frozen=True)
class Selection:
    """None is every provider, or every country."""

    con: DuckDBPyConnection
    day: date
    providers: list[str] | None = None
    countries: list[str] | None = None
    groups: Mapping[str, list[str]] = field(default_factory=dict)
    by_id: bool = False
    """Whether the snapshot was opened by its id. The connection then holds no other day."""
    last_known: bool = False
    """Whether each region is read from its newest observation, at most `max_age` days before the day."""
    max_age: int = DEFAULT_MAX_AGE

    @property
    def places(self) -> list[str] | None:
        """The countries named, and the members of the groups."""
        return sorted(set(self.countries or ()).union(*self.groups.values())) or None

    @property
    def everywhere(self) -> "Selection":
        return replace(self, countries=None, groups={})

    @property
    def id(self) -> str:
        return str(self.snapshot["snapshot_id"])

    @property
    def one_day(self) -> bool:
        return self.by_id

    @property
    def full_id(self) -> str:
        return self.id

    @cached_property
    def snapshot(self) -> dict[str, Any]:
        return self.read("snapshots").row(0, named=True)

    def read(self, table: str, where: str = "true") -> pl.DataFrame:
        """A table's rows for the day, and for the providers and countries if it has those columns.

        With `last_known`, the rows are as `LastKnown` describes them.
        """
        rows = self.con.sql(f"FROM {table}")
        if self.last_known:
            known = LastKnown(self.con, self.day, self.max_age)
            if table in COUNTRY_TABLES:
                return known.counted(table).filter(pl.sql_expr(f"({where}) AND {self.of_places}"))
            rows = self.con.sql(known.query(table, rows.columns))
        conditions = {
            "snapshot_date": f"snapshot_date = DATE '{self.day}'",
            "provider": self.of_providers,
            "country": self.of_places,
        }
        kept = " AND ".join(condition for column, condition in conditions.items() if column in rows.columns)
        # Unlike `.pl()`, this does not import PyArrow and NumPy, which would be a fifth of the time of `shares`.
        frame = pl.DataFrame(rows.filter(where).filter(kept or "true"))
        if frame.is_empty() and self.day in days_without(self.con, table):
            fix = f"`compute-assets rebuild --from {self.day} --to {self.day}` computes it."
            raise NoSnapshotError(f"{table} was not computed for {self.day}, which an earlier release published.", fix)
        return frame

    @property
    def of_providers(self) -> str:
        """The SQL condition on `provider`, for a query over several days."""
        return _one_of("provider", self.providers)

    @property
    def of_places(self) -> str:
        """The SQL condition on `country`."""
        return _one_of("country", self.places)

    def seeds(self) -> Any:
        from compute_assets.reference.seeds import load_seeds

        return load_seeds(Settings.load().seeds)

    def require_zones(self) -> None:
        """Refuse a choice of providers of which nothing was observed."""
        if self.everywhere.read("zone_tiers").is_empty():
            query = f"SELECT max(snapshot_date) FROM zone_tiers WHERE {self.of_providers}"
            [(latest,)] = self.con.sql(query).fetchall()
            fix = f"Try --date {latest}." if latest else "No other snapshot has one. `compute-assets doctor` says why."
            fix = "`compute-assets snapshots --all` lists each snapshot's providers." if self.by_id else fix
            raise NoSnapshotError(f"The snapshot of {self.day} has no zone of {some(self.providers or ())}.", fix)


@contextmanager
def select(
    date: Any = None,
    provider: Names = None,
    country: Names = None,
    group: Names = None,
    *,
    method_only: bool = False,
    snapshot: str | None = None,
    store: str | Path | None = None,
    last_known: bool | None = None,
    observed_only: bool = False,
    max_age: int | None = None,
) -> Iterator[Selection]:
    """Open the marts, and give the selection for a command's options as the user wrote them."""
    day = None if date is None else parse_day(date)
    provider, country, group = ([v] if isinstance(v, str) else list(v or ()) for v in (provider, country, group))
    last_known = (not observed_only and snapshot is None) if last_known is None else last_known
    if max_age is not None and not last_known:
        raise InputError("--max-age limits --last-known. Add --last-known, or drop --max-age.")
    if last_known and snapshot is not None:
        raise InputError("An id names one day's figures, and --last-known reads earlier days too. Use --date instead.")
    max_age = checked_max_age(max_age)
    if snapshot is None:
        # A mistyped country is reported even if there is no store.
        settings = Settings.load()
        places = select_countries(country, None, settings), dict(group_members(name, settings) for name in group or ())
    with open_marts(store, snapshot, day) as con:
        if snapshot is not None:
            places = _own_countries(con, country), dict(_own_group(con, name) for name in group or ())
        providers = _providers(con, provider, method_only, snapshot)
        yield Selection(con, resolve_day(con, day), providers, *places, snapshot is not None, last_known, max_age)


def resolve_day(con: DuckDBPyConnection, day: date | None) -> date:
    """The day asked for if it is published, or by default the latest."""
    days = published_days(con)
    if day is None or day in days:
        return day or days[-1]
    fix = f"`compute-assets run --date {day}` tries to make it."
    raise NoSnapshotError(f"There is no snapshot of {day}. Nearest: {some(nearest_days(days, day, day))}.", fix)


def resolve_days(con: DuckDBPyConnection, start: date | None, end: date | None) -> list[date]:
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


def _providers(con: DuckDBPyConnection, texts: Names, method_only: bool, snapshot: str | None) -> list[str] | None:
    if not texts and not method_only:
        return None
    rows = con.execute("SELECT provider, bool_or(in_method) FROM coverage WHERE region IS NULL GROUP BY 1").fetchall()
    known = dict(sorted(rows))
    # An id in the marts is taken as it is, even one that today's rules would spell differently.
    parts = {part: "-".join(part.lower().split()) for text in texts or () for part in text.split(",")}
    names = [stored for stored in parts.values() if stored in known]
    names += provider_ids(part for part, stored in parts.items() if stored not in known)
    for name in names:
        if name not in known and name != ALL:
            lacks = "No snapshot has a" if snapshot is None else f"{snapshot} has no"
            raise InputError(f"{lacks} provider {name!r}.{did_you_mean(name, known)} Known: {some(known, 20)}.")
        if method_only and not known.get(name, True):
            raise InputError(f"{name} is not one of the method's providers. Drop it, or drop --method-only.")
    if names and ALL not in names:
        return sorted(set(names))
    return [name for name, in_method in known.items() if in_method] if method_only else None


def _own_countries(con: DuckDBPyConnection, texts: Names) -> list[str] | None:
    """Codes by the names that the snapshot knew, which today's seeds may lack."""
    names = dict(con.sql("SELECT country, country_name FROM country_profiles").fetchall())
    return sorted({country_code(text, names) for text in texts or ()}) or None


def _own_group(con: DuckDBPyConnection, text: str) -> tuple[str, list[str]]:
    """A group with the members that it had in the snapshot's own seeds."""
    query = "SELECT country_group, list(country ORDER BY country) FROM internal.country_groups GROUP BY 1"
    groups = dict(con.sql(query).fetchall())
    name = {fold(group): group for group in groups}.get(fold(text)) or group_members(text, Settings.load())[0]
    if name not in groups:
        raise InputError(f"That snapshot's seeds had no group {name}. Its groups are {', '.join(sorted(groups))}.")
    return name, groups[name]


def _one_of(column: str, values: Iterable[str] | None) -> str:
    return "true" if values is None else f"{column} IN ({', '.join(map(literal, values)) or 'NULL'})"
