"""`compare`: what changed between two days, and why. The figures come from the macros in marts.duckdb."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Annotated, Literal, Unpack, get_args

import polars as pl

from compute_assets import clock
from compute_assets.answers.answer import Answer, Table, answer_from
from compute_assets.answers.credits import credits_of
from compute_assets.answers.many_days import Span, from_macro, providers_seen, select_up_to
from compute_assets.answers.notes import NOTE_WIDTH, provider_dates, seeds_note
from compute_assets.answers.options import Option
from compute_assets.answers.question import question
from compute_assets.errors import InputError
from compute_assets.marts.days import resolve_day
from compute_assets.marts.selection import Selection
from compute_assets.text import percent, plural, some

By = Literal["zone", "country", "gpu"]

CAUSES = {
    "provider": "the same source shows a different offer",
    "coverage": "it is known on only one of the days",
    "source": "the source changed, and ids or lists may differ",
    "classification": "the seeds or rules differ, and may account for it",
}
_LIKE_FOR_LIKE = "Like-for-like figures cover only the regions known on both days from the same source."
_DATES = ("observed_before", "observed_after")


@question
def compare(
    before: Annotated[date | str, Option("The earlier day, as YYYY-MM-DD.", "D1", argument=True)],
    after: Annotated[date | str, Option("The later day.", "D2", argument=True)],
    *,
    by: Annotated[By, Option("What a row is about.")] = "zone",
    **scope: Unpack[Span],
) -> Iterator[Answer]:
    """What differs between two days, with its cause: a row per zone, per country and tier, or per country and chip."""
    if by not in get_args(By):
        raise InputError(f"Cannot compare by {by!r}. Choose one of {', '.join(get_args(By))}.")
    days = clock.parse_day(before), clock.parse_day(after)
    clock.check_day(max(days))
    with select_up_to(max(days), scope) as (selection, cited):
        _require(selection, days)
        yield answer(Comparison(days[0], selection, days[1]), by, cited)


@dataclass(frozen=True)
class Comparison:
    """From the day `before` to the day `after`, which by default is the selection's. No later day is read."""

    before: date
    selection: Selection
    after: date | None = None

    @property
    def days(self) -> tuple[date, date]:
        return self.before, self.after or self.selection.day

    def by_zone(self) -> pl.DataFrame:
        return self.rows("zone")

    def rows(self, by: By) -> pl.DataFrame:
        rows = self._read({"zone": "compare_zones", "country": "compare_countries", "gpu": "compare_gpus"}[by])
        return rows if self.selection.last_known else rows.drop(_DATES)

    @cached_property
    def sides(self) -> pl.DataFrame:
        """A row per zone and day on which it is counted. `renewed`: the two days have different observations of it."""
        return self._read("zone_sides")

    def _read(self, macro: str) -> pl.DataFrame:
        chosen, (d1, d2) = self.selection, self.days
        known = {"last_known": chosen.last_known, "max_age": chosen.max_age, "until": chosen.day}
        rows = from_macro(chosen, macro, d1=d1, d2=d2, providers=chosen.providers, **known)
        if chosen.places is None:
            return rows
        # A zone that the seeds moved is a change in both of its countries.
        return rows.filter(pl.any_horizontal(pl.col("^country(_before)?$").is_in(chosen.places)))


def answer(comparison: Comparison, by: By = "zone", cited: str | None = None) -> Answer:
    selection, rows = comparison.selection, comparison.rows(by)
    layout, cited = {"zone": _zones, "country": _countries, "gpu": _gpus}[by], cited or selection.full_id
    coverage = providers_seen(selection, min(comparison.days))
    dates = list(dict.fromkeys(_dates(comparison, coverage, is_after) for is_after in (False, True)))
    meaning = [] if by == "zone" else [_LIKE_FOR_LIKE]
    unobserved = sorted(set(selection.places or ()) - set(comparison.sides["country"]))
    headline = _causes(comparison)
    found = answer_from(
        selection,
        rows,
        headline=headline,
        layout=lambda: [Table(layout(rows)), *meaning],
        gaps=[f"No zone is known in {some(unobserved)} on either day."] if unobserved else [],
        caveats=list(_cautions(comparison)),
        beside_rows=[*headline, *meaning],
        details=dates,
        credits=lambda: credits_of(coverage.filter("seen")),
        beyond_the_day=True,
    )
    name = f"As of {selection.day} ({cited}): where chips are on offer, not how many are installed."
    return replace(found, id=cited, notes=lambda: [name, *dates, *seeds_note(selection)])


def _require(selection: Selection, days: tuple[date, date]) -> None:
    for day in days:
        if day > selection.day or (selection.one_day and day != selection.day):
            raise InputError(f"That id does not name {day}. Give the id that `compare` printed, or drop --snapshot.")
        resolve_day(selection.con, day, selection.max_age if selection.last_known else None)


def _causes(comparison: Comparison) -> list[str]:
    """How many zones each cause accounts for."""
    causes = comparison.sides.unique(["provider", "zone_id"])["cause"].drop_nulls().to_list()
    before, after = comparison.days
    return [
        f"From {before} to {after}: {plural(len(causes), 'zone differs', 'zones differ')}.",
        *(f"  {causes.count(cause)} {cause}: {meaning}." for cause, meaning in CAUSES.items() if cause in causes),
    ]


def _cautions(comparison: Comparison) -> Iterator[str]:
    """What could mislead."""
    (before, after), sides = comparison.days, comparison.sides
    if not sides["like_for_like"].any():
        yield "No region is known on both days from the same source, so nothing is like for like."
    unchanged = sides.filter((~pl.col("renewed") & pl.col("cause").is_null()).all().over("provider"))["provider"]
    if before != after and unchanged.len():
        yield f"Both days have the same data of {some(unchanged.unique().sort())}, so no change there could show."
    if before > after:
        yield f"The dates are reversed: `before` is {before}, the later day. Swap them to look forward."
    if sides["seeds_changed"].any():
        yield (
            "The two days were published with different seeds or rules. Where those differ on a zone's chips, its "
            "change is not put down to the provider. `compute-assets rebuild` puts both under the current ones."
        )


def _dates(comparison: Comparison, coverage: pl.DataFrame, is_after: bool) -> str:
    """Of one day's data, by provider."""
    side = comparison.sides.filter(is_after=is_after)
    unseen = sorted({*coverage["provider"], *(comparison.selection.providers or ())} - set(side["provider"]))
    basis = "Last known" if comparison.selection.last_known else "Observed"
    when = f"{basis} on {comparison.days[is_after]}: "
    missing = f". Missing: {some(unseen, 7)}." if unseen else "."
    return when + provider_dates(side, NOTE_WIDTH - len(when + missing)) + missing


def _zones(rows: pl.DataFrame) -> pl.DataFrame:
    chips = pl.concat_list(
        pl.col("accelerators_added").list.eval("+" + pl.element()),
        pl.col("accelerators_removed").list.eval("-" + pl.element()),
    )
    mixed = pl.when("both_changed").then(pl.lit("offer and seeds both changed"))
    detail = pl.concat_str("detail", mixed, separator="; ", ignore_nulls=True)
    # A zone that one day did not observe has neither gained nor lost its chips.
    chips = pl.when(pl.col("cause") != "coverage").then(chips.list.join(", ")).otherwise(pl.lit(""))
    tiers = pl.col("tier_before").alias("before"), pl.col("tier_after").alias("after")
    return rows.select("provider", "zone_id", "country", *tiers, "cause", detail, accelerators=chips)


def _countries(rows: pl.DataFrame) -> pl.DataFrame:
    """Tiers that are empty on both days are left out."""
    rows = rows.filter(pl.sum_horizontal("zones_before", "zones_after") > 0)
    cells = {}
    for prefix, change in (("", "share_change"), ("like_for_like_", "like_for_like_change")):
        for when in ("before", "after"):
            side = rows.select(f"{prefix}{name}_{when}" for name in ("zones", "total", "share")).rows()
            cells[prefix + when] = [
                f"{zones}/{total} ({percent(share)})" if total else None for zones, total, share in side
            ]
        cells[f"{prefix}change"] = [None if share is None else _points(share) for share in rows[change]]
    return rows.select("country", "country_name", "tier").hstack(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)))


def _gpus(rows: pl.DataFrame) -> pl.DataFrame:
    names = {"zones_before": "before", "zones_after": "after", "zone_change": "change"}
    names |= {f"{cause}_change": cause for cause in ("like_for_like", *CAUSES)}
    unknown = pl.col("zones_before").is_null() | pl.col("zones_after").is_null()
    # Where a day did not observe the chip, the difference is no change: the causes say what it is.
    return rows.drop(_DATES, strict=False).with_columns(pl.when(~unknown).then("zone_change")).rename(names)


def _points(change: float) -> str:
    size = percent(abs(change), 1, " pp")
    return size if size == "0.0 pp" else f"{'+' if change > 0 else '-'}{size}"
