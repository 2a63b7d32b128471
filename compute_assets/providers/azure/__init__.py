"""Microsoft Azure, through the Resource Manager API and azure-mgmt-compute."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from compute_assets.catalogue import Catalogue, Offering, Region, Zone
from compute_assets.collect.collector import Collector
from compute_assets.collect.faults import Cause, Fault, NotObserved, error_field, http_fault
from compute_assets.collect.replies import Record, Replies, reading_region
from compute_assets.collect.sdk_sessions import new_session
from compute_assets.providers.azure import credentials
from compute_assets.providers.provider import Provider
from compute_assets.text import some

_HOST = "management.azure.com"
_LOCATIONS, _SKUS = "locations", "skus"
_CALLS = {_LOCATIONS: ("locations", "2022-12-01"), _SKUS: ("providers/Microsoft.Compute/skus", "2021-07-01")}
_TEST_GEOGRAPHIES = ("Canary", "Stage")
_NOT_REGISTERED = "the subscription has not registered the API: az provider register --namespace Microsoft.Compute"


class _ResourceManager:
    def __init__(self, collector: Collector) -> None:
        from azure.core.credentials import AzureKeyCredential
        from azure.core.pipeline import policies
        from azure.mgmt.compute import ComputeManagementClient

        token, subscription = credentials.sign_in(collector)
        credential: Any = AzureKeyCredential(token)
        base = collector.endpoint or f"https://{_HOST}"
        self._collector, self._root = collector, f"{base}/subscriptions/{quote(subscription, safe='')}"
        self._client = ComputeManagementClient(
            credential,
            subscription,
            base_url=base,
            transport=credentials.transport(collector, new_session()),
            # The default policies also retry, decode each reply, and register resource providers, which is a write.
            policies=[
                policies.UserAgentPolicy(sdk_moniker="mgmt-compute"),
                policies.AzureKeyCredentialPolicy(credential, "Authorization", prefix="Bearer"),
            ],
        )

    def list(self, call: str, region: str = "") -> Iterator[Record]:
        from azure.core.rest import HttpRequest

        path, version = _CALLS[call]
        # Unfiltered, the sizes of all regions come in one reply of over 100 MB.
        query = {"api-version": version} | ({"$filter": f"location eq '{region}'"} if region else {})
        first = f"{self._root}/{path}?{urlencode(query, quote_via=quote, safe='$')}"

        def request(link: str | None) -> bytes:
            url = self._collector.trusted_url(link, _HOST) if link else first
            reply = self._client.send_request(HttpRequest("GET", url))
            if reply.status_code != 200:
                raise _fault(reply.status_code, reply.text())
            return reply.content

        pages = self._collector.pages(
            call, request, expect="value", next_token=lambda page: page.get("nextLink"), region=region
        )
        return (item for page in pages for item in page["value"])


def _fault(status: int, text: str) -> Fault:
    if error_field(text, "error", "code") == "MissingSubscriptionRegistration":
        return Fault(Cause.REJECTED, _NOT_REGISTERED)
    return http_fault(status, text, "{error[code]}: {error[message]}")


def _collect(collector: Collector) -> None:
    manager = _ResourceManager(collector)
    collector.each(_regions(manager.list(_LOCATIONS)), lambda region: manager.list(_SKUS, region))


def _regions(locations: Iterable[Record]) -> dict[str, Record]:
    """Locations by name, without groupings such as `europe`, edge sites and Microsoft's own test regions."""
    return {
        item["name"].lower(): item
        for item in locations
        if item.get("type", "Region") == "Region"
        and _metadata(item, "regionType") != "Logical"
        and not _metadata(item, "geography").startswith(_TEST_GEOGRAPHIES)
    }


def _metadata(location: Record, key: str) -> str:
    return (location.get("metadata") or {}).get(key) or ""


def _parse(replies: Replies) -> Catalogue:
    from compute_assets.reference.countries import find_country

    catalogue = Catalogue()
    for name, location in _regions(replies.items(_LOCATIONS, "value")).items():
        with reading_region(catalogue, Region(name, country=find_country(_metadata(location, "geography")))):
            # Sizes name zones by labels, which each subscription gives to different zones.
            mappings = location.get("availabilityZoneMappings") or ()
            zone_ids = {mapping["logicalZone"]: mapping["physicalZone"] for mapping in mappings}
            for zone in [Zone(zone_id, name) for zone_id in zone_ids.values()] or [Zone(name, name, "region")]:
                catalogue.add_zone(zone)
            _add_sizes(catalogue, name, zone_ids, replies.items(_SKUS, "value", name))
    return catalogue


def _add_sizes(catalogue: Catalogue, region: str, zone_ids: dict[str, str], skus: Iterable[Record]) -> None:
    labels_used: set[str | None] = set()
    for sku in skus:
        if sku["resourceType"] != "virtualMachines":
            continue
        offering, restricted = _offering(sku), _restricted(sku, region)
        for label in _labels(sku, region):
            labels_used.add(label)
            zone_id = region if label is None else zone_ids.get(label) or f"{region}-{label}"
            catalogue.add_offering(offering, (zone_id,), "restricted" if restricted & {None, label} else "available")
    if not labels_used:
        raise NotObserved("No VM size is listed. The subscription may have no access to the region.")
    unmapped = sorted(label for label in labels_used if label is not None and label not in zone_ids)
    if (zone_ids and None in labels_used) or (unmapped and not zone_ids):
        catalogue.add_zone(Zone(region, region, "region", "outside_zones"))
    for label in unmapped:
        catalogue.add_zone(Zone(f"{region}-{label}", region, excluded_because="not_observed"))
    if unmapped:
        detail = f"Sizes name zone {some(unmapped)}, which the location list does not tie to a physical zone."
        catalogue.add_region(
            replace(catalogue.regions[region], status="partial" if zone_ids else "failed", detail=detail)
        )


def _labels(sku: Record, region: str) -> list[str | None]:
    """The zones of a region that list a size. None stands for the region itself, where no zone is named."""
    places = sku.get("locationInfo") or [{"location": name} for name in sku["locations"]]
    here = (place for place in places if place["location"].lower() == region)
    return [label for place in here for label in place.get("zones") or (None,)]


def _restricted(sku: Record, region: str) -> set[str | None]:
    """The zones where this subscription may not rent a size. None stands for the whole region."""
    labels: set[str | None] = set()
    for restriction in sku.get("restrictions") or ():
        scope = restriction.get("restrictionInfo") or {}
        if region in map(str.lower, scope.get("locations") or restriction.get("values") or (region,)):
            labels.update(scope.get("zones") or () if restriction.get("type") == "Zone" else (None,))
    return labels


def _offering(sku: Record) -> Offering:
    """No field names the chip, and some GPU sizes lack `GPUs`: the seeds know them by size and family."""
    capabilities = {item["name"]: item["value"] for item in sku.get("capabilities") or ()}
    vcpus, memory, gpus = (float(capabilities.get(name) or 0) or None for name in ("vCPUs", "MemoryGB", "GPUs"))
    return Offering(sku["name"], vcpus, memory, "" if gpus else None, gpus, family=sku.get("family"))


PROVIDER = Provider(
    name="azure",
    api="Resource SKUs API 2021-07-01",
    find_credentials=credentials.find,
    credentials_help=credentials.HELP,
    collect=_collect,
    parse=_parse,
    explain=credentials.explain,
    sdk=("requests", "azure.mgmt.compute"),
    # A subscription may make 250 reads in a burst, and a pull needs about 60.
    workers=16,
    requests_per_second=100,
)
