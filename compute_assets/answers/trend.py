"""`trend`: how the figures have moved, and why."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated, Unpack

import polars as pl

from compute_assets import clock
from compute_assets.answers.answer import Answer, Block, Table
from compute_assets.answers.credits import credits_of
from compute_assets.answers.first_seen import known_by_region
from compute_assets.answers.many_days import Span, providers_seen, select_up_to
from compute_assets.answers.named_chips import named_chips
from compute_assets.answers.notes import LIMITS, seeds_note
from compute_assets.answers.options import First, Force, Last, Names, Option
from compute_assets.answers.question import question
from compute_assets.answers.trend_rows import trend_rows
from compute_assets.errors import NoSnapshotError
from compute_assets.marts.days import resolve_days
from compute_assets.marts.opening import connect
from compute_assets.marts.selection import Selection
from compute_assets.text import plural, some

_HEADINGS = {"total_zones": "zones", "ai_zones": "ai_zones", "tier_1_zones": "tier_1", "tier_1_countries": "countries"}
_CAUSES = {
    "provider": "from what providers offer",
    "coverage": "from what was observed",
    "source": "with a change of source",
    "classification": "from the seeds or rules",
}
_LIKE_FOR_LIKE = "only the regions known on both the first day with a figure and the last day."


@question
def trend(
    *,
    start: First = None,
    end: Last = None,
    chip: Annotated[Names, Option("Only zones that offer this chip, in any variant. Repeatable.", "NAME")] = None,
    plot: Annotated[str | Path | None, Option("Also draw it, as .png, .svg or .pdf.", "FILE")] = None,
    force: Force = False,
    **scope: Unpack[Span],
) -> Iterator[Answer]:
    """One row per snapshot from `start` to `end`: zones and Tier 1 countries, in all and like for like.

    The change in `tier_1_zones` since the first day is split by cause. Counts are null where no zone is known.
    """
    first, last = (None if day is None else clock.parse_day(day) for day in (start, end))
    if last and not scope.get("snapshot"):
        with connect(scope.get("store")) as con:
            last = resolve_days(con, first, last)[-1]
    clock.check_range(first, last)
    with select_up_to(last, scope) as (selection, cited):
        yield answer(selection, first, chip, plot, cited, force=force)


def answer(
    selection: Selection,
    first: date | None = None,
    chip: Names = None,
    plot: str | Path | None = None,
    cited: str | None = None,
    *,
    force: bool = False,
) -> Answer:
    # A first day after the selection's is a range with no snapshot, and not one to swap.
    days = resolve_days(selection.con, first, None if first and first > selection.day else selection.day)
    chips, cited = named_chips(selection, chip), cited or selection.full_id
    rows, scope = trend_rows(selection, days[0], chips.models or None), _scope(selection, chips.subject)
    if rows["total_zones"].is_null().all():
        raise NoSnapshotError(
            f"No zones{scope} are known from {days[0]} to {days[-1]}. That does not show that there are none.",
            " ".join(known_by_region(selection, chips.models))
            or "`compute-assets snapshots` lists each day's providers.",
        )
    coverage = providers_seen(selection, days[0])
    notes, definitions = [*_notes(days, cited, coverage), *seeds_note(selection)], _definitions(selection)
    found = Answer(
        rows=rows,
        id=cited,
        headline=[_headline(selection, rows, scope, by_chip=bool(chips.models))],
        layout=lambda: _layout(selection, rows),
        remarks=chips.notes,
        notes=lambda: notes,
        full_notes=lambda: [*notes, *definitions, LIMITS],
        credits=lambda: credits_of(coverage.filter("seen")),
    )
    if plot is None:
        return found
    sources = f"Computed with compute-assets by the OECD.AI method. Data: {' '.join(found.credits())}"
    caption = [" ".join(definitions), " ".join(notes), sources]
    path = _write_chart(selection, rows, scope, caption, plot, by_chip=bool(chips.models), force=force)
    return replace(found, remarks=[*found.remarks, f"Wrote the chart to {path}"])


def _scope(selection: Selection, chips: str) -> str:
    """The chips, places and providers chosen, in words that follow "zones"."""
    places = [*selection.groups, *(selection.countries or ())]
    chosen = {"that offer": chips, "in": ", ".join(places), "of": ", ".join(selection.providers or ())}
    return "".join(f" {words} {names}" for words, names in chosen.items() if names)


def _headline(selection: Selection, rows: pl.DataFrame, scope: str, *, by_chip: bool) -> str:
    column, subject = ("total_zones", "Zones") if by_chip else ("tier_1_zones", "Tier 1 zones")
    known = rows.drop_nulls(column)
    start, end = known.row(0, named=True), known.row(-1, named=True)
    said = f"{subject}{scope}: {start[column]} on {start['snapshot_date']}"
    if known.height == 1:
        fix = "a day's own id names one" if selection.one_day else "`compute-assets backfill` adds earlier days"
        return f"{said}. A trend needs two snapshots: {fix}."
    said += f", {end[column]} on {end['snapshot_date']}."
    changes = {words: end[f"{cause}_change"] - start[f"{cause}_change"] for cause, words in _CAUSES.items()}
    parts = [f"{change:+} {words}" for words, change in changes.items() if change]
    # Only the change in Tier 1 zones is split by cause.
    if known[column].equals(known["tier_1_zones"]):
        return f"{said} That is {', '.join(parts)}." if parts else said
    if known["break"][1:].is_not_null().any():
        return f"{said} Not all of that is the providers' doing: see break."
    return said


def _layout(selection: Selection, rows: pl.DataFrame) -> Iterator[Block]:
    """A cause that explains nothing gets no column."""

    def with_like_for_like(column: str) -> pl.Expr:
        return pl.format("{} ({})", column, pl.col(f"like_for_like_{column}").cast(pl.String).fill_null("-"))

    def signed(column: str) -> pl.Expr:
        return pl.when(pl.col(column) > 0).then(pl.format("+{}", column)).otherwise(pl.col(column).cast(pl.String))

    table = rows.select(
        "snapshot_date",
        *(with_like_for_like(column).alias(heading) for column, heading in _HEADINGS.items()),
        signed("tier_1_change").alias("change"),
        *(signed(f"{cause}_change").alias(cause) for cause in _CAUSES if (rows[f"{cause}_change"] != 0).any()),
        pl.col("break").fill_null(""),
    )
    yield from (Table(table, table.columns[1:-1]), "")
    yield f"{_basis(selection)}. In brackets, like for like: {_LIKE_FOR_LIKE}"
    yield "countries: those with a Tier 1 zone. change: in tier_1 since the first day, then split by cause."


def _notes(days: list[date], cited: str, coverage: pl.DataFrame) -> list[str]:
    """The snapshots, who was observed, and who was not."""
    span = days[0] if len(days) == 1 else f"{days[0]} to {days[-1]}"
    last_seen = dict(coverage.filter("seen").group_by("provider").agg(pl.max("last_seen")).sort("provider").rows())
    observed = [name if day == days[-1] else f"{name} (until {day})" for name, day in last_seen.items()]
    unseen = sorted(set(coverage["provider"]) - set(last_seen))
    return [
        f"{plural(len(days), 'snapshot')}, {span} ({cited}): where chips are on offer, not how many are installed.",
        f"Observed: {some(observed) or 'none'}.",
        *([f"Never observed: {some(unseen)}."] if unseen else []),
    ]


def _basis(selection: Selection) -> str:
    return "Last known" if selection.last_known else "As observed"


def _definitions(selection: Selection) -> list[str]:
    carried = f"each region from its newest observation, at most {plural(selection.max_age, 'day')} before"
    return [
        f"{_basis(selection)}: {carried if selection.last_known else 'only what each day itself observed'}.",
        f"Like for like: {_LIKE_FOR_LIKE}",
        "Break: a figure moved for a reason other than the providers, such as a cloud coming into sight.",
    ]


def _write_chart(
    selection: Selection,
    rows: pl.DataFrame,
    scope: str,
    caption: list[str],
    file: str | Path,
    *,
    by_chip: bool,
    force: bool,
) -> Path:
    from compute_assets.charts.line_chart import LineChart, write_line_chart

    measures = {"tier_1_zones": "Zones with a Tier 1 chip", "tier_1_countries": "Countries with such a zone"}
    title = f"Zones{scope or ' in the public cloud'} that can train large models"
    if by_chip:
        measures, title = {"total_zones": "Zones"}, f"Zones{scope}"
    elif (rows["tier_1_countries"].fill_null(0) <= 1).all():
        measures = {"tier_1_zones": measures["tier_1_zones"], "ai_zones": "Zones with a chip of Tier 1, 2 or 3"}
    panels = {
        heading: {_basis(selection): rows[name].to_list(), "Like for like": rows[f"like_for_like_{name}"].to_list()}
        for name, heading in measures.items()
    }
    breaks = rows.drop_nulls("break")["snapshot_date"].to_list()
    return write_line_chart(
        LineChart(title, rows["snapshot_date"].to_list(), panels, caption, breaks), file, force=force
    )
