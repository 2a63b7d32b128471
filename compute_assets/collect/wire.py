"""Limits that hold under every SDK.

No SDK bounds the size of a reply or the time that it may drip for, most follow redirects with the credentials, and
several log headers. All of them end in `http.client` and `logging`, so the limits are set there, once, and only in the
child process that makes a provider's calls.
"""

import http.client
import io
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn
from urllib.parse import urlsplit
from urllib.request import getproxies

from compute_assets import certificates
from compute_assets.collect.faults import Cause, Fault, seconds_to_wait

_thread = threading.local()
_begin = http.client.HTTPResponse.begin


@dataclass
class Watch:
    """The limits on one request, and what was seen of its reply."""

    seconds: float
    max_bytes: float
    started: float
    status: int | None = None
    retry_after: float = 0
    fault: Fault | None = None
    """Kept here because SDKs wrap or swallow what is raised beneath them."""

    def stop(self, cause: Cause, detail: str) -> NoReturn:
        self.fault = Fault(cause, detail)
        raise ConnectionAbortedError(detail)

    def check_size(self, size: int) -> None:
        if size > self.max_bytes:
            self.stop(Cause.TOO_LARGE, f"over {self.max_bytes / 1e6:g} MB, see COMPUTE_ASSETS_MAX_REPLY_MB")

    def time_out(self) -> NoReturn:
        self.stop(Cause.TIMED_OUT, f"no whole reply in {self.seconds:g} s")


@contextmanager
def watching(seconds: float, max_bytes: float) -> Iterator[Watch]:
    """Hold every HTTP reply that this thread begins to read to the limits, to its last byte."""
    _thread.watch = watch = Watch(seconds, max_bytes, time.monotonic())
    try:
        yield watch
    finally:
        _thread.watch = None


def patch_process(endpoint: str | None, ca_bundle: str | None) -> None:
    """Change this process for good, so that `watching` works and no credentials go astray."""
    http.client.HTTPResponse.begin = _watched_begin  # type: ignore[method-assign, assignment]
    logging.disable()
    os.environ["NETRC"] = os.devnull  # `requests` would replace the Authorization header with what ~/.netrc holds.
    if ca_bundle:
        os.environ.update(dict.fromkeys(certificates.VARIABLES, ca_bundle))
    url = urlsplit(endpoint or "")
    if url.scheme == "http":
        # It is on loopback, and a proxy would read the credentials. Some SDKs look for an IPv6 address in its brackets.
        exempt = getproxies().get("no", "")
        hosts = exempt if exempt == "*" else ",".join(filter(None, [exempt, url.hostname, url.netloc]))
        # Alibaba's SDK ignores NO_PROXY.
        os.environ.update(no_proxy=hosts, NO_PROXY=hosts, http_proxy="", HTTP_PROXY="")


class _Meter(io.RawIOBase):
    def __init__(self, stream: io.BufferedReader, watch: Watch) -> None:
        self._stream, self._watch, self._size = stream, watch, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto1(buffer)
        except TimeoutError:
            self._watch.time_out()
        self._size += count
        self._watch.check_size(self._size)
        if time.monotonic() - self._watch.started > self._watch.seconds:
            self._watch.time_out()
        return count

    def fileno(self) -> int:
        return self._stream.fileno()

    def close(self) -> None:
        self._stream.close()
        super().close()


def _watched_begin(response: http.client.HTTPResponse) -> None:
    watch: Watch | None = getattr(_thread, "watch", None)
    if watch is None:
        return _begin(response)
    watch.status = None
    response.fp = io.BufferedReader(_Meter(response.fp, watch), 1 << 16)
    _begin(response)
    watch.status = response.status
    # Azure has headers of its own, such as x-ms-ratelimit-retailprices-retry-after.
    waits = (value for name, value in response.getheaders() if name.lower().endswith("retry-after"))
    watch.retry_after = max(map(seconds_to_wait, waits), default=0)
    if 300 <= response.status < 400:
        watch.stop(Cause.FOREIGN_HOST, f"HTTP {response.status}: redirects are not followed")
    return watch.check_size(response.length or 0)
