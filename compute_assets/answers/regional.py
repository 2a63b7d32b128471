"""The chips that are known in a region, but in none of its zones, and what to say when a chip is in no zone."""

from collections.abc import Iterator

import polars as pl

from compute_assets.answers.answer import Block, Table
from compute_assets.answers.named_chips import NamedChips
from compute_assets.answers.profiles import offered_chips
from compute_assets.answers.unknowns import none_found
from compute_assets.marts.regional import offers
from compute_assets.marts.selection import Selection
from compute_assets.text import some
from compute_assets.vocabulary import UNIDENTIFIED

HEADING = "Offered in the region, but in no known zone"
NOT_COUNTED = "These chips count towards no tier or share."


def regional_layout(chips: pl.DataFrame) -> Iterator[Block]:
    """A row per region and model, and then the sources."""
    if chips.is_empty():
        yield "No chip is known here by region alone. Few sources tell of such chips."
        return
    state = pl.col("availability").str.replace("_", " ")
    limited = pl.format("{} ({})", "accelerator_model", state)
    chip = pl.when(state == "available").then("accelerator_model").otherwise(limited)
    extended = ["extended_tier"] if (chips["tier"] != chips["extended_tier"]).any() else []
    dates = pl.col("observed_at").dt.date().alias("observed_on")
    yield HEADING
    yield Table(
        chips.select("country", "provider", "region", chip, "tier", *extended, dates).unique(maintain_order=True)
    )
    yield f"{NOT_COUNTED} --verbose names the sources."


def in_no_zone(selection: Selection, what: str, chips: NamedChips, models: list[str], regional: pl.DataFrame) -> str:
    """Whether there may still be `what` was asked for. `models` are those of the `chips` that were not found."""
    if regional.height:
        return f"No {what} is known. Such a chip is offered in the region: {offers(regional)}."
    if not models:
        return none_found(selection, what)
    from compute_assets.planning.lineup import Lineup

    offered, lineup = offered_chips(selection), Lineup(selection.seeds())
    wanted = pl.col("accelerator_model").is_in(models)
    others = offered.filter(wanted, ~chips.filter)["accelerator_model", "accelerator_variant"].unique().rows()
    if vague := sorted(set(lineup.chips.filter(chips.filter, lineup.maybe_among(others))["accelerator_model"])):
        return f"No {what} was seen, but there may be one: {some(vague)} is offered in a variant that is not known."
    if UNIDENTIFIED in offered["accelerator_model"]:
        return f"No {what} was seen, but there may be one: some chips on offer are unidentified."
    return none_found(selection, what, lineup.chips.filter(wanted)["vendor"].to_list())
