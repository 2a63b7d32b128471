"""Which id a day's figures get: their hash, unless release 0.1.0 has published the same figures under another."""

from collections.abc import Mapping

import polars as pl

from compute_assets.marts.file import country_groups
from compute_assets.store import blobs, manifests
from compute_assets.store.backend import Backend
from compute_assets.store.core import DamagedFileError
from compute_assets.store.manifests import Manifest
from compute_assets.transforms.identity import figures_hash, snapshot_id, table_hash

Tables = Mapping[str, pl.DataFrame]


def with_id(store: Backend, draft: Manifest, tables: Tables, files: Mapping[str, bytes]) -> Manifest:
    """`files` are the tables as Parquet."""
    figures = figures_hash(draft.day, tables, country_groups(store, draft))
    draft = draft.model_copy(update={"figures_hash": figures, "snapshot_id": figures, "id_scheme": 2})
    for earlier in _with_ids_of_0_1_0(store, draft):
        seeds_hash = earlier.id_seeds_hash or earlier.seeds_hash
        kept = draft.model_copy(
            update={"snapshot_id": earlier.snapshot_id, "id_scheme": 1, "id_seeds_hash": seeds_hash}
        )
        if _own_id(kept, tables) == kept.snapshot_id and _same_figures(store, earlier, draft, tables, files):
            return kept
    return draft


def id_follows(manifest: Manifest, tables: Tables, groups: pl.DataFrame) -> bool:
    """Whether these are the tables that the manifest's id names."""
    figures = manifest.figures_hash and figures_hash(manifest.day, tables, groups)
    ids = {_own_id(manifest, tables), *tables["snapshots"]["snapshot_id"]}
    return figures == manifest.figures_hash and ids == {manifest.snapshot_id}


def _own_id(manifest: Manifest, tables: Tables) -> str:
    if manifest.id_scheme != 1:
        return manifest.figures_hash
    seeds_hash = manifest.id_seeds_hash or manifest.seeds_hash
    return snapshot_id(manifest.day, seeds_hash, tables["coverage"], tables["zones"], tables["zone_instances"])


def _with_ids_of_0_1_0(store: Backend, draft: Manifest) -> list[Manifest]:
    """The day's newest manifest for each such id, newest first, and then what is left of lost ones."""
    keys = manifests.history(store).get(draft.day, [])
    intact = [manifest for key in reversed(keys) if (manifest := manifests.load_intact(store, key))]
    named = {file.key.rpartition("/")[0] for manifest in intact for file in manifest.tables.values()}
    lost = (manifests.from_folder(store, draft.day, f) for f in manifests.folders(store, draft.day) if f not in named)
    by_id: dict[str, Manifest] = {}
    for manifest in (*intact, *filter(None, lost)):
        by_id.setdefault(manifest.snapshot_id, manifest)
    return [manifest for manifest in by_id.values() if manifest.id_scheme == 1 and manifest.tables]


def _same_figures(
    store: Backend, earlier: Manifest, draft: Manifest, tables: Tables, files: Mapping[str, bytes]
) -> bool:
    if earlier.figures_hash:
        return earlier.figures_hash == draft.figures_hash

    def same_table(name: str) -> bool:
        if name not in earlier.tables:
            return tables[name].is_empty()
        # By its hash alone, a damaged file can be known to have been the same.
        if earlier.tables[name].sha256 == blobs.sha256(files[name]):
            return True
        return table_hash(name, manifests.read_frame(store, earlier, name)) == table_hash(name, tables[name])

    def groups(manifest: Manifest) -> set[tuple[str, ...]]:
        return set(country_groups(store, manifest).rows())

    try:
        same_groups = earlier.seeds_hash == draft.seeds_hash or groups(earlier) == groups(draft)
        return same_groups and earlier.tables.keys() <= {*tables, "snapshots"} and all(map(same_table, tables))
    except (DamagedFileError, *manifests.UNREADABLE_PARQUET):
        return False
