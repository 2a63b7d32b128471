"""Every release must open a store of format 1. The sample is never made again, and nor are these expectations.

Release 0.1.0 made it from SYNTHETIC input: two archive days of AWS, the first of them rebuilt with T4 moved to tier 1,
and an import and an API pull from each replay server on the last. Dagster's records and the caches are left out.
"""

import json
from pathlib import Path

import duckdb
import pytest

from compute_assets import connect
from compute_assets.marts.days import days_without
from compute_assets.schemas.seeds import SEEDS
from compute_assets_tests.support.fixtures import seeds_of_format_1
from compute_assets_tests.support.marts import everything, query, tiers, unpack_format_1
from compute_assets_tests.support.synthetic import Writer, publish

pytestmark = pytest.mark.slow

API_DAY = "2026-12-25"


@pytest.fixture(autouse=True)
def sample(store_path):
    unpack_format_1(store_path)


@pytest.fixture
def own_seeds(monkeypatch):
    """As if this release shipped the sample's seeds. Its own have been corrected since, and give other figures."""
    records = {name: seeds_of_format_1()[name].to_dicts() for name in SEEDS}
    monkeypatch.setattr("compute_assets.reference.seeds._shipped_records", lambda: records)
    monkeypatch.setattr("compute_assets.reference.seeds._shipped_seeds", seeds_of_format_1)


def assert_whole():
    assert (tiers(day="2025-03-01"), tiers(day="2025-03-02")) == ({"euw1-az1": "tier_1"}, {"euw1-az1": "tier_2"})
    seen = f"SELECT count(DISTINCT provider) FROM zone_instances WHERE snapshot_date = '{API_DAY}'"
    assert query(seen) == [(11,)]


def test_it_opens_as_it_is(cli):
    assert_whole()
    assert cli("compare", "2025-03-01", "2025-03-02", "--format", "json").json()[0]["zone_id"] == "euw1-az1"
    assert cli("shares", "--date", "2025-03-01", "--format", "json").json()[0]["share"] == 1
    assert query("SELECT tier FROM zone_tiers WHERE provider = 'fjord'") == [("tier_1",)]


def test_every_id_that_it_ever_published_verifies(cli, store_path):
    ids = [json.loads(path.read_text())["snapshot_id"] for path in store_path.glob("manifests/*")]
    assert len(set(ids)) == 5
    result = cli("verify", "--all")
    assert result.code == 0, result.err
    assert "5 snapshots intact, 5 reproduced" in result.out and all(snapshot_id in result.out for snapshot_id in ids)


def test_it_can_be_restored_and_written_to(cli, own_seeds):
    assert cli("rebuild", "--marts-only").code == 0
    assert_whole()
    cited = current_ids()
    assert cli("rebuild", "--from", API_DAY).code == 0
    assert_whole()
    assert_still_gives_its_day(cli, cited[API_DAY], API_DAY)


def assert_still_gives_its_day(cli, snapshot_id, day):
    with connect(snapshot=snapshot_id) as con:
        assert dict(con.sql("SELECT zone_id, tier FROM zone_tiers").fetchall()) == tiers(day=day)
    assert cli("verify", "--snapshot", snapshot_id).code == 0


def current_ids():
    return dict(query("SELECT snapshot_date::VARCHAR, snapshot_id FROM snapshots"))


def test_a_superseded_id_gives_its_figures():
    with connect(snapshot=json.loads(Path("store/manifests/2025-03-01.000001.json").read_text())["snapshot_id"]) as con:
        assert con.sql("SELECT tier FROM zone_tiers").fetchall() == [("tier_3",)]


def test_corrected_specifications_give_another_id_and_the_cited_one_keeps_its_figures(cli, store_path):
    cited, b300 = current_ids()["2025-03-02"], "SELECT bandwidth_gb_s FROM accelerators WHERE accelerator_model = ?"
    corrected = publish(store_path, "2025-03-02").snapshot_id
    for snapshot_id, bandwidth in ((cited, 7700), (corrected, 8000)):
        with connect(snapshot=snapshot_id) as con:
            assert con.execute(b300, ["NVIDIA B300"]).fetchall() == [(bandwidth,)]
    assert cli("verify", "--snapshot", cited).code == 0


def test_an_import_and_its_removal_leave_the_cited_id_readable(cli, tmp_path, own_seeds):
    cited = current_ids()
    (tmp_path / "loch.csv").write_text("zone,country,accelerator\nness-1,GB,NVIDIA H100\n")
    assert cli("import", "loch.csv", "--provider", "loch", "--date", "2025-03-01").code == 0
    assert current_ids() != cited
    assert cli("import", "--remove", "--provider", "loch", "--date", "2025-03-01").code == 0
    assert_still_gives_its_day(cli, cited["2025-03-01"], "2025-03-01")


@pytest.mark.parametrize("lost", ["manifests/2025-03-02.*", "tables/*=2025-03-02/*/zone_tiers.parquet"])
def test_a_day_that_lost_a_file_is_repaired(cli, store_path, own_seeds, lost):
    next(store_path.glob(lost)).unlink()
    publish(store_path, "2025-03-02")
    assert_whole()
    assert cli("verify", "--date", "2025-03-02").code == 0


def test_a_missing_manifest_loses_no_day_when_the_marts_are_laid_out_afresh(store_path):
    before = everything()
    with connect() as con:
        held = con.table("accelerators").columns
    for name in ("2025-03-01.000002.json", "2025-03-02.000001.json"):
        (store_path / "manifests" / name).unlink()
    [problem] = Writer(store_path).marts.update()
    assert "2025-03-01.000002.json" in problem and "2025-03-02.000001.json" in problem
    # The columns that were added since are left aside.
    after = everything() | {"accelerators": query(f"SELECT {', '.join(held)} FROM accelerators ORDER BY ALL")}
    gained = {name: after[name] for name in ("countries", "country_groups")}
    assert all(gained.values()) and after == before | gained


def test_its_marts_alone_give_a_current_id_and_never_another_days_accelerators(cli, store_path, tmp_path):
    alone = tmp_path / "alone"
    alone.mkdir()
    # Before the store is opened, which upgrades its marts.
    (alone / "marts.duckdb").write_bytes((store_path / "marts.duckdb").read_bytes())
    ids = current_ids()
    with connect(alone, snapshot=ids[API_DAY]) as con, connect(alone) as newest:
        held = newest.table("accelerators")
        assert con.sql("FROM accelerators").select(*held.columns).fetchall() == held.fetchall() != []
        assert days_without(newest, "zones") == [] and API_DAY in map(str, days_without(newest, "instance_prices"))
    with connect(alone, snapshot=ids["2025-03-01"]) as con:
        assert con.sql("SELECT tier FROM zone_tiers").fetchall() == [("tier_1",)]
        with pytest.raises(duckdb.Error, match="lacks the accelerators"):
            con.sql("FROM accelerators").fetchall()
