"""Words for a reader who knows neither this project nor the providers' ids."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache

from compute_assets.reference.shipped import shipped_pairs
from compute_assets.text import plural

ZONE_AND_TIER = (
    "A zone is a cloud's data centre, or a group of them. Its tier is that of the best AI chip on offer there: "
    "Tier 1 chips can train large models."
)
PLACES = ("country or territory", "countries and territories")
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


def with_names(text: str) -> str:
    """A text with each built-in provider's id replaced by its name."""
    return re.sub(rf"(?<![\w/-])({'|'.join(_names())})(?![\w/-])", lambda found: provider_name(found[1]), text)


def joined(items: Iterable[str]) -> str:
    *others, last = [*items] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def source_name(source: str) -> str:
    return _SOURCES[source]


def why_not_observed(status: str) -> str:
    return _NOT_OBSERVED.get(status, "No source that is recent enough was available.")


def break_in_words(provider: str, zones: int, detail: str) -> str:
    """`detail` is that of the macro `zone_moves`."""
    what = {"reclassified": "counted by a revised list of chips or places"}.get(detail, detail.partition(" (")[0])
    return f"{provider_name(provider)}: {plural(zones, 'zone')} {what}"


def movement(counts: Sequence[int]) -> str:
    before, after = counts[0], counts[-1]
    if before == after:
        return f"stayed at {after}" if len(set(counts)) == 1 else f"moved and came back to {after}"
    return f"{'rose' if after > before else 'fell'} from {before} to {after}"
