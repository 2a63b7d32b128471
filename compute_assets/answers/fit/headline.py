"""The lines that a fit opens with: the pick, its layout, its speed and its zones."""

from collections.abc import Iterator

import polars as pl

from compute_assets.answers.offerings import Offerings
from compute_assets.planning.chips import ZONE, Row, chip_label
from compute_assets.planning.fit import Fit
from compute_assets.planning.load import DEFAULT_MAX_TPOT_MS
from compute_assets.planning.memory import FAST_DOMAIN, NETWORK, ONE_INSTANCE, Job
from compute_assets.planning.money import BASE, money
from compute_assets.text import percent, plural, some
from compute_assets.vocabulary import CHEAPEST_ZONE, CHIP_KEY

WAYS = {
    "on_demand": "on demand",
    "spot": "as spot",
    "reserved_1y": "reserved for a year",
    "reserved_3y": "reserved for three years",
}
CATCHES = {
    "size unknown": "the source does not say how many chips it has",
    "slow network": "its machines are not known to have a fast network",
    "speed unknown": "the chip's bandwidth or peak is unknown",
    "own software": "vLLM's own builds do not run on the chip",
    "converts": "the chip lacks the model's number format",
    "sold out": "it was sold out there",
    "restricted": "it is restricted there, so not every account can rent it",
    "split": "no one machine of this kind holds the model",
}
_UNMEASURED = {
    "chip": "No run on this chip",
    "layout": "No run of such a layout",
    "length": "No run this long",
    "batch": "No run with such a batch",
}
_OLD_PRICE_DAYS = 90


def headline(fit: Fit, offerings: Offerings) -> Iterator[str]:
    """Where no zone was observed, only the lineup can answer, and it says nothing of a place that was asked about."""
    if not offerings.observed and (offerings.gaps or fit.choices.by == "zone"):
        return
    if (pick := fit.pick) is None:
        yield from _no_pick(fit, offerings)
        return
    yield _opening(fit, pick)
    others = fit.ranked.filter(fit.choices.affordable, pl.col("currency") != pl.lit(pick["currency"]))
    for row in others.unique("currency", keep="first", maintain_order=True).iter_rows(named=True):
        yield f"Cheapest in {row['currency']}: {_deployment(fit.job, row)}"
    if pick["replicas"]:
        yield _layout(fit.job, pick)
    if pick["tpot_ms"]:
        yield _speed(fit, pick)
    elif pick["train_tokens_per_second"]:
        yield _training(fit.job, pick)
    if pick["zone_id"]:
        yield _zones(fit, pick)
    if fit.job.model is None and fit.knows_zones:
        yield _fewest(fit)


def rounded(figure: float) -> str:
    """A prediction has two digits that mean anything."""
    return f"{float(f'{figure:.2g}'):,.15g}"


def _no_pick(fit: Fit, offerings: Offerings) -> Iterator[str]:
    limit, best = fit.choices.max_price, fit.ranked.head(1).to_dicts()
    if slow := fit.too_slow:
        nothing = "Nothing without a further catch" if best else "Nothing"
        yield (
            f"{nothing} keeps {fit.planner.max_tpot:g} ms a token. The nearest is {chip_label(slow)}, at "
            f"{slow['tpot_ms']:,.1f} ms with one request for each replica. Raise --max-tpot, or lower --precision."
        )
    elif limit is not None and best:
        yield f"Nothing is known to cost {money(limit, BASE)} an hour or less."
    elif fit.knows_zones and fit.every.is_empty():
        of = f" of {some(fit.choices.chips)}" if fit.choices.chips else ""
        missing = f" Not fully observed: {some(offerings.providers_missing)}." if offerings.providers_missing else ""
        yield f"None of the observed zones lists an offering{of} that is known to hold it and suit the task.{missing}"
    else:
        yield "No machine is known to suit the job."
    for row in best:
        yield f"With a catch: {_deployment(fit.job, row)}" if slow else _opening(fit, row)


def _opening(fit: Fit, row: Row) -> str:
    way = "at your price" if row["is_own_price"] else WAYS[fit.choices.provisioning]
    if row["is_indicative"] is False:
        return f"Cheapest {way}: {_deployment(fit.job, row)}"
    if row["zone_id"] is None:
        return f"Fewest chips: {_deployment(fit.job, row)}"
    only = "only indicative prices" if fit.every["price_per_hour"].count() else "no price"
    return f"Cheapest {way}: not known. The snapshot has {only} for these. Smallest: {_deployment(fit.job, row)}"


def _deployment(job: Job, row: Row) -> str:
    text = f"{round(row['chips_rented'] or row['chips_used'], 3):,.10g} {chip_label(row)}"
    if row["instance_type"]:
        text += f" in {row['instances_needed']:,} x {row['instance_type']}"
    if row["is_indicative"] is False:
        text = f"{money(row['price_per_hour'], row['currency'])} an hour for {text}"
    if row["price_caveat"] == CHEAPEST_ZONE:
        text = f"from {text}, in the cheapest zone of {row['provider']} {row['region']} ({row['country']})"
    elif row["zone_id"]:
        text += f", at {row['provider']} {row['zone_id']} ({row['country']})"
    if row["is_indicative"] is False and (day := row["price_observed_on"]):
        age = (row["snapshot_date"] - day).days
        text += f", as of {day}" + (f" (a price {age // 30} months old)" if age > _OLD_PRICE_DAYS else "")
    if job.model is None and row["span"] == NETWORK:
        text += f". It crosses the network{_network_speed(row)}"
    catches = [CATCHES[name] for name in row["catches"].split(", ")] if row["catches"] else []
    return f"{text}. Note that {', and '.join(catches)}." if catches else f"{text}."


def _network_speed(row: Row) -> str:
    return f" ({row['network_gbps']:,g} Gb/s at most)" if row["network_gbps"] else ""


def _layout(job: Job, row: Row) -> str:
    size, stages, replicas, load = row["tensor_parallel"], row["pipeline_parallel"], row["replicas"], job.load
    joined = {ONE_INSTANCE: "in one machine", FAST_DOMAIN: "in one fast domain"}
    where = joined.get(row["span"], f"across the network{_network_speed(row)}")
    if not job.serves:
        chips = size * replicas
        text = f"weights and state sharded over {chips:,} chips {where}" if chips > 1 else "one chip"
        if load.context:
            group = "each chip" if size == 1 else f"each group of {size} (tensor or sequence parallel)"
            text += f", with {plural(load.batch_size, 'sequence')} of {load.context:,} tokens on {group}"
        return f"Layout: {text}."
    ways = [f"tensor parallel {size}"] if size > 1 else []
    if row["expert_parallel"]:
        ways.append("expert parallel")
    if stages > 1:
        ways.append(f"{stages} pipeline stages")
    chips = f"{size * stages} chips ({', '.join(ways)}) {where}" if ways else "one chip"
    text = f"Layout: {plural(replicas, 'replica')}{', each' if replicas > 1 else ''} on {chips}"
    if load.context:
        text += f", with room for {plural(row['max_concurrency'], 'sequence')} of {load.context:,} tokens"
    idle = round((row["chips_rented"] or 0) - row["chips_used"])
    return f"{text}. {plural(idle, 'chip is', 'chips are')} idle." if idle > 0 else f"{text}."


def _speed(fit: Fit, row: Row) -> str:
    def ranged(column: str, unit: str) -> str:
        return f"{rounded(row[column])} {unit} ({rounded(row[f'{column}_low'])} to {rounded(row[f'{column}_high'])})"

    load, target = fit.job.load, fit.planner.max_tpot
    figures = [ranged("tpot_ms", "ms a token"), ranged("ttft_ms", "ms to the first")]
    figures.append(ranged("tokens_per_second", "tokens a second"))
    if row["is_indicative"] is False:
        figures.append(ranged("price_per_million_tokens", f"{row['currency']} a million"))
    requests = (
        f"{plural(load.concurrency, 'request')} of {load.input_tokens:,.0f} tokens in, {load.output_tokens:,.0f} out"
    )
    text = f"Speed for {requests if fit.job.model else 'one request, if the model is dense'}: {', '.join(figures)}."
    if target and load.max_tpot is None:
        text += f" The target is {target:g} ms"
        text += " (--max-tpot)." if target == DEFAULT_MAX_TPOT_MS else f", as nothing keeps {DEFAULT_MAX_TPOT_MS:g}."
    if row["outside_measured"]:
        text += f" {_UNMEASURED[row['outside_measured']]} was measured."
    if target and (fewer := fit.instances_at(2 * target)) and 2 * fewer <= row["instances_needed"]:
        text += f" At {2 * target:g} ms, {fewer:,} of the {row['instances_needed']:,} machines would do."
    return text


def _training(job: Job, row: Row) -> str:
    text = f"Speed: {rounded(row['train_tokens_per_second'])} tokens a second, at an assumed "
    text += f"{percent(job.load.utilization)} of the peak (--utilization)."
    if row["train_hours"] is None:
        return f"{text} --train-tokens gives hours and cost."
    cost = f", and cost {rounded(row['train_cost'])} {row['currency']}" if row["is_indicative"] is False else ""
    return f"{text} {job.load.train_tokens:,} tokens take {rounded(row['train_hours'])} hours{cost}."


def _zones(fit: Fit, pick: Row) -> str:
    """Of the same machine."""
    machine = ("provider", "instance_type", *CHIP_KEY, "accelerator_count")
    rows = fit.every.filter(**{column: pick[column] for column in machine})
    text = f"Zones: {rows.select(ZONE).n_unique():,} list this machine, in {some(rows['country'].unique().sort(), 5)}"
    if limited := rows.filter(pl.col("availability") != "available").select(ZONE).n_unique():
        text += f" ({limited} restricted or sold out)"
    if pick["price_caveat"] == CHEAPEST_ZONE:
        return f"{text}. AWS does not say which has this price."
    same = rows.filter(price_per_hour=pl.lit(pick["price_per_hour"]), availability=pick["availability"])
    return f"{text}. At this price: {some(same['zone_id'], 2)}." if same.height else f"{text}."


def _fewest(fit: Fit) -> str:
    """By the simple rule, among the chips that have the format."""
    rows = fit.usable.drop_nulls("chips_used")
    best = rows.sort(pl.col("has_precision").eq_missing(False), "chips_needed", maintain_order=True).row(0, named=True)
    places = rows.filter(**{column: best[column] for column in CHIP_KEY})
    text = f"Fewest chips: {best['chips_needed']:,} {chip_label(best)}"
    text += f", in {plural(places.select(ZONE).n_unique(), 'zone')} ({some(places['country'].unique().sort(), 5)})"
    least = min(places["chips_rented"])
    return f"{text}, where the fewest for rent are {least:,.0f}." if least > best["chips_needed"] else f"{text}."
