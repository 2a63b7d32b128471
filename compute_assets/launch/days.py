"""Publishing many days, each as a run of its own unless it repeats an earlier one."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from compute_assets.defs.resources import marts_of
from compute_assets.errors import ComputeAssetsError, InputError
from compute_assets.launch.launcher import Launcher, Published
from compute_assets.pipeline.backfill import download_together, failed_sources, is_settled
from compute_assets.pipeline.checks import Finding
from compute_assets.pipeline.day import NothingObservedError
from compute_assets.pipeline.demands import Demands
from compute_assets.pipeline.pull import Observations, read_again
from compute_assets.pipeline.repeat import Original
from compute_assets.pipeline.tables import LOOKING_BACK
from compute_assets.store import manifests, pulls

FAILED, NOT_COVERED = "failed", "not covered by any source"
UNMET = "published without what was asked for"
_DAYS_PER_BATCH = 10
_DAYS_PER_DOWNLOAD = 60


class DayResult(NamedTuple):
    what: str
    detail: str = ""
    problems: Sequence[str] = ()
    """Why the day, or a source of it, failed."""
    findings: Sequence[tuple[str, Finding]] = ()


class _Repeats:
    """The days to come that repeat the last run's day."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._due: list[date] = []
        self._summaries: dict[date, str] = {}

    def follow(self, day: date, run: Published, days: Sequence[date], providers: Sequence[str]) -> None:
        launcher = self._launcher
        self._run, self._original = (
            run,
            Original(launcher.store, launcher.settings, launcher.seeds, day, launcher.started),
        )
        # A change since the day before is no finding of the day after.
        self._due = [] if run.warnings.keys() & LOOKING_BACK else self._original.repeated_on(days, providers)

    def publish(self, day: date) -> str | None:
        """The day's summary, or None if it needs a run."""
        if day in self._due:
            batch = [due for due in self._due if due >= day][:_DAYS_PER_BATCH]
            self._due = [due for due in self._due if due > batch[-1]]
            self._summaries = self._launcher.repeat(self._original, self._run, batch)
        return self._summaries.get(day)


def backfill(
    launcher: Launcher,
    days: Sequence[date],
    named: Sequence[str],
    refresh: bool,
    source: str | None = None,
    require: Sequence[str] = (),
) -> Iterator[DayResult]:
    store = launcher.store
    demands = Demands.of(source, require, launcher.settings, store)
    providers = demands.providers(named, launcher.settings, store)
    # An interrupted backfill may have stored a day that the marts do not show yet.
    marts_of(store).update_and_warn()
    published = manifests.current_keys(store)

    def needs_no_run(day: date) -> bool:
        if refresh or not is_settled(store, day, published.get(day), providers, launcher.settings):
            return False
        return demands == Demands() or not (
            demands.unmet(Observations(store), day, providers)
            or demands.other_kinds(pulls.current(store, day), providers)
        )

    repeats, downloaded = _Repeats(launcher), set[date]()

    def fill(day: date) -> DayResult:
        if needs_no_run(day):
            return DayResult("already published")
        if summary := repeats.publish(day):
            return DayResult("published", summary)
        if day not in downloaded and "archive" in demands.sources:
            batch = [later for later in days if later >= day][:_DAYS_PER_DOWNLOAD]
            download_together(store, launcher.settings, batch, providers, launcher.started)
            downloaded.update(batch)
        try:
            result = launcher.run(day, named, refresh=refresh, source=source, require=require, backfill=True)
        except NothingObservedError:
            failed = failed_sources(store, day)
            return DayResult(FAILED, "nothing was observed", failed) if failed else DayResult(NOT_COVERED)
        if result.unmet:
            return DayResult(UNMET, result.summary, result.unmet.splitlines(), result.findings)
        failed = failed_sources(store, day)
        if not failed and "archive" in demands.sources:
            repeats.follow(day, result, days, providers)
        what = "published without a source that failed" if failed else "published"
        return DayResult(what, result.summary, failed, result.findings)

    return _each(days, fill)


def rebuild(launcher: Launcher, days: Sequence[date]) -> Iterator[DayResult]:
    store = launcher.store

    def rebuild_day(day: date) -> DayResult:
        read_again(Observations(store), day)
        observed = any(pull.zones_observed for pull in pulls.current(store, day).values())
        if not observed and day not in manifests.current_keys(store):
            return DayResult("with nothing observed")
        result = launcher.republish(day)
        return DayResult("rebuilt", result.summary, findings=result.findings) if result else DayResult("withdrawn")

    return _each(days, rebuild_day)


def _each(days: Sequence[date], work: Callable[[date], DayResult]) -> Iterator[DayResult]:
    """Go on past a day that fails, unless the fault is in the user's input."""
    for day in days:
        try:
            yield work(day)
        except InputError:
            raise
        except ComputeAssetsError as error:
            yield DayResult(FAILED, problems=str(error).splitlines())
