"""Making one provider's calls: paging, pacing, retries, time limits, and the record of what came back."""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from functools import partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import orjson
import tenacity

from compute_assets.certificates import ca_bundle
from compute_assets.collect import wire
from compute_assets.collect.faults import Cause, Fault, NotObserved, cause_of_status, reason
from compute_assets.collect.limits import Limits
from compute_assets.collect.redaction import Redactor
from compute_assets.collect.replies import Exchange, list_at, write_replies
from compute_assets.settings import Settings

T = TypeVar("T")

_LONGEST_WAIT = 60
_REPLIES_PER_LISTING = 4
_REGIONS_PROBED = 3


class Page(NamedTuple):
    """A reply whose next token travels outside its body."""

    body: bytes
    token: str | None


class Collector:
    """What a provider's `collect` works with. Every method may be called from any of the pull's threads."""

    def __init__(
        self,
        settings: Settings,
        provider: str,
        limits: Limits,
        workers: int,
        requests_per_second: float,
        explain: Callable[[Exception], Fault | None],
        *,
        probing: bool = False,
    ) -> None:
        self.settings = settings
        self.probing = probing
        """Whether the calls are only being tried, for `doctor`: each to its first page, and in one region."""
        self.ca_bundle = ca_bundle(settings.env)
        """Give this to an SDK that does not read REQUESTS_CA_BUNDLE."""
        self.endpoint = settings.endpoint(provider)
        """The base URL that replaces all of the provider's hosts, if one is set."""
        self.timeout = limits.request_timeout
        """Give this to the SDK for connecting and for reading."""
        self._limits, self._workers, self._interval = limits, workers, 1 / requests_per_second
        self._providers_words, self._redactor = explain, Redactor()
        self.hide = self._redactor.hide
        self._exchanges: dict[tuple[str, str], Exchange] = {}
        self._messages: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._over, self._lock = threading.Event(), threading.Lock()
        self._next_start, self._deadline = 0.0, time.monotonic() + limits.pull_timeout
        self._late = Fault(Cause.OUT_OF_TIME, f"{limits.pull_timeout:g} s have passed, see COMPUTE_ASSETS_PULL_TIMEOUT")

    def call(self, name: str, request: Callable[[], bytes], *, expect: str | None, region: str = "") -> Any:
        """Make a call that is not paged, record its JSON body and return it decoded. See `pages`."""
        return next(self.pages(name, lambda _: request(), expect=expect, region=region))

    def pages(
        self,
        name: str,
        request: Callable[[str | None], bytes | Page],
        *,
        expect: str | None,
        next_token: Callable[[Any], str | None] = lambda page: None,
        region: str = "",
    ) -> Iterator[Any]:
        """Make a call to its last page, record the JSON bodies and return them decoded, or raise NotObserved.

        `request` takes the page's token, None at first. `expect` is the dotted key of the list that each page must
        hold: empty if the page is itself a list, None if it may rightly lack one. `name` is unique in its region.
        """
        exchange = self._exchanges[region, name] = self._unfinished(f"{name}: ")
        token: str | None = None
        tokens: set[str] = set()

        def read_page() -> Page:
            reply = request(token)
            body = reply.body if isinstance(reply, Page) else reply
            document = _decode(body, expect)
            return reply if isinstance(reply, Page) else Page(body, next_token(document))

        try:
            while True:
                body, token = self.attempt(read_page)
                exchange.pages.append(body)
                if not token or self.probing:
                    exchange.failure = None
                    return map(orjson.loads, exchange.pages)
                self._check_paging(exchange, token in tokens)
                tokens.add(token)
        except Fault as fault:
            page = f", page {len(exchange.pages) + 1}" if exchange.pages else ""
            exchange.failure, exchange.cause = f"{name}{page}: {fault}", fault.cause
            raise NotObserved(exchange.failure, fault.cause) from None

    def download(self, name: str, request: Callable[[], bytes]) -> None:
        """Make a call whose reply is a file of any kind, and record it, or raise NotObserved."""
        exchange = self._exchanges["", name] = self._unfinished(f"{name}: ")
        try:
            exchange.pages.append(self.attempt(lambda: Page(request(), None)).body)
            exchange.failure = None
        except Fault as fault:
            exchange.failure, exchange.cause = f"{name}: {fault}", fault.cause
            raise NotObserved(exchange.failure, fault.cause) from None

    def remember(self, name: str, fact: object) -> None:
        """Record something that the parser needs and no reply says, as if it were the reply to a call."""
        self._exchanges["", name] = Exchange([orjson.dumps(fact)])

    def attempt(self, request: Callable[[], T]) -> T:
        """Make a request under the limits and with retries, but record nothing: for fetching a token. Raises Fault."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: isinstance(error, Fault) and error.is_transient),
            stop=self._has_tried_enough,
            wait=self._pause,
            sleep=self._sleep,
            reraise=True,
        )
        result: T = retrying(self._send, request)
        return result

    def each(self, regions: Iterable[str], work: Callable[[str], object]) -> None:
        """Do `work` for each region, several at once. A region whose work raises fails alone."""
        names = list(dict.fromkeys(regions))
        if self.probing:
            self._probe_regions(names[:_REGIONS_PROBED], work)
            return
        self._exchanges.update({(region, ""): self._unfinished() for region in names})
        with ThreadPoolExecutor(self._workers) as pool:
            turns = [pool.submit(self._record_stop, region, partial(work, region)) for region in names]
            for done, _ in enumerate(as_completed(turns), 1):
                if done * 4 // len(names) > (done - 1) * 4 // len(names):
                    self._messages.put(f"{done} of {len(names)} regions asked")

    def start(self, work: Callable[[], T]) -> Future[T]:
        """Run `work` alongside. The child process does not wait for it at the end."""
        return ThreadPoolExecutor(1).submit(work)

    def trusted_url(self, url: str, *domains: str) -> str:
        """A URL from a reply, if it lies at the endpoint or, when none is set, in one of the provider's domains."""
        parts = urlsplit(url)
        host = parts.hostname or ""
        if self.endpoint:
            trusted = parts[:2] == urlsplit(self.endpoint)[:2]
        else:
            trusted = is_in(url, *domains) and parts.scheme == "https" and parts.netloc.lower() in (host, f"{host}:443")
        if not trusted or "\\" in parts.netloc:
            raise Fault(Cause.FOREIGN_HOST, f"a reply links to {parts.scheme}://{host}, which gets no credentials")
        return url

    def run(self, work: Callable[["Collector"], object], progress: Callable[[str], None]) -> bytes:
        """Do the work until it ends or time is up, and return the raw file. `progress` is called on this thread."""
        self.start(lambda: self._record_stop("", partial(work, self))).add_done_callback(
            lambda _: self._messages.put(None)
        )
        try:
            while (message := self._messages.get(timeout=max(0, self._deadline - time.monotonic()))) is not None:
                progress(self._redactor.message(message))
        except queue.Empty:
            self._exchanges["", ""] = self._unfinished()
        finally:
            self._over.set()
        # Late threads may still write. The failure is read first, so that a listing is never taken as whole too early.
        ended = {
            key: Exchange(failure=now.failure, cause=now.cause, pages=now.pages[:])
            for key, now in self._exchanges.copy().items()
        }
        return write_replies(ended, self._redactor)

    def _unfinished(self, opening: str = "") -> Exchange:
        """What stays on record if time runs out first."""
        return Exchange(failure=f"{opening}{self._late}", cause=self._late.cause)

    def _probe_regions(self, regions: list[str], work: Callable[[str], object]) -> None:
        """One region that is down says nothing about the credentials, so the next is tried. Only the last is kept."""
        for region in regions:
            self._record_stop(region, partial(work, region))
            own = {key: exchange for key, exchange in self._exchanges.copy().items() if key[0] == region}
            if region == regions[-1] or not any(exchange.failure for exchange in own.values()):
                return
            for key in own:
                del self._exchanges[key]

    def _record_stop(self, region: str, work: Callable[[], object]) -> None:
        try:
            work()
            self._exchanges.pop((region, ""), None)
        except Exception as error:
            ours = isinstance(error, NotObserved | Fault | KeyError)
            known = error if ours else self._in_providers_words(error)
            cause = known.cause if isinstance(known, NotObserved | Fault) else None
            self._exchanges[region, ""] = Exchange(failure=reason(known) if known else _words(error), cause=cause)

    def _send(self, request: Callable[[], T]) -> T:
        with self._lock:
            turn = max(self._next_start, time.monotonic())
            self._next_start = turn + self._interval
        self._sleep(turn - time.monotonic())
        with wire.watching(self.timeout, self._limits.max_reply_bytes) as watch:
            try:
                result = request()
                if isinstance(result, Page):
                    watch.check_size(len(result.body))  # It may have been compressed on the wire.
            except Exception as error:
                fault = watch.fault or (error if isinstance(error, Fault) else self._explain(error, watch))
                fault.retry_after = watch.retry_after
                raise fault from None
        return result

    def _in_providers_words(self, error: Exception) -> Fault | None:
        try:
            return self._providers_words(error)
        except Exception:  # It imports the SDK, which may be the very thing that failed.
            return None

    def _explain(self, error: Exception, watch: wire.Watch) -> Fault:
        if fault := self._in_providers_words(error):
            return fault
        if watch.status is not None:
            return Fault(cause_of_status(watch.status), f"HTTP {watch.status}, {_words(error)}")
        root: BaseException = error
        while (deeper := root.__cause__ or root.__context__) and not isinstance(root, ConnectionError | TimeoutError):
            root = deeper
        return Fault(Cause.TIMED_OUT if isinstance(root, TimeoutError) else Cause.UNREACHABLE, _words(root))

    def _check_paging(self, exchange: Exchange, repeated: bool) -> None:
        if repeated:
            raise Fault(Cause.ENDLESS, "a page token came twice")
        if len(exchange.pages) >= self._limits.max_pages:
            del exchange.pages[1:]
            raise Fault(Cause.ENDLESS, f"over {self._limits.max_pages:g} pages, see COMPUTE_ASSETS_MAX_PAGES")
        if sum(map(len, exchange.pages)) > _REPLIES_PER_LISTING * self._limits.max_reply_bytes:
            del exchange.pages[1:]
            most = _REPLIES_PER_LISTING * self._limits.max_reply_mb
            raise Fault(Cause.TOO_LARGE, f"the pages exceed {most:g} MB, see COMPUTE_ASSETS_MAX_REPLY_MB")

    def _has_tried_enough(self, state: tenacity.RetryCallState) -> bool:
        """A server that asks for a longer wait than the pull has left is not asked early."""
        fault = _fault_of(state)
        tries = self._limits.attempts * (2 if fault.cause is Cause.THROTTLED and not self.probing else 1)
        return state.attempt_number >= tries or fault.retry_after > max(0, self._deadline - time.monotonic())

    def _pause(self, state: tenacity.RetryCallState) -> float:
        backoff = self._limits.backoff
        growing = tenacity.wait_exponential(backoff, max=_LONGEST_WAIT) + tenacity.wait_random(0, backoff)
        return max(min(growing(state), _LONGEST_WAIT), _fault_of(state).retry_after)

    def _sleep(self, seconds: float) -> None:
        if self._over.wait(max(0, seconds)):
            raise self._late


def is_in(url: str, *domains: str) -> bool:
    return any(f".{urlsplit(url).hostname}".endswith(f".{domain}") for domain in domains)


def _fault_of(state: tenacity.RetryCallState) -> Fault:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, Fault)
    return fault


def _words(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _decode(body: bytes, expect: str | None) -> Any:
    try:
        document = orjson.loads(body)
        if expect is not None:
            list_at(document, expect)
    except orjson.JSONDecodeError:
        what = "a web page, perhaps a proxy's" if body.lstrip().startswith(b"<") else "not JSON, or cut short"
        raise Fault(Cause.MALFORMED, what) from None
    except KeyError as error:
        raise Fault(Cause.MALFORMED, f"it lacks {error}") from None
    return document
