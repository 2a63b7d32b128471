"""Pulling, publishing and verifying the context."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import polars as pl

from compute_assets import clock
from compute_assets.errors import ComputeAssetsError, StoreError
from compute_assets.pipeline import raw
from compute_assets.pipeline.checks import Finding, validate
from compute_assets.pipeline.day import RELEASE
from compute_assets.pipeline.verify import compare_marts
from compute_assets.reference.seeds import Seeds
from compute_assets.schemas.base import conform, dtypes
from compute_assets.schemas.context import CONTEXT, ContextSources
from compute_assets.settings import Settings
from compute_assets.sources.archives.files import Malformed
from compute_assets.sources.context.registry import CONTEXT_SOURCES, ContextSource
from compute_assets.sources.fetched import Request
from compute_assets.store import blobs, context, manifests
from compute_assets.store.backend import Backend
from compute_assets.store.context import ContextManifest, ContextPull
from compute_assets.store.core import DamagedFileError
from compute_assets.transforms import context as transforms
from compute_assets.vocabulary import CARBON, CLUSTERS, DATA_CENTERS, POPULATION, REGIONS, UNKNOWN_COUNTRY

log = logging.getLogger(__name__)

Frames = dict[str, pl.DataFrame]

_ATTEMPTS = 50
_AGAIN = "Pull it again once the cause has passed."
_SOURCES_TABLE = "context_sources"


class ContextTable(NamedTuple):
    transform: Callable[..., pl.DataFrame]
    sources: tuple[str, ...]
    seeds: tuple[str, ...] = ()


TABLES = {
    "gpu_clusters": ContextTable(transforms.gpu_clusters, (CLUSTERS,)),
    "data_center_timelines": ContextTable(lambda rows: rows, (DATA_CENTERS,)),
    "region_energy": ContextTable(transforms.region_energy, (REGIONS,), ("regions", "grids")),
    "country_context": ContextTable(transforms.country_context, (POPULATION, CARBON)),
}


class GoodPull(NamedTuple):
    record: ContextPull
    rows: pl.DataFrame


def pull(store: Backend, settings: Settings, source: ContextSource) -> ContextPull:
    """Fetch a source and store what came. A fault of the source is recorded, and not raised."""
    log.debug(f"{source.what}: pulling")
    request = Request(source.name, clock.today(), settings, store.cache)
    made, _ = raw.attempt(store, raw.new_pull(source.name, request.day, None), lambda: source.fetch(request))
    return context.save_pull(store, made)


def last_good(store: Backend, seeds: Seeds, source: ContextSource) -> tuple[GoodPull | None, list[Finding]]:
    """A source's newest pull that can be read, and what is to be said of it."""
    failures: list[str] = []
    for key in context.pull_keys(store, source.name):
        good = _read(store, seeds, source, key)
        if isinstance(good, GoodPull):
            kept = f"Its pull of {good.record.fetched_at:%Y-%m-%d} stays in use."
            found = [Finding(f"{source.what} could not be read. {why} {kept}", fix=_AGAIN) for why in failures[:1]]
            return good, found + _unknown_countries(good.rows)
        failures.append(good)
    why = failures[0] if failures else "It was never pulled."
    return None, [Finding(f"{source.what} could not be read. {why} There is no earlier pull to use.", fix=_AGAIN)]


def publish(store: Backend, seeds: Seeds) -> Frames:
    """Publish all the tables together, from each source's last good pull. The marts are then to be updated."""
    for key in context.manifest_keys(store):
        with suppress(DamagedFileError, Malformed):
            _repair(store, context.load_manifest(store, key))
    for _ in range(_ATTEMPTS):
        # The pulls are looked up after the manifest, so whoever commits last has seen every pull.
        after = context.current_key(store)
        found = {name: last_good(store, seeds, source) for name, source in CONTEXT_SOURCES.items()}
        used = {name: good for name, (good, _) in found.items() if good}
        if not used:
            reasons = (str(finding) for _, findings in found.values() for finding in findings)
            raise ComputeAssetsError("\n  ".join(["No source could be read, so nothing was published.", *reasons]))
        tables = _tables({name: good.rows for name, good in used.items()}, seeds)
        tables[_SOURCES_TABLE] = _credits([good.record for good in used.values()])
        draft = ContextManifest(
            published_at=clock.now(),
            code_version=RELEASE,
            seeds_blob=blobs.put(store, seeds.to_bytes()),
            pulls={name: good.record.key for name, good in used.items()},
            tables={},
        )
        if context.commit(store, draft, after, {name: manifests.to_parquet(rows) for name, rows in tables.items()}):
            return tables
    raise StoreError(f"Other runs kept publishing the context in {store.location}. The pulls are stored: run again.")


@dataclass
class ContextVerdict:
    problems: list[str]
    published_at: datetime | None = None
    files_checked: int = 0
    reproduced: bool = False


def verify(store: Backend, *, reproduce: bool = True, key: str = "") -> ContextVerdict | None:
    """Check a context (default: the current one): its files, the marts, and that its pulls give its tables."""
    current = context.current_key(store)
    if not (key := key or current):
        return None
    try:
        manifest, stored = context.load_manifest(store, key), context.read_tables(store, key)
        seeds = context.read_blob(store, manifest.seeds_blob)
        records = {name: context.load_pull(store, pull_key) for name, pull_key in manifest.pulls.items()}
        files = {name: context.read_blob(store, record.sha256) for name, record in records.items()}
    except DamagedFileError as error:
        return ContextVerdict([str(error)])
    problems = compare_marts(store, stored) if key == current else []
    differing = _differences(files, Seeds.from_bytes(seeds), stored) if reproduce else []
    # Another release may rightly read the same files in another way.
    if manifest.code_version == RELEASE:
        problems += [f"{fault} `compute-assets context` publishes it again." for fault in differing]
    return ContextVerdict(
        problems, manifest.published_at, 2 + len(stored) + 2 * len(files), reproduce and not differing
    )


def _repair(store: Backend, manifest: ContextManifest) -> None:
    """Make an earlier context's damaged tables again, since last-known ids rest on them."""
    try:
        for digest in manifest.tables.values():
            context.read_blob(store, digest)
    except DamagedFileError:
        records = {name: context.load_pull(store, key) for name, key in manifest.pulls.items()}
        rows = {
            name: CONTEXT_SOURCES[name].parse(context.read_blob(store, pull.sha256)) for name, pull in records.items()
        }
        tables = _tables(rows, Seeds.from_bytes(context.read_blob(store, manifest.seeds_blob)))
        for data in map(manifests.to_parquet, [*tables.values(), _credits(list(records.values()))]):
            if blobs.sha256(data) in manifest.tables.values():
                blobs.put(store, data)


def _read(store: Backend, seeds: Seeds, source: ContextSource, key: str) -> GoodPull | str:
    """A pull with its rows, or why it has none. A file that was refused before is tried again by this release."""
    try:
        record = context.load_pull(store, key)
        if not record.sha256:
            return str(record.failure)
        content = context.read_blob(store, record.sha256)
    except DamagedFileError as error:
        return error.cause

    def read() -> GoodPull | str:
        rows = source.parse(content)
        name = next(name for name, table in TABLES.items() if source.name in table.sources)
        for outcome in validate(CONTEXT[name], _table(name, {source.name: rows}, seeds)):
            if outcome.findings:
                raise Malformed(f"does not fit {name}: {outcome.findings[0].problem[:200].rstrip('.')}")
        return GoodPull(record, rows)

    return raw.parse(read, lambda why: f"{why} Its layout may have changed.")


def _tables(rows: Mapping[str, pl.DataFrame], seeds: Seeds) -> Frames:
    return {name: _table(name, rows, seeds) for name in TABLES}


def _table(name: str, rows: Mapping[str, pl.DataFrame], seeds: Seeds) -> pl.DataFrame:
    transform, sources, seed_names = TABLES[name]
    if not rows.keys() & set(sources):
        return pl.DataFrame(schema=dtypes(CONTEXT[name]))
    inputs = [rows.get(source, CONTEXT_SOURCES[source].no_rows()) for source in sources]
    return conform(CONTEXT[name], transform(*inputs, *(seeds[seed] for seed in seed_names)))


def _credits(records: list[ContextPull]) -> pl.DataFrame:
    rows = [record.model_dump() | vars(CONTEXT_SOURCES[record.source].credit) for record in records]
    return conform(ContextSources, pl.DataFrame(rows))


def _unknown_countries(rows: pl.DataFrame) -> list[Finding]:
    if "country_as_given" not in rows.columns:
        return []
    names = rows.filter(country=UNKNOWN_COUNTRY)["country_as_given"].drop_nulls().unique().sort().to_list()
    problem = "Epoch AI names places that are no known country"
    return [Finding(problem, names, f"They count in the total, under {UNKNOWN_COUNTRY}.")] if names else []


def _differences(files: Mapping[str, bytes], seeds: Seeds, stored: Frames) -> list[str]:
    def compare() -> list[str]:
        made = _tables({name: CONTEXT_SOURCES[name].parse(content) for name, content in files.items()}, seeds)
        differing = (name for name in made if name in stored and not made[name].equals(stored[name]))
        return [f"{name} differs from what the raw pulls give." for name in differing]

    return raw.parse(compare, lambda why: [f"A pull cannot be read. {why}"])
