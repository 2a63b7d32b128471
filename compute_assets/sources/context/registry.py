"""The sources of the context, and how each is fetched."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from compute_assets.catalogue import RawFile
from compute_assets.certificates import ca_bundle
from compute_assets.collect.faults import NotObserved
from compute_assets.collect.replies import FILE_NAME, Replies
from compute_assets.providers import epoch, epoch_centers
from compute_assets.settings import PREFIX
from compute_assets.sources import api
from compute_assets.sources.context import data_centers, parsers
from compute_assets.sources.fetched import Credit, Fetched, Request, Unavailable
from compute_assets.sources.parts.git_file import GitFile
from compute_assets.text import sentence
from compute_assets.vocabulary import CARBON, CLUSTERS, DATA_CENTERS, POPULATION, REGIONS


@dataclass(frozen=True)
class ContextSource:
    name: str
    """Names its folder in the store, and its asset `raw_<name>`."""
    what: str
    credit: Credit
    fetch: Callable[[Request], Fetched]
    """Gives one file. Raises Unavailable."""
    parse: Callable[[bytes], pl.DataFrame]
    headings: parsers.Headings
    needs_git: bool = False

    def no_rows(self) -> pl.DataFrame:
        return pl.DataFrame(schema={name: dtype for name, (_, dtype) in self.headings.items()})


def _from_epoch(request: Request, module: str, *files: str) -> Fetched:
    """One file is stored as it is, and several as the replies that they came in."""
    # A wrong setting is the user's to fix, and no failed pull.
    ca_bundle(request.settings.env)
    source_ref, raw = api.call(module, request.settings, probe=request.is_probe)
    try:
        contents = [Replies(raw.content).file(file) for file in files]
    except NotObserved as error:
        raise Unavailable("failed", f"{sentence(str(error))} Check the network and {PREFIX}EPOCH_ENDPOINT.") from None
    stored = {files[0]: RawFile(contents[0], raw.observed_at)} if len(files) == 1 else {FILE_NAME: raw}
    return Fetched(source_ref, raw.observed_at, stored)


def _from_git(repository: str, path: str) -> Callable[[Request], Fetched]:
    def fetch(request: Request) -> Fetched:
        if request.settings.git_base is None:
            raise Unavailable("not_covered", f"It is read with git, and {PREFIX}GIT_BASE is off.")
        return GitFile(repository, path, max_age=timedelta.max).fetch(request)

    return fetch


_REGIONS = "Green-Software-Foundation/real-time-cloud"
_SOURCES = (
    ContextSource(
        CLUSTERS,
        "GPU clusters",
        Credit("Epoch AI, Data on GPU Clusters (Pilz, Rahman, Sanders and Heim)", epoch.PROVIDER.api, "CC-BY-4.0"),
        lambda request: _from_epoch(request, "epoch", epoch.FILE),
        parsers.clusters,
        parsers.CLUSTER_HEADINGS,
    ),
    ContextSource(
        DATA_CENTERS,
        "Data centers",
        Credit("Epoch AI, data on AI data centers", epoch_centers.PROVIDER.api, "CC-BY-4.0"),
        lambda request: _from_epoch(request, "epoch_centers", epoch_centers.CENTERS, epoch_centers.TIMELINES),
        data_centers.parse,
        data_centers.HEADINGS,
    ),
    ContextSource(
        REGIONS,
        "Energy by cloud region",
        Credit(
            "Green Software Foundation, Cloud Region Metadata",
            f"https://github.com/{_REGIONS}",
            "the foundation's own notice for materials; MIT for code",
        ),
        _from_git(_REGIONS, "Cloud_Region_Metadata.csv"),
        parsers.regions,
        parsers.REGION_HEADINGS,
        needs_git=True,
    ),
    ContextSource(
        CARBON,
        "Grid carbon by country",
        Credit("CodeCarbon's energy mix, from Our World in Data", "https://github.com/mlco2/codecarbon", "MIT"),
        _from_git("mlco2/codecarbon", "codecarbon/data/private_infra/global_energy_mix.json"),
        parsers.carbon,
        parsers.CARBON_HEADINGS,
        needs_git=True,
    ),
    ContextSource(
        POPULATION,
        "Population",
        Credit("The World Bank's population, from DataHub", "https://github.com/datasets/population", "ODC-PDDL-1.0"),
        _from_git("datasets/population", "data/population.csv"),
        parsers.population,
        parsers.POPULATION_HEADINGS,
        needs_git=True,
    ),
)
CONTEXT_SOURCES = {source.name: source for source in _SOURCES}
