"""A user's override files, each read by its seed's Pandera model."""

import logging
import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from compute_assets.errors import InputError, SeedError
from compute_assets.reference.country_names import country_code
from compute_assets.reference.names import provider_id
from compute_assets.reference.shipped import MODELS, SHIPPED
from compute_assets.schemas.base import Column, columns, key
from compute_assets.schemas.seeds import SEEDS
from compute_assets.tabular.sheet import Field, Kind, Sheet, read_bytes, read_sheet
from compute_assets.tabular.words import fold, is_typo
from compute_assets.text import did_you_mean

log = logging.getLogger(__name__)

ANY_PROVIDER = "*"
CLEAR = object()
"""The value of a cell that says to clear the shipped one."""
_REMARKS = re.compile("note|comment|remark|readme")
_TABLE_ENDINGS = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers", ".parquet"}
_BACKUP_ENDINGS = (".bak", ".orig", "~")
_KINDS: dict[type, Kind] = {pl.Float64: "number", pl.Int64: "number", pl.Boolean: "truth", pl.Date: "date"}


def override_files(folder: Path) -> dict[str, Path]:
    """Each seed's file in a folder. A table that would be ignored is an error."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.is_dir())
    except OSError as error:
        beside = folder.parent.glob("*/") if not folder.exists() else ()
        hint = did_you_mean(folder.name, [path.name for path in beside])
        raise InputError(
            f"COMPUTE_ASSETS_SEEDS is {folder}, which cannot be read as a folder: {error.strerror}.{hint} "
            "Set it to the folder that holds your seed files, or unset it."
        ) from None
    names = {fold(name): name for name in SEEDS}
    files: dict[str, Path] = {}
    for path in paths:
        # Hidden files, an open spreadsheet's lock and editors' backups.
        if path.name.startswith((".", "~$")) or path.name.endswith(_BACKUP_ENDINGS):
            continue
        stem = path.name.partition(".")[0]
        name = names.get(fold(stem))
        if name and name in files:
            raise SeedError(name, f"{files[name]} and {path} both override {name}. Keep one of them.")
        if name and path.suffix.lower() != ".md":
            files[name] = path
        elif path.name == MODELS:
            if read_bytes(path) != (SHIPPED / MODELS).read_bytes():
                fix = "Move it out of the folder, and give `fit --model` a config.json instead."
                raise InputError(f"{path} would change nothing, since models take no overrides. {fix}")
        elif _is_table(path, stem):
            raise InputError(
                f"{path} matches no seed.{did_you_mean(stem, SEEDS)} Name it after one of {', '.join(SEEDS)}, "
                "or move it out of the folder."
            )
    deeper = (path for path in folder.glob("*/*") if fold(path.stem) in names and path.suffix in _TABLE_ENDINGS)
    if not files and (unread := min(deeper, default=None)):
        raise InputError(f"{unread} would not be read. Set COMPUTE_ASSETS_SEEDS to {unread.parent}, or move it up.")
    return files


def _is_table(path: Path, stem: str) -> bool:
    endings = {ending.lower() for ending in path.suffixes}
    is_misnamed = endings <= {".txt"} and any(is_typo(fold(stem), fold(name)) for name in SEEDS)
    return is_misnamed or bool(endings & _TABLE_ENDINGS)


def read_override(name: str, path: Path, countries: Mapping[str, str]) -> Sheet:
    """An override file's rows. `countries` has the names, by code, of the countries in effect."""
    fields = [_field(name, column, countries) for column in columns(SEEDS[name])]
    sheet = read_sheet(str(path), read_bytes(path), fields)
    if guessed := sheet.guessed_name():
        _warn_once(f"{path} was read as Windows-1252, which gives {guessed!r}. If that is wrong, save it as UTF-8.")
    _refuse_unread(sheet, [field.name for field in fields])
    sheet.raise_problems()
    return sheet


def _refuse_unread(sheet: Sheet, names: list[str]) -> None:
    """All that an override holds is applied, but for remarks and a first column that only numbers the rows."""
    header = sheet.header
    absent = [name for name in names if name not in header.places]
    for place, cells in sheet.unread_columns().items():
        title = header.title(place)
        numbers_rows = place == 0 and not header.titles[0] and all(str(cell).isdigit() for cell in cells)
        if not numbers_rows and not _REMARKS.match(fold(title)):
            fix = f"Rename it to one of {', '.join(absent)}." if absent else "Remove it."
            cause = f"The seed has no such column, so it would change nothing. {fix}"
            sheet.refuse(header.line, title, f"{cause} If it is a remark, start its header with `comment`.")
    passed = {header.grid.sheet}
    for cell in sheet.unread():
        if cell.sheet not in passed and not _REMARKS.match(fold(str(cell.sheet))):
            passed.add(cell.sheet)
            cause = f"Only the sheet {header.grid.sheet!r} is read. Move the rows there, or to a file of their own."
            sheet.refuse(
                cell.line, None, f"{cause} If they are remarks, start the sheet's name with `notes`.", cell.sheet
            )


@cache
def _warn_once(message: str) -> None:
    """One command may load the seeds several times."""
    log.warning(message)


def _field(name: str, column: Column, countries: Mapping[str, str]) -> Field:
    optional = column.nullable or column.default is not None or column.name == "source"
    kind = _KINDS.get(type(column.dtype), "name" if column.name in key(SEEDS[name]) else "text")
    if column.name.endswith("_gb"):
        kind = "gigabytes"
    convert: Callable[[Any], Any] | None = None
    if column.allowed:
        convert = partial(_choice, column.allowed)
    elif column.holds_country:
        convert = _own_code if name == "countries" else partial(_country, countries)
    elif column.name == "provider":
        convert = partial(_provider, column.default == ANY_PROVIDER)
    elif column.dtype.is_integer():
        convert = _whole
    if column.name in key(SEEDS[name]):
        return Field(column.name, kind, "nothing" if optional else "value", convert)
    if not optional:
        # Only a new row must fill it, which shows when the rows are merged.
        return Field(column.name, kind, "value", convert, screen=_refuse_clear, words={"": None})
    # `none` is a value of its own in text, and can only mean `clear` elsewhere.
    words = dict.fromkeys(("clear",) if kind == "text" else ("clear", "none", "null"), CLEAR)
    return Field(column.name, kind, convert=convert, words=words)


def _refuse_clear(text: str) -> None:
    if text.lower() == "clear":
        raise InputError("This value cannot be cleared. Give another, or leave the cell empty to keep it.")


def _choice(allowed: tuple[str, ...], text: str) -> str:
    choices = {fold(choice): choice for choice in allowed}
    number = re.fullmatch(r"(\d)([.,]0+)?", text)
    choice = choices.get(f"tier{number[1]}" if number else fold(text))
    if choice is None:
        raise InputError(f"{text!r} is not allowed. Write one of {', '.join(allowed)}.")
    return choice


def _own_code(text: str) -> str:
    """In the countries seed itself, two letters may be a new code."""
    return text.upper() if re.fullmatch("[A-Za-z]{2}", text) and text.upper() != "UK" else country_code(text)


def _country(countries: Mapping[str, str], text: str) -> str:
    return text if text in countries else country_code(text, countries)


def _provider(any_allowed: bool, text: str) -> str:
    return text if any_allowed and text == ANY_PROVIDER else provider_id(text)


def _whole(number: float) -> int:
    if not number.is_integer() or abs(number) >= 2**63:
        raise InputError(f"{number:g} is not a whole number of a usable size. Correct it.")
    return int(number)
