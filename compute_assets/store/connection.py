"""Reading the published marts."""

import glob
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from compute_assets.errors import Fix, NoSnapshotError, StoreError
from compute_assets.settings import Settings
from compute_assets.store.backend import Backend
from compute_assets.store.core import MARTS, DamagedFileError, open_store
from compute_assets.store.local import LocalBackend

# Nothing here needs an extension, so DuckDB has no cause to reach the network.
DUCKDB_CONFIG: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}
_HEADER_BYTES = 3 * 4096
INSTANCES = "zone_instances"
RESTORE = "Run `compute-assets rebuild --marts-only` to restore it."
NOTHING_PUBLISHED = "Run `compute-assets demo` or `compute-assets run`, or set COMPUTE_ASSETS_STORE to your store."
_RESTORE = Fix(RESTORE, "Materializing `snapshot` for any day restores it.")


def connect(store: str | Path | None = None, *, snapshot: str | None = None) -> duckdb.DuckDBPyConnection:
    """Open a read-only connection to the newest marts.

    The connection keeps showing the marts as they were when it was opened, and never blocks a run.

    Args:
        store: A folder or `s3://bucket/prefix`. Default: COMPUTE_ASSETS_STORE, or `./data`.
        snapshot: A `snapshot_id`, superseded or not. The tables then hold that one day, as it was published.
    """
    opened = open_store(Settings.load(), store)
    if snapshot is None:
        return connect_to(opened)
    # Only such a connection has `internal.country_groups`, and its own row in `internal.snapshots`.
    from compute_assets.marts.snapshots import connect_to_snapshot

    return connect_to_snapshot(opened, snapshot)


def connect_to(store: Backend) -> duckdb.DuckDBPyConnection:
    marts = store.checkout(MARTS)
    if marts is None:
        if store.list("manifests") or store.list("context/manifests"):
            raise DamagedFileError(store, MARTS, "is missing, unless a first run is about to write it", _RESTORE)
        fix = Fix(NOTHING_PUBLISHED, "Materialize `snapshot` for a day, with the assets before it.")
        raise NoSnapshotError(f"Nothing has been published in {store.location}.", fix)
    con, root = attach(store, marts.path), files_root(store)
    if not isinstance(store, LocalBackend):
        from compute_assets.store.remote_files import RemoteFiles

        con.register_filesystem(RemoteFiles(store))
    if isinstance(store, LocalBackend) and not any((store.root / name).is_dir() for name in ("tables", "context")):
        lacks = f"{INSTANCES} is kept in Parquet files beside {MARTS}, and {store.location}/tables lacks them."
        con.execute(f"CREATE TEMP VIEW {INSTANCES} AS {refusal(con, lacks + ' Use the whole store.')}")
    elif con.sql("SELECT files_root FROM internal.layout").fetchall() != [(root,)]:
        try:
            con.execute(f"CREATE TEMP VIEW {INSTANCES} AS {instances_query(con, root)}")
        except duckdb.Error as error:
            con.execute(f"CREATE TEMP VIEW {INSTANCES} AS {refusal(con, _unreadable(error))}")
    return con


def require_instances(con: duckdb.DuckDBPyConnection) -> None:
    """Raise unless `zone_instances` can be read. It is the one table that is not inside marts.duckdb."""
    try:
        con.execute(f"FROM {INSTANCES} LIMIT 1").fetchall()
    except duckdb.InvalidInputException as error:
        raise StoreError(str(error).removeprefix("Invalid Input Error: ")) from None
    except duckdb.Error as error:
        raise StoreError(_unreadable(error)) from error


def read_marts(store: Backend, query: str) -> list[tuple[Any, ...]]:
    """What the marts can tell about the store. If they are missing or damaged, that is nothing."""
    if marts := store.checkout(MARTS):
        with suppress(DamagedFileError, duckdb.Error), attach(store, marts.path) as con:
            return con.execute(query).fetchall()
    return []


class Held(NamedTuple):
    """What the marts were made from."""

    days: dict[date, str]
    """The key of each day's manifest."""
    layout: str = ""
    context: str = ""
    """The key of the context's manifest."""


def held_by_marts(store: Backend) -> Held:
    """If the marts are missing or damaged, they hold nothing."""
    if marts := store.checkout(MARTS):
        with suppress(DamagedFileError, duckdb.Error), attach(store, marts.path) as con:
            days = dict(con.execute("SELECT snapshot_date, key FROM internal.manifests").fetchall())
            layout, context = con.execute("SELECT version FROM internal.layout").fetchall(), []
            with suppress(duckdb.Error):  # Marts of 0.1.0 have no context.
                context = con.execute("SELECT key FROM internal.context").fetchall()
            return Held(days, *("".join(text for (text,) in rows) for rows in (layout, context)))
    return Held({})


def attach(store: Backend, path: Path, *, check_length: bool = True) -> duckdb.DuckDBPyConnection:
    """Attach to a new in-memory database: `duckdb.connect(path)` would stay on a replaced file."""
    con = duckdb.connect(config=DUCKDB_CONFIG)
    try:
        before = path.stat()
        # With the empty database gone, the connection's cursors start in the marts too. pandas reads through one.
        con.execute(f"ATTACH {literal(str(path))} AS marts (READ_ONLY, TYPE duckdb); USE marts; DETACH memory")
        con.execute("SELECT 1 FROM internal.layout").fetchall()
        # A file cut short can open, and fail only at the query that reaches its end. A run may replace it meanwhile.
        if check_length and path.stat().st_ino == before.st_ino and before.st_size < full_length(con):
            raise duckdb.IOException("the file was cut short or altered")
    except duckdb.Error as error:
        con.close()
        raise DamagedFileError(store, MARTS, f"cannot be read ({error})", _RESTORE) from error
    return con


def full_length(con: duckdb.DuckDBPyConnection) -> int:
    """The length of a file with all its blocks. DuckDB may leave the last free ones unwritten; the writer adds them."""
    blocks = "SELECT total_blocks * block_size FROM pragma_database_size() WHERE database_name = current_database()"
    return _HEADER_BYTES + int(con.execute(blocks).fetchall()[0][0])


def files_root(store: Backend) -> str:
    """What DuckDB must put before a key to read that file."""
    return glob.escape(store.location) if isinstance(store, LocalBackend) else "computeassets://store"


def instances_query(con: duckdb.DuckDBPyConnection, root: str) -> str:
    """`zone_instances` over the published Parquet files. Releases that wrote other columns are joined by name."""
    # DuckDB opens the first file to make the view, so that is the one whose hash was checked last.
    groups = con.execute(
        "SELECT list(instances_key ORDER BY published DESC) FROM internal.manifests WHERE instances_key IS NOT NULL "
        "GROUP BY instances_columns ORDER BY max(snapshot_date) DESC"
    ).fetchall()
    reads = [
        f"SELECT * FROM read_parquet([{', '.join(literal(f'{root}/{key}') for key in keys)}], hive_partitioning = true)"
        for (keys,) in groups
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


def _unreadable(error: duckdb.Error) -> str:
    cause = str(error).splitlines()[0]
    return f"{INSTANCES} cannot be read from its Parquet files ({cause}). `compute-assets verify --all` names the fix."


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
