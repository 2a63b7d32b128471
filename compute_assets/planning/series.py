"""Machine series, such as A4 or p5, as names for the chips in them."""

from collections.abc import Sequence

import polars as pl

from compute_assets.planning.chips import Row, chip_label
from compute_assets.tabular.words import fold


def series_named(machine_series: pl.DataFrame, name: str) -> Sequence[Row]:
    """The series of that name, or else those that begin with that word, as A3 High and A3 Ultra do."""
    rows = machine_series.unique(["provider", "series"], maintain_order=True).sort("series").to_dicts()
    exact = [row for row in rows if fold(row["series"]) == fold(name)]
    return exact or [row for row in rows if fold(row["series"].partition(" ")[0]) == fold(name)]


def chips_of(series: Sequence[Row]) -> pl.Expr:
    """A filter for the chips in these series. One that names no variant may have any."""
    return pl.any_horizontal(
        (pl.col("accelerator_model") == row["accelerator_model"])
        & ((pl.col("accelerator_variant") == row["accelerator_variant"]) if row["accelerator_variant"] else True)
        for row in series
    )


def with_series_names(chips: pl.DataFrame, machine_series: pl.DataFrame) -> pl.DataFrame:
    """Add `series`, a list such as ["aws p6-b200", "gcp A4"]. It is null if the seed has none for the chip."""
    known = machine_series.select("accelerator_model", "accelerator_variant", "provider", "series").rows()
    names = [
        sorted({f"{owner} {name}" for of, kind, owner, name in known if of == model and kind in ("", variant)}) or None
        for model, variant in chips.select("accelerator_model", "accelerator_variant").rows()
    ]
    return chips.with_columns(pl.Series("series", names, pl.List(pl.String)))


def series_note(name: str, series: Sequence[Row], model: str | None) -> str:
    """How a name of these series was read. `model` is the chip that has the same name, if one does."""
    if model:
        others = " or ".join(f'"{row["series"]}" ({row["provider"]}, {chip_label(row)})' for row in series)
        return f"{name} is read as the chip {model}. It also names machines: for those, give {others}."
    meanings = "; ".join(f"{row['provider']} {row['series']} has the {chip_label(row)}" for row in series)
    return f"{meanings}. The answer is for {'that chip' if len(series) == 1 else 'those chips'} in any machine."
