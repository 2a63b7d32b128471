"""What the UI marks as unsynced, asked of the class that its server asks. The days are SYNTHETIC."""

from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver, StaleStatus
from dagster._core.loader import LoadingContextForTest

from compute_assets.definitions import defs
from compute_assets.defs.seeds import seeds_after_edit
from compute_assets.launch.instance import open_instance
from compute_assets.pipeline.tables import TABLES
from compute_assets.settings import Settings
from compute_assets_tests.defs.conftest import DAY, materialize
from compute_assets_tests.support.synthetic import Writer, catalogue

NEXT = DAY + timedelta(days=1)


@pytest.fixture
def instance(store_path):
    with open_instance(Settings.load(), Writer(store_path).store) as opened:
        yield opened


def unsynced(instance, day):
    graph = defs.resolve_asset_graph()
    resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
    statuses = {
        name: resolver.get_status(key, str(day) if graph.get(key).is_partitioned else None)
        for name in (*TABLES, "snapshot")
        for key in [dg.AssetKey(name)]
    }
    return {name for name, status in statuses.items() if status != StaleStatus.FRESH}


def sensor_requests(instance):
    return seeds_after_edit.evaluate_tick(dg.build_sensor_context(instance=instance, definitions=defs)).run_requests


@pytest.mark.slow
def test_only_an_edit_unsyncs_a_day_and_a_rebuild_syncs_it(cli, pulled, instance, store_path, promote_t4):
    assert not sensor_requests(instance)
    Writer(store_path).record(NEXT, "aws", catalogue({"eu-west-1": {"a": ["H100"]}}))
    for day in (DAY, NEXT):
        assert cli("run", "--date", day).code == 0
    assert unsynced(instance, DAY) == set() == unsynced(instance, NEXT)
    assert not sensor_requests(instance)

    promote_t4()
    assert sensor_requests(instance)
    assert defs.resolve_job_def("read_seeds").execute_in_process(instance=instance).success
    assert not sensor_requests(instance)
    assert unsynced(instance, DAY) == {*TABLES, "snapshot"} - {"zones", "coverage"}

    assert cli("rebuild", "--from", NEXT).code == 0
    assert unsynced(instance, NEXT) == set() and "country_shares" in unsynced(instance, DAY)

    # One mart publishes the whole day, so no other table is left unsynced. A later edit still reaches them all.
    assert materialize("gpu_counts", instance=instance).success
    assert unsynced(instance, DAY) == set() == unsynced(instance, NEXT)
    for tier, stale in ((1, set()), (2, {*TABLES, "snapshot"} - {"zones", "coverage"})):
        promote_t4(tier)
        assert defs.resolve_job_def("read_seeds").execute_in_process(instance=instance).success
        assert unsynced(instance, DAY) == stale

    promote_t4(9)
    assert sensor_requests(instance)
