"""Fetching a source's files, storing them and parsing them: the same for a catalogue, a part and the context.

A fault of one source becomes words in its pull, and never stops the others.
"""

from collections.abc import Callable, Mapping
from datetime import date
from typing import TypeVar

from compute_assets import clock
from compute_assets.catalogue import RawFile
from compute_assets.errors import ComputeAssetsError
from compute_assets.sources.archives.files import why_unreadable
from compute_assets.sources.fetched import Fetched, Unavailable
from compute_assets.store import pulls
from compute_assets.store.backend import Backend
from compute_assets.store.pulls import Pull
from compute_assets.vocabulary import SourceName

T = TypeVar("T")
Files = Mapping[str, RawFile]


def new_pull(provider: str, day: date, source: SourceName | None, part: str | None = None) -> Pull:
    return Pull(provider=provider, day=day, fetched_at=clock.now(), token=pulls.new_token(), source=source, part=part)


def attempt(store: Backend, pull: Pull, fetch: Callable[[], Fetched]) -> tuple[Pull, Files]:
    """Store what can be fetched. The pull, which is not saved yet, then names its files or says why it has none."""
    try:
        fetched = fetch()
    except Exception as error:
        return failed(pull, error), {}
    files = pulls.store_files(store, fetched.files)
    found = {"source_ref": fetched.source_ref, "observed_at": fetched.observed_at, "files": files}
    return pull.model_copy(update=found), fetched.files


def failed(pull: Pull, error: Exception) -> Pull:
    """An error that is not the source's, such as a wrong setting, is raised again."""
    if isinstance(error, Unavailable):
        return pull.model_copy(update={"status": error.status, "detail": str(error), "failure": error.failure})
    if isinstance(error, ComputeAssetsError | MemoryError):
        raise error
    # Only the kind is told: an unforeseen error's text has not been cleared of secrets.
    detail = f"The pull ended in an unexpected {type(error).__name__}."
    return pull.model_copy(update={"status": "failed", "detail": detail, "failure": "other"})


def parse(read: Callable[[], T], instead: Callable[[str], T]) -> T:
    """What `read` makes of a pull's files, or what `instead` makes of the reason. The files stay for a fixed parser."""
    try:
        return read()
    except MemoryError:
        raise
    except Exception as error:
        return instead(why_unreadable(error))
