"""What one pull says, in the provider's own words. Every parser fills a `Catalogue`, and none reads a seed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from compute_assets.vocabulary import Availability, Exclusion, Failure, OfferingKind, Provisioning, Status, ZoneKind


@dataclass(frozen=True)
class RawFile:
    content: bytes
    observed_at: datetime
    """When the content was true, with a time zone: the time of the call, or an archive file's own date."""


@dataclass(frozen=True)
class Region:
    """How well one region was seen. Zones of a region that is neither `observed` nor `partial` are not observed."""

    region: str
    status: Status = "observed"
    detail: str | None = None
    country: str | None = None
    """The source's own word, as an ISO alpha-2 code. It is used where the seeds lack the region."""
    observed_at: datetime | None = None
    """When the data was true, if that is not when it was pulled: an archive file's date."""


@dataclass(frozen=True)
class Zone:
    """One place to deploy. A zone for which nothing at all is offered counts as not observed."""

    zone_id: str
    region: str
    kind: ZoneKind = "availability_zone"
    excluded_because: Exclusion | None = None
    """Set when the source itself shows that the zone must not be counted, or `not_observed` if its pull failed."""
    country: str | None = None
    """The source's own word, where a zone may lie outside its region's country."""
    location: str | None = None
    """For an edge zone: its own key in the regions seed. Such a zone never takes its parent's country."""


class Offering(NamedTuple):
    """Something that can be rented: an instance type, or a chip that is sold apart."""

    instance_type: str
    """Empty if the source gives none."""
    vcpus: float | None = None
    memory_gib: float | None = None
    accelerator_raw: str | None = None
    """The source's name for the chip. Empty: it shows an accelerator and names none. None: it shows no accelerator."""
    accelerator_count: float | None = None
    """Chips per instance as the source states it; None where it states none, or zero."""
    accelerator_memory_gib: float | None = None
    """Memory of one whole chip as the source states it. It settles the variant, or shows a slice."""
    family: str | None = None
    """The source's own family name, where it gives one."""
    kind: OfferingKind = "instance"


class Price(NamedTuple):
    """What a source asks for an instance. It names an instance type, a chip or both, or else a part number."""

    amount: object
    """As the source gives it. Anything but a positive number is unknown."""
    currency: str
    provisioning: Provisioning = "on_demand"
    region: str | None = None
    zone_id: str | None = None
    """None if the price is the region's."""
    instance_type: str | None = None
    accelerator_raw: str | None = None
    accelerator_count: float | None = None
    accelerator_memory_gib: float | None = None
    part_number: str | None = None
    hours: float = 1
    """How many hours the amount pays for."""


def prices_in(rows: Iterable[Any], read: Callable[[Any], Iterable[Price | None]]) -> Iterator[Price | None]:
    """The prices in a list's rows. None stands for a row that cannot be read, which costs no other row its price."""
    for row in rows:
        try:
            yield from list(read(row))
        except (AttributeError, LookupError, TypeError, ValueError):
            yield None


@dataclass
class Catalogue:
    """Regions, zones and what each zone offers. A repeated offering is fine: the best availability is kept."""

    unlisted: Literal["not_enabled", "not_covered"] | None = None
    """The status of a known region that this pull does not list. None: the list is complete, so it is not there."""
    failure: str | None = None
    """Why the whole pull gave nothing."""
    failure_kinds: dict[str, Failure] = field(default_factory=dict)
    """By region, and under "" for the whole pull. A failure that is not here is one of reading a file."""
    note: str | None = None
    """Credit and known gaps, shown wherever the figures are."""
    home_country: str | None = None
    """Of an imported provider."""
    regions: dict[str, Region] = field(default_factory=dict)
    zones: dict[str, Zone] = field(default_factory=dict)
    zones_by_offering: dict[tuple[Offering, Availability], list[str]] = field(default_factory=dict)
    """The id of a zone that was never added is ignored."""
    prices: list[Price] = field(default_factory=list)

    def add_region(self, region: Region) -> None:
        self.regions[region.region] = region

    def add_zone(self, zone: Zone) -> None:
        self.zones[zone.zone_id] = zone

    def add_offering(
        self, offering: Offering, zone_ids: Iterable[str], availability: Availability = "available"
    ) -> None:
        self.zones_by_offering.setdefault((offering, availability), []).extend(zone_ids)
