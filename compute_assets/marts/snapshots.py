"""Every id that a store has issued, and reading the one day that an id names."""

import tempfile
from datetime import date
from pathlib import Path
from typing import NamedTuple

import duckdb

from compute_assets.errors import InputError
from compute_assets.marts.file import SEED_TABLES, MartsFile
from compute_assets.marts.layout import Layout
from compute_assets.schemas import SCHEMAS
from compute_assets.store import context, manifests
from compute_assets.store.backend import Backend
from compute_assets.store.connection import (
    DUCKDB_CONFIG,
    INSTANCES,
    attach,
    connect_to,
    held_by_marts,
    read_marts,
    refusal,
)
from compute_assets.store.core import MARTS, DamagedFileError

_IN_MARTS = """
SELECT snapshot_date, snapshot_id, string_agg(DISTINCT provider, ',' ORDER BY provider)
FROM snapshots LEFT JOIN zones USING (snapshot_date)
WHERE excluded_because IS DISTINCT FROM 'not_observed' GROUP BY ALL ORDER BY ALL
"""
_OWN_GROUPS = """
CREATE TABLE internal.country_groups AS
SELECT country_group, country FROM internal.all_groups SEMI JOIN internal.manifests USING (seeds_blob)
"""
_SNAPSHOT_ROW = """
CREATE TABLE internal.snapshots AS
SELECT ?::DATE AS snapshot_date, ? AS snapshot_id, ? AS providers, ?::BOOLEAN AS superseded
"""


class Snapshot(NamedTuple):
    snapshot_date: date
    snapshot_id: str
    providers: str
    superseded: bool = False
    key: str | None = None
    """Of the newest manifest with this id. None if only the marts have it."""


class Listing(NamedTuple):
    snapshots: list[Snapshot]
    """By day, and within a day in the order of their last publishing."""
    damaged: list[DamagedFileError]
    replaced: list[str]
    """Manifests that are still missing or damaged, but whose day has been published again since."""


def listing(store: Backend, day: date | None = None) -> Listing:
    """The snapshots of one day, or of all. The marts stand in for a current manifest that is missing or damaged."""
    held, in_marts = held_by_marts(store).days, _in_marts(store)
    history, found = manifests.history(store), Listing([], [], [])
    for each in [day] if day else sorted({*history, *in_marts}):
        by_id: dict[str, Snapshot] = {}
        damaged: dict[str, DamagedFileError] = {}
        current, read, replaced = None, [""], set()
        for key in history.get(each, []):
            try:
                manifest = manifests.load(store, key)
            except DamagedFileError as error:
                current, damaged[key] = None, error
                continue
            current = manifest.snapshot_id
            read.append(key)
            replaced.update(manifest.replaces)
            if manifest.tables:
                by_id.pop(current, None)
                by_id[current] = Snapshot(each, current, ",".join(sorted(manifest.sizes)), key=key)
        if held.get(each, "") > read[-1]:
            current = in_marts[each].snapshot_id if each in in_marts else None
            if current:
                by_id.setdefault(current, in_marts[each])
        found.snapshots.extend(one._replace(superseded=one.snapshot_id != current) for one in by_id.values())
        found.damaged.extend(error for key, error in damaged.items() if key not in replaced)
        found.replaced.extend(sorted(replaced - set(read)))
    return found


def find(store: Backend, snapshot_id: str) -> Snapshot:
    if not (wanted := snapshot_id.strip().lower()):
        raise InputError("The snapshot id is empty. `compute-assets snapshots --all` lists the ids.")
    # The marts know the day of a current id, which saves reading every manifest.
    day = next((day for day, known in _in_marts(store).items() if known.snapshot_id == wanted), None)
    found = listing(store, day)
    for snapshot in found.snapshots:
        if snapshot.snapshot_id == wanted:
            return snapshot
    if has_only_marts(store):
        fix = f"It has only {MARTS}, and a superseded id needs the whole store."
    else:
        problems = [*found.damaged, *manifests.missing_errors(store)]
        fix = f"It may be in a manifest that cannot be read: {problems[0]}" if problems else ""
    hint = "`compute-assets snapshots --all` lists the ids."
    raise InputError(f"No snapshot in {store.location} has the id {snapshot_id.strip()}.", fix or hint)


def has_only_marts(store: Backend) -> bool:
    """Raises if the store has no marts either."""
    if manifests.history(store) or store.list("tables") or context.manifest_keys(store):
        return False
    connect_to(store).close()
    return True


def connect_to_snapshot(store: Backend, snapshot_id: str) -> duckdb.DuckDBPyConnection:
    """Marts of that one day, made in a temporary folder. Their file is gone once the connection is closed."""
    snapshot, layout = find(store, snapshot_id), Layout(SCHEMAS)
    with tempfile.TemporaryDirectory(prefix="compute-assets-") as folder:
        path = Path(folder, MARTS)
        with duckdb.connect(path, config=DUCKDB_CONFIG) as con:
            con.execute(layout.tables_sql)
            file = MartsFile(store, layout, con, path.parent)
            if snapshot.key:
                if errors := file.put([snapshot.key]):
                    raise errors[0]
                instances = manifests.read_frame(store, manifests.load(store, snapshot.key), INSTANCES)
                con.execute("CREATE TABLE internal.instances AS FROM internal.no_instances")
                file.insert("internal.instances", [instances])
                con.execute(f"CREATE VIEW {INSTANCES} AS FROM internal.instances")
            elif marts := store.checkout(MARTS):
                file.copy(marts.path, [snapshot.snapshot_date])
                con.execute(f"CREATE VIEW {INSTANCES} AS {refusal(con, _lacks(store, snapshot, INSTANCES))}")
            file.choose_undated()
            con.execute(_OWN_GROUPS)
            con.execute(_SNAPSHOT_ROW, snapshot[:4])
            for table in ("accelerators", "internal.country_groups"):
                if not con.sql(f"FROM {table} LIMIT 1").fetchall():
                    query = refusal(con, _lacks(store, snapshot, table.removeprefix("internal.")), like=table)
                    con.execute(f"DROP TABLE {table}; CREATE VIEW {table} AS {query}")
            for table in SEED_TABLES:
                if not con.sql(f"FROM {table} LIMIT 1").fetchall():
                    con.execute(f"DROP TABLE {table}")
            con.execute(layout.instances_comments_sql + layout.views_sql)
        return attach(store, path, check_length=False)


def _lacks(store: Backend, snapshot: Snapshot, table: str) -> str:
    return f"{store.location} lacks the {table} of snapshot {snapshot.snapshot_id}, which needs the whole store."


def _in_marts(store: Backend) -> dict[date, Snapshot]:
    return {row[0]: Snapshot(*row) for row in read_marts(store, _IN_MARTS)}
