"""Filling the regions that an API did not show from the archive. Each region keeps one source."""

from dataclasses import replace
from datetime import date

from compute_assets.catalogue import Catalogue
from compute_assets.text import plural, sentence, some
from compute_assets.transforms.observation import Observation, observe
from compute_assets.transforms.places import Places
from compute_assets.vocabulary import SEEN

FILL = "fill"
"""The part that holds the archive's files beside an API's catalogue."""


def fill_regions(day: date, api: Observation, archive: Observation, places: Places) -> Observation:
    """The API's observation, with the archive's regions wherever the API showed nothing."""
    if not archive.seen_zones:
        if all(status in SEEN for status in api.statuses.values()):
            return api
        note = _joined(api.catalogue.note, f"The archive could not fill the gaps. {archive.failure}")
        return replace(api, catalogue=replace(api.catalogue, note=note))
    gaps = {
        name: why
        for name, status in archive.statuses.items()
        if status in SEEN and (why := _why_not_shown(day, api, name, places))
    }
    if not gaps:
        return api

    merged = Catalogue(unlisted=api.catalogue.unlisted, note=_joined(api.catalogue.note, _note(api, archive, gaps)))
    replaced = {name.casefold() for name in gaps}
    _copy(api.catalogue, merged, {name for name in api.regions if name.casefold() not in replaced})
    _copy(archive.catalogue, merged, set(gaps))
    merged.failure_kinds = {name: kind for name in api.regions if (kind := api.failure_kind_in(name))}
    for name, why in gaps.items():
        region = archive.regions[name]
        country = region.country or (api.regions[name].country if name in api.regions else None)
        detail = _joined(f"From the archive, since the API did not show it. {sentence(why)}", region.detail)
        merged.add_region(replace(region, detail=detail, country=country))
    return replace(observe(api.provider, api.origin, merged), filled=dict.fromkeys(gaps, archive.origin))


def _why_not_shown(day: date, api: Observation, region: str, places: Places) -> str | None:
    """None if the API showed the region, or if the region is not there to be shown."""
    place = places.find(api.provider, region)
    if place and place.exclusion(day):
        return None
    for name, status in api.statuses.items():
        if name.casefold() == region.casefold():
            return None if status in SEEN else api.regions[name].detail or "It listed nothing there."
    # A complete list has dropped any region that it would show to every account.
    if api.catalogue.unlisted or (place and place.kind in ("restricted", "separate_account")):
        return "It is not in the list that this account was given."
    return None


def _copy(source: Catalogue, target: Catalogue, regions: set[str]) -> None:
    zones = {name: zone for name, zone in source.zones.items() if zone.region in regions and name not in target.zones}
    target.regions |= {name: region for name, region in source.regions.items() if name in regions}
    target.zones |= zones
    for (offering, availability), zone_ids in source.zones_by_offering.items():
        if kept := [zone_id for zone_id in zone_ids if zone_id in zones]:
            target.add_offering(offering, kept, availability)


def _note(api: Observation, archive: Observation, gaps: dict[str, str]) -> str:
    moments = (archive.regions[name].observed_at or archive.origin.observed_at for name in gaps)
    days = sorted({str(moment.date()) for moment in moments if moment})
    dated = " to ".join(dict.fromkeys([*days[:1], *days[-1:]]))
    failed = sorted(name for name in gaps if api.statuses.get(name) == "failed")
    return _joined(
        f"{plural(len(gaps), 'region')} from the archive, as of {dated}: {some(sorted(gaps))}.",
        f"The API failed in {some(failed)}." if failed else None,
        archive.catalogue.note,
    )


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))
