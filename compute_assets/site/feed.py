"""The Atom feed: one entry for each day on which a provider was seen to change what it offers."""

from collections import defaultdict
from datetime import date
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import polars as pl

from compute_assets.answers import credits
from compute_assets.answers.profile_text import TIER_NAMES
from compute_assets.site import words
from compute_assets.site.changes import PROVIDER
from compute_assets.site.publication import Publication
from compute_assets.text import plural, printable, some

FEED = "feed.xml"
_MOST_ENTRIES = 50
_ID = "urn:compute-assets:changes"


def render(publication: Publication, base_url: str) -> bytes:
    """`base_url` ends with a slash, or is empty."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    found = sorted(_changes(publication).items(), reverse=True)[:_MOST_ENTRIES]
    updated = found[0][0][0] if found else publication.selection.day
    _head(feed, base_url or _ID, f"{credits.TITLE}: what providers changed", updated, f"{base_url}index.html")
    _add(feed, "subtitle", f"A change is dated by the first snapshot or list that shows it. {credits.INDEPENDENT}")
    _add(SubElement(feed, "author"), "name", "compute-assets")
    SubElement(feed, "link", rel="self", href=f"{base_url}{FEED}")
    for (day, provider), by_country in found:
        entry, names = SubElement(feed, "entry"), sorted(publication.names.get(code, code) for code in by_country)
        page = f"countries/{next(iter(by_country))}.html" if len(by_country) == 1 else "index.html"
        title = f"{words.provider_name(provider)} changed its offer in {some(names, 4)}"
        _head(entry, f"{_ID}:{day}:{provider.encode().hex()}", title, day, f"{base_url}{page}")
        lines = (f"{publication.names.get(code, code)}: {'; '.join(what)}." for code, what in by_country.items())
        _add(entry, "content", "\n".join(sorted(lines)))
    indent(feed)
    document: bytes = tostring(feed, encoding="utf-8", xml_declaration=True)
    return document


def _changes(publication: Publication) -> dict[tuple[date, str], dict[str, list[str]]]:
    """By day and provider, and then by country: zones that changed tier, and chips that are new to the country."""
    found: dict[tuple[date, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    alike = ("snapshot_date", "provider", "country", "tier_before", "tier_after")
    moves = publication.history.moves.filter(pl.col("tier_before").ne_missing(pl.col("tier_after")), cause=PROVIDER)
    for day, provider, country, before, after, zones in moves.group_by(alike).len().sort(alike).rows():
        old, new = TIER_NAMES.get(before), TIER_NAMES.get(after)
        what = f"went from {old} to {new}" if old and new else f"appeared, in {new}" if new else "no longer listed"
        found[day, provider][country].append(f"{plural(zones, 'zone')} {what}")
    chosen = publication.selection
    arrivals = chosen.con.sql(
        "SELECT first_seen, unnest(providers) AS provider, country, accelerator_model, seen_in "
        f"FROM first_sightings(until := DATE '{chosen.day}') WHERE is_arrival ORDER BY ALL"
    )
    for day, provider, country, model, seen_in in arrivals.fetchall():
        where = ", in the region" if seen_in == "region" else ""
        found[day, provider][country].append(f"{model} seen for the first time{where}")
    return found


def _head(parent: Element, identity: str, title: str, day: date, link: str) -> None:
    for tag, text in (("id", identity), ("title", title), ("updated", f"{day}T00:00:00Z")):
        _add(parent, tag, text)
    SubElement(parent, "link", href=link)


def _add(parent: Element, tag: str, text: str) -> None:
    SubElement(parent, tag).text = printable(text)
