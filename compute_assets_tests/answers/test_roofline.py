import pytest

import compute_assets


def one(chip, **job):
    [row] = compute_assets.roofline(chip, **job).to_dicts()
    return row


@pytest.mark.parametrize(
    ("chip", "precision", "ridge_point"),
    [
        ("h200", "fp8", 412),
        ("H100 SXM", "fp8", 591),
        ("l4", "fp8", 807),
        ("v100 sxm2 16gb", "fp16", 139),
        ("tpu v3", "bf16", 137),
        ("tpu v6e", "int8", 1121),
    ],
)
def test_the_published_ridge_points(chip, precision, ridge_point):
    row = one(chip, workload="decode")
    assert (row["peak_precision"], round(row["ridge_point"])) == (precision, ridge_point)


@pytest.mark.parametrize(
    ("job", "intensity"),
    [
        ({"workload": "decode"}, 2),
        ({"workload": "batch"}, 128),
        ({"workload": "prefill"}, 2048),
        ({"workload": "batch", "batch_size": 8}, 16),
        ({"workload": "prefill", "tokens": 100, "batch_size": 3}, 600),
    ],
)
def test_a_workloads_intensity_is_halved_for_a_two_byte_peak(job, intensity):
    rows = compute_assets.roofline(["h200", "tpu v3"], **job)
    assert rows["intensity"].to_list() == [intensity, intensity / 2]


@pytest.mark.parametrize(
    ("intensity", "tflops", "bound"), [(2, 1.4, "memory"), (64, 44.8, "memory"), (65, 45, "compute")]
)
def test_the_lower_roof_binds_and_a_given_intensity_is_not_halved(intensity, tflops, bound):
    row = one("tpu v2", intensity=intensity)
    assert (row["intensity"], row["attainable_tflops"], row["bound"]) == (intensity, tflops, bound)


def test_a_job_on_the_ridge_is_compute_bound():
    assert one("t4", intensity=406.25)["bound"] == "compute"


def test_chips_can_be_compared_in_one_precision():
    rows = compute_assets.roofline(["h200", "t4"], workload="batch", precision="bf16")
    assert rows.select("peak_tflops", "intensity", "bound").rows() == [(989, 64, "memory"), (None, None, None)]


def test_fp16_has_the_peak_of_bf16_and_needs_no_job(cli):
    arguments = ("roofline", "h100", "a100", "t4", "--precision", "fp16")
    peaks = {
        row["accelerator_model"]: row["peak_tflops"] for row in reversed(cli(*arguments, "--format", "json").json())
    }
    assert peaks == {"NVIDIA H100": 989, "NVIDIA A100": 312, "NVIDIA T4": 65}
    assert "No roofline" not in cli(*arguments).out


@pytest.mark.parametrize(
    ("chip", "shape", "intensity", "padding"),
    [
        ("h200", "3000x3000x3000", 2000, None),
        ("tpu v3", (3000, 3000, 3000), 1000, 1 - (3000 / 3072) ** 2),
        ("tpu v3", "128 X 128 X 128", 128 / 3, 0),
        ("tpu v6e", "128x128x128", 256 / 3, 0.75),
        ("tpu v5e", "1x128x129", 2 * 128 * 129 / (128 + 128 * 129 + 129), 1 - 129 / 256),
    ],
)
def test_a_matrix_product(chip, shape, intensity, padding):
    row = one(chip, shape=shape)
    assert (row["intensity"], row["padding_share"]) == pytest.approx((intensity, padding))


def test_padding_lowers_the_roof_that_compute_sets(cli):
    row = one("tpu v3", shape="100000x1000x1000")
    assert (row["bound"], row["attainable_tflops"]) == ("compute", pytest.approx(123 * (1000 / 1024) ** 2))
    table = cli("roofline", "--shape", "100000x1000x1000").out
    assert "%_padding" in table and max(map(len, table.splitlines())) <= 120


def test_a_chip_without_figures_is_null_and_explained(cli):
    result = cli("roofline", "Zixiao C100", "--workload", "decode", "--format", "json")
    assert [(row["attainable_tflops"], row["bound"]) for row in result.json()] == [(None, None)]
    assert "No roofline" in cli("roofline", "Zixiao C100", "--workload", "decode").out


def test_a_place_keeps_the_chips_offered_there(demo_store):
    rows = compute_assets.roofline(workload="decode", country="South Africa", store=demo_store)
    offered = compute_assets.chips(country="ZA", store=demo_store)
    assert "NVIDIA T4" in set(rows["accelerator_model"]) <= set(offered["accelerator_model"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--workload decode --intensity 2", "not several"),
        ("--workload decode --shape 1x2x3", "not several"),
        ("--shape 128x128", "MxKxN"),
        ("--shape 0x128x128", "whole number"),
        ("--chart ridge", "--plot ridge.svg"),
        ("--chart rigde --plot chart.svg", "Did you mean ridge"),
        ("--workload decod", "Did you mean decode"),
        ("--intensity 0", "FLOP per byte"),
        ("--intensity nan", "FLOP per byte"),
        ("--intensity 2 --batch-size 4", "Leave them out"),
        ("--workload batch --batch-size 0", "whole number"),
        ("--workload batch --tokens 9", "--workload prefill"),
        ("--workload batch --plot chart.jpg", ".html, .png, .svg"),
        ("zixiao --workload batch --plot chart.png", "nothing to plot"),
    ],
)
def test_wrong_usage(cli, tmp_path, arguments, message):
    result = cli("roofline", *arguments.split())
    assert (result.code, result.out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in result.err
