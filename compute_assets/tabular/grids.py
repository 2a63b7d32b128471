"""A file's bytes as rows of cells: text split at each possible delimiter, or a workbook's sheets."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from compute_assets.errors import InputError
from compute_assets.tabular.cells import Cell, Unreadable
from compute_assets.tabular.choices import Choices

# Those that need no naming. Among all encodings, a short table's is often mistaken.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SEPARATOR_LINE = re.compile(r'"?sep=([^" \r\n])"?[,;\t ]*[\r\n]', re.IGNORECASE)
_SAVE_AGAIN = "Save it as CSV (UTF-8) or .xlsx."
_BAD_QUOTES = Unreadable('A quote mark is not closed, or text follows it. Inside a quoted cell, write " twice.')

Line = tuple[int, Sequence[Cell] | Unreadable]


class Grid(NamedTuple):
    """One way to see a file as rows, each with the line on which it starts."""

    rows: Callable[[], Iterable[Line]]
    sheet: str | None = None
    delimiter: str | None = None
    ends_abruptly: bool = False
    encoding: str | None = None
    hidden: bool = False
    hidden_lines: Collection[int] = ()
    struck: Mapping[int, set[int]] = {}
    """The places of the struck-through cells, by line."""


def read_grids(name: str, data: bytes, choices: Choices) -> list[Grid]:
    """Every way to see a file, told from its content. Its header decides between them."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old .xls workbook, or has a password. Save it as .xlsx or CSV, without one.")
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        try:
            with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions, which are not read.
                return _sheets(name, data, choices)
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
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line, start = reader.line_num + 1, stream.tell()
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield line, _unsplit(stream.tell() - start, reader.line_num + 1 - line)


def _unsplit(length: int, lines: int) -> Unreadable:
    """Why a row of this length could not be split into cells."""
    if length <= (limit := csv.field_size_limit()):
        return _BAD_QUOTES
    quote = " If it should not run over several lines, close its quote mark." if lines > 1 else ""
    return Unreadable(f"A cell is longer than the limit of {limit:,} characters. Shorten it.{quote}")


def _sheets(name: str, data: bytes, choices: Choices) -> list[Grid]:
    from compute_assets.tabular.workbook import Workbook

    return [
        Grid(cells.rows, title, hidden=hidden, hidden_lines=cells.hidden_lines, struck=cells.struck)
        for title, hidden, cells in Workbook(name, data, as_0_1_0=choices.as_0_1_0).sheets()
    ]
