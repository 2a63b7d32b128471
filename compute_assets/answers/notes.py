"""What must be said beside a snapshot's figures."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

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
NOTE_WIDTH = 120


def short_notes(selection: Selection, cited: str | None = None, *, every_day: bool = False) -> list[str]:
    """The id to cite, whose data of which dates it is, who was not observed, and which seeds were overridden."""
    observed, others = providers_observed(selection)
    lost, how = _out_of_sight(selection, observed)
    unseen = [f"{some(sorted(lost))} (seen earlier: {how})"] if lost else []
    unseen += [some(sorted(others - lost), 7)] if others - lost else []
    if selection.last_known:
        seen = f"Last known: {provider_dates(selection.read('zone_tiers'), NOTE_WIDTH - len('Last known: .'))}."
    else:
        seen = f"Observed: {_listed(observed)}. {_MORE}"
    return [
        f"{_title(selection, cited)}: {_MEANING}",
        seen,
        *([f"Not observed: {'; '.join(unseen)}."] if unseen else []),
        *seeds_note(selection, every_day=every_day),
    ]


def full_notes(selection: Selection, cited: str | None = None, *, every_day: bool = False) -> list[str]:
    lost, how = _out_of_sight(selection, providers_observed(selection)[0])
    notes = coverage_notes(selection, cited=cited)
    if selection.last_known:
        notes.append(f"  Last known, within {selection.max_age} days: {provider_dates(selection.read('zone_tiers'))}.")
    if lost:
        notes.append(f"  An earlier snapshot has {some(sorted(lost))}: {how}.")
    return [*notes, *seeds_note(selection, every_day=every_day), LIMITS]


def seeds_note(selection: Selection, *, every_day: bool = True) -> list[str]:
    """Of every snapshot up to the day, or only of those that the day's own figures are taken from."""
    days = selection.overrides
    if days and not every_day:
        carried = selection.read("coverage")["from_snapshot"].to_list() if selection.last_known else []
        used = {selection.snapshot["snapshot_date"], *carried}
        days = {day: names for day, names in days.items() if day in used}
    if not days:
        return []
    return [overridden({name for names in days.values() for name in names}, f", on {date_span(min(days), max(days))}")]


def overridden(seeds: Iterable[str], when: str = "") -> str:
    return f"Made with overridden seeds ({', '.join(sorted(seeds))}){when}, not with those that compute-assets ships."


def _title(selection: Selection, cited: str | None) -> str:
    name = (cited or selection.id) + (", superseded" if selection.superseded else "")
    return f"{'As of' if selection.last_known else 'Snapshot'} {selection.day} ({name})"


def providers_observed(selection: Selection) -> tuple[dict[str, str], set[str]]:
    """The providers that the day observed, each with its status, and the others that it or the user asked for."""
    rows = selection.everywhere.read("coverage", "region IS NULL").sort("provider")
    statuses = dict(rows.select("provider", "status").rows())
    observed: dict[str, str] = {provider: status for provider, status in statuses.items() if status in SEEN}
    return observed, {*statuses, *(selection.providers or ())} - set(observed)


def _listed(observed: dict[str, str]) -> str:
    if list(observed.values()) == ["observed"]:
        return _only(*observed)
    return some(f"{name} (in part)" if status == "partial" else name for name, status in observed.items()) or "none"


def _only(provider: str) -> str:
    return f"{'AWS' if provider == 'aws' else provider} only"


def provider_dates(zones: pl.DataFrame, room: int | None = None) -> str:
    """Each provider with the dates of its zones, or all as one if that takes more than `room` characters."""
    days: dict[str, set[date]] = defaultdict(set)
    for provider, day in zones["provider", "observed_on"].rows():
        days[provider].add(day)
    alike: dict[str, list[str]] = defaultdict(list)
    for provider, seen in sorted(days.items()):
        alike[date_span(min(seen), max(seen))].append(provider)
    each = "; ".join(f"{', '.join(providers)} {span}" for span, providers in alike.items()) or "no zone there"
    if room is None or len(each) <= room:
        return each
    span = date_span(min(map(min, days.values())), max(map(max, days.values())))
    return f"{plural(len(days), 'provider')}, with data of {span}"


def _out_of_sight(selection: Selection, observed: dict[str, str]) -> tuple[set[str], str]:
    """The providers that an earlier snapshot observed and this answer lacks, and the flags that bring them back."""
    query = (
        f"SELECT provider, max(snapshot_date) FROM coverage WHERE region IS NULL AND status IN {SEEN} "
        f"AND snapshot_date < DATE '{selection.day}' AND {selection.of_providers} GROUP BY provider"
    )
    lost = {provider: day for provider, day in selection.con.sql(query).fetchall() if provider not in observed}
    age = max(((selection.day - day).days for day in lost.values()), default=0)
    flags = [] if selection.last_known else ["--last-known"]
    flags += [f"--max-age {age}"] if age > selection.max_age else []
    return set(lost), f"use {' '.join(flags)}"


def coverage_notes(selection: Selection, *, reasons: bool = False, cited: str | None = None) -> list[str]:
    """What was observed, from where and of which date, and what was not. `reasons` adds why not."""
    coverage = selection.everywhere.read("coverage").sort("provider", "region")
    zones = selection.everywhere.read("zone_tiers")["provider"].to_list()
    unlisted = coverage.filter("counted", pl.col("status").is_in(["not_covered", "not_enabled"]))
    rows = coverage.filter(pl.col("region").is_null()).to_dicts()
    observed = [row for row in rows if row["status"] in SEEN]
    others = [row for row in rows if row["status"] not in SEEN]
    who = _only(observed[0]["provider"]) if len(observed) == 1 else plural(len(observed), "provider")
    notes = [f"{_title(selection, cited)}: {who}{', as last known' if selection.last_known else ''}."]
    notes += superseded_note(selection)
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


def superseded_note(selection: Selection) -> list[str]:
    note = f"This snapshot is superseded: it is no longer the one published for {selection.day}."
    return [note] if selection.superseded else []
