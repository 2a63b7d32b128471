"""What a reader must know about a fit: how the need was worked out, what is a bound, and what is left out."""

from fractions import Fraction

import polars as pl

from compute_assets.answers.fit.headline import WAYS
from compute_assets.answers.offerings import assumed_variants_note, note_on
from compute_assets.answers.price_rows import currency_notes
from compute_assets.planning.chips import ZONE
from compute_assets.planning.fit import Fit
from compute_assets.planning.layouts import NO_BF16, NO_ENGINE, SLOW_NETWORK, SPEED_UNKNOWN, TOO_SLOW, TOO_SMALL
from compute_assets.planning.memory import (
    ADAPTER_SHARE,
    ENGINE_GB,
    ENGINE_SHARE,
    FINETUNE_BYTES_EACH,
    TIERS_BY_TASK,
    USABLE_SHARE,
    Job,
)
from compute_assets.planning.models.model import NF4_BITS
from compute_assets.planning.money import BASE, money
from compute_assets.text import percent, plural, some
from compute_assets.vocabulary import CHIP_KEY, UNCLASSIFIED

_OBSTACLES = {
    TOO_SMALL: "too small for the model and one sequence, or for the layout that you fixed",
    TOO_SLOW: "too slow for the target",
    SPEED_UNKNOWN: "of unknown speed",
    NO_ENGINE: "with no known engine (--all adds them)",
    NO_BF16: "since the model overflows in FP16 and they lack BF16",
    SLOW_NETWORK: "since training would cross machines that are not known to have a fast network",
}


def limits(job: Job) -> str:
    what = "Speeds are predicted" if job.model else "This is a memory lower bound (--model plans a layout)"
    return f"{what}, and listed does not mean in stock. --verbose says more."


def need(job: Job) -> str:
    allowance = f", plus {float(job.allowance * 100):g}%"
    usable = f"{percent(float(USABLE_SHARE))} of each chip's memory is counted."
    if job.model is None and job.task in ("serve", "finetune"):
        each, basis = job.bytes_each, job.precision.upper()
        if job.task == "finetune":
            each, basis = FINETUNE_BYTES_EACH, "a full fine-tune with Adam, whatever the precision"
        return (
            f"Need: {float(job.need_gb):,.10g} GB = {float(job.params / 10**9):,.10g} billion parameters x "
            f"{float(each):g} {'byte' if each == 1 else 'bytes'} ({basis}){allowance}. {usable}"
        )
    parts = [f"{_gb(job.weights_gb)} of weights ({_weights(job)})"]
    if job.model and job.kv_cache_gb:
        parts.append(f"{_gb(job.kv_cache_gb)} of KV cache ({job.model.kv_precision.upper()})")
    if job.task == "finetune":
        parts.append(f"{_gb(job.training_gb)} of gradients and Adam's state")
    elif job.task != "serve":
        rule = f"{float(ADAPTER_SHARE):.1%} of the parameters, at {FINETUNE_BYTES_EACH} bytes each"
        parts.append(f"{_gb(job.training_gb)} to train adapters ({rule})")
    if job.activations_gb:
        parts.append(f"{_gb(job.activations_gb)} of activations for each batch")
    text = f"Need: {_gb(job.need_gb)} = {' + '.join(parts)}{allowance if job.allowance else ''}."
    return text if job.model else f"{text} {usable}"


def _weights(job: Job) -> str:
    text, model = f"{float(job.params / 10**9):,.2f} billion parameters", job.model
    form = {"qlora": f"NF4, {NF4_BITS} bits each", "finetune": "16 bits"}.get(job.task, job.precision.upper())
    if model is None:
        return f"{text} in {form}"
    text += f", {model.active_params / 10**9:,.2f} active," if model.experts else ""
    partly = "mostly " if model.is_quantized and job.task != "finetune" else ""
    tower = f", and a vision tower of about {model.vision_params / 10**9:.1f} billion" if model.vision_params else ""
    return f"{model.name}: {text} {partly}in {form}{tower}"


def _gb(size: Fraction) -> str:
    return f"{float(size):,.1f} GB" if size >= 1 else f"{float(size):.2g} GB"


def on_model(job: Job) -> list[str]:
    if (model := job.model) is None:
        return []
    notes, context = list(model.notes), job.load.context
    if context and model.max_context and context > model.max_context:
        notes.append(f"The context is longer than the {model.max_context:,} tokens that the model's config allows.")
    if not context and job.allowance:
        part, flag = ("KV cache", "--concurrency") if job.serves else ("activations", "--batch-size")
        notes.append(f"The allowance stands for the {part}. Give --context and {flag} to plan for your load.")
    if model.is_gguf and not (job.serves and model.precision == model.stored_precision):
        notes.append("A GGUF file gives only the shape here: this needs the model's original checkpoint.")
    if model.source.endswith("unverified"):
        notes.append(f"The built-in shape of {model.name} is unverified. Its config.json would confirm it.")
    return notes


def method(fit: Fit) -> list[str]:
    job, notes = fit.job, []
    if job.model:
        engine = f"{ENGINE_GB} GB and {percent(ENGINE_SHARE)} for the engine's activations, graphs and buffers"
        notes += [
            f"Model: {job.model.source}.",
            f"A layout uses {percent(float(USABLE_SHARE))} of a chip's memory, less {engine}.",
        ]
    if job.task in ("lora", "qlora"):
        notes.append("The adapters' share and NF4's size are from Dettmers et al. (2023), QLoRA, arXiv:2305.14314.")
    if job.serves:
        sources = fit.lineup.seed("speed").filter(name="bandwidth_efficiency")["source"]
        notes.append(
            f"A range holds nine in ten measured runs. Tokens are output tokens. Speed model: {some(sources)}."
        )
    return notes


def on_prices(fit: Fit, rows: pl.DataFrame) -> list[str]:
    every, choices = fit.every, fit.choices
    priced, way, said = every.drop_nulls("price_per_hour"), WAYS[choices.provisioning], []
    zones, unpriced = every.select(ZONE).unique(), every.join(priced, on=ZONE, how="anti")
    if rows["price_observed_on"].count():
        said.append(f"List prices {way}, for the whole deployment.")
    if choices.max_price is not None and rows.height:
        said.append(f"Only what is known to cost at most {money(choices.max_price, BASE)} an hour is listed.")
    if unpriced.height and (priced.height or choices.max_price):
        count, providers = unpriced.select(ZONE).n_unique(), some(unpriced["provider"].unique().sort(), 3)
        said.append(f"No price in {count} of {plural(zones.height, 'zone')} ({providers}), which may be cheaper.")
    named = {name: fit.chips.filter(fit.lineup.named([name])) for name in choices.own_prices}
    if unused := [name for name, chips in named.items() if not chips.join(rows, on=CHIP_KEY, how="semi").height]:
        said.append(f"No row has {some(unused)}, so your price for it is not used.")
    currencies = currency_notes(priced, choices.rates, with_a_limit=choices.max_price is not None)
    return [" ".join(said), *currencies] if said else currencies


def on_obstacles(fit: Fit) -> list[str]:
    """The chips on which nothing can be deployed, each under its first reason."""
    rows = fit.considered if fit.knows_zones else fit.anywhere
    rows = rows.filter(pl.col("obstacle").is_not_null().all().over(CHIP_KEY))
    rows = rows.sort(pl.col("obstacle") == TOO_SMALL, maintain_order=True).unique(CHIP_KEY, keep="first").sort(CHIP_KEY)
    return [
        note for name, why in _OBSTACLES.items() for note in note_on(rows.filter(obstacle=name), f"Left out, {why}")
    ]


def on_carbon(rows: pl.DataFrame) -> list[str]:
    if not (years := rows.drop_nulls("kg_co2e_per_hour")["grid_year"]).len():
        return []
    span = " to ".join(map(str, sorted({min(years), max(years)})))
    return [f"Energy and carbon are for the chips alone, at rated power. Grid carbon is others' estimate, of {span}."]


def on_unsized_chips(usable: pl.DataFrame) -> list[str]:
    unsized = usable.filter(pl.col("instances_needed").is_null().all().over(*ZONE, *CHIP_KEY))
    doubt = (
        f"Counted in {plural(unsized.select(ZONE).n_unique(), 'zone')} where the source does not say how many "
        "chips an instance has, so the model may not fit if they are slices"
    )
    return note_on(unsized.sort(CHIP_KEY), doubt)


def on_zones(rows: pl.DataFrame, uncounted: pl.DataFrame) -> list[str]:
    """`uncounted` has the deployments in places that the method does not count."""
    notes = []
    if unsized := rows.filter(pl.col("instances_needed").is_null()).select(ZONE).n_unique():
        notes.append(
            f"In {plural(unsized, 'zone')} the source does not say how many chips an instance has, so "
            "instances_needed is unknown, and the model may not fit if they are slices."
        )
    if (rows["offering_kind"] == "attachable").any():
        notes.append(
            "An attachable offering is chips, or a TPU slice, sold apart from any instance type. "
            "Some sources list only its largest size."
        )
    if elsewhere := uncounted.filter(pl.col("obstacle").is_null()).select(ZONE).n_unique():
        notes.append(
            f"Left out: {plural(elsewhere, 'uncounted location')} (edge, government, outside any zone and the "
            "like) where it would also fit. They are in the zone_instances table."
        )
    return notes


def on_memory(rows: pl.DataFrame) -> list[str]:
    unverified = rows.filter(pl.col("unverified").str.contains(r"\b(all|memory_gb)\b"))
    return [*assumed_variants_note(rows), *note_on(unverified, "Sized by an unverified memory figure")]


def left_out(chips: pl.DataFrame, fit: Fit, offered: pl.DataFrame) -> list[str]:
    """Notes on the chips that were not considered, each under one reason."""
    job, every_tier = fit.job, fit.choices.every_tier
    verb = "serve" if job.serves else "finetune"
    out = chips.join(fit.chips, on=CHIP_KEY, how="anti").sort(CHIP_KEY)
    tier, has_memory = pl.col("extended_tier"), pl.col("memory_gb").is_not_null()
    too_low = ~tier.is_in([*TIERS_BY_TASK[job.task], UNCLASSIFIED]) & (not every_tier)
    unspecified = offered.join(chips, on="accelerator_model", how="anti").sort(CHIP_KEY)
    no_memory = pl.concat([frame.select(CHIP_KEY) for frame in (out.filter(~has_memory), unspecified)])
    return [
        *note_on(out.filter(too_low, has_memory), f"Left out, in a tier that cannot {verb} (--all adds them)"),
        *note_on(out.filter(~too_low, has_memory), "Left out, with no tier or not yet for rent (--all adds them)"),
        *note_on(no_memory, "Left out, since their memory is unknown"),
    ]
