"""Editions of the marts, and the last-known ids that they give.

An edition lists the manifests that the marts held at one time. Each update of the marts stores one, so a backfill costs
one small file for each update, however many days' answers it changes. A last-known id is a day and a hash of the
edition up to that day. Readers can therefore work out the id of any day, and never have to write.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import Any, NamedTuple

import zstandard
from duckdb import DuckDBPyConnection

from compute_assets.store.backend import Backend
from compute_assets.store.core import DamagedFileError
from compute_assets.vocabulary import DEFAULT_MAX_AGE

FOLDER = "editions"
BEFORE_CLOUDS = ("1", "2")
"""The method versions whose days did not ask which clouds were never pulled."""
DAYS = """
SELECT CAST(snapshot_date AS VARCHAR), key, concat_ws(' ', method_version, seeds_hash, snapshot_id)
FROM snapshots JOIN internal.manifests USING (snapshot_date) ORDER BY 1
"""
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(1970, 1, 1) + timedelta(days=0xFFFF)
"""The days that an id has room for."""

_REST = """
SELECT coalesce(key, ''), coalesce(content, ''), later_seeds FROM internal.layout LEFT JOIN internal.context ON true
"""
_ID = re.compile(r"(?P<base>[0-9a-f]{16})(?:-(?P<max_age>\d{1,5})d|-(?P<observed>observed))?")
_NAME = re.compile(r"(?P<id>[0-9a-f]{16})\.(?P<content>[0-9a-f]{16})\.json\.zst")
_FIX = "Restore it from a backup, or run `compute-assets rebuild --marts-only`."


class Edition(NamedTuple):
    days: dict[str, tuple[str, str]]
    """For each day, in order: its manifest's key, and its method version, seeds hash and id."""
    context: str = ""
    """The key of the context's manifest."""
    context_content: str = ""
    later_seeds: str = ""
    """The blob of the seeds that tell which clouds the days from `BEFORE_CLOUDS` never pulled."""

    def up_to(self, day: date) -> "Edition":
        last = str(day)
        return self._replace(days={each: row for each, row in self.days.items() if each <= last})

    def id(self, day: date) -> str:
        """The same in any store with the same figures. Four digits give the day, and twelve the content."""
        return _id(day, self._hashes(self.up_to(day).days)[-1])

    def ids(self) -> dict[date, str]:
        """Of each day that has a snapshot."""
        days = map(date.fromisoformat, self.days)
        return {day: _id(day, digest) for day, digest in zip(days, self._hashes(self.days)[1:], strict=True)}

    def _hashes(self, days: dict[str, tuple[str, str]]) -> list[str]:
        """Of no day, the first day, the first two, and so on."""
        hashes = [self.context_content]
        for day, (_, content) in days.items():
            later = self.later_seeds if content.partition(" ")[0] in BEFORE_CLOUDS else ""
            hashes.append(hashlib.sha256(f"{hashes[-1]} {day} {content} {later}".encode()).hexdigest())
        return hashes


class Cited(NamedTuple):
    """What a last-known id names."""

    id: str
    edition: Edition
    """Up to the day."""
    day: date
    last_known: bool
    max_age: int


def full_id(edition: Edition, day: date, last_known: bool, max_age: int) -> str:
    if not last_known:
        return f"{edition.id(day)}-observed"
    return edition.id(day) if max_age == DEFAULT_MAX_AGE else f"{edition.id(day)}-{max_age}d"


def find(candidates: Iterable[Edition], wanted: str) -> Cited | None:
    if parts := _ID.fullmatch(wanted):
        day = day_of(wanted)
        for edition in candidates:
            if edition.id(day) == parts["base"]:
                max_age = int(parts["max_age"] or DEFAULT_MAX_AGE)
                return Cited(wanted, edition.up_to(day), day, not parts["observed"], max_age)
    return None


def held_by(con: DuckDBPyConnection) -> Edition:
    return Edition(listed_days(con.execute(DAYS).fetchall()), *con.execute(_REST).fetchall()[0])


def listed_days(rows: list[tuple[Any, ...]]) -> dict[str, tuple[str, str]]:
    """From the rows of `DAYS`."""
    return {day: (key, content) for day, key, content in rows}


def save(store: Backend, edition: Edition) -> None:
    if not is_stored(store, edition):
        key, data = _as_file(edition)
        store.replace(key, zstandard.compress(data))


def is_stored(store: Backend, edition: Edition) -> bool:
    key, data = _as_file(edition)
    return _unpacked(store, key) == data


def keys(store: Backend, near: str = "") -> Iterator[str]:
    """Those whose last day is nearest to an id's day come first."""
    near = near if _ID.fullmatch(near) else "0000"
    names = sorted(filter(_NAME.fullmatch, store.list(FOLDER)), key=lambda name: abs(day_of(name) - day_of(near)))
    return (f"{FOLDER}/{name}" for name in names)


def load(store: Backend, key: str) -> Edition:
    data = _unpacked(store, key)
    if _sha256(data)[:16] != key.split(".")[1]:
        raise DamagedFileError(store, key, "is damaged", _FIX)
    edition = Edition(**json.loads(data))
    return edition._replace(days={day: (manifest, content) for day, (manifest, content) in edition.days.items()})


def stored_ids(store: Backend) -> list[str]:
    """The id of each edition's last day."""
    return list(dict.fromkeys(key.removeprefix(f"{FOLDER}/")[:16] for key in keys(store)))


def day_of(last_known_id: str) -> date:
    return FIRST_DAY + timedelta(days=int(last_known_id[:4], 16))


def last_day(key: str) -> date:
    return day_of(key.removeprefix(f"{FOLDER}/"))


def key_of(edition: Edition) -> str:
    return _as_file(edition)[0]


def _as_file(edition: Edition) -> tuple[str, bytes]:
    """Its name begins with the id of its last day."""
    data = json.dumps(edition._asdict()).encode()
    last = date.fromisoformat(max(edition.days, default=str(FIRST_DAY)))
    return f"{FOLDER}/{edition.id(last)}.{_sha256(data)[:16]}.json.zst", data


def _id(day: date, digest: str) -> str:
    return f"{(day - FIRST_DAY).days:04x}{_sha256(f'{day} {digest}'.encode())[:12]}"


def _unpacked(store: Backend, key: str) -> bytes:
    try:
        return zstandard.decompress(store.read(key) or b"")
    except (zstandard.ZstdError, MemoryError):
        return b""


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
