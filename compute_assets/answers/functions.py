"""`shares`, `gpus`, `rank` and `zones` as public functions. Add to their signatures and columns, but change nothing.

What a command prints as notes is logged to `compute_assets` at INFO. A place that was not observed gives a warning.
"""

import datetime
import logging
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from compute_assets.answers import first_seen as firsts
from compute_assets.answers import indicators
from compute_assets.answers import rank as ranks
from compute_assets.answers import zones as zone_rows
from compute_assets.answers.named_chips import named_chips
from compute_assets.answers.notes import full_notes
from compute_assets.answers.regional_credits import credit_lines
from compute_assets.clock import parse_day
from compute_assets.marts.regional import offers, regional_chips
from compute_assets.marts.selection import Selection, select
from compute_assets.marts.unknowns import none_found, places_without_zones
from compute_assets.planning.arguments import listed
from compute_assets.settings import Settings
from compute_assets.text import some
from compute_assets.transforms.tiers import ZONE
from compute_assets.vocabulary import UNIDENTIFIED

if TYPE_CHECKING:
    from compute_assets.planning.lineup import Lineup

Names = str | Iterable[str] | None


def shares(
    *,
    country: Names = None,
    group: Names = None,
    provider: Names = None,
    method_only: bool = False,
    date: datetime.date | str | None = None,
    snapshot: str | None = None,
    last_known: bool = False,
    max_age: int | None = None,
    store: str | Path | None = None,
) -> pl.DataFrame:
    """One row per country and tier: the share of the country's zones in that tier. A group is one more country.

    `last_known` takes each region from its newest observation, at most `max_age` days old, and adds the dates.
    """
    with _select(country, group, provider, method_only, date, snapshot, last_known, max_age, store) as selection:
        return _rows(selection, Answer(indicators.shares(selection), _unobserved(selection)))


def gpus(
    chip: Names = None,
    *,
    first_seen: bool = False,
    country: Names = None,
    group: Names = None,
    provider: Names = None,
    method_only: bool = False,
    date: datetime.date | str | None = None,
    snapshot: str | None = None,
    last_known: bool = False,
    max_age: int | None = None,
    store: str | Path | None = None,
) -> pl.DataFrame:
    """One row per accelerator model: the zones and countries that offer it.

    With `first_seen`, one row per model and country: the first snapshot that shows it there, and `lag_days` behind the
    first country. Where `is_bound`, it may have come at any earlier time.
    """
    with _select(country, group, provider, method_only, date, snapshot, last_known, max_age, store) as selection:
        return _rows(selection, gpus_answer(selection, listed(chip), first_seen))


def rank(
    by: str = "tier_1_zones",
    *,
    country: Names = None,
    group: Names = None,
    provider: Names = None,
    method_only: bool = False,
    date: datetime.date | str | None = None,
    snapshot: str | None = None,
    last_known: bool = False,
    max_age: int | None = None,
    store: str | Path | None = None,
) -> pl.DataFrame:
    """One row per country, in the order of `by`: tier_1_zones, ai_zones, total_zones or tier_1_share.

    Equal figures share a `rank`, and `bound` marks a figure that is only a bound. A country that was not observed has
    neither a rank nor a figure. `total` is the figure of all the rows together.

    With the context published, `by` can also be h100_equivalents, tier_1_zones_per_capita or grid_carbon. These rest on
    other people's estimates, and add a `unit` and the columns behind each figure.
    """
    by = ranks.measure_name(by)
    with _select(country, group, provider, method_only, date, snapshot, last_known, max_age, store) as selection:
        rows = ranks.rank(selection, by)
        for note in ranks.estimate_notes(selection, by):
            logging.getLogger("compute_assets").info(note)
        return _rows(selection, Answer(rows, []))


def zones(
    chip: Names = None,
    *,
    tier: int | str | Iterable[int | str] | None = None,
    country: Names = None,
    group: Names = None,
    provider: Names = None,
    method_only: bool = False,
    date: datetime.date | str | None = None,
    snapshot: str | None = None,
    last_known: bool = False,
    max_age: int | None = None,
    store: str | Path | None = None,
) -> pl.DataFrame:
    """One row per counted zone that offers a `chip` and is in a `tier`, with all its `accelerators`.

    `limited` has those that are only restricted or sold out.
    """
    with _select(country, group, provider, method_only, date, snapshot, last_known, max_age, store) as selection:
        return _rows(selection, zones_answer(selection, listed(chip), listed(tier)))


class Answer(NamedTuple):
    rows: pl.DataFrame
    gaps: list[str]
    """Notes without which the rows would mislead: what was asked about, but not observed."""


def gpus_answer(selection: Selection, chips: list[str], first_seen: bool) -> Answer:
    if first_seen:
        return _first_seen_answer(selection, chips)
    rows = indicators.gpus(selection, _lineup().named(chips) if chips else None)
    unseen = sorted(set(models_named(chips)) - set(rows["accelerator_model"]))
    if unseen or rows.is_empty():
        what = f"zone with {' or '.join(unseen) or 'an accelerator'}"
        regional = regional_answer(selection, chips, []).join(rows, on="accelerator_model", how="anti")
        said = _only_regional(what, regional) or [_none_found(selection, what, chips, unseen)]
        return Answer(rows, [*_unobserved(selection), *said])
    return Answer(rows, _unobserved(selection))


def zones_answer(selection: Selection, chips: list[str], tiers: list[str]) -> Answer:
    rows = zone_rows.zones(selection, _lineup().named(chips) if chips else None, zone_rows.tier_names(tiers))
    if rows.height:
        return Answer(rows, _unobserved(selection))
    said = [*_unobserved(selection), *_only_regional("such zone", regional_answer(selection, chips, tiers))]
    return Answer(rows, said or [_none_found(selection, "such zone", chips, models_named(chips))])


def regional_answer(selection: Selection, chips: list[str], tiers: list[str]) -> pl.DataFrame:
    """Those of the `chips`, in the `tiers`, that are known in a region but in none of its zones."""
    rows = regional_chips(selection)
    if chips and rows.height:
        rows = rows.filter(_lineup().named(chips))
    return rows.filter(pl.col("tier").is_in(zone_rows.tier_names(tiers))) if tiers else rows


def known_by_region(selection: Selection, models: list[str]) -> list[str]:
    """For an answer about all days that found these models in no zone: the regions last known to offer them."""
    rows = regional_chips(replace(selection, last_known=True)).filter(pl.col("accelerator_model").is_in(models))
    return [f"Offered in the region, but in no known zone: {offers(rows)}."] if rows.height else []


def _none_found(selection: Selection, what: str, chips: list[str], models: list[str]) -> str:
    """`models` are those of the `chips` that were not found."""
    if models:
        offered = selection.read("zone_accelerators").join(selection.read("zone_tiers"), on=ZONE, how="semi")
        lineup = _lineup()
        others = offered.filter(pl.col("accelerator_model").is_in(models), ~lineup.named(chips))
        hidden = lineup.maybe_among(others.select("accelerator_model", "accelerator_variant").unique().rows())
        if vague := sorted(set(lineup.chips.filter(lineup.named(chips), hidden)["accelerator_model"])):
            return f"No {what} was seen, but there may be one: {some(vague)} is offered in a variant that is not known."
        if UNIDENTIFIED in offered["accelerator_model"]:
            return f"No {what} was seen, but there may be one: some chips on offer are unidentified."
    return none_found(selection, what, _vendors(models))


def _only_regional(what: str, regional: pl.DataFrame) -> list[str]:
    return [f"No {what} is known. Such a chip is offered in the region: {offers(regional)}."] if regional.height else []


def _first_seen_answer(selection: Selection, chips: list[str]) -> Answer:
    found = firsts.answer(selection, named_chips(selection, chips))
    return Answer(found.rows, list(found.gaps))


def _unobserved(selection: Selection) -> list[str]:
    return places_without_zones(selection) if selection.places else []


def chips_named(chips: list[str]) -> pl.Expr:
    """A filter on `accelerator_model` and `accelerator_variant`. No name is every chip."""
    return _lineup().named(chips) if chips else pl.lit(True)


def models_named(chips: list[str]) -> list[str]:
    if not chips:
        return []
    lineup = _lineup()
    return lineup.chips.filter(lineup.named(chips))["accelerator_model"].unique().sort().to_list()


def series_notes(chips: list[str]) -> list[str]:
    return _lineup().series_notes(chips)


def _vendors(models: list[str]) -> list[str]:
    return _lineup().chips.filter(pl.col("accelerator_model").is_in(models))["vendor"].to_list() if models else []


def _lineup() -> "Lineup":
    # Only a question that names a chip waits for the seeds.
    from compute_assets.planning.lineup import Lineup
    from compute_assets.reference.seeds import load_seeds

    return Lineup(load_seeds(Settings.load().seeds))


def _select(
    country: Names,
    group: Names,
    provider: Names,
    method_only: bool,
    date: datetime.date | str | None,
    snapshot: str | None,
    last_known: bool,
    max_age: int | None,
    store: str | Path | None,
) -> AbstractContextManager[Selection]:
    day, places = None if date is None else parse_day(date), (listed(provider), listed(country), listed(group))
    return select(
        day, *places, method_only=method_only, snapshot=snapshot, store=store, last_known=last_known, max_age=max_age
    )


def _rows(selection: Selection, answer: Answer) -> pl.DataFrame:
    for note in (*full_notes(selection), *credit_lines(regional_chips(selection))):
        logging.getLogger("compute_assets").info(note)
    for gap in answer.gaps:
        warnings.warn(gap, stacklevel=3)
    return answer.rows
