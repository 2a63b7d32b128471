"""Someone else's assets on top of ours, on SYNTHETIC days."""

import shutil
from datetime import timedelta

import dagster as dg
import polars as pl
import pytest

from compute_assets import connect
from compute_assets.definitions import daily_partitions, defs
from compute_assets.pipeline.tables import TABLES
from compute_assets_tests.defs.conftest import DAY, docs_example, failure, materialize
from compute_assets_tests.support.synthetic import catalogue, publish

EVERY = [*TABLES, "snapshot", "seed_tiers"]
received = {}


@dg.asset(partitions_def=daily_partitions, ins={name: dg.AssetIn() for name in EVERY})
def takes_all(**frames: pl.DataFrame) -> None:
    received.update(frames)


@dg.asset(partitions_def=daily_partitions)
def takes_a_mart(country_shares: pl.DataFrame) -> None:
    received["country_shares"] = country_shares


@dg.asset(partitions_def=daily_partitions)
def takes_a_staged_table(zone_tiers: pl.DataFrame) -> None:
    received["zone_tiers"] = zone_tiers


@dg.asset(partitions_def=daily_partitions, deps=["country_shares"])
def connects() -> None:
    with connect() as con:
        received["connected"] = con.sql("FROM country_shares").pl()


@dg.asset
def takes_every_day(zone_tiers: pl.DataFrame) -> None:
    received["zone_tiers"] = zone_tiers


MINE = [takes_all, takes_a_mart, takes_a_staged_table, connects, takes_every_day]
MERGED = dg.Definitions.merge(defs, dg.Definitions(assets=MINE, resources={"store": 1, "seeds": 2}))


@pytest.fixture(autouse=True)
def nothing_received():
    received.clear()


@pytest.mark.slow
def test_any_table_arrives_in_the_same_run_and_in_a_later_one(pulled, store_path, promote_t4):
    assert materialize(*EVERY, "takes_all", "connects", location=MERGED).success
    same_run = dict(received)
    assert same_run["zone_tiers"].select("snapshot_date", "tier").rows() == [(DAY, "tier_3")]
    assert same_run.pop("connected").equals(same_run["country_shares"]) and same_run["country_shares"].height == 6

    publish(store_path, DAY + timedelta(days=1), aws=catalogue({"eu-west-1": {"b": []}}))
    shutil.rmtree(store_path / "cache")
    received.clear()
    assert materialize("takes_all", location=MERGED).success
    assert all(received[name].equals(same_run[name]) for name in EVERY)
    from_parts = {"region_accelerators", "region_listings", "instance_prices", "country_prices", "country_premiums"}
    assert {name for name in EVERY if received[name].is_empty()} == from_parts

    promote_t4()
    assert MERGED.load_asset_value("zone_tiers", partition_key=str(DAY)).equals(same_run["zone_tiers"])


def test_a_staged_table_arrives_and_an_unpublished_mart_does_not(pulled):
    assert materialize("zone_tiers", location=MERGED).success
    assert materialize("takes_a_staged_table", location=MERGED).success
    assert received["zone_tiers"]["tier"].to_list() == ["tier_3"]
    assert f"country_shares is not published for {DAY}. Materialize" in failure(
        materialize("takes_a_mart", location=MERGED)
    )


@pytest.mark.slow
def test_an_asset_without_partitions_gets_every_published_day(store_path):
    for day in ("2026-01-05", "2026-03-01"):
        publish(store_path, day, aws=catalogue({"eu-west-1": {"a": []}}))
    job = MERGED.resolve_implicit_global_asset_job_def()
    assert job.execute_in_process(asset_selection=[takes_every_day.key]).success
    assert list(map(str, received["zone_tiers"]["snapshot_date"])) == ["2026-01-05", "2026-03-01"]


@pytest.mark.slow
def test_the_example_in_the_docs(store_path):
    publish(store_path, DAY, aws=catalogue({"eu-west-1": {"a": ["H100"]}, "eu-west-3": {"b": []}}))
    exec(docs_example(), module := {})
    result = materialize("country_shares", "can_train", "zones_observed", location=module["defs"])
    assert result.output_for_node("can_train") == ["IE"]
    assert result.output_for_node("zones_observed") == 2
