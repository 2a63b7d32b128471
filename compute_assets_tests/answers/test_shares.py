"""`shares` and `gpus`, on a SYNTHETIC store."""

import csv
import io

import pytest

from compute_assets.catalogue import Region
from compute_assets_tests.support.synthetic import catalogue, publish


@pytest.fixture(scope="module")
def store(tmp_path_factory, sealed_environment):
    path = tmp_path_factory.mktemp("indicators")
    aws = catalogue({"eu-central-1": {"de1": ["H100"], "de2": ["H100"], "de3": ["H100"]}, "eu-west-1": {"ie1": ["T4"]}})
    own = catalogue({Region("oslo", country="NO"): {"no1": ["T4"]}, Region("berlin", country="DE"): {"de4": []}})
    publish(path, "2026-03-01", aws=catalogue({"eu-west-1": {"ie1": []}}))
    publish(path, "2026-03-09", aws=aws, own=("file", own))
    return path


@pytest.fixture(autouse=True)
def use_store(store, store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store))


def shares(cli, *options):
    rows = cli("shares", "--format", "json", *options).json()
    return {(row["country"], row["tier"]): row["share"] for row in rows if row["zone_count"]}


def test_the_latest_day_is_the_default(cli):
    assert shares(cli, "--country", "Germany") == {("DE", "tier_1"): 0.75, ("DE", "no_gpu"): 0.25}
    assert shares(cli, "--date", "2026-03-01") == {("IE", "no_gpu"): 1}


@pytest.mark.parametrize("options", [["--method-only"], ["--provider", "AWS"], ["--provider", "Amazon Web Services,"]])
def test_the_methods_own_figures_stay_reproducible(cli, options):
    assert shares(cli, *options) == {("DE", "tier_1"): 1, ("IE", "tier_3"): 1}


def test_naming_every_provider_changes_nothing(cli):
    named = cli("shares", "--format", "json", "--provider", "aws", "--provider", "own").json()
    rows = cli("shares", "--format", "json").json()
    assert [row | {"providers_missing": "aws" if "aws" in row["providers_missing"] else ""} for row in rows] == named


def test_a_group_sums_zones_and_does_not_average_shares(cli):
    assert shares(cli, "--group", "eu") == {("EU", "tier_1"): 0.6, ("EU", "tier_3"): 0.2, ("EU", "no_gpu"): 0.2}
    rows = cli("gpus", "--group", "EU", "--group", "EEA", "--format", "json").json()
    assert {row["accelerator_model"]: row["zone_count"] for row in rows} == {"NVIDIA H100": 3, "NVIDIA T4": 2}


def test_csv_holds_only_data_and_norway_stays_text(cli):
    result = cli("shares", "--country", "NO", "--format", "csv")
    assert [row["country"] for row in csv.DictReader(io.StringIO(result.out))] == ["NO"] * 6
    assert "2026-03-09" in result.err and "not how many" in result.err


@pytest.mark.parametrize("command", ["shares", "gpus"])
def test_no_zone_and_not_observed_are_different_answers(cli, command):
    result = cli(command, "--country", "NA", "--country", "TW", "--format", "json")
    assert result.json() == []
    assert "NA has no zone" in result.err and "TW was not observed" in result.err


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--date", "2026-03-05", "--observed-only"], 1, "2026-03-01, 2026-03-09"),
        (["--date", "5/3/2026"], 2, "YYYY-MM-DD"),
        (["--country", "Germny"], 2, "Germany"),
        (["--group", "EUU"], 2, "EU"),
        (["--provider", "awz"], 2, "Did you mean aws"),
        (["--provider", "own", "--method-only"], 2, "not one of the method's"),
    ],
)
def test_bad_input_names_the_fix(cli, options, code, message):
    result = cli("shares", *options)
    assert (result.code, result.out) == (code, "") and message in result.err


def test_a_country_that_went_unseen_is_named_unasked(cli):
    assert "TW" in cli("shares").out.partition("no zone observed: ")[2]
