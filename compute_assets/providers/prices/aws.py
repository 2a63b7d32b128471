"""AWS's prices, from the JSON files behind its pricing pages. AWS promises nothing about their layout."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any
from urllib.parse import quote

import orjson

from compute_assets.catalogue import Price, prices_in
from compute_assets.collect import plain_http
from compute_assets.collect.collector import Collector
from compute_assets.collect.replies import Record, Replies
from compute_assets.providers.provider import PriceList

_PAGES, _SPOT_HOST = "https://b0.p.awsstatic.com", "https://website.spot.ec2.aws.a2z.com"
_ON_DEMAND_FOLDER = "pricing/2.0/meteredUnitMaps/ec2/USD/current/ec2-ondemand-without-sec-sel"
_LOCATIONS, _ON_DEMAND, _SPOT = "locations", "on demand", "spot"
# These are listed as regions, but have no such file or are not counted.
_LEFT_OUT = ("us-gov-", "cn-", "eusc-")
# The families that are known to have none, so that a new one is kept.
_NO_ACCELERATOR = re.compile(r"(?:[acdhimrtxz]|hpc|i[ms]|mac)\d|mac-|u\d*i?n?h?-")


def _regions(locations: Record) -> dict[str, str]:
    """Each region's display name, by its id. An id with more than three parts is a local zone's."""
    codes = {place["code"]: name for name, place in locations.items() if place["type"] == "AWS Region"}
    return {code: name for code, name in codes.items() if code.count("-") == 2 and not code.startswith(_LEFT_OUT)}


def _collect(collector: Collector) -> None:
    def read(call: str, host: str, path: str, expect: str | None = None, region: str = "") -> Any:
        url = f"{collector.endpoint or host}/{path}"
        return collector.call(call, lambda: plain_http.get(collector, url), expect=expect, region=region)

    def read_region(region: str) -> None:
        read(
            _ON_DEMAND, _PAGES, f"{_ON_DEMAND_FOLDER}/{quote(names[region], safe='()')}/Linux/index.json", None, region
        )

    spot = collector.start(lambda: read(_SPOT, _SPOT_HOST, "spot.json", "config.regions"))
    try:
        names = _regions(read(_LOCATIONS, _PAGES, "locations/1.0/aws/current/locations.json"))
        collector.each(names, read_region)
    finally:
        spot.exception()  # Waits for it. A failure is on record.


def _cut(call: str, reply: bytes) -> bytes:
    """Without the types that have no accelerator, and without the date of publication, which is new every few days.

    A region's file is then stored again only when an accelerator's row changes. One of another layout is kept whole.
    """
    try:
        document = orjson.loads(reply)
        if call == _ON_DEMAND:
            document["manifest"] = {"currencyCode": document["manifest"]["currencyCode"]}
            for place, rows in document["regions"].items():
                document["regions"][place] = {key: row for key, row in rows.items() if _is_kept(row, "Instance Type")}
        elif call == _SPOT:
            for family in (family for place in document["config"]["regions"] for family in place["instanceTypes"]):
                family["sizes"] = [size for size in family["sizes"] if _is_kept(size, "size")]
    except (AttributeError, LookupError, TypeError, ValueError):
        return reply
    return orjson.dumps(document, option=orjson.OPT_SORT_KEYS)


def _is_kept(row: Record, name: str) -> bool:
    return not _NO_ACCELERATOR.match(str(row.get(name)))


def _parse(replies: Replies, region: str, day: date) -> Iterator[Price | None]:
    if not region:
        return prices_in(replies.items(_SPOT, "config.regions"), _spot_prices)
    reply = replies.one(_ON_DEMAND, region)
    [rows] = reply["regions"].values()
    currency = reply["manifest"]["currencyCode"]
    return prices_in(
        rows.values(), lambda row: [Price(row["price"], currency, region=region, instance_type=row["Instance Type"])]
    )


def _spot_prices(place: Record) -> Iterator[Price | None]:
    def of_size(size: Record) -> Iterator[Price]:
        for column in size["valueColumns"]:
            if column["name"] == "linux":
                yield Price(column["prices"]["USD"], "USD", "spot", place["region"], instance_type=size["size"])

    return prices_in((size for family in place["instanceTypes"] for size in family["sizes"]), of_size)


PROVIDER = PriceList(
    name="aws",
    api="EC2 pricing pages",
    collect=_collect,
    parse=_parse,
    cut=_cut,
    sdk=plain_http.SDK,
    workers=16,
    requests_per_second=50,
)
