"""What a site, a report and an export may hold, on a SYNTHETIC store with a marker in all that is private."""

import io
import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from compute_assets_tests.support.marked import LAST, MARKER, PRICE
from compute_assets_tests.support.pages import visible_text

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _store(marked, use_store):
    use_store(marked / f"{MARKER}-store")


def readable(path):
    """A Parquet file is compressed, so its rows are searched too."""
    return path.read_bytes() + (pl.read_parquet(path).write_ndjson().encode() if path.suffix == ".parquet" else b"")


def holding(folder, text):
    return {path.name for path in folder.rglob("*") if path.is_file() and text.encode() in readable(path)}


def test_no_marker_is_in_any_byte_of_a_site_or_an_export(marked):
    coverage = pl.concat(map(pl.read_parquet, marked.glob("*-store/tables/*/*/coverage.parquet"))).write_csv()
    for planted in (f"{MARKER}.csv", f"/{MARKER}/mirror", f"via {MARKER}.example", f"/{MARKER}/key"):
        assert planted in coverage
    for output in ("site", "export"):
        assert holding(marked / output, MARKER) == holding(marked / output, PRICE[:6]) == set()
        assert holding(marked / output, "ber-1") == set()


def test_a_failure_is_published_as_its_kind_and_a_proxy_without_its_host(marked):
    rows = pl.read_csv(marked / "export/coverage.csv").filter(snapshot_date=LAST)
    assert set(rows.filter(provider="gcp")["detail"]) == {"unreachable"}
    assert set(rows.filter(provider="aws")["source_ref"]) == {"EC2 via a proxy"}


def test_the_counts_of_each_day_are_without_the_import(marked):
    def german(table):
        return pl.read_csv(marked / f"export/{table}.csv").filter(snapshot_date=LAST, country="DE")

    assert german("country_profiles")["total_zones", "providers"].rows() == [(1, "aws")]
    assert german("country_shares")["total_zones"].unique().to_list() == [1]
    assert german("country_prices")["lowest_price_per_chip_hour"].to_list() == [2]


def test_the_citation_names_the_providers_with_which_its_id_gives_the_same_figures(cli, marked):
    page = visible_text((marked / "site/index.html").read_text())
    options = shlex.split(re.search(r"compute-assets report (--snapshot \S+ --provider \S+)", page)[1])
    assert f"snapshot_id {options[1]}, providers {options[3]} only" in page
    again = pl.read_csv(io.StringIO(cli("shares", *options, "--format", "csv").out))
    shown = pl.read_csv(marked / "site/data/country_shares_as_of.csv")
    columns = ["country", "tier", "zone_count", "total_zones", "providers_missing"]
    assert_frame_equal(again[columns], shown[columns], check_row_order=False)
    # A cloud that nobody pulled is still missing, so its country gets no no.
    assert pl.read_csv(marked / "site/data/country_profiles_as_of.csv").filter(country="EG")["can_train"].item() is None


@pytest.mark.parametrize(
    ("options", "shown"),
    [((), False), (("--provider", "all"), False), (("--provider", f"aws,{MARKER}-cloud"), True)],
)
def test_a_report_has_an_import_only_if_it_is_named(cli, options, shown):
    page = Path(cli("report", "--country", "DE", *options).out.strip()).read_text()
    assert (f"{MARKER}-cloud" in page) == shown and f"{MARKER}.csv" not in page


def test_an_import_and_prices_with_no_open_licence_go_in_when_asked_for_but_never_a_files_name(cli, marked):
    assert not [*marked.glob("export/instance_prices.*"), *marked.glob("export/prices_as_of.*")]
    assert "--prices adds them" in json.loads((marked / "export/datapackage.json").read_text())["description"]
    assert cli("export", "--out", "out", "--with-import", f"{MARKER}-cloud", "--prices").code == 0
    assert holding(Path("out"), PRICE) >= {"instance_prices.csv", "prices_as_of.csv"}
    assert holding(Path("out"), f"{MARKER}.csv") == set()
    assert "aws is none" in cli("export", "--out", "out", "--with-import", "aws").err
