"""Baidu AI Cloud, through the BCC API with requests that its SDK signs."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from compute_assets.catalogue import Catalogue, Offering, Region, Zone
from compute_assets.collect.access_keys import Keys, host_label, keys_for, read_keys
from compute_assets.collect.collector import Collector
from compute_assets.collect.faults import Cause, NotObserved, error_field, http_fault
from compute_assets.collect.replies import Record, Replies, list_at, reading_region
from compute_assets.providers.provider import Provider
from compute_assets.settings import Settings
from compute_assets.text import some

_REGIONS, _ZONES, _FLAVORS = "region/describeRegions", "zone", "instance/flavorSpec"
_LISTS = {_REGIONS: "regions", _ZONES: "zones", _FLAVORS: "zoneResources"}
# Virtual machines, and elastic bare metal, which has GPUs too.
_BRANCHES = ("bccResources", "ebcResources")
_CAUSES = {
    "RequestLimitExceeded": Cause.THROTTLED,
    "InvalidAccessKeyId": Cause.REFUSED,
    "SignatureDoesNotMatch": Cause.REFUSED,
}


def _keys(settings: Settings) -> Keys | None:
    """The SDK reads no variables of its own. The second pair is that of Baidu's Terraform provider."""
    own = read_keys(settings.env, "BCE_ACCESS_KEY_ID", "BCE_SECRET_ACCESS_KEY", "BCE_SESSION_TOKEN")
    return own or read_keys(settings.env, "BAIDUCLOUD_ACCESS_KEY", "BAIDUCLOUD_SECRET_KEY", "BAIDUCLOUD_SESSION_TOKEN")


def _ask(collector: Collector, call: str, region: str = "") -> list[Record]:
    """The SDK's own client ignores HTTPS_PROXY, leaves its connections open and renames every field."""
    import requests

    keys = keys_for(collector, _keys(collector.settings))
    # `regionEndpoint` is never used, since a reply must not choose who gets the credentials.
    host = f"bcc.{host_label(region)}.baidubce.com" if region else "bcc.baidubce.com"
    url = f"{collector.endpoint or f'https://{host}'}/v2/{call}"
    method, body = ("GET", b"") if region else ("POST", b'{"region": ""}')

    def request() -> bytes:
        headers = _signed_headers(keys, method, host, urlsplit(url).path, body)
        reply = requests.request(method, url, headers=headers, data=body, timeout=collector.timeout)
        if not reply.ok:
            cause = _CAUSES.get(str(error_field(reply.text, "code")))
            raise http_fault(reply.status_code, reply.text, "{code}: {message}", cause)
        return reply.content

    return list_at(collector.call(call, request, expect=_LISTS[call], region=region), _LISTS[call])


def _signed_headers(keys: Keys, method: str, host: str, path: str, body: bytes) -> dict[str, str]:
    from baidubce.auth import bce_credentials, bce_v1_signer
    from baidubce.utils import get_canonical_time

    headers = {
        "Host": host,  # Only the host names the region, so a configured endpoint is told the host that it stands for.
        "Content-Type": "application/json",
        "Content-Length": str(len(body)),
        "x-bce-date": get_canonical_time().decode(),
    }
    if keys.token:
        headers["x-bce-security-token"] = keys.token
    credentials = bce_credentials.BceCredentials(keys.key_id, keys.secret)
    signed = {name.encode(): value for name, value in headers.items()}
    signature = bce_v1_signer.sign(credentials, method.encode(), path.encode(), signed, {})
    return headers | {"Authorization": signature.decode()}


def _collect(collector: Collector) -> None:
    def read_region(region: str) -> None:
        _ask(collector, _ZONES, region)
        _ask(collector, _FLAVORS, region)

    collector.each((item["regionId"] for item in _ask(collector, _REGIONS)), read_region)


def _parse(replies: Replies) -> Catalogue:
    catalogue = Catalogue()
    regions = [item["regionId"] for item in replies.items(_REGIONS, _LISTS[_REGIONS])]
    for region in regions:
        with reading_region(catalogue, Region(region)):
            _read_region(catalogue, replies, region, others=set(regions) - {region})
    return catalogue


def _read_region(catalogue: Catalogue, replies: Replies, region: str, others: set[str]) -> None:
    def is_own(item: Record) -> bool:
        """A proxy that drops the host gives one region's answer for all, which would move zones across borders."""
        return not others.intersection(item["zoneName"].split("-")[1:-1])

    zones = list(replies.items(_ZONES, _LISTS[_ZONES], region))
    if zones and not any(map(is_own, zones)):
        raise NotObserved(f"The reply lists another region's zones: {some(item['zoneName'] for item in zones)}.")
    for item in filter(is_own, zones):
        catalogue.add_zone(Zone(item["zoneName"], region))
    for item in filter(is_own, replies.items(_FLAVORS, _LISTS[_FLAVORS], region)):
        name = item["zoneName"]
        catalogue.add_zone(Zone(name, region))
        for group, flavor in _flavors(item):
            for offering in _offerings(flavor, group):
                catalogue.add_offering(offering, [name])  # There is no stock field.


def _flavors(zone: Record) -> Iterator[tuple[str, Record]]:
    """A zone may lack a branch. The shape of `customFlavors` is not published: any but a flavor's fails the region."""
    for branch in filter(None, map(zone.get, _BRANCHES)):
        for group in () if branch.keys() == {"customFlavors"} else branch["flavorGroups"] or ():
            yield from ((group.get("groupId") or "", flavor) for flavor in group["flavors"] or ())
        yield from (("", flavor) for flavor in branch.get("customFlavors") or ())


def _offerings(flavor: Record, group: str) -> list[Offering]:
    sizes = _number(flavor.get("cpuCount")), _number(flavor.get("memoryCapacityInGB"))
    plain = Offering(flavor["spec"], *sizes, family=flavor.get("specId"))
    cards = (
        ((flavor.get(f"{kind}CardType") or "").strip(), _number(flavor.get(f"{kind}CardCount")))
        for kind in ("gpu", "fpga")
    )
    named = [plain._replace(accelerator_raw=name, accelerator_count=count) for name, count in cards if name or count]
    # Nothing says which field Baidu's own Kunlun chips are in, so the group's name counts as a sign too.
    accelerated = any(word in group.lower() for word in ("gpu", "fpga", "kunlun", "xpu"))
    return named or [plain._replace(accelerator_raw="" if accelerated else None)]


def _number(value: str | float | None) -> float | None:
    """Counts are numbers for virtual machines and text for bare metal."""
    return float(str(value or "").strip() or 0) or None


PROVIDER = Provider(
    name="baidu",
    api="BCC API v2",
    find_credentials=lambda settings: keys.source if (keys := _keys(settings)) else None,
    credentials_help="Set BCE_ACCESS_KEY_ID and BCE_SECRET_ACCESS_KEY.",
    collect=_collect,
    parse=_parse,
    sdk=("requests", "baidubce.auth.bce_v1_signer", "baidubce.auth.bce_credentials"),
)
