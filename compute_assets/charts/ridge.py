"""The ridge chart: each chip's peak against its bandwidth, with lines of equal ridge point."""

import math
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import polars as pl

from compute_assets.charts.roofline import MARKERS, UNVERIFIED_CAPTION, lay_out, named_rows
from compute_assets.charts.style import COLOURS, FAINT, INK
from compute_assets.planning.result import chip_label, roof_is_unverified
from compute_assets.text import printable
from compute_assets.transforms.accelerators import GIGA_PER_TERA

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

TITLE = "Peak compute against memory bandwidth"
X_TITLE = "Memory bandwidth (GB/s)"
Y_TITLE = "Dense peak TFLOPS (TOPS in INT8)"
LEGEND_TITLE = "Chip: ridge point and precision"
CAPTION = (
    "Chips on one diagonal share a ridge point: the FLOP per byte that a job needs to reach the peak.",
    "Vendors' dense peaks, in the precision named. Real work reaches a fraction of them.",
)
RIDGES = (100, 1000)

Pair = tuple[float, float]


@dataclass(frozen=True)
class Point:
    label: str
    bandwidth: float
    peak: float
    colour: str
    marker: str | None
    """None on a point that is drawn faintly and not named in the legend."""


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    x_range: Pair
    y_range: Pair
    diagonals: dict[str, tuple[Pair, Pair]]
    """Each line's label, and the x and the y of its two ends."""
    caption: list[str]

    @property
    def others(self) -> str | None:
        count = sum(point.marker is None for point in self.points)
        return f"Other chips ({count})" if count else None


def prepare(rows: pl.DataFrame) -> Chart:
    chips = rows.drop_nulls("ridge_point").sort("peak_tflops", "bandwidth_gb_s", descending=True, maintain_order=True)
    named, points, starred = named_rows(chips), [], False
    for index, chip in enumerate(chips.iter_rows(named=True)):
        place, star = named.index(index) if index in named else None, "*" * roof_is_unverified(chip)
        starred |= bool(star) and place is not None
        label = printable(f"{chip_label(chip)}: {chip['ridge_point']:,.0f} in {chip['peak_precision'].upper()}{star}")
        look = (FAINT, None) if place is None else (COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)])
        points.append(Point(label, chip["bandwidth_gb_s"], chip["peak_tflops"], *look))
    x = min(chips["bandwidth_gb_s"]) / 4, max(chips["bandwidth_gb_s"]) * 4
    diagonals = {f"Ridge point {r:,}": (x, (x[0] * r / GIGA_PER_TERA, x[1] * r / GIGA_PER_TERA)) for r in RIDGES}
    heights = [*chips["peak_tflops"], *(end for _, ends in diagonals.values() for end in ends)]
    return Chart(
        points, x, (min(heights) / 1.2, max(heights) * 1.2), diagonals, [*CAPTION, *[UNVERIFIED_CAPTION] * starred]
    )


def ridge_figure(rows: pl.DataFrame) -> "Figure":
    """Hovering names any point."""
    import plotly.graph_objects as go

    chart, figure = prepare(rows), go.Figure()
    for label, (x, y) in chart.diagonals.items():
        line = {"color": INK, "dash": "dash", "width": 1}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, showlegend=False, hoverinfo="skip")
        # On a log axis Plotly places annotations by exponent.
        place = {"x": math.log10(x[1]), "y": math.log10(y[1]), "xanchor": "right", "xshift": -30, "yanchor": "top"}
        figure.add_annotation(text=label, showarrow=False, font_size=11, **place)
    faint = [point for point in chart.points if point.marker is None]
    for points in [*([faint] if faint else []), *([point] for point in chart.points if point.marker)]:
        labels, first = [escape(point.label, quote=False) for point in points], points[0]
        figure.add_scatter(
            x=[point.bandwidth for point in points],
            y=[point.peak for point in points],
            name=labels[0] if first.marker else chart.others,
            mode="markers",
            marker={"color": first.colour, "symbol": first.marker, "size": 11 if first.marker else 7},
            legendrank=1 if first.marker else 2,
            text=labels,
            hovertemplate="%{text}<br>%{y:,.4~r} TFLOPS, %{x:,.4~r} GB/s<extra></extra>",
        )
    lay_out(figure, TITLE, chart.caption, X_TITLE, Y_TITLE, LEGEND_TITLE)
    x_range, y_range = ([math.log10(end) for end in ends] for ends in (chart.x_range, chart.y_range))
    return figure.update_layout(xaxis_range=x_range, yaxis_range=y_range, showlegend=True)
