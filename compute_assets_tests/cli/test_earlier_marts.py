"""The reading commands on the SYNTHETIC store of release 0.1.0, whole and as marts.duckdb alone."""

import json
import shutil
from pathlib import Path

import duckdb
import frictionless
import pandera.polars as pa
import polars as pl
import pytest

from compute_assets.errors import NoSnapshotError
from compute_assets.marts.selection import select
from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import Dated
from compute_assets_tests.support.marts import unpack_format_1

pytestmark = pytest.mark.slow

WITHOUT_INSTANCES = [
    "shares --group EU",
    "gpus --method-only",
    "country IE --extended",
    "country EU --last-known",
    "rank --group EU",
    "gpus --first-seen",
    "compare 2025-03-01 2026-12-25 --by country",
    "chips h100",
    "roofline --workload batch --country US",
    "report --out report.html",
    "export --out files",
    "trend --group EU",
    "report --last-known --out report.html",
]
WITH_INSTANCES = ["fit --params 7B --by zone", "export --instances --out files"]


class LaterZones(SCHEMAS["zones"]):
    latitude: float = pa.Field(nullable=True, description="A column of a later release.")


class Prices(Dated):
    """A table of a later release."""

    price: float = pa.Field(description="A price.")

    class Config:
        unique = ("snapshot_date",)


@pytest.fixture(autouse=True)
def sample(store_path):
    unpack_format_1(store_path)


@pytest.fixture
def later_release(monkeypatch):
    monkeypatch.setitem(SCHEMAS, "zones", LaterZones)
    monkeypatch.setitem(SCHEMAS, "prices", Prices)


def keep_only_the_marts(store_path):
    for path in store_path.iterdir():
        if path.name != "marts.duckdb":
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def exported(cli, *options):
    result = cli("export", "--out", "files", *options)
    assert result.code == 0, result.err
    report = frictionless.validate("files/datapackage.json")
    assert report.valid, report.flatten(["message"])
    return result.err, json.loads(Path("files/datapackage.json").read_text())


@pytest.mark.parametrize("command", WITHOUT_INSTANCES)
def test_the_marts_alone_answer_as_the_whole_store_does(cli, store_path, later_release, command):
    whole = cli(*command.split())
    assert whole.code == 0 and whole.out, whole.err
    keep_only_the_marts(store_path)
    assert cli(*command.split()) == whole


@pytest.mark.parametrize("command", WITH_INSTANCES)
def test_a_command_that_needs_the_instances_says_when_it_lacks_them(cli, store_path, later_release, command):
    assert cli(*command.split()).code == 0
    keep_only_the_marts(store_path)
    result = cli(*command.split())
    assert (result.code, result.out) == (1, "") and "zone_instances" in result.err and "whole store" in result.err


def test_a_later_table_is_not_computed_and_a_later_column_is_null(cli, later_release):
    notes, package = exported(cli, "--to", "2025-03-02")
    for text in (notes, package["description"]):
        assert "table prices was not computed" in text and "column zones.latitude was not computed" in text
    assert "latitude" not in pl.read_csv("files/zones.csv").columns and not Path("files/prices.csv").exists()

    assert cli("rebuild", "--marts-only").code == 0
    notes, _ = exported(cli, "--to", "2025-03-02")
    assert "table prices was not computed" in notes and not Path("files/prices.csv").exists()
    assert pl.read_csv("files/zones.csv")["latitude"].to_list() == [None, None]
    with select() as selection, pytest.raises(NoSnapshotError, match="prices was not computed for 2026-12-25"):
        selection.read("prices")


@pytest.mark.parametrize(
    ("change", "command", "lacking"),
    [
        ("DROP TABLE country_profiles", "country IE", "country_profiles"),
        ("ALTER TABLE gpu_counts DROP COLUMN extended_tier", "gpus", "gpu_counts.extended_tier"),
        ("DROP MACRO TABLE compare_gpus", "compare 2025-03-01 2025-03-02 --by gpu", "macros"),
    ],
)
def test_a_query_that_needs_more_names_the_fix_and_the_fix_works(cli, store_path, change, command, lacking):
    (store_path / "marts.duckdb").chmod(0o644)
    with duckdb.connect(store_path / "marts.duckdb") as con:
        con.execute(change)
    with (store_path / "marts.duckdb").open("ab") as file:
        file.write(bytes(2**22))  # DuckDB leaves free blocks unwritten, which would pass for a file cut short.
    result = cli(*command.split())
    assert result.code == 1 and lacking in result.err and "rebuild --marts-only" in result.err
    assert cli("rebuild", "--marts-only").code == 0
    assert cli(*command.split()).code == 0
