"""The context in profiles, ranks and exports, on a SYNTHETIC day and SYNTHETIC estimates."""

import json
import shutil
import warnings
from datetime import date
from pathlib import Path

import duckdb
import frictionless
import polars as pl
import pytest

import compute_assets
from compute_assets.marts.context import grid_figures
from compute_assets.schemas.base import dtypes
from compute_assets.schemas.context import CAPACITY, CONTEXT, CountryCapacity
from compute_assets_tests.support.context import CLUSTERS, publish_context
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.synthetic import catalogue, publish

DAY = "2026-01-05"


@pytest.fixture(scope="module")
def stores(sealed_environment, tmp_path_factory):
    """A day without the context, and the same day with it as marts.duckdb alone."""
    root = tmp_path_factory.mktemp("context")
    aws = {
        "eu-central-1": {"euc1-az1": ["H100"], "euc1-az2": ["H100"], "euc1-az3": ["T4"]},
        "eu-north-1": {"eun1-az1": ["H100"]},
        "us-east-1": {"use1-az1": ["H100"]},
    }
    gcp = {"asia-east1": {"asia-east1-a": ["H100"]}, "europe-west3": {"europe-west3-a": ["H100"]}}
    azure = {"northeurope": {"northeurope-1": ["H100"]}}
    publish(root / "without", DAY, aws=catalogue(aws), gcp=catalogue(gcp), azure=catalogue(azure))
    shutil.copytree(root / "without", root / "whole")
    publish_context(root / "whole")
    (root / "alone").mkdir()
    shutil.copy(root / "whole" / "marts.duckdb", root / "alone")
    return root


@pytest.fixture(autouse=True)
def marts_alone(stores, store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(stores / "alone"))


def words(result):
    assert result.code == 0, result.err
    return " ".join(result.out.split())


def ranked(by, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Not observed, so not ranked")
        return {row["country"]: row for row in compute_assets.rank(by, **options).to_dicts()}


@pytest.mark.parametrize(("day", "h100"), [("2024-01-01", 100), ("2025-05-31", 100), ("2025-06-01", 600), (DAY, 600)])
def test_an_upgrade_takes_a_clusters_place_only_once_it_counts_itself(day, h100):
    assert query(f"SELECT clusters, h100_equivalents FROM country_capacity('{day}') WHERE country = 'US'") == [
        (1, h100)
    ]


def test_capacity_says_how_many_clusters_lack_each_figure():
    with compute_assets.connect() as con:
        rows = con.sql(f"FROM country_capacity('{DAY}')").pl()
        assert con.sql("FROM country_capacity('2023-12-31')").fetchall() == []
    assert rows.schema == dtypes(CountryCapacity) and CountryCapacity.validate(rows).height == 5
    china = rows.filter(country="CN").row(0)[2:]
    assert china == (2, 200, 0.2, 0.1, 2, 1, 0, 1, 200, None, None, 1, 1, 1, 0)
    assert rows.filter(country="PH").select("clusters", "h100_equivalents", "power_mw").row(0) == (1, None, None)


def test_a_country_without_a_cluster_has_none_known_and_never_zero(cli):
    rows = compute_assets.capacity(country="Kenya", group="EU", date="2024-06-01")
    assert rows.select("country", "status", "clusters", "h100_equivalents").rows() == [
        ("EU", "known", 1, 150),
        ("KE", "none_known", None, None),
    ]
    assert "No cluster is known" in words(cli("capacity", "--date", "2020-01-01"))
    assert "Kenya none known" in words(cli("capacity", "--country", "KE"))
    assert "Clusters None known" in words(cli("country", "KE"))
    assert "None known, so not ranked: Kenya." in words(cli("rank", "--by", "h100_equivalents", "--country", "KE"))


def test_capacity_has_an_id_that_gives_the_same_answer(cli, stores, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(stores / "whole"))
    rows = compute_assets.capacity(date="2024-06-01")
    assert "Epoch AI" in rows.credits[0] and rows.id != compute_assets.capacity().id
    printed = cli("capacity", "--date", "2024-06-01")
    assert rows.id in printed.err and cli("capacity", "--snapshot", rows.id) == printed


def test_a_region_takes_its_newest_figures_up_to_the_day_and_else_its_countrys():
    regions = [
        ("aws", "eu-central-1", "DE"),
        ("azure", "northeurope", "IE"),
        ("gcp", "europe-west3", "DE"),
        ("aws", "eu-north-1", "SE"),
        ("aws", "us-east-1", "US"),
    ]
    asked = pl.DataFrame(regions, ["provider", "region", "country"], orient="row")
    with compute_assets.connect() as con:
        assert [row[3:] for row in grid_figures(con, date(2026, 1, 5), asked).rows()] == [
            (300, 2024, "region", 1.3, 2023),
            (400, 2023, "region", 1.2, 2023),
            (300, 2024, "region", None, None),  # The source lacks it, and has its grid.
            (40, 2023, "country", 1.1, 2024),  # The source gives this region Spain's grid.
            (None, None, None, None, None),
        ]
        assert grid_figures(con, date(2023, 12, 31), asked).row(0)[3:5] == (350, 2023)


def test_no_aggregate_is_taken_for_a_country():
    countries = query("SELECT DISTINCT country FROM country_context ORDER BY 1")
    assert [country for (country,) in countries] == ["CN", "DE", "IE", "KE", "SE", "TW"]


def test_a_profile_says_what_each_figure_rests_on(cli):
    text = words(cli("country", "Germany"))
    assert "per 10m people At least 0.38 (80,000,000 people in 2024)" in text
    assert "300 g CO2e/kWh (2024), mean of 3 zones seen" in text and "the region's figure for 3" in text
    assert "the country's figure for 1" in words(cli("country", "Sweden"))
    assert "1.30 (2023), mean of the 2 with a figure, of 3 zones seen" in text
    assert "Data centers 1, of which 0 running" in text and "the two are never added" in text
    assert "Epoch AI's estimates" in text and "The data ends on 2025-06-01" in text
    energy = cli("country", "DE", "--show", "energy", "--format", "json").json()
    assert [(row["provider"], row["grid_basis"]) for row in energy] == [("aws", "region"), ("gcp", "region")]
    assert "CC-BY-4.0" in cli("country", "DE", "--verbose").err


def test_china_is_not_observed_and_has_known_clusters(cli):
    text = words(cli("country", "China"))
    assert "whose zones were not observed" in text and "Not known: its zones were not observed" in text
    assert "Clusters 2: 1 public, 1 public-private" in text
    assert "H100 equivalents 200, 20.0% of all known (no figure for 1 cluster)" in text
    assert len(cli("country", "CN", "--show", "clusters", "--format", "json").json()) == 2


def test_taiwan_has_no_figure_per_capita_and_is_left_out_of_the_total(cli):
    assert "No figure: the World Bank publishes no population for Taiwan" in words(cli("country", "TW"))
    rows = ranked("tier_1_zones_per_capita", country=["TW", "IE", "KE", "CN"])
    assert {code: (row["tier_1_zones_per_capita"], row["status"]) for code, row in rows.items()} == {
        "IE": (2, "ranked"),
        "KE": (0, "ranked"),
        "CN": (None, "not_observed"),
        "TW": (None, "no_figure"),
    }
    assert (rows["IE"]["total"], rows["IE"]["total_bound"]) == (pytest.approx(1 / 145.5), "lower")
    text = words(cli("rank", "--by", "tier_1_zones_per_capita"))
    assert "publishes no population, so not ranked: Taiwan" in text


def test_clusters_are_ranked_whatever_the_day_observed(cli):
    rows = ranked("h100_equivalents")
    assert [(rows[code]["rank"], rows[code]["bound"]) for code in ("US", "CN", "DE")] == [
        (1, None),
        (2, "lower"),
        (3, None),
    ]
    assert [rows[code]["status"] for code in ("PH", "IE", "ZZ")] == ["no_figure", "none_known", "country_unknown"]
    assert rows["US"]["total"] == 1000
    assert "every owner" in cli("rank", "--by", "h100_equivalents", "--provider", "aws").err


def test_grid_carbon_is_ranked_lowest_first_over_tier_1_zones():
    rows = ranked("grid_carbon")
    figures = [(code, row["grid_carbon"]) for code, row in rows.items() if row["rank"]]
    assert figures == [("SE", 40), ("DE", 300), ("IE", 400), ("TW", 450)]
    assert (rows["US"]["status"], rows["US"]["total"]) == ("no_figure", pytest.approx(1790 / 6))


def test_an_export_holds_the_tables_with_their_licences(cli):
    assert cli("export", "--out", "files").code == 0
    package = json.loads(Path("files/datapackage.json").read_text())
    assert {"CC-BY-4.0", "MIT", "ODC-PDDL-1.0"} <= {source.get("licence") for source in package["sources"]}
    assert "other people's estimates" in package["description"]
    for table in CONTEXT | CAPACITY:
        report = frictionless.Package("files/datapackage.json").get_resource(table).validate()
        assert report.valid and report.task.stats["rows"], report.flatten(["message"])


@pytest.mark.parametrize("command", ["capacity", "rank --by grid_carbon", "country DE --show context"])
def test_without_the_context_a_question_about_it_names_the_fix(cli, stores, monkeypatch, command):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(stores / "without"))
    result = cli(*command.split())
    assert (result.code, result.out) == (1, "") and "`compute-assets context` pulls it" in result.err


@pytest.mark.parametrize("where", ["true", "country = 'US'", "power_mw > 1"])
def test_without_the_context_the_macro_does_not_answer_none(stores, where):
    with pytest.raises(duckdb.Error, match="compute-assets context"):
        query(f"SELECT count(*) FROM country_capacity('{DAY}') WHERE {where}", stores / "without")


@pytest.mark.slow
def test_an_id_gives_what_it_gave_before_the_context(cli, stores, monkeypatch):
    [(snapshot_id,)] = query("SELECT snapshot_id FROM snapshots")
    after = cli("country", "DE", "--snapshot", snapshot_id)
    assert "no part of a day's own id" in cli("rank", "--by", "grid_carbon", "--snapshot", snapshot_id).err
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(stores / "without"))
    assert cli("country", "DE", "--snapshot", snapshot_id) == after and after.code == 0


def test_a_source_that_was_never_pulled_is_not_known(cli, stores, store_path, monkeypatch):
    shutil.copytree(stores / "without", store_path)
    publish_context(store_path, {"epoch_clusters": CLUSTERS})
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store_path))
    text = words(cli("country", "DE"))
    assert text.count("its source was never pulled") == 4 and "publishes no population" not in text
