"""Saying where the chips that are known only by region come from."""

import polars as pl

from compute_assets.sources.parts.registry import PARTS
from compute_assets.sources.registry import SOURCES
from compute_assets.text import some

HEADING = "Offered in the region, but in no known zone"
NOT_COUNTED = "These chips count towards no tier or share."


def credit_lines(chips: pl.DataFrame) -> list[str]:
    """A line for each source of rows of `region_accelerators`, with its licence and dates."""
    days: dict[str, set[str]] = {}
    for provider, part, source, source_ref, observed_at in chips[
        "provider", "part", "source", "source_ref", "observed_at"
    ].rows():
        credit = (PARTS[part] if part else SOURCES[source]).credit(source_ref)
        whose = f"{provider}, by region: {credit.title}" + f" ({credit.licence})" * bool(credit.licence)
        days.setdefault(whose, set()).add(f"{observed_at:%Y-%m-%d}" if observed_at else "an unknown day")
    return [f"{whose}, as of {some(sorted(dates), 3)}." for whose, dates in sorted(days.items())]
