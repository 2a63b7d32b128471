"""`fit`: how many chips a model needs, where it runs, and what it costs there."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Unpack

import polars as pl

from compute_assets.answers.answer import Answer
from compute_assets.answers.credits import Credits, context_credits, credits_of
from compute_assets.answers.fit import notes
from compute_assets.answers.fit.headline import headline
from compute_assets.answers.fit.table import fit_table
from compute_assets.answers.named_chips import lineup_notes, lineup_of
from compute_assets.answers.offerings import names_a_place, read_offerings, select_if_published
from compute_assets.answers.options import Chips, Option, Rates, Scope
from compute_assets.answers.price_rows import doubt_notes, priced_offerings
from compute_assets.answers.question import question
from compute_assets.marts import context as estimates
from compute_assets.marts.selection import Selection
from compute_assets.planning.costs import PLACE
from compute_assets.planning.deployments import deployments, sized
from compute_assets.planning.fit import by_chip, by_zone, priced_deployments
from compute_assets.planning.memory import Job
from compute_assets.planning.picks import Choices
from compute_assets.schemas.base import dtypes
from compute_assets.schemas.prices import InstancePrices
from compute_assets.vocabulary import CARBON, CHIP_KEY, OFFERING, REGIONS


@question
def fit(
    params: Annotated[
        str | float | None, Option("Parameters, such as 70B or 350M, in place of a model.", "SIZE")
    ] = None,
    *,
    model: Annotated[
        str | Path | None,
        Option("A built-in name such as llama-3.1-70b, a config.json or its folder, or a Hugging Face id.", "ID|PATH"),
    ] = None,
    context: Annotated[
        str | int | None, Option("A sequence's length, such as 32k, for the KV cache.", "TOKENS")
    ] = None,
    concurrency: Annotated[int | None, Option("Sequences at once. Default: 1.", "N")] = None,
    task: Annotated[str, Option("finetune is a full one, with Adam.", "serve|finetune|lora|qlora")] = "serve",
    precision: Annotated[
        str | None,
        Option("Of the weights: bf16, fp16, fp8, int8, fp4 or int4. Default: the model's, or bf16.", "FORMAT"),
    ] = None,
    kv_precision: Annotated[str | None, Option("Of the KV cache. Default: bf16.", "FORMAT")] = None,
    allowance: Annotated[
        str | float | None, Option("Added for KV cache and activations. Default: 40, or 0 with --context.", "PERCENT")
    ] = None,
    by: Annotated[str, Option("One row for each chip, or for each zone.", "chip|zone")] = "chip",
    chip: Chips = None,
    all_offerings: Annotated[bool, Option("List every offering in each zone, and not only the best.")] = False,
    all: Annotated[bool, Option("Keep chips whose tier cannot do the task.")] = False,
    sort: Annotated[str | None, Option("The order of the rows.", "price|size|speed|carbon")] = None,
    provisioning: Annotated[str, Option("on_demand, spot, reserved_1y or reserved_3y.", "WAY")] = "on_demand",
    max_price: Annotated[
        str | float | None, Option("The most that the whole deployment may cost an hour.", "USD")
    ] = None,
    rate: Rates = None,
    **scope: Unpack[Scope],
) -> Iterator[Answer]:
    """Where a model fits, and what it costs: one row per chip and variant, or per zone.

    Give `params` ("70B" or 70e9), or a `model`: a built-in name such as "llama-3.1-70b", a config.json or its folder,
    or a Hugging Face id. A model's `context` in tokens and its `concurrency` give the KV cache. `precision` is bf16,
    fp16, fp8, int8, fp4 or int4; left out, it is the model's own. `allowance` is the percentage added for KV cache and
    activations; left out, it is 40, or 0 if there is a `context`. `all` keeps chips whose extended tier cannot do the
    task, and `all_offerings` gives every offering in each zone. `max_price` is in US dollars an hour, and `rate`, such
    as `{"EUR": 1.10}`, converts other currencies.

    Only zones and prices need a snapshot. Memory is a lower bound and `tokens_per_second` an upper one, and an offering
    that is listed may be neither in stock nor sold on demand.
    """
    choices = Choices.parse(by, all, chip, all_offerings, sort, provisioning, max_price, rate)
    job = Job.parse(params, task, precision, allowance, model, context, concurrency, kv_precision)
    required = choices.by == "zone" or choices.sort == "price" or choices.max_price is not None
    with select_if_published(scope, required=required) as selection:
        yield answer(selection, job, choices, place_named=names_a_place(scope))


def answer(selection: Selection | None, job: Job, choices: Choices, *, place_named: bool = False) -> Answer:
    lineup, of_zones = lineup_of(selection), choices.by == "zone"
    named, offerings = lineup.named(choices.chips), read_offerings(selection, place_named=place_named, by_instance=True)
    keys = [*offerings.chip_keys, *(offerings.uncounted.select(CHIP_KEY).rows() if of_zones else ())]
    known = lineup.with_unknown_variants(keys).filter(named)
    chips, prices = sized(known, job, choices.every_tier), _prices(selection, choices)
    every = priced_deployments(offerings.counted, prices, chips, lineup, job)
    usable, credits = every.filter(choices.affordable), Credits()
    if selection:
        credits = credits_of(prices.join(every, on=OFFERING, how="semi", nulls_equal=True), "prices")
    if selection and of_zones:
        rows = by_zone(usable, _grids(selection, choices), choices)
        caveats = notes.on_carbon(rows)
        details = notes.on_zones(rows, deployments(offerings.uncounted, chips, lineup, job))
        credits += context_credits(selection.con, REGIONS, CARBON)
    else:
        rows = offerings.with_presence(chips, usable, lineup)
        rows = rows.filter(pl.col("zone_count") > 0) if offerings.narrowed or choices.max_price else rows
        rows = by_chip(rows, usable, lineup, job, choices)
        caveats, details = [*notes.on_unsized_chips(usable), *offerings.unseen_note(rows)], []

    asked_about = known.join(offerings.counted, on=CHIP_KEY, how="semi") if of_zones or offerings.narrowed else known
    left_out = notes.left_out(asked_about, chips, offerings.counted.filter(named), job, choices.every_tier)
    # Someone who named a chip needs to know why it is missing.
    (caveats if choices.chips else details).extend(left_out)
    if rows.is_empty() and offerings.observed and every.is_empty():
        caveats.insert(0, notes.nothing_fits(offerings, choices))
    details += notes.on_memory(rows)
    if selection:
        details += doubt_notes(selection.read("doubted_prices").filter(named, provisioning=choices.provisioning))
    caveats += [*notes.on_model(job), *notes.on_speed(job, rows), *notes.on_prices(every, rows, choices)]
    caveats.append(notes.SHORT_LIMITS + (" --verbose says what is left out or in doubt." if details else ""))
    opening = [*headline(job, choices, every, chips, offerings), notes.need(job)]
    found = Answer(
        rows=rows,
        headline=opening,
        beside_rows=opening,
        layout=lambda: fit_table(rows, choices.sort),
        caveats=caveats,
        remarks=lineup_notes(selection, lineup, choices.chips),
        full_notes=lambda: [*details, *notes.sources(job), notes.LIMITS],
        credits=lambda: credits,
    )
    return offerings.cited(found, beyond_the_day=of_zones)


def _prices(selection: Selection | None, choices: Choices) -> pl.DataFrame:
    if selection is None:
        return pl.DataFrame(schema=dtypes(InstancePrices) | {"observed_on": pl.Date(), "converted_from": pl.String()})
    return priced_offerings(selection, choices.rates).filter(provisioning=choices.provisioning)


def _grids(selection: Selection, choices: Choices) -> pl.DataFrame:
    if choices.sort == "carbon":
        estimates.require(selection.con, "grid carbon", REGIONS, CARBON, by_id=selection.one_day)
    return estimates.grid_figures(selection.con, selection.day, selection.read("zones").select(PLACE).unique())
