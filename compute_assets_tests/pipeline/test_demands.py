"""When a run fails although it publishes: `--require`, `--source` and outages. Replies and archives are SYNTHETIC."""

from datetime import timedelta

import pytest

from compute_assets import clock
from compute_assets.definitions import defs
from compute_assets.errors import InputError
from compute_assets.pipeline.demands import Demands
from compute_assets.pipeline.next_steps import next_step
from compute_assets.settings import Settings
from compute_assets.store import pulls
from compute_assets_tests.support.marts import query, tiers
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.synthetic import Writer, catalogue, publish

pytestmark = pytest.mark.slow

TODAY = clock.today()
EARLIER = TODAY - timedelta(days=3)
IMPORTED = catalogue({"north": {"imported": ["H100"]}})


@pytest.fixture
def archive(tmp_path, monkeypatch):
    made = SyntheticArchive(tmp_path / "mirror")
    made.commit(str(EARLIER), moto_tree({"eu-west-1": {"archived": ["T4", "GB200"]}}))
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", made.base)
    return made


def unmet(store_path, asked, source=None, require=(), named=()):
    writer = Writer(store_path)
    demands = Demands.of(source, require, writer.settings, writer.store)
    writer.pull(TODAY, asked, sources=demands.sources)
    return "\n".join(demands.unmet(writer.parsed, TODAY, asked, named))


def test_an_import_keeps_the_day_alive_but_the_run_fails(ec2, cli, store_path):
    Writer(store_path).record(TODAY, "nordic", IMPORTED, "file")
    ec2.sign_in()
    ec2.inject("bad_key")
    result = cli("run", "--provider", "aws")
    assert result.code == 1 and "Error: Pulls failed, and no API or archive was read.\n  aws: " in result.err
    assert "Published to" in result.err and tiers() == {"imported": "tier_1"}


def test_an_import_never_hides_its_own_providers_failure(ec2, store_path):
    writer = Writer(store_path)
    for name in ("aws", "nordic"):
        writer.record(TODAY, name, IMPORTED, "file")
    assert unmet(store_path, ["aws"], require=["aws,nordic"]) == ""
    ec2.sign_in()
    ec2.inject("bad_key")
    assert "Pulls failed" in unmet(store_path, ["aws"])
    assert unmet(store_path, ["aws"], require=["aws,nordic"]).count("is required") == 1


def test_one_provider_that_was_read_is_enough_unless_another_is_required(archive, store_path):
    assert unmet(store_path, ["aws", "gcp"]) == ""
    assert unmet(store_path, ["aws", "gcp"], require=["AWS", "Google"]).startswith("gcp is required")
    assert "Pulls failed" in unmet(store_path, ["gcp"])


def test_a_failed_pull_fails_the_run_if_its_provider_was_named_or_the_day_before_had_it(archive, store_path):
    """Google's archive cannot be reached, and Alibaba has no keys."""
    asked = ["aws", "gcp", "alibaba"]
    [line] = unmet(store_path, asked, named=asked).splitlines()
    assert line.startswith("gcp was asked for, and its pull failed. ") and line.endswith(next_step("unreachable"))
    publish(store_path, EARLIER, gcp=IMPORTED, alibaba=IMPORTED)
    assert unmet(store_path, asked).startswith(f"gcp was observed on {EARLIER}, and its pull failed.")
    publish(store_path, EARLIER + timedelta(1), aws=IMPORTED)
    assert unmet(store_path, asked) == ""


def test_a_stand_in_is_no_failure_and_coverage_gives_the_kind(ec2, archive, store_path):
    ec2.sign_in()
    ec2.inject("bad_key")
    assert unmet(store_path, ["aws", "gcp"], named=["aws"]) == ""
    Writer(store_path).publish(TODAY)
    assert query(
        "SELECT provider, status, failure FROM coverage WHERE region IS NULL AND failure NOTNULL ORDER BY 1"
    ) == [
        ("aws", "observed", "credentials_refused"),
        ("gcp", "failed", "unreachable"),
    ]


def test_a_cloud_outside_the_method_that_nobody_named_fails_no_run(store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_ATTEMPTS", "1")
    assert unmet(store_path, ["coreweave"]) == "" and Writer(store_path).inputs(TODAY).pulls["coreweave"].has_failed


def test_a_stored_archive_pull_does_not_pass_for_the_api(ec2, archive, cli, store_path):
    ec2.sign_in()
    assert unmet(store_path, ["aws"], source="archive") == "" and not ec2.calls()
    ec2.inject("bad_key")
    result = cli("run", "--provider", "aws", "--source", "api")
    assert result.code == 1 and "no API was read" in result.err
    assert "Only the API was asked for, but the day already holds a pull of another kind (archive)" in result.err


def test_a_stored_fill_is_told_when_only_the_api_is_asked_for(ec2, archive, store_path):
    ec2.sign_in()
    unmet(store_path, ["aws"])
    current = pulls.current(Writer(store_path).store, TODAY)
    assert "fills the regions" in Demands(("api",)).other_kinds(current, ["aws"])["aws"]
    assert Demands().other_kinds(current, ["aws"]) == {}


def test_options_win_over_settings_and_wrong_ones_are_refused(store_path):
    store = Writer(store_path).store
    settings = Settings({"COMPUTE_ASSETS_SOURCE": "API", "COMPUTE_ASSETS_REQUIRE": "aws, oracle"})
    demands = Demands.of(None, [], settings, store)
    assert demands == Demands(("api",), ("aws", "oracle"))
    assert "oracle" in demands.providers([], settings, store) and demands.providers(["gcp"], settings, store) == ["gcp"]
    assert Demands.of("archive", ["gcp"], settings, store) == Demands(("archive",), ("gcp",))
    with pytest.raises(InputError, match=r"COMPUTE_ASSETS_SOURCE is 'both'\. Set it to api or archive"):
        Demands.of(None, [], Settings({"COMPUTE_ASSETS_SOURCE": "both"}), store)
    with pytest.raises(InputError, match="Did you mean azure"):
        Demands.of(None, ["azur"], settings, store)


def test_a_scheduled_run_obeys_the_settings_and_fails_after_publishing(ec2, archive, monkeypatch):
    ec2.sign_in()
    for name, value in {"PROVIDERS": "aws", "SOURCE": "archive", "REQUIRE": "aws,gcp"}.items():
        monkeypatch.setenv(f"COMPUTE_ASSETS_{name}", value)
    result = defs.resolve_job_def("daily_snapshot").execute_in_process(partition_key=str(TODAY), raise_on_error=False)
    failure = result.failure_data_for_node("snapshot").user_failure_data
    assert not result.success and failure.description.startswith("gcp is required")
    assert tiers() == {"archived": "tier_3"} and not ec2.calls()


def test_a_reason_that_differs_only_in_its_dates_is_stated_once(cli, tmp_path, monkeypatch):
    stale = SyntheticArchive(tmp_path / "mirror")
    stale.commit("2024-01-01", moto_tree({"eu-west-1": {"archived": ["T4"]}}))
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", stale.base)
    result = cli("backfill", "--from", "2024-06-01", "--to", "2024-06-02", "--provider", "aws", "--require", "aws")
    assert result.code == 1 and "2 days failed" in result.err and result.err.count("is stale") == 1, result.err


def test_a_backfill_publishes_what_there_is_and_states_each_warning_once(archive, cli):
    archive.commit(str(EARLIER + timedelta(1)), moto_tree({"eu-west-1": {"archived": ["T4", "GB200", "GB300"]}}))
    command = ("backfill", "--from", EARLIER, "--to", EARLIER + timedelta(1), "--provider", "aws,gcp")
    result = cli(*command)
    assert result.code == 1 and result.err.count("skypilot-catalog cannot be reached") == 1, result.err
    assert result.err.count("cost-calculator cannot be reached") == 1
    [warning] = [line for line in result.err.splitlines() if "method's table" in line]
    assert ": NVIDIA GB200, NVIDIA GB300. " in warning
    # These days need no run for AWS, but they do lack what is required.
    result = cli(*command[:-1], "aws", "--require", "gcp")
    assert result.code == 1 and result.err.count("gcp is required") == 1, result.err
    assert query("SELECT count(*) FROM snapshots") == [(2,)]
