"""`zone_instances`, the one table that is not inside marts.duckdb: it is a view over the days' Parquet files.

DuckDB opens a view's first file, and looks for all the others, whichever days a query asks for. So a damaged file is
set aside, and only a query that reaches its day fails.
"""

import glob
from collections.abc import Collection
from datetime import date
from itertools import takewhile
from typing import NamedTuple

import duckdb

from compute_assets.errors import StoreError
from compute_assets.store.backend import Backend
from compute_assets.store.connection import INSTANCES, literal
from compute_assets.store.core import MARTS, REMADE
from compute_assets.store.local import LocalBackend
from compute_assets.text import some

_MOST_SET_ASIDE = 100


class _File(NamedTuple):
    day: date
    key: str
    sha256: str | None
    """Null for a day that was kept from the marts of an earlier layout."""


def find_instances(store: Backend, con: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Point a reader's view at the files, wherever the store now is."""
    root = files_root(store)
    if not isinstance(store, LocalBackend):
        from compute_assets.store.remote_files import RemoteFiles

        con.register_filesystem(RemoteFiles(store))
    if isinstance(store, LocalBackend) and not any((store.root / name).is_dir() for name in ("tables", "context")):
        lacks = f"{INSTANCES} is kept in Parquet files beside {MARTS}, and {store.location}/tables lacks them."
        _point(con, refusal(con, lacks + " Use the whole store."))
        return con
    con.execute(f"SET VARIABLE compute_assets_root = {literal(root)}")
    if con.sql("SELECT files_root FROM internal.layout").fetchall() != [(root,)]:
        try:
            _point(con, instances_query(con, root))
        except duckdb.Error:
            _point_past_damage(con, root)
    return con


def set_aside_damage(con: duckdb.DuckDBPyConnection) -> None:
    """Make sure that a query of one day does not fail for the file of another."""
    if (root := _root(con)) and not _works(con, f"FROM {INSTANCES} WHERE snapshot_date = DATE '{date.min}'"):
        _point_past_damage(con, root)


def require_instances(con: duckdb.DuckDBPyConnection, days: Collection[date]) -> None:
    """Raise unless `zone_instances` has these days as they were published."""
    root = _root(con)
    if root is None:
        try:
            con.execute(f"FROM {INSTANCES} LIMIT 1").fetchall()
        except duckdb.InvalidInputException as error:
            raise StoreError(str(error).removeprefix("Invalid Input Error: ")) from None
        return
    wanted = set(days)
    files = (file for group in _groups(con) for file in group if file.day in wanted)
    if damaged := [file.day for file in files if not _is_intact(con, root, file)]:
        raise StoreError(_unreadable(damaged))
    set_aside_damage(con)


def files_root(store: Backend) -> str:
    """What DuckDB must put before a key to read that file."""
    return glob.escape(store.location) if isinstance(store, LocalBackend) else "computeassets://store"


def instances_query(con: duckdb.DuckDBPyConnection, root: str, damaged: Collection[date] = ()) -> str:
    """`zone_instances` over the published Parquet files. Releases that wrote other columns are joined by name."""
    groups = [[file for file in group if file.day not in damaged] for group in _groups(con)]
    reads = [
        f"SELECT * FROM read_parquet({_paths(root, files)}, hive_partitioning = true)" for files in groups if files
    ]
    reads += [
        f"SELECT * REPLACE (DATE '{day}' AS snapshot_date) FROM ({refusal(con, _unreadable([day]))})" for day in damaged
    ]
    if not reads:
        return "SELECT * FROM internal.no_instances"
    # A `column=value` folder above the store would otherwise become a column.
    names = ", ".join(f'"{name}"' for name in con.sql("FROM internal.no_instances").columns)
    return f"SELECT {names} FROM ({' UNION ALL BY NAME '.join(['FROM internal.no_instances', *reads])})"


def refusal(con: duckdb.DuckDBPyConnection, message: str, like: str = "internal.no_instances") -> str:
    """A query with a table's columns that raises the message, where an empty table would pass for an answer."""
    error, empty = f"error({literal(message)})", con.sql(f"FROM {like}")
    # Every column raises too: given a null instead, DuckDB would see that a filter cannot match, and skip the rest.
    fields = (f'{error}::{kind} AS "{name}"' for name, kind in zip(empty.columns, empty.types, strict=True))
    return f"SELECT {', '.join(fields)} WHERE {error}"


def _point_past_damage(con: duckdb.DuckDBPyConnection, root: str) -> None:
    damaged: set[date] = set()
    for group in _groups(con):
        there = {path for (path,) in con.execute(f"FROM glob({_paths(root, group)})").fetchall()}
        keys = {path[path.rindex("tables/snapshot_date=") :] for path in there}
        damaged |= {file.day for file in group if file.key not in keys}
        damaged |= {file.day for file in takewhile(lambda file: not _is_intact(con, root, file), group)}
    if len(damaged) > _MOST_SET_ASIDE:
        _point(con, refusal(con, _unreadable(damaged)))
    else:
        _point(con, instances_query(con, root, damaged))


def _groups(con: duckdb.DuckDBPyConnection) -> list[list[_File]]:
    """The files that have the same columns. The first of each is the one whose hash was checked last."""
    groups: dict[str, list[_File]] = {}
    query = """
    SELECT instances_columns, snapshot_date, instances_key, instances_sha256 FROM internal.manifests
    WHERE instances_key IS NOT NULL ORDER BY published DESC
    """
    for columns, *file in con.execute(query).fetchall():
        groups.setdefault(columns, []).append(_File(*file))
    return list(groups.values())


def _is_intact(con: duckdb.DuckDBPyConnection, root: str, file: _File) -> bool:
    path = f"{root}/{file.key}"
    if file.sha256 is None:
        return _works(con, f"FROM parquet_schema({literal(path)})")
    try:
        found = con.execute("SELECT sha256(content) FROM read_blob(?)", [path]).fetchall()
        return found == [(file.sha256,)] or (
            bool(found) and found == con.execute("SELECT content FROM read_text(?)", [path + REMADE]).fetchall()
        )
    except duckdb.Error:
        return False


def _works(con: duckdb.DuckDBPyConnection, query: str) -> bool:
    try:
        con.execute(query).fetchall()
    except duckdb.Error:
        return False
    return True


def _root(con: duckdb.DuckDBPyConnection) -> str | None:
    """None if the marts have no store around them."""
    root: str | None = con.execute("SELECT getvariable('compute_assets_root')").fetchall()[0][0]
    return root


def _paths(root: str, files: list[_File]) -> str:
    return f"[{', '.join(literal(f'{root}/{file.key}') for file in files)}]"


def _point(con: duckdb.DuckDBPyConnection, query: str) -> None:
    con.execute(f"CREATE OR REPLACE TEMP VIEW {INSTANCES} AS {query}")


def _unreadable(days: Collection[date]) -> str:
    return (
        f"{INSTANCES} cannot be read for {some(sorted(days))}: the day's Parquet file is missing or damaged. "
        f"Restore it from a backup, or run `compute-assets rebuild --from {min(days)} --to {max(days)}`."
    )
