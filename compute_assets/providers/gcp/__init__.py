"""Google Cloud, through the Compute Engine API and google-cloud-compute."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import orjson

from compute_assets.catalogue import Catalogue, Offering, Region, Zone
from compute_assets.collect.collector import Collector, Page
from compute_assets.collect.faults import Cause, Fault, NotObserved, error_field, http_fault, reason
from compute_assets.collect.redaction import MASK
from compute_assets.collect.replies import Record, Replies
from compute_assets.collect.sdk_sessions import intercept, raw_reply
from compute_assets.providers.gcp import credentials
from compute_assets.providers.provider import Provider
from compute_assets.text import some
from compute_assets.vocabulary import Availability

_HOST = "https://compute.googleapis.com"
# Both lists are needed: GPUs for N1 machines are only accelerator types, and the GB300 is only a machine type.
_ZONES, _MACHINES, _ACCELERATORS = "zones", "machineTypes", "acceleratorTypes"
_NEXT_TOKEN = re.compile(rb'("nextPageToken"\s*:\s*)("[^"]+")')
# Each reason has an older spelling, under `errors`, and a newer one, under `details`.
_THROTTLED = {"rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED"}
_API_IS_OFF = {"accessNotConfigured", "SERVICE_DISABLED"}
_INCOMPLETE = ("UNREACHABLE", "PARTIAL_SUCCESS")
_WITHDRAWN = ("OBSOLETE", "DELETED")
_AI_ZONE = re.compile(r"-ai\d")
_NO_AI_ZONES = "No AI zone is listed: Google hides them until a project turns on `ai-zones-visibility`."


class _Compute:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._credentials, self._project = credentials.sign_in(collector)

    def read(self, call: str) -> Iterator[Record]:
        method = self._method(call)

        def request(token: str | None) -> Page:
            arguments = {"project": self._project} | ({"page_token": token} if token else {})
            reply = raw_reply(partial(method, request=arguments, retry=None, timeout=self._collector.timeout))
            if not reply.ok:
                raise _fault(reply.status_code, reply.text)
            return _page(reply.content)

        return self._collector.pages(call, request, expect=None)

    def read_zones(self) -> None:
        # A project that is asked for by its number answers with its name.
        for page in self.read(_ZONES):
            self._collector.hide(*set(re.findall(r"projects/([^/'\"]+)", str(page))), after="projects/")

    def _method(self, call: str) -> Callable[..., object]:
        from google.cloud import compute_v1

        clients: dict[str, Any] = {
            _ZONES: compute_v1.ZonesClient,
            _MACHINES: compute_v1.MachineTypesClient,
            _ACCELERATORS: compute_v1.AcceleratorTypesClient,
        }
        options = {"api_endpoint": self._collector.endpoint or _HOST}
        client = clients[call](credentials=self._credentials, client_options=options)
        intercept(client.transport._session)
        method: Callable[..., object] = client.list if call == _ZONES else client.aggregated_list
        return method


def _page(body: bytes) -> Page:
    """A page token is opaque and may encode the project, so it is not stored."""
    if match := _NEXT_TOKEN.search(body):
        return Page(body.replace(match[0], b'%s"%s"' % (match[1], MASK.encode())), orjson.loads(match[2]))
    return Page(body, None)


def _fault(status: int, text: str) -> Fault:
    """Throttling, an API that is switched off and a missing permission are all status 403."""
    entries = (entry for name in ("errors", "details") for entry in error_field(text, "error", name) or ())
    reasons = {entry.get("reason") for entry in entries if isinstance(entry, dict)}
    if reasons & _API_IS_OFF:
        return Fault(Cause.REJECTED, "the project's Compute Engine API is off: gcloud services enable compute")
    return http_fault(status, text, "{error[message]}", Cause.THROTTLED if reasons & _THROTTLED else None)


def _collect(collector: Collector) -> None:
    compute = _Compute(collector)
    compute.read_zones()
    listings = [collector.start(partial(compute.read, call)) for call in (_MACHINES, _ACCELERATORS)]
    for listing in listings:
        with suppress(NotObserved):  # It is on record, and the other listing may still be running.
            listing.result()


def _parse(replies: Replies) -> Catalogue:
    catalogue = Catalogue()
    for page in replies.pages(_ZONES):
        if _warning(page) in _INCOMPLETE:
            catalogue.unlisted = "not_covered"
        for item in _items(page) or ():
            # An AI zone, such as us-central1-ai1a, is not its region's name plus a letter.
            region = _last_part(item["region"])
            catalogue.add_region(Region(region))
            catalogue.add_zone(Zone(item["name"], region, excluded_because="closed" if _is_withdrawn(item) else None))
    if not any(_AI_ZONE.search(name) for name in catalogue.zones):
        catalogue.note = _NO_AI_ZONES
    try:
        unanswered = _add_listing(catalogue, replies, _MACHINES, _machine)
        unanswered |= _add_listing(catalogue, replies, _ACCELERATORS, _accelerator)
    except Exception as error:
        # Any page may hold any zone's accelerators, so a listing that broke off spoils every region.
        for name in catalogue.regions:
            catalogue.add_region(Region(name, "failed", reason(error)))
    else:
        _mark_unanswered(catalogue, unanswered)
    return catalogue


def _add_listing(
    catalogue: Catalogue, replies: Replies, call: str, offerings: Callable[[Record], list[Offering]]
) -> set[str]:
    """Add what an aggregated listing offers. Returns the zones and regions that it could not answer for."""
    unanswered: set[str] = set()
    named: set[str] = set()
    names_empty_zones = False
    for page in replies.pages(call):
        missed = {_last_part(name) for name in page.get("unreachables") or ()}
        for scope, found in (_items(page) or {}).items():
            zone, warning = _last_part(scope), _warning(found)
            if warning in _INCOMPLETE or (call not in found and warning != "NO_RESULTS_ON_PAGE"):
                missed.add(zone)
            elif zone in catalogue.zones:  # The listings also name zones that the project cannot use.
                named.add(zone)
                names_empty_zones |= call not in found
                for item in found.get(call, ()):
                    availability: Availability = "retired" if _is_withdrawn(item) else "available"
                    for offering in offerings(item):
                        catalogue.add_offering(offering, (zone,), availability)
        if _warning(page) in _INCOMPLETE and not missed:
            raise NotObserved(f"{call}: Google says that the reply is incomplete, but not for which zones.")
        unanswered |= missed
    if not named and not unanswered:
        raise NotObserved(f"{call}: {Cause.MALFORMED} (it names none of the zones)")
    # A listing that names even the zones with nothing has not answered for one that it leaves out.
    return unanswered | (catalogue.zones.keys() - named) if names_empty_zones else unanswered


def _items(page: Record) -> Any:
    """Google leaves `items` out of an empty page. A reply that does not even name its listing is no page."""
    return page.get("items") if page.keys() & {"kind", "id"} else page["items"]


def _mark_unanswered(catalogue: Catalogue, places: set[str]) -> None:
    lost = defaultdict(list)
    for zone in catalogue.zones.values():
        if not zone.excluded_because and places & {zone.zone_id, zone.region}:
            catalogue.add_zone(replace(zone, excluded_because="not_observed"))
            lost[zone.region].append(zone.zone_id)
    answered = {zone.region for zone in catalogue.zones.values() if not zone.excluded_because}
    for region, zones in lost.items():
        detail = f"Google could not reach {some(sorted(zones))}."
        catalogue.add_region(Region(region, "partial" if region in answered else "failed", detail))


def _machine(item: Record) -> list[Offering]:
    memory = item.get("memoryMb")
    plain = Offering(item["name"], item.get("guestCpus"), memory and memory / 1024)
    return [
        plain._replace(
            accelerator_raw=chip.get("guestAcceleratorType", ""),
            accelerator_count=chip.get("guestAcceleratorCount") or None,
        )
        for chip in item.get("accelerators") or ()
    ] or [plain]


def _accelerator(item: Record) -> list[Offering]:
    most = item.get("maximumCardsPerInstance") or None
    return [Offering("", accelerator_raw=item["name"], accelerator_count=most, kind="attachable")]


def _is_withdrawn(item: Record) -> bool:
    """What is merely DEPRECATED can still be rented."""
    return "deprecated" in item and (item["deprecated"] or {}).get("state") in _WITHDRAWN


def _warning(part: Record) -> str | None:
    return (part.get("warning") or {}).get("code")


def _last_part(path: str) -> str:
    return path.rpartition("/")[2]


PROVIDER = Provider(
    name="gcp",
    api="Compute Engine API v1",
    notes=(_NO_AI_ZONES,),
    find_credentials=credentials.find,
    credentials_help=credentials.HELP,
    collect=_collect,
    parse=_parse,
    explain=credentials.explain,
    sdk=("google.auth.transport.requests", "google.oauth2.service_account", "google.cloud.compute_v1"),
    # At most two requests are under way, each waiting for the page before it.
    requests_per_second=100,
)
