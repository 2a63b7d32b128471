"""`backfill` and `rebuild`: publishing many days, each as a run of its own."""

import logging
from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from compute_assets import clock
from compute_assets.cli import output
from compute_assets.cli.options import (
    FromOption,
    PullProviderOption,
    RefreshOption,
    RequireOption,
    SourceOption,
    ToOption,
    day_option,
)
from compute_assets.cli.summary import merged_warning_lines, undated
from compute_assets.errors import ComputeAssetsError, InputError, NoSnapshotError
from compute_assets.settings import Settings
from compute_assets.text import plural, some

if TYPE_CHECKING:
    from compute_assets.launch.days import DayResult
    from compute_assets.pipeline.checks import Finding

commands = typer.Typer()

Every = Literal["day", "week", "month"]


@commands.command()
def backfill(
    first: Annotated[date, day_option("--from", "The first day.")],
    last: Annotated[date, day_option("--to", "The last day.")],
    every: Annotated[Every, typer.Option(case_sensitive=False, help="The step, counted from --from.")] = "day",
    provider: PullProviderOption = None,
    refresh: RefreshOption = False,
    source: SourceOption = None,
    require: RequireOption = None,
) -> None:
    """Publish past days from the public archives."""
    started = clock.now()
    clock.check_range(first, last)
    clock.check_day(first)
    clock.check_day(last)
    from compute_assets.launch import days as runs
    from compute_assets.launch.launcher import Launcher
    from compute_assets.pipeline.backfill import days_between

    days = days_between(first, last, every)
    with Launcher(Settings.load(), started) as launcher:
        outcomes = _show(days, runs.backfill(launcher, days, provider or (), refresh, source, require or ()))
    if uncovered := outcomes.get(runs.NOT_COVERED):
        output.note(f"`compute-assets run --date {uncovered[0]}` gives the reasons for a day that is not covered.")
    if outcomes.keys() & {runs.FAILED, runs.UNMET} or list(outcomes) == [runs.NOT_COVERED]:
        raise typer.Exit(1)


@commands.command()
def rebuild(
    first: FromOption = None,
    last: ToOption = None,
    marts_only: Annotated[
        bool, typer.Option("--marts-only", help="Only restore marts.duckdb from the published files.")
    ] = False,
) -> None:
    """Repair stored days, and recompute them with the current seeds, offline."""
    clock.check_range(first, last)
    if marts_only and (first or last):
        raise InputError("--marts-only restores every published day. Drop --from and --to.")
    from compute_assets.launch import days as runs
    from compute_assets.launch.launcher import Launcher
    from compute_assets.pipeline.backfill import stored_days
    from compute_assets.pipeline.repair import repair_tables
    from compute_assets.store import manifests
    from compute_assets.store.core import open_store

    settings = Settings.load()
    if marts_only:
        return _restore_marts(settings)
    store = open_store(settings)
    days = stored_days(store, first, last)
    # A day that was withdrawn is not rebuilt, but its ids are still repaired.
    if not days and not any((first or day) <= day <= (last or day) for day in manifests.history(store)):
        where = " in that range" if first or last else ""
        raise NoSnapshotError(f"There is no stored day{where}. Run `compute-assets run` or `backfill` first.")
    with Launcher(settings) as launcher:
        damaged = repair_tables(store, first, last)
        outcomes = _show(days, runs.rebuild(launcher, days)) if days else {}
    if damaged:
        raise ComputeAssetsError("\n".join(["These files are still damaged:", *damaged]))
    if runs.FAILED in outcomes:
        raise typer.Exit(1)
    return None


def _restore_marts(settings: Settings) -> None:
    from compute_assets.defs.resources import marts_of
    from compute_assets.pipeline.repair import repair_editions
    from compute_assets.store import context, manifests
    from compute_assets.store.connection import NOTHING_PUBLISHED
    from compute_assets.store.core import MARTS, open_store

    store = open_store(settings)
    if not manifests.current_keys(store) and not context.manifest_keys(store):
        raise NoSnapshotError(f"Nothing has been published in {store.location}. {NOTHING_PUBLISHED}")
    output.note(f"Restoring {store.location}/{MARTS} ...")
    if problems := marts_of(store).update(from_scratch=True) + repair_editions(store):
        raise ComputeAssetsError("\n".join(["Restored, apart from what these files hold:", *problems]))
    output.note("Restored.")


def _show(days: Sequence[date], results: Iterator["DayResult"]) -> dict[str, list[date]]:
    """Print a line for each day as it ends. Each problem is told once. Returns the days by what became of them."""
    # With a line per day, each provider's own steps would be noise.
    log, said = logging.getLogger("compute_assets"), set[str]()
    log.setLevel(logging.INFO)

    def is_new(text: str) -> bool:
        problem = undated(text)
        new = problem not in said
        said.add(problem)
        return new

    for handler in log.handlers:
        handler.addFilter(lambda record: record.levelno < logging.WARNING or is_new(record.getMessage()))
    outcomes: dict[str, list[date]] = {}
    found: list[tuple[str, Finding]] = []
    output.note(f"{plural(len(days), 'day')}, {days[0]} to {days[-1]}")
    for number, (day, (what, detail, problems, findings)) in enumerate(zip(days, results, strict=True), 1):
        found += findings
        outcomes.setdefault(what, []).append(day)
        output.note(f"[{number}/{len(days)}] {day} {what}{f': {detail}' if detail else ''}", *filter(is_new, problems))
    totals = (f"{plural(len(on), 'day')} {what}: {some(on)}" for what, on in outcomes.items())
    output.note("", *merged_warning_lines(found), *totals)
    return outcomes
