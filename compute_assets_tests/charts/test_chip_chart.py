import re
import xml.etree.ElementTree as ET

import pytest

import compute_assets
from compute_assets.charts import ridge
from compute_assets.charts.chip_chart import interactive
from compute_assets.charts.roofline import roofline_figure


def test_the_ridge_chart_has_a_point_for_each_chip_and_lines_of_equal_ridge_point():
    figure = interactive(ridge.prepare(compute_assets.roofline(["h200", "l4"])))
    *lines, h200, l4 = figure.data
    assert (figure.layout.xaxis.type, figure.layout.yaxis.type) == ("log", "log")
    assert [(chip.x, chip.y) for chip in (h200, l4)] == [((4800,), (1979,)), ((300,), (242,))]
    assert h200.name == "NVIDIA H200 SXM: 412 in FP8"
    ridges = [1000 * y / x for line in lines for x, y in zip(line.x, line.y, strict=True)]
    assert ridges == pytest.approx([100, 100, 1000, 1000])


def test_the_figure_draws_each_roof_through_its_ridge_on_log_axes():
    figure = roofline_figure(compute_assets.roofline(["h200", "tpu v3"], workload="batch"))
    h200, tpu = figure.data
    assert (figure.layout.xaxis.type, figure.layout.yaxis.type) == ("log", "log")
    assert (h200.name, tpu.name) == ("NVIDIA H200 SXM: 1,979 FP8", "Google TPU v3: 123 BF16")
    assert (h200.x[:2], h200.y) == ((1, pytest.approx(1979 / 4.8)), (4.8, 1979, 1979))
    assert [mark.text for mark in figure.layout.annotations] == ["64 FLOP per byte in BF16", "128 FLOP per byte in FP8"]


def test_the_whole_lineup_names_twelve_lines_that_differ_in_more_than_colour():
    chips = compute_assets.chips()
    lines = roofline_figure(chips).data
    named = [line for line in lines if line.marker.symbol]
    assert len(lines) == chips["ridge_point"].count()
    assert len({(line.line.color, line.marker.symbol) for line in named}) == len(named) == 12
    assert "NVIDIA H100 SXM: 1,979 FP8" in [line.name for line in named]


@pytest.mark.slow
def test_charts_are_written_without_a_browser(cli, tmp_path):
    for name in ("a.html", "a.PNG", "new/a.svg", "a.pdf"):
        assert cli("roofline", "a10g", "--workload", "batch", "--plot", name).code == 0
    for name in ("ridge.html", "ridge.svg"):
        assert cli("roofline", "--chart", "ridge", "--plot", name).code == 0
        assert "Ridge point 1,000" in (tmp_path / name).read_text()
    page = (tmp_path / "a.html").read_text()
    assert "NVIDIA A10G: 140 INT8*" in page
    assert "plotly.js v" in page
    assert not re.search(r"<script[^>]* src=", page)
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert ET.parse(tmp_path / "new/a.svg").getroot().tag.endswith("svg")


def test_roofs_are_drawn_without_a_job(cli, tmp_path):
    assert cli("roofline", "h100", "--plot", "r.svg").code == 0
    assert "NVIDIA H100 SXM: 1,979 FP8" in (tmp_path / "r.svg").read_text()


def test_an_unwritable_chart_is_an_error(cli, tmp_path):
    (tmp_path / "a.html").mkdir()
    result = cli("roofline", "l4", "--intensity", "5", "--plot", "a.html")
    assert result.code == 2
    assert "Cannot write the chart" in result.err
