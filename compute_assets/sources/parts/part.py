"""What a part says of itself."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from compute_assets.catalogue import Price, RawFile
from compute_assets.sources.archives.files import Malformed
from compute_assets.sources.fetched import Credit, Fetched, Request
from compute_assets.store.pulls import Pull
from compute_assets.text import plural, sentence
from compute_assets.transforms.quotes import is_whole, quotes_of
from compute_assets.vocabulary import SourceName


class Parsed(NamedTuple):
    rows: pl.DataFrame
    failures: Sequence[str] = ()
    """Why some rows are missing, if some are."""
    left_out: int = 0
    """How many single rows could not be read."""


def parsed_prices(prices: Iterable[Price | None]) -> Parsed:
    """The quotes of one file. Raises Malformed if it has rows, and none of them can be read."""
    stated = list(prices)
    whole = [price for price in stated if price and is_whole(price)]
    if stated and not whole:
        raise Malformed("has no row with a name, a price and a currency")
    return Parsed(quotes_of(whole), left_out=len(stated) - len(whole))


@dataclass(frozen=True, kw_only=True, eq=False)
class Part:
    name: str
    """Names its folder in the store, its asset `raw_<name>`, and the parameter by which a transform gets its rows."""
    title: str
    """What it is, in words that can begin a sentence."""
    providers: tuple[str, ...]
    adds_to: Callable[[Pull], bool] = lambda catalogue: True
    """Whether it adds anything to this pull of a provider's catalogue. If not, it is neither pulled nor read."""
    needs_catalogue: bool = True
    """False: it is pulled whatever became of its provider's catalogue, on any day that shows some provider's zones."""
    stands_in_for: str | None = None
    """A better part. This one is pulled only for a provider for which that one is off, or gave nothing."""
    source: SourceName
    is_on: Callable[[Request], bool]
    """Whether the settings and the day allow a pull. It uses no network."""
    fetch: Callable[[Request], Fetched]
    """Raises Unavailable."""
    is_final: Callable[[Pull], bool]
    """Whether asking again could add nothing to this pull, which may be a failed one."""
    columns: Mapping[str, type[pl.DataType]]
    """They include `region`, and `observed_at` if the files have dates of their own."""
    parse: Callable[[str, Mapping[str, RawFile]], Parsed]
    """From a provider's name and a pull's files to rows with `columns`. Raises Malformed."""
    credit: Callable[[str], Credit]
    """From a pull's `source_ref`."""

    def problem_in(self, parsed: Parsed) -> str | None:
        """Why rows are missing, if any are."""
        problems = []
        if parsed.failures:
            failed = plural(len(parsed.failures), "file" if self.source == "archive" else "request")
            problems.append(f"{failed} failed, such as {sentence(parsed.failures[0])}")
        if parsed.left_out:
            rows = plural(parsed.left_out, "row")
            problems.append(f"{rows} without a name, a price or a currency could not be read.")
        return " ".join(problems) or None
