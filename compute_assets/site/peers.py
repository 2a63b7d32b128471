"""Where a country stands among others, by its Tier 1 zones."""

from collections.abc import Mapping

from compute_assets.answers.profile_text import is_lower_bound
from compute_assets.site import words
from compute_assets.site.coverage import Row
from compute_assets.text import plural
from compute_assets.vocabulary import NOT_OBSERVED, UNKNOWN_COUNTRY

_MOST_SHOWN = 9
_ENDINGS = {1: "st", 2: "nd", 3: "rd"}


class Peers:
    """The members of a `group`, or without one every country. Only those with an observed zone are ranked."""

    def __init__(self, profiles: Mapping[str, Row], group: str | None = None) -> None:
        self.profiles, self.group = profiles, group
        placed = [row for code, row in profiles.items() if code != UNKNOWN_COUNTRY]
        self.unobserved = sum(row["status"] == NOT_OBSERVED for row in placed)
        rows = [row for row in placed if row["total_zones"]]
        rows.sort(key=lambda row: (-row["tier_1_zones"], row["country_name"]))
        self._counts = [row["tier_1_zones"] for row in rows]
        self.ranked = [
            {"rank": self._counts.index(row["tier_1_zones"]) + 1}
            | {name: row[name] for name in ("country", "country_name", "tier_1_zones", "providers_missing")}
            | {"is_lower_bound": is_lower_bound(row), "only_limited": bool(row["only_limited_train"])}
            | {"carried_tier_1_zones": row["carried"]["tier_1"]}
            | {name: row[name] for name in ("observed_from", "observed_to")}
            for row in rows
        ]

    def shown(self, code: str) -> list[Row]:
        """The leaders, and the country itself."""
        own = [row for row in self.ranked[_MOST_SHOWN:] if row["country"] == code]
        return self.ranked[: _MOST_SHOWN - len(own)] + own

    def place(self, code: str) -> str | None:
        """Such as "joint 2nd of the 11 EU members". With no Tier 1 zone, a country is "last"."""
        for row in (row for row in self.ranked if row["country"] == code):
            rank, zones, count = row["rank"], row["tier_1_zones"], len(self.ranked)
            ending = "th" if 10 < rank % 100 < 14 else _ENDINGS.get(rank % 10, "th")
            position = f"{rank}{ending}" if zones else "last"
            return f"{'joint ' if self._counts.count(zones) > 1 else ''}{position} of the {self._among(count)}"
        return None

    def _among(self, count: int) -> str:
        """A group that goes by its initials, or a union, has members. A continent has none."""
        if self.group and (self.group.isupper() or self.group.endswith("Union")):
            return plural(count, f"{self.group} member")
        return plural(count, *words.PLACES) + (f" in {self.group}" if self.group else "")
