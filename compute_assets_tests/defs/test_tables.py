"""What materializing a table does, and what its page then says. The days are SYNTHETIC."""

import dataclasses
import functools

import dagster as dg
import polars as pl
import pytest

from compute_assets.definitions import defs
from compute_assets.pipeline.tables import MARTS, STAGED, TABLES
from compute_assets_tests.defs.conftest import DAY, checks, failure, materialize, materialized
from compute_assets_tests.support.marts import cut_short, everything, query, tiers
from compute_assets_tests.support.synthetic import Writer, catalogue, norway

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("mart", MARTS)
def test_a_mart_that_is_green_is_published(store_path, mart):
    Writer(store_path).record(DAY, "azure", norway("H100", in_zones=["T4"]))
    result = materialize(mart)
    [(snapshot_id,)] = query("SELECT snapshot_id FROM snapshots")
    assert list(materialized(result)) == [*TABLES, "snapshot"]
    assert all(snapshot_id in page["status"].value for page in materialized(result).values())
    assert materialized(result)[mart]["dagster/row_count"].value == len(rows := query(f"FROM {mart}"))
    # These two need Google's list by region, and a price in the United States.
    assert rows or mart in ("region_listings", "country_premiums")


def test_a_staged_table_says_so_until_it_is_published_and_never_mixes(pulled, promote_t4):
    assert materialize("snapshot").success
    before = everything()
    promote_t4(2)
    page = materialized(materialize("zone_tiers"))["zone_tiers"]
    assert page["status"].value.startswith("Staged only") and page["preview"].records[0].data["tier"] == "tier_2"
    assert everything() == before

    promote_t4(1)
    result = materialize("gpu_counts")
    for table in ("zone_tiers", "gpu_counts", "country_shares WHERE share = 1"):
        assert query(f"SELECT tier FROM {table}") == [("tier_1",)]
    assert materialized(result)["zone_tiers"]["status"].value.startswith("Published")
    said = (event.event_specific_data.asset_observation for event in materialize().get_asset_observation_events())
    assert [o.asset_key.path[0] for o in said if o.metadata["status"].value.startswith("Published")] == STAGED


def test_a_later_run_takes_what_is_staged_and_makes_again_what_is_damaged(pulled, store_path):
    def remade(*names):
        with dg.DagsterInstance.ephemeral() as instance:
            result = materialize(*names, instance=instance)
            assert result.success
            return any("is not staged" in entry.user_message for entry in instance.all_logs(result.run_id))

    assert not remade("zones", "zone_instances")
    assert not remade("zone_accelerators")
    cut_short(next(store_path.glob("cache/staging/*/*-zones.parquet")))
    assert remade("zone_accelerators")


def test_a_pull_that_arrives_during_a_run_is_published_with_it(pulled, store_path, monkeypatch):
    real, arriving = TABLES["gpu_counts"], [catalogue({"europe-west1": {"b": ["H100"]}})]

    @functools.wraps(real.transform)
    def interrupted(day, zone_tiers, zone_accelerators):
        while arriving:
            Writer(store_path).record(DAY, "gcp", arriving.pop())
        return real.transform(day, zone_tiers, zone_accelerators)

    monkeypatch.setitem(TABLES, "gpu_counts", dataclasses.replace(real, transform=interrupted))
    result = materialize("gpu_counts")
    assert result.success
    assert materialized(result)["gpu_counts"]["dagster/row_count"].value == 2
    assert tiers() == {"a": "tier_3", "b": "tier_1"}


def test_a_failed_blocking_check_is_shown_and_no_mart_turns_green(pulled, store_path, monkeypatch):
    real = TABLES["gpu_counts"]

    def doubled(day, zone_tiers, zone_accelerators):
        return pl.concat([real.transform(day, zone_tiers, zone_accelerators)] * 2)

    monkeypatch.setitem(TABLES, "gpu_counts", dataclasses.replace(real, transform=doubled))
    result = materialize(*STAGED, *MARTS, "snapshot")
    assert not result.success and set(materialized(result)) == set(STAGED)
    check = checks(result)["gpu_counts", "unique_key"]
    assert not check.passed and check.severity == dg.AssetCheckSeverity.ERROR
    assert not (store_path / "marts.duckdb").exists()


def test_running_a_check_alone_publishes_nothing(pulled, store_path):
    check = dg.AssetCheckKey(dg.AssetKey("country_shares"), "shares_add_up")
    job = defs.resolve_job_def("daily_snapshot").get_subset(asset_selection=set(), asset_check_selection={check})
    result = job.execute_in_process(partition_key=str(DAY))
    assert [each.passed for each in checks(result).values()] == [True]
    assert not (store_path / "marts.duckdb").exists()


def test_a_check_names_its_day_and_lists_every_finding(store_path):
    unknown = [f"Zeta Z{number}" for number in range(100, 140)]
    Writer(store_path).record(DAY, "aws", catalogue({"eu-west-1": {"a": unknown}}))
    result = materialize("zone_instances")
    check = checks(result)["zone_instances", "chips_identified"]
    assert (check.partition, check.metadata["day"].value, check.severity.value) == (str(DAY), str(DAY), "WARN")
    for shown in (check.metadata, materialized(result)["zone_instances"]):
        assert [record.data["item"] for record in shown["findings"].records] == unknown


def test_a_bad_seed_fails_its_check_and_the_pulls_are_still_kept(pulled, store_path, promote_t4):
    promote_t4(9)
    result = materialize()
    assert "line 2" in checks(result)["seed_tiers", "schema"].metadata["problems"].value
    assert not result.success and result.is_node_success("raw")
    assert not (store_path / "marts.duckdb").exists()


def test_errors_point_to_assets_and_not_to_a_terminal(store_path):
    texts = [failure(materialize("zones")), failure(materialize("report"))]
    Writer(store_path).record(DAY, "aws", catalogue({"eu-west-1": {"a": []}}))
    assert materialize("snapshot").success
    cut_short(store_path / "marts.duckdb")
    texts.append(failure(materialize("report")))
    for blob in store_path.glob("blobs/*/*"):
        cut_short(blob)
    texts.append(failure(materialize("zones")))
    for text in texts:
        assert "materializ" in text.lower() and "compute-assets" not in text and "--" not in text, text
