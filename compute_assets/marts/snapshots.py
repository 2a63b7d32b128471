"""Every id that a store has issued, and finding what an id names."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from compute_assets.errors import InputError
from compute_assets.marts import editions
from compute_assets.marts.connection import connect_to, has_only_marts
from compute_assets.marts.editions import Cited, Edition
from compute_assets.store import manifests
from compute_assets.store.backend import Backend
from compute_assets.store.connection import (
    held_by_marts,
    read_marts,
)
from compute_assets.store.core import MARTS, DamagedFileError

_IN_MARTS = """
SELECT snapshot_date, snapshot_id, string_agg(DISTINCT provider, ',' ORDER BY provider)
FROM snapshots LEFT JOIN zones USING (snapshot_date)
WHERE excluded_because IS DISTINCT FROM 'not_observed' GROUP BY ALL ORDER BY ALL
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


def find(store: Backend, snapshot_id: str) -> Snapshot | Cited:
    """What an id of either kind names."""
    if not (wanted := snapshot_id.strip().lower()):
        raise InputError("The snapshot id is empty. `compute-assets snapshots --all` lists the ids.")
    # The marts know the day of a current id, which saves reading every manifest.
    day = next((day for day, known in _in_marts(store).items() if known.snapshot_id == wanted), None)
    found = listing(store, day)
    for snapshot in found.snapshots:
        if snapshot.snapshot_id == wanted:
            return snapshot
    problems = list(found.damaged)
    if cited := editions.find(_editions(store, wanted, problems), wanted):
        return cited._replace(edition=_without_lost(store, cited.edition))
    if has_only_marts(store):
        fix = f"It has only {MARTS}, and a superseded id needs the whole store."
    else:
        problems += manifests.missing_errors(store)
        fix = f"It may be in a file that cannot be read: {problems[0]}" if problems else ""
    hint = "`compute-assets snapshots --all` lists the ids."
    raise InputError(f"No snapshot in {store.location} has the id {snapshot_id.strip()}.", fix or hint)


def _without_lost(store: Backend, edition: Edition) -> Edition:
    """In place of a manifest that is missing or damaged, a later one with the same figures."""
    history, days = manifests.history(store), dict(edition.days)
    for day, (key, content) in edition.days.items():
        later = [other for other in history.get(date.fromisoformat(day), []) if other > key]
        if later and not manifests.load_intact(store, key):
            read = ((other, manifests.load_intact(store, other)) for other in later)
            days[day] = (
                next((other for other, manifest in read if manifest and manifest.content == content), key),
                content,
            )
    return edition._replace(days=days)


def _editions(store: Backend, wanted: str, problems: list[DamagedFileError]) -> Iterator[Edition]:
    """The marts' own, and then the stored ones, the likeliest first."""
    with suppress(DamagedFileError), connect_to(store) as con:
        yield editions.held_by(con)
    for key in editions.keys(store, near=wanted):
        try:
            yield editions.load(store, key)
        except DamagedFileError as error:
            problems.append(error)


def _in_marts(store: Backend) -> dict[date, Snapshot]:
    return {row[0]: Snapshot(*row) for row in read_marts(store, _IN_MARTS)}
