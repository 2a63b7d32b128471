"""`verify` and `snapshots`, on a whole store and on one that has lost files. All days are SYNTHETIC."""

import json
import shutil
from datetime import date

import duckdb
import pytest

import compute_assets
from compute_assets import connect
from compute_assets.catalogue import RawFile
from compute_assets.marts.days import days_without
from compute_assets.pipeline import verify
from compute_assets.pipeline.pull import new_pull
from compute_assets.store import blobs, pulls
from compute_assets_tests.support.marts import cut_short, everything, query, tiers
from compute_assets_tests.support.synthetic import Writer, catalogue, change_a_transform, publish

pytestmark = pytest.mark.slow

FIRST, SECOND, THIRD = date(2026, 1, 1), date(2026, 1, 2), date(2026, 1, 3)
GAP, NEWEST, ONLY = "2026-01-01.000001.json", "2026-01-01.000002.json", "2026-01-02.000001.json"


def zone(*chips):
    return catalogue({"eu-west-1": {"a": chips}})


@pytest.fixture(scope="module")
def made(sealed_environment, tmp_path_factory):
    store = tmp_path_factory.mktemp("verify") / "store"
    days = [publish(store, FIRST, aws=zone("T4")), publish(store, FIRST, aws=zone("H100"))]
    days.append(publish(store, SECOND, aws=zone("L4"), gcp=catalogue({"europe-west4": {"b": []}})))
    return store, [day.snapshot_id for day in days]


@pytest.fixture(autouse=True)
def ids(made, store_path):
    shutil.copytree(made[0], store_path)
    return made[1]


def edit(path, change):
    manifest = json.loads(path.read_text())
    change(manifest)
    path.write_text(json.dumps(manifest))


def keep_only_the_marts(store_path):
    for path in store_path.iterdir():
        if path.is_dir():
            shutil.rmtree(path)


def test_snapshots_lists_the_current_ids_and_on_request_the_superseded(cli, ids, store_path):
    rows = [
        {"snapshot_date": "2026-01-01", "snapshot_id": ids[0], "providers": "aws", "superseded": True},
        {"snapshot_date": "2026-01-01", "snapshot_id": ids[1], "providers": "aws", "superseded": False},
        {"snapshot_date": "2026-01-02", "snapshot_id": ids[2], "providers": "aws,gcp", "superseded": False},
    ]

    def listed(*options):
        result = cli("snapshots", *options, "--format", "json")
        assert result.json()[-1]["last_known_id"] == compute_assets.shares().id
        return [{name: row[name] for name in rows[0]} for row in result.json()], result.err

    assert (listed("--all"), listed()) == ((rows, ""), (rows[1:], ""))
    keep_only_the_marts(store_path)
    found, notes = listed("--all")
    assert found == rows[1:] and "Superseded ids need the whole store" in notes
    result = cli("verify")
    assert result.code == 1 and "has only marts.duckdb" in result.err


def test_an_id_that_returns_is_listed_once_and_is_current(cli, ids, store_path):
    publish(store_path, FIRST, aws=zone("T4"))
    listed = cli("snapshots", "--all", "--format", "json").json()
    assert [(row["snapshot_id"], row["superseded"]) for row in listed[:-1]] == [(ids[1], True), (ids[0], False)]


@pytest.mark.parametrize("command", [["snapshots"], ["verify"], ["verify", "--all"]])
def test_an_empty_store_says_so(cli, store_path, command):
    shutil.rmtree(store_path)
    result = cli(*command)
    assert result.code == 1 and "Nothing has been published" in result.err


@pytest.mark.parametrize("arguments", [["--snapshot", ""], ["--all", "--date", FIRST], ["--all", "--snapshot", ""]])
def test_wrong_usage_is_refused(cli, arguments):
    assert cli("verify", *arguments).code == 2


def test_verify_all_leads_with_the_answer(cli, ids):
    answer, *lines = cli("verify", "--all").out.splitlines()
    assert answer == "The store is verified: 3 snapshots intact, 3 reproduced."
    assert [line.split()[1] for line in lines] == ids


def test_a_shared_raw_file_is_checked_once(cli, store_path, monkeypatch):
    publish(store_path, THIRD, aws=zone("L4"))
    read, get = [], blobs.get
    monkeypatch.setattr(blobs, "get", lambda store, digest: read.append(digest) or get(store, digest))
    assert "4 snapshots intact, 0 reproduced" in cli("verify", "--all", "--intact-only").out
    assert len(read) == len(set(read)) == 5


def test_the_backup_check_fails_a_backup_that_has_only_the_newest_days_raw_files(cli, ids, store_path):
    newest = json.loads((store_path / "manifests" / ONLY).read_text())
    kept = newest["seeds_blob"] + "".join((store_path / key).read_text() for key in newest["pulls"].values())
    lost = [path for path in store_path.glob("blobs/*/*") if path.stem not in kept]
    for path in [*lost, store_path / "marts.duckdb"]:
        path.unlink()
    assert cli("rebuild", "--marts-only").code == 0 and cli("verify").code == 0
    result = cli("verify", "--all")
    assert result.code == 1 and result.err.startswith("Error: The store does not verify: 2 of 3 snapshots failed.\n")
    assert all(name in result.err for name in (*ids[:2], *(path.name for path in lost)))


def test_other_counting_rules_are_intact_but_not_reproduced(cli, store_path, monkeypatch):
    monkeypatch.setattr(verify, "METHOD_VERSION", "99")
    assert "was reproduced" in cli("verify").out, "These rules give the same figures."
    change_a_transform(monkeypatch)
    [(release,)] = query("SELECT DISTINCT code_version FROM snapshots")
    result = cli("verify")
    assert result.code == 0 and "not reproduced" in result.out and f"Release {release} can" in result.out
    cut_short(next(store_path.glob("tables/*-02/*/gpu_counts.parquet")))
    result = cli("verify")
    assert result.code == 1 and "not intact" in result.err


def test_other_figures_under_an_id_are_not_intact_though_their_hashes_hold(cli, ids, store_path):
    other = json.loads((store_path / "manifests" / NEWEST).read_text())["tables"]["country_shares"]
    edit(store_path / "manifests" / GAP, lambda manifest: manifest["tables"].update(country_shares=other))
    result = cli("verify", "--snapshot", ids[0], "--intact-only")
    assert result.code == 1 and "do not give its id" in result.err


@pytest.mark.parametrize("name", [GAP, NEWEST, ONLY])
def test_a_missing_manifest_is_reported_and_its_day_kept_until_it_is_published_again(cli, ids, store_path, name):
    before, day = everything(), date.fromisoformat(name[:10])
    (store_path / "manifests" / name).unlink()
    for command, code in (
        (["verify"], 1),
        (["verify", "--date", day], 1),
        (["verify", "--all"], 1),
        (["snapshots"], 0),
    ):
        result = cli(*command)
        assert result.code == code and f"{name} is missing" in result.err, command
    assert [row["snapshot_id"] for row in cli("snapshots", "--format", "json").json()] == ids[1:]

    run = Writer(store_path)
    for from_scratch in (False, True):
        [problem] = run.marts.update(from_scratch=from_scratch)
        assert f"{name} is missing" in problem and everything() == before

    assert run.publish(day).snapshot_id in ids[1:]
    assert not (store_path / "manifests" / name).exists(), "Its number is free for the copy in a backup."
    assert run.marts.update() == [] and everything() == before
    result = cli("verify", "--all", "--intact-only")
    assert result.code == 0 and name in result.err


@pytest.mark.parametrize("name", [NEWEST, ONLY])
def test_without_the_marts_a_missing_manifest_shows_by_its_files(cli, store_path, name):
    (store_path / "manifests" / name).unlink()
    (store_path / "marts.duckdb").unlink()
    for command in (["rebuild", "--marts-only"], ["verify", "--all", "--intact-only"], ["verify"]):
        result = cli(*command)
        assert result.code == 1 and f"{name} is missing" in result.err, command
    Writer(store_path).publish(date.fromisoformat(name[:10]))
    assert not (store_path / "manifests" / name).exists() and cli("verify").code == 0


def test_a_run_warns_of_a_missing_manifest_and_a_rebuild_repairs_it(cli, store_path):
    (store_path / "manifests" / ONLY).unlink()
    result = cli("rebuild", "--to", FIRST)
    assert result.code == 0 and f"{ONLY} is missing" in result.err and len(tiers(day=SECOND)) == 2
    assert cli("rebuild", "--from", SECOND, "--to", SECOND).code == 0
    assert cli("verify").code == 0


def test_a_run_beside_the_marts_alone_keeps_their_days(store_path):
    keep_only_the_marts(store_path)
    [problem] = Writer(store_path).marts.update(from_scratch=True)
    publish(store_path, THIRD, aws=zone())
    assert NEWEST in problem and ONLY in problem
    assert query("SELECT snapshot_date FROM snapshots ORDER BY 1") == [(FIRST,), (SECOND,), (THIRD,)]
    with pytest.raises(duckdb.Error):
        query("SELECT count(*) FROM zone_instances")


def test_a_damaged_superseded_manifest_fails_the_store_until_its_day_is_rebuilt(cli, store_path):
    cut_short(store_path / "manifests" / GAP)
    result = cli("verify", "--all", "--intact-only")
    assert result.code == 1 and f"{GAP} is damaged" in result.err
    Writer(store_path).publish(FIRST)
    assert cli("verify", "--all", "--intact-only").code == 0


def test_a_later_column_is_null_and_a_later_table_is_not_computed(store_path):
    run = Writer(store_path)
    table = json.loads((store_path / "manifests" / ONLY).read_text())["tables"]["zones"]
    duckdb.execute(f"COPY (SELECT * EXCLUDE offer_hash FROM '{store_path / table['key']}') TO 'earlier.parquet'")
    shutil.copy("earlier.parquet", store_path / table["key"])
    table["sha256"] = blobs.sha256((store_path / table["key"]).read_bytes())
    edit(store_path / "manifests" / ONLY, lambda m: (m["tables"].update(zones=table), m["tables"].pop("gpu_counts")))
    assert run.marts.update(from_scratch=True) == []
    assert query("SELECT count(offer_hash) FROM zones GROUP BY snapshot_date ORDER BY snapshot_date") == [(1,), (0,)]
    with connect() as con:
        assert days_without(con, "gpu_counts") == [SECOND]


def test_a_part_is_published_beside_its_catalogue_and_verified_with_it(cli, store_path):
    run, day = Writer(store_path), date(2026, 3, 1)
    listed = run.record(day, "aws", catalogue({"eu-west-1": {"a": ["T4"]}}))
    files = pulls.store_files(run.store, {"extra": RawFile(b"synthetic", listed.fetched_at)})
    part = new_pull("aws", day, "api", "extra").model_copy(update={"files": files, "complete": True})
    for pull in (part, new_pull("aws", day, "api", "extra").model_copy(update={"status": "failed"})):
        pulls.save(run.store, pull)
    assert run.publish(day).pulls == {"aws": listed.key, "extra/aws": part.key}
    assert cli("verify", "--date", day).code == 0
    cut_short(next(store_path.glob(f"blobs/*/{files['extra'].sha256}.zst")))
    assert cli("verify", "--date", day).code == 1
