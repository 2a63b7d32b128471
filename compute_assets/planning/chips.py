"""The lineup of chips, and where each is offered."""

import polars as pl

from compute_assets.marts.regional import offers
from compute_assets.planning.lineup import Lineup
from compute_assets.planning.offerings import Offerings
from compute_assets.planning.result import Result, note_on
from compute_assets.planning.series import with_series_names
from compute_assets.vocabulary import CHIP_KEY

PRESENCE = ("zone_count", "country_count", "countries", "snapshot_date")


def list_chips(lineup: Lineup, names: list[str], offerings: Offerings) -> Result:
    wanted = lineup.named(names)
    chips = lineup.with_unknown_variants(offerings.chip_keys)
    rows = offerings.with_presence(chips, offerings.counted, lineup).filter(wanted)
    notes = [*offerings.notes, *assumed_variants_note(rows)]
    if not names:
        rows = rows.filter(pl.col("zone_count") > 0) if offerings.narrowed else rows
        unknown = offerings.counted.join(lineup.chips, on="accelerator_model", how="anti").sort(CHIP_KEY)
        notes += note_on(unknown, "Also offered, but without specifications")
    columns = (*lineup.chips.columns, "assumed_variant", *PRESENCE, *offerings.dates)
    regional = offerings.regional.filter(wanted)
    explained = pl.col("accelerator_model").is_in(regional["accelerator_model"].to_list())
    caption = unseen_note(rows.filter(~explained), offerings)
    caption += [f"Offered in the region, but in no known zone: {offers(regional)}."] * bool(regional.height)
    rows = with_series_names(rows.sort("extended_tier", *CHIP_KEY).select(columns), lineup.series)
    return Result(rows, notes + caption, offerings.gaps, caption, offerings.summary)


def unseen_note(rows: pl.DataFrame, offerings: Offerings) -> list[str]:
    """Why some chips have no count of zones, though zones were observed."""
    if not offerings.observed or not rows["zone_count"].has_nulls():
        return []
    return ["Zones not known: the chip was not seen, but an unobserved region or an unidentified chip could hide it."]


def assumed_variants_note(rows: pl.DataFrame) -> list[str]:
    assumed = rows.filter(pl.col("assumed_variant").is_not_null())
    return note_on(assumed, "Offered in an unknown variant, so taken to have the memory of the smallest")
