"""The seeds in effect: the shipped rows, with a user's overrides on top."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from compute_assets.errors import InputError, SeedError, StoreError
from compute_assets.reference.seed_checks import Record, Records, faults, override_fault, settle_names
from compute_assets.reference.seed_files import CLEAR, override_files, read_override
from compute_assets.reference.shipped import RELEASED_SEEDS, SHIPPED, UNNAMED_SEEDS
from compute_assets.schemas.base import columns, dtypes, key
from compute_assets.schemas.seeds import SEEDS
from compute_assets.tabular.sheet import Row
from compute_assets.tabular.words import unspaced

# A seed is read after those that it refers to.
_REFERRED_TO = ("countries", "providers", "specifications", "tiers", "extended_tiers")
_ORDER = (*_REFERRED_TO, *(name for name in SEEDS if name not in _REFERRED_TO))
# Holds the place of an override's file name. No cell can contain it.
_OWN_FILE = "\0"


@dataclass(frozen=True)
class Seeds:
    """Every seed as a frame, sorted by key: `seeds["tiers"]`."""

    hash: str
    """SHA-256 of the rows. Their order, the form of their files and the libraries in use do not change it."""
    overridden: tuple[str, ...]
    """The seeds in which a user changed or added more than a note or a source."""
    _frames: Mapping[str, pl.DataFrame] = field(repr=False, compare=False)
    _stored: bytes = field(repr=False, compare=False)

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self._frames[name].clone()

    def to_bytes(self) -> bytes:
        """The form that is stored: plain JSON, with each row as an object."""
        return self._stored

    @classmethod
    def from_bytes(cls, data: bytes) -> "Seeds":
        """Seeds that any release stored, in this release's columns. What was added since is empty or default."""
        try:
            stored = json.loads(data)
            frames = {name: _restored(name, stored["seeds"].get(name, [])) for name in SEEDS}
            overridden = stored.get("overridden", [] if stored["hash"] in RELEASED_SEEDS else [UNNAMED_SEEDS])
            return cls(stored["hash"], tuple(overridden), frames, data)
        except (ValueError, TypeError, KeyError, AttributeError, pl.exceptions.PolarsError) as error:
            raise StoreError(f"Stored seeds are damaged ({error}). Restore the file from a backup.") from error


def load_seeds(overrides: Path | None = None) -> Seeds:
    """The shipped seeds, with the rows of the files in the folder `overrides` added, or put in place by key."""
    files = override_files(overrides) if overrides else {}
    if not files:
        return _shipped_seeds()
    seeds = dict(_shipped_records())
    for name in (name for name in _ORDER if name in files):
        try:
            seeds[name] = _merged(name, files[name], seeds)
        except InputError as error:
            raise SeedError(name, str(error)) from None
    return _seeds(seeds, files)


def check_seed(name: str, seeds: Seeds) -> list[str]:
    """What is wrong with a seed's rows. Overrides are checked as they load, and the shipped rows only here."""
    frame, referred_to = seeds[name], {other: seeds[other].to_dicts() for other in _REFERRED_TO}
    return [
        f"{name}, row {_label(_key(name, frame.row(index, named=True)))}, column {column}: {cause}"
        for index, column, cause in faults(name, frame, referred_to)
    ]


@cache
def _shipped_records() -> Records:
    return {name: _read_shipped(name) for name in SEEDS}


def _read_shipped(name: str) -> list[Record]:
    path = SHIPPED / f"{name}.csv"
    try:
        frame = pl.read_csv(path.read_bytes(), schema_overrides=dtypes(SEEDS[name]))
        return [_complete(name, row) for row in frame.to_dicts()]
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise SeedError(name, f"{path} cannot be read: {cause}. Correct it, or install the package again.") from None


@cache
def _shipped_seeds() -> Seeds:
    return _seeds(_shipped_records(), {})


def _merged(name: str, path: Path, seeds: Records) -> list[Record]:
    """A seed's rows with those of its override file, once they have passed every check."""
    sheet = read_override(name, path, {row["country"]: row["country_name"] for row in seeds["countries"]})
    settle_names(name, sheet, seeds)
    before = {_key(name, row): row for row in seeds[name]}
    keys = {_loose(exact): exact for exact in before}
    rows: dict[tuple[Any, ...], Row] = {}
    for line, given in sheet.rows:
        exact = _key(name, _complete(name, given))
        exact = exact if exact in before else keys.setdefault(_loose(exact), exact)
        keyed = dict(zip(_layout(name)[0], exact, strict=True))
        row = _replacing(name, before.get(exact, {}), given | keyed)
        if row != before.get(exact) and (fault := override_fault(name, row, exact not in before, seeds)):
            sheet.refuse(line, *fault)
            continue
        first = rows.setdefault(exact, Row(line, row))
        if column := next((column for column in row if row[column] != first.values[column]), None):
            cause = f"Line {first.line} says otherwise of {_label(exact)}. Keep one of the two rows."
            sheet.refuse(line, column, cause)
        for column, value in keyed.items():
            if value.startswith("#"):
                sheet.refuse(line, column, f"{value!r} looks commented out. Remove the row, or the #.")
    lines = [row.line for row in rows.values()]
    for index, column, cause in faults(name, _frame(name, [row.values for row in rows.values()]), seeds):
        sheet.refuse(lines[index], column, cause)
    sheet.raise_problems()
    return list((before | {exact: row.values for exact, row in rows.items()}).values())


def _replacing(name: str, shipped: Record, given: Record) -> Record:
    """An empty cell, or a column that the file lacks, keeps the shipped value, with its source."""
    given = {column: None if value is CLEAR else value for column, value in given.items() if value is not None}
    if given.get("accelerator_model", shipped.get("accelerator_model")) != shipped.get("accelerator_model"):
        given.setdefault("accelerator_variant", None)  # The shipped variant is another chip's.
    sources = [given.get("source") or _OWN_FILE]
    defaults = _layout(name)[1]
    if any(shipped[column] != defaults[column] for column in shipped.keys() - given.keys() - {"source", "note"}):
        sources.append(shipped["source"])
    return _complete(name, shipped | given | {"source": " | ".join(sources)})


def _seeds(records: Records, files: Mapping[str, Path]) -> Seeds:
    ordered = {name: sorted(records[name], key=lambda row: [*map(str, _key(name, row))]) for name in SEEDS}
    # Hashed before file names stand in for missing sources, so that tiers.csv and tiers.xlsx can agree.
    digest = hashlib.sha256(_json({name: [*map(_stated, rows)] for name, rows in ordered.items() if rows})).hexdigest()
    for name, path in files.items():
        ordered[name] = [row | {"source": row["source"].replace(_OWN_FILE, path.name)} for row in ordered[name]]
    overridden = tuple(sorted(name for name in files if _facts(records[name]) != _facts(_shipped_records()[name])))
    stated = {name: [*map(_stated, rows)] for name, rows in ordered.items()}
    stored = _json({"hash": digest, "overridden": overridden, "seeds": stated})
    return Seeds(digest, overridden, {name: _frame(name, rows) for name, rows in ordered.items()}, stored)


def _facts(rows: list[Record]) -> set[bytes]:
    return {_json(row | {"source": None, "note": None}) for row in rows}


def _restored(name: str, rows: list[Record]) -> pl.DataFrame:
    days = [column for column, dtype in dtypes(SEEDS[name]).items() if dtype == pl.Date]
    dated = (row | {column: date.fromisoformat(row[column]) for column in days if row.get(column)} for row in rows)
    return _frame(name, [_complete(name, row) for row in dated])


def _json(content: object) -> bytes:
    return json.dumps(content, sort_keys=True, separators=(",", ":"), default=date.isoformat).encode()


def _stated(row: Record) -> Record:
    """A row without its nulls, so that a new and empty column leaves the hash as it was."""
    return {column: value for column, value in row.items() if value is not None}


@cache
def _layout(name: str) -> tuple[list[str], Record]:
    """A seed's key, and each column's default."""
    return key(SEEDS[name]), {column.name: column.default for column in columns(SEEDS[name])}


def _key(name: str, row: Record) -> tuple[Any, ...]:
    return tuple([row[column] for column in _layout(name)[0]])


def _label(identity: tuple[Any, ...]) -> str:
    return " ".join(map(str, identity)).strip()


def _loose(identity: tuple[Any, ...]) -> tuple[str, ...]:
    return tuple(unspaced(str(value)) for value in identity)


def _complete(name: str, row: Record) -> Record:
    return {column: default if row.get(column) is None else row[column] for column, default in _layout(name)[1].items()}


def _frame(name: str, rows: list[Record]) -> pl.DataFrame:
    schema = dtypes(SEEDS[name])
    return pl.DataFrame({column: [row[column] for row in rows] for column in schema}, schema=schema)
