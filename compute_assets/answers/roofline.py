"""`roofline`: the most that chips can reach on a job."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Unpack

import polars as pl

from compute_assets.answers import chips
from compute_assets.answers.answer import Answer, Block
from compute_assets.answers.chip_tables import starred, with_legend
from compute_assets.answers.named_chips import lineup_notes, lineup_of
from compute_assets.answers.notes import overridden, seeds_note
from compute_assets.answers.offerings import names_a_place, note_on, select_if_published
from compute_assets.answers.options import Force, Names, Option, Scope
from compute_assets.answers.question import question
from compute_assets.charts import ridge as ridge_chart
from compute_assets.charts import roofline as roofline_chart
from compute_assets.charts.chip_chart import write_chip_chart
from compute_assets.errors import InputError
from compute_assets.marts.selection import Selection
from compute_assets.planning.arguments import choose, listed
from compute_assets.planning.chips import roof_is_unverified
from compute_assets.planning.roofline import Workload, rooflines
from compute_assets.text import percent
from compute_assets.transforms.accelerators import PEAK_COLUMNS, with_peak

_CHARTS = {"roofline": roofline_chart.prepare, "ridge": ridge_chart.prepare}
_NO_JOB = Workload(None)
_LIMITS = "These are upper bounds, from vendors' dense peaks: real work reaches a fraction of them."
_PADDING = "%_padding: the share of a TPU's matrix unit that is wasted, as K and N are padded to fill it."


@question
def roofline(
    chip: chips.ChipNames = None,
    *,
    workload: Annotated[str | None, Option("The kind of job.", "decode|batch|prefill")] = None,
    intensity: Annotated[str | float | None, Option("FLOP per byte, in place of a workload.", "X")] = None,
    shape: Annotated[
        str | tuple[int, int, int] | None,
        Option("A product of an MxK and a KxN matrix, in place of a workload.", "MxKxN"),
    ] = None,
    batch_size: Annotated[int | None, Option("Sequences at once. Default: 64 for batch, otherwise 1.", "N")] = None,
    tokens: Annotated[int | None, Option("The prompt of a prefill. Default: 1024.", "N")] = None,
    precision: Annotated[
        str | None, Option("Compare in one format. Default: each chip's headline one.", "fp8|int8|bf16|fp16")
    ] = None,
    plot: Annotated[str | Path | None, Option("Write the chart as .html, .png, .svg or .pdf.", "FILE")] = None,
    force: Force = False,
    chart: Annotated[
        str | None, Option("What --plot draws. ridge: each chip's peak against its bandwidth.", "roofline|ridge")
    ] = None,
    **scope: Unpack[Scope],
) -> Iterator[Answer]:
    """One row per chip and variant: its `ridge_point`, the `attainable_tflops`, and the `bound` (memory or compute).

    The job is a `workload` (decode, batch or prefill), an `intensity` in FLOP per byte, or the `shape` of a matrix
    product ("64x4096x4096"). Without one, only the roofs are given. `batch_size` is 64 for `batch` and otherwise 1;
    `tokens` is the prompt of a `prefill`, 1,024 by default. `precision` compares chips in one format, not each in its
    headline one. `plot` names an .html, .png, .svg or .pdf file for the `chart` (roofline or ridge). A place or a
    provider keeps the chips offered there.
    """
    job = Workload.parse(workload, intensity, batch_size, tokens, shape)
    kind = choose(chart or "roofline", _CHARTS, "kind of chart")
    if chart and plot is None:
        raise InputError(f"--chart says what --plot draws. Name a file too, as in --plot {kind}.svg.")
    with select_if_published(scope) as selection:
        found = answer(selection, chip, job, precision, on_offer=names_a_place(scope))
        if plot is not None:
            if not found.rows["ridge_point"].count():
                raise InputError("There is nothing to plot: no chip chosen has a known peak and a known bandwidth.")
            drawn = _CHARTS[kind](found.rows)
            if seeds := lineup_of(selection).seeds.overridden:
                drawn = replace(drawn, explanation=f"{drawn.explanation} {overridden(seeds)}")
            path = write_chip_chart(drawn, plot, force=force)
            found = replace(found, remarks=[*found.remarks, f"Wrote the chart to {path}"])
        yield found


def answer(
    selection: Selection | None,
    chip: Names = None,
    job: Workload = _NO_JOB,
    precision: str | None = None,
    *,
    on_offer: bool = False,
) -> Answer:
    """`on_offer` keeps only the chips that the selection's zones offer."""
    precision = None if precision is None else choose(precision, PEAK_COLUMNS, "roofline precision")
    names = listed(chip)
    chosen = _offered(selection, names) if on_offer else _whether_offered_or_not(selection, names)
    rows, known = with_peak(chosen.rows, precision), pl.col("ridge_point").is_not_null()
    # A variant that is named by its memory alone stands for those that have that memory.
    by_memory = pl.col("accelerator_variant").str.contains(r"^\d+GB$")
    lacking = rows.filter(~known, ~(by_memory & known.any().over("accelerator_model", "memory_gb")))
    peak = f"{precision.upper()} peak" if precision else "peak"
    caveats = [*chosen.caveats, *note_on(lacking, f"No roofline, for want of a {peak} or a bandwidth"), _LIMITS]
    # A model that was named keeps a row, however little is known of it.
    rows = rooflines(rows.filter(known | ~known.any().over("accelerator_model") if names else known), job)
    basis = []
    if job.flop is None:
        caveats.append("Add --workload, --intensity or --shape to see what a job can reach.")
    elif job.shape:
        basis = ["Each matrix is moved once, in the format of the peak."]
    elif job.per_value:
        basis = ["Only reading the weights is counted, so the intensity is halved for a peak in a two-byte format."]
    return replace(
        chosen,
        rows=rows,
        layout=lambda: _table(rows),
        caveats=caveats,
        full_notes=lambda: [*chosen.full_notes(), *basis],
    )


def _offered(selection: Selection | None, names: list[str]) -> Answer:
    """Where no zone was observed, no chip can be ruled out."""
    found = chips.answer(selection, names, place_named=True)
    seen = (pl.col("zone_count").fill_null(0) > 0) | (selection is None or selection.read("zone_tiers").is_empty())
    left_out = note_on(found.rows.filter(~seen), "Left out, as not seen on offer there") if names else []
    return replace(found, rows=found.rows.filter(seen), caveats=left_out)


def _whether_offered_or_not(selection: Selection | None, names: list[str]) -> Answer:
    lineup = lineup_of(selection)
    notes = [f"As of {selection.day} ({selection.id}): chips are listed, on offer or not."] if selection else []
    notes += seeds_note(selection, every_day=False) if selection else []
    return Answer(
        rows=lineup.chips.filter(lineup.named(names)),
        id=selection.id if selection else None,
        remarks=lineup_notes(selection, lineup, names),
        notes=lambda: notes,
        full_notes=lambda: notes,
    )


def _table(rows: pl.DataFrame) -> Iterator[Block]:
    def percents(name: str, column: str) -> pl.Series:
        return pl.Series(name, [x and float(percent(x, 1, "")) for x in rows[column]], pl.Float64)

    padded = rows["padding_share"].count()
    attainable = pl.col("attainable_tflops").round_sig_figs(4).alias("attainable")
    job = (pl.col("intensity").round(3), attainable, percents("%_of_peak", "share_of_peak"), "bound")
    table = starred(rows, [roof_is_unverified(row) for row in rows.to_dicts()]).select(
        "accelerator_model",
        pl.col("accelerator_variant").alias("variant"),
        "peak_tflops",
        pl.col("peak_precision").alias("in"),
        *(() if padded else ("bandwidth_gb_s", pl.col("ridge_point").round().alias("ridge"))),
        *(job if rows["intensity"].count() else ()),
        *([percents("%_padding", "padding_share")] if padded else ()),
    )
    return with_legend(table, [_PADDING] if padded else [])
