"""This release reads, verifies and writes to a store that an earlier one made, and gives the same figures."""

import json
import shutil
from datetime import date

import pytest

from compute_assets import connect
from compute_assets.pipeline.repair import repair_tables
from compute_assets.settings import Settings
from compute_assets.sources.archives.registry import fetch
from compute_assets.store.core import open_store
from compute_assets_tests.compatibility import interface
from compute_assets_tests.compatibility.conftest import FIRST, SECOND
from compute_assets_tests.compatibility.releases import installed
from compute_assets_tests.support.disks import remount, small_disk
from compute_assets_tests.support.marts import cut_short, override, query, tiers
from compute_assets_tests.support.mirror import asking, real_mirror
from compute_assets_tests.support.processes import dagster_ui, graphql
from compute_assets_tests.support.shared import needs_shared
from compute_assets_tests.support.stores import MAY

pytestmark = pytest.mark.compatibility

# Prints, for each table and view, a query that sums up all its rows, and the answer.
SUMMARIZE = """
import json, sys, compute_assets
# 0.1.0 took the bundled catalogue and the moto archive for two sources. These columns of the views say so.
CORRECTED = ("began", "ended", "cause", "is_arrival", "absent_on") if sys.argv[1] == "0.1.0" else ()
con = compute_assets.connect()
answers = {}
for (name,) in con.sql("SHOW TABLES").fetchall():
    row = ", ".join(f'"{column}"' for column in con.table(name).columns if column not in CORRECTED)
    sql = f"SELECT count(*), md5(string_agg(r, '' ORDER BY r)) FROM (SELECT row({row})::VARCHAR AS r FROM {name})"
    answers[name] = [sql, con.sql(sql).fetchall()[0]]
print(json.dumps(answers))
"""
# Each command's arguments, and words that it must print.
COMMANDS = {
    "shares": ([], "Norway"),
    "gpus": (["--date", SECOND], "H100"),
    "country": (["Norway"], "Norway"),
    "rank": (["--last-known"], "Norway"),
    "trend": ([], "Tier 1 zones"),
    "prices": (["h100", "--last-known"], "No on-demand price"),
    "zones": (["--chip", "h100", "--date", SECOND], "euw1-az2"),
    "classify": (["aws", "T4"], "tier_3"),
    "chips": (["h100"], "H100"),
    "roofline": (["h100", "--workload", "batch"], "H100"),
    "fit": (["--params", "7B", "--date", SECOND, "--sort", "size"], "H100"),
    "compare": ([FIRST, SECOND], "euw1-az2"),
    "snapshots": (["--all"], FIRST),
    "report": (["--out", "report.html"], "report.html"),
    "site": (["--out", "site"], "index.html"),
    "export": (["--format", "csv", "--out", "exported"], "exported"),
    "verify": (["--date", SECOND], SECOND),
    "doctor": (["--provider", "aws"], "aws"),
    "demo": ([], "United States"),
    "run": (["--provider", "aws", "--refresh"], "aws"),
    "backfill": (["--from", SECOND, "--to", "2025-03-03", "--provider", "aws"], "2025-03-03"),
    "rebuild": (["--from", FIRST, "--to", FIRST], FIRST),
    "import": (["fjord.csv", "--provider", "other", "--home-country", "NO"], "other"),
}
# These have tests of their own, below.
OTHERS = ("ui", "context", "capacity")
# Its store is the furthest from today's. test_manual.py runs the commands on a store of the last release.
on_the_first_release = pytest.mark.parametrize("release", ["0.1.0"], indirect=True)


def published_ids(store):
    return {json.loads(path.read_text())["snapshot_id"] for path in store.glob("manifests/*")}


def test_every_row_is_the_same_read_only_as_it_is_and_in_marts_made_again(release, old_store, cli, tmp_path):
    answers = json.loads(release.python("-c", SUMMARIZE, release.version))
    expected = {name: tuple(answer) for name, (_, answer) in answers.items()}
    assert all(expected[name][0] for name in ("snapshots", "zone_tiers", "zone_instances", "zone_history"))
    untouched = shutil.copytree(old_store, tmp_path / "untouched")

    def found(store):
        with connect(store) as con:
            return {name: con.sql(sql).fetchall()[0] for name, (sql, _) in answers.items()}

    assert found(old_store) == expected
    assert cli("rebuild", "--marts-only").code == 0
    assert found(old_store) == expected
    with small_disk(tmp_path / "disk") as disk:
        store = shutil.copytree(untouched, disk / "store")
        remount(disk, "ro")
        assert found(store) == expected
        assert len(query(f"FROM zone_tiers_as_of('{SECOND}')", store)) == 2


def test_every_id_verifies_and_gives_its_rows_also_after_a_run_and_a_rebuild(old_store, inputs, cli, monkeypatch):
    ids, current = published_ids(old_store), dict(query("SELECT snapshot_id, snapshot_date FROM snapshots"))
    assert ids > set(current)

    def rows(snapshot_id):
        with connect(snapshot=snapshot_id) as con:
            return con.sql("FROM zone_tiers ORDER BY ALL").fetchall()

    before = {snapshot_id: rows(snapshot_id) for snapshot_id in ids}
    for snapshot_id, day in current.items():
        assert before[snapshot_id] == query(f"FROM zone_tiers WHERE snapshot_date = '{day}' ORDER BY ALL") != []

    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", inputs[1]["COMPUTE_ASSETS_GIT_BASE"])
    assert cli("run", "--date", "2025-03-03", "--provider", "aws").code == 0
    assert set(current) < {snapshot_id for (snapshot_id,) in query("SELECT snapshot_id FROM snapshots")}
    assert tiers(day="2025-03-03") == {"euw1-az1": "tier_3", "euw1-az2": "tier_1"}
    assert tiers(day=FIRST) == {"euw1-az1": "tier_1", "euw1-az2": "no_gpu"}

    seeds = override(old_store.with_name("seeds"), tiers="accelerator_model,tier\nNVIDIA T4,2\n")
    monkeypatch.setenv("COMPUTE_ASSETS_SEEDS", str(seeds))
    assert cli("rebuild", "--from", FIRST, "--to", SECOND).code == 0
    assert tiers(day=FIRST)["euw1-az1"] == tiers(day=SECOND)["euw1-az1"] == "tier_2"
    assert {snapshot_id: rows(snapshot_id) for snapshot_id in ids} == before
    result = cli("verify", "--all")
    assert result.code == 0 and f"{len(list(old_store.glob('manifests/*')))} snapshots intact" in result.out, result
    assert cli("verify", "--snapshot", min(ids - set(current))).code == 0


def test_every_table_of_a_superseded_id_is_repaired(old_store, cli):
    manifest = json.loads((old_store / "manifests" / f"{FIRST}.000001.json").read_text())
    for file in manifest["tables"].values():
        cut_short(old_store / file["key"])
    assert repair_tables(open_store(Settings.load()), None, None) == []
    assert "(superseded) is verified" in cli("verify", "--snapshot", manifest["snapshot_id"]).out


def test_no_command_is_left_out():
    assert {line.split()[1] for line in interface.commands() if line.startswith("command ")} == {*COMMANDS, *OTHERS}


@on_the_first_release
@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_works_before_any_new_run(old_store, inputs, cli, monkeypatch, tmp_path, command):
    folder, settings = inputs
    shutil.copy(folder / "fjord.csv", tmp_path)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    arguments, words = COMMANDS[command]
    result = cli(command, *arguments)
    assert result.code == 0, result.err
    assert words.lower() in (result.out + result.err).lower()


@needs_shared
@on_the_first_release
def test_it_gains_the_context_and_keeps_its_ids(old_store, cli, monkeypatch):
    before = query("FROM snapshots ORDER BY ALL")
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", real_mirror())
    assert "compute-assets context" in cli("capacity").err
    cli("context")
    assert (
        query("SELECT count(*) > 200 FROM country_context") == [(True,)]
        and query("FROM snapshots ORDER BY ALL") == before
    )


@on_the_first_release
def test_the_ui_shows_the_earlier_runs(old_store, tmp_path):
    with dagster_ui(tmp_path / "ui.log") as url:
        runs = graphql(url, "{ runsOrError { ... on Runs { results { status } } } }")["runsOrError"]["results"]
    assert {"status": "SUCCESS"} in runs


def test_its_archive_cache_serves_without_a_new_clone(old_store, inputs, caplog):
    caplog.set_level("INFO", "compute_assets")
    fetched = fetch(
        asking("aws", date.fromisoformat(SECOND), inputs[1]["COMPUTE_ASSETS_GIT_BASE"], old_store / "cache")
    )
    assert b"H100" in fetched.files["instance_types.json"].content
    assert caplog.messages == []


def assert_same_zone_tiers(old, new, providers):
    with connect(old) as con:
        columns = ", ".join(con.table("zone_tiers").columns)
    [(day,)] = query("SELECT snapshot_date FROM snapshots", new)
    sql = f"SELECT {columns} FROM zone_tiers WHERE snapshot_date = '{day}' ORDER BY ALL"
    assert query(sql, new) == query(sql, old)
    assert query("SELECT count(DISTINCT provider) FROM zone_tiers", new) == [(providers,)]


def test_the_demo_gives_the_same_zone_tiers(original, demo_store):
    assert_same_zone_tiers(original, demo_store, providers=1)


def test_a_real_day_of_three_archives_gives_the_zone_tiers_of_the_first_release(may_store, tmp_path):
    installed("0.1.0").run(tmp_path / "old", (["run", "--date", MAY], {"COMPUTE_ASSETS_GIT_BASE": real_mirror()}))
    assert_same_zone_tiers(tmp_path / "old", may_store, providers=3)
