"""What must be said beside a snapshot's figures."""

import duckdb
import polars as pl

from compute_assets.marts.selection import Selection
from compute_assets.text import date_span, plural, some
from compute_assets.vocabulary import SEEN

LIMITS = (
    "The figures show where a chip is on offer, not how many are installed. "
    "They are a snapshot: it can lag behind changes, and comparing two needs care."
)
_MEANING = "where chips are on offer, not how many are installed."
_MORE = "--verbose has the sources and limits."


def short_notes(selection: Selection, cited: str | None = None) -> list[str]:
    """Three lines at most: the snapshot, who was observed, and who was not."""
    superseded = ", superseded" if selection.by_id and superseded_note(selection.con) else ""
    name = f"Snapshot {selection.day} ({cited or selection.id}{superseded})"
    observed, others = providers_observed(selection)
    lost = _out_of_sight(selection, observed)
    unseen = [some(sorted(others - lost), 7)] if others - lost else []
    unseen += [f"{some(sorted(lost))} (seen earlier: {_how_to_see(selection, lost)})"] if lost else []
    seen = f"Last known: {_dated(selection)}." if selection.last_known else f"Observed: {_listed(observed)}. {_MORE}"
    return [
        f"{name}: {_MEANING}",
        seen,
        *([f"Not observed: {'; '.join(reversed(unseen))}."] if unseen else []),
    ]


def full_notes(selection: Selection, cited: str | None = None) -> list[str]:
    lost = _out_of_sight(selection, providers_observed(selection)[0])
    hint = [f"  An earlier snapshot has {some(sorted(lost))}: {_how_to_see(selection, lost)}."] if lost else []
    dates = [f"  Last known, within {selection.max_age} days: {_dated(selection)}."] if selection.last_known else []
    return [*coverage_notes(selection), *dates, *hint, LIMITS]


def comparison_notes(*days: Selection) -> list[str]:
    """The short notes of two snapshots, a line each."""
    lines = []
    for selection in days:
        observed, others = providers_observed(selection)
        unseen = f"; not {some(sorted(others), 7)}" if others else ""
        lines.append(f"{selection.day} ({selection.snapshot['snapshot_id']}) observed {_listed(observed)}{unseen}.")
    return [*dict.fromkeys(lines), f"Snapshots show {_MEANING} {_MORE}"]


def providers_observed(selection: Selection) -> tuple[dict[str, str], set[str]]:
    """The providers that the day observed, each with its status, and the others that it or the user asked for."""
    rows = selection.everywhere.read("coverage", "region IS NULL").sort("provider")
    statuses = dict(rows.select("provider", "status").rows())
    observed: dict[str, str] = {provider: status for provider, status in statuses.items() if status in SEEN}
    return observed, {*statuses, *(selection.providers or ())} - set(observed)


def _listed(observed: dict[str, str]) -> str:
    if list(observed.values()) == ["observed"]:
        return _only(*observed)
    return some(name + " (in part)" * (status == "partial") for name, status in observed.items()) or "none"


def _only(provider: str) -> str:
    return f"{'AWS' if provider == 'aws' else provider} only"


def _dated(selection: Selection) -> str:
    """Each provider with the dates of its last-known zones in the places chosen."""
    day = pl.col("observed_on")
    dates = selection.read("zone_tiers").group_by("provider").agg(first=day.min(), last=day.max()).sort("provider")
    alike = dates.group_by("first", "last", maintain_order=True).agg(pl.col("provider").str.join(", "))
    spans = (f"{names} {date_span(first, last)}" for first, last, names in alike.rows())
    return "; ".join(spans) or "no zone there"


def _how_to_see(selection: Selection, lost: set[str]) -> str:
    """The flags that bring these providers back."""
    query = "SELECT max(snapshot_date) FROM coverage WHERE region IS NULL AND status IN ? AND provider IN ? "
    query += "AND snapshot_date < ? GROUP BY provider"
    last_seen = selection.con.execute(query, [list(SEEN), sorted(lost), selection.day]).fetchall()
    age: int = max((selection.day - day).days for (day,) in last_seen)
    return "use --last-known" + f" --max-age {age}" * (age > selection.max_age)


def _out_of_sight(selection: Selection, observed: dict[str, str]) -> set[str]:
    """The providers that an earlier snapshot observed, and this one did not."""
    query = (
        f"SELECT DISTINCT provider FROM coverage WHERE region IS NULL AND status IN {SEEN} "
        f"AND snapshot_date < DATE '{selection.day}' AND {selection.of_providers}"
    )
    return {provider for (provider,) in selection.con.sql(query).fetchall()} - set(observed)


def coverage_notes(selection: Selection, *, reasons: bool = False) -> list[str]:
    """What was observed, from where and of which date, and what was not. `reasons` adds why not."""
    coverage = selection.everywhere.read("coverage").sort("provider", "region")
    zones = selection.everywhere.read("zone_tiers")["provider"].to_list()
    unlisted = coverage.filter("counted", pl.col("status").is_in(["not_covered", "not_enabled"]))
    rows = coverage.filter(pl.col("region").is_null()).to_dicts()
    observed = [row for row in rows if row["status"] in SEEN]
    others = [row for row in rows if row["status"] not in SEEN]
    who = _only(observed[0]["provider"]) if len(observed) == 1 else plural(len(observed), "provider")
    who += ", as last known" * selection.last_known
    notes = [f"Snapshot {selection.day} ({selection.snapshot['snapshot_id']}): {who}."]
    notes += superseded_note(selection.con) if selection.by_id else []
    for row in observed:
        lacking = unlisted.filter(provider=row["provider"])["region"].to_list()
        parts = [
            f"  {row['provider']}: {row['status']}, {plural(zones.count(row['provider']), 'zone')};",
            f"{row['source']}: {row['source_ref']}, as of {row['observed_at'] and row['observed_at'].date()}.",
            row["detail"],
            f"Regions not seen: {some(lacking)}." if lacking else None,
        ]
        notes.append(" ".join(filter(None, parts)))
    if reasons:
        notes += ["  {provider}: not observed ({status}). {detail}".format_map(row) for row in others]
    elif others:
        notes.append(f"  Not observed: {', '.join(map('{provider} ({status})'.format_map, others))}.")
    if absent := sorted(set(selection.providers or ()) - set(coverage["provider"])):
        notes.append(f"  Not in this snapshot: {some(absent)}.")
    return notes


def superseded_note(con: duckdb.DuckDBPyConnection) -> list[str]:
    """For a connection that was opened by an id. Empty if that is still its day's current snapshot."""
    query = "SELECT snapshot_date FROM internal.snapshots SEMI JOIN snapshots USING (snapshot_id) WHERE superseded"
    return [
        f"This snapshot is superseded: it is no longer the one published for {day}."
        for (day,) in con.sql(query).fetchall()
    ]
