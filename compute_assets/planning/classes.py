"""Classes of chips, which stand wherever a chip is named: an architecture, a vendor, a kind or a tier."""

import polars as pl

from compute_assets.tabular.words import fold


def chip_classes(chips: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The rows of `chips` in each class, by the class's name in lower case.

    An architecture is also in the class of its first word: Blackwell Ultra is Blackwell, and CDNA 3 is CDNA.
    """
    family = pl.col("architecture").str.extract(r"^(\w+)")
    names = pl.concat_list(
        *("architecture", family, "vendor", "kind", "tier"),
        *(pl.format("{} {}", "vendor", name) for name in ("architecture", family, "kind")),
    )
    members = chips.with_columns(name=names.list.eval(pl.element().str.to_lowercase()).list.unique()).explode("name")
    return {str(name): rows for (name,), rows in members.drop_nulls("name").partition_by("name", as_dict=True).items()}


def class_named(classes: dict[str, pl.DataFrame], name: str) -> str | None:
    return next((known for known in classes if fold(known) == fold(name)), None)
