"""Opening a store's newest marts. Those of another layout are upgraded first, so no query asks how old they are."""

import logging
from contextlib import suppress

import duckdb

from compute_assets.errors import Fix, NoSnapshotError, StoreError
from compute_assets.marts.instances import find_instances
from compute_assets.marts.macros import sources_hash
from compute_assets.store.backend import Backend
from compute_assets.store.connection import NOTHING_PUBLISHED, RESTORE_FIX, attach, not_in_marts
from compute_assets.store.core import MARTS, DamagedFileError
from compute_assets.text import some

log = logging.getLogger(__name__)


def connect_to(store: Backend) -> duckdb.DuckDBPyConnection:
    con = _attach(store)
    [(version,)] = con.sql("SELECT version FROM internal.layout").fetchall()
    if not version.startswith(sources_hash()):
        con.close()
        con = _upgraded(store)
    return find_instances(store, con)


def connect_to_answer(store: Backend) -> duckdb.DuckDBPyConnection:
    """As `connect_to`, with a warning if the marts are behind. To catch up would make a reader wait for the lock."""
    con = connect_to(store)
    if lacking := not_in_marts(store, con):
        log.warning(
            f"{MARTS} is behind: it lacks what was last published for {some(lacking)}, so these figures are from "
            "before that. Unless a run is under way, `compute-assets rebuild --marts-only` brings it up to date."
        )
    return con


def has_only_marts(store: Backend) -> bool:
    """Raises if the store has no marts either."""
    if any(store.list(folder) for folder in ("manifests", "tables", "context/manifests")):
        return False
    _attach(store).close()
    return True


def _attach(store: Backend) -> duckdb.DuckDBPyConnection:
    if marts := store.checkout(MARTS):
        return attach(store, marts.path)
    if store.list("manifests") or store.list("context/manifests"):
        raise DamagedFileError(store, MARTS, "is missing, unless a first run is about to write it", RESTORE_FIX)
    fix = Fix(NOTHING_PUBLISHED, "Materialize `snapshot` for a day, with the assets before it.")
    raise NoSnapshotError(f"Nothing has been published in {store.location}.", fix)


def _upgraded(store: Backend) -> duckdb.DuckDBPyConnection:
    """A store that cannot be written is upgraded in a temporary copy, as is a file that has no store around it."""
    from compute_assets.marts.update import Marts
    from compute_assets.schemas import SCHEMAS

    marts = Marts(store, SCHEMAS)
    if not has_only_marts(store):
        with suppress(StoreError):
            marts.update()
            return _attach(store)
    return marts.updated_copy()
