"""The chips that a user names, such as "h100", "a100 80gb" or the machine series "A4"."""

from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from compute_assets.answers.options import Names
from compute_assets.marts.selection import Selection
from compute_assets.planning.arguments import listed

if TYPE_CHECKING:
    from compute_assets.planning.specifications import Lineup


class NamedChips:
    """No name is every chip, and then the seeds are never loaded."""

    def __init__(self, selection: Selection, names: Names) -> None:
        self._selection, self.names = selection, listed(names)

    @cached_property
    def lineup(self) -> "Lineup":
        from compute_assets.planning.specifications import Lineup

        return Lineup(self._selection.seeds())

    @cached_property
    def filter(self) -> pl.Expr:
        """On `accelerator_model` and `accelerator_variant`."""
        return self.lineup.named(self.names) if self.names else pl.lit(True)

    @cached_property
    def models(self) -> list[str]:
        return sorted(set(self.lineup.chips.filter(self.filter)["accelerator_model"])) if self.names else []

    @property
    def remarks(self) -> list[str]:
        """How the names of machine series were read."""
        return self.lineup.series_notes(self.names) if self.names else []
