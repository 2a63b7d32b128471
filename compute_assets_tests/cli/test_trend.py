"""`trend` as a command and a function, on SYNTHETIC days and on the real archives."""

from pathlib import Path

import pytest
from compute_assets.answers.trends import Trends

import compute_assets
from compute_assets.errors import InputError
from compute_assets.marts.selection import select
from compute_assets_tests.support.analyst_world import FIRST, LAST, SECOND, analyst_store  # noqa: F401
from compute_assets_tests.support.marts import override
from compute_assets_tests.support.mirror import real_mirror
from compute_assets_tests.support.shared import needs_shared
from compute_assets_tests.support.synthetic import catalogue, publish

on_three_days = pytest.mark.usefixtures("analyst_store")

REAL_DAYS = ("2026-08-01", "2023-07-01", "2026-12-07", "2024-11-03", "2026-05-02", "2024-04-23", "2025-05-11")
INDEPENDENT_COUNT = {
    "total_zones": [195, 204, 216, 222, 340, 340, 341],
    "tier_1_zones": [34, 42, 66, 103, 197, 200, 206],
    "tier_1_countries": [8, 9, 15, 22, 29, 29, 29],
    "like_for_like_total_zones": [195, 195, 195, 195, 195, 195, 196],
    "like_for_like_tier_1_zones": [34, 42, 62, 99, 119, 121, 126],
    "like_for_like_tier_1_countries": [8, 9, 15, 22, 23, 23, 23],
}


@on_three_days
def test_the_table_leads_with_the_answer_and_fits_a_terminal(cli):
    result = cli("trend", "--country", "Germany")
    answer = f"Tier 1 zones in DE: 1 on {FIRST}, 3 on {LAST}. That is +1 from what providers offer, +1 from what was"
    assert result.out.startswith(answer) and max(map(len, result.out.splitlines())) <= 120
    assert len(result.err.splitlines()) == 3 and "Never observed: azure, gcp" in result.err
    assert cli("trend", "--quiet").err == "" and "Apache-2.0" in cli("trend", "--verbose").err


@on_three_days
@pytest.mark.parametrize(
    ("options", "zones"),
    [
        ({"country": "IE"}, [None, 1, 1]),
        ({"country": "IE", "max_age": 2}, [None, 1, None]),
        ({"group": "EU", "start": SECOND}, [4, 8]),
        ({"provider": "tencent"}, [None, None, 2]),
        ({"method_only": True, "country": "DE"}, [3, 3, 5]),
        ({"chip": "h100", "end": SECOND}, [2, 2]),
    ],
)
def test_each_choice_narrows_the_rows(options, zones):
    assert compute_assets.trend(**options)["total_zones"].to_list() == zones


@on_three_days
def test_a_day_with_no_figure_shows_no_change_of_zero(cli):
    [row] = [line for line in cli("trend", "--country", "IE").out.splitlines() if line.startswith(str(FIRST))]
    assert set(row.split()[1:]) == {"-"}


@on_three_days
def test_the_command_the_function_and_the_macro_give_the_same_rows(cli):
    rows = compute_assets.trend()
    with compute_assets.connect() as con:
        assert con.sql("FROM trend()").pl().equals(rows)
    assert cli("trend", "--format", "json").json() == rows.cast({"snapshot_date": str}).to_dicts()


@on_three_days
def test_the_chart_names_what_it_shows_and_whose_data_it_is(cli):
    assert cli("trend", "--chip", "h100", "--plot", "h100.svg").code == 0
    assert all(
        words in Path("h100.svg").read_text() for words in ("Zones that offer NVIDIA H100", "Like for like", "moto")
    )
    compute_assets.trend(start=LAST, plot="charts/one-day.png")
    assert Path("charts/one-day.png").read_bytes().startswith(b"\x89PNG")


@on_three_days
@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        (f"trend --from {LAST} --to {FIRST}", 2, "Swap the two dates"),
        ("trend --from 2026-01-07 --to 2026-01-08", 1, f"Nearest: {SECOND}, {LAST}"),
        ("trend --country Poland", 1, "No zones in PL are known"),
        ("trend --chip h1000", 2, "Did you mean"),
        ("trend --max-age -1", 2, "0 or more"),
        ("trend --plot chart.txt", 2, ".png, .svg"),
        ("report --max-age 30", 2, "Add --last-known"),
        ("report --last-known --snapshot 0123", 2, "Use --date"),
    ],
)
def test_wrong_options_get_the_cause_and_the_fix(cli, command, code, message):
    result = cli(*command.split())
    assert (result.code, result.out) == (code, "") and message in result.err


@on_three_days
def test_any_age_is_taken_and_a_text_is_refused():
    assert compute_assets.trend(max_age=10**12).equals(compute_assets.trend())
    with pytest.raises(InputError, match="whole number"):
        compute_assets.trend(max_age="30")


def test_seeds_make_a_break_only_where_they_move_a_figure(store_path, tmp_path):
    made = catalogue({"eu-west-1": {"ie1": ["T4"]}, "eu-north-1": {"se1": ["L4"]}})
    noted = override(tmp_path / "noted", regions="provider,region,country,note\naws,eu-west-1,IE,A new note\n")
    retiered = override(tmp_path / "retiered", tiers="accelerator_model,tier\nNVIDIA T4,1\n")
    for day, seeds in ((FIRST, None), (SECOND, noted), (LAST, retiered)):
        publish(store_path, day, seeds=seeds, aws=made)
    rows = compute_assets.trend().select("tier_1_change", "classification_change", "break").rows()
    assert rows == [(0, 0, None), (0, 0, None), (1, 1, "aws: 1 zone reclassified")]
    with select() as selection:
        in_the_report = Trends(selection)
        assert in_the_report.of()["break"].to_list() == [row[2] for row in rows]
        assert in_the_report.of(country="SE")["break"].to_list() == [None] * 3


@needs_shared
@pytest.mark.slow
def test_seven_real_days_in_any_order_match_an_independent_count(cli, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", real_mirror())
    for day in REAL_DAYS:
        assert cli("backfill", "--from", day, "--to", day).code == 0
    assert compute_assets.trend().select(*INDEPENDENT_COUNT).to_dict(as_series=False) == INDEPENDENT_COUNT
    with select(country=["Poland"], last_known=True) as selection:
        assert selection.read("country_profiles")["best_tier"].to_list() == ["tier_1"]
