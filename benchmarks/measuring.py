"""Timing whole processes, and judging a figure against its target."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# Not taken from the tests' helpers: they import pytest, and this module is also run where that is not installed.
ROOT = Path(__file__).resolve().parents[1]
GUARD = ROOT / "compute_assets_tests/support/guard"
# The product as `make demo` installs it. Beside the test tools, Pandera would import pandas and Hypothesis as well.
PYTHON = ROOT / ".venv/plain/bin/python"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """Peak resident memory."""
    output: str = ""


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    limit: float | None
    behind: str
    """The measurements that it was worked out from."""
    at_least: bool = False

    def row(self) -> str:
        value = f"{self.value:.0f}" if self.value >= 100 or not self.unit else f"{self.value:.2f}"
        if self.limit is None:
            return f"| {self.what} | none | {value}{self.unit} | | {self.behind} |"
        met = self.value >= self.limit if self.at_least else self.value <= self.limit
        target = f"{'at least' if self.at_least else 'at most'} {self.limit:g}{self.unit}"
        return f"| {self.what} | {target} | {value}{self.unit} | {'met' if met else '**missed**'} | {self.behind} |"


def ratio(what: str, one: Cost, other: Cost, limit: float | None, *, at_least: bool = False) -> Figure:
    behind = f"{one.seconds:.2f} s / {other.seconds:.2f} s"
    return Figure(what, one.seconds / other.seconds, "x", limit, behind, at_least)


def python(*arguments: object, **settings: object) -> Cost:
    """Run Python in an empty home, with no credentials, no archives and no socket but loopback."""
    with (
        tempfile.TemporaryDirectory() as home,
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
    ):
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "PYTHONPATH": os.pathsep.join(map(str, (ROOT, GUARD))),
            "DAGSTER_DISABLE_TELEMETRY": "1",
            "COMPUTE_ASSETS_GIT_BASE": "off",
            "COMPUTE_ASSETS_PRICES": "off",
            "COMPUTE_ASSETS_EXOSCALE_ENDPOINT": "http://127.0.0.1:9",
            "COMPUTE_ASSETS_COREWEAVE_ENDPOINT": "http://127.0.0.1:9",
            "HF_ENDPOINT": "http://127.0.0.1:9",
            "COMPUTE_ASSETS_SCALEWAY_ENDPOINT": "http://127.0.0.1:9",
            "COMPUTE_ASSETS_EPOCH_ENDPOINT": "http://127.0.0.1:9",
        } | {name: str(value) for name, value in settings.items()}
        command, started = [str(PYTHON), *map(str, arguments)], time.perf_counter()
        process = subprocess.Popen(command, cwd=home, env=environment, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{err.read()[-3000:]}")
        return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), out.read())


def command(store: Path, *arguments: object, **settings: object) -> Cost:
    return python("-m", "compute_assets", *arguments, COMPUTE_ASSETS_STORE=store, **settings)


def on_a_copy(store: Path, work: Callable[[Path], Cost]) -> Callable[[], Cost]:
    def case() -> Cost:
        copy = shutil.copytree(store, store.with_name("copy"))
        try:
            return work(copy)
        finally:
            shutil.rmtree(copy)

    return case


def medians(repeats: int, cases: Mapping[str, Callable[[], Cost]]) -> dict[str, Cost]:
    """Run the cases in turn, so that a slow spell of the machine falls on them all."""
    costs: dict[str, list[Cost]] = {name: [] for name in cases}
    for _ in range(repeats):
        for name, case in cases.items():
            costs[name].append(cost := case())
            print(f"  {name}: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB", file=sys.stderr, flush=True)
    return {name: _median(found) for name, found in costs.items()}


def _median(costs: Sequence[Cost]) -> Cost:
    seconds, megabytes = (statistics.median(getattr(c, field) for c in costs) for field in ("seconds", "megabytes"))
    return Cost(seconds, megabytes, costs[0].output)
