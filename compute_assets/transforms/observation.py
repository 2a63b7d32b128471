"""One provider's current pull for a day, in the form that the transforms read."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from operator import attrgetter

import polars as pl

from compute_assets.catalogue import Catalogue, Offering, Region
from compute_assets.vocabulary import AVAILABILITIES, NOT_OBSERVED, SEEN, Failure, SourceName, Status

RETIRED = AVAILABILITIES.index("retired")
# `offer_hash` and the order of offerings are published, so they rest on these fields and on no later one.
_FIXED_FIELDS = (
    *("instance_type", "vcpus", "memory_gib", "accelerator_raw"),
    *("accelerator_count", "accelerator_memory_gib", "family", "kind"),
)
fixed_values = attrgetter(*_FIXED_FIELDS)
_COUNTED = ("availability_zone", "region")
_GAPS = ("partial", "failed")


@dataclass(frozen=True)
class Origin:
    """Where a provider's day came from, or why there is none."""

    source: SourceName | None = None
    source_ref: str | None = None
    observed_at: datetime | None = None
    status: Status | None = None
    """Set only when nothing could be fetched."""
    detail: str | None = None
    """With `status`, why. Without, why this source stands in for a better one."""
    failure: Failure | None = None
    """The kind of failure that `detail` tells of."""


@dataclass(frozen=True)
class Observation:
    provider: str
    origin: Origin
    catalogue: Catalogue
    offerings: list[Offering]
    """The distinct offerings, in a fixed order."""
    offered: pl.DataFrame
    """`zone_id`, `offering` (an index into `offerings`) and `availability` (a rank), for the zones that were seen."""
    seen_zones: frozenset[str]
    filled: Mapping[str, Origin] = field(default_factory=dict)
    """The regions that came from another source than the provider's, each with its own."""

    def origin_of(self, region: str) -> Origin:
        return self.filled.get(region, self.origin)

    @cached_property
    def size(self) -> int:
        """How many offerings there are, counting each once in each zone."""
        return int(self.offered.group_by("zone_id").agg(pl.col("offering").n_unique())["offering"].sum())

    @cached_property
    def statuses(self) -> dict[str, Status]:
        """Each region's status, lowered where a zone that would count lists nothing, or there is no zone at all."""
        read: dict[str, list[bool]] = {}
        for zone in self.catalogue.zones.values():
            if zone.zone_id:
                counts = zone.excluded_because in (None, NOT_OBSERVED) and zone.kind in _COUNTED
                read.setdefault(zone.region, []).extend([zone.zone_id in self.seen_zones] if counts else [])
        statuses = {name: region.status for name, region in self.regions.items()}
        for name, status in statuses.items():
            if status == "observed" and not all(read.get(name, [False])):
                statuses[name] = "partial" if any(read.get(name, ())) else "failed"
        return statuses

    @cached_property
    def regions(self) -> dict[str, Region]:
        """The catalogue's regions, and those that only its zones name."""
        names = sorted({zone.region for zone in self.catalogue.zones.values()})
        return {name: Region(name, "failed", "Only its zones were listed.") for name in names} | self.catalogue.regions

    @property
    def complete(self) -> bool:
        """Whether pulling the same source again could add nothing."""
        return bool(self.seen_zones) and set(self.statuses.values()).isdisjoint(_GAPS)

    @property
    def failure(self) -> str:
        """Why nothing was seen: the pull's own reason, or the commonest among its regions."""
        causes = Counter(sorted(region.detail for region in self.catalogue.regions.values() if region.detail))
        commonest = causes.most_common(1)[0][0] if causes else "The source lists no offering."
        return (self.origin.status and self.origin.detail) or self.catalogue.failure or commonest

    @property
    def failure_kind(self) -> Failure | None:
        """That of `failure`. None if no source failed: there was none, or no key."""
        if self.origin.status:
            return self.origin.failure or ("other" if self.origin.status == "failed" else None)
        if self.catalogue.failure:
            return self.catalogue.failure_kinds.get("", "unreadable")
        kinds = Counter(sorted(filter(None, map(self.failure_kind_in, self.regions))))
        return kinds.most_common(1)[0][0] if kinds else "empty"

    def failure_kind_in(self, region: str) -> Failure | None:
        """For a region that was filled from the archive, that of the API there."""
        if region in self.catalogue.failure_kinds:
            return self.catalogue.failure_kinds[region]
        if self.regions[region].status in _GAPS:
            return "unreadable"
        return "empty" if self.statuses[region] in _GAPS else None


def observe(provider: str, origin: Origin, catalogue: Catalogue) -> Observation:
    """Keep the offers of zones that were read in full. A zone that lists nothing at all was not seen."""
    if not all(isinstance(name, str) for zone in catalogue.zones.values() for name in (zone.zone_id, zone.region)):
        raise TypeError("the id of a zone or region is not text")
    readable = [
        zone.zone_id
        for zone in catalogue.zones.values()
        if zone.zone_id
        and zone.excluded_because != NOT_OBSERVED
        and zone.region in catalogue.regions
        and catalogue.regions[zone.region].status in SEEN
    ]
    tidy = {offering: _tidy(offering) for offering, _ in catalogue.zones_by_offering}
    offerings = sorted(set(tidy.values()), key=_sort_key)
    position = {offering: index for index, offering in enumerate(offerings)}
    groups = pl.DataFrame(
        {
            "offering": [position[tidy[offering]] for offering, _ in catalogue.zones_by_offering],
            "availability": [AVAILABILITIES.index(availability) for _, availability in catalogue.zones_by_offering],
            "zones": [len(zone_ids) for zone_ids in catalogue.zones_by_offering.values()],
        },
        schema={"offering": pl.UInt32, "availability": pl.UInt8, "zones": pl.UInt32},
    )
    zone_ids = pl.Series(
        "zone_id", [zone for zones in catalogue.zones_by_offering.values() for zone in zones], pl.String
    )
    offered = (
        groups.filter(pl.col("zones") > 0)
        .select(pl.col("offering", "availability").repeat_by("zones").explode(empty_as_null=False))
        .with_columns(zone_ids)
        .filter(pl.col("zone_id").is_in(readable))
    )
    return Observation(provider, origin, catalogue, offerings, offered, frozenset(offered["zone_id"].unique()))


def fingerprints(rows: Iterable[tuple[object, ...]]) -> pl.Series:
    """A number per row that no library's version can change. `combined` folds a set of them."""
    digests = (hashlib.blake2b(repr(row).encode(), digest_size=6).digest() for row in rows)
    return pl.Series("fingerprint", [int.from_bytes(digest) for digest in digests], pl.UInt64)


def combined(fingerprint: pl.Expr) -> pl.Expr:
    return fingerprint.unique().bitwise_xor().cast(pl.String)


def _sort_key(offering: Offering) -> tuple[str, str]:
    """A later field only breaks ties."""
    return ", ".join(map(repr, fixed_values(offering))), repr(offering)


def _tidy(offering: Offering) -> Offering:
    """One provider's nonsense figure becomes unknown, and does not fail the checks of a whole day."""
    stated = (text for text in (offering.accelerator_raw, offering.family) if text is not None)
    if not all(isinstance(text, str) for text in (offering.instance_type, *stated)):
        raise TypeError(f"the name, chip or family of the type {offering.instance_type!r} is not text")
    return offering._replace(
        vcpus=_positive(offering.vcpus),
        memory_gib=_positive(offering.memory_gib),
        accelerator_count=_positive(offering.accelerator_count),
        accelerator_memory_gib=_positive(offering.accelerator_memory_gib),
    )


def _positive(value: float | None) -> float | None:
    return float(value) if value is not None and 0 < value < math.inf else None
