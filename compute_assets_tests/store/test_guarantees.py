"""The store's guarantees, on SYNTHETIC days."""

import dataclasses
import functools
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import duckdb
import polars as pl
import pytest

from compute_assets import connect
from compute_assets.errors import NoSnapshotError, StoreError
from compute_assets.pipeline.day import CheckFailedError
from compute_assets.pipeline.tables import TABLES
from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import dtypes
from compute_assets.sources import synthetic
from compute_assets.store import manifests
from compute_assets_tests.support.marts import cut_short, everything, files, override, query, tiers
from compute_assets_tests.support.synthetic import Writer, catalogue, norway, publish

pytestmark = pytest.mark.slow

FIRST, SECOND = date(2026, 1, 1), date(2026, 1, 2)
HOLD = "import duckdb, sys; con = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); sys.stdin.read()"


def zone(name, *chips):
    return catalogue({"eu-west-1": {name: chips}})


@pytest.fixture
def published(store_path):
    return publish(store_path, FIRST, aws=zone("a", "T4"))


def test_an_empty_store_names_the_command_and_is_not_created(store_path):
    with pytest.raises(NoSnapshotError, match="compute-assets demo"):
        connect()
    assert not store_path.exists()


def test_the_file_works_alone_with_comments_and_in_an_old_format(store_path, tmp_path):
    publish(store_path, FIRST, azure=norway("H100", in_zones=["T4"]))
    shutil.copy(store_path / "marts.duckdb", tmp_path / "alone.duckdb")
    with duckdb.connect(tmp_path / "alone.duckdb", read_only=True) as con:
        for table, schema in SCHEMAS.items():
            described = con.execute(
                "SELECT column_name, comment FROM duckdb_columns() WHERE table_name = ? ORDER BY column_index", [table]
            ).fetchall()
            assert [name for name, comment in described if comment] == list(dtypes(schema))
            # The last two need Google's list by region, and a price in the United States.
            assert con.execute(f"FROM {table}").fetchall() or table in ("region_listings", "country_premiums")
    # Bytes 12 to 20 of the header hold the storage version; 64 is that of DuckDB 1.0.
    assert int.from_bytes((tmp_path / "alone.duckdb").read_bytes()[12:20], "little") == 64


def test_a_connection_is_read_only(published):
    with connect() as con, pytest.raises(duckdb.Error, match="read-only"):
        con.execute("DELETE FROM zones")


def test_a_cursor_sees_the_marts(published):
    with connect() as con:
        assert con.cursor().execute("SELECT count(*) FROM zones JOIN zone_instances USING (zone_id)").fetchall() == [
            (2,)
        ]


def test_readers_block_no_run_and_keep_their_view(published, store_path):
    holder = [sys.executable, "-c", HOLD, store_path / "marts.duckdb"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other, connect() as notebook:
        assert other.stdout.readline()
        publish(store_path, FIRST, aws=zone("a", "H100"))
        assert tiers() == {"a": "tier_1"}
        assert notebook.execute("SELECT tier FROM zone_tiers").fetchall() == [("tier_3",)]
        assert notebook.execute("SELECT max(accelerator_model) FROM zone_instances").fetchall() == [("NVIDIA T4",)]


def test_the_same_content_gives_the_same_id_whenever_it_was_fetched(published, store_path, tmp_path):
    before = files(store_path)
    assert Writer(store_path).publish(FIRST) == published
    assert files(store_path) == before
    assert publish(tmp_path / "elsewhere", FIRST, aws=zone("a", "T4")).snapshot_id == published.snapshot_id
    seeds = override(tmp_path / "seeds", tiers="accelerator_model,tier\nNVIDIA L4,1\n")
    others = publish(store_path, FIRST, seeds=seeds), publish(store_path, FIRST, aws=zone("a", "T4", "M60"))
    assert len({published.snapshot_id, *(other.snapshot_id for other in others)}) == 3


def test_a_failed_check_publishes_nothing(published, store_path, monkeypatch):
    real = TABLES["country_shares"].transform

    @functools.wraps(real)
    def halved(*inputs):
        return real(*inputs).with_columns(pl.col("share") / 2)

    spoilt = dataclasses.replace(TABLES["country_shares"], transform=halved)
    monkeypatch.setitem(TABLES, "country_shares", spoilt)
    before = everything()
    for day in (FIRST, SECOND):
        with pytest.raises(CheckFailedError, match="shares of IE add up to 0\\.5"):
            publish(store_path, day, aws=zone("a", "H100"))
    assert everything() == before


def test_a_run_that_built_before_another_pulled_publishes_both(store_path):
    slow = Writer(store_path)
    slow.record(FIRST, "aws", zone("a", "T4"))
    inputs = slow.inputs(FIRST)
    publish(store_path, FIRST, gcp=zone("b", "H100"))
    slow.publish(FIRST, inputs)
    assert tiers() == {"a": "tier_3", "b": "tier_1"}


def test_concurrent_runs_all_land(store_path):
    jobs = [(FIRST, "aws"), (FIRST, "gcp"), (SECOND, "aws"), (SECOND, "azure")]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda job: publish(store_path, job[0], **{job[1]: zone("a")}), jobs))
    assert query("SELECT snapshot_date, provider FROM zone_tiers ORDER BY ALL") == jobs


@pytest.mark.parametrize("name", ["moved", "it's [a] *copy*", "year=2026"])
def test_the_store_can_be_moved(published, store_path, tmp_path, name):
    before = everything()
    moved = store_path.rename(tmp_path / name)
    assert everything(moved) == before
    publish(moved, SECOND, aws=zone("b"))
    assert query("SELECT count(DISTINCT snapshot_date) FROM zone_instances", moved) == [(2,)]
    assert everything(moved)["zone_instances"][:2] == before["zone_instances"]


def test_a_stray_write_ahead_log_does_not_spoil_the_next_marts(published, store_path):
    (store_path / "marts.duckdb.wal").write_bytes(b"left by some client")
    publish(store_path, SECOND, aws=zone("b"))
    assert len(query("FROM snapshots")) == 2


def test_marts_of_an_earlier_layout_are_laid_out_afresh_with_every_day(published, store_path):
    (store_path / "marts.duckdb").chmod(0o644)
    with duckdb.connect(store_path / "marts.duckdb") as con:
        con.execute("DROP VIEW zone_history; UPDATE internal.layout SET version = 'earlier'")
    publish(store_path, SECOND, aws=zone("b"))
    assert tiers() == {"a": "tier_3", "b": "no_gpu"}
    assert query("SELECT zone_id FROM zone_history ORDER BY 1") == [("a",), ("b",)]


def test_a_newer_format_is_refused_untouched(published, store_path, cli):
    (store_path / "store.json").write_text(json.dumps({"format": 2}))
    before = sorted(store_path.rglob("*")), files(store_path)
    for command in (["shares"], ["demo"], ["run"], ["rebuild"], ["rebuild", "--marts-only"], ["verify"], ["ui"]):
        result = cli(*command)
        assert result.code == 1 and "format 2" in result.err and "Upgrade" in result.err
    assert (sorted(store_path.rglob("*")), files(store_path)) == before


@pytest.mark.parametrize("damage", [cut_short, lambda path: path.unlink()])
def test_damaged_marts_are_named_and_the_next_run_restores_them(published, store_path, damage):
    damage(store_path / "marts.duckdb")
    with pytest.raises(StoreError, match=r"(?s)marts\.duckdb.*rebuild --marts-only"):
        connect()
    publish(store_path, SECOND, aws=zone("b"))
    assert tiers() == {"a": "tier_3", "b": "no_gpu"}


@pytest.mark.parametrize(
    "pattern", ["manifests/*.json", "tables/*/*/zone_instances.parquet", "tables/*/*/zones.parquet"]
)
def test_a_damaged_day_stays_in_the_marts_and_its_next_run_mends_it(published, store_path, pattern):
    before = everything()
    cut_short(next(store_path.glob(pattern)))
    publish(store_path, SECOND, aws=zone("b"))
    assert tiers(day=FIRST) == {"a": "tier_3"}
    run = Writer(store_path)
    assert run.publish(FIRST).snapshot_id == published.snapshot_id
    assert run.marts.update(from_scratch=True) == []
    assert all(set(rows) <= set(everything()[table]) for table, rows in before.items())


def test_a_lost_pull_never_drops_its_provider_from_a_published_day(store_path):
    publish(store_path, FIRST, aws=zone("a"), gcp=zone("b"))
    lost = next(store_path.glob("raw/*/gcp_*"))
    lost.unlink()
    with pytest.raises(StoreError, match=lost.name):
        Writer(store_path).publish(FIRST)
    assert len(tiers()) == 2


def test_files_of_a_commit_that_died_are_cleaned_up_and_nothing_else(published, store_path, monkeypatch):
    def die(*_, **__):
        raise SystemExit

    (store_path / "tmp").mkdir()
    (store_path / "tmp" / "mine.txt").write_text("a user's own file")
    before = files(store_path)
    draft = published.model_copy(update={"day": SECOND})
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(manifests.Manifest, "model_dump_json", die)
        manifests.commit(Writer(store_path).store, draft, None, {"zones": manifests.to_parquet(pl.DataFrame({"a": 1}))})
    (store_path / ".unfinished-x").mkdir()
    (store_path / ".unfinished-x" / "marts.duckdb").write_bytes(b"half")
    assert len(files(store_path)) == len(before) + 3
    Writer(store_path).publish(FIRST)
    assert files(store_path) == before


def test_a_parser_that_regresses_never_drops_its_provider_from_a_published_day(store_path, monkeypatch):
    publish(store_path, FIRST, aws=zone("a"), gcp=zone("b"))
    run, parse = Writer(store_path), synthetic.parse
    monkeypatch.setattr(synthetic, "parse", lambda content: parse(content) if "a" in parse(content).zones else 1 / 0)
    with pytest.raises(StoreError, match="no longer read"):
        run.publish(FIRST)
    assert len(tiers()) == 2


@pytest.mark.parametrize(
    ("provider", "region", "unlisted"), [("alibaba", "us-southeast-1", None), ("oracle", "new-1", "not_enabled")]
)
def test_a_region_that_only_some_accounts_see_is_not_said_to_have_closed(store_path, provider, region, unlisted):
    for day, regions in ((FIRST, ["other", region]), (SECOND, ["other"])):
        publish(store_path, day, **{provider: catalogue({r: {r: ["T4"]} for r in regions}, unlisted=unlisted)})
    assert query(f"SELECT zone_id, cause FROM compare_zones('{FIRST}', '{SECOND}')") == [(region, "coverage")]
