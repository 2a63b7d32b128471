"""Which providers a publication covers, from which sources, and how to cite it."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from compute_assets.answers import credits
from compute_assets.marts.selection import Selection
from compute_assets.reference.shipped import shipped_pairs
from compute_assets.site import words
from compute_assets.text import plural
from compute_assets.vocabulary import SEEN

Row = dict[str, Any]


@dataclass(frozen=True)
class Coverage:
    selection: Selection

    @cached_property
    def providers(self) -> list[Row]:
        """Each provider's row of `coverage`, with its name, zones, gaps, dates and credit. The observed come first."""
        coverage, zones = self.selection.read("coverage"), self.selection.read("zone_tiers")
        rows = coverage.filter(pl.col("region").is_null()).to_dicts()
        absent = set(self.selection.providers or ()) - set(coverage["provider"])
        rows += [{"provider": name, "status": "not_covered", "in_method": False} for name in absent]
        for row in rows:
            regions = coverage.filter("counted", provider=row["provider"]).sort("region")
            row |= {"name": words.provider_name(row["provider"]), "observed": row["status"] in SEEN}
            if row["observed"]:
                row["zones"] = zones.filter(provider=row["provider"]).height
                row["gaps"] = regions.filter(pl.col("status") != "observed")["region"].to_list()
                row["oldest"] = regions["observed_at"].min() or row["observed_at"]
                others = regions.filter(pl.col("status").is_in(SEEN), pl.col("source") != row["source"])
                row["reads"] = [dict(row), *others.head(1).to_dicts()]
        return sorted(rows, key=lambda row: (not row["observed"], row["name"].casefold()))

    @property
    def observed(self) -> list[Row]:
        return [row for row in self.providers if row["observed"]]

    @property
    def missing(self) -> list[Row]:
        return [row for row in self.providers if not row["observed"]]

    @cached_property
    def extent(self) -> str:
        """Such as "3 of the method's 7 providers"."""
        of_method = sum(value == "true" for _, value in shipped_pairs("providers", "provider", "in_method"))
        inside = sum(row["in_method"] for row in self.observed)
        others = len(self.observed) - inside
        extent = f"{inside} of the method's {of_method} providers"
        return f"{extent} and {plural(others, 'other')}" if others else extent

    @cached_property
    def covers(self) -> str:
        return f"{self.extent} ({words.joined(row['name'] for row in self.observed)})"

    @cached_property
    def sources(self) -> str:
        return words.sources(self.selection.read("coverage").filter(pl.col("status").is_in(SEEN)))

    @property
    def oldest(self) -> date:
        """The day of the oldest data that is counted."""
        days: list[date] = [row["oldest"].date() for row in self.observed]
        return min(days, default=self.selection.day)

    @property
    def dated(self) -> str:
        lead = "As last known on" if self.selection.last_known else "As observed on"
        return f"{lead} {words.long_date(self.selection.day)}"

    @cached_property
    def citation(self) -> str:
        cited = credits.citation(self.selection)
        return f"{cited} Covers {self.covers}. Sources: {self.sources}. These are not official statistics."
