"""Whose data an answer rests on, and how to cite it."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

import polars as pl
from duckdb import DuckDBPyConnection

from compute_assets.answers.notes import seeds_note
from compute_assets.marts import context
from compute_assets.marts.days import published_days
from compute_assets.marts.selection import Selection
from compute_assets.text import date_span
from compute_assets.vocabulary import SEEN

if TYPE_CHECKING:
    from compute_assets.sources.fetched import Credit

TITLE = "AI compute in the public cloud"
METHOD = (
    "the OECD.AI method, after Lehdonvirta et al. (2025), Measuring domestic public cloud compute availability for "
    "artificial intelligence, OECD Artificial Intelligence Papers No. 49, doi:10.1787/8602a322-en"
)
INDEPENDENT = "These are not official statistics, and neither the OECD nor any provider has checked them."
MODEL_LABELLED = (
    "The counting rules are an AI model's reading of the method. The extended tiers, which place the chips that the "
    "method omits, are model-labelled too."
)
OWN_LICENCE = {
    "name": "Apache-2.0",
    "path": "https://www.apache.org/licenses/LICENSE-2.0",
    "title": "Apache-2.0, for the code and the seeds of compute-assets",
}
STAMP = {
    "report_date": "The day that the file is as of.",
    "report_snapshot_id": "The id to cite.",
    "report_sources": "Whose data the file may rest on.",
    "report_licence": "The terms of those sources.",
}


class _Use(NamedTuple):
    label: str
    source: str
    source_ref: str
    part: str | None
    day: date | None


@dataclass(frozen=True)
class Credits:
    """Gives a line for each source. It needs no open store, and imports the sources only when it is read."""

    uses: tuple[_Use, ...] = ()
    lines: tuple[str, ...] = ()
    """Credits that are already in words."""

    def __add__(self, other: "Credits") -> "Credits":
        return Credits(self.uses + other.uses, self.lines + other.lines)

    def __iter__(self) -> Iterator[str]:
        days: dict[str, set[date]] = defaultdict(set)
        for use in self.uses:
            credit = credit_of(use.source, use.source_ref, use.part)
            licence = f" ({credit.licence})" if credit.licence else ""
            days[f"{use.label}: {credit.title}{licence}"].update([use.day] if use.day else [])
        for whose, seen in sorted(days.items()):
            yield f"{whose}, as of {date_span(min(seen), max(seen))}." if seen else f"{whose}."
        yield from dict.fromkeys(self.lines)


def credit_of(source: str, source_ref: str, part: str | None = None) -> "Credit":
    from compute_assets.sources.parts.registry import PARTS
    from compute_assets.sources.registry import SOURCES

    return (PARTS[part] if part else SOURCES[source]).credit(source_ref)


def credits_of(rows: pl.DataFrame, what: str = "") -> Credits:
    """For rows with a `provider`, a `source` and a `source_ref`, and perhaps a `part` and an `observed_at`.

    `what` says which of the provider's data they are, such as "prices".
    """
    uses = rows.drop_nulls("source").select(
        pl.col("provider") + (f", {what}" if what else ""),
        "source",
        "source_ref",
        part="part" if "part" in rows else None,
        day=pl.col("observed_at").dt.date() if "observed_at" in rows else None,
    )
    return Credits(tuple(_Use(*use) for use in uses.unique().rows()))


def selection_credits(selection: Selection) -> Credits:
    """Of the zones, and of the chips that are known only by region."""
    seen = selection.everywhere.read("coverage").filter(pl.col("status").is_in(SEEN))
    return credits_of(seen) + credits_of(selection.read("region_accelerators"), "by region")


def context_credits(con: DuckDBPyConnection, *names: str) -> Credits:
    """Of those of these sources of the context that are published. Default: all."""
    return Credits(lines=tuple(context.credit_lines(con, *names)))


def sources_since(selection: Selection, first: date) -> list[tuple[str, "Credit"]]:
    """Each provider's sources with their days, and the context's. Last known also rests on days before `first`."""
    from compute_assets.schemas import SCHEMAS
    from compute_assets.schemas.base import dtypes
    from compute_assets.sources.fetched import Credit

    reads = [f"(SELECT *, NULL AS part FROM coverage WHERE status IN {SEEN})"]
    reads += [f"(FROM {name} WHERE part IS NOT NULL)" for name, schema in SCHEMAS.items() if "part" in dtypes(schema)]
    span = f"snapshot_date BETWEEN DATE '{first}' - {selection.max_age} AND DATE '{selection.day}'"
    origin = "provider, source, source_ref, part, snapshot_date"
    query = " UNION ".join(f"SELECT {origin} FROM {rows} WHERE {span}" for rows in reads)
    days = defaultdict(list)
    for provider, *read, day in selection.con.sql(f"{query} ORDER BY 4 NULLS FIRST, 1, 2, 5").fetchall():
        days[provider, credit_of(*read)].append(day)
    sources = [
        (f"{name}, {date_span(min(on), max(on))}: {credit.title}", credit) for (name, credit), on in days.items()
    ]
    for row in context.sources(selection.con).values():
        title = f"context, pulled {row['fetched_at']:%Y-%m-%d}: {row['title']}"
        sources.append((title, Credit(row["title"], row["url"], row["licence"])))
    return sources


def stamp(selection: Selection) -> dict[str, str]:
    """What every download carries: the values of `STAMP`."""
    used = dict.fromkeys(credit for _, credit in sources_since(selection, published_days(selection.con)[0]))
    whose = "; ".join(credit.title for credit in used)
    terms = "; ".join(f"{credit.title} ({credit.licence or 'no licence stated'})" for credit in used)
    only = f" Providers {','.join(selection.providers)} only." if selection.providers else ""
    sources = " ".join([f"Computed with compute-assets from {whose}.{only}", *seeds_note(selection)])
    licence = f"Derived figures, under the terms of their sources: {terms}."
    return dict(zip(STAMP, (str(selection.day), selection.full_id, sources, licence), strict=True))


def basis(selection: Selection) -> str:
    """What the figures are on their day. An archive's file can be older than the day on which it is read."""
    if selection.last_known:
        return "as last known"
    seen = selection.everywhere.read("coverage").filter(pl.col("status").is_in(SEEN))
    return "as read" if (seen["observed_at"].dt.date() < selection.day).any() else "as observed"


def citation(selection: Selection) -> str:
    only = f", providers {','.join(selection.providers)} only" if selection.providers else ""
    which = f"{basis(selection)} on {selection.day}, snapshot_id {selection.full_id}{only}"
    cited = f"{TITLE}: {which}. Computed with compute-assets {selection.snapshot['code_version']} by {METHOD}."
    return " ".join([cited, *seeds_note(selection)])


def tiers_name(selection: Selection) -> str:
    """Any overridden seed can move a zone's tier, so the method is then no longer named as their source."""
    return "Tiers by overridden seeds" if selection.overrides else "The OECD.AI method's tiers"


def repeat_options(selection: Selection) -> str:
    """The options with which a command gives the selection's figures again."""
    providers = ["--provider", ",".join(selection.providers)] if selection.providers else []
    return shlex.join(["--snapshot", selection.full_id, *providers])
