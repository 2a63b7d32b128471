"""The rows below a header, as cells: which are rows at all, which are marked, and which have slipped."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

from compute_assets.tabular.cells import Cell, Unreadable
from compute_assets.tabular.choices import Choices
from compute_assets.tabular.grids import Line
from compute_assets.tabular.header import Header, filled_rows
from compute_assets.tabular.words import fold

_MARKDOWN_RULE = re.compile(r"\s*(:?-+:?)?\s*")
_MARKDOWN_STYLE = re.compile(r"^\s*(\*\*|`)(.+)\1\s*$")
# Text that was opened in the wrong encoding, here or earlier, as in ZÃ¼rich. No word has four such letters in a row.
_GARBLED = re.compile("[\xc2-\xc5][\xa1-\xbf]|\xe2\u20ac|[\xa1-\xff]{4}")
_DITTO = "A lone quote mark, such as a ditto mark, joins this cell to later ones. Write each value out."
_MARKDOWN_STRUCK = re.compile(r"~~(.+?)~~")

Refuse = Callable[[int, str | None, str], None]
"""Takes a fault's line, column and cause."""


def marked_lines(header: Header, places: Collection[int]) -> tuple[set[int], set[int]]:
    """The lines that are hidden, and those with struck-through text in a column that is read."""
    grid = header.grid
    struck = {line for line, marked in grid.struck.items() if marked.intersection(places)}
    if grid.delimiter == "|":
        rows = ((line, row) for line, row in grid.rows() if not isinstance(row, Unreadable))
        struck = {line for line, row in rows if any(_MARKDOWN_STRUCK.search(str(row[at : at + 1])) for at in places)}
    return {line for line in grid.hidden_lines if line > header.line}, {line for line in struck if line > header.line}


def distinct_rows(
    header: Header, places: Sequence[int], skipped: Collection[int], choices: Choices, refuse: Refuse
) -> tuple[dict[tuple[Cell, ...], int], dict[int, int]]:
    """The cells that are read from each row, with the first line that has them. And for each line, that first one."""
    lines: dict[tuple[Cell, ...], int] = {}
    first_lines: dict[int, int] = {}
    widths: dict[int, list[int]] = {}
    width, first_title, delimiter = len(header.titles), fold(header.titles[places[0]]), header.grid.delimiter
    folded = cache(fold)
    for line, row in _rows_below(header):
        if line in skipped:
            continue
        if isinstance(row, Unreadable):
            refuse(line, None, row.cause)
            break
        if delimiter and not choices.as_0_1_0 and (place := _ditto_place(row, delimiter)) is not None:
            refuse(line, header.title(place), _DITTO)
            break
        picked = tuple([row[place] if place < len(row) else "" for place in places])
        if delimiter == "|" and "struck" in choices.keep:
            picked = tuple(_MARKDOWN_STRUCK.sub(r"\1", str(cell)) for cell in picked)
        repeats_header = isinstance(picked[0], str) and folded(picked[0]) == first_title
        if repeats_header and all(fold(str(row[at])) == fold(header.titles[at]) for at in places if at < len(row)):
            continue
        if str(row[0]).startswith(("#", "```")) and not any(row[1:]):
            continue
        if picked not in lines and not choices.encoding and (garbled := _GARBLED.search(str(picked))):
            fix = "Type it again, or save the file as UTF-8." + choices.hint(
                "Or name its encoding, as in --encoding gbk."
            )
            refuse(line, None, f"{garbled[0]!r} looks like text in another encoding. {fix}")
        if delimiter and any(row[width:]):
            refuse(line, None, _too_wide(len(row), width, delimiter))
        else:
            widths.setdefault(len(row), []).append(line)
        first_lines[line] = lines.setdefault(picked, line)
    if delimiter and len(widths) > 1:
        _check_widths(header, widths, refuse)
    return lines, first_lines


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


def _check_widths(header: Header, widths: dict[int, list[int]], refuse: Refuse) -> None:
    """Rows may all end in a delimiter, or leave off empty cells. One that stands out has slipped, or was cut off."""
    width, shortest = len(header.titles), min(widths)
    for count, lines in widths.items():
        if count > max(width, shortest):
            refuse(lines[0], None, _too_wide(count, width, header.grid.delimiter))
    last = max(lines[-1] for lines in widths.values())
    if header.grid.ends_abruptly and widths[shortest] == [last] and len(widths) == 2 and shortest < width:
        refuse(last, None, "The file ends in the middle of this row. Complete it, or save the file again.")


def _too_wide(count: int, width: int, delimiter: str | None) -> str:
    return f"The row has {count} cells and the header {width}. Put quote marks around a cell that holds {delimiter!r}."
