"""The raw file of an API pull, and reading it back.

The file is a stream of JSON values, so `jq` reads it. The first line is `{"format": 1}`. Then, sorted by region and
call, each reply is a line `{"region", "call", "bytes"}` followed by that many bytes and a line break, and each failure
is a line `{"region", "call", "failure"}`, with its `"cause"` if that is known. An empty region means the whole
provider. An empty call means that the region's work, or the whole pull, stopped.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any

import orjson

from compute_assets.catalogue import Catalogue, Region
from compute_assets.collect.faults import Cause, Fault, NotObserved, reason
from compute_assets.collect.redaction import Redactor
from compute_assets.errors import StoreError

Record = dict[str, Any]

FILE_NAME = "replies.json"
_FORMAT = 1


@dataclass
class Exchange:
    """What one call gave: its pages, and why they are not all, if they are not."""

    pages: list[bytes | memoryview] = field(default_factory=list)
    failure: str | None = None
    cause: Cause | None = None


def write_replies(exchanges: Mapping[tuple[str, str], Exchange], redactor: Redactor | None) -> bytes:
    """Only what has been through a redactor before may go without one."""
    reply, message = (redactor.reply, redactor.message) if redactor else (bytes, str)
    file = BytesIO()
    file.write(_line({"format": _FORMAT}))
    for (region, call), exchange in sorted(exchanges.items()):
        key = {"region": region, "call": reply(call.encode()).decode()}
        for page in exchange.pages:
            body = reply(bytes(page))
            file.writelines((_line(key | {"bytes": len(body)}), body, b"\n"))
        if exchange.failure:
            cause = {"cause": exchange.cause.name} if exchange.cause else {}
            file.write(_line(key | {"failure": message(exchange.failure)} | cause))
    return file.getvalue()


def split_by_region(content: bytes, cut: Callable[[str, bytes], bytes]) -> dict[str, bytes]:
    """One raw file for each region that a raw file has. From a call's name and a reply, `cut` gives what to keep."""
    regions: dict[str, dict[tuple[str, str], Exchange]] = {}
    for (region, call), exchange in Replies(content)._exchanges.items():
        kept = replace(exchange, pages=[cut(call, bytes(page)) for page in exchange.pages])
        regions.setdefault(region, {})[region, call] = kept
    return {region: write_replies(exchanges, None) for region, exchanges in regions.items()}


def _line(header: Mapping[str, object]) -> bytes:
    return orjson.dumps(header, option=orjson.OPT_APPEND_NEWLINE)


class Replies:
    """A stored pull. Replies are decoded one at a time, when they are asked for."""

    def __init__(self, content: bytes) -> None:
        self._exchanges: dict[tuple[str, str], Exchange] = {}
        view, start = memoryview(content), content.find(b"\n") + 1
        if content[:start] != _line({"format": _FORMAT}):
            raise StoreError("A raw pull is in a layout that this version does not know. Upgrade compute-assets.")
        while start < len(content):
            end = content.index(b"\n", start) + 1
            header = orjson.loads(view[start:end])
            exchange = self._exchanges.setdefault((header["region"], header["call"]), Exchange())
            if "failure" in header:
                exchange.failure, start = header["failure"], end
                exchange.cause = Cause.__members__.get(header.get("cause"))
            else:
                exchange.pages.append(view[end : end + header["bytes"]])
                start = end + header["bytes"] + 1

    def pages(self, call: str, region: str = "") -> Iterator[Any]:
        """Every page of a call. Raises NotObserved, before the first page, unless the call ran to its end."""
        return map(orjson.loads, self._bodies(call, region))

    def file(self, call: str) -> bytes:
        """The reply to a download."""
        return bytes(self._bodies(call, "")[0])

    def _bodies(self, call: str, region: str) -> list[bytes | memoryview]:
        exchange = self._exchanges.get((region, call))
        if exchange is None:
            self.check_finished(region)
            self.check_finished()
            raise NotObserved(f"{call} was not called")
        if exchange.failure:
            raise NotObserved(exchange.failure)
        return exchange.pages

    def one(self, call: str, region: str = "") -> Any:
        """The reply to a call that is not paged."""
        return next(self.pages(call, region))

    def items(self, call: str, key: str, region: str = "") -> Iterator[Any]:
        """The entries of the list at a dotted `key`, over all pages."""
        return (item for page in self.pages(call, region) for item in list_at(page, key))

    def check_finished(self, region: str = "") -> None:
        """Raise NotObserved if a region's work, or the pull as a whole, stopped early."""
        if stop := self._exchanges.get((region, "")):
            raise NotObserved(stop.failure)

    def failures(self) -> list[str]:
        """Why calls failed or work stopped, each after its region. The whole provider's come first."""
        failed = ((region, exchange.failure) for (region, _), exchange in self._exchanges.items() if exchange.failure)
        return [f"{region}: {failure}" if region else failure for region, failure in failed]

    def stopped_by(self) -> Cause | None:
        """Why the pull as a whole stopped early, if a fault is why."""
        return self._exchanges.get(("", ""), Exchange()).cause

    def first_cause(self) -> Cause | None:
        """That of the first of `failures`."""
        return next((exchange.cause for exchange in self._exchanges.values() if exchange.failure), None)

    def cause_in(self, region: str) -> Cause | None:
        """That of a region's first failure, or one of its zones'; or else of a call that is for all regions."""
        causes = [(place, exchange.cause) for (place, _), exchange in self._exchanges.items() if exchange.cause]
        own = [cause for place, cause in causes if f"{place}-".startswith(f"{region}-")]
        return next(iter(own or [cause for place, cause in causes if not place]), None)

    def calls(self, region: str = "") -> list[str]:
        """The calls that were begun for a region."""
        return [call for place, call in self._exchanges if place == region and call]


def list_at(document: Any, key: str) -> list[Any]:
    """The list at a dotted key; the document itself for an empty key. A missing list is never an empty one."""
    for part in key.split(".") if key else ():
        document = document.get(part) if isinstance(document, dict) else None
    if not isinstance(document, list):
        raise KeyError(key or "a list")
    return document


@contextmanager
def reading_region(catalogue: Catalogue, region: Region) -> Iterator[None]:
    """Add a region. If the block raises, that region alone is failed, and its zones so far are not observed."""
    catalogue.add_region(region)
    try:
        yield
    except Exception as error:
        catalogue.add_region(replace(catalogue.regions[region.region], status="failed", detail=reason(error)))
        if not isinstance(error, NotObserved | Fault):
            catalogue.failure_kinds[region.region] = "unreadable"
