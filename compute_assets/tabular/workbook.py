"""A workbook's sheets, streamed so that time and memory follow the filled cells.

openpyxl reads the list of sheets, the strings and the styles. The cells come from expat's stream, since openpyxl's own
makes an object of every empty cell, and shows neither hidden rows nor merges.
"""

import io
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import IO, Any
from xml.parsers import expat

from openpyxl.cell.rich_text import TextBlock
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils import coordinate_to_tuple, range_boundaries
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.xml.constants import ARC_STYLE, ARC_WORKBOOK, SHEET_MAIN_NS
from openpyxl.xml.functions import fromstring

from compute_assets.errors import InputError
from compute_assets.tabular.cells import Cell, Unreadable

_MOST_UNPACKED_BYTES = 1_000_000_000
_NO_RESULT = Unreadable("The formula has no saved result. Recalculate and save the workbook, or paste in its values.")
_MERGED = Unreadable("The cell is merged with the one on its left. Unmerge them and fill in each.")
_ROW, _CELL, _FORMULA, _VALUE, _TEXT, _STRIKE, _PHONETIC, _MERGE = (
    f"{SHEET_MAIN_NS} {tag}" for tag in ("row", "c", "f", "v", "t", "strike", "rPh", "mergeCell")
)
_TRUE = ("1", "true")


class Workbook:
    """What a workbook's sheets share."""

    def __init__(self, name: str, data: bytes, *, as_0_1_0: bool) -> None:
        self.as_0_1_0 = as_0_1_0
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile never unpacks more than an entry declares, so the declared sizes are a true bound.
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise InputError(f"{name} unpacks to more than 1 GB. Keep only the table, or save it as CSV.")
            if ARC_WORKBOOK not in archive.namelist():
                fix = "Save it as CSV (UTF-8) or .xlsx."
                raise InputError(f"{name} is a zip archive or another kind of document, not a workbook. {fix}")
            # Libraries that cannot calculate store 0 as each formula's result, and ask for a calculation on opening.
            self.is_uncalculated = bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(ARC_WORKBOOK)))
            has_styles = ARC_STYLE in archive.namelist()
            self._styles = Stylesheet.from_tree(fromstring(archive.read(ARC_STYLE))) if has_styles else Stylesheet()
        struck_fonts = {number for number, font in enumerate(self._styles.fonts) if font.strike}
        self._struck = {number for number, style in enumerate(self._styles.cell_styles) if style.fontId in struck_fonts}
        self._reader = ExcelReader(io.BytesIO(data), keep_links=False, rich_text=True)
        self._reader.read_manifest()
        self._reader.read_strings()
        self._reader.read_workbook()

    def sheets(self) -> Iterator[tuple[str, bool, "Worksheet"]]:
        """Each sheet's name, whether it is hidden, and its cells."""
        for sheet, relation in self._reader.parser.find_sheets():
            if "chartsheet" not in relation.Type:
                with self._reader.archive.open(relation.target) as xml:
                    yield sheet.name, sheet.state != "visible", Worksheet(self, xml)

    def value(self, kind: str, style: int, text: str) -> tuple[Cell, bool]:
        """A cell's value, and whether any of it is struck through."""
        is_struck = style in self._struck
        if kind == "s":
            string = self._reader.shared_strings[int(text)]
            if isinstance(string, str):
                return string, is_struck
            runs = (run.font.strike if isinstance(run, TextBlock) else is_struck for run in string)
            return "".join(map(str, string)), any(runs)
        if kind == "n":
            return self._number(style, float(text) if re.search("[.eE]", text) else int(text)), is_struck
        if kind == "b":
            return "TRUE" if text in _TRUE else "FALSE", is_struck
        return from_ISO8601(text) if kind == "d" else text, is_struck

    def _number(self, style: int, number: float) -> Any:
        if style not in self._styles.date_formats:
            return number
        try:
            return from_excel(number, self._reader.wb.epoch, timedelta=style in self._styles.timedelta_formats)
        except (OverflowError, ValueError):
            return "#VALUE!"


class Worksheet:
    """The filled cells of one sheet, by line and place."""

    def __init__(self, book: Workbook, xml: IO[bytes]) -> None:
        self.hidden_lines: set[int] = set()
        self.struck: dict[int, set[int]] = {}
        """The places of the struck-through cells, by line."""
        self._book, self._rows = book, dict[int, dict[int, Cell]]()
        self._merges: list[tuple[int, int, int, int]] = []
        self._line, self._is_hidden = 0, False
        # A cell that states no place of its own follows the one before.
        self._last_placed, self._cells_since = "", 0
        self._attributes: dict[str, str] = {}
        self._texts: list[str] = []
        self._parts: set[str] = set()
        self._parser = expat.ParserCreate(namespace_separator=" ")
        self._parser.StartElementHandler = self._start
        self._parser.StartDoctypeDeclHandler = _refuse_doctype
        self._parser.ParseFile(xml)
        self._end_row()
        self._spread_merged_cells()

    def rows(self) -> Iterator[tuple[int, list[Cell]]]:
        for line, row in sorted(self._rows.items()):
            cells: list[Cell] = [""] * (max(row, default=0) + 1)
            for place, cell in row.items():
                cells[place] = cell
            yield line, cells

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == _CELL:
            self._attributes = attributes
            if "r" in attributes:
                self._last_placed, self._cells_since = attributes["r"], 0
            else:
                self._cells_since += 1
        elif tag == _ROW:
            self._end_row()
            self._line = int(float(attributes.get("r", self._line + 1)))
            self._is_hidden = attributes.get("hidden") in _TRUE or float(attributes.get("ht", 1)) == 0
        elif tag == _MERGE:
            self._merges.append(range_boundaries(attributes["ref"]))
        elif tag in (_FORMULA, _VALUE, _TEXT, _PHONETIC) or (tag == _STRIKE and attributes.get("val", "1") in _TRUE):
            # Only a cell that holds something is followed to its end.
            self._parts.add(tag)
            self._parser.EndElementHandler = self._end
            if tag in (_VALUE, _TEXT) and _PHONETIC not in self._parts:
                self._parser.CharacterDataHandler = self._texts.append

    def _end(self, tag: str) -> None:
        self._parser.CharacterDataHandler = None
        if tag == _CELL:
            self._keep_cell("".join(self._texts))
            self._parser.EndElementHandler = None
            self._texts.clear()
            self._parts.clear()

    def _end_row(self) -> None:
        if self._book.as_0_1_0 and (self._last_placed or self._cells_since):
            self._rows.setdefault(self._line, {})  # That release spread merged cells over rows of empty cells too.
        self._last_placed, self._cells_since = "", 0

    def _keep_cell(self, text: str) -> None:
        kind, style = self._attributes.get("t", "n"), int(self._attributes.get("s") or 0)
        value, is_struck = self._book.value(kind, style, text) if text else ("", False)
        if _FORMULA in self._parts and ((not text and kind != "str") or (self._book.is_uncalculated and value == 0)):
            value = _NO_RESULT
        if value == "":
            return
        place = (coordinate_to_tuple(self._last_placed)[1] if self._last_placed else 0) + self._cells_since - 1
        self._rows.setdefault(self._line, {})[place] = value
        if self._is_hidden:
            self.hidden_lines.add(self._line)
        if is_struck or _STRIKE in self._parts:
            self.struck.setdefault(self._line, set()).add(place)

    def _spread_merged_cells(self) -> None:
        """A cell merged downwards holds for each of its rows. Merged sideways, it could belong to either column."""
        lines, width = sorted(self._rows), max((max(row) + 1 for row in self._rows.values() if row), default=0)
        for left, top, right, bottom in self._merges:
            top, bottom, left = top or 1, bottom or max(lines, default=0), left or 1  # A:B and 1:2 leave them out.
            if (value := self._rows.get(top, {}).get(left - 1)) is None:
                continue
            spread = {left - 1: value} | dict.fromkeys(range(left, min(right or width, width)), _MERGED)
            for line in lines[bisect_left(lines, top) : bisect_right(lines, bottom)]:
                self._rows[line] |= spread
                if left - 1 in self.struck.get(top, ()):
                    self.struck.setdefault(line, set()).add(left - 1)


def _refuse_doctype(*_: object) -> None:
    """No spreadsheet writes one, and its entities could unfold beyond the limit on size."""
    raise ValueError("The sheet has a document type.")
