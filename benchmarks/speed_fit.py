"""Fit the constants of `fit`'s speed model to measured serving runs, and test it on models that it has not seen.

    python -m benchmarks.speed_fit RUNS.csv [--write]

It prints the manual's table. `--write` also rewrites seeds/speed.csv and the manual's plot. docs/speed.md says where
the runs come from, and which columns they have.
"""

import argparse
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from compute_assets.charts.style import COLOURS, FAINT, INK
from compute_assets.planning.chips import chip_label
from compute_assets.planning.deployments import sized
from compute_assets.planning.lineup import Lineup
from compute_assets.planning.load import Load
from compute_assets.planning.memory import Job
from compute_assets.planning.speed import RUNS_ON, Hardware, Work, least_seconds, seconds
from compute_assets.reference.seeds import load_seeds

ROOT = Path(__file__).parents[1]
SOURCE = (
    "Fitted by benchmarks/speed_fit.py to runs in silicon_sample.csv of NVIDIA's "
    "github.com/ai-dynamo/aiconfigurator (Apache-2.0), commit 095f58a"
)
# Where the search starts, and the most that is allowed. The efficiencies stop at what the best kernels reach, since
# they decide the speed of slower chips, of which there are no runs.
OF_TPOT = {
    "bandwidth_efficiency": (0.7, 0.9),
    "compute_efficiency": (0.6, 0.8),
    "kernel_us": (8, np.inf),
    "kernel_token_us": (0.01, np.inf),
    "expert_layer_us": (30, np.inf),
    "routing_bytes": (40, np.inf),
    "all_reduce_us": (10, np.inf),
    "prompt_stall": (0.8, 1),
}
OF_TTFT = {"queue_growth": (0.3, 1), "first_token_kernel_us": (100, np.inf)}
# The built-in model for each name in the runs. Models of one shape are one model, and are left out together.
MODELS = {
    "Qwen3-235B": "qwen3-235b-a22b-fp8",
    "Qwen3.5-397B": "qwen3.5-397b-a17b",
    "DeepSeek-(R1|V3)": "deepseek-v3",
    "Llama-3.1-70B": "llama-3.1-70b",
    "Llama-3.1-8B": "llama-3.1-8b",
    "Kimi-K2.5": "kimi-k2.5",
    "gpt-oss-120b": "gpt-oss-120b",
    "GLM-5": "glm-5",
}
# A chip with fewer runs does not count as measured.
FEWEST_RUNS = 20
# Errors beyond this, in natural logarithms, count by their size and not by their square.
HUBER = 0.1


class Runs(NamedTuple):
    rows: pl.DataFrame
    work: Work
    hardware: Hardware

    def predicted(self, constants):
        """In milliseconds."""
        tpot, ttft = seconds(self.work, self.hardware, self.rows["concurrency"].to_numpy(), constants)
        return {"tpot_ms": 1000 * tpot, "ttft_ms": 1000 * ttft}


def read_runs(path, constants):
    """Each run as `fit` sees it when it is given the run's model, precision, chip, chips and lengths."""
    lineup = Lineup(load_seeds())

    @cache
    def job_of(name, precision):
        return Job.parse(None, "serve", precision, None, name)

    @cache
    def chips_of(name, precision):
        chips = sized(lineup.chips, lineup.seed("engines"), job_of(name, precision), every_tier=True)
        return {chip_label(chip): chip for chip in chips.to_dicts()}

    rows = pl.read_csv(path, infer_schema_length=None)
    labels = {
        name: chip_label(lineup.chips.filter(lineup.named([name.replace("_", " ")])).row(0, named=True))
        for name in rows["chip"].unique()
    }
    names = {
        name: next(seeded for pattern, seeded in MODELS.items() if re.search(pattern, name))
        for name in rows["model"].unique()
    }
    rows = rows.with_columns(pl.col("chip").replace(labels), pl.col("model").replace(names))
    works, hardware, bounds = [], [], []
    for run in rows.to_dicts():
        load = Load(input_tokens=run["input_tokens"], output_tokens=run["output_tokens"], lengths_given=True)
        key, chips = (run["model"], run["precision"]), run["tensor_parallel"]
        works.append(Work.of(job_of(*key).model, chips, load))
        hardware.append(Hardware.of(chips_of(*key)[run["chip"]], 1, chips, constants))
        bounds.append(1000 * least_seconds(works[-1], hardware[-1], run["concurrency"]))
    return Runs(
        rows.with_columns(least_ms=pl.Series(bounds)), Work(*np.array(works).T), Hardware(*np.array(hardware).T)
    )


def fitted(runs, used):
    """The constants for the runs that are `used`, but for those that queued: fewer requests ran than they state."""
    queued = pl.col("ttft_ms") > pl.max_horizontal(5000, pl.col("tpot_ms") * pl.col("output_tokens") / 2)
    weights = used & ~runs.rows.select(queued).to_series().to_numpy()
    constants = {name: start for name, (start, _) in (OF_TPOT | OF_TTFT).items()}
    for column, unknowns in (("tpot_ms", OF_TPOT), ("ttft_ms", OF_TTFT)):
        constants |= _least_error(runs, column, unknowns, constants, weights / weights.sum())
    return constants


def _least_error(runs, column, unknowns, constants, weights):
    """Damped Gauss-Newton steps on the logarithms of the constants and of the times, with Huber's weights."""
    measured = np.log(runs.rows[column].to_numpy())

    def errors(logs):
        return np.log(runs.predicted(constants | dict(zip(unknowns, np.exp(logs), strict=True)))[column]) - measured

    logs, most = np.log(list(unknowns.values())).T
    unit, nudge = np.eye(len(logs)), 1e-5
    for _ in range(25):
        error = errors(logs)
        slopes = np.array([(errors(logs + nudge * along) - error) / nudge for along in unit])
        weighed = slopes * weights / np.maximum(abs(error), HUBER)
        # A constant that presses against its limit stays there.
        weighed[(logs >= most) & (weighed @ error < 0)] = 0
        step = np.linalg.solve(weighed @ slopes.T + 1e-3 * unit, weighed @ error)
        logs = np.minimum(logs - np.clip(step, -0.5, 0.5), most)
    return dict(zip(unknowns, np.exp(logs), strict=True))


def left_out(runs, by):
    """The runs, each with what constants predict that were fitted without any run that has its value of `by`."""
    parts = []
    for value in runs.rows[by].unique().sort():
        own = (runs.rows[by] == value).to_numpy()
        times = runs.predicted(fitted(runs, ~own))
        ratios = {f"{column}_ratio": runs.rows[column] / times[column] for column in times}
        parts.append(runs.rows.with_columns(predicted_ms=times["tpot_ms"], **ratios).filter(own))
    return pl.concat(parts)


def errors(tested):
    """A ratio is the measured time over the predicted one, and an error is a share of the measured time."""
    tpot, ttft = pl.col("tpot_ms_ratio"), pl.col("ttft_ms_ratio")
    return tested.select(
        runs=pl.len(),
        tpot_error=(1 / tpot - 1).abs().median(),
        within=tpot.is_between(1 / 1.5, 1.5).mean(),
        bias=(1 / tpot).median(),
        ttft_error=(1 / ttft - 1).abs().median(),
    ).row(0, named=True)


def beating_the_bound(runs):
    """The runs that gave more tokens a second than the roofline allows."""
    tokens = pl.col("output_tokens")
    return runs.rows.filter(pl.col("ttft_ms") + (tokens - 1) * pl.col("tpot_ms") < tokens * pl.col("least_ms"))


def table(tested, by):
    yield f"| Left out ({by}) | Runs | Median error | Within 1.5x | Predicted / measured | First token: median error |"
    yield "|---|---|---|---|---|---|"
    for name, rows in (*((name, rows) for (name,), rows in tested.group_by(by, maintain_order=True)), ("All", tested)):
        yield "| {} | {runs:,} | {tpot_error:.1%} | {within:.1%} | {bias:.2f} | {ttft_error:.0%} |".format(
            name, **errors(rows)
        )


def seed_values(runs, tested):
    rows = runs.rows
    values = fitted(runs, np.ones(rows.height, bool))
    for time in ("tpot", "ttft"):
        ratios = tested[f"{time}_ms_ratio"]
        values |= {f"{time}_low": ratios.quantile(0.05), f"{time}_high": ratios.quantile(0.95)}
    values = {name: float(f"{value:.3g}") for name, value in values.items()}
    values |= {
        RUNS_ON + chip: count for chip, count in rows["chip"].value_counts().sort("chip").rows() if count >= FEWEST_RUNS
    }
    return values | {
        "most_chips": rows["tensor_parallel"].max(),
        "most_sequences": rows["concurrency"].max(),
        "most_tokens": (rows["input_tokens"] + rows["output_tokens"]).max(),
    }


def write_seed(values, path):
    """The notes stay, and so do the constants that are assumed."""
    before = pl.read_csv(path, infer_schema=False)
    notes = dict(before.select("name", "note").rows())
    rows = [(name, f"{value:g}", SOURCE, notes.get(name)) for name, value in values.items()]
    assumed = before.filter(pl.col("source").str.starts_with("Assumed"))
    pl.concat([pl.DataFrame(rows, before.schema, orient="row"), assumed]).write_csv(path)


def plot(tested, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 6), layout="constrained")
    axes, ends = figure.subplots(), np.array([1.5, 200])
    axes.fill_between(ends, ends / 1.5, ends * 1.5, color=FAINT, alpha=0.5, linewidth=0, label="within 1.5x")
    axes.plot(ends, ends, color=INK, linewidth=0.8)
    for number, ((name,), rows) in enumerate(tested.group_by("model", maintain_order=True)):
        style = {"color": COLOURS[number % len(COLOURS)], "marker": "os^Dv"[number % 5], "linewidths": 0}
        axes.scatter(rows["tpot_ms"], rows["predicted_ms"], s=9, alpha=0.6, label=name, **style)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, xlabel="Measured, ms", ylabel="Predicted, ms")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks([2, 5, 10, 20, 50, 100], labels=["2", "5", "10", "20", "50", "100"])
    axes.set_title("Time per output token, with each model left out of the fit", fontsize=11)
    axes.legend(frameon=False, markerscale=2, fontsize=9)
    figure.supxlabel("Runs: NVIDIA's aiconfigurator (Apache-2.0)", fontsize=8)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed_fit", description=__doc__.partition("\n")[0])
    parser.add_argument("runs", type=Path, help="a CSV file of measured runs")
    parser.add_argument("--write", action="store_true", help="rewrite the seed and the plot")
    options = parser.parse_args()
    if not options.runs.is_file():
        parser.error(f"there is no file {options.runs}")
    runs = read_runs(options.runs, dict(load_seeds()["speed"].select("name", "value").rows()))
    tested = left_out(runs, "model")
    print(*table(tested, "model"), "", *table(left_out(runs, "chip"), "chip"), "", sep="\n")
    print(f"Runs that beat the bound: {beating_the_bound(runs).height}")
    if options.write:
        write_seed(seed_values(runs, tested), ROOT / "seeds/speed.csv")
        plot(tested, ROOT / "docs/images/speed.png")


if __name__ == "__main__":
    main()
