"""The country profiles and the `country` command, on synthetic days whose right answers are worked out by hand."""

import re
from datetime import date, timedelta

import polars as pl
import pytest

from compute_assets import connect, country
from compute_assets.answers.trend_rows import MEASURES, turning_points
from compute_assets.catalogue import Offering
from compute_assets.pipeline.checks import profile_references
from compute_assets.reference.seeds import load_seeds
from compute_assets_tests.support.analyst_world import FIRST, LAST, MARKUP, SECOND, analyst_store  # noqa: F401
from compute_assets_tests.support.synthetic import catalogue, publish

pytestmark = pytest.mark.usefixtures("analyst_store")


def mart(table, day=LAST):
    with connect() as con:
        return con.sql(f"FROM {table} WHERE snapshot_date = '{day}'").pl()


def profile(code, *columns):
    return mart("country_profiles").filter(country=code).select(columns).row(0)


def test_every_seeded_country_has_a_row_on_every_day():
    for day in (FIRST, SECOND, LAST):
        assert sorted(mart("country_profiles", day)["country"]) == sorted(load_seeds()["countries"]["country"])


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("DE", ("has_zones", 6, "tier_1", True, True, True)),
        # All that is known to be in Bulgaria was seen, so its no stands.
        ("BG", ("has_zones", 1, "no_gpu", False, False, False)),
        # Azure and Google are in Singapore too, and were not observed.
        ("SG", ("has_zones", 1, "tier_3", None, None, True)),
        # The method does not list the GB200.
        ("BH", ("has_zones", 1, "tier_3", None, None, True)),
        ("IE", ("not_observed", None, None, None, None, None)),
        ("MN", ("no_zone", 0, None, False, False, False)),
    ],
)
def test_a_no_stands_only_where_nothing_unseen_could_change_it(code, expected):
    assert profile(code, "status", "total_zones", "best_tier", "can_train", "can_finetune", "can_infer") == expected


@pytest.mark.parametrize(
    ("code", "by_provider", "by_vendor"),
    [
        ("DE", (1, 2, 1, 1, 0), (0, 5, 0, 0, 0)),
        # None seen is not known where a cloud of that origin is missing, or where no cloud is based in the country.
        ("US", (1, 0, 0, None, 0), (1, 0, 0, 0, 0)),
        # One zone with a Chinese and a US chip counts under both.
        ("CN", (1, None, 0, 0, 0), (1, 1, 0, 0, 0)),
        ("HK", (None, 1, 1, 0, 0), (0, 2, 0, 0, 0)),
        ("NO", (None, None, 0, 0, 1), (0, 1, 0, 0, 0)),
    ],
)
def test_zones_split_into_domestic_us_china_other_and_unknown(code, by_provider, by_vendor):
    assert profile(code, "^ai_zones_provider_.*$") == by_provider
    assert profile(code, "^ai_zones_vendor_.*$") == by_vendor


def test_concentration():
    # Of five AI-capable zones AWS has two, and three others one each. One zone is half NVIDIA's and half AWS's.
    assert profile("DE", "ai_zones", "top_provider", "top_provider_share", "provider_hhi") == (5, "aws", 0.4, 0.28)
    assert profile("DE", "top_vendor", "top_vendor_share", "vendor_hhi") == ("NVIDIA", 0.9, 0.82)
    assert profile("DE", "tier_1_zones", "largest_tier_1_provider", "tier_1_zones_without_largest") == (3, "aws", 1)
    assert profile("HK", "top_provider", "largest_tier_1_provider", "tier_1_zones_without_largest") == ("aws", None, 0)
    assert profile("BG", "top_provider", "provider_hhi", "vendor_hhi") == (None, None, None)


def test_a_zone_with_only_an_unidentified_chip_is_undecided():
    assert profile("NA", "total_zones", "ai_zones", "undecided_zones") == (3, 1, 1)


def test_the_check_finds_a_lost_row_and_a_wrong_count():
    profiles, shares, countries = mart("country_profiles"), mart("country_shares"), load_seeds()["countries"]
    assert profile_references(profiles, shares, countries) == []
    [finding] = profile_references(profiles.remove(country="MN"), shares, countries)
    assert (finding.problem, finding.items) == ("Countries without a profile", ["MN"])
    assert len(profile_references(profiles.with_columns(pl.col("tier_1_zones") + 1), shares, countries)) == 2


def test_the_command_prints_the_profile_zones_chips_and_trend(cli):
    result = cli("country", "deutschland")
    lines = [" ".join(line.split()) for line in result.out.splitlines()]
    assert lines[0] == f"Germany (DE), as last known on {LAST}"
    assert {"Training Yes", "Domestic 1", "Tier 1 zones left without aws 1 of 3"} <= set(lines)
    assert f"aws euc1-az2 eu-central-1 tier_1 {LAST} AWS Trainium, NVIDIA H100" in lines
    assert f"NVIDIA H100 tier_1 tier_1 2 aws {LAST}" in lines
    assert f"{SECOND} 3 2 1 -" in lines
    assert "not how many are installed" in result.err


@pytest.mark.filterwarnings("ignore:.*Not observed")
def test_several_places_stand_side_by_side_in_the_order_given(cli):
    rows = country("Singapore", "eu", "DE,EG", "DEU")
    assert rows["country"].to_list() == ["SG", "EU", "DE", "EG"]
    assert rows.equals(pl.concat(country(name) for name in ("SG", "EU", "DE", "EG")))
    assert rows.equals(country(["SG", "EU", "DE", "EG"], snapshot=rows.id))
    lines = [re.split(r"\s{2,}", line) for line in cli("country", "SG", "DE", "Mongolia").out.splitlines()]
    assert lines[0] == ["", "Singapore", "Germany", "Mongolia"]
    assert ["Training", "Not known", "Yes", "No zone"] in lines
    assert ["Tier 1 zones", "None seen", "At least 3", "0"] in lines


def test_the_ranking_marks_a_zone_whose_chips_are_all_restricted(cli, store_path):
    made = catalogue({"eu-west-1": {"euw1-az1": ["T4"], "euw1-az2": ["A100"]}})
    made.add_offering(Offering("synthetic.H100", 8, 64, "H100", 1), ["euw1-az1", "euw1-az2"], "restricted")
    publish(store_path, FIRST, aws=made)
    for by, limited in (("tier_1_zones", 1), ("ai_zones", 0)):
        result = cli("rank", "--by", by, "--country", "IE", "--store", store_path, "--format", "json")
        assert [(row[by], row["limited_zones"]) for row in result.json()] == [(2, limited)]
    assert "restricted or sold out" in cli("rank", "--store", store_path).out


def test_a_part_of_several_places_names_each_rows_place(cli):
    zones = cli("country", "BG", "EU", "--show", "zones", "--format", "json").json()
    assert [row["place"] for row in zones if row["zone_id"] == "bg-sof-1"] == ["BG", "EU"]
    assert "'Atlantis' is not a country" in cli("country", "DE", "Atlantis").err


def test_json_is_the_row_of_the_mart(cli):
    [row] = cli("country", "NA", "--observed-only", "--format", "json").json()
    assert row == mart("country_profiles").filter(country="NA").row(0, named=True) | {
        "snapshot_date": LAST,
        "country_iso3": "NAM",
    }


def test_not_observed_and_no_zone_read_differently(cli):
    assert "Not observed. It has regions of aws" in cli("country", "Ireland", "--observed-only").out
    assert "No zone among the providers observed" in cli("country", "Mongolia").out


def test_extended_tiers_and_a_choice_of_providers(cli):
    def row(*arguments):
        return cli("country", *arguments, "--format", "json").json()[0]

    assert row("BH", "--extended")["can_train"] is True
    assert row("DE", "--method-only")["total_zones"] == 5
    only = row("DE", "--provider", "alibaba")
    assert (only["total_zones"], only["providers_missing"], only["can_train"]) == (1, "", False)


def test_the_trend_has_no_figure_where_nothing_was_observed(cli):
    trend = cli("country", "IE", "--observed-only", "--show", "trend", "--format", "json").json()
    assert [row["total_zones"] for row in trend] == [None, 1, None]
    assert [row["break"] for row in trend] == [None, "aws: 1 zone newly observed", "aws: 1 zone no longer observed"]


def test_a_provider_that_was_not_yet_imported_is_not_at_zero(cli):
    trend = cli("country", "DE", "--show", "trend", "--provider", "national", "--format", "json").json()
    assert [row["total_zones"] for row in trend] == [None, None, 1]


def test_the_trend_agrees_with_the_mart_and_a_providers_change_is_no_break(cli):
    trend = cli("country", "DE", "--show", "trend", "--provider", "aws", "--format", "json").json()
    assert [(row["tier_1_zones"], bool(row["break"])) for row in trend] == [(1, False), (1, False), (2, False)]
    for row in cli("country", "DE", "--observed-only", "--show", "trend", "--format", "json").json():
        published = mart("country_profiles", row["snapshot_date"]).filter(country="DE").row(0, named=True)
        assert all(row[name] == published[name] for name in ("total_zones", "ai_zones", "tier_1_zones"))


def test_years_of_equal_days_shrink_to_their_turning_points():
    days = [date(2023, 1, 1) + timedelta(number) for number in range(3000)]
    values, breaks = [3] * 1000 + [None] * 500 + [4] * 1500, [None] * 2000 + ["why"] + [None] * 999
    trend = pl.DataFrame({"snapshot_date": days, "break": breaks} | dict.fromkeys(MEASURES, values))
    kept = turning_points(trend)["snapshot_date"].to_list()
    assert kept == [days[number] for number in (0, 999, 1000, 1499, 1500, 1999, 2000, 2999)]


def test_a_providers_text_is_inert_in_the_terminal_and_in_csv(cli):
    shown = cli("country", "Namibia").out
    assert MARKUP in shown and "z\\x1b[2Jz" in shown and "\x1b" not in shown
    assert ",'=1+1," in cli("country", "Namibia", "--show", "zones", "--format", "csv").out


def test_a_misspelt_country_gets_a_suggestion(cli):
    result = cli("country", "Germny")
    assert result.code == 2 and "Did you mean Germany" in result.err
