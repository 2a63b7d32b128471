"""Prices, for the command and as a public function: their rows, what to say beside them, and their chart."""

import datetime
import logging
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from compute_assets.answers import price_rows as queries
from compute_assets.answers.functions import Names, chips_named, models_named
from compute_assets.answers.price_trend import LINE, price_trend, priced_days
from compute_assets.clock import parse_day, today
from compute_assets.errors import InputError
from compute_assets.marts.days import held_columns
from compute_assets.marts.selection import Selection, resolve_days, select
from compute_assets.planning.arguments import choose, listed
from compute_assets.planning.money import BASE, Rates, parse_rates, provisioning_names
from compute_assets.text import some
from compute_assets.transforms.prices import LAST_RESORT
from compute_assets.vocabulary import PROVISIONINGS

BY = ("offer", "country", "provider")
LIMITS = queries.PRICE_LIMITS
_MOST_LINES = 8
# SkyPilot has Google's H100 and A100 far too cheap in some regions, and nothing checks its prices of these.
_DOUBTFUL = ("NVIDIA B200", "NVIDIA H200")
_OF_AN_OFFER = (
    *("snapshot_date", "provider", "country", "region", "zone_id", "instance_type"),
    *("accelerator_model", "accelerator_variant", "accelerator_count", "provisioning"),
    *("price_per_hour", "price_per_chip_hour", "currency", "converted_from", "is_indicative", "caveat"),
    *("availability", "source_ref", "observed_on"),
)


def prices(
    chip: Names = None,
    *,
    by: str = "offer",
    provisioning: Names = None,
    rate: Mapping[str, float] | Iterable[str] | str | None = None,
    trend: bool = False,
    start: datetime.date | str | None = None,
    end: datetime.date | str | None = None,
    plot: str | Path | None = None,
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
    """One row per offer, cheapest chip-hour first, or the lowest and the median `by` country or provider.

    `provisioning` is on_demand (the default), spot, reserved_1y, reserved_3y or all. Currencies stay apart, unless
    `rate`, such as `{"EUR": 1.10}`, converts them to US dollars. With `trend`, one row per snapshot from `start` to
    `end`, chip and provider, on the same offerings throughout; `plot` names a file for its chart. Notes are logged to
    `compute_assets` at INFO, and a provider whose prices are unknown gives a warning.
    """
    day, first, last = (None if given is None else parse_day(given) for given in (date, start, end))
    question = Question.of(listed(chip), by, listed(provisioning), rate)
    check_options(trend, question.by, day or snapshot or last_known, first or last or plot)
    names = listed(provider), listed(country), listed(group)
    with select(
        day, *names, method_only=method_only, snapshot=snapshot, store=store, last_known=last_known, max_age=max_age
    ) as selection:
        found = find_price_trend(selection, question, first, last) if trend else find_prices(selection, question)
    if plot is not None:
        write_price_chart(found, plot)
    for note in (*found.conversions, *found.credits(), LIMITS):
        logging.getLogger("compute_assets").info(note)
    for gap in found.gaps:
        warnings.warn(gap, stacklevel=2)
    return found.rows


@dataclass(frozen=True)
class Question:
    chips: list[str]
    by: str
    provisioning: list[str]
    rates: Rates

    @classmethod
    def of(
        cls, chips: list[str], by: str, provisioning: list[str], rate: Mapping[str, float] | Iterable[str] | str | None
    ) -> "Question":
        by = choose(by, BY, "way to list prices")
        return cls(chips, by, provisioning_names(provisioning), parse_rates(rate))

    @property
    def subject(self) -> str:
        ways = " or ".join(name.replace("_", "-") for name in self.provisioning)
        ways = "" if len(self.provisioning) == len(PROVISIONINGS) else f"{ways} "
        return f"{ways}price{' of ' * bool(self.chips)}{' or '.join(models_named(self.chips))}"


@dataclass(frozen=True)
class Found:
    rows: pl.DataFrame
    offers: pl.DataFrame
    """The prices that the rows are made from."""
    gaps: list[str]
    """What the rows would mislead without."""
    rates: Rates

    @property
    def conversions(self) -> list[str]:
        used, left = set(self.offers["converted_from"]), sorted(set(self.offers["currency"]) - {BASE})
        rates = [f"1 {code} = {rate:g} {BASE}" for code, rate in self.rates.items() if code in used]
        notes = [f"Converted at your rate: {', '.join(rates)}."] if rates else []
        if unused := sorted(self.rates.keys() - used):
            notes.append(f"No price is in {some(unused)}, so that rate is not used.")
        if left and self.offers["currency"].n_unique() > 1:
            notes.append(f"Currencies are listed apart. --rate {left[0]}=N converts at N US dollars to 1 {left[0]}.")
        return notes

    def credits(self) -> list[str]:
        return [f"Prices from {'; '.join(found)}."] if (found := price_credits(self.offers)) else []


def price_credits(offers: pl.DataFrame) -> list[str]:
    """Whose data these rows of `instance_prices` are."""
    from compute_assets.sources.parts.registry import PARTS
    from compute_assets.sources.registry import SOURCES

    lines = set()
    for provider, part, source, source_ref in offers.select("provider", "part", "source", "source_ref").unique().rows():
        credit = (PARTS[part] if part else SOURCES[source]).credit(source_ref)
        lines.add(f"{credit.title} ({', '.join(filter(None, [provider, credit.licence]))})")
    return sorted(lines)


def check_options(trend: bool, by: str, of_one_day: object, of_a_trend: object) -> None:
    if trend and of_one_day:
        raise InputError(
            "--trend reads many days. Choose them with --from and --to, not --date, --snapshot or --last-known."
        )
    if trend and by == "country":
        raise InputError("--trend has a line for each provider. For one country's, give --country, and drop --by.")
    if of_a_trend and not trend:
        raise InputError("--from, --to and --plot go with --trend. Add it, or drop them.")


def find_prices(selection: Selection, question: Question) -> Found:
    chips = chips_named(question.chips)
    offers = queries.priced_offerings(selection, question.rates)
    offers = queries.cheapest_first(offers.filter(chips, pl.col("provisioning").is_in(question.provisioning)))
    unpriced, gaps = queries.unpriced_providers(selection, offers, chips, each=bool(question.chips)), []
    if offers.is_empty():
        gaps.append(f"No {question.subject} is known{' there' * bool(selection.places)} on {selection.day}.")
    if unpriced:
        gaps.append(f"Offered at an unknown price by {some(unpriced)}.")
    gaps += _how_to_get_more(selection, unpriced) if gaps else []
    if offers.is_empty() and not selection.by_id:
        gaps += _earlier_day(selection, question)
    rows = offers.select(_OF_AN_OFFER) if question.by == "offer" else queries.summarized(offers, question.by)
    return Found(rows, offers, [" ".join(gaps)] * bool(gaps) + _doubts(offers), question.rates)


def find_price_trend(
    selection: Selection, question: Question, first: datetime.date | None, last: datetime.date | None
) -> Found:
    days, chips = resolve_days(selection.con, first, last), question.chips
    offers = priced_days(
        selection, days, models_named(chips), chips_named(chips), question.provisioning, question.rates
    )
    none = f"No {question.subject} is known from {days[0]} to {days[-1]}."
    if offers.is_empty() and _can_be_pulled(selection.providers, days[0]):
        none += " `compute-assets backfill` pulls past prices."
    return Found(price_trend(offers), offers, [none] * offers.is_empty() + _doubts(offers), question.rates)


def write_price_chart(found: Found, file: str | Path) -> Path:
    """One panel for each currency."""
    from compute_assets.charts.line_chart import LineChart, write_line_chart

    rows = found.rows
    if not 0 < (count := rows.select(LINE).n_unique()) <= _MOST_LINES:
        raise InputError(
            *found.gaps or [f"That is {count} lines, and a chart has room for {_MOST_LINES}. Name a chip."]
        )
    days = rows["snapshot_date"].unique().sort().to_list()
    panels: dict[str, dict[str, list[float | None]]] = {}
    for (model, provider, way, currency), line in rows.group_by(LINE, maintain_order=True):
        medians = dict(line.select("snapshot_date", "median_price_per_chip_hour").rows())
        label = f"{model}, {provider}, {str(way).replace('_', ' ')}" + " (indicative)" * line["is_indicative"].any()
        panels.setdefault(f"Median, in {currency}", {})[label] = [medians.get(day) for day in days]
    caption = [
        "Each line follows the same offerings throughout. Break: the source of its prices changed.",
        " ".join([LIMITS, *found.conversions]),
        *found.gaps,
        *found.credits(),
    ]
    breaks = rows.filter("source_changed")["snapshot_date"].unique().sort().to_list()
    return write_line_chart(LineChart("The price of one chip for an hour", days, panels, caption, breaks), file)


def _doubts(offers: pl.DataFrame) -> list[str]:
    theirs = offers.filter(part=LAST_RESORT, provider="gcp", provisioning="on_demand")
    models = " and ".join(model for model in _DOUBTFUL if model in theirs["accelerator_model"])
    return [f"Google's on-demand prices of {models} are SkyPilot's, and may be far too low in some regions."] * bool(
        models
    )


def _earlier_day(selection: Selection, question: Question) -> list[str]:
    """The newest day on which the same question has an answer."""
    found = queries.newest_priced_day(selection, chips_named(question.chips), question.provisioning)
    return [f"The newest day with such a price is {found}: try --date {found}."] if found else []


def _priced_providers(selection: Selection, days_back: int) -> set[str]:
    """Those with any price at all on the day, or that many days before."""
    if not held_columns(selection.con, queries.TABLE):
        return set()
    days = f"DATE '{selection.day}' - {days_back} AND DATE '{selection.day}'"
    query = f"SELECT DISTINCT provider FROM {queries.TABLE} WHERE snapshot_date BETWEEN {days}"
    return {provider for (provider,) in selection.con.sql(query).fetchall()}


def _how_to_get_more(selection: Selection, unpriced: list[str]) -> list[str]:
    if selection.by_id or selection.last_known:
        return []
    day, priced = selection.day, _priced_providers(selection, 0)
    if earlier := sorted(_priced_providers(selection, selection.max_age).intersection(unpriced) - priced):
        return [f"--last-known adds earlier prices of {some(earlier)}."]
    if priced or not _can_be_pulled(unpriced, day):
        return []
    return [f"`compute-assets backfill --from {day} --to {day}` looks for that day's prices."]


def _can_be_pulled(providers: Collection[str] | None, day: datetime.date) -> bool:
    """Whether a price list covers the day for one of these providers. None stands for all. An API knows only today."""
    from compute_assets.sources.parts.registry import PARTS

    lists = (part for name, part in PARTS.items() if name.endswith("_prices"))
    covered = {name for part in lists if part.source == "archive" or day == today() for name in part.providers}
    return providers is None or bool(covered.intersection(providers))
