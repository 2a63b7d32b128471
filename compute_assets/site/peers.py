"""Where a country stands among others, by its Tier 1 zones."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from compute_assets.schemas.profiles import HAS_ZONES
from compute_assets.site import words
from compute_assets.site.publication import Row
from compute_assets.text import plural
from compute_assets.vocabulary import NOT_OBSERVED, UNKNOWN_COUNTRY

_MOST_SHOWN = 9
_ENDINGS = {1: "st", 2: "nd", 3: "rd"}


@dataclass(frozen=True)
class Peers:
    """The members of a `group`, or without one every country. Only those with an observed zone are ranked."""

    profiles: Mapping[str, Row]
    group: str | None = None
    members: Collection[str] = ()

    @cached_property
    def ranked(self) -> list[Row]:
        rows = [row for row in self._all if row["status"] == HAS_ZONES]
        counts = sorted((row["tier_1_zones"] for row in rows), reverse=True)
        ranks = [
            row | {"rank": counts.index(row["tier_1_zones"]) + 1, "tied": counts.count(row["tier_1_zones"]) > 1}
            for row in rows
        ]
        return sorted(ranks, key=lambda row: (row["rank"], row["country_name"]))

    @property
    def unobserved(self) -> list[str]:
        return sorted(row["country_name"] for row in self._all if row["status"] == NOT_OBSERVED)

    def shown(self, code: str) -> list[Row]:
        """The leaders, and the country itself."""
        own = [row for row in self.ranked[_MOST_SHOWN:] if row["country"] == code]
        return self.ranked[: _MOST_SHOWN - len(own)] + own

    def place(self, code: str) -> str | None:
        """Such as "joint 2nd of the 11 EU members with an observed zone". With no Tier 1 zone, a country is "last"."""
        for row in (row for row in self.ranked if row["country"] == code):
            rank, count = row["rank"], len(self.ranked)
            ending = "th" if 10 < rank % 100 < 14 else _ENDINGS.get(rank % 10, "th")
            among = plural(count, f"{self.group} member") if self.group else plural(count, *words.PLACES)
            position = f"{rank}{ending}" if row["tier_1_zones"] else "last"
            return f"{'joint ' * row['tied']}{position} of the {among} with an observed zone"
        return None

    @property
    def _all(self) -> list[Row]:
        rows = (row for code, row in self.profiles.items() if code != UNKNOWN_COUNTRY)
        return [row for row in rows if not self.group or row["country"] in self.members]
