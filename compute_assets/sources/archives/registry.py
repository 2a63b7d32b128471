"""The known archives, and a provider's day from the best one that covers it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from compute_assets import clock
from compute_assets.catalogue import Catalogue, RawFile
from compute_assets.sources.archives import azure_locator, ibm, moto, skypilot
from compute_assets.sources.archives.archive import Archive
from compute_assets.sources.archives.files import LONG_MAX_AGE
from compute_assets.sources.archives.git import Clone, read_day
from compute_assets.sources.fetched import Fetched, Request, Unavailable

T = TypeVar("T")

_AND = " and "

SKYPILOT = Archive(
    repository="skypilot-org/skypilot-catalog",
    provider="gcp",
    credit="the SkyPilot catalog",
    licence=None,
    gaps=(
        "chips with no listed price are left out, so new ones come late or never",
        "some TPU rows are entered by hand",
        "few zones before July 2023",
    ),
    folder="catalogs/v{version}/gcp",
    pattern=skypilot.PATTERN,
    parser=skypilot.parse,
)
AZURE_LOCATOR = Archive(
    repository="DarrenJohns/djtools-azure-vm-sku-locator",
    provider="azure",
    credit="DarrenJohns's Azure VM SKU Locator",
    licence="MIT",
    gaps=(
        "starts in May 2026 and lacks some regions",
        "zone numbers and restrictions are one subscription's",
        "chips are inferred from size names",
    ),
    folder="data",
    pattern=azure_locator.PATTERN,
    parser=azure_locator.parse,
    offerings=azure_locator.OFFERINGS,
    listed=azure_locator.listed_files,
    max_age=LONG_MAX_AGE,
)
IBM = Archive(
    repository="ibm-cloud-docs/vpc",
    provider="ibm",
    credit="IBM Cloud's documentation",
    licence=None,
    gaps=(
        "only the accelerated virtual servers of generation 3 and later",
        "some chips are listed by region only, so a zone for which none is named is unclassified",
    ),
    folder=".",
    pattern=ibm.PATTERN,
    parser=ibm.parse,
    # The pages are edited when the offer changes, and not on a schedule.
    max_age=timedelta(days=183),
)
_IBM_ZONES = replace(IBM, repository="ibm-cloud-docs/overview", pattern=ibm.LOCATIONS, max_age=timedelta.max)
# A repository may serve several providers. They share its clone, its credit and its licence.
ARCHIVES = (
    Archive(
        repository="getmoto/moto",
        provider="aws",
        credit="the moto project's copies of EC2 replies",
        licence="Apache-2.0",
        gaps=moto.GAPS,
        folder="moto/ec2/resources",
        pattern=moto.PATTERN,
        parser=moto.parse,
        offerings=f"{moto.OFFERINGS}/.*",
    ),
    SKYPILOT,
    replace(
        SKYPILOT,
        provider="nebius",
        gaps=("no zones, so each region counts as one", "no stock", "some regions are missing"),
        folder="catalogs/v{version}/nebius",
        parser=skypilot.parse_by_region,
    ),
    AZURE_LOCATOR,
    replace(IBM, beside=_IBM_ZONES),
)


def of_provider(provider: str) -> list[Archive]:
    """Best first."""
    return sorted((archive for archive in ARCHIVES if archive.provider == provider), key=lambda a: a.rank)


def of_reference(source_ref: str, provider: str | None = None) -> Archive:
    """The archive that a stored pull came from. Without a provider, only what is said of its repository holds."""
    repository = source_ref.partition("@")[0]
    for archive in ARCHIVES:
        if archive.repository == repository and provider in (None, archive.provider):
            return archive
    raise KeyError(repository)


def fetch(request: Request) -> Fetched:
    pulls = _from_best(Archive.fetch, request)
    files = {name: file for pull in pulls for name, file in pull.files.items()}
    return Fetched(_AND.join(pull.source_ref for pull in pulls), pulls[0].observed_at, files)


def head(request: Request) -> str:
    """The `source_ref` that `fetch` would give, found without downloading any file but an index."""
    return _AND.join(_from_best(Archive.head, request))


def download(request: Request) -> None:
    """Bring the files of all the request's days into the cache. Raises Unavailable only if nothing answers."""
    for archive in of_provider(request.provider):
        for each in filter(None, (archive, archive.beside)):
            try:
                read_day(request, each.repository, each.fetch)
            except Unavailable as error:
                if error.failure == "unreachable":
                    raise


def parse(provider: str, source_ref: str, files: Mapping[str, RawFile]) -> Catalogue:
    archive = of_reference(source_ref, provider)
    catalogue = archive.parser(files)
    catalogue.note = archive.note
    return catalogue


def _from_best(read: Callable[[Archive, Clone, datetime], T], request: Request) -> list[T]:
    """An archive that fails is not passed over: a past day's pull is final, so an outage would choose its source."""
    provider, day = request.provider, request.day
    if day > clock.today():
        raise Unavailable("not_covered", f"{day} is in the future. Choose {clock.today()} or an earlier day.")
    reasons = []
    for archive in of_provider(provider):
        try:
            both = filter(None, (archive, archive.beside))
            return [read_day(request, each.repository, partial(read, each)) for each in both]
        except Unavailable as error:
            if error.status != "not_covered":
                raise
            reasons.append(str(error))
    raise Unavailable("not_covered", " ".join(reasons) or f"No public archive of {provider} is known.")
