"""The cost of making days, on SYNTHETIC pulls."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from pathlib import Path

from benchmarks.measuring import Cost, Figure, command, medians, on_a_copy, python, ratio

DAY = date(2026, 12, 7)
OFFERINGS = 300_000
# With archives off, this keeps the stored pull and runs every asset of the day.
RUN = ("run", "--date", DAY, "--provider", "aws")


def raw_store(path: Path, offerings: int = OFFERINGS, days: int = 1) -> Path:
    python("-m", "benchmarks.stores", "raw", offerings, days, COMPUTE_ASSETS_STORE=path)
    return path


def baseline(name: str) -> Callable[[Path], Cost]:
    return lambda store: python("-m", f"benchmarks.baselines.{name}", COMPUTE_ASSETS_STORE=store, DAY=DAY)


def publish(store: Path) -> Cost:
    return command(store, *RUN)


def one_day(folder: Path, repeats: int) -> Iterator[Figure]:
    store, large = raw_store(folder / "day"), raw_store(folder / "large", 10 * OFFERINGS)
    cases = {"ours": publish, "default executor": baseline("default_executor"), "bare": baseline("bare_polars")}
    timed = {name: on_a_copy(store, case) for name, case in cases.items()} | {"10x": on_a_copy(large, publish)}
    costs = medians(repeats, timed)
    ours, tenfold = costs["ours"], costs["10x"]
    publish(store)
    if command(store, "shares", "--format", "csv").output.count("\n") - 1 != int(costs["bare"].output):
        raise SystemExit("The bare script's country_shares differs from the product's.")
    yield ratio("One day: Dagster's default executor over ours", costs["default executor"], ours, None)
    yield ratio("One day: ours over a bare Polars script", ours, costs["bare"], 5)
    yield Figure("One day: peak memory", ours.megabytes, " MB", 1000, "")
    yield ratio("Ten times the offerings: time", tenfold, ours, 12)
    behind = f"{tenfold.megabytes:.0f} MB / {ours.megabytes:.0f} MB"
    yield Figure("Ten times the offerings: memory", tenfold.megabytes / ours.megabytes, "x", 12, behind)


def rebuild(folder: Path, days: int) -> Iterator[Figure]:
    """Each side runs once: its days are the repeats."""
    year, tenth = raw_store(folder / "year", days=days), raw_store(folder / "tenth", days=days // 10)
    ours = partial(on_a_copy, work=lambda store: command(store, "rebuild"))
    costs = medians(1, {"ours": ours(year), "without": on_a_copy(year, baseline("no_dagster")), "tenth": ours(tenth)})
    yield ratio(f"Rebuilding {days} days: ours over the same work without Dagster", costs["ours"], costs["without"], 2)
    many, few = costs["ours"].megabytes, costs["tenth"].megabytes
    yield Figure(
        f"Rebuilding: memory for {days} days over {days // 10}", many / few, "x", 1.1, f"{many:.0f} MB / {few:.0f} MB"
    )
