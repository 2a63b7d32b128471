"""What a long history costs. Its days are copies of one real day of AWS, Google and Azure, with prices."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.measuring import Cost, Figure, command, medians, python, ratio
from compute_assets_tests.support.stores import MAY, real_settings

QUESTIONS = ("shares", "zones", "rank", "country Poland", "prices H100", "trend")


def _stores(folder: Path, lengths: Sequence[int]) -> list[Path]:
    for days in lengths:
        command(folder / str(days), "run", "--date", MAY, **real_settings())
        python("-m", "benchmarks.stores", "history", days, COMPUTE_ASSETS_STORE=folder / str(days))
    return [folder / str(days) for days in lengths]


def _reading(text: str, stores: Sequence[Path], repeats: int) -> list[Cost]:
    cases = {f"{text}, {store.name}": partial(command, store, *text.split()) for store in stores}
    return list(medians(repeats, cases).values())


def long_history(folder: Path, repeats: int) -> Iterator[Figure]:
    stores = _stores(folder, (3650, 365))
    for text in QUESTIONS:
        yield ratio(f"3,650 days stored over 365: `{text}`", *_reading(text, stores, repeats), 1.5)

    def next_day(store: Path, later: Iterator[int]) -> Cost:
        return command(store, "run", "--date", date.fromisoformat(MAY) + timedelta(next(later)), **real_settings())

    cases = {f"run, {store.name}": partial(next_day, store, count(1)) for store in stores}
    yield ratio("3,650 days stored over 365: publishing a day", *medians(repeats, cases).values(), 2)


def long_site(folder: Path, repeats: int) -> Iterator[Figure]:
    yield ratio("420 snapshots over 42: `site`", *_reading("site", _stores(folder, (420, 42)), repeats), 3)
