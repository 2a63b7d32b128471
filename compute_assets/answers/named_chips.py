"""The chips that a question names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import polars as pl

from compute_assets.answers.notes import overridden
from compute_assets.marts.selection import Selection
from compute_assets.planning.arguments import listed
from compute_assets.settings import Settings

if TYPE_CHECKING:
    from compute_assets.planning.lineup import Lineup


@dataclass(frozen=True)
class NamedChips:
    filter: pl.Expr
    """On `accelerator_model` and `accelerator_variant`. With no name, it keeps every chip."""
    models: list[str]
    vendors: list[str]
    notes: list[str]
    """How the names were read. They are an answer's remarks."""
    asked: Mapping[str, list[str]] = field(default_factory=dict)
    """Each model or class that was asked for, in words, with its models."""

    @property
    def subject(self) -> str:
        """Such as "NVIDIA H100 or any blackwell chip"."""
        return " or ".join(self.asked)

    def without(self, found: Iterable[str]) -> "NamedChips":
        """What was asked for and is not among the models found. One chip of a class is enough for it."""
        seen = set(found)
        asked = {name: models for name, models in self.asked.items() if seen.isdisjoint(models)}
        return replace(self, asked=asked, models=sorted({model for models in asked.values() for model in models}))


def named_chips(selection: Selection, names: str | Iterable[str] | None) -> NamedChips:
    if not (names := listed(names)):
        return NamedChips(pl.lit(True), [], [], [])
    lineup = lineup_of(selection)
    wanted = lineup.named(names)
    chips = lineup.chips.filter(wanted)
    models = chips["accelerator_model"].unique().sort().to_list()
    vendors = chips["vendor"].unique().sort().to_list()
    asked: dict[str, list[str]] = {}
    for name in names:
        own = lineup.chips.filter(lineup.named([name]))["accelerator_model"].unique().to_list()
        kind = lineup.class_of(name)
        asked |= {f"any {kind} chip": own} if kind else {model: [model] for model in own}
    return NamedChips(wanted, models, vendors, lineup_notes(selection, lineup, names), dict(sorted(asked.items())))


def lineup_of(selection: Selection | None) -> "Lineup":
    """By today's seeds, or by its own if the selection was opened by an id."""
    # Only a question that names or describes a chip waits for the seeds, and for Pandera.
    from compute_assets.planning.lineup import Lineup
    from compute_assets.reference.seeds import load_seeds

    return Lineup(selection.seeds() if selection else load_seeds(Settings.load().seeds))


def lineup_notes(selection: Selection | None, lineup: "Lineup", names: list[str]) -> list[str]:
    """How the names were read, and whether the id has other seeds than those that were used."""
    notes = lineup.name_notes(names)
    if selection and selection.snapshot["seeds_hash"] != lineup.seeds.hash:
        notes.append(
            "Chips are described by today's seeds. The id was published with others, so --snapshot may give other "
            "figures. `compute-assets rebuild` makes ids with today's seeds."
        )
    if lineup.seeds.overridden and not (selection and selection.snapshot["seeds_hash"] == lineup.seeds.hash):
        notes.append(overridden(lineup.seeds.overridden))
    return notes
