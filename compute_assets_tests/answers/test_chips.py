import subprocess
import sys

import pytest

import compute_assets
from compute_assets.planning.lineup import Lineup
from compute_assets.reference.seeds import load_seeds
from compute_assets.schemas.accelerators import Accelerators, Specifications
from compute_assets.schemas.base import dtypes
from compute_assets.transforms.accelerators import PEAK_COLUMNS, peak_in


@pytest.fixture(scope="module")
def lineup(tmp_path_factory):
    return compute_assets.chips(store=tmp_path_factory.mktemp("empty"))


def test_the_lineup_meets_its_schema_and_has_every_chip_that_a_seed_names(lineup):
    Accelerators.validate(lineup.select(list(dtypes(Accelerators))))
    seeds = load_seeds()
    for name in ("tiers", "extended_tiers", "accelerator_names", "instance_families"):
        assert set(seeds[name]["accelerator_model"]) - {"unidentified"} <= set(lineup["accelerator_model"]), name


def test_unverified_marks_name_real_columns(lineup):
    marks = {mark for cell in lineup["unverified"].drop_nulls() for mark in cell.split()}
    assert {"all", "memory_gb"} <= marks <= {"all", *dtypes(Specifications)}


@pytest.mark.parametrize("precision", PEAK_COLUMNS)
def test_a_chip_has_every_format_in_which_it_has_a_peak(lineup, precision):
    formats = lineup.filter(peak_in(precision).is_not_null())["number_formats"].drop_nulls()
    assert set(formats.str.split(" ").list.contains(precision)) == {True}


def test_the_headline_precisions(lineup):
    precisions = dict(lineup.drop_nulls("peak_precision").select("accelerator_model", "peak_precision").rows())
    expected = {
        "int8": ["NVIDIA A100", "NVIDIA T4", "NVIDIA Tesla P4", "Google TPU v4", "Google TPU v5 Lite Pod"],
        "fp16": ["NVIDIA V100", "NVIDIA Tesla P100"],
        "bf16": ["Google TPU v2", "Google TPU v3"],
        "fp8": ["NVIDIA GB300", "Google TPU v5p"],
    }
    assert {name: {precisions[model] for model in models} for name, models in expected.items()} == {
        name: {name} for name in expected
    }


@pytest.mark.parametrize(
    ("name", "model", "variants"),
    [
        ("h100", "NVIDIA H100", ["NVL", "PCIe", "SXM"]),
        ("H100-94GB", "NVIDIA H100", ["NVL"]),
        ("a100 80gb", "NVIDIA A100", ["80GB", "PCIe 80GB", "SXM 80GB"]),
        ("tpu v5e", "Google TPU v5 Lite Pod", [""]),
        ("TPU7x", "Google TPU v7", [""]),
        ("a10", "NVIDIA A10", [""]),
        ("A4", "NVIDIA B200", ["SXM"]),
        ("g2", "NVIDIA L4", [""]),
        ("p5", "NVIDIA H100", ["SXM"]),
        ("a3-ultra", "NVIDIA H200", ["SXM"]),
        ("A2", "NVIDIA A2", [""]),
        ("A2 Ultra", "NVIDIA A100", ["SXM 80GB"]),
    ],
)
def test_peoples_spellings(name, model, variants):
    rows = compute_assets.chips(name)
    assert rows.select("accelerator_model", "accelerator_variant").rows() == [(model, variant) for variant in variants]


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        (["h1000"], "H100"),
        (["910b"], "Ascend 910B"),
        (["--country", "Germny"], "Germany"),
        (["--group", "OEDC"], "OECD"),
    ],
)
def test_an_unknown_name_gets_suggestions(cli, arguments, suggestion):
    result = cli("chips", *arguments)
    assert result.code == 2
    assert f"Did you mean {suggestion}" in result.err


def test_every_series_finds_its_chip_and_is_listed_with_it(lineup):
    seeds = load_seeds()
    known = Lineup(seeds)
    for provider, series in seeds["machine_series"].select("provider", "series").rows():
        listed = lineup.filter(known.named([series]))["series"].to_list()
        assert any(f"{provider} {series}" in (names or ()) for names in listed), series
    assert set(lineup.filter(known.named(["A3"]))["accelerator_model"]) == {"NVIDIA H100", "NVIDIA H200"}


def test_tables_show_the_series(cli):
    assert "aws p6-b200, gcp A4, oracle GPU.B200" in cli("chips", "A4").out
    lines = cli("chips").out.splitlines()
    assert max(map(len, lines)) <= 120 and "g6, G2" in next(line for line in lines if line.startswith("NVIDIA L4 "))


@pytest.mark.parametrize(
    "command", ["chips", "roofline", "prices", "zones --chip", "gpus --chip", "trend --chip", "fit --params 7B --chip"]
)
def test_a_command_says_how_it_read_the_name_of_a_series(cli, demo_store, monkeypatch, command):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(demo_store))
    result = cli(*command.split(), "p5")
    assert result.code == 0 and "aws p5 has the NVIDIA H100 SXM. The answer is for that chip" in result.err


def test_a_name_that_is_both_is_said_to_be_so(cli):
    said = cli("chips", "A2").err
    assert "A2 is read as the chip NVIDIA A2" in said and '"A2 Standard" (gcp, NVIDIA A100 SXM 40GB)' in said
    assert cli("chips", "A2", "--quiet").err == "" and "is read as" not in cli("chips", "GPU.H100").err


def test_without_a_snapshot_presence_is_unknown_and_no_store_is_made(cli, store_path):
    result = cli("chips", "l4", "--format", "json")
    assert [(row["zone_count"], row["country_count"], row["countries"]) for row in result.json()] == [(None,) * 3]
    assert "no snapshot" in result.err
    assert not store_path.exists()
    assert cli("chips", "--date", "2026-01-01").code == 1


def test_tables_star_what_is_unverified(cli):
    assert "Intel Gaudi HL-205*" in cli("chips").out
    assert "NVIDIA H200*" not in cli("chips").out
    assert "32*" in cli("chips", "Gaudi HL-205").out


def test_presence_agrees_with_the_marts(demo_store, lineup):
    rows = compute_assets.chips(store=demo_store)
    with compute_assets.connect(demo_store) as con:
        expected = con.sql(
            "SELECT accelerator_model, accelerator_variant, count(*), count(DISTINCT country) FROM zone_accelerators "
            "JOIN zones USING (snapshot_date, provider, zone_id) GROUP BY ALL"
        ).fetchall()
    offered = rows.filter(rows["zone_count"] > 0)
    assert set(offered.select("accelerator_model", "accelerator_variant", "zone_count", "country_count").rows()) == set(
        expected
    )
    assert compute_assets.chips("tpu v5e", store=demo_store)["zone_count"].to_list() == [None]
    assert compute_assets.chips("tpu v5e", provider="aws", store=demo_store)["zone_count"].to_list() == [0]
    assert rows.schema == lineup.schema


def test_a_users_specifications_are_used(tmp_path, monkeypatch):
    (tmp_path / "specifications.csv").write_text("accelerator_model,memory_gb,source\nAcme Z9,100,synthetic\n")
    monkeypatch.setenv("COMPUTE_ASSETS_SEEDS", str(tmp_path))
    assert compute_assets.chips("acme z9")["memory_gb"].to_list() == [100]
    assert ("Acme Z9", 3) in compute_assets.fit("70B", all=True).select("accelerator_model", "chips_needed").rows()


@pytest.mark.slow
def test_the_functions_do_not_import_dagster(demo_store):
    code = (
        "import sys, compute_assets as c; c.chips(); c.roofline(workload='decode');"
        "c.fit('7B', by='zone', store=sys.argv[1]); sys.exit('dagster' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, demo_store], check=False).returncode == 0
