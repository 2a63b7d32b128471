"""The report without a browser: its commands, its data, its asset and its server."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import compute_assets
from compute_assets.catalogue import Region
from compute_assets.site import templates
from compute_assets.site.peers import Peers
from compute_assets.site.trends import movement
from compute_assets_tests.support.analyst_world import (
    FIRST,
    LAST,
    MARKED_PROVIDER,
    MARKUP,
    SECOND,
    analyst_store,  # noqa: F401
)
from compute_assets_tests.support.marts import query, with_imports
from compute_assets_tests.support.pages import by_the_method, page_data, visible_text
from compute_assets_tests.support.synthetic import catalogue, publish

pytestmark = pytest.mark.slow

COMMANDS = [("report",), ("country", "DE"), ("export", "--out", "out"), ("site", "--out", "site")]

on_three_days = pytest.mark.usefixtures("analyst_store")


def written(cli, *options):
    result = cli("report", *with_imports(), *options)
    assert result.code == 0, result.err
    page = Path(result.out.strip()).read_text(encoding="utf-8")
    return page, page_data(page)


def test_a_chip_without_a_tier_marks_the_map_and_the_brief(cli, store_path):
    regions = {Region("riga", country="LV"): {"a": ["L4", "GB200"]}, Region("baku", country="AZ"): {"b": ["L4"]}}
    publish(store_path, FIRST, own=("file", catalogue(regions)))
    data = written(cli)[1]
    marked = {
        name: [c for c in data["countries"] if each["profiles"][c]["could_be_higher"]]
        for name, each in data["schemes"].items()
    }
    assert marked == {"method": ["LV"], "extended": []}
    brief = Path(cli("report", "--country", "LV", *with_imports()).out.strip()).read_text(encoding="utf-8")
    assert re.findall(r'y="13">(0\+?)</text>', by_the_method(brief)) == ["0", "0+"]


@on_three_days
def test_the_page_states_its_snapshot_coverage_and_limits_and_escapes_text(cli):
    page, data = written(cli)
    assert Path(f"report-{LAST}.html").exists()
    assert f"as last known on {LAST}, snapshot_id {compute_assets.shares().id}." in page
    assert "<strong>4 of the method&#39;s 7 providers and 2 others</strong>" in page
    assert re.findall(r"<tr><td>(.*?)</td><td colspan", page) == ["Baidu AI Cloud", "Google Cloud", "Microsoft Azure"]
    [citation] = re.findall(r'id="citation">(.*?)</blockquote>', page)
    for part in ("Covers 4 of", "own catalogue, no licence stated (Alibaba", "not official statistics"):
        assert part in citation
    assert "not how many are installed" in page and "Natural Earth" in page and "default-src 'none'" in page
    assert MARKUP not in page and MARKED_PROVIDER not in page
    assert MARKUP in [zone["zone_id"] for zone in data["countries"]["NA"]["zones"]]


@on_three_days
def test_last_known_shows_a_region_that_is_out_of_sight_with_its_date(cli):
    page, data = written(cli)
    assert "As last known on 9 January 2026" in page
    assert f"<time>{SECOND}</time> to <time>{LAST}</time>" in page
    ireland = data["countries"]["IE"]
    assert [zone["zone_id"] for zone in ireland["zones"]] == ["euw1-az1"]
    drawn = [(row["total_zones"], row["carried_total_zones"], row["break"]) for row in ireland["trend"]["rows"]]
    assert drawn == [(1, 0, ""), (1, 1, "Amazon Web Services: out of sight")]
    assert data["trend"]["rows"][-1]["total_zones"] == data["schemes"]["method"]["totals"]["zones"] == 18


@on_three_days
def test_observed_only_gives_the_days_own_zones_and_a_trend_that_ends_at_them(cli):
    page, data = written(cli, "--observed-only")
    assert Path(f"report-{LAST}-observed-only.html").exists() and "As observed on 9 January 2026" in page
    assert data["trend"]["rows"][-1]["total_zones"] == data["schemes"]["method"]["totals"]["zones"] == 17
    assert data["countries"]["IE"]["status"] == "not_observed" and "last known" not in visible_text(page).lower()


@on_three_days
@pytest.mark.parametrize("options", [("--date", "2026-01-07"), ("--observed-only",)])
def test_the_id_that_a_page_cites_gives_that_page_again(cli, options):
    page = Path(cli("report", *options).out.strip()).read_text(encoding="utf-8")
    again = cli("report", "--snapshot", page_data(page)["id"])
    assert Path(again.out.strip()).read_text(encoding="utf-8") == page


@on_three_days
def test_a_days_own_id_gives_that_day_alone(cli):
    [(own,)] = query(f"SELECT snapshot_id FROM snapshots WHERE snapshot_date = '{LAST}'")
    page, data = written(cli, "--snapshot", own)
    assert (data["id"], data["trend"], data["schemes"]["method"]["totals"]["zones"]) == (own, None, 17)
    assert "so it compares no days" in page


@on_three_days
def test_a_section_is_one_file_as_the_manual_shows(cli, tmp_path, monkeypatch):
    manual = (Path(compute_assets.__file__).parents[1] / "docs/architecture.md").read_text()
    folder = shutil.copytree(templates.HERE, tmp_path / "templates")
    (folder / "page/sections/25_ranking.html").write_text(re.search("```jinja(.*?)```", manual, re.DOTALL)[1])
    monkeypatch.setattr(templates, "HERE", folder)
    page, data = written(cli)
    assert re.findall(r'<li><a href="#(\w+)">', page)[:4] == ["where", "tiers", "ranking", "time"]
    section = re.search('<section id="ranking">(.*?)</section>', page, re.DOTALL)[1]
    assert re.search(r"<tbody><tr><td>1</td>.*?Germany", section) and data["id"] in section


@on_three_days
@pytest.mark.parametrize("day", [SECOND, "2026-01-07"])
def test_an_earlier_day_shows_nothing_later(cli, day):
    _, data = written(cli, "--date", day)
    assert [row["snapshot_date"] for row in data["trend"]["rows"]] == [FIRST, SECOND]
    assert [(row["cause"], row["zones"]) for row in data["changes"]] == [("coverage", ["euw1-az1"])]
    assert data["countries"]["NA"]["status"] == "no_zone"


@on_three_days
@pytest.mark.parametrize("options", [("--method-only",), ("--provider", "aws", "--provider", "national")])
def test_a_choice_of_providers_narrows_every_figure(cli, options):
    page, data = written(cli, *options)
    shares = cli("shares", *options, "--format", "json").json()
    profiles = data["schemes"]["method"]["profiles"]
    assert all(profiles[row["country"]]["counts"][row["tier"]] == row["zone_count"] for row in shares)
    total = sum(row["zone_count"] for row in shares)
    assert data["schemes"]["extended"]["totals"]["zones"] == total < 17
    assert data["trend"]["rows"][-1]["total_zones"] == total
    assert MARKED_PROVIDER not in json.dumps(data)
    assert re.search(r'id="citation">[^<]*providers [a-z,]*aws[a-z,]* only', page)


@on_three_days
def test_countries_go_by_their_number_of_tier_1_zones_and_providers_by_name(cli):
    page, data = written(cli)
    scheme = data["schemes"]["method"]
    assert scheme["order"][:3] == scheme["can_train"] == ["DE", "CN", "US"]
    assert scheme["profiles"]["US"]["summary"].startswith("1 zone of Amazon Web Services.")
    assert not re.search(
        r"seeds|bundled|did not observe it|\b(aws|gcp)\b",
        visible_text(re.sub("<code>compute-assets .*?</code>", "", page)) + json.dumps(scheme),
    )


@on_three_days
def test_changes_lead_with_the_providers_or_say_that_nothing_can_be_compared(cli):
    page, data = written(cli)
    assert (
        "data of 6 January 2026 to 9 January 2026: 1 zone changed its chips, and it opened, closed or changed" in page
    )
    assert [row["cause"] for row in data["changes"]] == ["provider"] and "Exoscale: no earlier data to compare" in page
    # The first day is from an archive, and the others from the API.
    page, data = written(cli, "--since", FIRST)
    assert "Nothing can be compared since 5 January 2026" in page
    page, data = written(cli, "--since", "2026-01-08")
    assert "its data of 6 January 2026 to 9 January" in page and data["trend"]["rows"][0]["snapshot_date"] == SECOND


def test_by_last_known_a_provider_that_is_out_of_sight_keeps_its_changes(cli, store_path):
    def google(chip):
        return catalogue({"europe-west1": {"europe-west1-b": [chip]}})

    aws = catalogue({"eu-west-1": {"euw1-az1": ["T4"]}})
    publish(store_path, "2026-01-01", gcp=google("T4"), aws=aws)
    publish(store_path, "2026-02-01", gcp=google("H100"), aws=aws)
    publish(store_path, "2026-03-01", aws=aws)

    page, data = written(cli)
    assert "Google Cloud, from its data of 1 January 2026 to 1 February 2026: 1 zone changed its chips" in page
    assert "Amazon Web Services, from its data of 1 February 2026 to 1 March 2026: no zone was seen to change" in page
    assert [(row["cause"], row["tier_after"]) for row in data["changes"]] == [("provider", "tier_1")]
    assert written(cli, "--since", "2026-01-01")[1]["changes"] == data["changes"]
    assert written(cli, "--since", "2026-02-01")[1]["changes"] == written(cli, "--observed-only")[1]["changes"] == []


@on_three_days
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--since", LAST), "must be before"),
        (("--since", "2025-01-01"), f"Try --since {FIRST}"),
        (("--group", "EU"), "Add --country"),
        (("--country", "Norway", "--group", "EU"), "Norway is not in EU"),
    ],
)
def test_a_baseline_or_a_group_that_cannot_be_used_names_the_fix(cli, options, message):
    result = cli("report", *options)
    assert result.code and message in result.err


@on_three_days
@pytest.mark.parametrize(
    ("options", "answer"),
    [
        (
            ("Germany", "--group", "EU"),
            "Chips that can train large AI models are on offer in 3 of its 6 observed zones. By Tier 1 zones it is 1st "
            "of the 3 EU members with an observed zone. From 5 January 2026 to 9 January 2026, Tier 1 zones rose from "
            "1 to 2 in the regions known on both days; with regions that came into sight or left it, the known total "
            "went from 1 to 3.",
        ),
        (
            ("Ireland", "--observed-only"),
            "Ireland was not observed: it has cloud regions of Amazon Web Services, Huawei Cloud and",
        ),
        (("Ireland", "--observed-only"), "it has no rank. An earlier snapshot did observe it"),
        (("Singapore",), "(best: Tier 3), but Baidu AI Cloud, Google Cloud, "),
        (("Mongolia",), "Mongolia has no cloud zone among the providers observed. Without an observed zone, it has no"),
    ],
)
def test_a_brief_opens_with_the_answer_and_never_gives_an_unknown_as_a_no(cli, options, answer):
    page, _ = written(cli, "--country", *options)
    assert answer in re.search(r'id="answer">(.*?)</p>', page)[1]


@on_three_days
def test_the_first_lines_give_a_lower_bound_and_the_age_of_the_oldest_data(cli):
    page, _ = written(cli)
    assert "are on offer in at least " in page and "Oldest: <time>6 Jan 2026</time>" in page
    assert "Oldest: " not in written(cli, "--date", FIRST)[0]


@pytest.mark.parametrize(
    ("counts", "said"),
    [([2, 2, 2], "stayed at 2"), ([2, 3, 2], "moved and came back to 2"), ([2, 5, 1], "fell from 2 to 1")],
)
def test_a_count_is_said_to_have_stayed_only_if_it_never_moved(counts, said):
    assert movement(counts) == said


def test_a_country_with_no_tier_1_zone_is_last_and_never_second():
    zones = {"AE": 5, "BH": 0, "QA": 0}
    rest = {"status": "has_zones", "total_zones": 5, "providers_missing": "aws", "only_limited_train": ""}
    rest |= {"carried": {"tier_1": 0}, "observed_from": None, "observed_to": None}
    peers = Peers({c: {"country": c, "country_name": c, "tier_1_zones": n} | rest for c, n in zones.items()}, "GCC")
    assert peers.place("QA") == "joint last of the 3 GCC members"
    assert peers.place("AE").startswith("1st of the 3")


@pytest.mark.parametrize("command", COMMANDS)
def test_an_empty_store_names_the_command_to_run(cli, command, tmp_path):
    result = cli(*command)
    assert result.code == 1 and "compute-assets demo" in result.err
    assert list(tmp_path.iterdir()) == []


@on_three_days
@pytest.mark.parametrize("command", COMMANDS[:2])
def test_a_day_without_a_snapshot_or_without_the_provider_names_other_days(cli, command):
    result = cli(*command, "--date", "2026-01-07", "--observed-only")
    assert result.code == 1 and f"Nearest: {SECOND}, {LAST}" in result.err
    result = cli(*command, "--date", FIRST, "--provider", "national")
    assert result.code == 1 and f"Try --date {LAST}" in result.err


@on_three_days
@pytest.mark.parametrize(("out", "message"), [("marts.duckdb", "must end in .html"), (".", "is a folder")])
def test_the_report_is_written_only_to_a_web_page(cli, out, message):
    result = cli("report", "--out", out)
    assert result.code == 2 and message in result.err


@on_three_days
def test_the_commands_do_not_import_dagster():
    script = f"""
import sys
from compute_assets.cli.main import build_app
for command in {COMMANDS}:
    build_app()(list(command), standalone_mode=False)
sys.exit("dagster" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
