"""What a source is asked for, and what it hands over to be stored as a raw pull."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from compute_assets import clock
from compute_assets.catalogue import RawFile
from compute_assets.errors import ComputeAssetsError
from compute_assets.settings import Settings
from compute_assets.vocabulary import Failure, Status

# A run that was started before midnight may pull that day's APIs for this long.
_LATEST_PULL = timedelta(hours=1)
_STILL_NEW = timedelta(hours=6)


@dataclass(frozen=True)
class Request:
    provider: str
    day: date
    settings: Settings
    cache: Path
    started: datetime | None = None
    """When the run was started, if that is known. It may have been before midnight."""
    other_days: tuple[date, ...] = ()
    """Earlier days whose files an archive downloads together with this day's."""
    is_probe: bool = False
    """Whether the source is only being tried: once, briefly, and for as little as shows its layout."""

    def has_seen(self, moment: datetime) -> bool:
        """Whether what a source said at `moment` was said in this run, and recently enough not to ask again."""
        return self.started is not None and max(self.started, clock.now() - _STILL_NEW) < moment

    @property
    def is_today(self) -> bool:
        """Whether what an API says now can be taken for the day's."""
        started = self.started
        return self.day in (clock.today(), started and clock.now() - started <= _LATEST_PULL and started.date())


@dataclass(frozen=True)
class Fetched:
    """A pull's files by name. Parsing them again must need nothing else."""

    source_ref: str
    observed_at: datetime
    files: dict[str, RawFile]


class Unavailable(ComputeAssetsError):
    """A source has nothing for this day. The status and the message go into `coverage`."""

    def __init__(self, status: Status, detail: str, failure: Failure = "unreachable") -> None:
        super().__init__(detail)
        self.status: Status = status
        self.failure = failure if status == "failed" else None


@dataclass(frozen=True)
class Credit:
    """Whose data a pull is."""

    title: str
    url: str | None = None
    licence: str | None = None
    restated: bool = False
    """Whether an export always restates the source's own rows, as it does a price list's."""

    def terms(self, *, with_instances: bool) -> str | None:
        """The rows of `zone_instances` restate the source's own, so they are more than derived figures."""
        if self.url is None:
            return None
        derived = "" if with_instances or self.restated else ": only derived figures are given, and none of its files"
        return self.licence or f"no licence stated{derived}"
