"""Which days a backfill or a rebuild takes."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import count, takewhile

from dateutil.relativedelta import relativedelta

from compute_assets import clock
from compute_assets.pipeline import parts
from compute_assets.pipeline.next_steps import why_unseen
from compute_assets.pipeline.pull import PULLED_FROM, Observations
from compute_assets.pipeline.tables import TABLES
from compute_assets.settings import Settings
from compute_assets.sources.archives.registry import download, of_provider
from compute_assets.sources.fetched import Request, Unavailable
from compute_assets.sources.parts.registry import PARTS
from compute_assets.sources.registry import SOURCES
from compute_assets.store import manifests, pulls
from compute_assets.store.backend import Backend
from compute_assets.store.core import DamagedFileError
from compute_assets.store.pulls import Pull
from compute_assets.transforms.fill import FILL


def days_between(first: date, last: date, every: str) -> list[date]:
    step = {"day": relativedelta(days=1), "week": relativedelta(weeks=1), "month": relativedelta(months=1)}[every]
    return list(takewhile(lambda day: day <= last, (first + step * number for number in count())))


def is_settled(
    store: Backend, day: date, manifest_key: str | None, providers: Collection[str], settings: Settings
) -> bool:
    """Whether a day is published whole from its current pulls, and its archives and parts have nothing more to say."""
    manifest = manifests.load_intact(store, manifest_key)
    if manifest is None or TABLES.keys() - manifest.tables.keys() or day == clock.today():
        return False
    current = pulls.current(store, day)
    if manifest.pulls != {name: pull.key for name, pull in current.items()}:
        return False
    if not all(part.is_final for part in parts.wanted(store, settings, day, current, providers)):
        return False
    if any(pull.part == FILL and pull.status == "failed" and pull.provider in providers for pull in current.values()):
        return False
    return all(_is_final(current.get(provider)) for provider in providers if of_provider(provider))


def download_together(
    store: Backend, settings: Settings, days: Sequence[date], providers: Collection[str], started: datetime
) -> None:
    """Fill the archives' cache for days that are about to be pulled, in a few requests and not a few for each day.

    What fails is left to each day's own pull, which tries again and gives the cause.
    """
    if settings.git_base is None or len(days) < 2:
        return
    for provider in providers:
        request = Request(provider, max(days), settings, store.cache, started, tuple(days))
        try:
            download(request)
        except Unavailable:
            return  # Every other source would wait as long for no answer.
        for part in PARTS.values():
            if part.source == "archive" and provider in part.providers and part.is_on(request):
                with suppress(Unavailable):
                    part.fetch(request)


def failed_sources(store: Backend, day: date) -> list[str]:
    """A line for each provider that a day lacks because its source could not be read."""
    failed = (pull for pull in pulls.current(store, day).values() if not pull.part and pull.has_failed)
    return [f"  {pull.provider}: {why_unseen(Observations(store).of(pull))}" for pull in failed]


def stored_days(store: Backend, first: date | None, last: date | None) -> list[date]:
    """The days in a range that are published, or have raw files."""
    keys = manifests.current_keys(store)

    def is_stored(day: date) -> bool:
        if day in keys and manifests.is_published(store, keys[day]):
            return True
        try:
            return any(pull.files for pull in (*pulls.of_day(store, day), *pulls.current(store, day).values()))
        except DamagedFileError:
            return True  # That day then fails, and the others are rebuilt.

    return sorted(
        day for day in {*keys, *pulls.days(store)} if (first or day) <= day <= (last or day) and is_stored(day)
    )


def _is_final(pull: Pull | None) -> bool:
    if pull is None or pull.source not in PULLED_FROM:
        return False
    # An API cannot be asked again about a past day.
    return SOURCES[pull.source].is_final(pull) or (pull.source == "api" and pull.zones_observed > 0)
