"""The Atom feeds, of the world and of each country: an entry for each day on which a provider was seen to change."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import polars as pl

from compute_assets.answers import credits
from compute_assets.answers.profile_text import TIER_NAMES
from compute_assets.site import words
from compute_assets.site.changes import PROVIDER
from compute_assets.site.publication import Publication
from compute_assets.text import plural, printable, some
from compute_assets.vocabulary import UNKNOWN_COUNTRY

FEED = "feed.xml"
_MOST_ENTRIES = 50
# The zones whose provider changed their chips from one observation to the next, by the rule of `compare`. To call that
# for each day would take time and memory by the square of the days.
_CHIPS_CHANGED = """
WITH steps AS MATERIALIZED (
    SELECT provider, zone_id, snapshot_date AS day, lag(snapshot_date) OVER of_zone AS day_before
    FROM zone_tiers
    WHERE snapshot_date <= $day
    WINDOW of_zone AS (PARTITION BY provider, zone_id ORDER BY snapshot_date)
    QUALIFY accelerator_offer_hash IS DISTINCT FROM lag(accelerator_offer_hash) OVER of_zone
        AND day - day_before <= $max_age
),
chips AS MATERIALIZED (
    SELECT
        provider, zone_id, day, day_before,
        coalesce(list(accelerator_model ORDER BY accelerator_model) FILTER (first = day), []) AS added,
        coalesce(list(accelerator_model ORDER BY accelerator_model) FILTER (last < day), []) AS removed,
        list(accelerator_model) AS either_day
    FROM (
        SELECT
            provider, zone_id, day, day_before, accelerator_model,
            min(snapshot_date) AS first, max(snapshot_date) AS last
        FROM (SELECT *, unnest([day_before, day]) AS snapshot_date FROM steps)
        JOIN zone_accelerators USING (snapshot_date, provider, zone_id)
        GROUP BY ALL
    )
    GROUP BY ALL HAVING bool_or(first = last)
),
states AS MATERIALIZED (
    FROM zone_states(dates := (SELECT list(day) FROM (SELECT day FROM chips UNION SELECT day_before FROM chips)))
)
SELECT
    day, c.provider, c.zone_id, a.country, b.tier AS tier_before, a.tier AS tier_after, added, removed,
    data_date(day_before, b.observed_at) AS observed_before, data_date(day, a.observed_at) AS observed_after
FROM chips AS c
JOIN states AS b ON b.snapshot_date = day_before AND b.provider = c.provider AND b.zone_id = c.zone_id
JOIN states AS a ON a.snapshot_date = day AND a.provider = c.provider AND a.zone_id = c.zone_id
WHERE change_cause(b, a, added, removed, seeds_differ_on(either_day, b.rules, a.rules), false) = 'provider'
"""
_ARRIVALS = """
SELECT first_seen, unnest(providers) AS provider, country, accelerator_model, seen_in
FROM first_sightings(until := $day) WHERE is_arrival ORDER BY ALL
"""


@dataclass
class _News:
    """Of one provider on one day in one country."""

    zones: int = 0
    sentences: list[str] = field(default_factory=list)


def path_of(code: str) -> str:
    return f"countries/{code}.xml"


@dataclass(frozen=True)
class Feeds:
    publication: Publication
    base_url: str
    """It ends with a slash, or is empty."""
    stamp: dict[str, str]

    def render(self, codes: Collection[str]) -> dict[str, bytes]:
        """By their paths in the site."""
        return {FEED: self._feed(None)} | {path_of(code): self._feed(code) for code in codes}

    def _feed(self, code: str | None) -> bytes:
        path, names = path_of(code) if code else FEED, self.publication.names
        root = self.base_url or ("../" if code else "")
        entries = [
            (day, provider, {code: news[code]} if code else news)
            for (day, provider), news in self._news.items()
            if code is None or code in news
        ][:_MOST_ENTRIES]
        feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
        title = f"{credits.TITLE}: what providers changed{f' in {names[code]}' if code else ''}"
        updated = entries[0][0] if entries else self.publication.selection.day
        self._head(feed, path, title, updated, root + (f"countries/{code}.html" if code else "index.html"))
        _add(feed, "subtitle", f"A change is dated by the first snapshot or list that shows it. {credits.INDEPENDENT}")
        _add(feed, "rights", self._rights)
        _add(SubElement(feed, "author"), "name", "compute-assets")
        SubElement(feed, "link", rel="self", href=root + path)
        for day, provider, news in entries:
            entry, places = SubElement(feed, "entry"), sorted(news, key=lambda each: names.get(each, each))
            zones = sum(each.zones for each in news.values())
            did = f"changed what it offers in {plural(zones, 'zone')}" if zones else "listed a new chip"
            title = f"{words.provider_name(provider)} {did} in {_listed([names.get(each, each) for each in places])}"
            page = f"countries/{places[0]}.html" if len(places) == 1 and places[0] in self._pages else "index.html"
            self._head(entry, f"{path}#{day}/{provider}", title, day, root + page)
            _add(entry, "content", "\n".join(sentence for each in places for sentence in news[each].sentences))
        indent(feed)
        document: bytes = tostring(feed, encoding="utf-8", xml_declaration=True)
        return document

    def _head(self, parent: Element, name: str, title: str, day: date, link: str) -> None:
        """An id is made of the site's address and the name, so it is the same in every build."""
        identity = uuid5(NAMESPACE_URL, self.base_url + name).urn
        for tag, text in (("id", identity), ("title", title), ("updated", f"{day}T00:00:00Z")):
            _add(parent, tag, text)
        SubElement(parent, "link", href=link)

    @cached_property
    def _pages(self) -> set[str]:
        return self.publication.names.keys() - {UNKNOWN_COUNTRY}

    @cached_property
    def _rights(self) -> str:
        line = "As of {report_date}, snapshot {report_snapshot_id}. {report_licence}"
        return " ".join([line.format_map(self.stamp), *self.publication.notices])

    @cached_property
    def _news(self) -> dict[tuple[date, str], dict[str, _News]]:
        """By day and provider, the newest first, and then by country."""
        chosen, names = self.publication.selection, self.publication.names
        found: dict[tuple[date, str], dict[str, _News]] = defaultdict(lambda: defaultdict(_News))
        for row in _changes(self.publication):
            news = found[row["day"], row["provider"]][row["country"]]
            news.zones += len(row["zones"])
            news.sentences.append(_sentence(row, names.get(row["country"], row["country"])))
        for day, provider, code, model, seen_in in chosen.con.execute(_ARRIVALS, {"day": chosen.day}).fetchall():
            where = ", in the region" if seen_in == "region" else ""
            sentence = f"{model} was seen in {names.get(code, code)} for the first time{where}."
            found[day, provider][code].sentences.append(sentence)
        return dict(sorted(found.items(), key=lambda item: item[0], reverse=True))


def _changes(publication: Publication) -> list[dict[str, Any]]:
    """What `compare` puts down to a provider. Zones that changed alike are one row, and changes of tier come first."""
    chosen, zone = publication.selection, ["day", "provider", "zone_id"]
    chips = pl.DataFrame(chosen.con.sql(_CHIPS_CHANGED, params={"day": chosen.day, "max_age": chosen.max_age}))
    before, after = pl.col("tier_before"), pl.col("tier_after")
    moves = publication.history.moves.rename({"snapshot_date": "day"}).filter(before.is_null() | after.is_null())
    came_or_went = moves.filter(cause=PROVIDER).select(*zone, "country", before, after)
    # A zone that closed and opened again is told of as that, and not by its chips.
    stayed = chips.join(moves.filter(before.is_null(), cause=PROVIDER), on=zone, how="anti")
    rows = pl.concat([stayed, came_or_went], how="diagonal_relaxed").sort(before.eq_missing(after), "zone_id")
    return rows.group_by(pl.exclude("zone_id"), maintain_order=True).agg(zones="zone_id").to_dicts()


def _sentence(row: dict[str, Any], place: str) -> str:
    before, after = (TIER_NAMES.get(row[column]) for column in ("tier_before", "tier_after"))
    if not after:
        done = ["stopped being listed"]
    elif not before:
        done = [f"appeared as {after}"]
    else:
        done = [f"went from {before} to {after}"] if before != after else []
    for verb, column in (("gained", "added"), ("lost", "removed")):
        if row[column] and after:
            done.append(f"{verb} {words.joined(row[column])}")
    first, last = (row[column] and words.long_date(row[column]) for column in ("observed_before", "observed_after"))
    when = f", between {first} and {last}" if first and last else ""
    zones = f"{plural(len(row['zones']), 'zone')} ({some(row['zones'], 3)})"
    *first_things, last_thing = done
    did = f"{', '.join(first_things)}, and {last_thing}" if first_things else last_thing
    return f"In {place}, {zones} {did}{when}."


def _listed(names: list[str]) -> str:
    return words.joined(names) if len(names) <= 4 else some(names, 3)


def _add(parent: Element, tag: str, text: str) -> None:
    SubElement(parent, tag).text = printable(text)
