"""IBM Cloud, from the Markdown of its documentation: one page lists the zones, and others the accelerated profiles.

A `##` section of those is a family of chips, with the parts `Accelerator`, `Availability` and `Instance profiles`.
The pages are no stable interface, so a section that cannot be read fails the whole pull.
"""

import re
from collections.abc import Iterator, Mapping

from compute_assets.catalogue import Catalogue, Offering, RawFile, Region, Zone
from compute_assets.sources.archives.files import Malformed
from compute_assets.vocabulary import Availability

LOCATIONS, PROFILES = "locations.md", "vsi-profile-details-accelerated.md"
PATTERN = r"vsi-profile-details-accelerated(-gen\d+)?\.md"

# A universal name is a physical zone's. A name such as eu-de-1 differs between accounts.
_ZONE = re.compile(r"([a-z]{2}-[a-z]+)-[a-z]{3}\d+-[a-z]")
_LISTED_REGION = re.compile(r"^\s*[-*] [^`\n]*`([a-z]{2}-[a-z]+)`", re.MULTILINE)
_CHIP = re.compile(r"^[-*] ([^(\n]+)", re.MULTILINE)
_CHIPS_OF_A_PROFILE = re.compile(r"(\d+) ?x (.+)")


def parse(files: Mapping[str, RawFile]) -> Catalogue:
    catalogue, name = Catalogue(), LOCATIONS
    try:
        _add_zones(catalogue, _text(files.get(name)))
        for name in sorted({PROFILES, *files} - {LOCATIONS}):
            _add_families(catalogue, _text(files.get(name)))
    except Malformed as problem:
        return Catalogue(failure=f"The archive's {name} {problem}.")
    # Some chips are listed by region only, so a zone for which none is named may still have one.
    named = {zone_id for zone_ids in catalogue.zones_by_offering.values() for zone_id in zone_ids}
    catalogue.add_offering(Offering("", kind="unknown"), sorted(catalogue.zones.keys() - named))
    observed_at = files[PROFILES].observed_at
    for zone in catalogue.zones.values():
        catalogue.regions.setdefault(zone.region, Region(zone.region, observed_at=observed_at))
    return catalogue


def _text(file: RawFile | None) -> str:
    if file is None:
        raise Malformed("is missing")
    text = file.content.decode(errors="replace").replace("\u2011", "-")
    return re.sub(r"<!--.*?-->", "", text, flags=re.DOTALL)


def _add_zones(catalogue: Catalogue, page: str) -> None:
    for zone in _zones_in(page):
        catalogue.add_zone(zone)
    if not catalogue.zones:
        raise Malformed("has no table of universal zone names")


def _add_families(catalogue: Catalogue, page: str) -> None:
    families = {title: _sections(text, "###") for title, text in _sections(page, "##").items()}
    families = {title: parts for title, parts in families.items() if "profile" in title or "availability" in parts}
    if not families:
        raise Malformed("has no section on a family of profiles")
    for title, parts in families.items():
        chips = [chip.strip() for chip in _CHIP.findall(parts.get("accelerator", ""))]
        profiles = list(_profiles(parts.get("instance profiles", "")))
        if not (chips and profiles and "availability" in parts):
            raise Malformed(f"lacks the accelerator, the availability or the profiles under {title!r}")
        by_chip = {_code(heading): text for heading, text in _sections(parts["availability"], "####").items()}
        for chip in chips:
            text = by_chip.get(_code(chip), parts["availability"] if len(chips) == 1 else "")
            if not (places := _places(catalogue, text)):
                raise Malformed(f"names no zone or region for {chip[:40]}")
            # A section has shown another chip's profiles by mistake.
            own = [profile for profile in profiles if _code(str(profile.accelerator_raw)) == _code(chip)]
            availability: Availability = "restricted" if "Select Availability" in text else "available"
            for offering in own or [Offering("", accelerator_raw=chip)]:
                catalogue.add_offering(offering, places, availability)


def _places(catalogue: Catalogue, text: str) -> list[str]:
    """The zones named. A listed region, or a zone that the list of zones lacks, is evidence for the region alone."""
    zones = list(_zones_in(text))
    regions = {zone.region for zone in zones if zone.zone_id not in catalogue.zones}
    regions.update(_LISTED_REGION.findall(text))
    for region in sorted(regions):
        if all(zone.region != region for zone in catalogue.zones.values()):
            catalogue.add_region(Region(region, "failed", f"{LOCATIONS} lists none of its zones."))
            catalogue.add_zone(Zone(region, region, "region", "not_observed"))
        elif region not in catalogue.zones:
            catalogue.add_zone(Zone(region, region, "region", "outside_zones"))
    return [*(zone.zone_id for zone in zones if zone.zone_id in catalogue.zones), *sorted(regions)]


def _zones_in(text: str) -> Iterator[Zone]:
    for row in _rows(text):
        cell = next((cell for heading, cell in row.items() if heading.startswith("universal zone")), "")
        for name in re.split(r"\\n|<br ?/?>|[\s,`]", cell.replace("Not Available", "")):
            if zone := _ZONE.fullmatch(name):
                yield Zone(name, zone[1])
            elif name:
                raise Malformed(f"has {cell[:40]!r} where a zone should be")


def _profiles(text: str) -> Iterator[Offering]:
    for row in _rows(text):
        name, *_ = row.values()
        if not (chips := _CHIPS_OF_A_PROFILE.fullmatch(row.get("accelerators", ""))):
            raise Malformed(f"does not give the accelerators of {name[:40]!r}")
        yield Offering(name, _number(row, "vcpu"), _number(row, "memory"), chips[2], float(chips[1]))


def _number(row: Mapping[str, str], heading: str) -> float | None:
    found = re.match(r"\d+", next((cell for name, cell in row.items() if name.startswith(heading)), ""))
    return float(found[0]) if found else None


def _code(name: str) -> str:
    """What the spellings of one chip share: `h100` in `NVIDIA H100 SXM5 (80 GB)`."""
    code = re.search(r"[a-z]*\d\w*", name.lower())
    return code[0] if code else name.lower()


def _sections(text: str, marks: str) -> dict[str, str]:
    """The text under each heading of one level, by the heading in lower case."""
    _, *parts = re.split(rf"^{marks} (.*)$", text, flags=re.MULTILINE)
    return {title.strip().lower(): body for title, body in zip(parts[::2], parts[1::2], strict=True)}


def _rows(text: str) -> Iterator[dict[str, str]]:
    """The rows of every table, each by its headings in lower case."""
    for table in re.findall(r"(?:^\|.*\n?){2,}", text, flags=re.MULTILINE):
        headings, _, *rows = (
            [cell.strip() for cell in line.rstrip().removesuffix("|").split("|")[1:]] for line in table.splitlines()
        )
        for row in rows:
            yield {heading.lower(): cell for heading, cell in zip(headings, row, strict=False)}
