"""The one reader of users' files: a CSV, TSV or xlsx file in, typed rows with their line numbers out."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from compute_assets.errors import InputError
from compute_assets.tabular import cells
from compute_assets.tabular.cells import Cell, Unreadable
from compute_assets.tabular.choices import Choices, Doubt
from compute_assets.tabular.grids import Grid, read_grids
from compute_assets.tabular.header import Field, Header, Kind, choose_header, filled_rows, header_faults
from compute_assets.tabular.lines import distinct_rows, marked_lines
from compute_assets.tabular.words import fold, unspaced
from compute_assets.text import did_you_mean, plural, printable, some

__all__ = ["Field", "Kind", "Row", "Sheet", "Unread", "read_bytes", "read_sheet"]

MOST_BYTES = 100_000_000
_MOST_PROBLEMS = 10

_Reader = Callable[[Cell], tuple[Any, str | None]]
"""Gives a cell's value, or the cause of its having none."""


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
    choices: Choices
    rows: list[Row] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)
    first_lines: dict[int, int] = field(default_factory=dict)
    """For each line of the table, that of the first row which reads the same."""
    skipped: dict[Doubt, list[int]] = field(default_factory=dict)
    """The lines that the user chose to leave out."""

    def refuse(self, line: int, column: str | None, cause: str, sheet: str | None = None) -> None:
        sheet = sheet or self.header.grid.sheet
        place = (self.name, sheet and f"sheet {sheet!r}", f"line {line}", column and f"column {column}")
        self.problems.append((line, printable(f"{', '.join(filter(None, place))}: {cause}")))

    def settle(self, doubt: Doubt, lines: Collection[int], column: str | None, cause: str) -> None:
        """Keep or leave out rows that may not be meant to count, as the user chose. Without a choice, refuse them."""
        if not lines or doubt in self.choices.keep:
            return
        if doubt in self.choices.skip:
            gone = set(lines)
            self.skipped[doubt] = sorted(gone | {line for line, first in self.first_lines.items() if first in gone})
            self.rows = [row for row in self.rows if row.line not in gone]
            self.first_lines = {line: first for line, first in self.first_lines.items() if first not in gone}
            return
        first, *others = sorted(lines)
        also = f" The same holds for {'line' if len(others) == 1 else 'lines'} {some(others)}." if others else ""
        fix = f"Give --skip {doubt} to leave such rows out, or --keep {doubt} to count them."
        if not self.choices.has_options:
            fix = "Delete such rows, or make them look like the others."
        self.refuse(first, column, f"{cause}{also} {fix}")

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

    def unread_columns(self) -> dict[int, dict[Cell, int]]:
        """By place, the columns that the user has not left out, and that hold something which is not read.

        Each has its distinct cells, with the first line that has them.
        """
        ignored = set(map(fold, self.choices.ignored))
        passed = {place for place, title in enumerate(self.header.titles) if fold(title) in ignored}
        passed |= {places[0] for places in self.header.places.values()}
        found: dict[int, dict[Cell, int]] = {}
        for line, row in self.header.grid.rows():
            if line in self.first_lines and not isinstance(row, Unreadable):
                for place, cell in enumerate(row):
                    value = cells.tidy(cell) if isinstance(cell, str) else cell
                    if place not in passed and value != "":
                        found.setdefault(place, {}).setdefault(value, line)
        return found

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
    sheet = Sheet(name, header, [grid for grid in grids if grid.sheet != header.grid.sheet], choices)
    for title, fault in header_faults(header, fields, choices):
        sheet.refuse(header.line, title, fault)
    sheet.raise_problems()
    present = [column for column in fields if column.name in header.places]
    places = [header.places[column.name][0] for column in present]
    if not choices.as_0_1_0:
        hidden, struck = marked_lines(header, places)
        sheet.settle("hidden", hidden, None, "The row is hidden, or filtered out.")
        sheet.settle("struck", struck - {*sheet.skipped.get("hidden", ())}, None, "The row has struck-through text.")
    skipped = {line for lines in sheet.skipped.values() for line in lines}
    lines, sheet.first_lines = distinct_rows(header, places, skipped, choices, sheet.refuse)
    sheet.raise_problems()

    parsers = _parsers(present, lines, header.grid.delimiter)
    readers = [cache(partial(_value, column, parsers[column.kind])) for column in present]
    for row, line in lines.items():
        values = {}
        for column, place, read, cell in zip(present, places, readers, row, strict=True):
            values[column.name], cause = read(cell)
            if cause:
                sheet.refuse(line, column.name, cause + _other_meaning(sheet, column, place))
        sheet.rows.append(Row(line, values))
    if not choices.as_0_1_0:
        _refuse_strays(sheet, list(zip(present, places, readers, strict=True)))
    sheet.raise_problems()
    return sheet


def _parsers(
    columns: Sequence[Field], rows: Collection[Sequence[Cell]], delimiter: str | None
) -> Mapping[Kind, Callable[[Cell], Any]]:
    """Each kind's parser, with the decimal mark and the order of dates that the rows show."""

    def cells_of(kind: Kind) -> set[Cell]:
        return {row[place] for place, column in enumerate(columns) if column.kind == kind for row in rows}

    amounts = {cells.split_money(cell)[0] for cell in cells_of("money")}
    numbers = cells_of("number") | amounts | {*map(cells.without_gb, cells_of("gigabytes"))}
    mark = cells.convention(numbers, cells.number_readings)
    as_number = partial(cells.as_number, mark=mark, delimiter=delimiter)
    return {
        "name": cells.as_name,
        "text": cells.as_text,
        "truth": cells.as_truth,
        "number": as_number,
        "gigabytes": lambda cell: as_number(cells.without_gb(cell)),
        "money": partial(cells.as_money, mark=mark, delimiter=delimiter),
        "date": partial(cells.as_date, order=cells.convention(cells_of("date"), cells.date_readings)),
        "period": cells.as_period,
    }


def _other_meaning(sheet: Sheet, column: Field, place: int) -> str:
    """A header that only stands in for a column's name may mean something else."""
    title = sheet.header.title(place)
    if column.needs != "nothing" or fold(title) == fold(column.name):
        return ""
    return sheet.choices.hint(f'If {title} is not the {column.name}, give --ignore-column "{title}".')


def _refuse_strays(sheet: Sheet, readers: Sequence[tuple[Field, int, _Reader]]) -> None:
    """Refuse the first row above the header, and on each other sheet, that would be read if it stood in the table."""
    header, choices = sheet.header, sheet.choices
    own = {tuple(row) for _, row in header.grid.rows() if not isinstance(row, Unreadable)} if sheet.other_sheets else ()

    def is_row(row: Sequence[Cell] | Unreadable) -> bool:
        if isinstance(row, Unreadable) or str(row[0]).startswith("#"):
            return False
        read = [(column, *reader(row[place] if place < len(row) else "")) for column, place, reader in readers]
        if any(cause or (value is None and column.needs == "value") for column, value, cause in read):
            return False
        return sum(value is not None for _, value, _ in read) > 1

    above = takewhile(lambda numbered: numbered[0] < header.line, filled_rows(header.grid))
    if line := next((line for line, row in above if is_row(row)), None):
        fix = f"Move it below the header, which is on line {header.line}. If it is a title, start it with #."
        sheet.refuse(line, None, f"This row would not be read. {fix}")
    for grid in () if choices.sheet else sheet.other_sheets:
        rows = ((line, row) for line, row in filled_rows(grid) if not isinstance(row, Unreadable))
        if line := next((line for line, row in rows if tuple(row) not in own and is_row(row)), None):
            alone = choices.hint(f'Or give --sheet "{header.grid.sheet}" to read that sheet alone.')
            sheet.refuse(line, None, f"This row would not be read. Move it to the table.{alone}", grid.sheet)


def _texts(grid: Grid) -> Iterator[tuple[int, dict[int, str]]]:
    """Each line's cells of text, by their place."""
    for line, row in grid.rows():
        if not isinstance(row, Unreadable):
            yield line, {at: text for at, cell in enumerate(row) if isinstance(cell, str) and (text := cell.strip())}


def _value(column: Field, parse: Callable[[Cell], Any], cell: Cell) -> tuple[Any, str | None]:
    """A cell's value, or the cause of its having none."""
    text = cells.tidy(cell).lower() if isinstance(cell, str) else None
    if text is not None and text in column.words:
        return column.words[text], None
    if text == "" or (text in cells.NO_VALUE and column.kind not in ("name", "text")):
        return None, "The cell is empty. Fill it in, or remove the row." if column.needs == "value" else None
    try:
        if column.screen and isinstance(cell, str):
            column.screen(cells.tidy(cell))
        return (column.convert(parse(cell)) if column.convert else parse(cell)), None
    except InputError as error:
        return None, str(error)
