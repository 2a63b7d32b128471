"""Checking a day's id against its tables. Release 0.1.0 made ids by another formula, and those stay valid."""

from collections.abc import Mapping

import polars as pl

from compute_assets.store.manifests import Manifest
from compute_assets.transforms.identity import figures_hash, snapshot_id

Tables = Mapping[str, pl.DataFrame]


def id_follows(manifest: Manifest, tables: Tables, groups: pl.DataFrame) -> bool:
    """Whether these are the tables that the manifest's id names."""
    own = figures = manifest.figures_hash and figures_hash(manifest.day, tables, groups)
    if manifest.id_scheme == 1:
        seeds_hash = manifest.id_seeds_hash or manifest.seeds_hash
        own = snapshot_id(manifest.day, seeds_hash, tables["coverage"], tables["zones"], tables["zone_instances"])
    return figures == manifest.figures_hash and {own, *tables["snapshots"]["snapshot_id"]} == {manifest.snapshot_id}
