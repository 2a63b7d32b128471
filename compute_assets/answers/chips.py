"""`chips`: what each chip can do, and where it is offered."""

from collections.abc import Iterator
from typing import Annotated, Unpack

import polars as pl

from compute_assets.answers.answer import Answer
from compute_assets.answers.chip_tables import OLDEST, TIER, ZONES, chip_name, few, starred, with_legend
from compute_assets.answers.named_chips import lineup_notes, lineup_of
from compute_assets.answers.offerings import (
    assumed_variants_note,
    names_a_place,
    note_on,
    read_offerings,
    select_if_published,
)
from compute_assets.answers.options import Names, Option, Scope
from compute_assets.answers.question import question
from compute_assets.marts.regional import offers
from compute_assets.marts.selection import Selection
from compute_assets.planning.arguments import listed
from compute_assets.planning.chips import Row, chip_label, is_unverified, roof_is_unverified
from compute_assets.planning.series import with_series_names
from compute_assets.schemas.accelerators import Specifications
from compute_assets.schemas.base import dtypes
from compute_assets.text import cell_text
from compute_assets.vocabulary import CHIP_KEY

ChipNames = Annotated[Names, Option("Chips, classes or series: h100, blackwell, A4. Default: all.", argument=True)]

_PRESENCE = ("assumed_variant", "zone_count", "country_count", "countries", "snapshot_date", "^observed_(from|to)$")
_MOST_SIDE_BY_SIDE = 4
_NOT_IN_SHEET = (*CHIP_KEY, "source", "note", "unverified")


@question
def chips(name: ChipNames = None, **scope: Unpack[Scope]) -> Iterator[Answer]:
    """One row per chip and variant: its specifications, and the zones and countries that offer it.

    A `name` may be a machine series, such as "A4", unless a chip has that name. `series` lists each chip's.
    With a `country`, `group` or `provider` and no `name`, only the chips offered there are listed.
    `zone_count`, `country_count` and `countries` are null if there is no snapshot, or if the chip was not seen and a
    provider that could offer it was not observed.
    """
    with select_if_published(scope) as selection:
        yield answer(selection, name, place_named=names_a_place(scope))


def answer(selection: Selection | None, name: Names = None, *, place_named: bool = False) -> Answer:
    names, lineup, offerings = listed(name), lineup_of(selection), read_offerings(selection, place_named=place_named)
    wanted = lineup.named(names)
    rows = offerings.with_presence(lineup.with_unknown_variants(offerings.chip_keys), offerings.counted, lineup)
    rows = rows.filter(pl.col("zone_count") > 0 if offerings.narrowed and not names else wanted)
    rows = rows.sort("extended_tier", *CHIP_KEY).select(*lineup.chips.columns, *_PRESENCE)
    rows = with_series_names(rows, lineup.series)

    regional = offerings.regional.filter(wanted)
    caveats = offerings.unseen_note(rows.join(regional, on="accelerator_model", how="anti"))
    if regional.height:
        caveats.append(f"Offered in the region, but in no known zone: {offers(regional)}.")
    side_by_side, details = bool(names) and rows.height <= _MOST_SIDE_BY_SIDE, assumed_variants_note(rows)
    if side_by_side:
        details += map(_source, rows.to_dicts())
    elif not names:
        unknown = offerings.counted.join(lineup.chips, on="accelerator_model", how="anti").sort(CHIP_KEY)
        details += note_on(unknown, "Also offered, but without specifications")
    return offerings.cited(
        Answer(
            rows=rows,
            layout=lambda: with_legend(_sheet(rows) if side_by_side else _table(rows)),
            caveats=caveats,
            remarks=lineup_notes(selection, lineup, names),
            full_notes=lambda: details,
        )
    )


def _source(chip: Row) -> str:
    return f"{chip_label(chip)}: {chip['note'] or ''} Source: {chip['source']}".replace("  ", " ")


def _table(rows: pl.DataFrame) -> pl.DataFrame:
    marked = starred(rows, [is_unverified(row, "memory_gb") or roof_is_unverified(row) for row in rows.to_dicts()])
    roof = (pl.col("peak_tflops").alias("tflops"), pl.col("peak_precision").alias("in"))
    memory = ("memory_gb", pl.col("bandwidth_gb_s").alias("GB/s"))
    series = pl.col("series").list.eval(pl.element().str.replace(r"^\S+ ", ""))
    places = (ZONES, pl.col("country_count").alias("countries"), OLDEST)
    return marked.select(chip_name(), *memory, *roof, TIER, *places, series)


def _sheet(rows: pl.DataFrame) -> pl.DataFrame:
    """Every figure that is known of any of a few chips, one chip to a column."""
    known = (column.name for column in rows if column.is_not_null().any() or column.name == "zone_count")
    fields = [name for name in known if name not in _NOT_IN_SHEET]
    chips = rows.with_columns(pl.col("ridge_point").round()).to_dicts()
    return pl.DataFrame({"": fields} | {chip_label(chip): [_cell(chip, field) for field in fields] for chip in chips})


def _cell(chip: Row, field: str) -> str | None:
    value = chip[field]
    if value is None and field == "zone_count":
        return "not known"
    if value is None or isinstance(value, list):
        return cell_text(value) if value and field == "series" else few(value)
    text = f"{value:,g}" if isinstance(value, float) else cell_text(value)
    derived = field in ("peak_tflops", "ridge_point") and roof_is_unverified(chip)
    return f"{text}*" if derived or (field in dtypes(Specifications) and is_unverified(chip, field)) else text
