"""The real files of the sources, through the command, beside a real day that was published without keys."""

import gzip
import shutil
from datetime import date

import polars as pl
import pytest

import compute_assets
from compute_assets.marts.context import grid_figures
from compute_assets.pipeline import context
from compute_assets_tests.support.context import EpochServer, store_pull
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.mirror import real_mirror
from compute_assets_tests.support.shared import SHARED, needs_shared
from compute_assets_tests.support.stores import real_centers
from compute_assets_tests.support.synthetic import Writer

pytestmark = [pytest.mark.slow, needs_shared]


def recording():
    return gzip.decompress((SHARED / "recordings" / "epoch" / "2025-12-17-gpu_clusters.csv.gz").read_bytes())


@pytest.fixture(scope="module")
def real_store(cli, demo_store, tmp_path_factory):
    path = tmp_path_factory.mktemp("real") / "store"
    shutil.copytree(demo_store, path)
    with pytest.MonkeyPatch.context() as patch, EpochServer(recording(), *real_centers()) as epoch:
        for name, value in {"STORE": str(path), "GIT_BASE": real_mirror(), "EPOCH_ENDPOINT": epoch.url}.items():
            patch.setenv(f"COMPUTE_ASSETS_{name}", value)
        result = cli("context")
    assert result.code == 0 and "Warning" not in result.err, result.err
    return path


@pytest.fixture(autouse=True)
def in_real_store(real_store, store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(real_store))


def test_the_worked_capacity_of_2025_05_11():
    rows = compute_assets.capacity(date="2025-05-11")
    assert (rows["clusters"].sum(), round(rows["h100_equivalents"].sum())) == (436, 1_112_616)
    figures = rows.select(
        "country",
        "clusters",
        pl.col("h100_equivalents").round(),
        (pl.col("performance_share") * 100).round(1),
        pl.col("power_mw").round(),
        "clusters_without_power",
    )
    assert figures.head(3).rows() == [
        ("US", 103, 849_356, 72.4, 1_415, 2),
        ("CN", 184, 106_031, 14.1, 267, 45),
        ("ZZ", 14, 24_002, 2.1, 52, 0),
    ]
    assert query("SELECT count(*), max(counted_from)::VARCHAR FROM gpu_clusters") == [(786, "2025-07-22")]


def test_the_worked_data_centers_of_2026_07_07_and_no_forecast_on_a_later_day(cli):
    assert "68 data centers known on 2026-07-07, with 10,234,088 H100 eq" in cli("capacity", "--date", "2026-07-07").out
    for day in ("2026-07-07", "2026-12-01", "2030-01-01"):
        rows = compute_assets.capacity(date=day).select("country", pl.col("data_center_h100_equivalents").round())
        assert rows.head(2).rows() == [("US", 9_379_111), ("CN", 380_495)]


def test_a_file_with_only_the_standard_analysis_gives_the_same(store_path):
    short = pl.read_csv(recording(), infer_schema=False).filter(pl.col("Include in Standard Analysis") == "True")
    run = Writer(store_path)
    store_pull(run, "epoch_clusters", short.write_csv().encode())
    assert context.publish(run.store, run.seeds)["gpu_clusters"].height == 482
    run.marts.update()
    totals = "SELECT sum(clusters), round(sum(h100_equivalents)) FROM country_capacity('2025-05-11')"
    assert query(totals, store_path) == [(436, 1_112_616)]


@pytest.mark.parametrize(
    ("provider", "region", "year", "pue", "grams"),
    [
        ("aws", "eu-north-1", 2024, 1.1, 24.71),
        ("aws", "ap-south-1", 2024, 1.42, 678.76),  # Its own row repeats the grid's figure of 2023.
        ("gcp", "europe-west4", 2024, 1.07, 208.81),
        ("azure", "northeurope", 2023, 1.19, 403.4),
        ("aws", "eu-north-1", 2021, None, None),  # The file gives it Spain's grid.
        ("azure", "westus", 2023, 1.15, None),  # It lies in California, and the file gives it Washington's grid.
    ],
)
def test_the_worked_regions(provider, region, year, pue, grams):
    where = f"provider = '{provider}' AND region = '{region}' AND year = {year}"
    assert query(f"SELECT pue, grid_gco2_per_kwh FROM region_energy WHERE {where}") == [(pue, grams)]


def test_one_grid_has_one_figure_on_a_day_and_a_region_with_the_wrong_grid_takes_its_countrys():
    frankfurt = [("aws", "eu-central-1", "DE"), ("azure", "germanywestcentral", "DE"), ("gcp", "europe-west3", "DE")]
    virginia = [("aws", "us-east-1", "US"), ("azure", "eastus", "US")]
    asked = pl.DataFrame(
        [*frankfurt, *virginia, ("azure", "westus", "US")], ["provider", "region", "country"], orient="row"
    )
    [(national,)] = query("SELECT grid_gco2_per_kwh FROM country_context WHERE country = 'US' AND year = 2023")
    with compute_assets.connect() as con:
        found = [row[3:6] for row in grid_figures(con, date(2026, 1, 1), asked).rows()]

    assert found == [(275.82, 2024, "region")] * 3 + [(323.05, 2024, "region")] * 2 + [(national, 2023, "country")]


def test_the_worked_countries_and_no_aggregate():
    grids = "SELECT country, grid_gco2_per_kwh FROM country_context WHERE country IN ('CH', 'PL') AND year = 2023"
    assert dict(query(grids)) == {"CH": 34.843, "PL": 661.926}
    people = dict(query("SELECT country, population FROM country_context WHERE year = 2024"))
    assert people["DE"] == 83_516_593 and "TW" not in people
    # The file's own row for the world has 8.14 billion.
    assert 8.1e9 < sum(people.values()) < 8.15e9
    assert query("SELECT country FROM country_context ANTI JOIN countries USING (country)") == []


def test_china_and_taiwan_on_a_day_without_keys(cli):
    china = " ".join(cli("country", "China").out.split())
    assert "its zones were not observed" in china and "Clusters 184" in china and "106,031" in china
    assert "the World Bank publishes no population for Taiwan" in cli("country", "Taiwan").out
    assert cli("verify").code == 0
