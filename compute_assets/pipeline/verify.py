"""Checking a snapshot. Intact: its files' hashes hold, and give its id. Reproduced: its raw pulls give its tables."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import TypeVar

import duckdb
import polars as pl

from compute_assets.errors import ComputeAssetsError, NoSnapshotError
from compute_assets.marts import editions, snapshots
from compute_assets.marts.connection import connect_to
from compute_assets.marts.editions import Edition
from compute_assets.marts.file import context_content, stored_seeds
from compute_assets.marts.macros import sources_hash
from compute_assets.marts.snapshots import Snapshot
from compute_assets.pipeline.day import DayInputs
from compute_assets.pipeline.earlier_rules import as_counted_then
from compute_assets.pipeline.ids import Tables, id_follows
from compute_assets.pipeline.publish import snapshot_row
from compute_assets.pipeline.pull import Observations
from compute_assets.pipeline.tables import TABLES
from compute_assets.reference.seeds import Seeds
from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import conform, dtypes
from compute_assets.store import blobs, manifests, pulls
from compute_assets.store.backend import Backend
from compute_assets.store.connection import NOTHING_PUBLISHED, RESTORE, held_by_marts
from compute_assets.store.core import MARTS, DamagedFileError
from compute_assets.store.manifests import Manifest
from compute_assets.text import some
from compute_assets.transforms.identity import METHOD_VERSION, table_hash

T = TypeVar("T")


class CannotRemakeError(ComputeAssetsError):
    """A snapshot's damaged tables cannot be made again with the same figures."""

    def __init__(self, why: str) -> None:
        super().__init__(f"It cannot be made again, since {why}. Restore it from a backup.")


@dataclass
class Verdict:
    snapshot: Snapshot
    files_checked: int = 0
    intact: bool = False
    reproduced: bool = False
    problems: list[str] = field(default_factory=list)
    why_not_reproduced: str = ""
    """Set where other counting rules give other figures, which is no fault."""


def find_by_day(store: Backend, day: date | None) -> Snapshot:
    """A day's current snapshot. Default: the latest day. Raises if what would say so is missing or damaged."""
    days = {*manifests.history(store), *held_by_marts(store).days}
    for candidate in [day] if day else sorted(days, reverse=True):
        listed = snapshots.listing(store, candidate)
        if errors := listed.damaged:
            raise errors[-1]
        for snapshot in listed.snapshots:
            if not snapshot.superseded:
                return snapshot
    if errors := manifests.missing_errors(store, manifests.unreadable(store, day) if day else None):
        raise errors[0]
    if day is None or not days:
        raise NoSnapshotError(f"Nothing has been published in {store.location}. {NOTHING_PUBLISHED}")
    nearest = sorted(sorted(days - {day}, key=lambda other: abs(other - day))[:2])
    raise NoSnapshotError(f"There is no snapshot of {day}. Nearest: {some(nearest) or 'none'}.")


class Verifier:
    """Verifies snapshots of one store. A raw file that several of them share has its hash checked once."""

    def __init__(self, store: Backend, *, reproduce: bool = True) -> None:
        self._store, self._reproduce = store, reproduce
        self._blob_problems: dict[str, list[str]] = {}
        self._seeds = cache(lambda digest: Seeds.from_bytes(blobs.get(store, digest)))
        self._content = cache(lambda key: manifests.load(store, key).content)
        self._tables_checked: set[str] = set()

    def verify(self, snapshot: Snapshot) -> Verdict:
        store, verdict = self._store, Verdict(snapshot)
        problems = verdict.problems
        if snapshot.key is None:
            problems.append(f"Only {MARTS} has it: its manifest is missing or damaged.")
            return verdict
        if not (manifest := _read(problems, manifests.load, store, snapshot.key)):
            return verdict
        used = [pull for key in manifest.pulls.values() if (pull := _read(problems, pulls.load, store, key))]
        digests = sorted({file.sha256 for pull in used for file in pull.files.values()})
        for digest in digests:
            if digest not in self._blob_problems:
                _read(self._blob_problems.setdefault(digest, []), blobs.get, store, digest)
            problems += self._blob_problems[digest]
        seeds = _read(problems, self._seeds, manifest.seeds_blob)
        raw_is_intact = not problems
        stored = _intact_tables(store, manifest)
        self._tables_checked.add(snapshot.key)
        if len(stored) < len(manifest.tables):
            problems += self._damage(manifest)
        if seeds and not problems and not id_follows(manifest, stored, seeds["country_groups"]):
            problems.append(f"The tables that {store.location}/{snapshot.key} names do not give its id.")
        verdict.files_checked, verdict.intact = (
            len(manifest.pulls) + len(digests) + 1 + len(manifest.tables),
            not problems,
        )

        if verdict.intact and not snapshot.superseded:
            dated = {table: frame for table, frame in stored.items() if "snapshot_date" in frame.columns}
            problems += compare_marts(store, dated, f"snapshot_date = DATE '{manifest.day}'")
        if self._reproduce and raw_is_intact and seeds:
            found = differences(store, manifest, seeds, stored)
            verdict.reproduced = not found
            if manifest.method_version == METHOD_VERSION:
                problems += found
            elif found:
                verdict.why_not_reproduced = (
                    f"Its counting rules are version {manifest.method_version}, and this release has {METHOD_VERSION}. "
                    f"Release {manifest.code_version} can reproduce it."
                )
        return verdict

    def _damage(self, manifest: Manifest) -> list[str]:
        """A rebuild is advised only where it would repair the file."""
        damaged = manifests.damaged_tables(self._store, manifest).values()
        try:
            if damaged and self._reproduce:
                remade_files(self._store, manifest)
        except CannotRemakeError as why:
            return [f"{error.cause} {why}" for error in damaged]
        return list(map(str, damaged))

    def snapshots_of(self, edition: Edition) -> list[Snapshot]:
        """Those that a last-known id rests on."""
        held = held_by_marts(self._store).days
        return [
            Snapshot(day := date.fromisoformat(text), content.split()[-1], "", held.get(day) != key, key)
            for text, (key, content) in edition.days.items()
        ]

    def check_edition(self, edition: Edition, but: Collection[str] = ()) -> list[str]:
        """Whether the files that an edition names still give its ids. `but` are manifests that are known to be lost."""
        store, problems = self._store, list[str]()
        for key, content in edition.days.values():
            if key not in but and (found := _read(problems, self._content, key)) not in (None, content):
                problems.append(f"{store.location}/{key} is not the manifest that was published: it has {found}.")
            # An edition may name an earlier manifest of an id than the one that was verified.
            if key not in self._tables_checked and (manifest := manifests.load_intact(store, key)):
                problems += self._damage(manifest)
            self._tables_checked.add(key)
        if edition.later_seeds:
            _read(problems, stored_seeds, store, edition.later_seeds)
        if edition.context and context_content(store, edition.context) != edition.context_content:
            problems.append(f"{store.location}/{edition.context} is missing or has changed. Restore it from a backup.")
        return problems

    def check_editions(self, but: Collection[str]) -> list[str]:
        """Of every stored edition."""
        problems: list[str] = []
        for key in editions.keys(self._store):
            if edition := _read(problems, editions.load, self._store, key):
                problems += self.check_edition(edition._replace(context=""), but)
        return list(dict.fromkeys(problems))


def compare_marts(store: Backend, stored: Tables, where: str = "true") -> list[str]:
    """How the marts' rows differ from the published ones."""
    problems, marts = [], f"{store.location}/{MARTS}"
    try:
        with connect_to(store) as con:
            for table, frame in stored.items():
                names = ", ".join(f'"{name}"' for name in frame.columns)
                rows = con.sql(f"SELECT {names} FROM {table} WHERE {where}").pl()
                if not rows.sort(frame.columns).equals(frame.sort(frame.columns)):
                    problems.append(f"{table} in {marts} is not as published. {RESTORE}")
    except DamagedFileError as error:
        return [str(error)]
    except duckdb.Error as error:
        return [f"{marts} cannot be read ({error}). {RESTORE}"]
    return problems


def current_edition(store: Backend) -> tuple[Edition, list[str]]:
    """That of the marts, and the problem if it is not stored: its ids would then not outlive the next run."""
    with connect_to(store) as con:
        edition = editions.held_by(con)
    # Marts of an earlier layout, in a store that cannot be written, get theirs before they are next changed.
    if editions.is_stored(store, edition) or not held_by_marts(store).layout.startswith(sources_hash()):
        return edition, []
    return edition, [f"The list of what the marts hold is missing from {store.location}/{editions.FOLDER}. {RESTORE}"]


def differences(store: Backend, manifest: Manifest, seeds: Seeds, stored: Tables) -> list[str]:
    """How a snapshot's tables differ from those that this release makes of its pulls and seeds."""
    hint = f"Release {manifest.code_version} published it."
    try:
        used = {name: pulls.load(store, key) for name, key in manifest.pulls.items()}
        inputs = DayInputs(manifest.day, used, seeds, Observations(store))
        made: dict[str, pl.DataFrame] = {}
        for name in TABLES:
            made[name] = as_counted_then(name, manifest.method_version, inputs, made)
    except ComputeAssetsError as error:
        return [f"The day cannot be recomputed: {error} {hint}"]
    # Tables and columns that a later release added were never published, so they are not compared.
    return [
        f"{name} differs from what the raw pulls give. {hint}"
        for name, table in made.items()
        if name in stored
        and table_hash(name, table.select(pl.selectors.by_name(stored[name].columns, require_all=False)))
        != table_hash(name, stored[name])
    ]


def remade_files(store: Backend, manifest: Manifest) -> dict[str, bytes]:
    """A snapshot's damaged tables, made from its own pulls, seeds and other tables. Raises CannotRemakeError.

    Where today's parsers give other figures, the marts may still have the rows.
    """
    stored = _intact_tables(store, manifest)
    why = f"this release does not give the figures that release {manifest.code_version} did"
    for make in (_remade_tables, _tables_in_marts):
        try:
            seeds = stored_seeds(store, manifest.seeds_blob)
            made = make(store, manifest, seeds, stored)
        except DamagedFileError as error:
            why = f"{store.location}/{error.key} {error.fault} too"
            continue
        except (ComputeAssetsError, duckdb.Error, pl.exceptions.PolarsError):
            continue
        files = {name: manifests.to_parquet(frame) for name, frame in made.items()}
        if all(blobs.sha256(data) == manifest.tables[name].sha256 for name, data in files.items()):
            return files
        # The wording, or the version of Polars, may have changed since. The id then shows that no figure has.
        is_same = id_follows(manifest, stored | made, seeds["country_groups"])
        # An id of 0.1.0 covers only the tables that the rest are counted from. The rest must show the same counting.
        if is_same and (manifest.figures_hash or not differences(store, manifest, seeds, stored | made)):
            return files
    raise CannotRemakeError(why)


def _tables_in_marts(store: Backend, manifest: Manifest, seeds: Seeds, stored: Tables) -> dict[str, pl.DataFrame]:
    made = {}
    with connect_to(store) as con:
        for name in manifest.tables.keys() - stored.keys():
            columns = manifest.tables[name].columns
            of_day = f"snapshot_date = DATE '{manifest.day}'" if "snapshot_date" in columns else "true"
            made[name] = conform(SCHEMAS[name], con.sql(f"FROM {name} WHERE {of_day}").pl()).select(columns)
    return made


def _remade_tables(store: Backend, manifest: Manifest, seeds: Seeds, stored: Tables) -> dict[str, pl.DataFrame]:
    used = {name: pulls.load(store, key) for name, key in manifest.pulls.items()}
    inputs = DayInputs(manifest.day, used, seeds, Observations(store))
    # What a later release added to them is null, or has no rows.
    tables = {name: pl.DataFrame(schema=dtypes(schema)) for name, schema in SCHEMAS.items()}
    tables |= {name: pl.concat([tables[name], rows], how="diagonal_relaxed") for name, rows in stored.items()}
    lost = [name for name in (*TABLES, "snapshots") if name in manifest.tables and name not in stored]
    for name in lost:
        tables[name] = (
            snapshot_row(manifest)
            if name == "snapshots"
            else as_counted_then(name, manifest.method_version, inputs, tables)
        )
    return {name: tables[name].select(manifest.tables[name].columns) for name in lost}


def _intact_tables(store: Backend, manifest: Manifest) -> dict[str, pl.DataFrame]:
    read = {table: _read([], manifests.read_frame, store, manifest, table) for table in manifest.tables}
    return {table: frame for table, frame in read.items() if frame is not None}


def _read(problems: list[str], read: Callable[..., T], *arguments: object) -> T | None:
    try:
        return read(*arguments)
    except DamagedFileError as error:
        problems.append(str(error))
        return None
