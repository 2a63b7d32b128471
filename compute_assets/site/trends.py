"""A trend for a page: its rows, its breaks, and what it shows in a sentence."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from compute_assets.answers.trend_rows import History
from compute_assets.site import words
from compute_assets.text import plural


def trend(history: History, **only: str) -> dict[str, Any] | None:
    """None if there are not two snapshots to draw."""
    line = history.line(**only)
    if line.height < 2:
        return None
    breaks: dict[str, list[str]] = {}
    for day, provider, detail, zones in history.breaks(**only).rows():
        if day > line["snapshot_date"][0]:
            what = "counted by a revised list of chips or places" if detail == "reclassified" else detail
            said = f"{words.provider_name(provider)}: {plural(zones, 'zone')} {what.partition(' (')[0]}"
            breaks.setdefault(str(day), []).append(said)
    summary = {scheme: _summary(line, prefix) for scheme, prefix in words.SCHEMES.items()}
    return {"rows": line.to_dicts(), "breaks": breaks, "summary": summary}


def _summary(line: pl.DataFrame, prefix: str) -> str:
    """The change that the providers made leads."""
    known, column = line.drop_nulls("total_zones"), f"{prefix}tier_1_zones"
    if known.height < 2:
        return "There is too little history to show a trend."
    first, last = known.row(0, named=True), known.row(-1, named=True)
    span = f"From {words.long_date(first['snapshot_date'])} to {words.long_date(last['snapshot_date'])}"
    whole, like = (first[column], last[column]), (first[f"like_for_like_{column}"], last[f"like_for_like_{column}"])
    total = f"the known total went from {whole[0]} to {whole[1]}"
    if None in like:
        return f"{span}, no region was known on both days, so Tier 1 zones cannot be compared ({total})."
    moved = movement(known[f"like_for_like_{column}"].drop_nulls().to_list())
    alike = f"{span}, Tier 1 zones {moved} in the regions known on both days"
    return f"{alike}." if like == whole else f"{alike}; with regions that came into sight or left it, {total}."


def movement(counts: Sequence[int]) -> str:
    before, after = counts[0], counts[-1]
    if before == after:
        return f"stayed at {after}" if len(set(counts)) == 1 else f"moved and came back to {after}"
    return f"{'rose' if after > before else 'fell'} from {before} to {after}"
