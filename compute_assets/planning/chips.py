"""A chip's name, and which of its figures no source confirms."""

from collections.abc import Mapping
from typing import Any

from compute_assets.transforms.accelerators import PEAK_COLUMNS

Row = Mapping[str, Any]

ZONE = ("provider", "zone_id")


def chip_label(chip: Row) -> str:
    return f"{chip['accelerator_model']} {chip['accelerator_variant']}".strip()


def is_unverified(chip: Row, column: str) -> bool:
    return not {"all", column}.isdisjoint((chip.get("unverified") or "").split())


def roof_is_unverified(chip: Row) -> bool:
    """Whether the bandwidth is, or the peak in the precision shown."""
    precision = chip["peak_precision"]
    return precision is not None and (
        is_unverified(chip, "bandwidth_gb_s") or is_unverified(chip, PEAK_COLUMNS[precision])
    )
