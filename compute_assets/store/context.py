"""The context's pulls and manifests. Creating the next manifest is what publishes it; none is ever changed.

Raw files and tables are both blobs, so a run that dies before its manifest leaves nothing to clean up.
"""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import TypeVar

import polars as pl
from pydantic import BaseModel, ValidationError

from compute_assets.errors import Fix
from compute_assets.store import blobs
from compute_assets.store.backend import Backend
from compute_assets.store.connection import held_by_marts
from compute_assets.store.core import DamagedFileError
from compute_assets.store.pulls import Pull

FOLDER = "context"
_FIX = Fix(
    "Restore it from a backup, or run `compute-assets context`.",
    "Restore it from a backup, or materialize the group `context`.",
)

Record = TypeVar("Record", bound=BaseModel)


class DamagedContextError(DamagedFileError):
    def __init__(self, store: Backend, key: str, fault: str) -> None:
        super().__init__(store, key, fault, _FIX)


class ContextPull(BaseModel, frozen=True):
    """One attempt to get a source's file. One that failed is kept too, with the file if one came."""

    source: str
    fetched_at: datetime
    token: str
    source_ref: str = ""
    sha256: str = ""
    failure: str | None = None

    @property
    def key(self) -> str:
        return f"{FOLDER}/raw/{self.source}/{self.fetched_at:%Y%m%dT%H%M%S%f}-{self.token}.json"


class ContextManifest(BaseModel, frozen=True):
    published_at: datetime
    code_version: str
    seeds_blob: str
    pulls: dict[str, str]
    """The key of each pull, by its source."""
    tables: dict[str, str]
    """The hash of each table's Parquet file."""


def save_pull(store: Backend, pull: Pull) -> ContextPull:
    """A source of the context has one file, and belongs to no day."""
    record = ContextPull(
        source=pull.provider,
        fetched_at=pull.fetched_at,
        token=pull.token,
        source_ref=pull.source_ref or "",
        sha256="".join(file.sha256 for file in pull.files.values()),
        failure=pull.detail,
    )
    store.create(record.key, record.model_dump_json(indent=1).encode())
    return record


def pull_keys(store: Backend, source: str) -> list[str]:
    """Newest first."""
    return _keys(store, f"{FOLDER}/raw/{source}", r"\d{8}T\d{12}-[0-9a-f]+\.json")[::-1]


def load_pull(store: Backend, key: str) -> ContextPull:
    return _load(store, key, ContextPull)


def load_manifest(store: Backend, key: str) -> ContextManifest:
    return _load(store, key, ContextManifest)


def read_blob(store: Backend, digest: str) -> bytes:
    try:
        return blobs.get(store, digest)
    except DamagedFileError as error:
        raise DamagedContextError(store, error.key, error.fault) from None


def read_tables(store: Backend, key: str) -> dict[str, pl.DataFrame]:
    tables = load_manifest(store, key).tables
    return {name: pl.read_parquet(read_blob(store, digest)) for name, digest in tables.items()}


def current_key(store: Backend, held: str | None = None) -> str:
    """The newest manifest, even if it is lost and only the marts (`held`) tell of it. Empty if there is none."""
    return max([held_by_marts(store).context if held is None else held, *manifest_keys(store)])


def manifest_keys(store: Backend) -> list[str]:
    return _keys(store, f"{FOLDER}/manifests", r"\d{6}\.json")


def commit(store: Backend, draft: ContextManifest, after: str, files: Mapping[str, bytes]) -> bool:
    """Write the tables, then the manifest. Returns False if another has been written since `after` was current."""
    manifest = draft.model_copy(update={"tables": {name: blobs.put(store, data) for name, data in files.items()}})
    number = int(after.removesuffix(".json").rpartition("/")[2] or 0) + 1
    return store.create(f"{FOLDER}/manifests/{number:06}.json", manifest.model_dump_json(indent=1).encode())


def _keys(store: Backend, folder: str, pattern: str) -> list[str]:
    return [f"{folder}/{name}" for name in store.list(folder) if re.fullmatch(pattern, name)]


def _load(store: Backend, key: str, model: type[Record]) -> Record:
    data = store.read(key)
    try:
        return model.model_validate_json(data or b"")
    except ValidationError:
        raise DamagedContextError(store, key, "is missing" if data is None else "is damaged") from None
