"""A chart of chips on log axes, drawn as an interactive figure or as a picture, with no browser and no network."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from compute_assets.charts.files import PICTURES, write_chart
from compute_assets.charts.style import COLOURS, FAINT, GRID, INK
from compute_assets.planning.chips import Row, chip_label, roof_is_unverified
from compute_assets.text import printable

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

# Plotly's names, each with Matplotlib's.
MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle-up": "^", "triangle-down": "v", "x": "X"}
DASHES = {"solid": "-", "dash": "--", "dot": ":"}
MOST_NAMED = 12
# The chips that readers know, by which they can place the others.
LANDMARKS = (
    *("NVIDIA B200", "NVIDIA H200", "NVIDIA H100", "NVIDIA A100", "NVIDIA L40S", "NVIDIA L4", "NVIDIA T4"),
    *("NVIDIA V100", "AMD Instinct MI300X", "AWS Trainium2", "Google TPU v7", "Google TPU v6e"),
)
# Plotly's share button would upload the chart.
PLOTLY_CONFIG = {"displaylogo": False, "showSendToCloud": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}

Pair = tuple[float, float]


class Shape(NamedTuple):
    """A point, or a line with a marker on its middle point."""

    figures: str
    """What the legend says after the chip's name."""
    x: Sequence[float]
    y: Sequence[float]
    dash: str | None = None


class Mark(NamedTuple):
    label: str
    shape: Shape
    colour: str
    marker: str | None
    """None on a chip that is drawn faintly and not named in the legend."""


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    x_title: str
    y_title: str
    legend_title: str
    explanation: str
    hover: str
    """A Plotly template for a point's figures."""
    marks: list[Mark]
    x_range: Pair
    y_range: Pair | None = None
    verticals: Mapping[float, str] = field(default_factory=dict)
    diagonals: Mapping[str, tuple[Pair, Pair]] = field(default_factory=dict)
    """Each line's label, and the x and the y of its two ends."""

    @property
    def caption(self) -> list[str]:
        lines = [
            self.explanation,
            "Vendors' dense peaks, in the precision named. Real work reaches a fraction of them.",
        ]
        starred = any(mark.marker and mark.label.endswith("*") for mark in self.marks)
        return [*lines, "* The peak or the bandwidth is unverified."] if starred else lines

    @property
    def faint(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.marker is None]

    @property
    def others(self) -> str:
        """The legend's one entry for the faint chips."""
        return f"Other chips ({len(self.faint)})"


def marks_of(rows: pl.DataFrame, shape_of: Callable[[Row], Shape]) -> list[Mark]:
    """Highest first. Of too many, the fastest variant of each landmark is named, then the fastest other models."""
    chips = rows.drop_nulls("ridge_point").sort("peak_tflops", "bandwidth_gb_s", descending=True, maintain_order=True)
    model = pl.col("accelerator_model")
    ranked = chips.with_row_index().sort(~model.is_first_distinct(), ~model.is_in(LANDMARKS), "index")
    looks = {
        index: (COLOURS[place % len(COLOURS)], list(MARKERS)[place % len(MARKERS)])
        for place, index in enumerate(sorted(ranked["index"].head(MOST_NAMED)))
    }
    marks = []
    for index, chip in enumerate(chips.iter_rows(named=True)):
        shape, star = shape_of(chip), "*" if roof_is_unverified(chip) else ""
        label = printable(f"{chip_label(chip)}: {shape.figures}{star}")
        marks.append(Mark(label, shape, *looks.get(index, (FAINT, None))))
    return marks


def write_chip_chart(chart: Chart, file: str | Path, *, force: bool = False) -> Path:
    return write_chart(
        file, lambda form: _page(chart) if form == "html" else _picture(chart, form), (".html", *PICTURES), force=force
    )


def interactive(chart: Chart) -> "Figure":
    """Hovering names any chip. On a log axis Plotly places shapes by value, but annotations and ranges by exponent."""
    import plotly.graph_objects as go

    figure, faint = go.Figure(), chart.faint
    for label, (x, y) in chart.diagonals.items():
        line = {"color": INK, "dash": "dash", "width": 1}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, showlegend=False, hoverinfo="skip")
        place = {"x": math.log10(x[1]), "y": math.log10(y[1]), "xanchor": "right", "xshift": -30, "yanchor": "top"}
        figure.add_annotation(text=label, showarrow=False, font_size=11, **place)
    for mark in [*faint, *(mark for mark in chart.marks if mark.marker)]:
        label, (_, xs, ys, dash) = escape(mark.label, quote=False), mark.shape
        figure.add_scatter(
            x=xs,
            y=ys,
            name=label if mark.marker else chart.others,
            mode="lines+markers" if dash else "markers",
            line={"color": mark.colour, "dash": dash, "width": 2 if mark.marker else 1},
            marker={"color": mark.colour, "symbol": mark.marker, "size": 9 if mark.marker else 3 if dash else 7},
            # A list of opacities would also fade the legend's marker.
            selectedpoints=[len(xs) // 2],
            unselected={"marker": {"opacity": 0}},
            legendgroup=None if mark.marker else "others",
            legendrank=1 if mark.marker else 2,
            showlegend=bool(mark.marker) or mark is faint[0],
            text=[label] * len(xs),
            hovertemplate=f"%{{text}}<br>{chart.hover}<extra></extra>",
        )
    for at, label in chart.verticals.items():
        figure.add_shape(type="line", x0=at, x1=at, y0=0, y1=1, yref="paper", line_color=INK, line_width=1)
        place = {"x": math.log10(at), "y": 0, "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        figure.add_annotation(text=label, textangle=-90, showarrow=False, font_size=11, **place)
    axis = {"type": "log", "dtick": 1, "tickformat": ",~r", "gridcolor": GRID, "linecolor": INK, "automargin": True}
    x_range, y_range = (ends and [*map(math.log10, ends)] for ends in (chart.x_range, chart.y_range))
    return figure.update_layout(
        template="none",
        title={"text": chart.title, "x": 0.01, "subtitle": {"text": "<br>".join(chart.caption)}},
        xaxis={**axis, "title": chart.x_title, "range": x_range},
        yaxis={**axis, "title": chart.y_title, "range": y_range},
        legend={"title": chart.legend_title, "tracegroupgap": 0, "itemwidth": 45},
        font={"family": "system-ui, sans-serif", "color": INK, "size": 13},
        margin={"t": 140},
        height=640,
    )


def _page(chart: Chart) -> bytes:
    page: str = interactive(chart).to_html(include_plotlyjs=True, div_id="chart", config=PLOTLY_CONFIG)
    return page.replace("<head>", f"<head><title>{chart.title}</title>", 1).encode()


def _picture(chart: Chart, form: str) -> bytes:
    # Plotly can make pictures only by driving a browser.
    from matplotlib.figure import Figure

    figure, faint = Figure(figsize=(11, 6.4), layout="constrained"), chart.faint
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel=chart.x_title, ylabel=chart.y_title)
    for mark in [*(mark for mark in chart.marks if mark.marker), *faint]:
        _, xs, ys, dash = mark.shape
        # Dollar signs would start a formula.
        name = mark.label.replace("$", r"\$") if mark.marker else chart.others if mark is faint[0] else None
        axes.plot(
            xs,
            ys,
            color=mark.colour,
            linestyle=DASHES[dash] if dash else "",
            linewidth=1.6 if mark.marker else 0.6,
            marker=MARKERS[mark.marker] if mark.marker else "" if dash else ".",
            markersize=7,
            markevery=[len(xs) // 2],
            zorder=3 if mark.marker else 2,
            label=name,
        )
    for label, (x, y) in chart.diagonals.items():
        axes.plot(x, y, color=INK, linestyle="--", linewidth=0.8)
        axes.annotate(label, (x[1], y[1]), (-24, -4), textcoords="offset points", ha="right", va="top", fontsize=8.5)
    for at, label in chart.verticals.items():
        axes.axvline(at, color=INK, linewidth=0.8)
        axes.annotate(label, (at, 0), (3, 6), ("data", "axes fraction"), "offset points", rotation=90, fontsize=8.5)
    axes.set(xlim=chart.x_range, ylim=chart.y_range)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,g}")
    axes.grid(color=GRID)
    axes.spines[["top", "right"]].set_visible(False)
    spacing = {"handlelength": 3.5, "fontsize": 9, "labelspacing": 0.8, "frameon": False, "alignment": "left"}
    axes.legend(title=chart.legend_title, loc="upper left", bbox_to_anchor=(1.01, 1), **spacing)
    figure.suptitle(chart.title, x=0.01, ha="left", fontsize=14, fontweight="bold")
    figure.supxlabel("\n".join(chart.caption), x=0.01, ha="left", fontsize=9, color=INK)
    content = io.BytesIO()
    figure.savefig(content, format=form, dpi=180)
    return content.getvalue()
