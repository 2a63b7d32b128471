"""Making damaged files again, for superseded ids as for current ones. No id and no manifest changes."""

import logging
from collections.abc import Iterator
from datetime import date
from itertools import product

from compute_assets.marts import editions
from compute_assets.marts.editions import Edition
from compute_assets.marts.file import context_content
from compute_assets.pipeline.verify import CannotRemakeError, remade_files
from compute_assets.store import context, manifests
from compute_assets.store.backend import Backend
from compute_assets.store.connection import held_by_marts
from compute_assets.store.core import DamagedFileError
from compute_assets.store.manifests import Manifest

log = logging.getLogger(__name__)


def repair_tables(store: Backend, first: date | None, last: date | None) -> list[str]:
    """Repair the Parquet files of every manifest of these days. Returns a message for each that stays damaged."""
    problems = []
    for manifest in _intact(store, first, last).values():
        damaged = manifests.damaged_tables(store, manifest)
        if not damaged:
            continue
        try:
            files = remade_files(store, manifest)
        except CannotRemakeError as why:
            problems += [f"{error.cause} {why}" for error in damaged.values()]
            continue
        for table, data in files.items():
            manifests.restore_table(store, manifest, table, data)
            log.info(f"Repaired {table} of snapshot {manifest.snapshot_id} of {manifest.day}.")
    return problems


def repair_editions(store: Backend) -> list[str]:
    """A damaged edition is found again among those that the manifests can have made: its name has its hash."""
    problems = []
    for key in editions.keys(store):
        try:
            editions.load(store, key)
        except DamagedFileError as error:
            candidates = _editions_up_to(store, editions.last_day(key))
            if edition := next((each for each in candidates if editions.key_of(each) == key), None):
                editions.save(store, edition)
                log.info(f"Repaired {key}.")
            else:
                problems.append(f"{error.cause} The manifests do not give it again. Restore it from a backup.")
    return problems


def _editions_up_to(store: Backend, last: date) -> Iterator[Edition]:
    """Each state of the store in which `last` was its latest day, with each context."""
    contexts = [("", ""), *((key, context_content(store, key)) for key in context.manifest_keys(store))]
    later_seeds = {"", held_by_marts(store).later_seeds}
    days: dict[str, tuple[str, str]] = {}

    def with_each_context() -> Iterator[Edition]:
        if max(days, default=str(editions.FIRST_DAY)) == str(last):
            for held, seeds in product(contexts, later_seeds):
                yield Edition(dict(sorted(days.items())), *held, seeds)

    yield from with_each_context()
    for key, manifest in sorted(_intact(store).items(), key=lambda each: each[1].published_at):
        days[str(manifest.day)] = key, manifest.content
        if not manifest.tables:
            del days[str(manifest.day)]
        yield from with_each_context()


def _intact(store: Backend, first: date | None = None, last: date | None = None) -> dict[str, Manifest]:
    days = (keys for day, keys in manifests.history(store).items() if (first or day) <= day <= (last or day))
    return {key: manifest for keys in days for key in keys if (manifest := manifests.load_intact(store, key))}
