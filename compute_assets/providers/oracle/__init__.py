"""Oracle Cloud Infrastructure, through its Identity and Core Services APIs and the `oci` package."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from compute_assets.catalogue import Catalogue, Offering, Region, Zone
from compute_assets.collect.access_keys import host_label
from compute_assets.collect.collector import Collector, Page
from compute_assets.collect.faults import Cause, NotObserved, error_field, http_fault, reason
from compute_assets.collect.faults import Fault as Fault
from compute_assets.collect.replies import Record, Replies, reading_region
from compute_assets.collect.sdk_sessions import intercept, raw_reply
from compute_assets.providers.oracle import credentials
from compute_assets.providers.provider import Provider

_REGIONS, _DOMAINS, _SHAPES = "list_region_subscriptions", "list_availability_domains", "list_shapes"
_OCID = re.compile(rb"ocid1\.[\w.-]+")
_TENANCY_PREFIX = re.compile(rb"\b\w+(?=(?::|%3A)[\w-]+-AD-\d)", re.IGNORECASE)
_NOTE = (
    "Oracle shows a tenancy only part of its catalogue: the regions it subscribes to and, it appears, the shapes "
    "within its limits. Each zone's tier is a lower bound, and a zone that shows no GPU is not counted."
)
_PARTIAL_VIEW = "A tenancy sees only part of the catalogue, so tiers here are lower bounds."


class _Tenancy:
    def __init__(self, collector: Collector) -> None:
        collector.hide(_OCID, _TENANCY_PREFIX)
        self._collector = collector
        self._signer, self._config = credentials.sign_in(collector)

    def list(self, call: str, region: str = "", **arguments: str) -> Iterator[Record]:
        method = getattr(self._client(call, region or self._config["region"]), call)

        def request(token: str | None) -> Page:
            page = {"page": token} if token else {}
            reply = raw_reply(partial(method, self._config["tenancy"], **arguments, **page))
            if not reply.ok:
                # It comes as a 404.
                cause = Cause.REFUSED if error_field(reply.text, "code") == "NotAuthorizedOrNotFound" else None
                raise http_fault(reply.status_code, reply.text, "{code}: {message}", cause)
            return Page(reply.content, reply.headers.get("opc-next-page"))

        name = _shapes_call(arguments["availability_domain"]) if call == _SHAPES else call
        return (item for page in self._collector.pages(name, request, expect="", region=region) for item in page)

    def _client(self, call: str, region: str) -> Any:
        import oci

        # The SDK puts the name into the host, and takes one with a dot in it for a whole domain.
        client = (oci.core.ComputeClient if call == _SHAPES else oci.identity.IdentityClient)(
            self._config | {"region": host_label(region)},
            signer=self._signer,
            timeout=self._collector.timeout,
            retry_strategy=oci.retry.NoneRetryStrategy(),
            circuit_breaker_strategy=oci.circuit_breaker.NoCircuitBreakerStrategy(),
        )
        intercept(client.base_client.session)
        if self._collector.endpoint:
            _divert(client.base_client, self._collector.endpoint)
        return client


def _divert(base_client: Any, endpoint: str) -> None:
    """Only the host says which region is asked, so the endpoint gets each request as signed for Oracle's own host."""
    # Braces hold the SDK's optional parts of a host name.
    origin, sign = "https://" + urlsplit(re.sub(r"\{.*?\}", "", base_client.endpoint)).netloc, base_client.signer

    def sign_for_origin(request: Any) -> Any:
        url, request.url = request.url, origin + request.path_url.removeprefix(urlsplit(endpoint).path)
        sign(request)
        request.url = url
        return request

    base_client.endpoint, base_client.signer = endpoint, sign_for_origin


def _collect(collector: Collector) -> None:
    tenancy = _Tenancy(collector)

    def read_region(region: str) -> None:
        for domain in tenancy.list(_DOMAINS, region):
            tenancy.list(_SHAPES, region, availability_domain=domain["name"])

    collector.each((item["regionName"] for item in tenancy.list(_REGIONS) if _is_ready(item)), read_region)


def _is_ready(subscription: Record) -> bool:
    return bool(subscription.get("status", "READY") == "READY")


def _zone_id(domain: str) -> str:
    """A domain's name starts with a prefix of the tenancy's own: `Xxxx:US-ASHBURN-AD-1`."""
    return domain.rpartition(":")[2]


def _shapes_call(domain: str) -> str:
    return f"{_SHAPES} in {_zone_id(domain)}"


def _parse(replies: Replies) -> Catalogue:
    catalogue = Catalogue(unlisted="not_enabled", note=_NOTE)
    subscriptions = list(replies.items(_REGIONS, ""))
    zone_ids: dict[str, list[str]] = {}
    for item in subscriptions:
        name = item["regionName"]
        if not _is_ready(item):
            catalogue.add_region(Region(name, "not_enabled", "The tenancy's subscription to it is not ready yet."))
            continue
        with reading_region(catalogue, Region(name)):
            zone_ids[name] = sorted({_zone_id(domain["name"]) for domain in replies.items(_DOMAINS, "", name)})
    claims = Counter(zone_id for ids in zone_ids.values() for zone_id in ids)
    for item in subscriptions:
        if (name := item["regionName"]) in zone_ids:
            # A proxy that ignores the region gives each one the same domains, which must not change country.
            own = [zone_id for zone_id in zone_ids[name] if claims[zone_id] == 1 or _is_named_after(zone_id, item)]
            catalogue.add_region(_read_region(catalogue, replies, name, own))
    return catalogue


def _is_named_after(zone_id: str, subscription: Record) -> bool:
    place, name = zone_id.upper().rpartition("-AD-")[0], subscription["regionName"].upper()
    return place in (name, name.removesuffix("-1"), subscription.get("regionKey"))


def _read_region(catalogue: Catalogue, replies: Replies, region: str, zone_ids: list[str]) -> Region:
    """A region is at best partial: a GPU that the tenancy is not shown may still be there."""
    failures = []
    for zone_id in zone_ids:
        try:
            offerings = [_offering(shape) for shape in replies.items(_shapes_call(zone_id), "", region)]
            if not offerings:
                raise NotObserved(f"No shape is listed for {zone_id}.")
            if all(offering.accelerator_raw is None for offering in offerings):
                raise NotObserved(f"The tenancy is shown no GPU in {zone_id}, which does not prove that there is none.")
        except Exception as error:
            failures.append(reason(error))
            catalogue.add_zone(Zone(zone_id, region, excluded_because="not_observed"))
            continue
        catalogue.add_zone(Zone(zone_id, region))
        for offering in offerings:
            catalogue.add_offering(offering, (zone_id,))
    if len(failures) == len(zone_ids):
        return Region(
            region, "failed", " ".join(dict.fromkeys(failures)) or "It lists no availability domain of its own."
        )
    return Region(region, "partial", " ".join([_PARTIAL_VIEW, *dict.fromkeys(failures)]))


def _offering(shape: Record) -> Offering:
    """A flexible shape is given at its default size."""
    gpus = shape.get("gpus") or None
    chip = shape.get("gpuDescription") or ("" if gpus else None)
    return Offering(shape["shape"], _vcpus(shape), shape.get("memoryInGBs"), chip, gpus)


def _vcpus(shape: Record) -> float | None:
    """Oracle counts OCPUs: two threads on x86, one on the Ampere Altra. Other processors are left unknown."""
    ocpus, processor = shape.get("ocpus"), shape.get("processorDescription") or ""
    threads = 2 if "Intel" in processor or "AMD" in processor else 1 if "Altra" in processor else None
    return float(ocpus * threads) if ocpus and threads else None


PROVIDER = Provider(
    name="oracle",
    api="OCI Core Services API 20160918",
    notes=(_NOTE,),
    find_credentials=credentials.find,
    credentials_help=credentials.HELP,
    collect=_collect,
    parse=_parse,
    sdk=("oci.core", "oci.identity"),
    extra="oracle",
    # Each region has hosts of its own, and gets one request at a time.
    requests_per_second=100,
)
