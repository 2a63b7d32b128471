"""Chips that are known only by region, as the commands show them. The days are SYNTHETIC."""

import html
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

import compute_assets
from compute_assets.catalogue import RawFile
from compute_assets.pipeline.pull import new_pull
from compute_assets.sources.parts.google_regions import FILE, PART
from compute_assets.store import pulls
from compute_assets_tests.support.synthetic import Writer, catalogue, norway, publish

pytestmark = pytest.mark.slow

DAY, LATER = date(2026, 5, 2), date(2026, 6, 2)
ON_DAY = ("--date", DAY)
CREDIT = "Cyclenerd's copy of Google's list of chips by region (Apache-2.0), as of 2026-04-30."


@pytest.fixture(scope="module")
def made(tmp_path_factory, sealed_environment):
    """Azure has an H100 in Norway by region. Google has a T4 zone in Belgium, and a GB200 there by its list."""
    path, listed_at = tmp_path_factory.mktemp("regional") / "store", datetime(2026, 4, 30, tzinfo=UTC)
    store = Writer(path).store
    files = pulls.store_files(store, {FILE.path: RawFile(b"NAME;ZONE\nnvidia-gb200;europe-west1\n", listed_at)})
    found = {"files": files, "source_ref": f"{FILE.repository}@synthetic", "observed_at": listed_at, "complete": True}
    pulls.save(store, new_pull("gcp", DAY, "archive", PART.name).model_copy(update=found))
    publish(path, DAY, azure=norway("H100"), gcp=("archive", catalogue({"europe-west1": {"b": ["T4"]}})))
    publish(path, LATER, aws=catalogue({"eu-west-1": {"a": ["T4"]}}))
    return path


@pytest.fixture(autouse=True)
def store(made, store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(made))


def words(result):
    assert result.code == 0, result.err
    return " ".join(result.out.split())


@pytest.mark.parametrize("options", [ON_DAY, (*ON_DAY, "--provider", "azure"), ()])
def test_a_profile_says_offered_in_the_region_and_never_no(cli, options):
    text = words(cli("country", "Norway", *options))
    assert "Training Offered in the region: NVIDIA H100 in azure norwayeast" in text and "No GPU" not in text
    assert "NO azure norwayeast NVIDIA H100 tier_1" in text
    [profile] = cli("country", "Norway", *options, "--format", "json").json()
    assert (profile["can_train"], profile["tier_1_zones"]) == (None, 0) and "regional_train" not in profile


def test_a_chip_outside_the_method_answers_only_by_the_extended_tiers(cli):
    options = (*ON_DAY, "--provider", "gcp")
    assert "Training Not known" in words(cli("country", "BE", *options))
    for place in ("BE", "EU"):
        text = words(cli("country", place, *options, "--extended"))
        assert "Training Offered in the region: NVIDIA GB200 in gcp europe-west1" in text
        assert "Inference Yes" in text


def test_the_rows_can_be_had_as_data(cli):
    [row] = cli("country", "BE", *ON_DAY, "--show", "regional", "--format", "json").json()
    assert (row["accelerator_model"], row["part"]) == ("NVIDIA GB200", "google_regions")


def test_zones_shows_them_apart_and_by_the_same_filters(cli):
    both = words(cli("zones", *ON_DAY))
    assert "norwayeast NVIDIA H100" in both and "europe-west1 NVIDIA GB200" in both
    assert f"gcp, by region: {CREDIT}" in compute_assets.zones(date=DAY).credits
    for option in (("--chip", "h100"), ("--tier", "1"), ("--country", "NO"), ("--provider", "azure")):
        text = words(cli("zones", *ON_DAY, *option))
        assert "norwayeast NVIDIA H100" in text and "GB200" not in text
    assert "in the region" not in words(cli("zones", *ON_DAY, "--chip", "t4"))
    result = cli("zones", *ON_DAY, "--country", "NO", "--format", "json")
    assert [zone["tier"] for zone in result.json()] == ["no_gpu"] * 3 and "H100 in azure norwayeast" in result.err


@pytest.mark.parametrize("ask", [compute_assets.zones, compute_assets.gpus])
def test_a_chip_in_no_zone_is_not_said_to_be_nowhere(ask):
    with pytest.warns(UserWarning, match="offered in the region: NVIDIA H100 in azure norwayeast"):
        assert ask("h100", date=DAY).is_empty()


def test_a_chip_in_no_zone_has_no_count_of_zero(cli):
    options = ("h100", *ON_DAY, "--provider", "azure", "--country", "NO")
    assert {chip["zone_count"] for chip in cli("chips", *options, "--format", "json").json()} == {None}
    assert "in no known zone: NVIDIA H100 in azure norwayeast" in words(cli("chips", *options))


def test_a_history_of_a_chip_in_no_zone_names_its_region(cli):
    [first] = cli("gpus", "--first-seen", "--chip", "gb200", "--format", "json").json()
    assert (first["country"], first["seen_in"], first["first_seen_in_zone"]) == ("BE", "region", None)
    result = cli("trend", "--chip", "gb200")
    assert "in no known zone: NVIDIA GB200 in gcp europe-west1" in " ".join((result.out + result.err).split())


def test_a_lone_provider_keeps_the_spelling_of_its_id(cli):
    for options in ((), ("--verbose",)):
        assert "azure only" in cli("shares", *ON_DAY, "--observed-only", "--provider", "azure", *options).err


def test_the_notes_and_the_report_give_the_credit(cli):
    assert CREDIT in cli("country", "BE", *ON_DAY, "--verbose").err
    assert cli("report", *ON_DAY, "--out", "report.html").code == 0
    page = html.unescape(Path("report.html").read_text(encoding="utf-8"))
    assert CREDIT in page and "Offered in the region: NVIDIA H100 in Microsoft Azure norwayeast" in page
