"""`prices --trend`: its words, its table and its chart."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import polars as pl

from compute_assets.answers.answer import Answer, Block, Table
from compute_assets.answers.credits import credits_of
from compute_assets.answers.price_rows import PRICE_LIMITS, currency_notes
from compute_assets.answers.price_trend import LINE, price_trend, priced_days
from compute_assets.answers.prices.asked import FIGURES, LOWEST_AND_MEDIAN, WAY, Asked, in_an_archive
from compute_assets.charts.line_chart import LineChart, write_line_chart
from compute_assets.errors import InputError
from compute_assets.marts.days import resolve_days
from compute_assets.marts.selection import Selection
from compute_assets.planning.money import money
from compute_assets.text import date_span, percent, plural

_MOST_IN_WORDS, _MOST_DRAWN = 10, 8
_SOURCES = {
    "azure_archive_prices": "SKU Locator",
    "skypilot_prices": "SkyPilot",
    "google_prices": "Cyclenerd",
    "file": "import",
}


def trend_answer(
    selection: Selection, asked: Asked, first: date | None, last: date | None, plot: str | Path | None
) -> Answer:
    if selection.one_day:
        raise InputError("That id names one day, and --trend reads many. Give the id that --trend printed.")
    days, chips = resolve_days(selection.con, first, last), asked.chips
    offers = priced_days(selection, days, chips.models, chips.filter, asked.provisioning, asked.rates)
    rows, remarks = price_trend(offers), list(chips.notes)
    gaps = []
    if offers.is_empty():
        fix = " `compute-assets backfill` pulls past prices." if in_an_archive(selection.providers) else ""
        gaps = [f"No {asked.subject} is known from {days[0]} to {days[-1]}.{fix}"]
    lines, credits = rows.partition_by(LINE, maintain_order=True), credits_of(offers, "prices")
    caveats = currency_notes(offers, asked.rates)
    notes = [f"{plural(len(days), 'snapshot')}, {date_span(days[0], days[-1])} ({selection.full_id}).", PRICE_LIMITS]
    if plot is not None:
        if not 0 < len(lines) <= _MOST_DRAWN:
            many = f"That is {len(lines)} lines, and a chart has room for {_MOST_DRAWN}. Name a chip."
            raise InputError(many if lines else gaps[0])
        caption = [" ".join(notes), *caveats, *gaps, *credits]
        remarks.append(f"Wrote the chart to {write_line_chart(_chart(rows, caption), plot)}")
    return Answer(
        rows=rows,
        id=selection.full_id,
        headline=[*map(_movement, lines)] if len(lines) <= _MOST_IN_WORDS else [],
        layout=lambda: _layout(rows, asked.every_row) if lines else [],
        gaps=gaps,
        caveats=caveats,
        remarks=remarks,
        notes=lambda: notes,
        full_notes=lambda: notes,
        credits=lambda: credits,
    )


def _movement(line: pl.DataFrame) -> str:
    start, end = line.row(0, named=True), line.row(-1, named=True)
    first, last = (
        f"{money(row['median_price_per_chip_hour'], row['currency'])} on {row['snapshot_date']}" for row in (start, end)
    )
    if line.height == 1:
        return f"{_label(line)}: a median of {last}, its only day with a price."
    caution = " The source changed in between." if line["source_changed"].any() else ""
    over = plural(end["offering_count"], "offering")
    return f"{_label(line)}: {_signed(end['median_change'])}, from a median of {first} to {last}, over {over}.{caution}"


def _label(line: pl.DataFrame) -> str:
    label = f"{line['accelerator_model'][0]} at {line['provider'][0]}, {line['provisioning'][0].replace('_', ' ')}"
    return f"{label} (indicative)" if line["is_indicative"].any() else label


def _signed(share: float) -> str:
    return f"+{percent(share, 1)}" if share > 0 else percent(share, 1)


def _layout(rows: pl.DataFrame, every_row: bool) -> Iterator[Block]:
    median = pl.col("median_price_per_chip_hour")
    moved = (median != median.shift()).over(LINE).fill_null(True) | pl.col("source_changed")
    shown = rows if every_row else rows.filter(moved | (pl.col("snapshot_date") == pl.max("snapshot_date").over(LINE)))
    source = pl.col("source").str.replace_many(_SOURCES).str.replace_all(r"\w+_prices|api", "its own list")
    table = shown.select(
        pl.col("accelerator_model").alias("chip"),
        "provider",
        WAY,
        "snapshot_date",
        pl.col("offering_count").alias("offerings"),
        *LOWEST_AND_MEDIAN,
        "currency",
        pl.col("median_change").map_elements(_signed, pl.String).alias("change"),
        pl.when("source_changed").then(source + " (new source)").otherwise(source).alias("source"),
    )
    cut = " Days that repeat the one before are left out: --all shows them." if shown.height < rows.height else ""
    yield from (Table(table, FIGURES), "", f"For one chip and one hour, on the same offerings throughout.{cut}")


def _chart(rows: pl.DataFrame, caption: list[str]) -> LineChart:
    """One panel for each currency."""
    days = rows["snapshot_date"].unique().sort().to_list()
    panels: dict[str, dict[str, list[float | None]]] = {}
    for line in rows.partition_by(LINE, maintain_order=True):
        medians = dict(line.select("snapshot_date", "median_price_per_chip_hour").rows())
        panels.setdefault(f"Median, in {line['currency'][0]}", {})[_label(line)] = [medians.get(day) for day in days]
    method = "Each line follows the same offerings throughout. Break: the source of its prices changed."
    breaks = rows.filter("source_changed")["snapshot_date"].unique().sort().to_list()
    return LineChart("The price of one chip for an hour", days, panels, [method, *caption], breaks)
