"""Pulling the context's sources, from SYNTHETIC files."""

import dagster as dg
import polars as pl
import pytest

from compute_assets.definitions import defs
from compute_assets.pipeline import context
from compute_assets.sources.context.registry import CONTEXT_SOURCES
from compute_assets_tests.support.context import (
    CARBON,
    CENTERS,
    CLUSTERS,
    FILES,
    POPULATION,
    REGIONS,
    TIMELINES,
    EpochServer,
    centers_pull,
    git_base,
    store_pull,
)
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.synthetic import Writer


@pytest.fixture
def epoch(monkeypatch):
    with EpochServer() as server:
        monkeypatch.setenv("COMPUTE_ASSETS_EPOCH_ENDPOINT", server.url)
        monkeypatch.setenv("COMPUTE_ASSETS_ATTEMPTS", "1")
        yield server


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("epoch_clusters", b"", "is empty"),
        ("epoch_clusters", b"<html>Sign in</html>", "is a web page"),
        ("epoch_clusters", CLUSTERS.replace(b"Superseded by", b"Successor"), "has no column 'Superseded by'"),
        ("epoch_clusters", CLUSTERS.replace(b"True", b"Yes"), "lists no existing cluster"),
        ("epoch_clusters", CLUSTERS.replace(b"2024-01-01", b"1/1/24"), "'1/1/24' in the column"),
        ("epoch_clusters", CLUSTERS.replace(b",600,", b",NaN,"), "not a number"),
        ("epoch_data_centers", centers_pull(centers=b"<html>Sign in</html>"), "is a web page"),
        ("epoch_data_centers", centers_pull(centers=CENTERS.partition(b"Malaysia")[0]), "lists 1 of the 3"),
        ("epoch_data_centers", centers_pull(timelines=TIMELINES.partition(b"Eps")[0]), "no timeline of Epsilon"),
        ("epoch_data_centers", centers_pull(timelines=TIMELINES.replace(b"Date", b"Day")), "no column 'Date'"),
        ("epoch_data_centers", centers_pull(centers=CENTERS.replace(b"000", b"500")), "cannot be told apart"),
        ("cloud_regions", REGIONS.replace(b"Google Cloud", b"GCP"), "none of Google Cloud"),
        ("cloud_regions", REGIONS.replace(b"0.2,450", b"20,450"), "does not fit region_energy"),
        ("grid_carbon", b"[]", "an entry for each country"),
        ("grid_carbon", CARBON.replace(b"carbon_intensity", b"grams"), "lists no country"),
        ("population", POPULATION + b"Germany,DEU,2024,1\n", "does not fit country_context"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_changed_layout_keeps_the_last_good_pull(store_path, name, content, why):
    run = Writer(store_path)
    first, second = store_pull(run, name, FILES[name]), store_pull(run, name, content)
    good, [warning] = context.last_good(run.store, run.seeds, CONTEXT_SOURCES[name])
    assert good.record == first and second.sha256
    assert why in str(warning) and f"{first.fetched_at:%Y-%m-%d} stays in use" in str(warning)


def test_an_unknown_country_is_warned_of(store_path):
    run = Writer(store_path)
    store_pull(run, "epoch_clusters", CLUSTERS.replace(b"Germany", b"Atlantis"))
    good, [warning] = context.last_good(run.store, run.seeds, CONTEXT_SOURCES["epoch_clusters"])
    assert warning.items == ["Atlantis"] and good.rows.filter(name="Beta")["country"].item() == "ZZ"


def test_the_download_is_under_the_limits_of_a_pull(store_path, epoch, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_MAX_REPLY_MB", "0.0005")
    run = Writer(store_path)
    pull = context.pull(run.store, run.settings, CONTEXT_SOURCES["epoch_clusters"])
    assert "reply too large" in pull.failure and epoch.asked == ["/data/gpu_clusters.csv"]


def test_only_the_monthly_job_has_the_context():
    graph = defs.resolve_asset_graph()
    group = {key for key in graph.get_all_asset_keys() if graph.get(key).group_name == "context"}
    jobs = {job.name: job.asset_layer.selected_asset_keys & group for job in defs.resolve_all_job_defs()}
    assert len(group) == 10 and jobs["monthly_context"] == group and not jobs["daily_snapshot"]
    schedule = defs.resolve_schedule_def("context_schedule")
    assert (schedule.job_name, schedule.cron_schedule) == ("monthly_context", "0 5 1 * *")


@pytest.mark.slow
def test_the_command_publishes_before_any_day_and_outlasts_its_sources(cli, epoch, tmp_path, monkeypatch):
    epoch.status = 503
    nothing = cli("context")
    assert nothing.code == 1 and "nothing was published" in nothing.err and "GIT_BASE is off" in nothing.err

    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", git_base(tmp_path / "git"))
    some = cli("context")
    assert some.code == 0 and some.err.count("Warning") == 2 and "HTTP 503" in some.err
    assert "no data on GPU clusters" in cli("capacity").err

    epoch.status = 200
    whole = cli("context")
    assert whole.code == 0 and "Warning" not in whole.err and "gpu_clusters (10 rows)" in whole.err
    known = cli("capacity", "--format", "json").json()

    epoch.status = 404
    (tmp_path / "git").rename(tmp_path / "gone")
    kept = cli("context")
    assert kept.code == 0 and " ".join(kept.err.split()).count("stays in use") == 5
    assert cli("capacity", "--format", "json").json() == known and cli("verify").code == 0

    asked = len(epoch.asked)
    assert cli("demo").code == 0 and len(epoch.asked) == asked
    assert query("SELECT count(*) FROM context_sources") == [(5,)]


@pytest.mark.slow
def test_an_asset_of_ones_own_can_take_a_table(epoch):
    @dg.asset
    def mine(gpu_clusters: pl.DataFrame) -> int:
        return gpu_clusters.height

    job = dg.define_asset_job("with_mine", dg.AssetSelection.assets("mine").upstream())
    merged = dg.Definitions.merge(defs, dg.Definitions(assets=[mine], jobs=[job]))
    assert merged.resolve_job_def("with_mine").execute_in_process().output_for_node("mine") == 10
