"""The roofline model: a job reaches the lesser of a chip's peak and its bandwidth times the job's intensity."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import polars as pl

from compute_assets.errors import InputError
from compute_assets.planning.arguments import choose, exact, parse_count, parse_intensity, parse_shape
from compute_assets.planning.chips import list_chips
from compute_assets.planning.lineup import Lineup
from compute_assets.planning.models.model import BYTES_EACH
from compute_assets.planning.offerings import Offerings
from compute_assets.planning.result import Result, Row, note_on
from compute_assets.transforms.accelerators import GIGA_PER_TERA, PEAK_COLUMNS, with_peak
from compute_assets.vocabulary import CHIP_KEY

# The sequences in a batch, and the tokens of each, that share one read of the weights.
WORKLOADS = {"decode": (1, 1), "batch": (64, 1), "prefill": (1, 1024)}
# One multiplication and one addition.
FLOP_PER_WEIGHT = 2

_SPECIFICATIONS = (*CHIP_KEY, "peak_tflops", "peak_precision", "bandwidth_gb_s", "ridge_point")
_RESULTS = pl.Schema(
    {"intensity": pl.Float64(), "attainable_tflops": pl.Float64(), "share_of_peak": pl.Float64(), "bound": pl.String()}
)


@dataclass(frozen=True)
class Workload:
    flop: Fraction | None
    """None if there is no job, and only the chips' roofs are asked for."""
    per_value: bool = False
    """Whether `flop` is for each number moved, whose size depends on the chip's precision, or for each byte."""
    shape: tuple[int, int, int] | None = None

    @classmethod
    def parse(
        cls,
        workload: str | None,
        intensity: str | float | None,
        batch_size: int | None,
        tokens: int | None,
        shape: str | Iterable[int] | None = None,
    ) -> "Workload":
        if sum(job is not None for job in (workload, intensity, shape)) > 1:
            raise InputError(f"Give one of --workload ({', '.join(WORKLOADS)}), --intensity and --shape, not several.")
        if workload is None and (batch_size is not None or tokens is not None):
            raise InputError("--batch-size and --tokens adjust a --workload. Leave them out, or give one.")
        if shape is not None:
            m, k, n = sides = parse_shape(shape)
            return cls(Fraction(FLOP_PER_WEIGHT * m * k * n, m * k + k * n + m * n), per_value=True, shape=sides)
        if workload is None:
            return cls(None if intensity is None else parse_intensity(intensity))
        name = choose(workload, WORKLOADS, "workload")
        if tokens is not None and name != "prefill":
            raise InputError("--tokens is the length of a prompt, for --workload prefill. To decode, set --batch-size.")
        sequences, each = WORKLOADS[name]
        sequences = sequences if batch_size is None else parse_count(batch_size, "batch size")
        each = each if tokens is None else parse_count(tokens, "number of tokens")
        return cls(Fraction(FLOP_PER_WEIGHT * sequences * each), per_value=True)

    def on(self, chip: Row) -> tuple[float | None, float | None, float | None, str | None]:
        """The intensity, the attainable TFLOPS, their share of the peak, and what binds."""
        if self.flop is None or chip["ridge_point"] is None:
            return None if self.flop is None or self.per_value else float(self.flop), None, None, None
        intensity = self.flop / BYTES_EACH[chip["peak_precision"]] if self.per_value else self.flop
        peak, fed = exact(chip["peak_tflops"]), exact(chip["bandwidth_gb_s"]) * intensity / GIGA_PER_TERA
        useful = peak * (1 - (self.padding_on(chip) or 0))
        attainable = min(useful, fed)
        return float(intensity), float(attainable), float(attainable / peak), "memory" if fed < useful else "compute"

    def padding_on(self, chip: Row) -> Fraction | None:
        """The share of a TPU's matrix unit that multiplies zeros. It holds tiles of KxN, and the M rows stream by."""
        if self.shape is None or not (side := chip["matrix_unit_size"]):
            return None
        _, k, n = self.shape
        return 1 - Fraction(k * n, -(-k // side) * -(-n // side) * side**2)

    @property
    def basis(self) -> str:
        if self.shape:
            return " Each matrix is moved once, in the format of the peak."
        weights = " Only reading the weights is counted, so the intensity is halved for a peak in a two-byte format."
        return weights * self.per_value


def roofline_rows(
    lineup: Lineup, names: list[str], workload: Workload, precision: str | None, offerings: Offerings | None
) -> Result:
    """Without `offerings`, chips are listed whether or not they are offered."""
    precision = None if precision is None else choose(precision, PEAK_COLUMNS, "roofline precision")
    if offerings:
        listed = list_chips(lineup, names, offerings)
        seen = (pl.col("zone_count").fill_null(0) > 0) | (not offerings.observed)
        left_out = note_on(listed.rows.filter(~seen), "Left out, as not seen on offer there") if names else []
        chosen = Result(listed.rows.filter(seen), listed.notes + left_out, listed.gaps, left_out, listed.summary)
    else:
        chosen = Result(lineup.chips.filter(lineup.named(names)))
    chips = with_peak(chosen.rows, precision)
    peak = f"{precision.upper()} peak" if precision else "peak"
    known = pl.col("ridge_point").is_not_null()
    # A variant that is named by its memory alone stands for those that have that memory.
    stands_for_others = pl.col("accelerator_variant").str.contains(r"^\d+GB$") & known.any().over(
        "accelerator_model", "memory_gb"
    )
    unknown = note_on(chips.filter(~known & ~stands_for_others), f"No roofline, for want of a {peak} or a bandwidth")
    # A model that was named keeps a row, however little is known of it.
    chips = chips.filter(known | (~known.any().over("accelerator_model") & bool(names)))
    results = pl.DataFrame([workload.on(chip) for chip in chips.iter_rows(named=True)], _RESULTS, orient="row")
    padding = [workload.padding_on(chip) for chip in chips.iter_rows(named=True)]
    rows = chips.hstack(results).select(
        *(*_SPECIFICATIONS, *_RESULTS, "tier", "extended_tier", "unverified"),
        padding_share=pl.Series([share if share is None else float(share) for share in padding], dtype=pl.Float64),
    )
    limits = "These are upper bounds, from vendors' dense peaks: real work reaches a fraction of them."
    caption = [*chosen.caption, *unknown, limits]
    if workload.flop is None:
        caption.append("Add --workload, --intensity or --shape to see what a job can reach.")
    first = "peak_tflops" if workload.flop is None else "attainable_tflops"
    return Result(
        rows.sort(first, *CHIP_KEY, descending=[True, False, False], nulls_last=True),
        [*chosen.notes, *unknown, limits + workload.basis],
        chosen.gaps,
        caption,
        chosen.summary,
    )
