"""Which source a day comes from, and which pull is current. Replies and archives are SYNTHETIC."""

from datetime import timedelta

import pytest

from compute_assets import clock
from compute_assets.catalogue import Offering, Region
from compute_assets.errors import InputError
from compute_assets.pipeline.backfill import stored_days
from compute_assets.pipeline.day import NothingObservedError
from compute_assets.pipeline.pull import choose_providers, read_again
from compute_assets.settings import Settings
from compute_assets.sources import bundled
from compute_assets.store import pulls
from compute_assets_tests.support.marts import cut_short, files, query, tiers
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.synthetic import Writer, catalogue, publish

TODAY = clock.today()
YESTERDAY = TODAY - timedelta(days=1)


@pytest.fixture
def archive(tmp_path, monkeypatch):
    made = SyntheticArchive(tmp_path / "mirror")
    made.commit(str(TODAY - timedelta(days=3)), moto_tree({"eu-west-1": {"archived": ["T4"]}}))
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", made.base)
    return made


@pytest.fixture
def pull(store_path):
    def run_once(day=TODAY, **options):
        run = Writer(store_path)
        run.pull(day, ["aws"], **options)
        return pulls.current(run.store, day)["aws"]

    return run_once


def regions(count):
    return catalogue({f"region-{n}": {f"zone-{n}": []} for n in range(count)})


@pytest.mark.parametrize(
    ("stored", "current"),
    [
        ([("api", 1), ("archive", 3), ("file", 3), ("bundled", 3)], 0),
        ([("archive", 1), ("file", 3), ("bundled", 3)], 0),
        ([("file", 1), ("bundled", 3)], 0),
        ([("api", 3), ("api", 2)], 0),
        ([("api", 2), ("api", 2)], 1),
        ([("archive", 2), ("api", 0)], 0),
    ],
)
def test_current_is_by_source_then_most_regions_then_newest(store_path, stored, current):
    run = Writer(store_path)
    made = [run.record(TODAY, "aws", regions(count), source) for source, count in stored]
    assert pulls.current(run.store, TODAY)["aws"] == made[current]


def test_among_partial_views_the_wider_one_stays_current(store_path):
    run = Writer(store_path)
    views = [catalogue({Region(f"r{n}", "partial"): {f"z{n}": []} for n in range(count)}) for count in (2, 1)]
    wider, _ = (run.record(TODAY, "oracle", view) for view in views)
    assert pulls.current(run.store, TODAY)["oracle"] == wider


def test_a_complete_pull_is_not_repeated_without_refresh(ec2, pull):
    ec2.sign_in()
    first = pull()
    ec2.reset()
    assert pull() == first and not ec2.calls()
    assert pull(refresh=True).key != first.key


def test_a_partial_pull_is_tried_again_and_a_failed_retry_loses_nothing(ec2, pull, store_path):
    ec2.sign_in()
    ec2.inject("bad_key", region="eu-west-1")
    partial = pull()
    before = files(store_path)
    ec2.inject("bad_key")
    assert pull() == partial
    ec2.reset()
    assert pull().regions_observed == partial.regions_observed + 1
    assert before.items() <= files(store_path).items()
    assert len(list((store_path / "raw" / str(TODAY)).iterdir())) == 3


def test_credentials_added_at_noon_are_used(ec2, archive, pull):
    assert pull().source == "archive"
    ec2.sign_in()
    assert pull().source == "api"


def test_a_failing_api_does_not_fall_back_when_only_the_api_is_asked_for(ec2, archive, pull, store_path):
    ec2.sign_in()
    ec2.inject("bad_key")
    failed = pull(sources=["api"])
    assert (failed.source, failed.zones_observed) == ("api", 0)
    with pytest.raises(NothingObservedError, match="AuthFailure"):
        Writer(store_path).publish(TODAY)
    assert not (store_path / "marts.duckdb").exists()


def test_a_past_day_never_calls_an_api(ec2, archive, pull):
    ec2.sign_in()
    assert pull(YESTERDAY, refresh=True).source == "archive"
    assert not ec2.calls()


def test_todays_archive_is_read_again_only_after_a_new_commit(archive, pull):
    first = pull()
    assert pull() == first
    archive.commit(f"{TODAY}T00:00:00Z", moto_tree({"eu-west-1": {"archived": ["H100"]}}))
    assert pull().source_ref != first.source_ref


def test_identical_archive_files_are_stored_once(archive, pull, store_path):
    pull(YESTERDAY)
    blobs = files(store_path / "blobs")
    assert pull(TODAY).zones_observed == 1
    assert files(store_path / "blobs") == blobs


def test_a_damaged_raw_file_is_fixed_by_the_next_pull(archive, pull, store_path):
    pull(YESTERDAY)
    for blob in (store_path / "blobs").rglob("*.zst"):
        cut_short(blob)
    pull(YESTERDAY)
    Writer(store_path).publish(YESTERDAY)
    assert tiers() == {"archived": "tier_3"}


def test_an_earlier_api_pull_is_never_carried_forward(store_path, pull):
    publish(store_path, YESTERDAY, aws=regions(1))
    assert pull().status == "no_credentials"
    publish(store_path, TODAY, gcp=catalogue({"europe-west1": {"b": []}}))
    assert tiers(day=TODAY) == {"b": "no_gpu"}
    [(status, detail)] = query(
        f"SELECT status, detail FROM coverage WHERE snapshot_date = '{TODAY}' AND provider = 'aws' AND region IS NULL"
    )
    assert status == "no_credentials" and "AWS_ACCESS_KEY_ID" in detail


def test_the_demo_never_displaces_real_collection(store_path, pull):
    real = Writer(store_path).record(bundled.DAY, "aws", regions(1), "archive")
    assert pull(bundled.DAY, sources=["bundled"]) == real
    with pytest.raises(InputError, match="2026-12-07"):
        pull(YESTERDAY - timedelta(days=400), sources=["bundled"])


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_a_parser_that_breaks_on_one_provider_does_not_stop_the_others(store_path):
    broken = catalogue({Region("europe-west1"): {"b": []}})
    broken.add_offering(Offering("odd", family=7), ["b"])
    publish(store_path, TODAY, aws=regions(1), gcp=broken)
    assert query("SELECT status FROM coverage WHERE provider = 'gcp' AND region IS NULL") == [("failed",)]
    assert tiers() == {"zone-0": "no_gpu"}


def test_providers_default_to_the_seven_and_the_keyless_and_typos_get_a_suggestion(store_path):
    store = Writer(store_path).store
    assert sorted(choose_providers([], Settings({}), store)) == sorted(
        ["aws", "gcp", "azure", "alibaba", "tencent", "baidu", "exoscale", "coreweave", "scaleway", "nebius", "ibm"]
    )
    assert choose_providers([], Settings({"COMPUTE_ASSETS_PROVIDERS": "AWS, gcp"}), store) == ["aws", "gcp"]
    assert choose_providers(["azure"], Settings({"COMPUTE_ASSETS_PROVIDERS": "aws"}), store) == ["azure"]
    with pytest.raises(InputError, match="Did you mean azure"):
        choose_providers(["azur"], Settings({}), store)


def test_all_adds_every_provider_that_can_be_reached(store_path):
    store = Writer(store_path).store
    usual, every = (choose_providers(named, Settings({}), store) for named in ([], ["All"]))
    assert {*usual, "coreweave"} <= set(every) and not {"oracle", "huawei", "all"} & set(every)
    assert choose_providers([], Settings({"COMPUTE_ASSETS_PROVIDERS": "all,oracle"}), store) == [*every, "oracle"]


def test_a_zone_that_lists_nothing_makes_a_pull_worth_repeating_and_worse(store_path):
    run = Writer(store_path)
    full, hollow = (run.record(TODAY, "aws", catalogue({"r": {"a": [], "b": chips}})) for chips in ([], None))
    assert full.complete and not hollow.complete
    assert pulls.current(run.store, TODAY)["aws"] == full


def test_a_fixed_parser_brings_back_a_pull_that_could_not_be_read(store_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("compute_assets.sources.synthetic.parse", lambda content: 1 / 0)
        Writer(store_path).record(YESTERDAY, "aws", regions(2))
    fixed = Writer(store_path)
    fixed.record(YESTERDAY, "aws", regions(1), "archive")
    (store_path / "raw" / "Thumbs.db").touch()
    (store_path / "raw" / str(YESTERDAY) / "Thumbs.db").touch()
    assert stored_days(fixed.store, None, None) == [YESTERDAY]
    for _ in range(2):
        read_again(fixed.parsed, YESTERDAY)
    assert pulls.current(fixed.store, YESTERDAY)["aws"].source == "api"
    assert len(pulls.of_day(fixed.store, YESTERDAY)) == 3
