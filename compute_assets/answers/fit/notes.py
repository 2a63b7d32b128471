"""What a reader must know about a fit: how the need was worked out, what is a bound, and what is left out."""

from fractions import Fraction

import polars as pl

from compute_assets.answers.fit.headline import WAYS
from compute_assets.answers.offerings import Offerings, assumed_variants_note, note_on
from compute_assets.answers.price_rows import currency_notes
from compute_assets.planning.chips import ZONE
from compute_assets.planning.memory import ADAPTER_SHARE, FINETUNE_BYTES_EACH, TIERS_BY_TASK, USABLE_SHARE, Job
from compute_assets.planning.models.model import NF4_BITS
from compute_assets.planning.money import BASE, money
from compute_assets.planning.picks import Choices
from compute_assets.text import date_span, percent, plural, some
from compute_assets.vocabulary import CHIP_KEY, UNCLASSIFIED

LIMITS = (
    "This is a memory lower bound: a deployment must also match number formats and sharding. "
    "Listed does not mean in stock, or sold on demand."
)
SHORT_LIMITS = "This is a memory lower bound, and listed does not mean in stock."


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
    if job.context:
        load = f"{job.concurrency:,} x {job.context:,} tokens in {job.kv_precision.upper()}"
        parts.append(f"{_gb(job.kv_cache_gb)} of KV cache ({load})")
    if job.task == "finetune":
        parts.append(f"{_gb(job.training_gb)} of gradients and Adam's state")
    elif job.task != "serve":
        rule = f"{float(ADAPTER_SHARE):.1%} of the parameters, at {FINETUNE_BYTES_EACH} bytes each"
        parts.append(f"{_gb(job.training_gb)} to train adapters ({rule})")
    return f"Need: {_gb(job.need_gb)} = {' + '.join(parts)}{allowance if job.allowance else ''}. {usable}"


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
    notes = list(model.notes)
    if job.context and model.max_context and job.context > model.max_context:
        notes.append(f"The context is longer than the {model.max_context:,} tokens that the model's config allows.")
    if not job.context and job.task == "serve" and job.allowance:
        notes.append("The allowance stands for the KV cache. --context and --concurrency compute it for your load.")
    if model.source.endswith("unverified"):
        notes.append(f"The built-in shape of {model.name} is unverified. Its config.json would confirm it.")
    return notes


def sources(job: Job) -> list[str]:
    notes = [f"Model: {job.model.source}."] if job.model else []
    if job.task in ("lora", "qlora"):
        notes.append("The adapters' share and NF4's size are from Dettmers et al. (2023), QLoRA, arXiv:2305.14314.")
    return notes


def on_speed(job: Job, rows: pl.DataFrame) -> list[str]:
    if not rows["tokens_per_second"].count():
        return []
    load = f"{job.concurrency:,} sequences together" if job.concurrency > 1 else "one sequence"
    if not job.context:
        load = "one short sequence" if job.model else "one short sequence of a model without experts"
    note = f"Tokens a second are the roofline's upper bound for decoding {load}. Real serving is slower"
    note += ", and costs more for each token." if rows["price_per_million_tokens"].count() else "."
    if job.model and job.model.experts and job.concurrency > 1:
        note += " Many sequences read more experts than the bound counts."
    return [note]


def on_prices(every: pl.DataFrame, rows: pl.DataFrame, choices: Choices) -> list[str]:
    """`every` has the deployments, whatever they cost."""
    priced, way, notes = every.drop_nulls("price_per_hour"), WAYS[choices.provisioning], []
    zones, unpriced = every.select(ZONE).unique(), every.join(priced, on=ZONE, how="anti")
    if (days := rows["price_observed_on"].drop_nulls()).len():
        notes.append(f"Prices are list prices {way} for the whole deployment, of {date_span(min(days), max(days))}.")
    if choices.max_price is not None and rows.height:
        limit = f"{money(choices.max_price, BASE)} an hour {way}"
        notes.append(f"Only offerings that are known to cost at most {limit} are listed.")
    if unpriced.height and (priced.height or choices.max_price):
        count, providers = unpriced.select(ZONE).n_unique(), some(unpriced["provider"].unique().sort())
        notes.append(
            f"No price is known in {count} of {plural(zones.height, 'zone')} ({providers}), which may be cheaper."
        )
    return notes + currency_notes(priced, choices.rates, with_a_limit=choices.max_price is not None)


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
    if elsewhere := uncounted.select(ZONE).n_unique():
        notes.append(
            f"Left out: {plural(elsewhere, 'uncounted location')} (edge, government, outside any zone and the "
            "like) where it would also fit. They are in the zone_instances table."
        )
    return notes


def on_memory(rows: pl.DataFrame) -> list[str]:
    unverified = rows.filter(pl.col("unverified").str.contains(r"\b(all|memory_gb)\b"))
    return [*assumed_variants_note(rows), *note_on(unverified, "Sized by an unverified memory figure")]


def nothing_fits(offerings: Offerings, choices: Choices) -> str:
    missing = f" Not fully observed: {some(offerings.providers_missing)}." if offerings.providers_missing else ""
    of = f" of {some(choices.chips)}" if choices.chips else ""
    return f"None of the observed zones lists an offering{of} that is known to hold it and suit the task.{missing}"


def left_out(chips: pl.DataFrame, kept: pl.DataFrame, offered: pl.DataFrame, job: Job, every_tier: bool) -> list[str]:
    """Notes on the chips that were not considered, each under one reason."""
    verb = "serve" if job.task == "serve" else "finetune"
    out = chips.join(kept, on=CHIP_KEY, how="anti").sort(CHIP_KEY)
    tier, has_memory = pl.col("extended_tier"), pl.col("memory_gb").is_not_null()
    too_low = ~tier.is_in([*TIERS_BY_TASK[job.task], UNCLASSIFIED]) & (not every_tier)
    unspecified = offered.join(chips, on="accelerator_model", how="anti").sort(CHIP_KEY)
    no_memory = pl.concat([frame.select(CHIP_KEY) for frame in (out.filter(~has_memory), unspecified)])
    return [
        *note_on(out.filter(too_low, has_memory), f"Left out, in a tier that cannot {verb} (--all adds them)"),
        *note_on(out.filter(~too_low, has_memory), "Left out, with no tier or not yet for rent (--all adds them)"),
        *note_on(no_memory, "Left out, since their memory is unknown"),
    ]
