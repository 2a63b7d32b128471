"""The one reader of users' files: a CSV, TSV or xlsx file in, typed rows with their line numbers out."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from compute_assets.errors import InputError
from compute_assets.tabular import cells
from compute_assets.tabular.cells import Cell, Unreadable
from compute_assets.tabular.choices import Choices
from compute_assets.tabular.grids import Grid, Line, read_grids
from compute_assets.tabular.header import Field, Header, Kind, choose_header, filled_rows, header_faults
from compute_assets.tabular.words import fold, unspaced
from compute_assets.text import did_you_mean, plural, printable

__all__ = ["Field", "Kind", "Row", "Sheet", "Unread", "read_bytes", "read_sheet"]

MOST_BYTES = 100_000_000
_MOST_PROBLEMS = 10
_MARKDOWN_RULE = re.compile(r"\s*(:?-+:?)?\s*")
_MARKDOWN_STYLE = re.compile(r"^\s*(\*\*|`)(.+)\1\s*$")
# Text that was opened in the wrong encoding, here or earlier, as in ZÃ¼rich. No word has four such letters in a row.
_GARBLED = re.compile("[\xc2-\xc5][\xa1-\xbf]|\xe2\u20ac|[\xa1-\xff]{4}")
_DITTO = "A lone quote mark, such as a ditto mark, joins this cell to later ones. Write each value out."


class Row(NamedTuple):
    line: int
    values: dict[str, Any]
    """By the name of each column that the file has. An empty cell is None."""


class Unread(NamedTuple):
    """Text in a file that no column takes."""

    text: str
    sheet: str | None
    line: int
    place: int
    row: int | None = None
    """The line of the Row that it stands beside, if it does."""


@dataclass
class Sheet:
    """A file's distinct rows. Problems are gathered, so that one message shows several."""

    name: str
    header: Header
    other_sheets: list[Grid]
    rows: list[Row] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)
    first_lines: dict[int, int] = field(default_factory=dict)
    """For each line of the table, that of the first row which reads the same."""

    def refuse(self, line: int, column: str | None, cause: str, sheet: str | None = None) -> None:
        sheet = sheet or self.header.grid.sheet
        place = (self.name, sheet and f"sheet {sheet!r}", f"line {line}", column and f"column {column}")
        self.problems.append((line, printable(f"{', '.join(filter(None, place))}: {cause}")))

    def title(self, place: int) -> str:
        """A column's header, or its number if it has none."""
        return "".join(self.header.titles[place : place + 1]) or str(place + 1)

    def unread(self) -> Iterator[Unread]:
        """The text beside the rows and above them, and on other sheets unless they only repeat this one.

        Titles and comments are left out. Above the header, a row of one or two cells is a title.
        """
        header, sheet = self.header, self.header.grid.sheet
        read = {places[0] for places in header.places.values()}
        for line, texts in _texts(header.grid):
            if line == header.line or line in self.first_lines:
                beside = self.first_lines.get(line)
                yield from (Unread(text, sheet, line, at, beside) for at, text in texts.items() if at not in read)
            elif line < header.line and len(texts) > 2:
                yield from (Unread(text, sheet, line, at) for at, text in texts.items())
        own = {tuple(texts.values()) for _, texts in _texts(header.grid)} if self.other_sheets else set()
        for grid in self.other_sheets:
            for line, texts in _texts(grid):
                if tuple(texts.values()) not in own:
                    yield from (Unread(text, grid.sheet, line, at) for at, text in texts.items())

    def guessed_name(self) -> str | None:
        """A value with letters that depend on the encoding, unless that is one of Unicode's."""
        encoding = self.header.grid.encoding
        if encoding is None or fold(encoding).startswith("utf"):
            return None
        values = (value for _, row in self.rows for value in row.values() if isinstance(value, str))
        return next((value for value in values if not value.isascii()), None)

    def respell(self, column: str, known: Iterable[str]) -> None:
        """Give one spelling to names that differ only by case or spacing: the last known one, or the first row's."""
        spellings = {unspaced(name): name for name in known}
        for _, row in self.rows:
            if row.get(column):
                row[column] = spellings.setdefault(unspaced(row[column]), row[column])

    def raise_problems(self) -> None:
        if self.problems:
            shown = [message for _, message in sorted(self.problems)[:_MOST_PROBLEMS]]
            rest = len(self.problems) - len(shown)
            raise InputError("\n".join([*shown, f"And {plural(rest, 'more problem')}."] if rest else shown))


def read_bytes(path: Path) -> bytes:
    """A file's content, unless it is too large."""
    try:
        if path.stat().st_size <= MOST_BYTES:
            with path.open("rb") as file:
                # A pipe has no size to ask for. A read with a limit takes that much memory at once.
                if len(data := file.read(-1 if path.is_file() else MOST_BYTES + 1)) <= MOST_BYTES:
                    return data
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a CSV, TSV or xlsx file.") from None
    raise InputError(f"{path} is larger than 100 MB. Keep only the rows and columns that are needed.")


def read_sheet(name: str, data: bytes, fields: Sequence[Field], choices: Choices | None = None) -> Sheet:
    """Read a file by its content, whatever its name ends in. Any cell that cannot be read is an InputError."""
    choices, names = choices or Choices(), [column.name for column in fields]
    for wanted in choices.columns.keys() - names:
        raise InputError(f"There is no column {wanted!r}.{did_you_mean(wanted, names)} Known: {', '.join(names)}.")
    grids = read_grids(name, data, choices)
    header = choose_header(name, grids, fields, choices)
    sheet = Sheet(name, header, [grid for grid in grids if grid.sheet != header.grid.sheet])
    for title, fault in header_faults(header, fields, choices):
        sheet.refuse(header.line, title, fault)
    sheet.raise_problems()
    present = [column for column in fields if column.name in header.places]
    lines = _distinct_rows(sheet, [header.places[column.name][0] for column in present], choices)

    def cells_of(kind: Kind) -> set[Cell]:
        return {row[place] for place, column in enumerate(present) if column.kind == kind for row in lines}

    mark = cells.convention(cells_of("number") | {*map(cells.without_gb, cells_of("gigabytes"))}, cells.number_readings)
    as_number = partial(cells.as_number, mark=mark, delimiter=header.grid.delimiter)
    parsers: dict[Kind, Callable[[Cell], Any]] = {
        "name": cells.as_name,
        "text": cells.as_text,
        "truth": cells.as_truth,
        "number": as_number,
        "gigabytes": lambda cell: as_number(cells.without_gb(cell)),
        "date": partial(cells.as_date, order=cells.convention(cells_of("date"), cells.date_readings)),
    }
    readers = [(column.name, cache(partial(_value, column, parsers[column.kind]))) for column in present]
    for row, line in lines.items():
        values = {}
        for (column, read), cell in zip(readers, row, strict=True):
            values[column], cause = read(cell)
            if cause:
                sheet.refuse(line, column, cause)
        sheet.rows.append(Row(line, values))
    sheet.raise_problems()
    return sheet


def _texts(grid: Grid) -> Iterator[tuple[int, dict[int, str]]]:
    """Each line's cells of text, by their place."""
    for line, row in grid.rows():
        if not isinstance(row, Unreadable):
            yield line, {at: text for at, cell in enumerate(row) if isinstance(cell, str) and (text := cell.strip())}


def _value(column: Field, parse: Callable[[Cell], Any], cell: Cell) -> tuple[Any, str | None]:
    """A cell's value, or the cause of its having none."""
    text = cells.tidy(cell).lower() if isinstance(cell, str) else None
    if text == "" or (text in cells.NO_VALUE and column.kind not in ("name", "text")):
        return None, "The cell is empty. Fill it in, or remove the row." if column.needs == "value" else None
    try:
        if column.screen and isinstance(cell, str):
            column.screen(cells.tidy(cell))
        return (column.convert(parse(cell)) if column.convert else parse(cell)), None
    except InputError as error:
        return None, str(error)


def _distinct_rows(sheet: Sheet, places: list[int], choices: Choices) -> dict[tuple[Cell, ...], int]:
    """The cells that are read from each row below the header, with the first line that has them."""
    header = sheet.header
    lines: dict[tuple[Cell, ...], int] = {}
    widths: dict[int, list[int]] = {}
    width, first_title, delimiter = len(header.titles), fold(header.titles[places[0]]), header.grid.delimiter
    folded = cache(fold)
    for line, row in _rows_below(header):
        if isinstance(row, Unreadable):
            sheet.refuse(line, None, row.cause)
            break
        if delimiter and not choices.as_0_1_0 and (place := _ditto_place(row, delimiter)) is not None:
            sheet.refuse(line, sheet.title(place), _DITTO)
            break
        picked = tuple([row[place] if place < len(row) else "" for place in places])
        repeats_header = isinstance(picked[0], str) and folded(picked[0]) == first_title
        if repeats_header and all(fold(str(row[at])) == fold(header.titles[at]) for at in places if at < len(row)):
            continue
        if str(row[0]).startswith(("#", "```")) and not any(row[1:]):
            continue
        if picked not in lines and not choices.encoding and (garbled := _GARBLED.search(str(picked))):
            fix = "Type it again, or save the file as UTF-8." + choices.hint(
                "Or name its encoding, as in --encoding gbk."
            )
            sheet.refuse(line, None, f"{garbled[0]!r} looks like text in another encoding. {fix}")
        if delimiter and any(row[width:]):
            sheet.refuse(line, None, _too_wide(len(row), width, delimiter))
        else:
            widths.setdefault(len(row), []).append(line)
        sheet.first_lines[line] = lines.setdefault(picked, line)
    if delimiter and len(widths) > 1:
        _check_widths(sheet, header, widths)
    sheet.raise_problems()
    return lines


def _rows_below(header: Header) -> Iterator[Line]:
    """A row of dashes between bars shows a Markdown table, whose cells may be set in bold or as code."""
    is_markdown = False
    for line, row in filled_rows(header.grid):
        if line <= header.line:
            continue
        if isinstance(row, Unreadable) or header.grid.delimiter != "|":
            yield line, row
        elif len(row) > 1 and all(_MARKDOWN_RULE.fullmatch(str(cell)) for cell in row):
            is_markdown = True
        else:
            yield line, [_MARKDOWN_STYLE.sub(r"\2", str(cell)) for cell in row] if is_markdown else row


def _ditto_place(row: Sequence[Cell], delimiter: str) -> int | None:
    """Two lone quote marks make one quoted cell of all between them, which so starts and ends at a cell's edge."""
    edges = (delimiter, "\n", "\r")
    for place, text in enumerate(map(str, row)):
        if text.startswith(edges) and text.rstrip(" ").endswith(edges):
            return place
    return None


def _check_widths(sheet: Sheet, header: Header, widths: dict[int, list[int]]) -> None:
    """Rows may all end in a delimiter, or leave off empty cells. One that stands out has slipped, or was cut off."""
    width, shortest = len(header.titles), min(widths)
    for count, lines in widths.items():
        if count > max(width, shortest):
            sheet.refuse(lines[0], None, _too_wide(count, width, header.grid.delimiter))
    last = max(lines[-1] for lines in widths.values())
    if header.grid.ends_abruptly and widths[shortest] == [last] and len(widths) == 2 and shortest < width:
        sheet.refuse(last, None, "The file ends in the middle of this row. Complete it, or save the file again.")


def _too_wide(count: int, width: int, delimiter: str | None) -> str:
    return f"The row has {count} cells and the header {width}. Put quote marks around a cell that holds {delimiter!r}."
