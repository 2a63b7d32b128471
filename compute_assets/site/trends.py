"""A trend for a page: its rows, its breaks, and what it shows in a sentence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import Any

from compute_assets.answers.trend_rows import History
from compute_assets.marts.selection import Names
from compute_assets.site import words
from compute_assets.text import plural

Row = dict[str, Any]

_CAME, _WENT, _OTHER = "came", "went", "other"
_MARKS = {
    "newly observed": _CAME,
    "listed again": _CAME,
    "no longer observed": _WENT,
    "no longer known": _WENT,
    "missing from one observation": _WENT,
}
_MOST_NAMED = 4


def trend(history: History, **only: Names) -> Row | None:
    """None if there are not two snapshots to draw. A row's `marks` are the kinds of what its `break` tells."""
    rows = history.line(**only).to_dicts()
    if len(rows) < 2:
        return None
    found: dict[date, list[tuple[str, str]]] = defaultdict(list)
    breaks = list(_breaks(history, only))
    told = {mark[:3] for mark in breaks}
    for day, kind, provider, what in (*breaks, *(mark for mark in _changes_in_sight(rows) if mark[:3] not in told)):
        if day > rows[0]["snapshot_date"]:
            found[day].append((kind, f"{words.provider_name(provider)}: {what}"))
    for row in rows:
        own = found[row["snapshot_date"]]
        row |= {"marks": sorted({kind for kind, _ in own}), "break": "; ".join(said for _, said in own)}
        del row["in_sight"]
    marked = [f"{words.short_date(row['snapshot_date'])}, {row['break']}." for row in rows if row["break"]]
    lead = "Marks:" if len(marked) <= _MOST_NAMED else f"The last {_MOST_NAMED} marks:"
    return {
        "rows": rows,
        "marks": " ".join([lead, *marked[-_MOST_NAMED:]]) if marked else "",
        "summary": {name: _summary(rows, prefix) + _carried(rows[-1]) for name, prefix in words.SCHEMES.items()},
    }


def _breaks(history: History, only: dict[str, Names]) -> Iterator[tuple[date, str, str, str]]:
    """What moved the counts, other than a provider."""
    for day, provider, detail, zones in history.breaks(**only).rows():
        what = "counted by a revised list of chips or places" if detail == "reclassified" else detail
        yield day, _MARKS.get(detail, _OTHER), provider, f"{plural(zones, 'zone')} {what.partition(' (')[0]}"


def _changes_in_sight(rows: list[Row]) -> Iterator[tuple[date, str, str, str]]:
    """Where a provider begins or ends being carried, which moves no count."""
    carried: set[str] = set()
    for before, row in pairwise(rows):
        now = set(row["in_sight"])
        for provider in sorted(carried & now):
            yield row["snapshot_date"], _CAME, provider, "back in sight"
        lost = set(before["in_sight"]) - now
        for provider in sorted(lost) if row["carried_total_zones"] else ():
            yield row["snapshot_date"], _WENT, provider, "out of sight"
        carried = (carried | lost) - now if row["carried_total_zones"] else set()


def _carried(last: Row) -> str:
    if not (carried := last["carried_total_zones"]):
        return ""
    if carried == last["total_zones"]:
        return " The last figure rests wholly on older data that is carried."
    return f" The last figure rests on older, carried data for {carried} of the {last['total_zones']} zones."


def _summary(rows: list[Row], prefix: str) -> str:
    """The change that the providers made leads."""
    known, column = [row for row in rows if row["total_zones"] is not None], f"{prefix}tier_1_zones"
    if len(known) < 2:
        return "There is too little history to show a trend."
    first, last = known[0], known[-1]
    span = f"From {words.long_date(first['snapshot_date'])} to {words.long_date(last['snapshot_date'])}"
    whole, like = (first[column], last[column]), (first[f"like_for_like_{column}"], last[f"like_for_like_{column}"])
    total = f"the known total went from {whole[0]} to {whole[1]}"
    if None in like:
        return f"{span}, no region was known on both days, so Tier 1 zones cannot be compared ({total})."
    moved = movement([zones for row in known if (zones := row[f"like_for_like_{column}"]) is not None])
    alike = f"{span}, Tier 1 zones {moved} in the regions known on both days"
    return f"{alike}." if like == whole else f"{alike}; with regions that came into sight or left it, {total}."


def movement(counts: Sequence[int]) -> str:
    before, after = counts[0], counts[-1]
    if before == after:
        return f"stayed at {after}" if len(set(counts)) == 1 else f"moved and came back to {after}"
    return f"{'rose' if after > before else 'fell'} from {before} to {after}"
