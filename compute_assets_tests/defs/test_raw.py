"""The raw assets, against SYNTHETIC servers."""

import logging

import dagster as dg
import pytest

from compute_assets import clock
from compute_assets.collect.faults import FAILURE_OF, Cause
from compute_assets.defs.raw import RAW_KEYS
from compute_assets.pipeline.next_steps import next_step
from compute_assets.providers.registry import PROVIDERS
from compute_assets.vocabulary import FAILURES, SEEN, STATUSES
from compute_assets_tests.defs.conftest import checks, failure, materialize, materialized
from compute_assets_tests.providers.pulls import in_this_process
from compute_assets_tests.support.replay import server_for


@pytest.fixture
def serve(monkeypatch):
    def use(server):
        for pair in (server.environment() | {"COMPUTE_ASSETS_BACKOFF": "0"}).items():
            monkeypatch.setenv(*pair)

    return use


def test_a_provider_that_was_never_asked_for_is_not_marked_as_failing(pulled):
    result = materialize(*RAW_KEYS)
    assert [check.passed for check in checks(result).values()] == [True] * len(RAW_KEYS)
    assert checks(result)["raw_oracle", "observed"].metadata["note"].value.startswith("Not asked for")
    statuses = {key: shown["status"].value for key, shown in materialized(result).items() if "status" in shown}
    assert statuses.pop("raw_aws") == "observed" and set(statuses.values()) == {"not_covered"}


def test_every_kind_of_failure_and_gap_has_a_next_step_of_its_own():
    kinds = {*FAILURES, *STATUSES} - {*SEEN, "failed"}
    assert len({next_step(kind) for kind in kinds}) == len(kinds)
    assert set(FAILURE_OF) == set(Cause)


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr("compute_assets.providers.process.run", in_this_process)
    monkeypatch.setenv("COMPUTE_ASSETS_ATTEMPTS", "1")


def failed_pull(provider):
    """The one row of findings, after checking that the failure stands out."""
    with dg.DagsterInstance.ephemeral() as instance:
        result = materialize(f"raw_{provider}", day=clock.today(), instance=instance)
        warnings = [entry.user_message for entry in instance.all_logs(result.run_id) if entry.level == logging.WARNING]
    check = checks(result)[f"raw_{provider}", "observed"]
    [row] = [record.data for record in check.metadata["findings"].records]
    assert (check.passed, check.severity.value, result.success) == (False, "ERROR", False)
    assert warnings == [f"raw_{provider}: {row['problem']} {row['fix']}"] and row["fix"] in failure(result)
    return row


@pytest.mark.slow
@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_providers_refusal_stands_out_and_says_what_to_do(provider, serve, in_process):
    with server_for(provider) as server:
        serve(server)
        server.inject("bad_key")
        row = failed_pull(provider)
    assert "credentials refused" in row["problem"] and row["fix"] == next_step("credentials_refused", provider)
    assert PROVIDERS[provider].credentials_help in row["fix"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "kind"),
    [("throttle", "throttled"), ("server_error", "server_error"), ("html", "unreadable"), ("redirect", "redirected")],
)
def test_another_failure_has_the_next_step_of_its_own_kind(fault, kind, serve, in_process):
    with server_for("exoscale") as server:
        serve(server)
        server.inject(fault, location="http://127.0.0.1:9")
        assert failed_pull("exoscale")["fix"] == next_step(kind)


@pytest.mark.parametrize("key", ["raw_oracle", "raw_huawei"])
def test_an_asset_materialized_by_hand_asks_for_its_provider(key, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_PROVIDERS", "aws")
    result = materialize(key, day=clock.today())
    assert materialized(result)[key]["status"].value == "no_credentials"
    assert "No credentials" in checks(result)[key, "observed"].metadata["problems"].value


def test_a_provider_outside_the_defaults_is_pulled_by_hand_only(serve, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_PROVIDERS", "aws")
    with server_for("coreweave") as server:
        serve(server)
        assert materialized(materialize(*RAW_KEYS, day=clock.today()))["raw_coreweave"]["status"].value == "not_covered"
        assert not server.calls()
        assert checks(materialize("raw_coreweave", day=clock.today()))["raw_coreweave", "observed"].passed


def test_a_refresh_that_fails_keeps_the_old_pull_and_warns(serve):
    refresh = {"ops": {"raw": {"config": {"refresh": True}}}}
    with server_for("exoscale") as server:
        serve(server)
        first = materialize("raw_exoscale", day=clock.today(), run_config=refresh)
        server.inject("server_error")
        second = materialize("raw_exoscale", day=clock.today(), run_config=refresh)
    assert checks(first)["raw_exoscale", "observed"].passed
    assert materialized(second)["raw_exoscale"]["record"] == materialized(first)["raw_exoscale"]["record"]
    problems = checks(second)["raw_exoscale", "observed"].metadata["problems"].value
    assert "earlier one (api) is kept" in problems and "server error" in problems
