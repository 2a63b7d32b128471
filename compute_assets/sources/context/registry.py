"""The sources of the context, and how each is fetched."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import polars as pl

from compute_assets import clock
from compute_assets.catalogue import RawFile
from compute_assets.certificates import ca_bundle
from compute_assets.collect.faults import NotObserved
from compute_assets.collect.replies import Replies
from compute_assets.providers import epoch, process
from compute_assets.settings import PREFIX, Settings
from compute_assets.sources.context import parsers
from compute_assets.sources.fetched import Credit, Fetched, Request, Unavailable
from compute_assets.sources.parts.git_file import GitFile
from compute_assets.text import sentence
from compute_assets.vocabulary import CARBON, CLUSTERS, POPULATION, REGIONS


@dataclass(frozen=True)
class ContextSource:
    name: str
    """Names its folder in the store, and its asset `raw_<name>`."""
    what: str
    credit: Credit
    fetch: Callable[[Settings, Path], Fetched]
    """From the settings and the cache's folder to one file. Raises Unavailable."""
    parse: Callable[[bytes], pl.DataFrame]
    headings: parsers.Headings

    def no_rows(self) -> pl.DataFrame:
        return pl.DataFrame(schema={name: dtype for name, (_, dtype) in self.headings.items()})


def _from_epoch(settings: Settings, cache: Path) -> Fetched:
    # A wrong setting is the user's to fix, and no failed pull.
    ca_bundle(settings.env)
    started, endpoint = clock.now(), settings.endpoint(epoch.PROVIDER.name)
    try:
        content = Replies(process.run(epoch.PROVIDER.name, settings, lambda _: None).raw).file(epoch.FILE)
    except NotObserved as error:
        raise Unavailable("failed", f"{sentence(str(error))} Check the network and {PREFIX}EPOCH_ENDPOINT.") from None
    via = f" via {urlsplit(endpoint).hostname}" if endpoint else ""
    return Fetched(f"{epoch.HOST}/{epoch.FILE}{via}", started, {epoch.FILE: RawFile(content, started)})


def _from_git(repository: str, path: str) -> Callable[[Settings, Path], Fetched]:
    def fetch(settings: Settings, cache: Path) -> Fetched:
        if settings.git_base is None:
            raise Unavailable("not_covered", f"It is read with git, and {PREFIX}GIT_BASE is off.")
        return GitFile(repository, path, max_age=timedelta.max).fetch(Request("", clock.today(), settings, cache))

    return fetch


_REGIONS = "Green-Software-Foundation/real-time-cloud"
_SOURCES = (
    ContextSource(
        CLUSTERS,
        "GPU clusters",
        Credit(
            "Epoch AI, Data on GPU Clusters (Pilz, Rahman, Sanders and Heim)", f"{epoch.HOST}/{epoch.FILE}", "CC-BY-4.0"
        ),
        _from_epoch,
        parsers.clusters,
        parsers.CLUSTER_HEADINGS,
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
    ),
    ContextSource(
        CARBON,
        "Grid carbon by country",
        Credit("CodeCarbon's energy mix, from Our World in Data", "https://github.com/mlco2/codecarbon", "MIT"),
        _from_git("mlco2/codecarbon", "codecarbon/data/private_infra/global_energy_mix.json"),
        parsers.carbon,
        parsers.CARBON_HEADINGS,
    ),
    ContextSource(
        POPULATION,
        "Population",
        Credit("The World Bank's population, from DataHub", "https://github.com/datasets/population", "ODC-PDDL-1.0"),
        _from_git("datasets/population", "data/population.csv"),
        parsers.population,
        parsers.POPULATION_HEADINGS,
    ),
)
CONTEXT_SOURCES = {source.name: source for source in _SOURCES}
