"""Every version of Google's list of chips by region, which tells on what day a chip came to a region."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime

import orjson
import polars as pl

from compute_assets.catalogue import RawFile
from compute_assets.sources.archives.files import Malformed, read_json
from compute_assets.sources.archives.git import Clone, read_day
from compute_assets.sources.fetched import Fetched, Unavailable
from compute_assets.sources.parts import google_regions
from compute_assets.sources.parts.google_regions import FILE, ROW
from compute_assets.sources.parts.part import Parsed

# One raw file for all versions, each with its commit and its text: a file for each would be a hundred reads a day.
VERSIONS = "versions.json"


def _read(clone: Clone, until: datetime) -> Fetched:
    """No limit on age applies: what the list once showed stays true."""
    tip = clone.last_commit(until=until)
    versions = clone.versions(FILE.path, start=tip.id) if tip else []
    if not versions:
        raise Unavailable("not_covered", f"{FILE.repository} held no {FILE.path} at the time.")
    content = orjson.dumps(
        [
            {"commit": commit.id, "day": commit.committed_at.date(), "text": text.decode(errors="replace")}
            for commit, text in versions
        ]
    )
    newest = versions[-1][0]
    reference = f"{FILE.repository}@{newest.id} ({newest.committed_at:%Y-%m-%d})"
    return Fetched(reference, newest.committed_at, {VERSIONS: RawFile(content, newest.committed_at)})


def parse(provider: str, files: Mapping[str, RawFile]) -> Parsed:
    """Any line that can be read shows a chip. Only a version that can be read whole shows that one was absent."""
    listings: dict[tuple[str, str], tuple[date | None, date, date]] = {}
    before = None
    for version in read_json(files[VERSIONS]):
        day, lines = date.fromisoformat(version["day"]), version["text"].split()[1:]
        pairs = [(row[1], row[2]) for line in lines if (row := ROW.fullmatch(line))]
        for pair in pairs:
            listings[pair] = (*listings.get(pair, (before, day))[:2], day)
        if pairs and len(pairs) == len(lines):
            before = day
    if not listings:
        raise Malformed("has no version that can be read")
    return Parsed(pl.DataFrame([(*pair, *days) for pair, days in listings.items()], dict(PART.columns), orient="row"))


PART = replace(
    google_regions.PART,
    name="google_history",
    title="The history of Google's list of chips by region",
    needs_catalogue=False,
    fetch=lambda request: read_day(request, FILE.repository, _read),
    columns={**google_regions.PART.columns, **dict.fromkeys(("absent_on", "first_listed", "last_listed"), pl.Date)},
    parse=parse,
)
