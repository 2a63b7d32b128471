"""Which providers a publication covers, from which sources, and how to cite it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from compute_assets.answers import credits
from compute_assets.marts.selection import Selection
from compute_assets.reference.shipped import shipped_pairs
from compute_assets.site import words
from compute_assets.sources.fetched import Credit
from compute_assets.sources.registry import SOURCES
from compute_assets.text import plural
from compute_assets.vocabulary import SEEN

Row = dict[str, Any]


def credited(sources: Iterable[tuple[Credit, str]]) -> str:
    """Each source once, with the providers that it gives."""
    whose: dict[str, set[str]] = {}
    for credit, provider in sources:
        whose.setdefault(credit.title, set()).add(provider)
    return "; ".join(f"{title} ({words.provider_names(providers)})" for title, providers in whose.items())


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
                row["credit"] = SOURCES[row["source"]].credit(row["source_ref"])
                others = regions.filter(pl.col("status").is_in(SEEN), pl.col("source") != row["source"])
                for fill in others.head(1).to_dicts():
                    row["fill"] = fill | {"credit": SOURCES[fill["source"]].credit(fill["source_ref"])}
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
        return f"{inside} of the method's {of_method} providers" + f" and {plural(others, 'other')}" * bool(others)

    @cached_property
    def covers(self) -> str:
        return f"{self.extent} ({words.joined(row['name'] for row in self.observed)})"

    @cached_property
    def sources(self) -> str:
        reads = (read for row in self.observed for read in (row, row.get("fill")) if read)
        return credited((read["credit"], read["provider"]) for read in reads)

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
        chosen = self.selection
        cited = [(chosen.day, chosen.snapshot["snapshot_id"])]
        names = chosen.providers and [words.provider_name(name) for name in chosen.providers]
        base = credits.citation(cited, chosen.snapshot["code_version"], names, self._earlier_snapshots())
        return f"{base} Covers {self.covers}. Sources: {self.sources}. These are not official statistics."

    def _earlier_snapshots(self) -> list[tuple[date, str]]:
        """The other days that the figures rest on, with their ids."""
        chosen = self.selection
        if not chosen.last_known:
            return []
        days = {*chosen.read("zones")["from_snapshot"], *chosen.read("coverage")["from_snapshot"]} - {chosen.day}
        ids = dict(chosen.con.sql("SELECT snapshot_date, snapshot_id FROM snapshots").fetchall())
        return [(day, ids[day]) for day in sorted(days)]
