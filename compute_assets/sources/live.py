"""Trying each source that needs no key, and saying where its reply is not what its parser expects."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import TIMEOUT_MAX
from typing import NamedTuple

from compute_assets import clock
from compute_assets.catalogue import Catalogue
from compute_assets.collect.replies import FILE_NAME, Replies
from compute_assets.errors import ComputeAssetsError
from compute_assets.providers.provider import NO_KEY_NEEDED
from compute_assets.providers.registry import PROVIDERS
from compute_assets.settings import Settings
from compute_assets.sources import api
from compute_assets.sources.archives import registry as archives
from compute_assets.sources.archives.files import Malformed, why_unreadable
from compute_assets.sources.context.registry import CONTEXT_SOURCES, ContextSource
from compute_assets.sources.fetched import Request, Unavailable
from compute_assets.sources.parts.part import Part
from compute_assets.sources.parts.registry import PARTS
from compute_assets.sources.registry import SOURCES
from compute_assets.text import plural, sentence

OK, OFF, DIFFERS = "ok", "off", "differs"
_AT_ONCE = 6


class Verdict(NamedTuple):
    source: str
    provider: str | None
    status: str
    """`ok`, `differs` from what the parser expects, `failed`, `not_covered` today, or `off` by the settings."""
    detail: str


class _Trial(NamedTuple):
    source: str
    provider: str | None
    is_on: bool
    read: Callable[[Request], str]
    """Says what was found. Raises Unavailable, or what the parser raises."""


def try_sources(providers: Collection[str], settings: Settings) -> list[Verdict]:
    """Those of the providers, or else all. Nothing is kept, and no cache stands in for a source."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as cache, ThreadPool(_AT_ONCE) as pool:
        request = Request("", clock.today(), settings, Path(cache), clock.now(), is_probe=True)
        trials = [trial for trial in _trials(request) if not providers or trial.provider in providers]
        return pool.map_async(partial(_verdict, request), trials, chunksize=1).get(TIMEOUT_MAX)


def _trials(request: Request) -> Iterator[_Trial]:
    has_git = request.settings.git_base is not None
    for name, provider in PROVIDERS.items():
        if provider.find_credentials(Settings({})) == NO_KEY_NEEDED:
            yield _Trial("api", name, True, _read_api)
    for name in dict.fromkeys(archive.provider for archive in archives.ARCHIVES):
        yield _Trial("archive", name, has_git, _read_archive)
    for part in PARTS.values():
        for name in part.providers:
            yield _Trial(part.name, name, part.is_on(replace(request, provider=name)), partial(_read_part, part))
    for source in CONTEXT_SOURCES.values():
        yield _Trial(source.name, None, has_git or not source.needs_git, partial(_read_context, source))


def _verdict(request: Request, trial: _Trial) -> Verdict:
    verdict = partial(Verdict, trial.source, trial.provider)
    if not trial.is_on:
        return verdict(OFF, "The settings turn it off.")
    try:
        return verdict(OK, trial.read(replace(request, provider=trial.provider or trial.source)))
    except Unavailable as error:
        return verdict(DIFFERS if error.failure in ("unreadable", "empty") else error.status, str(error))
    except ComputeAssetsError:
        raise  # A wrong setting.
    except Exception as error:
        return verdict(DIFFERS, why_unreadable(error))


def _read_api(request: Request) -> str:
    """A probe asks for one region, so the others are not held against it."""
    files = SOURCES["api"].fetch(request).files
    replies, catalogue = Replies(files[FILE_NAME].content), api.parse(request.provider, files)
    if failure := api.failure_in(replies):
        raise failure
    return _zones_in(catalogue, [region for region in catalogue.regions if replies.calls(region)] or catalogue.regions)


def _read_archive(request: Request) -> str:
    fetched = archives.fetch(request)
    catalogue = archives.parse(request.provider, fetched.source_ref, fetched.files)
    return _zones_in(catalogue, catalogue.regions)


def _zones_in(catalogue: Catalogue, regions: Collection[str]) -> str:
    broken = [
        region for region in map(catalogue.regions.__getitem__, regions) if region.status in ("failed", "partial")
    ]
    if broken:
        detail = f"{len(broken)} of {plural(len(regions), 'region')} could not be read. {broken[0].region}: "
        raise Unavailable("failed", detail + sentence(str(broken[0].detail)), "unreadable")
    zones = sum(zone.region in regions and not zone.excluded_because for zone in catalogue.zones.values())
    if catalogue.failure or not zones or not catalogue.zones_by_offering:
        raise Unavailable("failed", sentence(catalogue.failure or "It lists nothing in any zone"), "unreadable")
    return f"{plural(zones, 'zone')} in {plural(len(regions), 'region')}."


def _read_part(part: Part, request: Request) -> str:
    parsed = part.parse(request.provider, part.fetch(request).files)
    if problem := part.problem_in(parsed):
        raise Unavailable("failed", problem, "unreadable")
    return _count(parsed.rows.height)


def _read_context(source: ContextSource, request: Request) -> str:
    [file] = source.fetch(request).files.values()
    return _count(source.parse(file.content).height)


def _count(rows: int) -> str:
    if not rows:
        raise Malformed("has no rows")
    return f"{plural(rows, 'row')}."
