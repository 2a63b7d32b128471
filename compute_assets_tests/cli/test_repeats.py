"""A backfill copies the days on which no archive changed. The archive is SYNTHETIC."""

from datetime import date

import dagster as dg
import pytest

from compute_assets.definitions import daily_partitions, defs
from compute_assets.launch.instance import open_instance
from compute_assets.pipeline.repeat import Original
from compute_assets.settings import Settings
from compute_assets_tests.defs.test_staleness import unsynced
from compute_assets_tests.support.marts import override, query
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.synthetic import Writer, catalogue

DAYS = [date(2026, 4, number) for number in range(1, 31)]


@pytest.fixture
def archive(tmp_path, monkeypatch):
    made = SyntheticArchive(tmp_path / "mirror")
    made.commit("2026-04-01", moto_tree({"eu-west-1": {"a": ["T4"], "b": ["Zeta9"]}}))
    made.commit("2026-04-04", moto_tree({"eu-west-1": {"a": ["H100"], "b": ["Zeta9"]}}))
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", made.base)
    monkeypatch.setenv("COMPUTE_ASSETS_PROVIDERS", "aws,exoscale")
    return made


def repeated_on(store_path, day, days=DAYS, providers=("aws",), seeds=None):
    run = Writer(store_path, seeds)
    run.pull(day, ["aws"])
    run.publish(day)
    return Original(run.store, run.settings, run.seeds, day).repeated_on(days, providers)


@pytest.mark.slow
def test_a_copied_day_has_the_tables_of_a_run_and_is_a_partition_in_sync(cli, archive, store_path):
    result = cli("backfill", "--from", DAYS[0], "--to", DAYS[4])
    assert result.code == 0 and result.err.count("the same as") == 3, result.err
    tiers = query("SELECT tier FROM zone_tiers WHERE zone_id = 'a' ORDER BY snapshot_date")
    assert tiers == [("tier_3",)] * 3 + [("tier_1",)] * 2
    verified = cli("verify", "--all")
    assert verified.code == 0 and "not reproduced" not in verified.out, verified.err

    with open_instance(Settings.load(), Writer(store_path).store) as instance:
        runs = instance.get_runs()[::-1]
        assert [run.job_name for run in runs] == ["daily_snapshot", "copy_days"] * 2
        steps = [{step.step_key for step in instance.get_run_step_stats(run.run_id)} for run in runs[::2]]
        assert steps == [steps[0], steps[0] - {"seeds"}], "The second run leaves out the seeds, and adds nothing."
        for asset in ("raw_aws", "zone_instances", "country_shares", "snapshot"):
            assert instance.get_materialized_partitions(dg.AssetKey(asset)) == set(map(str, DAYS[:5]))
        assert [unsynced(instance, day) for day in DAYS[:5]] == [set()] * 5
        check = dg.AssetCheckKey(dg.AssetKey("zone_instances"), "chips_identified")
        results = instance.event_log_storage.get_asset_check_execution_history(check, limit=9)
        assert {(each.partition, each.status.value) for each in results} == {(str(d), "FAILED") for d in DAYS[:5:3]}
        assert defs.resolve_job_def("read_seeds").execute_in_process(instance=instance).success
        assert unsynced(instance, DAYS[1]) == set(), "Reading the same seeds again changes nothing."
        [copied] = instance.fetch_materializations(check.asset_key, limit=1).records
        assert copied.run_id == runs[-1].run_id and "Zeta9" in str(copied.asset_materialization.metadata["findings"])

    published = query("FROM snapshots")
    assert cli("rebuild", "--from", DAYS[1], "--to", DAYS[1]).code == 0
    assert query("FROM snapshots") == published, "A run gives the very files that were copied."


@pytest.mark.slow
def test_a_weekly_backfill_marks_no_day_in_between(cli, archive, store_path):
    result = cli("backfill", "--from", DAYS[3], "--to", DAYS[17], "--every", "week")
    assert result.code == 0 and result.err.count("the same as") == 2, result.err
    with open_instance(Settings.load(), Writer(store_path).store) as instance:
        statuses = instance.get_status_by_partition(dg.AssetKey("snapshot"), list(map(str, DAYS)), daily_partitions)
    marked = {day: status.value for day, status in statuses.items() if status}
    assert marked == dict.fromkeys(map(str, DAYS[3:18:7]), "MATERIALIZED")


@pytest.mark.slow
def test_repeats_end_at_a_commit_and_where_the_archive_goes_stale(archive, store_path):
    assert repeated_on(store_path, DAYS[0]) == DAYS[1:3]
    assert repeated_on(store_path, DAYS[3], [date(2026, 6, number) for number in range(4, 9)]) == [
        date(2026, 6, 4),
        date(2026, 6, 5),
    ]


def test_repeats_end_where_the_seeds_open_or_close_a_region(archive, store_path, tmp_path):
    seeds = override(tmp_path / "seeds", regions="provider,region,country,closed_on\naws,eu-west-1,IE,2026-04-07\n")
    assert repeated_on(store_path, DAYS[3], seeds=seeds) == DAYS[4:6]


def test_a_day_with_pulls_or_an_import_of_its_own_is_no_repeat(archive, store_path):
    run = Writer(store_path)
    run.record(DAYS[4], "gcp", catalogue({"us-east1": {"b": []}}))
    run.record(DAYS[6], "fjord", catalogue({"oslo": {"osl": ["T4"]}}), "file")
    assert repeated_on(store_path, DAYS[3]) == [DAYS[5]]


def test_a_provider_that_was_not_asked_for_is_never_copied(archive, store_path):
    assert repeated_on(store_path, DAYS[0], providers=["gcp"]) == []
