"""The roofline model: a job reaches the lesser of a chip's peak and its bandwidth times the job's intensity."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import polars as pl

from compute_assets.errors import InputError
from compute_assets.planning.arguments import choose, exact, parse_count, parse_intensity, parse_shape
from compute_assets.planning.chips import Row
from compute_assets.planning.models.model import BYTES_EACH
from compute_assets.transforms.accelerators import GIGA_PER_TERA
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


def rooflines(chips: pl.DataFrame, workload: Workload) -> pl.DataFrame:
    """What the job reaches on each chip, highest first."""
    each = chips.to_dicts()
    results = pl.DataFrame([workload.on(chip) for chip in each], _RESULTS, orient="row")
    padding = [share if share is None else float(share) for share in map(workload.padding_on, each)]
    rows = chips.hstack(results).select(
        *(*_SPECIFICATIONS, *_RESULTS, "tier", "extended_tier", "unverified"),
        padding_share=pl.Series(padding, dtype=pl.Float64),
    )
    first = "peak_tflops" if workload.flop is None else "attainable_tflops"
    return rows.sort(first, *CHIP_KEY, descending=[True, False, False], nulls_last=True)
