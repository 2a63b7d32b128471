"""Finding a table's header in a file, and which of its cells stands for which column."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple

from compute_assets.errors import InputError
from compute_assets.tabular.cells import Cell, Unreadable, tidy
from compute_assets.tabular.choices import Choices
from compute_assets.tabular.grids import Grid, Line
from compute_assets.tabular.words import fold, is_typo
from compute_assets.text import did_you_mean, some

_HEADER_WITHIN = 100

Kind = Literal["name", "text", "number", "gigabytes", "money", "truth", "date", "period"]


@dataclass(frozen=True)
class Field:
    """A column that is read."""

    name: str
    kind: Kind = "name"
    needs: Literal["value", "column", "nothing"] = "nothing"
    convert: Callable[[Any], Any] | None = None
    """Applied to each value that is not empty. It raises InputError with the cause."""
    aliases: tuple[str, ...] = ()
    """Headers that stand in when none has the column's own name."""
    screen: Callable[[str], None] | None = None
    """Sees a cell's text before its dashes and letters are made plain. It raises InputError with the cause."""
    words: Mapping[str, Any] = field(default_factory=dict)
    """The values of words, in lower case, that a cell may hold in place of one of its kind."""

    @property
    def spellings(self) -> list[str]:
        """The folded headers that it answers to, the best first."""
        own, *others = map(fold, (self.name, *self.aliases))
        return [own, f"{own}s", own.removesuffix("s"), *(name + end for name in others for end in ("", "s"))]


class Header(NamedTuple):
    grid: Grid
    line: int
    titles: list[str]
    places: dict[str, list[int]]
    missing: list[str]

    def title(self, place: int) -> str:
        """A column's header, or its number if it has none."""
        return "".join(self.titles[place : place + 1]) or str(place + 1)

    @property
    def others(self) -> list[str]:
        """The titles of the columns that are not read."""
        read = {place for places in self.places.values() for place in places}
        return [title for place, title in enumerate(self.titles) if place not in read and fold(title)]


def filled_rows(grid: Grid) -> Iterator[Line]:
    for line, row in grid.rows():
        if isinstance(row, Unreadable) or any(not isinstance(cell, str) or tidy(cell) for cell in row):
            yield line, row


def choose_header(name: str, grids: list[Grid], fields: Sequence[Field], choices: Choices) -> Header:
    """The first row that names every needed column, or else the one that comes nearest."""
    headers, within = [], ""
    for grid in _grids_to_search(name, grids, choices.sheet):
        rows = filled_rows(grid)
        for line, row in islice(rows, _HEADER_WITHIN):
            headers.append(header := _header(grid, line, row, fields, choices))
            if not header.missing:
                if grid.sheet is None:
                    return header
                break  # Another sheet may have such a table too.
        else:
            if next(rows, None):
                within = f" in the first {_HEADER_WITHIN} rows, which is the limit"
    needed = ", ".join(column.name for column in fields if column.needs != "nothing")
    if not headers:
        raise InputError(f"{name} is empty. It needs a header with the columns {needed}.")
    nearest = min(headers, key=lambda header: (len(header.missing), -len(header.places)))
    if not nearest.places:
        fix = f"Add a row with the columns {needed}." + choices.hint('Or name its own, as in --column zone="Site".')
        raise InputError(f"{name}, line {nearest.line}: No header was found{within}. {fix}")
    # A table that goes on under a slightly different header would be dropped in silence.
    tables = (each for each in headers if not each.missing or (len(each.places) > 1 and not choices.as_0_1_0))
    sheets = {repr(header.grid.sheet): header.line for header in tables}
    if len(sheets) > 1:
        places = some(f"{sheet} (line {line})" for sheet, line in sheets.items())
        fix = "Keep one, or join them under one header." + choices.hint("--sheet NAME reads one alone.")
        raise InputError(f"{name} has such a table on several sheets: {places}. {fix}")
    return nearest


def header_faults(header: Header, fields: Sequence[Field], choices: Choices) -> Iterator[tuple[str, str]]:
    """The column and the cause of each fault."""
    titles, ignored = set(map(fold, header.titles)), set(map(fold, choices.ignored))
    for title in (*choices.columns.values(), *choices.ignored):
        if fold(title) not in titles:
            yield title, f"The header lacks this column. It has {some(filter(None, header.titles), 20)}."
    known = {spelling for column in fields for spelling in column.spellings}
    others = [title for title in header.others if fold(title) not in known | ignored]
    for column in fields:
        own_header = f'--column {column.name}="HEADER"'
        if len(header.places.get(column.name, ())) > 1:
            yield column.name, "The header has this column twice. Remove or rename one."
        elif column.name in header.places or column.name in choices.columns:
            continue
        elif column.name in header.missing:
            near = did_you_mean(column.name, others, "Is it")
            fix = "Add it, or rename one." + choices.hint(f"Or give {own_header}.")
            yield column.name, f"The header lacks this column.{near} {fix}"
        else:
            # A mistyped column, ignored as an extra one, would lose its values in silence.
            for title in (title for title in others if is_typo(fold(title), fold(column.name))):
                fix = f"Did you mean {column.name}? Rename it to that, or to something quite different."
                fix += choices.hint(f'Or give --column {column.name}="{title}" or --ignore-column "{title}".')
                yield title, f"No such column is read. {fix}"


def _grids_to_search(name: str, grids: list[Grid], wanted: str | None) -> list[Grid]:
    if wanted is None:
        return [grid for grid in grids if not grid.hidden]
    sheets = {tidy(grid.sheet).casefold(): grid for grid in grids if grid.sheet is not None}
    if not sheets:
        raise InputError(f"{name} is not a workbook, so it has no sheets. Leave --sheet out.")
    if tidy(wanted).casefold() not in sheets:
        raise InputError(f"{name} has no sheet {wanted!r}. It has {some(repr(grid.sheet) for grid in grids)}.")
    return [sheets[tidy(wanted).casefold()]]


def _header(
    grid: Grid, line: int, row: Sequence[Cell] | Unreadable, fields: Sequence[Field], choices: Choices
) -> Header:
    titles = [] if isinstance(row, Unreadable) else [tidy(cell) if isinstance(cell, str) else "" for cell in row]
    free: dict[str, list[int]] = {}
    for place, title in enumerate(titles):
        free.setdefault(fold(title), []).append(place)
    for title in ("", *choices.ignored):
        free.pop(fold(title), None)
    # A header serves one column: first those that the user named, then the others in their order.
    places = {name: free.pop(fold(title)) for name, title in choices.columns.items() if fold(title) in free}
    for column in (column for column in fields if column.name not in choices.columns):
        if spelling := next((spelling for spelling in column.spellings if spelling in free), None):
            places[column.name] = free.pop(spelling)
    missing = [column.name for column in fields if column.needs != "nothing" and column.name not in places]
    return Header(grid, line, titles, places, missing)
