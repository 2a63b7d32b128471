"""The ridge chart: each chip's peak against its bandwidth, with lines of equal ridge point."""

import polars as pl

from compute_assets.charts.chip_chart import Chart, Shape, marks_of
from compute_assets.planning.chips import Row
from compute_assets.transforms.accelerators import GIGA_PER_TERA

_RIDGES = (100, 1000)


def prepare(rows: pl.DataFrame) -> Chart:
    chips = rows.drop_nulls("ridge_point")
    x = min(chips["bandwidth_gb_s"]) / 4, max(chips["bandwidth_gb_s"]) * 4
    diagonals = {f"Ridge point {r:,}": (x, (x[0] * r / GIGA_PER_TERA, x[1] * r / GIGA_PER_TERA)) for r in _RIDGES}
    heights = [*chips["peak_tflops"], *(end for _, ends in diagonals.values() for end in ends)]
    return Chart(
        title="Peak compute against memory bandwidth",
        x_title="Memory bandwidth (GB/s)",
        y_title="Dense peak TFLOPS (TOPS in INT8)",
        legend_title="Chip: ridge point and precision",
        explanation="Chips on one diagonal share a ridge point: the FLOP per byte that a job needs to reach the peak.",
        hover="%{y:,.4~r} TFLOPS, %{x:,.4~r} GB/s",
        marks=marks_of(chips, _point),
        x_range=x,
        y_range=(min(heights) / 1.2, max(heights) * 1.2),
        diagonals=diagonals,
    )


def _point(chip: Row) -> Shape:
    ridge = f"{chip['ridge_point']:,.0f} in {chip['peak_precision'].upper()}"
    return Shape(ridge, [chip["bandwidth_gb_s"]], [chip["peak_tflops"]])
