"""`zone_instances`, the one table that is not inside marts.duckdb: it is a view over the days' Parquet files."""

import glob

import duckdb

from compute_assets.errors import StoreError
from compute_assets.store.backend import Backend
from compute_assets.store.connection import INSTANCES, literal
from compute_assets.store.core import MARTS
from compute_assets.store.local import LocalBackend


def find_instances(store: Backend, con: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Point a reader's view at the files, wherever the store now is."""
    root = files_root(store)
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
    """Raise unless `zone_instances` can be read."""
    try:
        con.execute(f"FROM {INSTANCES} LIMIT 1").fetchall()
    except duckdb.InvalidInputException as error:
        raise StoreError(str(error).removeprefix("Invalid Input Error: ")) from None
    except duckdb.Error as error:
        raise StoreError(_unreadable(error)) from error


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
