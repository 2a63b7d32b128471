"""Bringing marts.duckdb into line with the manifests: change a copy, then swap it in."""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

import duckdb
import polars as pl

from compute_assets.errors import StoreError
from compute_assets.marts.file import MartsFile
from compute_assets.marts.layout import Layout
from compute_assets.schemas.base import Table
from compute_assets.store import connection, context, manifests
from compute_assets.store.backend import Backend, Checkout
from compute_assets.store.connection import DUCKDB_CONFIG, INSTANCES
from compute_assets.store.core import MARTS, DamagedFileError

OpenDatabase = Callable[[Path], AbstractContextManager[duckdb.DuckDBPyConnection]]

log = logging.getLogger(__name__)

_DAYS_PER_BATCH = 100
_ATTEMPTS = 50


@contextmanager
def _writable(path: Path) -> Iterator[Path]:
    """DuckDB takes a ? in a path for the start of options, and cannot write its log. Such a file is made elsewhere."""
    if "?" not in str(path):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="compute-assets-") as folder:
        elsewhere = Path(folder, path.name)
        if path.exists():
            shutil.copyfile(path, elsewhere)
        yield elsewhere
        shutil.copyfile(elsewhere, path)


class _Context(NamedTuple):
    """What is to become of the context. Without `tables`, the marts keep what they hold."""

    is_held: bool
    key: str
    tables: Mapping[str, pl.DataFrame]
    damaged: list[DamagedFileError]


def _context(store: Backend, held: str, afresh: bool) -> _Context:
    key = context.current_key(store, held)
    try:
        return _Context(bool(held), key, context.read_tables(store, key) if key and (afresh or key != held) else {}, [])
    except DamagedFileError as error:
        return _Context(bool(held), key, {}, [error])


class Marts:
    def __init__(self, store: Backend, schemas: Mapping[str, type[Table]], open_database: OpenDatabase) -> None:
        self.store, self._layout, self._open_database = store, Layout(schemas), open_database

    def update(self, *, from_scratch: bool = False) -> list[str]:
        """Apply every manifest that the marts lack. Returns a message for what is missing or too damaged to apply.

        A day whose manifest has gone missing stays as the marts have it, and so does the context.
        """
        return [str(error) for error in self._update(from_scratch)]

    def update_and_warn(self) -> None:
        """Its words suit a terminal and the Dagster UI, since a run's warnings are shown in both."""
        for error in self._update(from_scratch=False):
            again = (
                "publish the context again" if isinstance(error, context.DamagedContextError) else "rebuild that day"
            )
            log.warning(f"{error.cause} Restore it from a backup, or {again}.")

    def _update(self, from_scratch: bool) -> list[DamagedFileError]:
        store = self.store
        for _ in range(_ATTEMPTS):
            with store.scratch() as folder:
                # The marts are read before the manifests, so whoever swaps last has seen every day.
                old, (held, layout, held_context) = store.checkout(MARTS), connection.held_by_marts(store)
                afresh = from_scratch or not held or layout != self._layout.version
                wanted = {day: key for day, key in manifests.current_keys(store).items() if key >= held.get(day, "")}
                problems = manifests.missing_errors(store, manifests.missing(store, held, None if afresh else ()))
                changed = [key for day, key in wanted.items() if afresh or held.get(day) != key]
                extra = _context(store, held_context, afresh)
                problems += extra.damaged
                if not changed and not extra.tables and not (afresh and (held or extra.is_held)):
                    return problems
                new = folder / "changed.duckdb"
                damaged = self._change(new, changed, extra, old) if old and not afresh else None
                if damaged is None:
                    extra = extra if afresh else _context(store, held_context, afresh=True)
                    new = folder / MARTS
                    damaged = self._lay_out(new, list(wanted.values()), extra, old, held.keys() - wanted.keys())
                if store.swap(MARTS, new, old.version if old else None):
                    return problems + damaged
        raise StoreError(f"Other runs kept replacing {store.location}/{MARTS}. The day is stored: run again.")

    def _change(self, path: Path, keys: list[str], extra: _Context, old: Checkout) -> list[DamagedFileError] | None:
        """Returns None if the old file has damage deep inside, which shows only now."""
        shutil.copyfile(old.path, path)
        with suppress(duckdb.Error), self._open(path) as con:
            return self._fill(con, path.parent, keys, extra)
        path.unlink()
        return None

    def _lay_out(
        self, path: Path, keys: list[str], extra: _Context, old: Checkout | None, kept: Set[date]
    ) -> list[DamagedFileError]:
        """The `kept` days have lost their manifest, and are taken from the old marts."""
        try:
            with self._open(path) as con:
                con.execute(f"BEGIN; {self._layout.tables_sql} {self._layout.views_sql}; COMMIT")
                file = MartsFile(self.store, self._layout, con, path.parent)
                if old and kept:
                    file.copy(old.path, kept)
                if old and extra.is_held and not extra.tables:
                    file.copy_context(old.path)
                return self._fill(con, path.parent, keys, extra)
        except duckdb.Error as error:
            raise StoreError(
                f"Cannot write {self.store.location}/{MARTS}: {error}. If the disk is full, free some space. "
                "Then run again; the marts are unchanged."
            ) from error

    @contextmanager
    def _open(self, path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
        """Open a file to write, and leave it at its full length, by which a reader knows that it is whole."""
        with _writable(path) as writable, self._open_database(writable) as con:
            yield con
            con.execute("CHECKPOINT")
        with duckdb.connect(path, read_only=True, config=DUCKDB_CONFIG) as con:
            length = connection.full_length(con)
        os.truncate(path, max(length, path.stat().st_size))

    def _fill(
        self, con: duckdb.DuckDBPyConnection, folder: Path, keys: list[str], extra: _Context
    ) -> list[DamagedFileError]:
        file, damaged = MartsFile(self.store, self._layout, con, folder), []
        con.begin()
        for start in range(0, len(keys), _DAYS_PER_BATCH):
            damaged += file.put(keys[start : start + _DAYS_PER_BATCH])
        file.choose_undated()
        if extra.tables:
            file.put_context(extra.key, extra.tables)
        con.commit()
        self._point_at_instances(con)
        return damaged

    def _point_at_instances(self, con: duckdb.DuckDBPyConnection) -> None:
        def point(query: str, root: str) -> None:
            con.execute(f"CREATE OR REPLACE VIEW {INSTANCES} AS {query}")
            con.execute(f"BEGIN; {self._layout.instances_comments_sql} COMMIT")
            con.execute("UPDATE internal.layout SET files_root = ?", [root])

        if "://" not in (root := connection.files_root(self.store)):
            # The files of a day without a manifest may be gone too.
            with suppress(duckdb.IOException):
                return point(connection.instances_query(con, root), root)
        return point(connection.refusal(con, f"Read {INSTANCES} through compute_assets.connect()."), "")
