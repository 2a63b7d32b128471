"""A file's bytes as rows of cells: text split at each possible delimiter, or a workbook's sheets."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from compute_assets.errors import InputError
from compute_assets.tabular.cells import Cell, Unreadable
from compute_assets.tabular.choices import Choices

_MOST_UNPACKED_BYTES = 1_000_000_000
# Those that need no naming. Among all encodings, a short table's is often mistaken.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SEPARATOR_LINE = re.compile(r'"?sep=([^" \r\n])"?[,;\t ]*[\r\n]', re.IGNORECASE)
_SAVE_AGAIN = "Save it as CSV (UTF-8) or .xlsx."
_BAD_QUOTES = Unreadable('A quote mark is not closed, or text follows it. Inside a quoted cell, write " twice.')
_NO_RESULT = Unreadable("The formula has no saved result. Recalculate and save the workbook, or paste in its values.")
_MERGED = Unreadable("The cell is merged with the one on its left. Unmerge them and fill in each.")

Line = tuple[int, Sequence[Cell] | Unreadable]


class Grid(NamedTuple):
    """One way to see a file as rows, each with the line on which it starts."""

    rows: Callable[[], Iterable[Line]]
    sheet: str | None = None
    delimiter: str | None = None
    ends_abruptly: bool = False
    encoding: str | None = None
    hidden: bool = False


def read_grids(name: str, data: bytes, choices: Choices) -> list[Grid]:
    """Every way to see a file, told from its content. Its header decides between them."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old .xls workbook, or has a password. Save it as .xlsx or CSV, without one.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        try:
            with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions, which are not read.
                return _sheets(name, data)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # openpyxl lets through whatever a damaged part makes it raise.
            raise InputError(f"{name} is a damaged workbook ({type(error).__name__}). {_SAVE_AGAIN}") from error
    text, encoding = _decode(name, data, choices)
    text = text.removesuffix("\x1a")  # DOS's end-of-file mark.
    delimiters = stated[1] if (stated := _SEPARATOR_LINE.match(text)) else ",;\t|"
    ends_abruptly = not text.endswith(("\n", "\r"))
    return [Grid(partial(_split, text, mark), None, mark, ends_abruptly, encoding) for mark in delimiters]


def _decode(name: str, data: bytes, choices: Choices) -> tuple[str, str]:
    import chardet

    encoding = (
        choices.encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    fix = _SAVE_AGAIN + choices.hint("Or name its encoding, as in --encoding gbk.")
    if encoding is None:
        raise InputError(f"{name} is damaged, or is not a table of text in a known encoding. {fix}")
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Name one such as utf-8, cp1250, gbk or big5.") from None
    except UnicodeError as error:
        raise InputError(f"{name} is damaged, or is not {encoding} text ({error}). {fix}") from None


def _split(text: str, delimiter: str) -> Iterator[Line]:
    # Strict, or a stray quote would swallow the rows after it. Spaces after a closing quote are harmless.
    text = re.sub(rf'" +(?=[{re.escape(delimiter)}\r\n]|$)', '"', text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield line, _BAD_QUOTES


def _sheets(name: str, data: bytes) -> list[Grid]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never unpacks more than an entry declares, so the declared sizes are a true bound.
        if sum(entry.file_size for entry in archive.infolist()) > _MOST_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to more than 1 GB. Keep only the table, or save it as CSV.")
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{name} is a zip archive or another kind of document, not a workbook. {_SAVE_AGAIN}")
        # Libraries that cannot calculate store 0 as each formula's result, and ask for a calculation on opening.
        no_result = (None, 0) if re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")) else (None,)
    # One view has the formulas and the merges, the other the saved results.
    book = load_workbook(io.BytesIO(data), keep_links=False)
    results = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    return [
        Grid(_cells(sheet, results[sheet.title], no_result).items, sheet.title, hidden=sheet.sheet_state != "visible")
        for sheet in book.worksheets
    ]


def _cells(sheet: Any, results: Any, no_result: tuple[int | None, ...]) -> dict[int, list[Cell]]:
    from openpyxl.cell.read_only import EMPTY_CELL

    results.reset_dimensions()  # Some writers state a range smaller than the data.
    # openpyxl pads each row up to its last cell, even one that has only a colour. No public call lists the filled ones.
    width = max((cell.column for cell in sheet._cells.values() if cell.value is not None), default=1)
    rows: dict[int, dict[int, Cell]] = {}
    for cell in (cell for row in results.iter_rows(max_col=width) for cell in row if cell is not EMPTY_CELL):
        value, row = cell.value, rows.setdefault(cell.row, {})
        if value in no_result and cell.data_type != "str" and sheet.cell(cell.row, cell.column).data_type == "f":
            row[cell.column] = _NO_RESULT
        elif value is not None:
            row[cell.column] = str(value).upper() if isinstance(value, bool) else value
    # A cell merged downwards holds for each of its rows. Merged sideways, it could belong to either column.
    for left, top, right, bottom in (merged.bounds for merged in sheet.merged_cells.ranges):
        if (value := rows.get(top, {}).get(left, "")) != "":
            for line in rows.keys() & range(top, bottom + 1):
                rows[line] |= {left: value} | dict.fromkeys(range(left + 1, right + 1), _MERGED)
    return {line: [row.get(column + 1, "") for column in range(max(row))] for line, row in rows.items() if row}
