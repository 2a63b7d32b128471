"""The tags by which Dagster knows what a materialization was made from, and so whether it is in sync.

Dagster writes them only for the assets that were selected, from what it knew when their step began. One mart
publishes every table of its day, so that step writes them itself.
"""

from collections.abc import Iterable

import dagster as dg

from compute_assets.transforms.identity import METHOD_VERSION

_VERSION = "dagster/data_version"


class Provenance:
    """For one day. An input is looked up once, so a table must be materialized before those that are made from it."""

    def __init__(self, instance: dg.DagsterInstance, day: str) -> None:
        self._instance, self._day = instance, day
        self._inputs: dict[str, dict[str, str]] = {}

    def tags(self, version: dg.DataVersion, inputs: Iterable[str]) -> dict[str, str]:
        tags = {_VERSION: version.value, f"{_VERSION}_is_user_provided": "true", "dagster/code_version": METHOD_VERSION}
        for name in inputs:
            if name not in self._inputs:
                self._inputs[name] = self._of_input(name)
            tags |= self._inputs[name]
        return tags

    def _of_input(self, name: str) -> dict[str, str]:
        key = dg.AssetKey(name)
        found = self._instance.fetch_materializations(key, limit=1).records
        if found and found[0].partition_key not in (None, self._day):
            of_day = dg.AssetRecordsFilter(key, asset_partitions=[self._day])
            found = self._instance.fetch_materializations(of_day, limit=1).records
        made = found[0].asset_materialization if found else None
        return {
            f"dagster/input_data_version/{name}": ((made and made.tags) or {}).get(_VERSION, "INITIAL"),
            f"dagster/input_event_pointer/{name}": str(found[0].storage_id) if found else "NULL",
        }
