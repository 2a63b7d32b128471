"""What a snapshot offers in the places asked about."""

from dataclasses import dataclass, field
from datetime import date

import polars as pl

from compute_assets.answers.notes import full_notes, short_notes
from compute_assets.marts.instances import require_instances
from compute_assets.marts.regional import regional_chips
from compute_assets.marts.selection import Selection
from compute_assets.marts.unknowns import gaps as unobserved
from compute_assets.marts.unknowns import may_be_unseen, with_dates
from compute_assets.planning.lineup import Lineup
from compute_assets.schemas.base import dtypes
from compute_assets.schemas.regional import RegionAccelerators
from compute_assets.schemas.tables import ZoneInstances, Zones
from compute_assets.text import some
from compute_assets.vocabulary import CHIP_KEY, MOST_CHIPS, UNIDENTIFIED

ZONE = ("provider", "zone_id")


@dataclass(frozen=True)
class Offerings:
    day: date | None
    counted: pl.DataFrame
    """One row per offering with an accelerator in a counted zone, with the zone's region and country."""
    uncounted: pl.DataFrame
    observed: bool
    """Whether any counted zone was seen. If not, nothing is known: no count may read as zero."""
    narrowed: bool
    """Whether a place was named and observed, so that the chips it lacks can be left out."""
    notes: list[str]
    gaps: list[str]
    summary: list[str]
    providers_missing: list[str]
    """Those with a region in the places asked about that was not fully observed."""
    regional: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=dtypes(RegionAccelerators)))
    """The chips that are known in a region, but in none of its zones."""

    @property
    def dates(self) -> list[str]:
        """The columns that date a last-known count."""
        return ["observed_from", "observed_to"] if "observed_on" in self.counted.columns else []

    @property
    def chip_keys(self) -> list[tuple[str, str]]:
        return self.counted.select(CHIP_KEY).unique().rows()

    def with_presence(self, chips: pl.DataFrame, offerings: pl.DataFrame, lineup: Lineup) -> pl.DataFrame:
        """Add to each chip the zones and countries that have one of these offerings of it.

        A chip that was seen in no zone gets a zero only if no region offers it, and if no provider missing, no
        unidentified chip and no unknown variant could hide it.
        """
        presence = offerings.group_by(CHIP_KEY).agg(
            zone_count=pl.struct(ZONE).n_unique().cast(pl.Int64), countries=pl.col("country").unique().sort()
        )
        rows = chips.join(presence, on=CHIP_KEY, how="left", maintain_order="left")
        if self.observed and UNIDENTIFIED not in self.counted["accelerator_model"]:
            absent = pl.col("zone_count").is_null() & ~may_be_unseen(self.providers_missing)
            absent &= ~pl.col("accelerator_model").is_in(self.regional["accelerator_model"].to_list())
            absent &= ~lineup.maybe_among(self.chip_keys)
            rows = rows.with_columns(
                zone_count=pl.when(absent).then(0).otherwise("zone_count"),
                countries=pl.when(absent).then(pl.col("countries").fill_null([])).otherwise("countries"),
            )
        rows = with_dates(rows, offerings, *CHIP_KEY)
        return rows.with_columns(
            country_count=pl.col("countries").list.len().cast(pl.Int64), snapshot_date=pl.lit(self.day, pl.Date)
        )


def read_offerings(selection: Selection, *, by_instance: bool) -> Offerings:
    """Without `by_instance` a row is a chip in a zone, which marts.duckdb holds even without the store's files."""
    if by_instance:
        require_instances(selection.con)
        count = pl.col("accelerator_count")
        rows = selection.read("zone_instances", "accelerator_model IS NOT NULL AND availability <> 'retired'")
        rows = rows.with_columns(pl.when(count <= MOST_CHIPS).then(count))
    else:
        rows = selection.read("zone_accelerators")
    zones = selection.read("zones").select(*ZONE, "region", "country", "counted")
    counted, placed = zones.filter("counted"), rows.join(zones, on=ZONE)
    places, providers, observed = selection.places, selection.providers, not counted.is_empty()
    gaps = [
        f"No zone {word} {some(names, 30)} was observed on {selection.day}{other_choice}. "
        "That does not show that nothing is offered there."
        for word, asked, found, other_choice in (
            ("in", places, counted["country"], " for the providers chosen" if providers else ""),
            ("of", providers, counted["provider"], " in the countries chosen" if places else ""),
        )
        if (names := sorted(set(asked or ()) - set(found)))
    ]
    parts = placed.filter("counted"), placed.filter(~pl.col("counted"))
    narrowed, missing = observed and bool(places or providers), unobserved(selection)["provider"].to_list()
    notes, summary = full_notes(selection), short_notes(selection)
    regional = regional_chips(selection)
    return Offerings(selection.day, *parts, observed, narrowed, notes, gaps, summary, sorted(set(missing)), regional)


def no_offerings(*, place_named: bool) -> Offerings:
    """For a store in which nothing is published."""
    nothing = pl.DataFrame(schema=dtypes(ZoneInstances) | dtypes(Zones))
    ignored = " and the rows are not narrowed to the places asked for" if place_named else ""
    note = [
        f"There is no snapshot, so zones and countries are unknown{ignored}. "
        "`compute-assets demo` or `compute-assets run` makes one."
    ]
    notes, gaps = ([], note) if ignored else (note, [])
    return Offerings(None, nothing, nothing, False, False, notes, gaps, notes, [])
