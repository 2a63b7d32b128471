"""Which providers a publication covers, from which sources, and how to cite it."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

import polars as pl

from compute_assets.answers import credits
from compute_assets.answers.trend_rows import FRESH_DAYS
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
    def sources(self) -> words.Sources:
        return words.sources(self.selection.read("coverage").filter(pl.col("status").is_in(SEEN)))

    @property
    def is_carried(self) -> pl.Expr:
        """Of a zone or a price: whether it is from an earlier snapshot, or from a file that is no longer fresh."""
        day = self.selection.day
        is_old = pl.col("observed_on") < day - timedelta(days=FRESH_DAYS)
        return is_old | (pl.col("from_snapshot") < day) if self.selection.last_known else is_old

    @cached_property
    def zones(self) -> pl.DataFrame:
        """The counted zones, with the date of their data, and whether they are `carried`."""
        zones = self.selection.read("zone_tiers")
        if not self.selection.last_known:
            read_on = pl.min_horizontal(pl.col("observed_at").dt.date(), "snapshot_date")
            regions = self.selection.read("coverage").select("provider", "region", observed_on=read_on)
            zones = zones.join(regions, on=["provider", "region"], how="left")
        zones = zones.with_columns(carried=self.is_carried)
        return zones.select("provider", "zone_id", "country", "tier", "extended_tier", "observed_on", "carried")

    def ages(self, country: str | None = None) -> list[Row]:
        """Each provider with zones there, or anywhere: their `oldest` and `newest` data, and how many are `carried`."""
        return self._ages.get(country, [])

    @cached_property
    def _ages(self) -> dict[str | None, list[Row]]:
        day, found = pl.col("observed_on"), dict[str | None, list[Row]]()
        twice = pl.concat([self.zones, self.zones.with_columns(country=pl.lit(None, pl.String))])
        rows = twice.group_by("country", "provider").agg(
            pl.sum("carried"), oldest=day.min(), newest=day.max(), zones=pl.len()
        )
        named = (row | {"name": words.provider_name(row["provider"])} for row in rows.to_dicts())
        for row in sorted(named, key=lambda row: row["name"].casefold()):
            found.setdefault(row["country"], []).append(row)
        return found

    def span(self, country: str | None = None) -> str:
        """The dates of the data of a country's own zones. Without any, those of all zones, which show that."""
        ages = self.ages(country) or self.ages()
        return words.span(min(row["oldest"] for row in ages), max(row["newest"] for row in ages))

    @cached_property
    def dated(self) -> str:
        return f"{credits.basis(self.selection).capitalize()} on {words.long_date(self.selection.day)}"

    @cached_property
    def citation(self) -> str:
        cited = credits.citation(self.selection)
        covers = f"Covers {self.covers}, with data of {self.span()}."
        return f"{cited} {covers} Sources: {self.sources}. These are not official statistics."
