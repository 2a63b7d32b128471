"""Mistakes in sizing and in specifications, each tested for its whole kind. The offerings are SYNTHETIC."""

import polars as pl
import pytest

import compute_assets
from compute_assets.catalogue import Offering
from compute_assets.reference.seeds import load_seeds
from compute_assets_tests.support.chips import classifier
from compute_assets_tests.support.synthetic import catalogue, publish

V710_GB = {"NV4ads": 4, "NV8ads": 8, "NV12ads": 12, "NV24ads": 24, "NV28adms": 24}
STATED_GB = {
    "NVIDIA A800 80GB PCIe": 80,
    "A800 80G": 80,
    "L20N 72G": 72,
    "L20N 48G": 48,
    "GH200 144GB": 144,
    "H100 96GB": 94,
    "A100 PCIe 40GB": 40,
    # Implausible for one chip.
    "Trainium2 512GB": 96,
    "H100 160GB": 80,
    "T4 32GB": 16,
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "store"
    azure = {size: [Offering(f"Standard_{size}_V710_v5", 4, 16, "", 1)] for size in V710_GB}
    alibaba = {name: [name] for name in STATED_GB} | {"reported": [Offering("big", 8, 64, "L20N", 1, 72)]}
    publish(path, "2026-08-01", azure=catalogue({"eastus": azure}), alibaba=catalogue({"cn-beijing": alibaba}))
    return path


def memories(store, provider):
    rows = compute_assets.fit("1B", by="zone", all=True, provider=provider, store=store)
    return dict(rows.select("zone_id", "total_memory_gb").rows())


def test_a_vm_is_sized_by_the_memory_that_it_gets_and_not_by_the_cards(store):
    assert memories(store, "azure") == V710_GB
    rows = compute_assets.fit("8.8B", by="zone", provider="azure", store=store)
    assert rows.select("zone_id", "need_gb", "instances_needed").rows() == [
        ("NV24ads", 24.64, 2),
        ("NV28adms", 24.64, 2),
    ]
    assert compute_assets.chips("v710").select("memory_gb", "vm_memory_gb").rows() == [(28, 24)]


def test_a_plausible_stated_memory_is_kept_when_no_variant_matches(store):
    assert memories(store, "alibaba") == STATED_GB | {"reported": 72}
    rows = compute_assets.chips("l20n", store=store)
    assert rows.select("accelerator_variant", "memory_gb", "assumed_variant").rows() == [
        ("", 48, None),
        ("72GB", 72, None),
    ]


@pytest.mark.parametrize(("chip", "count", "memory"), [("A100", 8, 320), ("T4", 4, 64), ("H100", 2, 160)])
def test_an_import_with_the_memory_of_the_machine_is_refused(cli, tmp_path, chip, count, memory):
    rows = f"region,country,zone,instance_type,accelerator,accelerator_count,vram\nr,NO,z,big,{chip},{count},{memory}\n"
    (tmp_path / "own.csv").write_text(rows)
    result = cli("import", "--provider", "fjord", str(tmp_path / "own.csv"), "--dry-run")
    assert result.code != 0 and "Give the memory of one chip" in " ".join(result.err.split())


def test_every_chip_with_both_16_bit_formats_has_one_peak_for_them():
    both = compute_assets.chips().filter(pl.col("number_formats").str.contains("bf16 fp16")).drop_nulls("half_format")
    expected = set(both.select("accelerator_model", "accelerator_variant", "dense_bf16_or_fp16_tflops").rows())
    assert len(expected) > 30
    for precision in ("bf16", "fp16"):
        rows = compute_assets.roofline(workload="decode", precision=precision)
        assert expected <= set(rows.select("accelerator_model", "accelerator_variant", "peak_tflops").rows())
    assert compute_assets.roofline("tpu v3", workload="decode", precision="fp16")["peak_tflops"].to_list() == [None]


@pytest.mark.parametrize(
    ("chip", "column", "figure"),
    [
        ("b200", "bandwidth_gb_s", 8000),
        ("b300", "bandwidth_gb_s", 8000),
        ("mi25", "bandwidth_gb_s", 484),
        pytest.param("trainium", "bandwidth_gb_s", round(820 * 2**30 / 10**9), id="GiB/s is not GB/s"),
        ("4090", "dense_bf16_or_fp16_tflops", 165),
        ("3090", "dense_bf16_or_fp16_tflops", 71),
        ("h100 sxm", "multiprocessors", 132),
        ("tpu 8i", "sram_mb", 384),
        ("tpu 8t", "interconnect_gb_s", 19_200 / 8),
    ],
)
def test_a_column_follows_one_convention(chip, column, figure):
    assert compute_assets.chips(chip)[column].to_list() == [figure]


def test_nvidias_peaks_are_all_dense_and_with_sums_in_fp32():
    """FP8 doubles the 16-bit rate. So does INT8, but on GeForce cards FP32 sums halve the other two."""
    chips = load_seeds()["specifications"].filter(vendor="NVIDIA").drop_nulls("dense_bf16_or_fp16_tflops")
    chips = chips.filter(~pl.col("architecture").is_in(["Rubin", "Blackwell Ultra"]))
    assert chips.height > 25
    for chip in chips.to_dicts():
        half, name = chip["dense_bf16_or_fp16_tflops"], chip["accelerator_model"]
        assert chip["dense_fp8_tflops"] in (None, pytest.approx(2 * half, rel=0.02)), name
        assert chip["dense_int8_tops"] in (None, pytest.approx((4 if "GeForce" in name else 2) * half, rel=0.02)), name


@pytest.mark.parametrize(
    ("provider", "name", "model"),
    [
        ("*", "A4000", "NVIDIA RTX A4000"),
        ("*", "A4500", "NVIDIA RTX A4500"),
        ("*", "RTXPRO6000WS", "NVIDIA RTX PRO 6000"),
        ("*", "RTXPRO6000MaxQ", "NVIDIA RTX PRO 6000"),
        ("*", "RTXPRO4500SE", "NVIDIA RTX PRO 4500"),
        ("*", "RTX8000", "NVIDIA Quadro RTX 8000"),
        ("*", "RTX4000", "unidentified"),
        ("*", "AMD Instinct MI300X VF", "AMD Instinct MI300X"),
        ("*", "NVIDIA T4 Virtual Workstation", "NVIDIA T4"),
        ("*", "GRID A100D-80C", "NVIDIA A100"),
        ("*", "NVIDIA H100XM-80C", "NVIDIA H100"),
        ("*", "NVIDIA RTX Pro 6000 Blackwell DC-48Q", "NVIDIA RTX PRO 6000"),
        ("oracle", "BM.GPU.RTXPRO.8", "NVIDIA RTX PRO 6000"),
        *(("azure", f"Standard_NC{vcpus}ads_A10_v4", "NVIDIA A10") for vcpus in (8, 16, 32, 64)),
    ],
)
def test_real_spellings_are_named(provider, name, model):
    assert classifier().identify_name(provider, name).model == model


@pytest.mark.parametrize("suffix", [" VF", " MxGPU", " Virtual Workstation", "-vws", " vGPU", "-4Q"])
def test_a_suffix_of_virtualization_hides_no_gpu(suffix):
    models = set(load_seeds()["specifications"].filter(kind="gpu")["accelerator_model"])
    assert {model: classifier().identify_name("*", model + suffix).model for model in models} == {m: m for m in models}


def test_a_workstation_licence_is_no_workstation_edition():
    assert classifier().identify_name("*", "RTX PRO 6000 Virtual Workstation").variant == "Server Edition"
    assert classifier().identify_name("*", "RTXPRO6000WS").variant == ""
