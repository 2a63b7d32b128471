"""Cells as a `rich` table. One that is too wide is wrapped between words, and no cell is ever cut."""

import re
from collections.abc import Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

_GAP = 2
# Text in a narrower column would be a word to a line.
_NARROWEST_TEXT = 16
_SHORT_HEADING = len("snapshot_date")


def table_lines(columns: Sequence[Sequence[str]], numeric: Sequence[bool], width: int) -> list[str]:
    """Each column is its heading, and then its cells."""
    widths = _widths(columns, numeric, width - _GAP * (len(columns) - 1))
    table = Table.grid(padding=(0, _GAP))
    for most, is_number in zip(widths, numeric, strict=True):
        table.add_column(width=most, justify="right" if is_number else "left", overflow="fold")
    headings, *rows = zip(*columns, strict=True)
    table.add_row(
        *(Text(h if cell_len(h) <= most else h.replace("_", " ")) for h, most in zip(headings, widths, strict=True))
    )
    rows.insert(0, tuple("-" * most for most in widths))
    for fits, run in groupby(
        rows, lambda row: all(cell_len(cell) <= most for cell, most in zip(row, widths, strict=True))
    ):
        if fits:
            # Laying out each cell by itself takes rich a second for 3,000 rows, so these go in as one tall row.
            table.add_row(*map(_stacked, zip(*run, strict=True), widths, numeric))
        else:
            for row in run:
                table.add_row(
                    *(Text(c if cell_len(c) <= most else _spaced(c)) for c, most in zip(row, widths, strict=True))
                )
    console = Console(width=sum(widths) + _GAP * len(widths), force_terminal=False, legacy_windows=False)
    return ["".join(segment.text for segment in line).rstrip() for line in console.render_lines(table, pad=False)]


def _stacked(cells: Sequence[str], width: int, is_number: bool) -> Segments:
    return Segments([Segment(f"{cell.rjust(width) if is_number else cell}\n") for cell in cells])


def _spaced(cell: str) -> str:
    """So that a line can end within a list such as aws,gcp."""
    return re.sub(r",(?=[^\s\d])", ", ", cell)


def _widths(columns: Sequence[Sequence[str]], numeric: Sequence[bool], room: int) -> list[int]:
    """Narrow the widest column again and again: first by wrapping only long headings, and then cells too.

    Left to itself, rich would split ids and numbers.
    """
    widths = [max(1, *map(cell_len, column)) for column in columns]
    if sum(widths) <= room:
        return widths
    with_whole_cells, with_wrapped_cells = [], []
    for (heading, *cells), is_number in zip(columns, numeric, strict=True):
        least = cell_len(heading) if len(heading) <= _SHORT_HEADING else _longest_word(heading.replace("_", " "))
        whole = max([least, *map(cell_len, cells)])
        with_whole_cells.append(whole)
        wrapped = max(least, _NARROWEST_TEXT, _longest_word(_spaced(" ".join(set(cells)))))
        with_wrapped_cells.append(whole if is_number else min(whole, wrapped))
    for floors in (with_whole_cells, with_wrapped_cells):
        while sum(widths) > room and (loose := [at for at, floor in enumerate(floors) if widths[at] > floor]):
            widths[max(loose, key=widths.__getitem__)] -= 1
    return widths


def _longest_word(text: str) -> int:
    return max(map(cell_len, text.split()), default=1)
