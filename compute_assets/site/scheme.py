"""The figures that depend on which tiers are chosen: the method's, or the extended ones."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from compute_assets.answers import credits, estimates, price_rows
from compute_assets.answers.profiles import profiles
from compute_assets.answers.unknowns import Places, as_places
from compute_assets.marts.context import GRID
from compute_assets.marts.selection import Selection
from compute_assets.site import words
from compute_assets.site.coverage import Coverage, Row
from compute_assets.site.peers import Peers
from compute_assets.vocabulary import TIERS


def by_country(rows: pl.DataFrame) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in rows.drop("snapshot_date", strict=False).to_dicts():
        found.setdefault(row.pop("country"), []).append(row)
    return found


@dataclass(frozen=True)
class Scheme:
    name: str
    coverage: Coverage
    _peers: dict[str | None, Peers] = field(default_factory=dict, init=False)

    @property
    def prefix(self) -> str:
        """Of its columns."""
        return words.SCHEMES[self.name]

    @property
    def is_extended(self) -> bool:
        return self.name == "extended"

    @property
    def label(self) -> str:
        return (
            "Extended tiers, labelled by an AI model"
            if self.is_extended
            else credits.tiers_name(self.coverage.selection)
        )

    @property
    def citation(self) -> str:
        departs = " By the extended tiers, which are model-labelled and are not the method's."
        return self.coverage.citation + (departs if self.is_extended else "")

    @cached_property
    def profiles(self) -> dict[str, Row]:
        """Each country's, with the dates of its zones, their `counts` by tier, and how many of those are `carried`."""
        return self._profiles(self.coverage.selection)

    def group_profiles(self, groups: Places) -> dict[str, Row]:
        return self._profiles(replace(self.coverage.selection, groups=groups)) if groups else {}

    def peers(self, group: str | None = None, members: list[str] | None = None) -> Peers:
        """The members of a group, or all countries."""
        if group not in self._peers:
            among = {code: row for code, row in self.profiles.items() if members is None or code in members}
            self._peers[group] = Peers(among, group)
        return self._peers[group]

    @cached_property
    def cheapest(self) -> dict[str, list[Row]]:
        return by_country(price_rows.cheapest_tier_1(self.coverage.selection, extended=self.is_extended))

    @cached_property
    def energy(self) -> dict[str, Row]:
        """Of each country's Tier 1 zones, where a grid figure is known. The cleanest comes first."""
        rows = estimates.zone_energy(estimates.tier_1_regions(self.coverage.selection, f"{self.prefix}tier"))
        rows = rows.drop_nulls(f"tier_1_{GRID}").sort(f"tier_1_{GRID}", "country")
        return {row["country"]: row for row in rows.to_dicts()}

    def _profiles(self, selection: Selection) -> dict[str, Row]:
        zones: dict[str, list[Row]] = defaultdict(list, by_country(as_places(self.coverage.zones, selection.groups)))
        found = {}
        for row in profiles(selection, extended=self.is_extended).to_dicts():
            own, counts, carried = zones[row["country"]], dict.fromkeys(TIERS, 0), dict.fromkeys(TIERS, 0)
            for zone in own:
                counts[zone[f"{self.prefix}tier"]] += 1
                carried[zone[f"{self.prefix}tier"]] += zone["carried"]
            days = [zone["observed_on"] for zone in own]
            dates = {"observed_from": min(days, default=None), "observed_to": max(days, default=None)}
            found[row["country"]] = row | dates | {"counts": counts, "carried": carried}
        return found
