"""The code location, and the instance that the commands record their runs in."""

import sys
from datetime import UTC, datetime

import dagster as dg
import pytest
import yaml

from compute_assets import clock
from compute_assets.definitions import daily_partitions, defs
from compute_assets.defs.jobs import daily_schedule
from compute_assets.launch.instance import LOCATION, PROCESS_TAG, open_instance, this_process
from compute_assets.pipeline.tables import TABLES
from compute_assets.settings import Settings
from compute_assets_tests.support.processes import run_command
from compute_assets_tests.support.shared import ROOT
from compute_assets_tests.support.synthetic import Writer


def test_the_graph_is_loadable_described_and_in_order():
    dg.Definitions.validate_loadable(defs)
    graph = defs.resolve_asset_graph()
    for key in graph.get_all_asset_keys():
        assert graph.get(key).description and graph.get(key).group_name != "default", key
    parents = {key.to_user_string() for key in graph.get(dg.AssetKey("zone_accelerators")).parent_keys}
    assert {name for name in parents if name in TABLES} == {"zones", "zone_instances"}
    assert {"seed_tiers", "seed_extended_tiers", "seed_regions"} <= parents and "seed_countries" not in parents
    assert dg.AssetKey("raw_aws") in graph.get(dg.AssetKey("zones")).parent_keys
    assert daily_partitions.get_partition_keys()[:: daily_partitions.get_num_partitions() - 1] == [
        "2023-01-01",
        str(clock.today()),
    ]
    assert yaml.safe_load((ROOT / "dagster.yaml").read_text())["telemetry"] == {"enabled": False}


def test_the_schedule_asks_for_the_day_on_which_it_fires():
    context = dg.build_schedule_context(scheduled_execution_time=datetime(2026, 3, 4, 6, tzinfo=UTC))
    assert daily_schedule(context).partition_key == "2026-03-04"


@pytest.mark.slow
def test_a_wrong_schedule_is_refused_and_a_dotenv_file_is_read(tmp_path):
    (tmp_path / ".env").write_text("COMPUTE_ASSETS_SCHEDULE=daily\n")
    result = run_command("-c", "import compute_assets.definitions", command=[sys.executable])
    assert "COMPUTE_ASSETS_SCHEDULE is 'daily'. Set it to a cron expression" in result.stderr


@pytest.mark.slow
def test_a_day_with_nothing_observed_fails_with_the_reasons(cli, store_path):
    result = cli("run", "--date", "2025-02-10")
    assert result.code == 1 and "Nothing was observed" in result.err and "aws: An API knows only today" in result.err
    assert not (store_path / "marts.duckdb").exists()


def test_the_run_of_a_killed_command_is_marked_failed_and_a_live_one_is_not(store_path):
    settings, store = Settings.load(), Writer(store_path).store
    with open_instance(settings, store) as instance:
        for name, process in (("live", this_process()), ("dead", f"{this_process().split()[0]} {2**31 - 2}")):
            instance.add_run(dg.DagsterRun(name, tags={PROCESS_TAG: process}))
    with open_instance(settings, store) as instance:
        assert {run.job_name: run.is_failure for run in instance.get_runs()} == {"live": False, "dead": True}


def test_the_commands_and_the_workspace_name_the_same_code_location():
    assert (
        yaml.safe_load((ROOT / "workspace.yaml").read_text())["load_from"][0]["python_module"]["location_name"]
        == LOCATION
    )
