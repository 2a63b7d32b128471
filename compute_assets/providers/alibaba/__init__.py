"""Alibaba Cloud, through the ECS API and its SDK."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from compute_assets.catalogue import Catalogue, Offering, Region, Zone
from compute_assets.collect.access_keys import host_label
from compute_assets.collect.collector import Collector
from compute_assets.collect.faults import Cause, Fault, NotObserved, cause_of_status
from compute_assets.collect.replies import Record, Replies, list_at, reading_region
from compute_assets.providers.alibaba.credentials import find_credentials, load_keys
from compute_assets.providers.provider import Provider
from compute_assets.text import some
from compute_assets.vocabulary import Availability

_VERSION = "2014-05-26"
_REGIONS, _ZONES = "DescribeRegions", "DescribeZones"
_OFFERINGS, _TYPES = "DescribeAvailableResource", "DescribeInstanceTypes"
_LISTS = {
    _REGIONS: "Regions.Region",
    _ZONES: "Zones.Zone",
    _OFFERINGS: "AvailableZones.AvailableZone",
    _TYPES: "InstanceTypes.InstanceType",
}
_CHARGE_TYPES = ("PostPaid", "PrePaid")
_BAD_KEYS = ("InvalidAccessKey", "SignatureDoesNotMatch", "IncompleteSignature", "InvalidSecurityToken")
_STOCK: dict[str, Availability] = {
    "WithStock": "available",
    "ClosedWithStock": "available",
    "WithoutStock": "sold_out",
    "ClosedWithoutStock": "retired",
}
_ACCELERATED_CATEGORY = re.compile("GPU|FPGA|NPU|Visual|Heterogeneous")


class _Ecs:
    def __init__(self, collector: Collector) -> None:
        self._collector, self._keys = collector, load_keys(collector)
        self._home = collector.settings.env.get("ALIBABA_CLOUD_REGION_ID") or "cn-hangzhou"

    def list(self, action: str, region: str = "", part: str = "", **query: str) -> Iterator[Record]:
        """Make a call in a region, or for all of them in the home region, and return what it lists."""
        from alibabacloud_ecs20140526.client import Client
        from alibabacloud_tea_openapi.utils_models import Config, OpenApiRequest, Params
        from darabonba.runtime import RuntimeOptions

        url, wait = urlsplit(self._collector.endpoint or "https://"), max(1, int(self._collector.timeout * 1000))
        config = Config(
            access_key_id=self._keys.key_id,
            access_key_secret=self._keys.secret,
            security_token=self._keys.token,
            region_id=host_label(region or self._home),  # The SDK picks the host. `RegionEndpoint` is never used.
            endpoint=url.netloc or None,
            protocol=url.scheme,
            connect_timeout=wait,
            read_timeout=wait,
            ca=self._collector.ca_bundle,
        )
        # The typed methods are slow, drop unknown fields, and turn a reply without its list into an empty model.
        client = Client(config)
        params = Params(
            action=action,
            version=_VERSION,
            pathname=f"{url.path}/",
            method="POST",
            auth_type="AK",
            style="RPC",
            req_body_type="formData",
            body_type="byte",
        )

        def request(token: str | None) -> bytes:
            asked = query | ({"RegionId": region} if region else {}) | ({"NextToken": token} if token else {})
            return bytes(client.call_api(params, OpenApiRequest(query=asked), RuntimeOptions())["body"])

        name, key = f"{action} {part}".strip(), None if action == _OFFERINGS else _LISTS[action]
        pages = self._collector.pages(
            name, request, expect=key, next_token=lambda page: page.get("NextToken"), region=region
        )
        return (item for page in pages for item in list_at(page, _LISTS[action]))

    def regions(self) -> Iterator[str]:
        return (item["RegionId"] for item in self.list(_REGIONS, AcceptLanguage="en-US"))


def _collect(collector: Collector) -> None:
    ecs = _Ecs(collector)
    regions = ecs.regions()
    types = collector.start(lambda: ecs.list(_TYPES, MaxResults="1600"))

    def read_region(region: str) -> None:
        ecs.list(_ZONES, region, AcceptLanguage="en-US")
        for charge in _CHARGE_TYPES:
            ecs.list(_OFFERINGS, region, charge, DestinationResource="InstanceType", InstanceChargeType=charge)

    collector.each(regions, read_region)
    with suppress(NotObserved):  # It is on record.
        types.result()


def _explain(error: Exception) -> Fault | None:
    from darabonba.exceptions import ResponseException, UnretryableException

    if isinstance(error, UnretryableException) and (cause := error.inner_exception) is not None:
        error.__cause__ = cause  # The SDK breaks the chain that tells a timeout from a refused connection.
    if not isinstance(error, ResponseException):
        return None
    code, message = str(error.code), (error.data or {}).get("Message") or error.message
    # Throttling and bad keys come as 400 or 404.
    if code.startswith("Throttling"):
        return Fault(Cause.THROTTLED, f"{code}: {message}")
    refused = code.startswith(_BAD_KEYS)
    return Fault(Cause.REFUSED if refused else cause_of_status(error.status_code or 400), f"{code}: {message}")


class _Types:
    """The world's instance types, retired ones included. They say nothing about where a type is sold."""

    def __init__(self, replies: Replies) -> None:
        self.described = {item["InstanceTypeId"]: _offering(item) for item in replies.items(_TYPES, _LISTS[_TYPES])}
        if not self.described:
            raise NotObserved(f"{_TYPES} lists no instance type.")

    def offering(self, name: str) -> Offering:
        """An undescribed type shows a chip only if another size has one. The seeds know GPU families by name too."""
        if name in self.described:
            return self.described[name]
        stem = name.rpartition(".")[0]
        sizes = [other for other in self.described.values() if other.instance_type.rpartition(".")[0] == stem]
        has_chip = any(size.accelerator_raw is not None for size in sizes)
        return Offering(name, accelerator_raw="" if has_chip else None, family=sizes[0].family if sizes else None)


def _offering(item: Record) -> Offering:
    """FPGAs, NPUs and video cards use the GPU fields too. A slice is one GPU, with the fraction in its name."""
    name, count = (item.get("GPUSpec") or "").strip(), item.get("GPUAmount") or None
    accelerated = name or count or _ACCELERATED_CATEGORY.search(item.get("InstanceCategory") or "")
    return Offering(
        item["InstanceTypeId"],
        item.get("CpuCoreCount"),
        item.get("MemorySize"),
        name if accelerated else None,
        count,
        None if "/" in name else item.get("GPUMemorySize") or None,
        item.get("InstanceTypeFamily"),
    )


def _parse(replies: Replies) -> Catalogue:
    catalogue = Catalogue()
    regions = [item["RegionId"] for item in replies.items(_REGIONS, _LISTS[_REGIONS])]
    types = _Types(replies)
    for region in regions:
        with reading_region(catalogue, Region(region)):
            _read_region(catalogue, replies, region, types)
    return catalogue


def _read_region(catalogue: Catalogue, replies: Replies, region: str, types: _Types) -> None:
    # The zone list names types too, but more than are on sale.
    for item in replies.items(_ZONES, _LISTS[_ZONES], region):
        catalogue.add_zone(_zone(item, region))
    # Some GPU types are sold in one way only, so a zone is not observed without both lists.
    pages = [page for charge in _CHARGE_TYPES for page in replies.pages(f"{_OFFERINGS} {charge}", region)]
    # A region that sells nothing in one way leaves that list out. To lack both is a fault.
    filled = [page for page in pages if page.get("AvailableZones") or "RequestId" not in page]
    listed = [item for page in filled or pages for item in list_at(page, _LISTS[_OFFERINGS])]

    offers: dict[tuple[str, Availability], set[str]] = defaultdict(set)
    for item in listed:
        if item["ZoneId"] not in catalogue.zones:
            catalogue.add_zone(Zone(item["ZoneId"], region))
        for entry in _supported_types(item):
            offers[entry["Value"], _availability(entry)].add(item["ZoneId"])
    if not offers:
        raise NotObserved("No instance type is listed.")
    for (name, availability), zone_ids in offers.items():
        catalogue.add_offering(types.offering(name), sorted(zone_ids), availability)
    if unknown := sorted({name for name, _ in offers} - types.described.keys()):
        catalogue.add_region(Region(region, detail=f"Offered but not described: {some(unknown)}."))


def _zone(item: Record, region: str) -> Zone:
    """Older replies have no `ZoneType`. A CloudBox stands at one customer's site."""
    kind = item.get("ZoneType") or "AvailabilityZone"
    if kind == "AvailabilityZone":
        return Zone(item["ZoneId"], region)
    if "CloudBox" in kind:
        return Zone(item["ZoneId"], region, "dedicated", "dedicated")
    return Zone(item["ZoneId"], region, "edge", "edge", location=item["ZoneId"])


def _supported_types(zone: Record) -> Iterator[Record]:
    """A zone that sells nothing this way has no `AvailableResources`."""
    for resource in list_at(zone, "AvailableResources.AvailableResource") if zone.get("AvailableResources") else ():
        if resource.get("Type", "InstanceType") == "InstanceType":
            yield from list_at(resource, "SupportedResources.SupportedResource")


def _availability(entry: Record) -> Availability:
    """The type's own stock, not its zone's. Older replies have only `Status`."""
    return _STOCK.get(entry.get("StatusCategory", ""), "sold_out" if entry.get("Status") == "SoldOut" else "available")


PROVIDER = Provider(
    name="alibaba",
    api=f"ECS API {_VERSION}",
    find_credentials=find_credentials,
    credentials_help=(
        "Set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET, or run `aliyun configure`."
    ),
    collect=_collect,
    parse=_parse,
    explain=_explain,
    sdk=("alibabacloud_ecs20140526.client",),
    # No limit is published. Each region has a host of its own, and gets one request at a time.
    workers=16,
    requests_per_second=60,
)
