"""The store and the seeds. Their keys carry the project's name, so that they can be merged with anyone's own."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import dagster as dg
import duckdb
from dagster_duckdb import DuckDBResource
from pydantic import Field

from compute_assets.marts.update import WRITING_CONFIG, Marts
from compute_assets.reference.seeds import Seeds, load_seeds
from compute_assets.schemas import SCHEMAS
from compute_assets.settings import Settings
from compute_assets.store import blobs
from compute_assets.store.backend import Backend
from compute_assets.store.core import open_for_writing

STORE, SEEDS = "compute_assets_store", "compute_assets_seeds"


class StoreResource(dg.ConfigurableResource[Backend]):
    """The store that COMPUTE_ASSETS_STORE names."""

    def create_resource(self, context: dg.InitResourceContext) -> Backend:
        return open_for_writing(Settings.load())


class SeedsResource(dg.ConfigurableResource["SeedsResource"]):
    """The shipped seeds, with the overrides in COMPUTE_ASSETS_SEEDS."""

    blob: str | None = Field(default=None, description="Use these stored seeds instead: a manifest's `seeds_blob`.")

    def load(self, store: Backend) -> Seeds:
        return Seeds.from_bytes(blobs.get(store, self.blob)) if self.blob else load_seeds(Settings.load().seeds)


def marts_of(store: Backend) -> Marts:
    return Marts(store, SCHEMAS, open_database)


@contextmanager
def open_database(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open the private copy of the marts."""
    with DuckDBResource(database=str(path), connection_config=WRITING_CONFIG).get_connection() as con, closing(con):
        yield con
