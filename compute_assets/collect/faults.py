"""Why a call gave no usable reply, in the same words for every provider."""

from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum
from functools import reduce
from operator import getitem
from typing import Any

import orjson

from compute_assets import clock
from compute_assets.vocabulary import Failure


class Cause(StrEnum):
    THROTTLED = "throttled"
    TIMED_OUT = "timed out"
    UNREACHABLE = "no connection"
    SERVER_ERROR = "server error"
    MALFORMED = "malformed reply"
    REFUSED = "credentials refused"
    REJECTED = "request rejected"
    TOO_LARGE = "reply too large"
    ENDLESS = "paging does not end"
    FOREIGN_HOST = "sent to another host"
    OUT_OF_TIME = "out of time"


FAILURE_OF: dict[Cause | None, Failure] = {
    Cause.THROTTLED: "throttled",
    Cause.TIMED_OUT: "timed_out",
    Cause.OUT_OF_TIME: "timed_out",
    Cause.UNREACHABLE: "unreachable",
    Cause.SERVER_ERROR: "server_error",
    Cause.MALFORMED: "unreadable",
    Cause.REFUSED: "credentials_refused",
    Cause.REJECTED: "request_rejected",
    Cause.TOO_LARGE: "too_large",
    Cause.ENDLESS: "too_large",
    Cause.FOREIGN_HOST: "redirected",
}
_TRANSIENT = (Cause.THROTTLED, Cause.TIMED_OUT, Cause.UNREACHABLE, Cause.SERVER_ERROR, Cause.MALFORMED)


class Fault(Exception):
    """One request went wrong. The cause decides whether it is tried again."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(f"{cause} ({detail})")
        self.cause = cause
        self.retry_after = 0.0

    @property
    def is_transient(self) -> bool:
        return self.cause in _TRANSIENT


class NotObserved(Exception):
    """Something could not be seen, for good. The message goes into `coverage`."""

    def __init__(self, message: str | None, cause: Cause | None = None) -> None:
        super().__init__(message)
        self.cause = cause


def cause_of_status(status: int) -> Cause:
    if status == 429:
        return Cause.THROTTLED
    if status in (401, 403):
        return Cause.REFUSED
    if status >= 500:
        return Cause.SERVER_ERROR
    # An SDK that raises on a successful status could not read the body.
    return Cause.REJECTED if status >= 300 else Cause.MALFORMED


def seconds_to_wait(retry_after: str) -> float:
    """A Retry-After header holds seconds or a date. Anything else asks for no wait, and none is over a day."""
    seconds = 0.0
    with suppress(ValueError):
        seconds = float(retry_after)
    with suppress(ValueError, TypeError):
        seconds = (parsedate_to_datetime(retry_after) - clock.now()).total_seconds()
    return min(seconds, 24 * 3600) if seconds > 0 else 0


def http_fault(status: int, body: str, words: str = "", cause: Cause | None = None) -> Fault:
    """An error reply. `words` picks fields of a JSON body, as in `{error[message]}`. Any other body is quoted."""
    with suppress(orjson.JSONDecodeError, KeyError, TypeError):
        body = words.format_map(orjson.loads(body)) or body
    return Fault(cause or cause_of_status(status), f"HTTP {status}: {body[:2000]}")


def error_field(body: str, *path: str) -> Any:
    """A field of an error's JSON body, or None. Causes are told by such fields, since a message may quote anything."""
    with suppress(orjson.JSONDecodeError, KeyError, TypeError):
        return reduce(getitem, path, orjson.loads(body))
    return None


def reason(error: Exception) -> str:
    """What to tell the user about an error met while reading replies."""
    if isinstance(error, NotObserved | Fault):
        return str(error)
    if isinstance(error, KeyError):
        return f"{Cause.MALFORMED} (it lacks {error})"
    return f"{Cause.MALFORMED} ({type(error).__name__}: {error})"
