"""The roofline and ridge charts as a file's bytes, made with no browser and no network."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from compute_assets.charts import ridge as ridge_chart
from compute_assets.charts import roofline as layout
from compute_assets.charts.style import FAINT, GRID, INK
from compute_assets.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CHARTS = ("roofline", "ridge")
SUFFIXES = (".html", ".png", ".svg", ".pdf")
_MARKERS = dict(zip(layout.MARKERS, "osD^vX", strict=True))
_DASHES = {"solid": "-", "dash": "--", "dot": ":"}


def chart_bytes(rows: pl.DataFrame, file: str | Path, kind: str = "roofline") -> bytes:
    """In the format that the file's name ends with."""
    suffix = Path(file).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            f"Cannot write a chart as {str(file)!r}. End the file's name with one of {', '.join(SUFFIXES)}."
        )
    if rows["ridge_point"].is_null().all():
        raise InputError("There is nothing to plot: no chip chosen has both a known peak and a known bandwidth.")
    if suffix != ".html":
        return _picture(rows, kind, suffix[1:])
    figure = ridge_chart.ridge_figure(rows) if kind == "ridge" else layout.roofline_figure(rows)
    page: str = figure.to_html(include_plotlyjs=True, div_id=kind, config=layout.PLOTLY_CONFIG)
    return page.replace("<head>", f"<head><title>{figure.layout.title.text}</title>", 1).encode()


def _picture(rows: pl.DataFrame, kind: str, form: str) -> bytes:
    # Plotly can make pictures only by driving a browser.
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    figure = Figure(figsize=(11, 6.4), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log")
    words = ridge_chart if kind == "ridge" else layout
    chart = (
        _draw_ridges(axes, ridge_chart.prepare(rows)) if kind == "ridge" else _draw_roofs(axes, layout.prepare(rows))
    )
    for axis, title in ((axes.xaxis, words.X_TITLE), (axes.yaxis, words.Y_TITLE)):
        axis.set_label_text(title)
        axis.set_major_formatter("{x:,g}")
    axes.grid(color=GRID)
    axes.spines[["top", "right"]].set_visible(False)
    handles, _ = axes.get_legend_handles_labels()
    if chart.others:
        line, marker = (0, ".") if kind == "ridge" else (1.5, "")
        handles.append(Line2D([], [], color=FAINT, linewidth=line, marker=marker, label=chart.others))
    axes.legend(
        handles=handles,
        title=words.LEGEND_TITLE,
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        handlelength=3.5,
        fontsize=9,
        labelspacing=0.8,
    )
    figure.suptitle(words.TITLE, x=0.01, ha="left", fontsize=14, fontweight="bold")
    figure.supxlabel("\n".join(chart.caption), x=0.01, ha="left", fontsize=9, color=INK)
    content = io.BytesIO()
    figure.savefig(content, format=form, dpi=180)
    return content.getvalue()


def _draw_ridges(axes: "Axes", chart: ridge_chart.Chart) -> ridge_chart.Chart:
    axes.set(xlim=chart.x_range, ylim=chart.y_range)
    for label, (x, y) in chart.diagonals.items():
        axes.plot(x, y, color=INK, linestyle="--", linewidth=0.8)
        axes.annotate(label, (x[1], y[1]), (-24, -4), textcoords="offset points", ha="right", va="top", fontsize=8.5)
    for point in chart.points:
        axes.plot(
            point.bandwidth,
            point.peak,
            color=point.colour,
            linestyle="",
            marker=_MARKERS.get(point.marker or "", "."),
            markersize=8,
            zorder=3 if point.marker else 2,
            label=point.label.replace("$", r"\$") if point.marker else None,
        )
    return chart


def _draw_roofs(axes: "Axes", chart: layout.Chart) -> layout.Chart:
    axes.set_xlim(chart.x_range)
    for roof in chart.roofs:
        axes.plot(
            roof.x,
            roof.y,
            color=roof.colour,
            linestyle=_DASHES[roof.dash],
            linewidth=1.6 if roof.marker else 0.6,
            marker=_MARKERS.get(roof.marker or "", ""),
            markevery=[1],
            zorder=3 if roof.marker else 2,
            # Dollar signs would start a formula.
            label=roof.label.replace("$", r"\$") if roof.marker else None,
        )
    for intensity, label in chart.intensities.items():
        axes.axvline(intensity, color=INK, linewidth=0.8)
        axes.annotate(
            label, (intensity, 0), (3, 6), ("data", "axes fraction"), "offset points", rotation=90, fontsize=8.5
        )
    return chart
