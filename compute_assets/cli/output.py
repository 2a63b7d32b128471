"""Printing: data to stdout, everything else to stderr."""

import json
import sys
import textwrap
from collections.abc import Collection
from enum import StrEnum
from typing import TYPE_CHECKING

from compute_assets.text import cell_text, line_width, printable

if TYPE_CHECKING:
    import polars as pl


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def note(*lines: str) -> None:
    """Tell the user something that is not data."""
    print(printable("\n".join(lines)), file=sys.stderr, flush=True)


def print_rows(rows: "pl.DataFrame", form: Format, *, for_reading: "pl.DataFrame | None" = None) -> None:
    """Print rows. `for_reading` is a narrower layout of the same rows, used by the table format only."""
    if form is Format.JSON:
        print(json.dumps(rows.to_dicts(), default=str, indent=2))
    elif form is Format.CSV:
        print(_as_csv(rows), end="")
    else:
        print_table(rows if for_reading is None else for_reading)


def print_table(rows: "pl.DataFrame", *, figures: Collection[str] = ()) -> None:
    """Print aligned columns. `figures` names columns of text that are aligned as numbers are."""
    from compute_assets.cli.table import table_lines

    columns = [[cell_text(column.name), *map(cell_text, column.to_list())] for column in rows]
    numeric = [column.dtype.is_numeric() or column.name in figures for column in rows]
    print(*table_lines(columns, numeric, line_width()), sep="\n", flush=True)


def fitted(line: str, indent: int = 2) -> str:
    """A line of an answer, wrapped to the width of a table."""
    return textwrap.fill(printable(line), line_width(), subsequent_indent=" " * indent, break_on_hyphens=False)


def _as_csv(rows: "pl.DataFrame") -> str:
    """Unlike an export, a command prints the empty string as an empty cell, and floats as Python writes them."""
    import polars as pl

    from compute_assets.files import csv_text

    rows = rows.with_columns(c.cast(pl.List(pl.String)).list.join(", ") for c in rows if c.dtype == pl.List)
    # Categorical, since a minus sign in a String column would be taken for the start of a formula.
    floats = (
        pl.Series(c.name, [None if x is None else repr(x) for x in c], pl.Categorical)
        for c in rows
        if c.dtype.is_float()
    )
    return csv_text(rows.with_columns(*floats, pl.col(pl.String).replace("", None)))
