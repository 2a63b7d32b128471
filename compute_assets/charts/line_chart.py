"""Figures over time as a picture, made with no browser and no network."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from compute_assets.charts.files import write_chart
from compute_assets.charts.style import COLOURS, GRID, INK
from compute_assets.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DASHES = ("-", "--", ":", "-.")
_MOST_DOTS = 60
_CAPTION_WIDTH = 170

Lines = Mapping[str, Sequence[float | None]]
"""By label, a value for each day. None leaves a gap."""


@dataclass(frozen=True)
class LineChart:
    title: str
    days: Sequence[date]
    panels: Mapping[str, Lines]
    """By heading. They stand side by side. Those with the first one's labels share its legend."""
    caption: Sequence[str] = ()
    breaks: Sequence[date] = ()
    has_gaps: bool = True
    """If not, each line has days of its own, and runs on past those of the others."""
    floor: float = 0
    """Where the axis of the values begins."""

    @classmethod
    def of_points(
        cls,
        title: str,
        panels: Mapping[str, Mapping[str, Mapping[date, float]]],
        caption: Sequence[str],
        breaks: Sequence[date],
    ) -> "LineChart":
        """From each line's values by their own dates."""
        days = sorted({day for lines in panels.values() for points in lines.values() for day in points})
        by_day = {
            heading: {label: [points.get(day) for day in days] for label, points in lines.items()}
            for heading, lines in panels.items()
        }
        return cls(title, days, by_day, caption, sorted(set(breaks)), has_gaps=False)


def write_line_chart(chart: LineChart, file: str | Path, *, force: bool = False) -> Path:
    """In the format that the file's name ends with."""
    return write_chart(file, lambda form: _picture(chart, form), force=force)


def _picture(chart: LineChart, form: str) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    wrapper = textwrap.TextWrapper(_CAPTION_WIDTH, break_on_hyphens=False)
    caption = [line for text in chart.caption for line in wrapper.wrap(printable(text))]
    figure = Figure(figsize=(11, 4.8 + 0.16 * len(caption)), layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.12))
    [row] = figure.subplots(ncols=len(chart.panels), squeeze=False)
    for axes, (heading, lines) in zip(row, chart.panels.items(), strict=True):
        _draw(axes, chart, heading, lines)
        if axes is row[0] or list(lines) != list(next(iter(chart.panels.values()))):
            for text in axes.legend(loc="best", edgecolor="none", framealpha=1, handlelength=3).get_texts():
                text.set_parse_math(False)
    title = textwrap.fill(printable(chart.title), 90)
    figure.suptitle(title, x=0.01, ha="left", fontsize=14, fontweight="bold", parse_math=False)
    figure.supxlabel("\n".join(caption), x=0.01, ha="left", fontsize=8.5, color=INK, parse_math=False)
    content = io.BytesIO()
    figure.savefig(content, format=form, dpi=150)
    return content.getvalue()


def _draw(axes: "Axes", chart: LineChart, heading: str, lines: Lines) -> None:
    import numpy as np
    from matplotlib import dates, ticker

    last_values = set()
    for index, (label, values) in enumerate(lines.items()):
        own = [pair for pair in zip(chart.days, values, strict=True) if chart.has_gaps or pair[1] is not None]
        days, points = np.array([day for day, _ in own]), np.array([value for _, value in own], dtype=float)
        colour = COLOURS[index % len(COLOURS)]
        style = {"marker": "o" if len(days) <= _MOST_DOTS else "", "markersize": 4, "clip_on": False}
        axes.plot(days, points, _DASHES[index % len(_DASHES)], color=colour, label=printable(label), **style)  # type: ignore[arg-type]
        if (last := own[-1][1]) is not None and last not in last_values:
            last_values.add(last)
            axes.annotate(
                f"{round(last, 2):,g}", (days[-1], last), (6, 0), textcoords="offset points", color=colour, va="center"
            )
    if chart.breaks:
        on_the_axis = {"transform": axes.get_xaxis_transform(), "clip_on": False}
        axes.plot(np.array(chart.breaks), [0.015] * len(chart.breaks), "^", color=INK, label="Break", **on_the_axis)  # type: ignore[arg-type]
    # With less room than this, the ticks would be hours.
    margin = max((chart.days[-1] - chart.days[0]) / 15, timedelta(days=2))
    axes.set_xlim(dates.date2num([chart.days[0] - margin, chart.days[-1] + margin]))  # type: ignore[no-untyped-call]
    drawn = [value for values in lines.values() for value in values if value]
    axes.set_ylim(chart.floor, 1.08 * max(drawn or [1]))
    ticks = dates.AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=ticks, major_formatter=dates.ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_locator(
        ticker.MaxNLocator(6, integer=all(value % 1 == 0 for value in drawn), steps=[1, 2, 5, 10])
    )
    axes.set_title(printable(heading), loc="left", fontsize=11, parse_math=False)
    axes.grid(axis="y", color=GRID)
    axes.spines[["top", "right"]].set_visible(False)
