"""The lines that a fit opens with: the cheapest deployment, and the one with the fewest chips."""

import polars as pl

from compute_assets.answers.offerings import Offerings
from compute_assets.planning.chips import ZONE, Row, chip_label
from compute_assets.planning.memory import NETWORK, Job
from compute_assets.planning.money import BASE, money
from compute_assets.planning.picks import HAS_FORMAT, Choices
from compute_assets.text import plural, some
from compute_assets.vocabulary import CHIP_KEY

WAYS = {
    "on_demand": "on demand",
    "spot": "as spot",
    "reserved_1y": "reserved for a year",
    "reserved_3y": "reserved for three years",
}


def headline(job: Job, choices: Choices, every: pl.DataFrame, chips: pl.DataFrame, offerings: Offerings) -> list[str]:
    """`every` has the deployments, best first. Where no zone was observed, only the lineup can answer."""
    if not offerings.observed:
        # The lineup says nothing of a place that was asked about.
        return _fewest(job, chips) if choices.by == "chip" and not offerings.gaps else []
    usable, way = every.filter(choices.affordable), WAYS[choices.provisioning]
    firm = every.filter(is_indicative=False)
    priced, zones = (rows.select(ZONE).n_unique() for rows in (firm, every))
    opening = f"Cheapest {way}, of {plural(priced, 'zone')} with a price" if 0 < priced < zones else f"Cheapest {way}"
    if usable.height:
        return [*_cheapest(job, opening, usable), *_fewest(job, usable)]
    if choices.max_price is None or every.is_empty():
        return []
    return [
        f"Nothing is known to cost {money(choices.max_price, BASE)} an hour or less.",
        *_cheapest(job, opening, every),
    ]


def _cheapest(job: Job, opening: str, usable: pl.DataFrame) -> list[str]:
    """One for each currency. One that crosses the network is followed by the cheapest that does not."""
    firm = usable.filter(is_indicative=False)
    if firm.is_empty():
        only = "only indicative prices" if usable["price_per_hour"].count() else "no price"
        return [f"{opening}: not known. The snapshot has {only} for these offerings."]
    lines, several = [], firm["currency"].n_unique() > 1
    for (currency,), rows in firm.group_by("currency", maintain_order=True):
        best = rows.row(0, named=True)
        lines.append(f"{opening}{f', in {currency}' if several else ''}: {_deployment(job, best)}")
        as_good = (
            pl.col("has_precision").eq_missing(best["has_precision"]),
            pl.col("availability") == best["availability"],
        )
        joined = rows.filter(*as_good, pl.col("span") != NETWORK)
        if best["span"] == NETWORK and joined.height:
            lines.append(f"Cheapest that crosses no network: {_deployment(job, joined.row(0, named=True))}")
    return lines


def _deployment(job: Job, row: Row) -> str:
    instances, rented = row["instances_needed"], f"{round(row['chips_rented'], 3):,.10g} {chip_label(row)}"
    if row["instance_type"]:
        rented += f" in {instances:,} x {row['instance_type']}"
    text = f"{money(row['price_per_hour'], row['currency'])} an hour for {rented}"
    text += f", at {row['provider']} {row['zone_id']} ({row['country']}), as of {row['price_observed_on']}."
    if row["span"] == NETWORK:
        speed = f" ({row['network_gbps']:,g} Gb/s at most)" if row["network_gbps"] else ""
        text += f" It crosses the network{speed}."
    elif row["span"] is None and instances > 1:
        text += " It may cross the network."
    if row["availability"] != "available":
        text += f" It is {row['availability'].replace('_', ' ')}."
    return text + _doubts(job, row, max(1, round(row["chips_rented"])))


def _fewest(job: Job, rows: pl.DataFrame) -> list[str]:
    """Of those with the format. Among equals the first in `rows` stands, or the one with the least memory."""
    if "zone_id" not in rows.columns:
        rows = rows.sort("memory_gb", "extended_tier", *CHIP_KEY)
    elif rows["instances_needed"].count():
        rows = rows.drop_nulls("instances_needed")
    if rows.is_empty():
        return []
    best = rows.sort(HAS_FORMAT, "chips_needed", maintain_order=True).row(0, named=True)
    text = f"Fewest chips: {best['chips_needed']:,} {chip_label(best)}"
    if "zone_id" in rows.columns:
        places = rows.filter(**{column: best[column] for column in CHIP_KEY})
        text += f", in {plural(places.select(ZONE).n_unique(), 'zone')} ({some(places['country'].unique().sort(), 5)})"
        if (least := min(places["chips_rented"].fill_null(0))) > best["chips_needed"]:
            text += f", where the fewest for rent are {least:,.0f}"
    return [f"{text}.{_doubts(job, best, best['chips_needed'])}"]


def _doubts(job: Job, row: Row, chips: int) -> str:
    text = f" The chip lacks {job.compute_precision.upper()}." if row["has_precision"] is False else ""
    if job.model and job.task == "serve" and (heads := job.model.heads) % chips:
        even = next((count for count in range(min(chips, row["chips_needed"]), heads + 1) if heads % count == 0), None)
        way_out = "" if not even else f"; {even} of them do, and are enough" if even < chips else f"; {even} do"
        text += f" {chips:,} chips do not divide the {heads} attention heads{way_out}."
    return text
