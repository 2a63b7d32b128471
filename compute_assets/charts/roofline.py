"""The roofline chart: what it shows, and its interactive form."""

import math
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import polars as pl

from compute_assets.charts.style import COLOURS, FAINT, GRID, INK
from compute_assets.planning.result import chip_label, roof_is_unverified
from compute_assets.text import printable
from compute_assets.transforms.accelerators import GIGA_PER_TERA

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

TITLE = "Roofline: the most that each chip can compute"
X_TITLE = "Arithmetic intensity (FLOP per byte of memory traffic)"
Y_TITLE = "Attainable TFLOPS (TOPS in INT8)"
LEGEND_TITLE = "Chip: peak and precision"
CAPTION = (
    "Left of a chip's marker, its ridge point, memory bandwidth limits a job; right of it, compute does.",
    "Vendors' dense peaks, in the precision named. Real work reaches a fraction of them.",
)
UNVERIFIED_CAPTION = "* The peak or the bandwidth is unverified."
MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "x")
DASHES = {"fp8": "solid", "int8": "dash", "bf16": "dot", "fp16": "dot"}
MOST_NAMED = 12
# The chips that readers know, by which they can place the others.
LANDMARKS = (
    *("NVIDIA B200", "NVIDIA H200", "NVIDIA H100", "NVIDIA A100", "NVIDIA L40S", "NVIDIA L4", "NVIDIA T4"),
    *("NVIDIA V100", "AMD Instinct MI300X", "AWS Trainium2", "Google TPU v7", "Google TPU v6e"),
)
# Plotly's share button would upload the chart.
PLOTLY_CONFIG = {"displaylogo": False, "showSendToCloud": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}


@dataclass(frozen=True)
class Roof:
    """One chip's line: up the slope, through the ridge, along the peak."""

    label: str
    x: tuple[float, float, float]
    y: tuple[float, float, float]
    dash: str
    colour: str
    marker: str | None
    """None on a line that is drawn faintly and not named in the legend."""


@dataclass(frozen=True)
class Chart:
    roofs: list[Roof]
    """Highest first."""
    x_range: tuple[float, float]
    intensities: dict[float, str]
    """Where the job lies, with a label."""
    caption: list[str]

    @property
    def others(self) -> str | None:
        """The legend's entry for the faint lines."""
        count = sum(roof.marker is None for roof in self.roofs)
        return f"Other chips ({count})" if count else None


def prepare(rows: pl.DataFrame) -> Chart:
    """Lay out rows of `roofline`, or of the `accelerators` table. Chips without a ridge point are skipped."""
    chips = rows.drop_nulls("ridge_point").sort("peak_tflops", "bandwidth_gb_s", descending=True, maintain_order=True)
    jobs = _jobs(chips)
    points = [*chips["ridge_point"], *jobs]
    left, right = min(1.0, min(points, default=1.0) / 2), max(10_000.0, max(points, default=1.0) * 2)
    named = named_rows(chips)
    roofs, starred = [], False
    for index, chip in enumerate(chips.iter_rows(named=True)):
        peak, place = chip["peak_tflops"], named.index(index) if index in named else None
        star = "*" if roof_is_unverified(chip) else ""
        starred |= bool(star) and place is not None
        roofs.append(
            Roof(
                printable(f"{chip_label(chip)}: {peak:,g} {chip['peak_precision'].upper()}{star}"),
                (left, chip["ridge_point"], right),
                (left * chip["bandwidth_gb_s"] / GIGA_PER_TERA, peak, peak),
                DASHES[chip["peak_precision"]],
                FAINT if place is None else COLOURS[place % len(COLOURS)],
                None if place is None else MARKERS[place % len(MARKERS)],
            )
        )
    return Chart(roofs, (left, right), jobs, [*CAPTION, *([UNVERIFIED_CAPTION] if starred else [])])


def _jobs(chips: pl.DataFrame) -> dict[float, str]:
    """One workload has two intensities when the chips' formats differ in size."""
    if "intensity" not in chips.columns:
        return {}
    formats = dict(chips.group_by("intensity").agg(pl.col("peak_precision").unique().sort()).sort("intensity").rows())
    return {
        job: f"{job:,g} FLOP per byte" + (f" in {', '.join(names).upper()}" if len(formats) > 1 else "")
        for job, names in formats.items()
    }


def named_rows(chips: pl.DataFrame) -> list[int]:
    """The rows to name. Of too many: the fastest variant of each landmark, then the fastest other models."""
    if chips.height <= MOST_NAMED:
        return list(range(chips.height))
    model = pl.col("accelerator_model")
    ranked = chips.with_row_index().sort(~model.is_first_distinct(), ~model.is_in(LANDMARKS), "index")
    return sorted(ranked["index"].head(MOST_NAMED))


def roofline_figure(rows: pl.DataFrame) -> "Figure":
    """The chart of rows of `roofline`, or of the `accelerators` table. Hovering names any line."""
    import plotly.graph_objects as go

    chart = prepare(rows)
    figure = go.Figure()
    faint = [roof for roof in chart.roofs if roof.marker is None]
    for roof in [*faint, *(roof for roof in chart.roofs if roof.marker)]:
        label = escape(roof.label, quote=False)
        figure.add_scatter(
            x=roof.x,
            y=roof.y,
            name=label if roof.marker else chart.others,
            mode="lines+markers",
            line={"color": roof.colour, "dash": roof.dash, "width": 2 if roof.marker else 1},
            marker={"symbol": roof.marker, "size": 9 if roof.marker else 3},
            # Only the ridge has a marker. A list of opacities would also fade the legend's.
            selectedpoints=[1],
            unselected={"marker": {"opacity": 0}},
            legendgroup=None if roof.marker else "others",
            legendrank=1 if roof.marker else 2,
            showlegend=bool(roof.marker) or roof is faint[0],
            text=[label] * len(roof.x),
            hovertemplate="%{text}<br>%{y:,.4~r} TFLOPS at %{x:,.4~r} FLOP per byte<extra></extra>",
        )
    for intensity, label in chart.intensities.items():
        figure.add_shape(
            type="line", x0=intensity, x1=intensity, y0=0, y1=1, yref="paper", line_color=INK, line_width=1
        )
        # On a log axis Plotly places shapes by value, but annotations by exponent.
        place = {"x": math.log10(intensity), "y": 0, "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        figure.add_annotation(text=label, textangle=-90, showarrow=False, font_size=11, **place)
    lay_out(figure, TITLE, chart.caption, X_TITLE, Y_TITLE, LEGEND_TITLE)
    return figure.update_xaxes(range=[math.log10(end) for end in chart.x_range])


def lay_out(figure: "Figure", title: str, caption: list[str], x_title: str, y_title: str, legend_title: str) -> None:
    """The look that the charts share, on log axes."""
    axis = {"type": "log", "dtick": 1, "tickformat": ",~r", "gridcolor": GRID, "linecolor": INK, "automargin": True}
    figure.update_layout(
        template="none",
        title={"text": title, "x": 0.01, "subtitle": {"text": "<br>".join(caption)}},
        xaxis={**axis, "title": x_title},
        yaxis={**axis, "title": y_title},
        legend={"title": legend_title, "tracegroupgap": 0, "itemwidth": 45},
        font={"family": "system-ui, sans-serif", "color": INK, "size": 13},
        margin={"t": 140},
        height=640,
    )
