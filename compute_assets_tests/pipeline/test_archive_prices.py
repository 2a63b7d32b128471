"""Prices from the real archives in the mirror."""

import shutil
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

import polars as pl
import pytest

from compute_assets.pipeline import parts
from compute_assets.pipeline.day import make_day
from compute_assets.settings import Settings
from compute_assets.sources.parts.google_prices import FILE
from compute_assets.store import pulls
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.mirror import real_mirror
from compute_assets_tests.support.shared import needs_shared
from compute_assets_tests.support.synthetic import Writer

pytestmark = [needs_shared, pytest.mark.slow]

A3 = {"instance_type": "a3-highgpu-8g", "region": "us-central1"}


@pytest.fixture(autouse=True)
def mirror(monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", real_mirror())
    monkeypatch.setenv("COMPUTE_ASSETS_PRICES", "on")


def prices_of(store_path, day, provider):
    run, day = Writer(store_path), date.fromisoformat(day)
    run.pull(day, [provider])
    parts.pull_parts(
        run.store, parts.wanted(run.store, Settings.load(), day, pulls.current(run.store, day), [provider])
    )
    return make_day(run.inputs(day))["instance_prices"].filter(pl.col("doubt").is_null())


def by_provisioning(rows, column="price_per_hour", **which):
    found = rows.filter(**which).select("provisioning", column).unique().rows()
    assert len(dict(found)) == len(found)
    return pytest.approx(dict(found), abs=5e-6)


@pytest.mark.parametrize(("day", "spot"), [("2024-11-03", 52.519), ("2025-05-11", 25.9977)])
def test_aws_has_a_regional_price_on_demand_and_spot_prices_by_zone(store_path, day, spot):
    rows = prices_of(store_path, day, "aws").filter(instance_type="p5.48xlarge", region="us-east-1")

    assert rows.filter(provisioning="on_demand")["zone_id", "price_per_hour"].rows() == [(None, 98.32)]
    assert by_provisioning(rows, zone_id="use1-az5") == {"spot": spot}


@pytest.mark.parametrize(
    ("day", "part", "on_demand", "spot"),
    [
        ("2024-11-03", "skypilot_prices", 87.83246, 35.13274),
        ("2025-05-11", "google_prices", 88.49, 20.38934),
        ("2026-05-02", "google_prices", 88.49, None),
    ],
)
def test_googles_machines_cost_their_host_and_their_chips(store_path, day, part, on_demand, spot):
    rows = prices_of(store_path, day, "gcp")
    a3 = dict(rows.filter(**A3, part=part)["provisioning", "price_per_hour"].rows())

    assert a3["on_demand"] == pytest.approx(on_demand, abs=5e-5)
    assert spot is None or a3["spot"] == pytest.approx(spot, abs=5e-5)
    assert part == "skypilot_prices" or a3["reserved_3y"] < a3["reserved_1y"] < on_demand
    firm = rows.filter(provisioning="on_demand", accelerator_model="NVIDIA H100")
    assert firm["price_per_chip_hour"].min() > 10
    tpus = rows.filter(pl.col("accelerator_model").str.contains("TPU"))
    assert tpus.height > 100 and not set(tpus["price_per_hour"]) & {0, 700}


def test_cyclenerds_later_file_is_read_without_skypilots(store_path):
    run, day = Writer(store_path), date(2026, 8, 1)
    request = parts.Request("gcp", day, Settings.load(), run.store.cache)
    part = parts.PARTS["google_prices"]
    rows = part.parse("gcp", part.fetch(request).files).rows.filter(**A3)

    assert dict(rows["provisioning", "price"].rows())["spot"] == pytest.approx(50.60954, abs=5e-5)


@pytest.mark.parametrize(("day", "spot"), [("2025-05-11", 20.19947), ("2026-05-02", 30.98957)])
def test_the_false_halving_appears_nowhere_even_without_cyclenerd(store_path, tmp_path, monkeypatch, day, spot):
    shutil.copytree(Path(urlsplit(real_mirror()).path) / "skypilot-org", tmp_path / "mirror" / "skypilot-org")
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", (tmp_path / "mirror").as_uri())
    assert not (tmp_path / "mirror" / FILE.repository).exists()
    rows = prices_of(store_path, day, "gcp")

    assert by_provisioning(rows, **A3) == {"spot": spot}
    assert not set(rows.filter(provisioning="on_demand")["accelerator_model"]) & {"NVIDIA H100", "NVIDIA A100"}


def test_slices_series_that_are_not_sold_on_demand_and_chips_without_a_host(store_path):
    rows = prices_of(store_path, "2026-05-02", "gcp").filter(region="us-central1")
    v5p, v6e = ({"accelerator_model": f"Google TPU {name}"} for name in ("v5p", "v6e"))

    assert by_provisioning(rows, **v5p, accelerator_count=4) == {"on_demand": 16.8, "spot": 3.49323}
    assert by_provisioning(rows, **v6e, accelerator_count=8) == {"on_demand": 21.6, "spot": 4.34278}
    assert set(rows.filter(**v5p, provisioning="on_demand")["price_per_chip_hour"]) == {4.2}
    caveats = rows.filter("is_indicative").select("accelerator_model", "provisioning", "caveat").rows()
    assert {("NVIDIA H100", "on_demand", "not_on_demand"), ("NVIDIA T4", "spot", "host_extra")} <= set(caveats)
    assert ("NVIDIA B200", "spot") not in {row[:2] for row in caveats}
    assert rows.filter(accelerator_model="NVIDIA H100", instance_type="").is_empty()


def test_nebius_has_its_prices_from_the_file_already_pulled(store_path):
    rows = prices_of(store_path, "2025-05-07", "nebius")

    assert rows["zone_id", "provisioning", "currency", "part"].unique().rows() == [(None, "on_demand", "USD", None)]
    assert set(rows["country"]) == {"FI", "FR"}


def test_days_published_without_prices_gain_them_with_a_backfill(cli, monkeypatch):
    days = ("backfill", "--from", "2025-05-10", "--to", "2025-05-11", "--provider", "gcp")
    monkeypatch.setenv("COMPUTE_ASSETS_PRICES", "off")
    assert cli(*days).code == 0 and query("SELECT count(*) FROM instance_prices") == [(0,)]
    shares = query("FROM country_shares ORDER BY ALL")
    monkeypatch.setenv("COMPUTE_ASSETS_PRICES", "on")
    assert cli(*days).code == 0

    assert query("SELECT count(DISTINCT snapshot_date) FROM country_prices") == [(2,)]
    assert query("FROM country_shares ORDER BY ALL") == shares
    assert "4 snapshots intact, 4 reproduced" in cli("verify", "--all").out
    assert cli("export", "--out", "files", "--prices").code == 0
    package = Path("files/datapackage.json").read_text()
    assert "Cyclenerd's list of Google's prices" in package and '"licence": "no licence stated"' in package
