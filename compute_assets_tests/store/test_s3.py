"""The store in a bucket, on moto's S3 server. All days are SYNTHETIC."""

import itertools
import json
import os
import shutil
import signal
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import duckdb
import pytest
from werkzeug.wrappers import Response

from compute_assets import clock, connect
from compute_assets.errors import StoreError
from compute_assets.settings import Settings
from compute_assets.store.core import MARTS, open_store
from compute_assets.store.s3 import S3Backend
from compute_assets_tests.support.marts import cut_short, everything, files, query, tiers
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.processes import free_port, run_command
from compute_assets_tests.support.s3 import Server, refusal
from compute_assets_tests.support.synthetic import Writer, catalogue, publish

DAY, NEXT = "2026-01-05", "2026-01-06"
AWS = catalogue({"eu-west-1": {"euw1-az1": ["H100"], "euw1-az2": []}})
GCP = catalogue({"europe-west4": {"europe-west4-a": ["T4"]}})
AWS_TIERS = {"euw1-az1": "tier_1", "euw1-az2": "no_gpu"}
INSTANCES = "SELECT count(*) FROM zone_instances"


@pytest.fixture(autouse=True)
def s3(store_path, tmp_path, monkeypatch):
    with Server() as server:
        own = {"STORE": server.store, "S3_ENDPOINT": server.url, "CACHE": str(tmp_path / "cache")}
        for name, value in (own | {"S3_ACCESS_KEY_ID": "own-key", "S3_SECRET_ACCESS_KEY": "own-secret"}).items():
            monkeypatch.setenv(f"COMPUTE_ASSETS_{name}", value)
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        yield server


@pytest.fixture
def machine(s3, tmp_path, monkeypatch):
    """Opens a run with a cache of its own, so that only the bucket orders it against others."""

    def open_one():
        with monkeypatch.context() as patch:
            patch.setenv("COMPUTE_ASSETS_CACHE", str(tmp_path / uuid.uuid4().hex))
            return Writer(s3.store)

    return open_one


def publisher(run, day, provider, made):
    def work():
        run.record(day, provider, made)
        run.publish(date.fromisoformat(day))

    return work


def store():
    return open_store(Settings.load())


@pytest.mark.cluster
def test_a_store_copied_between_a_bucket_and_a_folder_opens_whole(s3, store_path, tmp_path):
    publish(store_path, DAY, aws=AWS)
    for path, data in files(store_path).items():
        s3.put(str(path), data)
    s3.put("manifests/", b"")
    first = everything(store_path)
    shutil.rmtree(store_path)
    assert everything() == first and len(first["zone_instances"]) == 3

    publish(s3.store, NEXT, gcp=GCP)
    for key in filter(lambda key: not key.endswith("/"), s3.keys()):
        (tmp_path / "back" / key).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "back" / key).write_bytes(s3.get(key))
    assert everything(tmp_path / "back") == everything()
    assert query(INSTANCES, tmp_path / "back") == [(5,)]


def test_connect_fetches_the_newest_marts_and_only_the_files_that_a_query_needs(s3):
    publish(s3.store, DAY, aws=AWS)
    with connect() as earlier:
        publish(s3.store, NEXT, gcp=GCP)
        s3.seen.clear()
        assert query(f"{INSTANCES} WHERE snapshot_date = '{NEXT}'") == [(2,)]
        assert len(s3.downloads()) == 2 and not any(DAY in path for path in s3.downloads())
        assert earlier.sql(INSTANCES).fetchall() == [(3,)]
    s3.seen.clear()
    with connect() as con:
        assert con.sql(INSTANCES).fetchall() == [(5,)]
        assert con.sql("FROM duckdb_extensions() WHERE loaded AND install_mode != 'STATICALLY_LINKED'").fetchall() == []
    assert s3.downloads() == []


def test_a_superseded_id_is_read_without_a_write(s3):
    cited = publish(s3.store, DAY, aws=AWS).snapshot_id
    publish(s3.store, DAY, gcp=GCP)
    s3.seen.clear()
    with connect(snapshot=cited) as con:
        assert dict(con.sql("SELECT zone_id, tier FROM zone_tiers").fetchall()) == AWS_TIERS
        assert con.sql(INSTANCES).fetchall() == [(3,)]
    assert {request.method for request in s3.seen} == {"GET", "HEAD"}


def test_the_marts_file_alone_refuses_zone_instances(s3, tmp_path):
    publish(s3.store, DAY, aws=AWS)
    (tmp_path / "alone.duckdb").write_bytes(s3.get(MARTS))
    with duckdb.connect(tmp_path / "alone.duckdb", read_only=True) as con:
        assert con.sql("SELECT count(*) FROM zone_tiers").fetchall() == [(2,)]
        for sql in (
            INSTANCES,
            "FROM zone_instances LIMIT 1",
            f"FROM zone_instances WHERE snapshot_date = '{DAY}' AND accelerator_model IS NOT NULL",
            "FROM zones JOIN zone_instances USING (snapshot_date, provider, zone_id)",
            "FROM zones WHERE zone_id NOT IN (SELECT zone_id FROM zone_instances)",
        ):
            with pytest.raises(duckdb.Error, match=r"compute_assets\.connect"):
                con.sql(sql).fetchall()


@pytest.mark.slow
def test_a_damaged_cache_heals(s3, tmp_path):
    publish(s3.store, DAY, aws=AWS)
    whole = everything()
    copies = [path for path in store().cache.glob("copies/**/*-*") if path.is_file()]
    assert len(copies) == 2
    for path in copies:
        cut_short(path)
    assert everything() == whole
    with connect() as con:
        shutil.rmtree(tmp_path / "cache")
        assert con.sql("FROM zone_instances ORDER BY ALL").fetchall() == whole["zone_instances"]


def test_of_racing_writes_exactly_one_wins(tmp_path):
    backend = store()
    for number in range(6):
        (tmp_path / str(number)).write_text(f"swapped by {number}")
    with ThreadPoolExecutor(6) as pool:
        created = list(pool.map(lambda number: backend.create("file", b"%d" % number), range(6)))
        assert created.count(True) == 1 and backend.read("file") == b"%d" % created.index(True)
        version = backend.checkout("file").version
        swapped = list(pool.map(lambda number: backend.swap("file", tmp_path / str(number), version), range(6)))
        assert swapped.count(True) == 1 and backend.read("file") == b"swapped by %d" % swapped.index(True)


@pytest.mark.parametrize("step", ["/manifests/", MARTS])
@pytest.mark.slow
def test_a_writer_that_is_overtaken_on_its_day_lands_too(s3, machine, step):
    s3.once("PUT", step, publisher(machine(), DAY, "gcp", GCP))
    publisher(machine(), DAY, "aws", AWS)()
    assert tiers() == AWS_TIERS | {"europe-west4-a": "tier_3"}
    named = {table["key"] for key in s3.keys("manifests") for table in json.loads(s3.get(key))["tables"].values()}
    assert set(s3.keys("tables")) == named and s3.keys("pending") == []


@pytest.mark.slow
def test_a_writer_that_is_overtaken_by_another_day_keeps_that_day(s3, machine):
    publish(s3.store, "2026-01-04", aws=AWS)
    s3.once("PUT", MARTS, publisher(machine(), NEXT, "gcp", GCP))
    publisher(machine(), DAY, "aws", AWS)()
    assert (tiers(day=DAY), tiers(day=NEXT)) == (AWS_TIERS, {"europe-west4-a": "tier_3"})


@pytest.mark.cluster
def test_many_writers_at_once_all_land(machine):
    days = [f"2026-01-0{number}" for number in range(1, 5)]
    writers = [publisher(machine(), day, *pull) for day in days for pull in (("aws", AWS), ("gcp", GCP))]
    with ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(lambda work: work(), writers))
    assert [len(tiers(day=day)) for day in days] == [3] * 4
    assert query(INSTANCES) == [(20,)]


@pytest.mark.cluster
@pytest.mark.parametrize("step", ["zone_tiers.parquet", "/manifests/", MARTS])
def test_a_killed_writer_changes_nothing_and_the_next_run_recovers(s3, step, monkeypatch):
    publish(s3.store, DAY, aws=AWS)
    before = everything()
    script = f"""
import os, signal
from datetime import date
from compute_assets_tests.store.test_s3 import GCP, Writer
def kill(params, **_):
    if {step!r} in params["Key"]:
        os.kill(os.getpid(), signal.SIGKILL)
run = Writer({s3.store!r})
run.store._client.meta.events.register("provide-client-params.s3.PutObject", kill)
run.record({NEXT!r}, "gcp", GCP)
run.publish(date.fromisoformat({NEXT!r}))
"""
    killed = run_command(command=(sys.executable, "-c", script))
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert everything() == before

    left = s3.keys("tables")
    Writer(s3.store).publish(date.fromisoformat(DAY))
    assert s3.keys("tables") == left, "Its writer may still be alive, for all that another machine knows."
    monkeypatch.setattr(clock, "now", lambda: datetime.now(UTC) + timedelta(days=2))
    Writer(s3.store).publish(date.fromisoformat(NEXT))
    assert query(INSTANCES) == [(5,)]
    assert len({key.rpartition("/")[0] for key in s3.keys("tables")}) == 2 and s3.keys("pending") == []


@pytest.mark.cluster
def test_the_commands_work_on_a_bucket(s3, cli, tmp_path, monkeypatch):
    def ok(*arguments):
        result = cli(*arguments)
        assert result.code == 0, result.err
        return result.out

    archive = SyntheticArchive(tmp_path / "mirror")
    archive.commit(DAY, moto_tree({"eu-west-1": {"euw1-az1": ["H100"], "euw1-az2": [None]}}))
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", archive.base)
    ok("run", "--date", DAY, "--provider", "aws")
    (tmp_path / "fjord.csv").write_text("zone,country,accelerator\nosl-1,NO,NVIDIA H100\n")
    ok("import", "fjord.csv", "--provider", "fjord")
    whole = everything()
    assert tiers() == AWS_TIERS | {"osl-1": "tier_1"} and "is verified" in ok("verify")

    (key,) = query("SELECT instances_key FROM internal.manifests")[0]
    s3.put(key, b"damaged")
    assert f"{s3.store}/{key} is damaged" in cli("verify").err
    ok("rebuild")
    s3.put(MARTS, s3.get(MARTS)[:5000])
    assert "rebuild --marts-only" in cli("shares").err
    ok("rebuild", "--marts-only")
    assert everything() == whole and "is verified" in ok("verify")

    ok("report", "--out", "page.html")
    assert "Norway" in (tmp_path / "page.html").read_text()
    ok("export", "--out", "exported", "--with-import", "fjord")
    assert "osl-1" in next((tmp_path / "exported").rglob("zone_tiers.csv")).read_text()


def test_overlapping_conditional_writes_are_tried_again(s3):
    s3.once("PUT", "/file", lambda: refusal(409, "ConditionalRequestConflict"))
    assert store().create("file", b"kept") and s3.get("file") == b"kept"


@pytest.mark.parametrize("header", ["HTTP_IF_NONE_MATCH", "HTTP_IF_MATCH"])
def test_a_server_that_ignores_conditions_is_refused(s3, header):
    s3.before = lambda request: request.environ.pop(header, None) and None
    with pytest.raises(StoreError, match="ignores conditional writes"):
        publish(s3.store, DAY, aws=AWS)
    assert s3.keys() == [".write-check"]


@pytest.mark.parametrize(
    ("name", "value", "code", "message"),
    [
        ("STORE", "s3://absent/store", 1, "the bucket does not exist"),
        ("STORE", "s3://", 2, "names no bucket"),
        ("STORE", "s3://not a bucket/store", 2, "no valid bucket name"),
        ("S3_ENDPOINT", f"http://127.0.0.1:{free_port()}", 1, "cannot be reached"),
        ("S3_ENDPOINT", "127.0.0.1", 2, "COMPUTE_ASSETS_S3_ENDPOINT is not a URL"),
        ("S3_SECRET_ACCESS_KEY", "", 2, "Set both"),
        ("S3_ACCESS_KEY_ID", "own-key", 1, "Nothing has been published in s3://"),
    ],
    ids=["no bucket", "no name", "bad name", "unreachable", "no URL", "half a key", "empty"],
)
def test_a_wrong_setting_is_explained(cli, monkeypatch, name, value, code, message):
    monkeypatch.setenv(f"COMPUTE_ASSETS_{name}", value)
    result = cli("shares")
    assert result.code == code and message in result.err


def test_a_refusal_is_explained_without_the_account(s3, cli):
    s3.before = lambda _: refusal(403, "AccessDenied")
    result = cli("shares")
    assert result.code == 1 and "AccessDenied. Check the credentials" in result.err and "123456789012" not in result.err


def drip(request):
    return Response((time.sleep(0.02) or b" " for _ in itertools.count()), headers={"ETag": '"any"'})


def endless_listing(request):
    more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{uuid.uuid4()}</NextContinuationToken>"
    return Response(f"<ListBucketResult>{more}</ListBucketResult>")


@pytest.mark.parametrize(
    ("answer", "call"), [(drip, "read"), (drip, "checkout"), (drip, "list"), (endless_listing, "list")]
)
def test_a_server_that_never_ends_its_reply_is_given_up_on(s3, answer, call):
    s3.put("file", b"whole")
    impatient = S3Backend(s3.store, Settings({**os.environ, "COMPUTE_ASSETS_S3_TIMEOUT": "0.5"}))
    s3.before = lambda request: request.method == "GET" and answer(request)
    with pytest.raises(StoreError, match=r"in time.*COMPUTE_ASSETS_S3_TIMEOUT"):
        getattr(impatient, call)("file")
    s3.before = None
    assert store().checkout("file").path.read_bytes() == b"whole"


def test_a_download_that_is_cut_short_is_not_kept(s3):
    s3.put("file", b"whole")
    headers = {"Content-Length": "5", "ETag": s3.client.head_object(Bucket=s3.bucket, Key="a/store/file")["ETag"]}
    s3.once("GET", "/file", lambda: Response(iter([b"wh"]), headers=headers))
    with pytest.raises(StoreError, match="Cannot use the store"):
        store().checkout("file")
    assert store().checkout("file").path.read_bytes() == b"whole"
