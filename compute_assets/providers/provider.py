"""What a provider's module supplies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

from compute_assets.catalogue import Catalogue, Price
from compute_assets.collect.collector import Collector
from compute_assets.collect.faults import Fault
from compute_assets.collect.replies import Replies
from compute_assets.settings import Settings

NO_KEY_NEEDED = "none needed"


@dataclass(frozen=True, kw_only=True)
class Service:
    """What it takes to call something under the limits of a pull."""

    name: str
    """It also names the endpoint setting."""
    api: str = ""
    """The API's name and version, for `source_ref`."""
    collect: Callable[[Collector], object]
    """Make every call, through `collector.call`, `collector.pages` and `collector.each`. It may raise.

    `doctor` runs it too, on a collector that reads only first pages, and one region.
    """
    explain: Callable[[Exception], Fault | None] = lambda error: None
    """Put an SDK's exception into words. None leaves it to the HTTP status and the exception's own text."""
    sdk: tuple[str, ...] = ()
    """Modules that are imported before `collect` runs."""
    workers: int = 8
    """Regions that are read at once."""
    requests_per_second: float = 20
    """The most that are started, over all regions."""


@dataclass(frozen=True, kw_only=True)
class Provider(Service):
    find_credentials: Callable[[Settings], str | None]
    """Where the credentials are, by the names of variables or files, or None. No network, no SDK, no secret."""
    credentials_help: str
    """A sentence that says what to set."""
    parse: Callable[[Replies], Catalogue]
    """Read the stored replies, without the SDK. If it raises, the whole pull has failed."""
    notes: tuple[str, ...] = ()
    """Each text that `parse` may give as a catalogue's note. No other is published."""
    extra: str | None = None
    """The optional extra that installs its `sdk`."""


@dataclass(frozen=True, kw_only=True)
class PriceList(Service):
    parse: Callable[[Replies, str, date], Iterable[Price | None]]
    """The prices on a day, from one region's replies. An empty region stands for the replies that are of none."""
    cut: Callable[[str, bytes], bytes] = lambda call, reply: reply
    """What is stored of a call's reply. It is for a list that cannot be asked for accelerators alone."""
