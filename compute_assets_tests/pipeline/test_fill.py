"""Keys never show less: the archive stands in for an API, or fills its gaps. SYNTHETIC, but for one test."""

import gzip
import shutil
from datetime import UTC, datetime, time, timedelta

import dagster as dg
import pytest

from compute_assets import clock
from compute_assets.catalogue import Region
from compute_assets.definitions import defs
from compute_assets.defs.jobs import daily_schedule
from compute_assets.marts import alerts
from compute_assets.marts.opening import connect
from compute_assets.pipeline.backfill import is_settled
from compute_assets.pipeline.day import NothingObservedError
from compute_assets.sources import bundled
from compute_assets.store import manifests, pulls
from compute_assets.transforms.fill import fill_regions
from compute_assets.transforms.observation import Origin, observe
from compute_assets.transforms.places import Places
from compute_assets_tests.support.marts import query, tiers
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.replay import server_for
from compute_assets_tests.support.synthetic import Writer, catalogue

TODAY = clock.today()
YESTERDAY, COMMITTED = TODAY - timedelta(days=1), TODAY - timedelta(days=3)
ARCHIVED = {"eu-west-1": {"euw1-az1": ["V100"]}, "us-east-1": {"old": ["K80"]}, "af-south-1": {"afs1-az1": ["T4"]}}
# The regions in which a new account is enabled.
DEFAULT_REGIONS = {
    *("us-east-1", "us-east-2", "us-west-1", "us-west-2", "ca-central-1", "sa-east-1", "eu-central-1", "eu-north-1"),
    *("eu-west-1", "eu-west-2", "eu-west-3", "ap-south-1", "ap-northeast-1", "ap-northeast-2", "ap-northeast-3"),
    *("ap-southeast-1", "ap-southeast-2"),
}


@pytest.fixture
def archive(tmp_path, monkeypatch):
    made = SyntheticArchive(tmp_path / "mirror")
    made.head = made.commit(str(COMMITTED), moto_tree(ARCHIVED))
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", made.base)
    return made


@pytest.fixture
def run(store_path):
    def pull_and_publish(day=TODAY, **options):
        writer = Writer(store_path)
        note = writer.pull(day, ["aws"], **options).get("aws")
        writer.publish(day)
        return note

    return pull_and_publish


def covered(region=None, columns="status, source"):
    where = f"region = '{region}'" if region else "region IS NULL"
    return query(f"SELECT {columns} FROM coverage WHERE provider = 'aws' AND {where} ORDER BY snapshot_date")[-1]


@pytest.mark.slow
@pytest.mark.parametrize("archive_came_first", [False, True])
def test_an_api_that_shows_no_zone_falls_back_and_says_why(ec2, archive, run, archive_came_first):
    if archive_came_first:
        assert run() is None
    ec2.sign_in()
    ec2.inject("bad_key")
    assert "AuthFailure" in run()
    status, source, detail = covered(columns="status, source, detail")
    assert (status, source) == ("observed", "archive") and "AuthFailure" in detail and "moto project" in detail
    with connect() as con:
        assert [(alert.kind, alert.about) for alert in alerts.lasting(con, clock.now())] == [("fell_back", "aws")]


def test_when_the_archive_fails_too_both_reasons_are_given(ec2, run, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", (tmp_path / "nowhere").as_uri())
    ec2.sign_in()
    ec2.inject("bad_key")
    for _ in range(2):
        with pytest.raises(NothingObservedError, match=r"AuthFailure.*getmoto/moto cannot be reached"):
            run()


@pytest.mark.slow
def test_regions_that_failed_or_are_not_enabled_come_from_the_archive(ec2, archive, run, cli, tmp_path):
    ec2.sign_in()
    ec2.region_list.append({"RegionName": "af-south-1", "OptInStatus": "not-opted-in"})
    ec2.inject("bad_key", region="eu-west-1")
    run()
    columns = "status, source, source_ref, observed_at::DATE"
    reference = f"getmoto/moto@{archive.head} ({COMMITTED})"
    for region in ("af-south-1", "eu-west-1"):
        assert covered(region, columns) == ("observed", "archive", reference, COMMITTED)
    assert covered("us-east-1", "source, observed_at::DATE") == ("api", TODAY)
    assert "AuthFailure" in covered("eu-west-1", "detail")[0] and "failed in eu-west-1" in covered(None, "detail")[0]
    assert "old" not in tiers() and tiers()["afs1-az1"] == "tier_3"
    chips = query("SELECT accelerator_model FROM zone_accelerators WHERE zone_id = 'euw1-az1'")
    assert chips == [("NVIDIA V100",)]
    assert cli("verify").code == 0

    assert cli("export", "--out", tmp_path / "out").code == 0
    assert cli("report", "--out", tmp_path / "page.html").code == 0
    for path in (tmp_path / "out" / "datapackage.json", tmp_path / "page.html"):
        assert "https://github.com/getmoto/moto" in path.read_text()

    ec2.reset()
    run()
    assert (covered("eu-west-1"), covered("af-south-1")) == (("observed", "api"), ("observed", "archive"))


@pytest.mark.slow
def test_a_region_that_moves_to_the_archive_is_a_change_of_source_and_news(ec2, archive, run, store_path):
    writer = Writer(store_path)
    writer.record(YESTERDAY, "aws", catalogue({"eu-west-1": {"euw1-az1": ["H100"]}}))
    writer.publish(YESTERDAY)
    ec2.sign_in()
    ec2.inject("bad_key", region="eu-west-1")
    run()
    changes = f"SELECT cause, detail FROM compare_zones('{YESTERDAY}', '{TODAY}') WHERE zone_id = 'euw1-az1'"
    assert query(changes) == [("source", "api to archive")]
    with connect() as con:
        assert ["eu-west-1" in alert.text for alert in alerts.news(con, TODAY) if alert.kind == "fell_back"] == [True]


def test_only_the_api_is_read_when_only_it_is_asked_for(ec2, archive, run, store_path):
    ec2.sign_in()
    run(sources=["api"])
    assert covered("af-south-1") == ("not_enabled", "api") and not (store_path / "cache" / "git").exists()


@pytest.mark.slow
def test_a_fill_that_fails_is_told_and_a_backfill_tries_it_again(ec2, run, store_path, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", (tmp_path / "nowhere").as_uri())
    writer = Writer(store_path)
    writer.record(YESTERDAY, "aws", catalogue({"us-east-1": {"a": []}, Region("eu-west-1", "failed"): {}}))

    def settled():
        key = manifests.current_keys(writer.store)[YESTERDAY]
        return is_settled(writer.store, YESTERDAY, key, ["aws"], writer.settings)

    assert "cannot be reached" in run(YESTERDAY)
    assert "could not fill" in covered(None, "detail")[0] and not settled()
    SyntheticArchive(tmp_path / "nowhere").commit(str(COMMITTED), moto_tree(ARCHIVED))
    assert run(YESTERDAY) is None
    assert covered("eu-west-1") == ("observed", "archive") and settled()


@pytest.mark.slow
def test_keys_added_while_the_archive_is_down_lose_nothing(ec2, archive, run):
    run()
    shutil.rmtree(archive.path)
    ec2.sign_in()
    run()
    assert (covered(), covered("af-south-1")) == (("observed", "api"), ("observed", "archive"))


@pytest.mark.parametrize(("unlisted", "filled"), [(None, {"us-east7"}), ("not_covered", {"us-east7", "us-west1"})])
def test_a_region_that_a_complete_list_has_dropped_does_not_come_back(store_path, unlisted, filled):
    """Google shows us-east7 to some accounts only, so its absence from a list proves nothing."""
    api = observe("gcp", Origin("api"), catalogue({"us-east1": {"a": []}}, unlisted=unlisted))
    held = catalogue({"us-east1": {"old": []}, "us-west1": {"b": []}, "us-east7": {"c": []}, "us-west2": {"d": None}})
    places = Places(Writer(store_path).seeds["regions"])
    merged = fill_regions(TODAY, api, observe("gcp", Origin("archive"), held), places)
    assert set(merged.filled) == filled and set(merged.regions) == {"us-east1", *filled}
    assert set(api.regions) == {"us-east1"}


@pytest.mark.slow
def test_googles_own_list_decides_which_archived_regions_return(store_path, tmp_path, monkeypatch):
    rows = "".join(f"n1-standard-1,1,4,,,{region},{region}-a\n" for region in ("us-west4", "us-east7"))
    header = "InstanceType,vCPUs,MemoryGiB,AcceleratorName,AcceleratorCount,Region,AvailabilityZone\n"
    skypilot = SyntheticArchive(tmp_path / "mirror", "gcp")
    skypilot.commit(str(COMMITTED), {"vms.csv": (header + rows).encode()})
    with server_for("gcp") as server:
        for pair in (server.environment() | {"COMPUTE_ASSETS_GIT_BASE": skypilot.base}).items():
            monkeypatch.setenv(*pair)
        writer = Writer(store_path)
        writer.pull(TODAY, ["gcp"])
    writer.publish(TODAY)
    assert query("SELECT region FROM coverage WHERE source = 'archive'") == [("us-east7",)]
    assert "us-east7-a" in tiers() and "us-west4-a" not in tiers()


def test_a_scheduled_run_that_was_due_before_midnight_pulls_its_days_api(ec2, store_path, monkeypatch):
    ec2.sign_in()
    due = datetime.combine(YESTERDAY, time(23, 59), UTC)
    request = daily_schedule(dg.build_schedule_context(scheduled_execution_time=due))
    monkeypatch.setattr(clock, "now", lambda: due + timedelta(minutes=2))
    defs.resolve_job_def("daily_snapshot").execute_in_process(
        partition_key=request.partition_key, tags=request.tags, asset_selection=[dg.AssetKey("raw_aws")]
    )
    assert pulls.current(Writer(store_path).store, YESTERDAY)["aws"].zones_observed


@pytest.mark.parametrize(("late", "source"), [(timedelta(seconds=5), "api"), (timedelta(hours=2), "archive")])
@pytest.mark.slow
def test_a_run_that_starts_before_midnight_pulls_its_days_api(ec2, archive, cli, store_path, monkeypatch, late, source):
    ec2.sign_in()
    started = datetime.combine(YESTERDAY, time(23, 59, 58), UTC)
    moments = iter([started])
    monkeypatch.setattr(clock, "now", lambda: next(moments, started + late))
    assert cli("run", "--provider", "aws").code == 0
    assert pulls.current(Writer(store_path).store, YESTERDAY)["aws"].source == source


@pytest.mark.slow
def test_a_default_account_sees_all_95_zones_of_the_real_catalogue(run, tmp_path, monkeypatch):
    files = {name.removesuffix(".gz"): gzip.decompress(file.content) for name, file in bundled.fetch().files.items()}
    archive = SyntheticArchive(tmp_path / "mirror")
    archive.commit(str(COMMITTED), files)
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", archive.base)
    with server_for("aws", real=True) as server:
        for pair in server.environment().items():
            monkeypatch.setenv(*pair)
        for region in server.region_list:
            if region["RegionName"] not in DEFAULT_REGIONS:
                region["OptInStatus"] = "not-opted-in"
        counts = []
        for sources in (["api"], ["api", "archive"]):
            run(sources=sources)
            counts += query("SELECT count(*), count(DISTINCT country) FROM zone_tiers")
    (zones, countries), (filled_zones, filled_countries) = counts
    assert (zones, filled_zones, filled_countries - countries) == (56, 95, 10)
