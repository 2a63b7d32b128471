import csv
import json
from pathlib import Path

import frictionless
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from compute_assets import connect, shares
from compute_assets.export import writers
from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import conform, dtypes
from compute_assets.schemas.history import AS_OF
from compute_assets_tests.support.analyst_world import (
    FIRST,
    FORMULA,
    LAST,
    MARKUP,
    SECOND,
    analyst_store,  # noqa: F401
)
from compute_assets_tests.support.marts import files, query, with_imports

FORMATS = ("csv", *(pytest.param(form, marks=pytest.mark.slow) for form in ("parquet", "xlsx")))
# These are not as in the marts. See test_public.py for the first two.
PRIVATE = pl.selectors.matches("^(detail|source_ref|country_iso3)$")

pytestmark = [pytest.mark.usefixtures("analyst_store"), pytest.mark.slow]


@pytest.fixture
def run(cli):
    def exported(form, *options, out="out"):
        result = cli("export", "--format", form, "--out", out, *with_imports(), *options)
        assert result.code == 0, result.err
        return Path(result.out.strip())

    return exported


def mart(table):
    with connect() as con:
        return conform(SCHEMAS[table], con.sql(f"FROM {table}").pl())


def assert_valid(descriptor):
    if descriptor.with_name("zones.parquet").exists():
        pytest.importorskip("pandas", reason="Frictionless reads Parquet through pandas.")
    report = frictionless.validate(descriptor)
    assert report.flatten(["type", "message"])[:5] == []
    counts = {resource["name"]: resource["rows"] for resource in json.loads(descriptor.read_text())["resources"]}
    assert {task.name: task.stats.get("rows", 0) for task in report.tasks} == counts


@pytest.mark.parametrize("form", FORMATS)
def test_frictionless_validates_it_and_reads_norway_namibia_and_empty_text(run, form):
    descriptor = run(form, "--instances", "--from", LAST)
    assert_valid(descriptor)
    package = frictionless.Package(descriptor)
    assert package.resource_names == [
        *SCHEMAS,
        *AS_OF,
        "trend",
        "zone_history",
        "accelerator_first_seen",
        "country_months",
    ]
    zones = {row["country"]: row for row in package.get_resource("zones").read_rows()}
    assert (zones["NO"]["region"], zones["NA"]["region"]) == ("oslo", "windhoek")
    assert zones["NA"]["country_iso3"] == "NAM"
    cpu = next(row for row in package.get_resource("zone_instances").read_rows() if row["vcpus"] == 2)
    assert (cpu["accelerator_model"], cpu["accelerator_variant"]) == (None, "")


@pytest.mark.parametrize("form", FORMATS)
def test_the_real_catalogue_validates(run, form, demo_store, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(demo_store))
    assert_valid(run(form, *(["--instances"] if form == "csv" else [])))


def test_the_descriptor_is_strict_enough_to_fail(run):
    descriptor = run("csv", "--from", LAST)
    zones = descriptor.with_name("zone_tiers.csv")
    zones.write_text(zones.read_text().replace("tier_1", "tier_9", 1))
    errors = frictionless.Package(descriptor).get_resource("zone_tiers").validate().flatten(["type"])
    assert errors == [["constraint-error"], ["hash-count"]]


def test_parquet_and_csv_equal_the_marts_when_written_a_day_at_a_time(run, monkeypatch):
    monkeypatch.setattr("compute_assets.export.tables.BATCH_ROWS", 1)
    run("parquet", "--instances", out="p")
    run("csv", "--instances", out="c")
    for table, schema in SCHEMAS.items():
        assert_frame_equal(pl.read_parquet(f"p/{table}.parquet").drop(PRIVATE), mart(table).drop(PRIVATE))
        if table in ("snapshots", "country_profiles", "country_shares"):
            assert_frame_equal(
                pl.read_csv(f"c/{table}.csv", schema_overrides=dtypes(schema)).drop(PRIVATE), mart(table)
            )


def test_formulas_and_markup_stay_text_in_a_spreadsheet(run):
    with run("csv").with_name("zones.csv").open(encoding="utf-8") as file:
        assert {"'=1+1", MARKUP, "z\\x1b[2Jz"} <= {row["zone_id"] for row in csv.DictReader(file)}
    book = openpyxl.load_workbook(run("xlsx", "--from", LAST, out="book.xlsx").with_name("book.xlsx"))
    cells = {cell.value: cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row}
    assert [cells[text] for text in (FORMULA, MARKUP, "NA", "NO")] == ["s"] * 4
    assert "f" not in cells.values()
    assert any(f"snapshot_id {shares().id}" in str(text) for text in cells)


def test_the_descriptor_credits_sources_and_names_the_snapshots_chosen(run):
    package = json.loads(run("csv", "--to", SECOND).read_text())
    ids = query(f"SELECT snapshot_date::TEXT, snapshot_id FROM snapshots WHERE snapshot_date < '{LAST}' ORDER BY 1")
    assert [tuple(snapshot.values()) for snapshot in package["snapshots"]] == ids
    assert [source["title"].split(":")[0] for source in package["sources"]] == [f"aws, {SECOND}", f"aws, {FIRST}"]
    assert package["sources"][1]["licence"] == "Apache-2.0" and "moto" in package["sources"][1]["path"]
    assert [licence["name"] for licence in package["licenses"]] == ["Apache-2.0"] * 2
    assert "moto" in package["licenses"][1]["path"]
    assert "zone_instances is left out" in package["description"]
    assert not Path("out/zone_instances.csv").exists()
    assert pl.read_csv("out/zones.csv")["snapshot_date"].unique().sort().to_list() == [FIRST, SECOND]


def test_the_trend_and_the_history_are_those_of_the_days_chosen(cli, run):
    run("csv", "--from", SECOND)
    assert Path("out/trend.csv").read_text() == cli("trend", "--from", SECOND, "--format", "csv").out
    spells = pl.read_csv("out/zone_history.csv").filter(zone_id="euc1-az1").select("tier", "first_seen", "sources")
    assert spells.rows() == [("tier_3", FIRST, "api,archive"), ("tier_1", LAST, "api")]
    assert pl.read_csv("out/country_groups.csv").filter(country_group="EU").height == 27
    run("csv", "--to", SECOND)
    assert pl.read_csv("out/accelerator_first_seen.csv")["first_seen"].max() == SECOND
    run("csv", "--snapshot", query(f"SELECT snapshot_id FROM snapshots WHERE snapshot_date = '{LAST}'")[0][0])
    assert Path("out/countries.csv").exists() and not Path("out/trend.csv").exists()
    assert not list(Path("out").glob("*_as_of.csv"))


@pytest.mark.parametrize("max_age", [365, 2])
def test_the_tables_as_last_known_equal_the_macros_and_its_id_gives_them_again(run, max_age):
    package = json.loads(run("parquet", "--from", LAST, "--max-age", max_age).read_text())
    assert package["id"] == shares(max_age=max_age).id and package["id"] in package["citation"]
    again = json.loads(run("parquet", "--from", LAST, "--snapshot", package["id"], out="again").read_text())
    assert again["id"] == package["id"]
    with connect() as con:
        for name, schema in AS_OF.items():
            rows = con.sql(f"FROM {name}('{LAST}', max_age := {max_age})").pl()
            assert rows.columns == list(dtypes(schema))
            for folder in ("out", "again"):
                found = pl.read_parquet(f"{folder}/{name}.parquet")
                assert_frame_equal(found.drop(PRIVATE), conform(schema, rows).drop(PRIVATE))
    # Ireland was last observed three days before.
    assert ("IE" in pl.read_parquet("out/zone_tiers_as_of.parquet")["country"]) == (max_age == 365)


def test_an_export_replaces_an_earlier_one_and_leaves_other_files(run):
    run("csv", "--instances")
    Path("out/notes.txt").write_text("mine")
    run("parquet")
    assert {path.suffix for path in Path("out").iterdir()} == {".parquet", ".json", ".txt"}


@pytest.mark.parametrize(
    ("name", "after_export"), [("zones.csv", False), ("datapackage.json", False), ("zones.csv", True)]
)
def test_a_file_of_the_users_is_never_overwritten(cli, run, name, after_export):
    if after_export:
        run("csv", "--to", FIRST)
    Path("out").mkdir(exist_ok=True)
    Path("out", name).write_text("mine")
    before = files(Path("out"))
    result = cli("export", "--out", "out")
    assert result.code == 2 and name in result.err
    assert files(Path("out")) == before


def test_two_workbooks_share_a_folder(run):
    names = [run("xlsx", "--to", FIRST, out=out).name for out in ("a.xlsx", "b.xlsx", "a.xlsx", "b.xlsx")]
    assert names == ["datapackage.json", "b.datapackage.json"] * 2


def test_a_full_disk_leaves_the_earlier_export(cli, run, monkeypatch, tmp_path):
    run("csv", "--to", FIRST)
    before, real = files(tmp_path), writers.write_csv

    def fill_up(path, batches):
        real(path, batches)
        if path.stem == "zone_tiers":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(writers, "write_csv", fill_up)
    for out in ("out", "new/export"):
        result = cli("export", "--out", out)
        assert result.code == 1 and "No space left" in result.err
    assert files(tmp_path) == before and [path.name for path in tmp_path.iterdir()] == ["out"]


def test_too_many_rows_for_a_sheet_are_refused_before_writing(cli, monkeypatch):
    monkeypatch.setattr(writers, "SHEET_ROWS", 300)
    result = cli("export", "--format", "xlsx", "--out", "book.xlsx", *with_imports())
    assert result.code == 2 and "country_profiles has 753" in result.err and "--from" in result.err
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--out", "out", "--from", LAST, "--to", FIRST], 2, "Swap the two dates"),
        (["--out", "out", "--from", "2026-01-07", "--to", "2026-01-08"], 1, f"Nearest: {SECOND}, {LAST}"),
        (["--out", "all.csv"], 2, "names a folder"),
        (["--out", "a-file/out"], 2, "a-file is a file"),
    ],
)
def test_wrong_options_get_the_cause_and_the_fix(cli, options, code, message):
    Path("a-file").touch()
    result = cli("export", *options)
    assert result.code == code and message in result.err


@pytest.mark.parametrize("command", ["export", "report"])
def test_the_home_of_an_unknown_user_is_taken_as_written(cli, command):
    Path("~no-such-user").mkdir()
    result = cli(command, "--out", "~no-such-user/out.html" if command == "report" else "~no-such-user/out")

    assert result.code == 0, result.err
    assert any(Path("~no-such-user").iterdir())
