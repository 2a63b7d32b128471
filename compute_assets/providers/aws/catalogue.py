"""The one parser of EC2's records, whether they come from the API, the bundled catalogue or an archive."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from compute_assets.catalogue import Catalogue, Offering, Region, Zone
from compute_assets.collect.faults import NotObserved
from compute_assets.collect.replies import reading_region
from compute_assets.text import some

Record = Mapping[str, Any]
ZonesByType = Mapping[str, list[str]]

# A chip may be named under two of these. The first field to name it wins.
_ACCELERATOR_FIELDS = (
    ("GpuInfo", "Gpus"),
    ("NeuronInfo", "NeuronDevices"),
    ("InferenceAcceleratorInfo", "Accelerators"),
    ("FpgaInfo", "Fpgas"),
    ("MediaAcceleratorInfo", "Accelerators"),
)


def parse_catalogue(
    instance_types: Mapping[str, Record],
    offerings: Mapping[str, ZonesByType],
    *,
    describe_region: Callable[[str], Region] = Region,
) -> Catalogue:
    """Read a saved catalogue: `DescribeInstanceTypes` records by name, and offerings by region.

    The zones are those that offer something.
    """
    catalogue, types = Catalogue(unlisted="not_covered"), InstanceTypes(instance_types)
    for region, offered in offerings.items():
        with reading_region(catalogue, describe_region(region)):
            add_offerings(catalogue, region, offered, types)
    return catalogue


class InstanceTypes:
    """What each instance type offers, worked out once for all regions."""

    def __init__(self, records: Mapping[str, Record]) -> None:
        self.records = dict(records)
        self._offerings: dict[str, list[Offering]] = {}

    def offerings(self, name: str) -> list[Offering]:
        if name not in self.records:
            return [self._undescribed(name)]
        if name not in self._offerings:
            self._offerings[name] = _described(name, self.records[name])
        return self._offerings[name]

    def _undescribed(self, name: str) -> Offering:
        """It shows a chip only if another size of its family has one. The seeds know GPU families by name too."""
        family = name.partition(".")[0] + "."
        sizes = [record for other, record in self.records.items() if other.startswith(family)]
        has_chip = any(field in record for record in sizes for field, _ in _ACCELERATOR_FIELDS)
        return Offering(name, accelerator_raw="" if has_chip else None)


def by_type(offered: Iterable[Record]) -> ZonesByType:
    """Gather offerings, each `{"InstanceType", "Location"}` and located by zone id."""
    zones_by_type = defaultdict(list)
    # One copy of each id, so that the records' memory is free for the next region.
    ids: dict[str, str] = {}
    for offer in offered:
        zone_id = offer["Location"]
        zones_by_type[offer["InstanceType"]].append(ids.setdefault(zone_id, zone_id))
    return dict(zones_by_type)


def add_offerings(catalogue: Catalogue, region: str, zones_by_type: ZonesByType, types: InstanceTypes) -> None:
    """Add one region's offerings, and any zone that only they name."""
    if not zones_by_type:
        raise NotObserved("No instance type is listed.")
    for zone_id in sorted(set().union(*zones_by_type.values()) - catalogue.zones.keys()):
        catalogue.add_zone(_zone_from_id(zone_id, region))
    for name, zone_ids in zones_by_type.items():
        for offering in types.offerings(name):
            catalogue.add_offering(offering, zone_ids)
    if unknown := sorted(zones_by_type.keys() - types.records.keys()):
        catalogue.add_region(replace(catalogue.regions[region], detail=f"Offered but not described: {some(unknown)}."))


def _zone_from_id(zone_id: str, region: str) -> Zone:
    """An ordinary id is `use1-az1`. An edge zone's names its site too: `use1-lim1-az1`, `use1-wl1-bos-wlz1`."""
    if zone_id.count("-") < 2 or region.startswith("eusc-"):
        return Zone(zone_id, region)
    return Zone(zone_id, region, "wavelength_zone" if "-wlz" in zone_id else "local_zone", "edge", location=zone_id)


def _described(name: str, record: Record) -> list[Offering]:
    plain = Offering(name, record.get("VCpuInfo", {}).get("DefaultVCpus"), _gib(record))
    chips: dict[str, Offering] = {}
    for field, key in _ACCELERATOR_FIELDS:
        if field not in record:
            continue
        for device in record[field].get(key) or ([] if chips else [{}]):
            raw, memory = device.get("Name") or "", _gib(device)
            share = device.get("GpuPartitionSize") or 1
            # A slice has Count 0 (once 1) and states its own memory. A whole chip has had Count 0 too.
            count = share * (device.get("LogicalGpuCount") or 1) if share < 1 else device.get("Count") or None
            whole_memory = memory and memory / min(share, 1)
            chip = plain._replace(accelerator_raw=raw, accelerator_count=count, accelerator_memory_gib=whole_memory)
            # In 2024, inf2 was `Inferentia2` in one field and `Inferentia` in the next.
            chips.setdefault("Inferentia" if raw.startswith("Inferentia") else raw, chip)
    return list(chips.values()) or [plain]


def _gib(record: Record) -> float | None:
    mib = record.get("MemoryInfo", {}).get("SizeInMiB")
    return mib / 1024 if mib else None
