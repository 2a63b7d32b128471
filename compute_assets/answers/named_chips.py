"""The chips that a question names."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from compute_assets.marts.selection import Selection
from compute_assets.planning.arguments import listed


@dataclass(frozen=True)
class NamedChips:
    filter: pl.Expr
    """On `accelerator_model` and `accelerator_variant`. With no name, it keeps every chip."""
    models: list[str]
    vendors: list[str]
    notes: list[str]
    """How the names were read. They belong among an answer's short notes."""


def named_chips(selection: Selection, names: str | Iterable[str] | None) -> NamedChips:
    if not (names := listed(names)):
        return NamedChips(pl.lit(True), [], [], [])
    # Only a question that names a chip waits for the seeds, and for Pandera.
    from compute_assets.planning.lineup import Lineup
    from compute_assets.reference.seeds import load_seeds
    from compute_assets.settings import Settings

    lineup = Lineup(load_seeds(Settings.load().seeds))
    wanted = lineup.named(names)
    chips = lineup.chips.filter(wanted)
    models = chips["accelerator_model"].unique().sort().to_list()
    return NamedChips(wanted, models, chips["vendor"].unique().sort().to_list(), lineup.series_notes(names))
