"""Words for a reader who knows neither this project nor the providers' ids."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache

import polars as pl

from compute_assets.answers.credits import credit_of
from compute_assets.answers.trend_rows import FRESH_DAYS
from compute_assets.reference.shipped import shipped_pairs

ZONE_AND_TIER = (
    "A zone is a cloud's data centre, or a group of them. Its tier is that of the best AI chip on offer there: "
    "Tier 1 chips can train large models."
)
CARRIED = f"Carried data is from an earlier snapshot, or from a file more than {FRESH_DAYS} days old."
EXTENDED = (
    "The extended tiers also place chips that the method's table omits. "
    "Those placements were made by an AI model (model-labelled), and are not the method's."
)
LIMITED = "* Restricted or sold out wherever it is listed."
PLACES = ("country or territory", "countries and territories")
SCHEMES = {"method": "", "extended": "extended_"}
"""The two sets of tiers, each with the prefix of its columns."""
_SOURCES = {
    "api": "Its own catalogue",
    "archive": "Public archive",
    "bundled": "Public archive",
    "file": "Imported table",
}
_NOT_OBSERVED = {
    "no_credentials": "Its catalogue needs an account, and none was used.",
    "not_enabled": "The account that was used is not shown its regions.",
    "failed": "Its source could not be read.",
}


@cache
def _names() -> dict[str, str]:
    return dict(shipped_pairs("providers", "provider", "name"))


def provider_name(provider: str) -> str:
    return _names().get(provider, provider)


def provider_names(providers: Iterable[str]) -> str:
    return joined(sorted(map(provider_name, providers), key=str.casefold))


@lru_cache(maxsize=4096)
def with_names(text: str) -> str:
    """A text with each built-in provider's id replaced by its name."""
    return re.sub(rf"(?<![\w/-])({'|'.join(_names())})(?![\w/-])", lambda found: provider_name(found[1]), text)


@dataclass(frozen=True)
class Sources:
    text: str
    licences: str

    def __str__(self) -> str:
        return self.text


def sources(rows: pl.DataFrame) -> Sources:
    """Each source of these rows once, with the providers that it gives. A page has their dates elsewhere."""
    whose: dict[tuple[str, str], set[str]] = {}
    for provider, *origin in rows.select("provider", "source", "source_ref", "^part$").unique().rows():
        credit = credit_of(*origin)
        terms = f"{credit.licence} licence" if credit.licence else "no licence stated"
        whose.setdefault((credit.title, terms), set()).add(provider)
    return Sources(
        "; ".join(f"{title}, {terms} ({provider_names(names)})" for (title, terms), names in sorted(whose.items())),
        "; ".join(f"{title}: {terms}" for title, terms in sorted(whose)),
    )


def joined(items: Iterable[str]) -> str:
    *others, last = [*items] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def short_date(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def span(first: date, last: date) -> str:
    return long_date(last) if first == last else f"{long_date(first)} to {long_date(last)}"


def source_name(source: str) -> str:
    return _SOURCES[source]


def why_not_observed(status: str) -> str:
    return _NOT_OBSERVED.get(status, "No source that is recent enough was available.")
