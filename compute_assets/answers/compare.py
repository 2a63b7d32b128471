"""What changed between two snapshots, and why. The figures come from the macros in marts.duckdb."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from compute_assets.marts.selection import Selection
from compute_assets.text import plural, some

CAUSES = {
    "provider": "the same source shows a different offer",
    "coverage": "one day did not observe it",
    "source": "the source changed, and ids or lists may differ",
    "classification": "the same offer under different seeds or rules",
}
LIKE_FOR_LIKE = "Like-for-like figures cover only the regions observed on both days from the same source."


@dataclass(frozen=True)
class Comparison:
    """From the day `before` to the day of the selection."""

    before: date
    selection: Selection

    def by_zone(self) -> pl.DataFrame:
        # A zone that the seeds moved is a change in both of its countries.
        return self._rows("compare_zones", "country", "country_before")

    def sides(self) -> pl.DataFrame:
        """The zones counted on either day, changed or not, and whether each is `like_for_like`."""
        return self._rows("zone_sides", "country")

    def by_country(self) -> pl.DataFrame:
        return self._rows("compare_countries", "country")

    def by_gpu(self) -> pl.DataFrame:
        """The macro of 0.1.0 gives zero if the zones that offer the chip on the other day went unobserved."""
        rows, unseen = self._rows("compare_gpus", "country"), pl.col("coverage_change")
        before, after = pl.col("zones_before"), pl.col("zones_after")
        return rows.with_columns(
            pl.when((before > 0) | (unseen <= 0)).then(before), pl.when((after > 0) | (unseen >= 0)).then(after)
        )

    def causes(self) -> list[str]:
        """How many zones each cause accounts for."""
        causes = self.by_zone()["cause"].to_list()
        notes = [f"From {self.before} to {self.selection.day}: {plural(len(causes), 'zone differs', 'zones differ')}."]
        return notes + [
            f"  {causes.count(cause)} {cause}: {meaning}." for cause, meaning in CAUSES.items() if cause in causes
        ]

    def cautions(self) -> list[str]:
        """What could mislead."""
        counted, notes = self.sides(), []
        if unobserved := sorted(set(self.selection.places or ()) - set(counted["country"])):
            notes.append(f"No zone was observed in {some(unobserved)} on either day.")
        if not counted["like_for_like"].any():
            notes.append("No region was observed on both days from the same source, so nothing is like for like.")
        if self.before > self.selection.day:
            notes.append(
                f"The dates are reversed: `before` is {self.before}, the later day. Swap them to look forward."
            )
        if self._rules_differ():
            notes.append(
                "The two days were published with different seeds or rules, which can pass for a provider's change "
                "where the offer changed too. `compute-assets rebuild` puts both under the current ones."
            )
        return notes

    def _rules_differ(self) -> bool:
        query = "SELECT DISTINCT seeds_hash, method_version FROM snapshots WHERE snapshot_date IN (?, ?)"
        return len(self.selection.con.execute(query, [self.before, self.selection.day]).fetchall()) > 1

    def _rows(self, macro: str, *country_columns: str) -> pl.DataFrame:
        days = f"DATE '{self.before}', DATE '{self.selection.day}'"
        query = f"FROM {macro}({days}, providers := CAST($providers AS VARCHAR[]))"
        rows: pl.DataFrame = self.selection.con.sql(query, params={"providers": self.selection.providers}).pl()
        if self.selection.places is None:
            return rows
        return rows.filter(pl.any_horizontal(pl.col(country_columns).is_in(self.selection.places)))
