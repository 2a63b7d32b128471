"""`--snapshot`, on a SYNTHETIC day that was published again under other seeds."""

import json
import shutil

import polars as pl
import pytest

from compute_assets.schemas.history import HISTORY
from compute_assets_tests.support.marts import override
from compute_assets_tests.support.synthetic import catalogue, publish

pytestmark = pytest.mark.slow

DAY = "2026-03-09"
AWS = {"eu-central-1": {"de1": ["H100"], "de2": ["T4"]}, "eu-west-2": {"gb1": ["T4"]}}
QUESTIONS = [
    ("shares",),
    ("shares", "--group", "European Union"),
    ("gpus", "--group", "EU", "--provider", "Amazon"),
    ("country", "Germany", "--extended"),
]


@pytest.fixture(scope="module")
def cited(cli, tmp_path_factory, sealed_environment):
    """The store, the later seeds, both ids, and the answers from when the first id was current."""
    folder = tmp_path_factory.mktemp("cited")
    store = folder / "store"
    old = publish(store, DAY, aws=catalogue(AWS)).snapshot_id
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPUTE_ASSETS_STORE", str(store))
        answers = {question: cli(*question, "--observed-only", "--format", "json").json() for question in QUESTIONS}
        assert cli("export", "--out", folder / "then", "--instances", "--observed-only").code == 0
    seeds = override(
        folder / "seeds",
        tiers="accelerator_model,tier,source\nNVIDIA T4,tier_1,synthetic\n",
        country_groups="country_group,country,source\nEU,GB,synthetic\nIsles,GB,synthetic\n",
    )
    return folder, old, publish(store, DAY, seeds=seeds).snapshot_id, answers


@pytest.fixture(autouse=True)
def use_store(cited, store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(cited[0] / "store"))
    monkeypatch.setenv("COMPUTE_ASSETS_SEEDS", str(cited[0] / "seeds"))


@pytest.mark.parametrize("question", QUESTIONS, ids=" ".join)
def test_an_id_gives_the_figures_that_were_cited(cli, cited, question):
    _, old, _, answers = cited
    result = cli(*question, "--snapshot", old, "--format", "json")
    assert result.json() == answers[question] != cli(*question, "--observed-only", "--format", "json").json()
    assert old in result.err and "superseded" in result.err


def test_a_current_id_is_not_called_superseded_and_its_trend_says_why_it_is_short(cli, cited):
    result = cli("country", "DE", "--snapshot", cited[2])
    assert result.code == 0 and "superseded" not in result.err and "This id names one day" in result.out


def test_a_group_that_the_snapshot_did_not_know_is_refused(cli, cited):
    result = cli("shares", "--snapshot", cited[1], "--group", "Isles")
    assert result.code == 2 and "had no group Isles" in result.err


def test_an_export_has_the_files_of_that_time(cli, cited, tmp_path):
    folder, old, *_ = cited
    assert cli("export", "--snapshot", old, "--out", "now", "--instances").code == 0
    then, now = (json.loads((place / "datapackage.json").read_text()) for place in (folder / "then", tmp_path / "now"))
    of_one_day = {name: digest for name, digest in then["sha256"].items() if name.removesuffix(".csv") not in HISTORY}
    assert now["sha256"] == of_one_day and "superseded" in now["description"]
    assert pl.read_csv("now/accelerators.csv").filter(accelerator_model="NVIDIA T4")["tier"].to_list() == ["tier_3"]


def test_a_report_names_its_id_and_does_not_claim_to_be_the_first(cli, cited, tmp_path):
    assert cli("report", "--snapshot", cited[1], "--out", "r.html").code == 0
    page = (tmp_path / "r.html").read_text()
    assert cited[1] in page and cited[2] not in page and "This snapshot is superseded" in page
    assert "compares no days" in page and "no earlier snapshot" not in page


def test_marts_alone_serve_a_current_id_and_say_what_an_old_one_needs(cli, cited, tmp_path, monkeypatch):
    folder, old, new, _ = cited
    expected = cli("shares", "--group", "EU", "--observed-only", "--format", "json").json()
    shutil.copy(folder / "store" / "marts.duckdb", tmp_path)
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(tmp_path))
    assert cli("shares", "--snapshot", new, "--group", "EU", "--format", "json").json() == expected
    for command in (("shares", "--snapshot", old), ("export", "--snapshot", new, "--instances", "--out", "x")):
        result = cli(*command)
        assert result.code and "whole store" in result.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["shares", "--snapshot", "abc", "--date", DAY], "cannot go with --date"),
        (["export", "--out", "x", "--snapshot", "abc", "--max-age", "9"], "cannot go with"),
        (["gpus", "--snapshot", ""], "empty"),
        (["report", "--snapshot", " "], "empty"),
        (["country", "DE", "--snapshot", "abc"], "snapshots --all"),
    ],
)
def test_bad_input_names_the_fix(cli, command, message):
    result = cli(*command)
    assert (result.code, result.out) == (2, "") and message in result.err
