"""Oracle's price list. It prices a chip-hour by part number, with the host, and alike in every commercial region."""

from collections.abc import Iterator
from datetime import date

from compute_assets.catalogue import Price, prices_in
from compute_assets.collect import plain_http
from compute_assets.collect.collector import Collector
from compute_assets.collect.replies import Record, Replies
from compute_assets.providers.provider import PriceList

_HOST, _CALL = "https://apexapps.oracle.com", "products"


def _collect(collector: Collector) -> None:
    url = f"{collector.endpoint or _HOST}/pls/apex/cetools/api/v1/products/?currencyCode=USD"
    collector.call(_CALL, lambda: plain_http.get(collector, url), expect="items")


def _parse(replies: Replies, region: str, day: date) -> Iterator[Price | None]:
    return prices_in(replies.items(_CALL, "items"), _prices)


def _prices(item: Record) -> Iterator[Price]:
    """Cloud@Customer is hardware in a customer's own building, and in no region."""
    is_gpu = item.get("metricName") == "GPU Per Hour" and item.get("serviceCategory") != "Compute Cloud@Customer"
    for local in item["currencyCodeLocalizations"] if is_gpu else ():
        for price in local["prices"]:
            if price["model"] == "PAY_AS_YOU_GO":
                yield Price(price["value"], local["currencyCode"], part_number=item["partNumber"])


PROVIDER = PriceList(name="oracle", api="Oracle Cloud price list", collect=_collect, parse=_parse, sdk=plain_http.SDK)
