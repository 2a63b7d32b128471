"""The four sources, in one shape."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from compute_assets.catalogue import Catalogue, RawFile
from compute_assets.providers.registry import PROVIDERS
from compute_assets.sources import api, bundled, imports
from compute_assets.sources.archives import registry as archives
from compute_assets.sources.fetched import Credit, Fetched, Request, Unavailable
from compute_assets.sources.parts import git_file
from compute_assets.store.pulls import Pull

# The providers that have an API, an archive or both.
PULLABLE = tuple(dict.fromkeys([*PROVIDERS, *(archive.provider for archive in archives.ARCHIVES)]))
# What the project itself says of a catalogue's credit and known gaps.
NOTES = (
    *(note for provider in PROVIDERS.values() for note in provider.notes),
    *(archive.note for archive in archives.ARCHIVES),
    bundled.NOTE,
    imports.NOTE,
)


@dataclass(frozen=True, kw_only=True)
class Source:
    check: Callable[[Request], None] = lambda request: None
    """Raises Unavailable, with no network, unless `fetch` is worth trying."""
    fetch: Callable[[Request], Fetched]
    parse: Callable[[Pull, Mapping[str, RawFile]], Catalogue]
    credit: Callable[[str], Credit]
    """From a pull's `source_ref`."""
    is_final: Callable[[Pull], bool] = lambda pull: True
    """Whether asking this source again could add nothing."""
    has_changed: Callable[[Request, Pull], bool] = lambda request, pull: True
    """A cheap look, before a pull that is not final is made again."""


def _check_api(request: Request) -> None:
    if not request.is_today:
        raise Unavailable("not_covered", "An API knows only today.")
    api.check_access(request.provider, request.settings)


def _credit_api(source_ref: str) -> Credit:
    host = api.proxy_in(source_ref)
    return Credit(f"replies via {host}, not straight from the provider" if host else "the provider's own catalogue")


def _check_archive(request: Request) -> None:
    if not archives.of_provider(request.provider):
        raise Unavailable("not_covered", "No public archive covers this provider.")
    if request.settings.git_base is None:
        raise Unavailable("not_covered", "Archives are off (COMPUTE_ASSETS_GIT_BASE).")


def _credit_archive(source_ref: str, packaged: str = "") -> Credit:
    archive = archives.of_reference(source_ref)
    return Credit(archive.credit + packaged, archive.url, archive.licence)


def _not_fetched(request: Request) -> Fetched:
    raise Unavailable("not_covered", "Only an import adds a file.")


SOURCES: dict[str, Source] = {
    "api": Source(
        check=_check_api,
        fetch=lambda request: api.fetch(request.provider, request.settings, probe=request.is_probe),
        parse=lambda pull, files: api.parse(pull.provider, files),
        credit=_credit_api,
        is_final=lambda pull: pull.complete,
    ),
    "archive": Source(
        check=_check_archive,
        fetch=lambda request: archives.fetch(request),
        parse=lambda pull, files: archives.parse(pull.provider, str(pull.source_ref), files),
        credit=_credit_archive,
        is_final=git_file.is_final,
        has_changed=lambda request, pull: pull.source_ref != archives.head(request),
    ),
    "file": Source(
        fetch=_not_fetched,
        parse=lambda pull, files: imports.parse(files),
        credit=lambda _: Credit("a table that a user imported, not checked against the provider"),
    ),
    "bundled": Source(
        check=lambda request: bundled.check(request.provider, request.day),
        fetch=lambda request: bundled.fetch(),
        parse=lambda pull, files: bundled.parse(files),
        credit=lambda source_ref: _credit_archive(bundled.REPOSITORY, f", as packaged in {source_ref}"),
    ),
}
