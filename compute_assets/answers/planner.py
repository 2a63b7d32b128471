"""The public functions. Their signatures and columns are a promise: add to them, but change nothing.

What a command prints as notes is logged to `compute_assets` at INFO. A place that was not observed gives a warning.
"""

import datetime
import logging
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

import polars as pl

from compute_assets.charts.chip_files import CHARTS, chart_bytes
from compute_assets.clock import parse_day
from compute_assets.errors import ComputeAssetsError, InputError, NoSnapshotError
from compute_assets.files import write_whole
from compute_assets.marts.context import require as require_context
from compute_assets.marts.selection import Selection, select
from compute_assets.planning.arguments import choose, listed
from compute_assets.planning.chips import list_chips
from compute_assets.planning.costs import Costs
from compute_assets.planning.fit import Fit
from compute_assets.planning.lineup import Lineup
from compute_assets.planning.memory import DEFAULT_ALLOWANCE, DEFAULT_PRECISION, Job
from compute_assets.planning.offerings import Offerings, no_offerings, read_offerings
from compute_assets.planning.picks import Choices
from compute_assets.planning.result import Result
from compute_assets.planning.roofline import Workload, roofline_rows
from compute_assets.reference.seeds import load_seeds
from compute_assets.settings import Settings, user_path
from compute_assets.vocabulary import CARBON, REGIONS

Names = str | Iterable[str] | None


class _DefaultText(str):
    """A default that a model or a context overrules. Unlike a plain value, it can be told from one that was given."""


class _DefaultNumber(int):
    """The same, for a number."""


_PRECISION, _ALLOWANCE = _DefaultText(DEFAULT_PRECISION), _DefaultNumber(DEFAULT_ALLOWANCE)


def chips(
    name: str | Iterable[str] | None = None,
    *,
    country: str | Iterable[str] | None = None,
    group: str | Iterable[str] | None = None,
    provider: str | Iterable[str] | None = None,
    date: datetime.date | str | None = None,
    method_only: bool = False,
    last_known: bool = False,
    max_age: int | None = None,
    store: str | Path | None = None,
) -> pl.DataFrame:
    """One row per chip and variant: its specifications, and the zones and countries that offer it.

    A `name` may be a machine series, such as "A4", unless a chip has that name. `series` lists each chip's.
    With a `country`, `group` or `provider` and no `name`, only the chips offered there are listed.
    `zone_count`, `country_count` and `countries` are null if there is no snapshot, or if the chip was not seen and a
    provider that could offer it was not observed. `last_known` takes each region from its newest observation.
    """
    return _rows(Planner(country, group, provider, date, method_only, last_known, max_age, store).chips(name))


def roofline(
    chip: str | Iterable[str] | None = None,
    *,
    workload: Literal["decode", "batch", "prefill"] | None = None,
    intensity: float | None = None,
    shape: str | tuple[int, int, int] | None = None,
    batch_size: int | None = None,
    tokens: int | None = None,
    precision: Literal["fp8", "int8", "bf16", "fp16"] | None = None,
    plot: str | Path | None = None,
    chart: Literal["roofline", "ridge"] | None = None,
    country: str | Iterable[str] | None = None,
    group: str | Iterable[str] | None = None,
    provider: str | Iterable[str] | None = None,
    date: datetime.date | str | None = None,
    method_only: bool = False,
    last_known: bool = False,
    max_age: int | None = None,
    store: str | Path | None = None,
) -> pl.DataFrame:
    """One row per chip and variant: its `ridge_point`, the `attainable_tflops`, and the `bound` (memory or compute).

    The job is a `workload`, an `intensity` in FLOP per byte, or the `shape` of a matrix product ("64x4096x4096").
    Without one, only the roofs are given. `batch_size` is 64 for `batch` and otherwise 1; `tokens` is the prompt of a
    `prefill`, 1,024 by default. `precision` compares chips in one format, not each in its headline one. `plot` names an
    .html, .png, .svg or .pdf file for the `chart`. A place or a `date` keeps the chips offered then.
    """
    job = Workload.parse(workload, intensity, batch_size, tokens, shape)
    return _rows(
        Planner(country, group, provider, date, method_only, last_known, max_age, store).roofline(
            chip, job, precision, plot, chart
        )
    )


def fit(
    params: str | float | None = None,
    *,
    model: str | Path | None = None,
    context: str | int | None = None,
    concurrency: int | None = None,
    task: Literal["serve", "finetune", "lora", "qlora"] = "serve",
    precision: str = _PRECISION,
    kv_precision: str | None = None,
    allowance: str | float = _ALLOWANCE,
    by: Literal["chip", "zone"] = "chip",
    chip: str | Iterable[str] | None = None,
    all_offerings: bool = False,
    all: bool = False,
    sort: Literal["price", "size", "speed", "carbon"] | None = None,
    provisioning: Literal["on_demand", "spot", "reserved_1y", "reserved_3y"] = "on_demand",
    max_price: str | float | None = None,
    rate: Mapping[str, float] | Iterable[str] | str | None = None,
    country: str | Iterable[str] | None = None,
    group: str | Iterable[str] | None = None,
    provider: str | Iterable[str] | None = None,
    date: datetime.date | str | None = None,
    method_only: bool = False,
    last_known: bool = False,
    max_age: int | None = None,
    store: str | Path | None = None,
) -> pl.DataFrame:
    """Where a model fits, and what it costs: one row per chip and variant, or per zone.

    Give `params` ("70B" or 70e9), or a `model`: a built-in name such as "llama-3.1-70b", a config.json or its folder,
    or a Hugging Face id. A model's `context` in tokens and its `concurrency` give the KV cache. `precision` is bf16,
    fp16, fp8, int8, fp4 or int4; left out, it is the model's own. `allowance` is the percentage added for KV cache and
    activations; left out, it is 0 if there is a `context`. `all` keeps chips whose extended tier cannot do the task,
    and `all_offerings` gives every offering in each zone. `max_price` is in US dollars an hour, and `rate`, such as
    `{"EUR": 1.10}`, converts other currencies.

    Only zones and prices need a snapshot. Memory is a lower bound and `tokens_per_second` an upper one, and an offering
    that is listed may be neither in stock nor sold on demand.
    """
    choices = Choices.parse(by, all, chip, all_offerings, sort, provisioning, max_price, rate)
    given = None if precision is _PRECISION else precision, None if allowance is _ALLOWANCE else allowance
    job = Job.parse(params, task, *given, model, context, concurrency, kv_precision)
    return _rows(Planner(country, group, provider, date, method_only, last_known, max_age, store).fit(job, choices))


class Planner:
    """From arguments as people give them to results. The commands and the functions above both come through here."""

    def __init__(
        self,
        country: Names,
        group: Names,
        provider: Names,
        day: datetime.date | str | None,
        method_only: bool,
        last_known: bool,
        max_age: int | None,
        store: str | Path | None = None,
    ) -> None:
        self._day, self._store = None if day is None else parse_day(day), store
        self._places = listed(provider), listed(country), listed(group)
        self._method_only, self._last_known, self._max_age = method_only, last_known, max_age
        self._lineup = Lineup(load_seeds(Settings.load().seeds))

    def chips(self, name: Names) -> Result:
        return list_chips(self._lineup, listed(name), self._offerings())

    def roofline(
        self, chip: Names, workload: Workload, precision: str | None, plot: str | Path | None, chart: str | None
    ) -> Result:
        kind = choose(chart or "roofline", CHARTS, "kind of chart")
        if chart and plot is None:
            raise InputError(f"--chart says what --plot draws. Name a file too, as in --plot {kind}.svg.")
        narrowed = self._day or any(self._places) or self._method_only or self._last_known or self._max_age is not None
        offerings = self._offerings() if narrowed else None
        result = roofline_rows(self._lineup, listed(chip), workload, precision, offerings)
        if plot is not None:
            path, content = user_path(plot), chart_bytes(result.rows, plot, kind)
            try:
                write_whole(path.resolve(), content)
            except ComputeAssetsError as error:
                # Callers catch a bad `plot` as a ValueError.
                raise InputError(f"Cannot write the chart to {path}. {error}") from None
            result.notes.append(f"Wrote the chart to {path}")
            result.summary = [*result.summary, result.notes[-1]]
        return result

    def fit(self, job: Job, choices: Choices) -> Result:
        self._lineup.named(choices.chips)  # A mistyped chip is reported even if there is no store.
        required = choices.by == "zone" or choices.sort == "price" or choices.max_price is not None
        with self._selection(required=required) as selection:
            if selection is None:
                offerings, costs = no_offerings(place_named=any(self._places)), Costs.unknown()
            else:
                if choices.sort == "carbon":
                    require_context(selection.con, "grid carbon", REGIONS, CARBON)
                offerings = read_offerings(selection, by_instance=True)
                costs = Costs.read(selection, choices.provisioning, choices.rates)
        return Fit(self._lineup, job, choices, offerings, costs).result()

    def _offerings(self) -> Offerings:
        with self._selection() as selection:
            if selection is None:
                return no_offerings(place_named=any(self._places))
            return read_offerings(selection, by_instance=False)

    @contextmanager
    def _selection(self, *, required: bool = False) -> Iterator[Selection | None]:
        """An empty store is an error only if a snapshot is `required`, or a day was asked for."""
        with ExitStack() as stack:
            try:
                selection: Selection | None = stack.enter_context(
                    select(
                        self._day,
                        *self._places,
                        method_only=self._method_only,
                        store=self._store,
                        last_known=self._last_known,
                        max_age=self._max_age,
                    )
                )
            except NoSnapshotError:
                if required or self._day:
                    raise
                selection = None
            yield selection


def _rows(result: Result) -> pl.DataFrame:
    for note in result.notes:
        logging.getLogger("compute_assets").info(note)
    for gap in result.gaps:
        warnings.warn(gap, stacklevel=3)
    return result.rows
