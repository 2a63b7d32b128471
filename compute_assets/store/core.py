"""Opening a store, and its format version."""

import json
from pathlib import Path

from compute_assets.errors import Fix, InputError, StoreError
from compute_assets.settings import Settings
from compute_assets.store.backend import Backend
from compute_assets.store.local import LocalBackend

FORMAT = 1
MARKER = "store.json"
MARTS = "marts.duckdb"
REPORT = "report.html"
# After a Parquet file's key: the file that holds its new hash, if a repair gave it other bytes.
REMADE = ".remade"


class DamagedFileError(StoreError):
    def __init__(self, store: Backend, key: str, fault: str, fix: Fix | str) -> None:
        self.key, self.fault, self.cause = key, fault, f"{store.location}/{key} {fault}."
        super().__init__(self.cause, fix)


def open_store(settings: Settings, location: str | Path | None = None) -> Backend:
    """Open a store without writing to it. One of a newer format is refused."""
    place = str(location or settings.store)
    store: Backend
    if place.startswith("s3://"):
        from compute_assets.store.s3 import S3Backend

        store = S3Backend(place, settings)
    elif is_site(place):
        raise InputError("The store is a published site, which only answers questions.", "Name a folder or a bucket.")
    elif "://" in place:
        raise InputError(f"The store {place} is neither a folder nor s3://bucket/prefix.")
    else:
        store = LocalBackend(Path(place))
    if (marker := store.read(MARKER)) is not None:
        _check_format(store, marker)
    return store


def is_site(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def open_for_writing(settings: Settings) -> Backend:
    store = open_store(settings)
    if store.read(MARKER) is None:
        store.create(MARKER, json.dumps({"format": FORMAT}).encode())
    return store


def _check_format(store: Backend, marker: bytes) -> None:
    try:
        found = int(json.loads(marker)["format"])
    except (ValueError, KeyError, TypeError):
        fix = f'Restore it from a backup. In a store of this release it holds {{"format": {FORMAT}}}.'
        raise DamagedFileError(store, MARKER, "does not state the store's format", fix) from None
    if found > FORMAT:
        raise StoreError(
            f"The store {store.location} has format {found}, and this release knows only up to {FORMAT}. "
            "Upgrade compute-assets. Nothing was changed."
        )
