"""The roofline chart: each chip's line goes up the slope, through its ridge point, and along its peak."""

from typing import TYPE_CHECKING

import polars as pl

from compute_assets.charts.chip_chart import Chart, Shape, interactive, marks_of
from compute_assets.planning.chips import Row
from compute_assets.transforms.accelerators import GIGA_PER_TERA

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_DASHES = {"fp8": "solid", "int8": "dash", "bf16": "dot", "fp16": "dot"}


def prepare(rows: pl.DataFrame) -> Chart:
    """Lay out rows of `roofline`, or of the `accelerators` table. Chips without a ridge point are skipped."""
    chips = rows.drop_nulls("ridge_point")
    jobs = _jobs(chips.drop_nulls("intensity")) if "intensity" in chips.columns else {}
    points = [*chips["ridge_point"], *jobs]
    left, right = min(1.0, min(points, default=1.0) / 2), max(10_000.0, max(points, default=1.0) * 2)

    def roof(chip: Row) -> Shape:
        peak, precision = chip["peak_tflops"], chip["peak_precision"]
        x, y = (left, chip["ridge_point"], right), (left * chip["bandwidth_gb_s"] / GIGA_PER_TERA, peak, peak)
        return Shape(f"{peak:,g} {precision.upper()}", x, y, _DASHES[precision])

    return Chart(
        title="Roofline: the most that each chip can compute",
        x_title="Arithmetic intensity (FLOP per byte of memory traffic)",
        y_title="Attainable TFLOPS (TOPS in INT8)",
        legend_title="Chip: peak and precision",
        explanation="Left of a chip's marker, its ridge point, bandwidth limits a job; right of it, compute does.",
        hover="%{y:,.4~r} TFLOPS at %{x:,.4~r} FLOP per byte",
        marks=marks_of(chips, roof),
        x_range=(left, right),
        verticals=jobs,
    )


def roofline_figure(rows: pl.DataFrame) -> "Figure":
    return interactive(prepare(rows))


def _jobs(chips: pl.DataFrame) -> dict[float, str]:
    """One workload has two intensities when the chips' formats differ in size."""
    formats = dict(chips.group_by("intensity").agg(pl.col("peak_precision").unique().sort()).sort("intensity").rows())
    return {
        job: f"{job:,g} FLOP per byte" + (f" in {', '.join(names).upper()}" if len(formats) > 1 else "")
        for job, names in formats.items()
    }
