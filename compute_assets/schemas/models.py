"""The seed of open models. It is no part of a snapshot."""

import pandera.polars as pa

from compute_assets.schemas.base import Table


class Models(Table):
    """One row per open model that `fit --model` knows by name."""

    name: str = pa.Field(str_matches=r"^[a-z0-9.-]+$", description="What `--model` takes.")
    repository: str = pa.Field(str_matches=r"^[\w.-]+/[\w.-]+$", description="The Hugging Face id to serve.")
    based_on: str = pa.Field(nullable=True, description="The row that has the fields which `config` leaves out.")
    config: str = pa.Field(nullable=True, description="The fields of its config.json that size it, as YAML pairs.")
    source: str = pa.Field(description="Where the figures come from.")

    class Config:
        unique = ("name",)
