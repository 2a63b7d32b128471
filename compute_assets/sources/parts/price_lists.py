"""The providers' own price lists as parts. They are pulled as an API is, under the same settings and limits."""

from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module

import polars as pl

from compute_assets.catalogue import RawFile
from compute_assets.collect.faults import reason
from compute_assets.collect.replies import Replies, split_by_region
from compute_assets.providers.provider import PriceList
from compute_assets.sources import api
from compute_assets.sources.archives.files import Malformed
from compute_assets.sources.fetched import Credit, Fetched, Request, Unavailable
from compute_assets.sources.parts.part import Parsed, Part, parsed_prices
from compute_assets.transforms.quotes import QUOTE_COLUMNS, quotes_of

_WHOLE = "all regions"


def _part(provider: str, title: str, url: str) -> Part:
    module = f"prices.{provider}"
    price_list: PriceList = import_module(f"compute_assets.providers.{module}").PROVIDER

    @lru_cache(maxsize=128)
    def read(name: str, file: RawFile) -> Parsed:
        """One region's replies. If any of them cannot be read, it has no prices."""
        replies, region = Replies(file.content), "" if name == _WHOLE else name
        failures = list(dict.fromkeys(replies.failures()))
        try:
            return parsed_prices(price_list.parse(replies, region, file.observed_at.date()))._replace(failures=failures)
        except Exception as error:
            why = f"its reply {error}" if isinstance(error, Malformed) else reason(error)
            return Parsed(quotes_of([]), failures or [f"{name}: {why}"])

    def parse(provider: str, files: Mapping[str, RawFile]) -> Parsed:
        frames, failures, left_out = zip(*(read(name, file) for name, file in sorted(files.items())), strict=True)
        return Parsed(pl.concat(frames), [failure for found in failures for failure in found], sum(left_out))

    def fetch(request: Request) -> Fetched:
        """Each region gets a file, so that one whose prices have not changed is stored once."""
        source_ref, raw = api.call(module, request.settings, probe=request.is_probe)
        files = {
            region or _WHOLE: RawFile(content, raw.observed_at)
            for region, content in split_by_region(raw.content, price_list.cut).items()
        }
        rows, failures, _ = parse(provider, files)
        failure = api.failure_in(Replies(raw.content))
        if failure and (rows.is_empty() or request.is_probe):
            raise failure
        if rows.is_empty():
            raise Unavailable("failed", f"{failures[0]}." if failures else "It lists no price.", "unreadable")
        return Fetched(source_ref, raw.observed_at, files)

    def credit(source_ref: str) -> Credit:
        host = api.proxy_in(source_ref)
        return Credit(f"{title}, via {host} and not straight from the provider" if host else title, url, restated=True)

    return Part(
        name=f"{provider}_prices",
        title=title,
        providers=(provider,),
        source="api",
        is_on=lambda request: request.settings.prices and request.is_today,
        fetch=fetch,
        is_final=lambda pull: pull.complete,
        columns=QUOTE_COLUMNS,
        parse=parse,
        credit=credit,
    )


PARTS = (
    _part("aws", "AWS's price list", "https://aws.amazon.com/ec2/pricing/"),
    _part("azure", "Azure's price list", "https://prices.azure.com/api/retail/prices"),
    _part("oracle", "Oracle's price list", "https://www.oracle.com/cloud/price-list/"),
)
