"""What every question gives: rows, what must be said beside them, and how they are laid out for reading."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from compute_assets.answers import notes
from compute_assets.answers.credits import Credits, selection_credits
from compute_assets.marts.selection import Selection
from compute_assets.reference.countries import iso3
from compute_assets.text import date_span


class Table(NamedTuple):
    rows: pl.DataFrame
    figures: Collection[str] = ()
    """Columns of text that are aligned as numbers are."""


class Line(NamedTuple):
    text: str
    indent: int
    """Of the lines that it wraps onto. A plain string has 2."""


Block = Table | Line | str
Layout = Callable[[], Iterable[Block]]


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The fields that are functions are called only if they are needed, and while the selection is open."""

    rows: pl.DataFrame
    id: str | None = None
    """The id to cite. None if no store was read."""
    headline: Sequence[str] = ()
    """The answer in words. It stands above the table."""
    layout: Layout | None = None
    """The tables and lines to read in a terminal. Default: the rows as they are."""
    gaps: Sequence[str] = ()
    """What was asked about, but not observed. They stand under a table, are notes beside CSV, and warn in Python."""
    caveats: Sequence[str] = ()
    """What else the rows cannot be read without. They are shown as gaps are, but do not warn."""
    beside_rows: Sequence[str] = ()
    """What the layout shows and the rows lack. These are notes beside CSV and JSON, and in Python."""
    remarks: Sequence[str] = ()
    """Notes on the call and not on the figures, such as how a name was read, or where a chart was written."""
    notes: Callable[[], Sequence[str]] = tuple
    """A few short lines."""
    full_notes: Callable[[], Sequence[str]] = tuple
    """With --verbose, these and the credits take the place of `notes`."""
    credits: Callable[[], Credits] = Credits

    @property
    def data(self) -> pl.DataFrame:
        """What CSV, JSON and Python give: the rows, and last the ISO-3 code of their country."""
        return self.rows.with_columns(iso3()) if "country" in self.rows else self.rows


def answer_from(
    selection: Selection,
    rows: pl.DataFrame,
    *,
    headline: Sequence[str] = (),
    layout: Layout | None = None,
    gaps: Sequence[str] = (),
    caveats: Sequence[str] = (),
    beside_rows: Sequence[str] = (),
    remarks: Sequence[str] = (),
    details: Sequence[str] = (),
    credits: Callable[[], Credits] = Credits,
    beyond_the_day: bool = False,
) -> Answer:
    """An answer with the selection's id, notes and credits, to which `details` and `credits` are added.

    One that goes `beyond_the_day` reads the context or other days, which a day's own id does not name.
    """
    cited = selection.full_id if beyond_the_day else selection.id
    return Answer(
        rows=rows,
        id=cited,
        headline=headline,
        layout=layout,
        gaps=gaps,
        caveats=caveats,
        beside_rows=beside_rows,
        remarks=remarks,
        notes=lambda: notes.short_notes(selection, cited, every_day=beyond_the_day),
        full_notes=lambda: [*notes.full_notes(selection, cited, every_day=beyond_the_day), *details],
        credits=lambda: selection_credits(selection) + credits(),
    )


def dated(rows: pl.DataFrame) -> pl.DataFrame:
    """For reading last-known counts: the dates of the oldest and the newest data in one column."""
    if "observed_from" not in rows.columns:
        return rows
    spans = [first and date_span(first, last) for first, last in rows["observed_from", "observed_to"].rows()]
    return rows.drop("^observed_(on|from|to)$").with_columns(observed=pl.Series(spans, dtype=pl.String))
