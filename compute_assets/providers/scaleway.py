"""Scaleway, through its Instance API, which needs no key. Elastic Metal has another API, which is not called."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import orjson

from compute_assets.catalogue import Catalogue, Offering, Price, Region, Zone
from compute_assets.collect import plain_http
from compute_assets.collect.collector import Collector, Page
from compute_assets.collect.faults import Cause, Fault, NotObserved, reason
from compute_assets.collect.replies import Record, Replies
from compute_assets.providers.provider import NO_KEY_NEEDED, Provider
from compute_assets.vocabulary import Availability

_HOST = "https://api.scaleway.com"
_PRODUCTS, _TYPES, _STOCK = "products", "servers", "servers/availability"
# No call lists the zones. These were seen in July 2026, and the product catalogue, an alpha API, may reveal more.
KNOWN_ZONES = (*(f"{region}-{n}" for region in ("fr-par", "nl-ams", "pl-waw") for n in (1, 2, 3)), "it-mil-1")
_ZONE = re.compile(r"[a-z]+-[a-z]+-\d+")
_NO_PRODUCTS = "The product catalogue could not be read, so a new zone would be missed."


def _read(collector: Collector, call: str, url: str, count: Callable[[Any], tuple[int, int]], region: str = "") -> Any:
    """Links to further pages lack most of their path, so pages are counted. `count` gives (on this page, in all)."""
    sizes: dict[int, int] = {}

    def request(token: str | None) -> Page:
        page = int(token or 1)
        reply = plain_http.reply_to(collector, f"{collector.endpoint or _HOST}/{url}page={page}")
        try:
            sizes[page], total = count(reply)
        except (KeyError, TypeError, ValueError) as error:
            raise Fault(Cause.MALFORMED, f"{type(error).__name__}: {error}") from None
        if sum(sizes.values()) >= total:
            return Page(reply.content, None)
        if not sizes[page]:
            raise Fault(Cause.MALFORMED, f"the pages end after {sum(sizes.values())} of {total} entries")
        return Page(reply.content, str(page + 1))

    return collector.pages(call, request, expect=None, region=region)


def _count_servers(reply: Any) -> tuple[int, int]:
    return len(orjson.loads(reply.content)["servers"]), int(reply.headers["X-Total-Count"])


def _count_products(reply: Any) -> tuple[int, int]:
    page = orjson.loads(reply.content)
    return len(page[_PRODUCTS]), int(page["total_count"])


def _zones_by_region(product_pages: Iterable[Record]) -> dict[str, list[str]]:
    """A region's id is that of its zones, less the number."""
    named = {str((item.get("locality") or {}).get("zone")) for page in product_pages for item in page[_PRODUCTS]}
    regions: dict[str, list[str]] = {}
    for zone in sorted({*KNOWN_ZONES, *filter(_ZONE.fullmatch, named)}):
        regions.setdefault(zone.rpartition("-")[0], []).append(zone)
    return regions


def _collect(collector: Collector) -> None:
    products = ()
    if not collector.probing:  # A pull can do without them.
        url = "product-catalog/v2alpha1/public-catalog/products?product_types=instance&page_size=1000&"
        with suppress(NotObserved):
            products = _read(collector, _PRODUCTS, url, _count_products)
    regions = _zones_by_region(products)

    def read_region(region: str) -> None:
        for zone in regions[region]:
            try:
                for call in (_TYPES, _STOCK):
                    url = f"instance/v1/zones/{zone}/products/{call}?"
                    _read(collector, f"{call} {zone}", url, _count_servers, region)
            except NotObserved as error:
                if error.cause is not Cause.REJECTED:
                    raise  # The other zones would wait as long for the same failure.

    collector.each(regions, read_region)


def _parse(replies: Replies) -> Catalogue:
    catalogue = Catalogue(unlisted="not_covered")
    try:
        regions = _zones_by_region(replies.pages(_PRODUCTS))
    except NotObserved:
        regions, catalogue.note = _zones_by_region(()), _NO_PRODUCTS
    for region, zone_ids in regions.items():
        failures = [why for zone_id in zone_ids if (why := _read_zone(catalogue, replies, zone_id, region))]
        if failures:
            catalogue.add_region(Region(region, "partial" if len(failures) < len(zone_ids) else "failed", failures[0]))
        else:
            catalogue.add_region(Region(region))
    if all(region.status == "failed" for region in catalogue.regions.values()):
        catalogue.failure = next(iter(catalogue.regions.values())).detail
    return catalogue


def _read_zone(catalogue: Catalogue, replies: Replies, zone_id: str, region: str) -> str | None:
    """Add a zone with all of its types, or with none and say why."""

    def by_name(call: str) -> dict[str, Record]:
        pages = replies.pages(f"{call} {zone_id}", region)
        return {name: item for page in pages for name, item in page["servers"].items()}

    try:
        types, stock = by_name(_TYPES), by_name(_STOCK)
        offers = [(_offering(name, item), _availability(item, stock.get(name, {}))) for name, item in types.items()]
    except (NotObserved, KeyError, TypeError, AttributeError) as error:
        catalogue.add_zone(Zone(zone_id, region, excluded_because="not_observed"))
        return reason(error)
    catalogue.add_zone(Zone(zone_id, region))
    for offering, availability in offers:
        catalogue.add_offering(offering, [zone_id], availability)
        # The reply names no currency. The product catalogue's price is not used: it may be by the minute.
        name = offering.instance_type
        catalogue.prices.append(Price(types[name].get("hourly_price"), "EUR", "on_demand", region, zone_id, name))
    return None


def _offering(name: str, item: Record) -> Offering:
    """Sizes are in bytes. A type's name may not tell its chip: RENDER-S has a P100."""
    gpu, count = item.get("gpu_info") or {}, item.get("gpu") or None
    chip = gpu.get("gpu_name") or ("" if count else None)
    return Offering(name, item.get("ncpus"), _gib(item.get("ram")), chip, count, _gib(gpu.get("gpu_memory")))


def _gib(size: int | None) -> float | None:
    return size / 2**30 if size else None


def _availability(item: Record, stock: Record) -> Availability:
    """A sold-out type stays listed, as `shortage`. A `scarce` one can still be rented."""
    if item.get("end_of_service"):
        return "retired"
    return "sold_out" if stock.get("availability") == "shortage" else "available"


PROVIDER = Provider(
    name="scaleway",
    api="Instance API v1",
    notes=(_NO_PRODUCTS,),
    find_credentials=lambda settings: NO_KEY_NEEDED,
    credentials_help="If calls without a key are refused, add Scaleway's table with `compute-assets import`.",
    collect=_collect,
    parse=_parse,
    sdk=plain_http.SDK,
)
