"""What was and was not observed, region by region."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from typing import Any

import polars as pl

from compute_assets.catalogue import Region
from compute_assets.text import plural, some
from compute_assets.transforms.observation import Observation
from compute_assets.transforms.places import Places, lacks_its_zones
from compute_assets.vocabulary import NOT_OBSERVED, SEEN, UNKNOWN_COUNTRY, Failure, Status

Row = dict[str, Any]

_UNLISTED = {
    "not_enabled": "This account is not shown the region.",
    "not_covered": "The source does not list the region.",
}


def coverage(
    day: date, observations: Sequence[Observation], zones: pl.DataFrame, regions: pl.DataFrame, providers: pl.DataFrame
) -> pl.DataFrame:
    """A row for each provider, for each region that its source lists, and for each known region that it lacks."""
    places = Places(regions)
    known = {row["provider"]: row for row in providers.iter_rows(named=True)}
    zones_of: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for zone in zones.iter_rows(named=True):
        zones_of[zone["provider"], zone["region"]].append(zone)

    rows = []
    for observation in observations:
        listed = [
            _listed(day, observation, region, zones_of[observation.provider, region.region], places)
            for region in observation.regions.values()
        ]
        whole = _whole(observation, listed)
        facts = known.get(observation.provider, {})
        shared = {
            "snapshot_date": day,
            "provider": observation.provider,
            "source": observation.origin.source,
            "source_ref": observation.origin.source_ref,
            "home_country": observation.catalogue.home_country or facts.get("home_country"),
            "in_method": facts.get("in_method", False),
        }
        rows += [shared | row for row in (whole, *listed, *_unlisted(day, observation, whole["status"], places))]
    return pl.DataFrame(rows, infer_schema_length=None)


def _listed(day: date, observation: Observation, region: Region, zones: list[Row], places: Places) -> Row:
    place = places.find(observation.provider, region.region)
    excluded = place and place.exclusion(day)
    # Where the seeds exclude the whole region, a zone that lists nothing is no gap.
    status = region.status if excluded and zones else observation.statuses[region.region]
    unread = sorted(zone["zone_id"] for zone in zones if zone["excluded_because"] == NOT_OBSERVED)
    detail = region.detail
    if status != region.status:
        empty = detail or f"The source lists nothing at all for {some(unread)}."
        detail = empty if zones else "The source lists no zone in it."
    # A region with nothing but edge or closed zones is no gap in the count.
    only_excluded = bool(zones) and not unread and not any(zone["counted"] for zone in zones)
    if status in SEEN and lacks_its_zones(observation, region.region, place):
        status, detail, only_excluded = "failed", "The source lists none of the zones that the region has.", False
    origin = observation.origin_of(region.region)
    whole_list = origin.source == "api" and observation.catalogue.unlisted is None
    # A zone that lists nothing, in a region that is excluded anyway, is no failure.
    kind = observation.catalogue.failure_kinds.get(region.region)
    if status in ("partial", "failed"):
        kind = observation.failure_kind_in(region.region) or "empty"
    return _row(region.region, status, detail, kind) | {
        "source": origin.source,
        "source_ref": origin.source_ref,
        "observed_at": _utc(region.observed_at or origin.observed_at) if status in SEEN else None,
        "country": place.country if place else region.country or UNKNOWN_COUNTRY,
        "always_listed": whole_list and not (place and place.kind in ("restricted", "separate_account")),
        "counted": not only_excluded and not excluded,
    }


def _whole(observation: Observation, listed: list[Row]) -> Row:
    """The provider's status is that of its pull. Regions that the source never lists have rows of their own."""
    if not observation.seen_zones:
        return _row(None, observation.origin.status or "failed", observation.failure, observation.failure_kind)
    gaps = sorted(row["region"] for row in listed if row["counted"] and row["status"] != "observed")
    missed = gaps and f"{plural(len(gaps), 'region')} not fully observed: {some(gaps)}."
    parts = [observation.origin.detail, missed, observation.catalogue.note]
    detail = " ".join(part for part in parts if part) or None
    origin = observation.origin
    stands_in_for = (origin.failure or "other") if origin.detail else None
    return _row(None, "partial" if gaps else "observed", detail, stands_in_for) | {
        "observed_at": _utc(origin.observed_at)
    }


def _unlisted(day: date, observation: Observation, provider_status: Status, places: Places) -> Iterator[Row]:
    listed = {region.casefold() for region in observation.regions}
    for place in places.of(observation.provider):
        if not place.expected(day) or place.region.casefold() in listed:
            continue
        where = {"country": place.country, "counted": True}
        if not observation.seen_zones:
            yield (
                _row(place.region, provider_status, "The provider was not observed.", observation.failure_kind) | where
            )
        elif status := observation.catalogue.unlisted:
            yield _row(place.region, status, _UNLISTED[status]) | where
        elif place.kind == "separate_account":
            yield _row(place.region, "not_enabled", "The region needs an account of its own.") | where


def _row(region: str | None, status: Status, detail: str | None, failure: Failure | None = None) -> Row:
    return {"region": region, "status": status, "detail": detail, "failure": failure} | dict.fromkeys(
        ("observed_at", "country", "counted", "always_listed")
    )


def _utc(moment: datetime | None) -> datetime | None:
    """Stored without a time zone, so that no client shifts it to local time."""
    return moment and moment.astimezone(UTC).replace(tzinfo=None)
