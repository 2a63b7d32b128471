"""Whether each provider can be pulled, and what to do if not."""

import shutil
from collections.abc import Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from threading import TIMEOUT_MAX
from typing import NamedTuple

from compute_assets.errors import InputError
from compute_assets.providers.registry import PROVIDERS
from compute_assets.reference.names import ALL, provider_ids
from compute_assets.settings import PREFIX, Settings
from compute_assets.sources import api
from compute_assets.sources.archives.git_command import public_url
from compute_assets.sources.archives.registry import of_provider
from compute_assets.sources.fetched import Unavailable
from compute_assets.sources.registry import PULLABLE
from compute_assets.text import did_you_mean


class Finding(NamedTuple):
    provider: str
    status: str
    """`ok`, `failed`, `no_credentials`, `not_covered` or `archive_only`."""
    credentials: str | None
    """Where they were found."""
    archive: str | None
    """The repository that stands in without credentials, if archives can be used."""
    detail: str | None


def diagnose(named: Sequence[str], settings: Settings) -> list[Finding]:
    """Check the named providers, or else those of the settings, or else all. Each gets a few cheap calls at most."""
    chosen = chosen_providers(named, settings)
    examine = partial(_examine, settings=settings)
    # For Ctrl-C: unlike an executor's, these threads do not hold up the exit. And once Polars is imported, only a wait
    # with a timeout can be interrupted.
    with ThreadPool(len(PULLABLE)) as pool:
        return pool.map_async(examine, chosen or PULLABLE, chunksize=1).get(TIMEOUT_MAX)


def chosen_providers(named: Sequence[str], settings: Settings) -> list[str]:
    """The named ones, or else those of the settings. Empty stands for all."""
    names = _ids(named)
    for name in names:
        if name not in PULLABLE:
            raise InputError(
                f"{name!r} has no collector.{did_you_mean(name, PULLABLE)} Choose from {', '.join(PULLABLE)}."
            )
    return names or _ids(settings.providers)


def archives_note(settings: Settings) -> str:
    """Found without contacting them."""
    place = public_url(settings.git_base or "")
    return _why_no_archives(settings) or f"Archives would be read with git from {place}, which was not contacted."


def _ids(named: Sequence[str]) -> list[str]:
    names = provider_ids(named)
    return list(PULLABLE) if ALL in names else names


def _why_no_archives(settings: Settings) -> str | None:
    if settings.git_base is None:
        return f"Archives are off: {PREFIX}GIT_BASE is off."
    return None if shutil.which("git") else "Archives cannot be read: git is not installed. Install git."


def _examine(name: str, settings: Settings) -> Finding:
    archive = of_provider(name)[0].repository if of_provider(name) and not _why_no_archives(settings) else None
    if name not in PROVIDERS:
        detail = _why_no_archives(settings) or "Read only from its archive."
        return Finding(name, "archive_only" if archive else "not_covered", None, archive, detail)
    found = PROVIDERS[name].find_credentials(settings)
    try:
        api.check_access(name, settings)
    except Unavailable as error:
        return Finding(name, error.status, found, archive, str(error))
    if failure := api.probe(name, settings):
        return Finding(name, "failed", found, archive, failure)
    return Finding(name, "ok", found, archive, None)
