"""A manifest names one day's files. Creating the day's next manifest is what publishes it; none is ever changed."""

import io
import logging
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime

import polars as pl
from pydantic import BaseModel, ValidationError

from compute_assets import clock
from compute_assets.errors import Fix
from compute_assets.store import blobs
from compute_assets.store.backend import Backend
from compute_assets.store.connection import held_by_marts
from compute_assets.store.core import REMADE, DamagedFileError
from compute_assets.store.pulls import new_token
from compute_assets.text import some

log = logging.getLogger(__name__)

UNREADABLE_PARQUET = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_LOSS = " Only a backup brings back an id that the day does not get again."
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)\.(\d{6})\.json")
_DAY_FOLDER = re.compile(r"snapshot_date=(\d{4}-\d\d-\d\d)")
_TOKEN = re.compile(r"[0-9a-f]{12}")
_MARKER = re.compile(r"\d{8}T\d{6}_\d{4}-\d\d-\d\d_[0-9a-f]+")


class TableFile(BaseModel, frozen=True):
    key: str
    sha256: str
    columns: list[str]


class Size(BaseModel, frozen=True):
    source: str
    zones: int
    offerings: int


class Manifest(BaseModel, frozen=True):
    """With no tables, it withdraws the day."""

    day: date
    published_at: datetime
    snapshot_id: str = ""
    code_version: str = ""
    method_version: str = ""
    seeds_hash: str = ""
    seeds_blob: str = ""
    pulls: dict[str, str] = {}
    """The key of each pull, by its name."""
    tables: dict[str, TableFile] = {}
    sizes: dict[str, Size] = {}
    """How much was seen of each observed provider, for the next day's check."""
    id_scheme: int = 1
    """1 is the formula of release 0.1.0. With 2, the id is `figures_hash`."""
    figures_hash: str = ""
    id_seeds_hash: str = ""
    """Where release 0.2.0 gave a day its id of scheme 1 again: what that was made from, in place of `seeds_hash`."""
    seeds_since: datetime | None = None
    """Set if the day had these seeds before: when they were last known to be the current ones."""
    replaces: list[str] = []
    """The day's manifests that were missing or damaged when this one was written."""

    @property
    def content(self) -> str:
        """What a last-known id takes from it."""
        return f"{self.method_version} {self.seeds_hash} {self.snapshot_id}"


def history(store: Backend) -> dict[date, list[str]]:
    """Every manifest's key by day, oldest first. The last is the day's current one."""
    keys: dict[date, list[str]] = {}
    for name in store.list("manifests"):
        if match := _NAME.fullmatch(name):
            keys.setdefault(date.fromisoformat(match[1]), []).append(f"manifests/{name}")
    return keys


def current_keys(store: Backend) -> dict[date, str]:
    return {day: keys[-1] for day, keys in history(store).items()}


def missing(store: Backend, held: Mapping[date, str], days: Iterable[date] | None = None) -> list[str]:
    """The keys of manifests that are gone, apart from those that a later one has replaced.

    One shows by a gap in its day's numbers, by the marts (`held`, read beforehand), or by its folder of Parquet files.
    Looking for folders is slow, so `days` can limit it to those days and to days without any manifest.
    """
    with_files = {date.fromisoformat(match[1]) for match in map(_DAY_FOLDER.fullmatch, store.list("tables")) if match}
    searched = with_files if days is None else {*days, *(with_files - history(store).keys())}
    # Manifests are listed last, so that a commit under way is not taken for a loss.
    finished = {day: _finished_commits(store, day) for day in searched}
    known, gone = history(store), []
    for day in sorted({*known, *held, *searched}):
        keys = known.get(day, [])
        # A withdrawal is a commit without a folder.
        commits = finished[day] + sum(not is_published(store, key) for key in keys) if day in searched else 0
        count = max(commits, _number(held.get(day)), _number(max(keys, default=None)))
        absent = [key for number in range(1, count + 1) if (key := _key(day, number)) not in keys]
        gone += [key for key in absent if key not in _replaced(store, keys)]
    return gone


def missing_errors(store: Backend, keys: list[str] | None = None) -> list[DamagedFileError]:
    """One error that names the missing manifests, if there are any. Default: search every day for them."""
    if keys is None:
        keys = missing(store, held_by_marts(store).days)
    if len(keys) < 2:
        return [DamagedFileError(store, key, "is missing", _rebuild(day_of(key), _LOSS)) for key in keys]
    fault = f"is missing, and so {'is' if len(keys) == 2 else 'are'} {some(keys[1:])}"
    fix = Fix(
        "Restore them from a backup, or run `compute-assets rebuild --from DAY --to DAY` for each day.",
        "Restore them from a backup, or materialize `snapshot` for those days.",
    )
    return [DamagedFileError(store, keys[0], fault, fix)]


def folders(store: Backend, day: date) -> list[str]:
    """The folders of a day's Parquet files, one for each commit."""
    return [_folder(day, name) for name in store.list(f"tables/snapshot_date={day}") if _TOKEN.fullmatch(name)]


def day_of(key: str) -> date:
    return date.fromisoformat(key.removeprefix("manifests/")[:10])


def load(store: Backend, key: str) -> Manifest:
    try:
        return Manifest.model_validate_json(store.read(key) or b"")
    except ValidationError:
        raise DamagedFileError(store, key, "is damaged", _rebuild(day_of(key), _LOSS)) from None


def load_intact(store: Backend, key: str | None) -> Manifest | None:
    try:
        return load(store, key) if key else None
    except DamagedFileError:
        return None


def unreadable(store: Backend, day: date) -> list[str]:
    """A day's missing and damaged manifests, apart from those that a later one has replaced."""
    gone = [key for key in missing(store, held_by_marts(store).days, [day]) if day_of(key) == day]
    keys = history(store).get(day, [])
    return gone + [key for key in keys if not load_intact(store, key) and key not in _replaced(store, keys)]


def is_published(store: Backend, key: str) -> bool:
    """Whether a manifest publishes its day, and does not withdraw it. A damaged one is taken to."""
    manifest = load_intact(store, key)
    return manifest is None or bool(manifest.tables)


def to_parquet(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def read_frame(store: Backend, manifest: Manifest, table: str) -> pl.DataFrame:
    return pl.read_parquet(read_table(store, manifest, table))


def read_table(store: Backend, manifest: Manifest, table: str) -> bytes:
    file = manifest.tables[table]
    data = store.read(file.key)
    digest = blobs.sha256(data or b"")
    if data is None or (digest != file.sha256 and digest.encode() != store.read(file.key + REMADE)):
        raise DamagedFileError(store, file.key, "is missing" if data is None else "is damaged", _rebuild(manifest.day))
    return data


def damaged_tables(store: Backend, manifest: Manifest) -> dict[str, DamagedFileError]:
    damaged = {}
    for table in manifest.tables:
        try:
            read_table(store, manifest, table)
        except DamagedFileError as error:
            damaged[table] = error
    return damaged


def restore_table(store: Backend, manifest: Manifest, table: str, data: bytes) -> None:
    """Put the same figures back in a damaged file. If the bytes are others, their hash goes into a file beside it."""
    file, digest = manifest.tables[table], blobs.sha256(data)
    if digest != file.sha256:
        store.replace(file.key + REMADE, digest.encode())
    store.replace(file.key, data)


def commit(store: Backend, draft: Manifest, after: str | None, files: Mapping[str, bytes]) -> Manifest | None:
    """Write a day's Parquet files, then the draft as the manifest that names them.

    Returns None if another writer has published the day since `after` was its current manifest.
    """
    day, token = draft.day, new_token()
    marker = f"pending/{clock.now():%Y%m%dT%H%M%S}_{day}_{token}"
    with store.lock():
        lost = unreadable(store, day)
        if current_keys(store).get(day) != after:
            return None
        for error in missing_errors(store, [key for key in lost if store.read(key) is None]):
            log.warning(f"{error.cause} {day} is being published again.")
        store.create(marker, b"")
        tables = {name: _write(store, f"{_folder(day, token)}/{name}.parquet", data) for name, data in files.items()}
        manifest = draft.model_copy(update={"tables": tables, "replaces": lost})
        number = max(map(_number, [after, *lost])) + 1
        if not store.create(_key(day, number), manifest.model_dump_json(indent=1).encode()):
            _discard(store, marker)
            return None
        store.delete(marker)
    return manifest


def clean(store: Backend) -> None:
    """Delete the Parquet files of commits that died before their manifest."""
    with store.lock():
        for name in filter(_MARKER.fullmatch, store.list("pending")):
            started = datetime.strptime(name[:15], "%Y%m%dT%H%M%S").replace(tzinfo=UTC)
            if clock.now() - started >= store.abandoned_after:
                _discard(store, f"pending/{name}")


def _write(store: Backend, key: str, data: bytes) -> TableFile:
    store.create(key, data)
    return TableFile(key=key, sha256=blobs.sha256(data), columns=list(pl.read_parquet_schema(data)))


def _replaced(store: Backend, keys: Iterable[str]) -> set[str]:
    return {lost for key in keys if (manifest := load_intact(store, key)) for lost in manifest.replaces}


def _discard(store: Backend, marker: str) -> None:
    _, day_text, token = marker.split("_")
    day = date.fromisoformat(day_text)
    # A damaged manifest might name these files too, and may yet be restored.
    manifests = [load_intact(store, key) for key in history(store).get(day, [])]
    if all(manifest and not any(token in file.key for file in manifest.tables.values()) for manifest in manifests):
        store.delete(_folder(day, token))
    store.delete(marker)


def _finished_commits(store: Backend, day: date) -> int:
    """Listed twice, since a writer that lost a race deletes its folder and then its marker."""
    before = set(folders(store, day))
    unfinished = {_folder(day, marker.rpartition("_")[2]) for marker in store.list("pending")}
    return len((before - unfinished) & set(folders(store, day)))


def _key(day: date, number: int) -> str:
    return f"manifests/{day}.{number:06}.json"


def _number(key: str | None) -> int:
    return int(key.split(".")[1]) if key else 0


def _folder(day: date, token: str) -> str:
    """The `column=value` form lets DuckDB skip the files of other days."""
    return f"tables/snapshot_date={day}/{token}"


def _rebuild(day: date, loss: str = "") -> Fix:
    return Fix(
        f"Restore it from a backup, or run `compute-assets rebuild --from {day} --to {day}`.{loss}",
        f"Restore it from a backup, or materialize `snapshot` for {day}.{loss}",
    )
