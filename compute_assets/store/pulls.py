"""The record of each pull, and the rule on which one is current."""

import re
import uuid
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from pydantic import BaseModel, ValidationError

from compute_assets.catalogue import RawFile
from compute_assets.store import blobs
from compute_assets.store.backend import Backend
from compute_assets.store.core import DamagedFileError
from compute_assets.vocabulary import SOURCE_NAMES, Failure, SourceName, Status

IMPORT_LIFETIME = timedelta(days=62)


class StoredFile(BaseModel, frozen=True):
    sha256: str
    observed_at: datetime


class Pull(BaseModel, frozen=True):
    """One attempt to observe a provider on a day. One that found nothing is kept too, for its reason."""

    provider: str
    day: date
    fetched_at: datetime
    token: str
    source: SourceName | None
    part: str | None = None
    """Set if the pull is not the provider's catalogue, but adds something to it, such as prices."""
    source_ref: str | None = None
    observed_at: datetime | None = None
    files: dict[str, StoredFile] = {}
    status: Status | None = None
    """Set, with `detail`, only when nothing could be fetched."""
    detail: str | None = None
    """Without `status`: why this source stands in for a better one."""
    failure: Failure | None = None
    """The kind of failure that `detail` tells of. Earlier releases did not record it."""
    regions_observed: int = 0
    regions_partial: int = 0
    zones_observed: int = 0
    complete: bool = False
    damaged_import: str | None = None
    """The key of the import that could not be read, if that is why this pull failed."""

    @property
    def name(self) -> str:
        """A day has one current pull of each name."""
        return f"{self.part}/{self.provider}" if self.part else self.provider

    @property
    def has_failed(self) -> bool:
        """Whether a catalogue's source could not be read, as opposed to having nothing for that day."""
        return not self.zones_observed and self.status in (None, "failed")

    @property
    def key(self) -> str:
        name = f"{self.fetched_at:%Y%m%dT%H%M%S%f}-{self.token}.json"
        # Imports outlive their day, so they are filed by provider.
        if self.source == "file":
            return f"imports/{self.provider}/{self.day}_{name}"
        return f"raw/{self.day}/{self.name}_{name}"


def new_token() -> str:
    return uuid.uuid4().hex[:12]


def best(pulls: Iterable[Pull]) -> Pull:
    """By source, then most regions, then newest. A pull that saw nothing never displaces one that saw something."""

    def rank(pull: Pull) -> tuple[int, int, int, datetime, str]:
        if pull.part:
            return pull.complete, bool(pull.files), pull.regions_observed, pull.fetched_at, pull.token
        by_source = len(SOURCE_NAMES) - SOURCE_NAMES.index(pull.source) if pull.source and pull.zones_observed else 0
        # Among failures, a source's own answer says more than "there is no source".
        regions = pull.regions_observed if by_source else bool(pull.source)
        return by_source, regions, pull.regions_partial, pull.fetched_at, pull.token

    return max(pulls, key=rank)


def store_files(store: Backend, files: dict[str, RawFile]) -> dict[str, StoredFile]:
    return {
        name: StoredFile(sha256=blobs.put(store, file.content), observed_at=file.observed_at)
        for name, file in sorted(files.items())
    }


def read_files(store: Backend, pull: Pull) -> dict[str, RawFile]:
    return {name: RawFile(blobs.get(store, file.sha256), file.observed_at) for name, file in pull.files.items()}


def save(store: Backend, pull: Pull) -> None:
    store.create(pull.key, pull.model_dump_json(indent=1).encode())


def load(store: Backend, key: str) -> Pull:
    data = store.read(key)
    try:
        return Pull.model_validate_json(data or b"")
    except ValidationError:
        again = "pull that day again" if data is None else "move it out of the store and pull that day again"
        fault = "is missing" if data is None else "is damaged"
        raise DamagedFileError(store, key, fault, f"Restore it from a backup, or {again}.") from None


def of_day(store: Backend, day: date) -> list[Pull]:
    """Every pull of a day, apart from imports."""
    names = store.list(f"raw/{day}")
    names += [f"{part}/{name}" for part in names if "." not in part for name in store.list(f"raw/{day}/{part}")]
    return [load(store, f"raw/{day}/{name}") for name in names if name.endswith(".json")]


def current(store: Backend, day: date) -> dict[str, Pull]:
    """A day's current pulls, by name. That of a provider's catalogue has the provider's own."""
    intact, damaged = imports_in_force(store, day)
    # The record of a damaged import stands only until that import is repaired, replaced or withdrawn.
    candidates = [pull for pull in of_day(store, day) if pull.damaged_import in (None, *damaged)] + intact
    names = sorted({pull.name for pull in candidates})
    return {name: best(pull for pull in candidates if pull.name == name) for name in names}


def imports_in_force(store: Backend, day: date) -> tuple[list[Pull], dict[str, DamagedFileError]]:
    """A day's intact imports, and the fault of each other one by its key. An expired import is not opened."""
    intact, damaged = [], {}
    for provider in imported_providers(store):
        keys = import_keys(store, provider, day)
        if keys and day - import_day(keys[0]) <= IMPORT_LIFETIME:
            try:
                if read_files(store, pull := load(store, keys[0])):
                    intact.append(pull)
            except DamagedFileError as error:
                damaged[keys[0]] = error
    return intact, damaged


def import_keys(store: Backend, provider: str, day: date) -> list[str]:
    """A provider's imports up to a day, the one that counts first. One without files is a withdrawal."""
    # File managers and backup tools leave files of their own in folders.
    names = (name for name in store.list(f"imports/{provider}") if re.fullmatch(r"\d{4}-\d\d-\d\d_.*\.json", name))
    return [f"imports/{provider}/{name}" for name in sorted(names, reverse=True) if name[:10] <= str(day)]


def import_day(key: str) -> date:
    return date.fromisoformat(key.rpartition("/")[2][:10])


def import_provider(key: str) -> str:
    return key.split("/")[1]


def require_record(store: Backend, key: str) -> None:
    """Raise if a record is lost. A damaged import is not: it fails its own provider, until it is imported again."""
    if not key.startswith("imports/") or store.read(key) is None:
        load(store, key)


def imported_providers(store: Backend) -> list[str]:
    return store.list("imports")


def days(store: Backend) -> list[date]:
    """The days on which a pull was tried."""
    return [date.fromisoformat(name) for name in store.list("raw") if re.fullmatch(r"\d{4}-\d\d-\d\d", name)]
