"""The context in the store, beside a SYNTHETIC day."""

import json
import shutil

import duckdb
import pytest

from compute_assets import clock, connect
from compute_assets.marts import alerts
from compute_assets.pipeline import context
from compute_assets.schemas.context import CONTEXT
from compute_assets.store.context import manifest_keys
from compute_assets_tests.support import s3
from compute_assets_tests.support.context import CLUSTERS, FILES, publish_context, store_pull
from compute_assets_tests.support.marts import cut_short, everything, query, unpack_format_1
from compute_assets_tests.support.shared import ROOT
from compute_assets_tests.support.synthetic import Writer, catalogue, publish

DAY = "2026-01-05"
AWS = catalogue({"eu-west-1": {"euw1-az1": ["H100"]}})
MANIFEST = "context/manifests/000001.json"


def held():
    return {name: query(f"FROM {name} ORDER BY ALL") for name in CONTEXT}


def blob(store_path, digest):
    return next(store_path.glob(f"blobs/*/{digest}.zst"))


@pytest.mark.slow
def test_it_works_before_any_day_and_outlasts_later_ones(cli, store_path, tmp_path):
    publish_context(store_path)
    published = held()
    assert all(published.values()) and cli("verify", "--all").out.startswith("The context of")
    assert cli("capacity").code == 0 and "No day has been published" in cli("shares").err
    with connect() as con:
        assert alerts.lasting(con, clock.now()) == []
    (store_path / "marts.duckdb").unlink()
    assert "rebuild --marts-only" in cli("capacity").err
    assert cli("rebuild", "--marts-only").code == 0 and held() == published

    with_context = publish(store_path, DAY, aws=AWS)
    assert held() == published
    assert with_context.snapshot_id == publish(tmp_path / "plain", DAY, aws=AWS).snapshot_id


@pytest.mark.slow
def test_it_changes_nothing_in_a_store_of_the_first_release_and_outlasts_a_rebuild(cli, store_path):
    unpack_format_1(store_path)
    assert cli("rebuild", "--marts-only").code == 0
    before = everything()
    publish_context(store_path)
    published = held()
    assert everything() == before and cli("verify", "--all").code == 0
    assert cli("rebuild", "--to", "2025-03-01").code == 0 and held() == published


@pytest.mark.slow
@pytest.mark.parametrize("what", ["lost manifest", "manifest", "table", "pull", "raw file"])
def test_damage_is_named_the_marts_keep_the_context_and_publishing_again_repairs_it(cli, store_path, what):
    publish(store_path, DAY, aws=AWS)
    publish_context(store_path)
    published, manifest = held(), json.loads((store_path / MANIFEST).read_text())
    pull = store_path / manifest["pulls"]["population"]
    path = {
        "table": blob(store_path, manifest["tables"]["gpu_clusters"]),
        "pull": pull,
        "raw file": blob(store_path, json.loads(pull.read_text())["sha256"]),
    }.get(what, store_path / MANIFEST)
    path.unlink() if what == "lost manifest" else cut_short(path)

    result = cli("verify", "--all")
    assert result.code == 1 and path.name in result.err and "`compute-assets context`" in result.err
    assert "The store is verified" not in result.out and cli("verify", "--date", DAY).code == 0
    assert cli("rebuild", "--marts-only").code == (what not in ("pull", "raw file")) and held() == published
    publish_context(store_path)
    assert cli("verify").code == 0 and (store_path / "context/manifests/000002.json").exists()


@pytest.mark.slow
def test_verify_sees_marts_and_tables_that_the_pulls_do_not_give(cli, store_path, monkeypatch):
    publish_context(store_path)
    marts = store_path / "marts.duckdb"
    marts.chmod(0o644)
    with duckdb.connect(marts) as con:
        con.execute("UPDATE gpu_clusters SET power_mw = 1")
    with marts.open("ab") as file:
        file.write(bytes(2**22))  # DuckDB leaves free blocks unwritten, which would pass for a file cut short.
    assert "gpu_clusters in" in cli("verify").err
    assert cli("rebuild", "--marts-only").code == cli("verify").code == 0

    real = context.TABLES["country_context"]
    changed = real._replace(transform=lambda *rows: real.transform(*rows).head(1))
    monkeypatch.setitem(context.TABLES, "country_context", changed)
    assert "country_context differs" in cli("verify").err and cli("verify", "--intact-only").code == 0


@pytest.mark.slow
def test_the_parts_that_the_docs_name_are_a_whole_backup(cli, store_path, tmp_path, monkeypatch):
    publish_context(store_path)
    published = held()
    listed = (ROOT / "docs" / "operations.md").read_text().partition("for part in ")[2].partition(";")[0].split()
    for part in (part for part in listed if (store_path / part).is_dir()):
        shutil.copytree(store_path / part, tmp_path / "backup" / part)
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(tmp_path / "backup"))
    assert cli("rebuild", "--marts-only").code == cli("verify", "--all").code == 0 and held() == published


@pytest.mark.slow
def test_on_s3_the_run_that_loses_a_race_publishes_the_newer_pull(cli, tmp_path, monkeypatch):
    with s3.Server() as server:
        own = {"STORE": server.store, "S3_ENDPOINT": server.url, "CACHE": str(tmp_path / "cache")}
        for name, value in (own | {"S3_ACCESS_KEY_ID": "own-key", "S3_SECRET_ACCESS_KEY": "own-secret"}).items():
            monkeypatch.setenv(f"COMPUTE_ASSETS_{name}", value)
        run = Writer(server.store)
        for name, content in FILES.items():
            store_pull(run, name, content)

        def overtake():
            publish_context(server.store, {"epoch_clusters": CLUSTERS.replace(b",600,", b",700,")})

        server.once("PUT", MANIFEST, overtake)
        context.publish(run.store, run.seeds)
        run.marts.update()
        publish(server.store, DAY, aws=AWS)
        assert len(manifest_keys(run.store)) == 2
        assert query("SELECT h100_equivalents FROM gpu_clusters WHERE name = 'Alpha 2'") == [(700,)]
        assert cli("verify", "--all").code == 0
