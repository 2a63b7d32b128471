"""The cost of pulling from the replay servers, and of keeping what was pulled."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.measuring import ROOT, Cost, Figure, command, medians, python, ratio

DELAY = 0.2
MARTS, DAYS_OF_MARTS = "marts.duckdb", 14
SEVEN = ("aws", "gcp", "azure", "alibaba", "tencent", "baidu", "exoscale")


@contextmanager
def servers(*providers: str) -> Iterator[dict[str, str]]:
    replay = [sys.executable, "-m", "compute_assets_tests.support.replay", "--real", "--delay", str(DELAY), *providers]
    with subprocess.Popen(replay, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        yield json.loads(process.stdout.readline())


def pull(environment: dict[str, str], *providers: str) -> Cost:
    return python("-m", "benchmarks.baselines.pull_only", *providers, **environment)


def aws_pull(folder: Path, repeats: int) -> Iterator[Figure]:
    with servers("aws") as environment:
        plain = partial(python, "-m", "benchmarks.baselines.plain_boto3", **environment)
        costs = medians(repeats, {"ours": partial(pull, environment, "aws"), "plain": plain})
    if costs["ours"].output != costs["plain"].output:
        raise SystemExit("The two pulls found different offerings.")
    yield ratio("Pulling AWS: a plain boto3 script over ours", costs["plain"], costs["ours"], 8, at_least=True)


def all_providers(folder: Path, repeats: int) -> Iterator[Figure]:
    with servers(*SEVEN) as environment:
        alone = {provider: partial(pull, environment, provider) for provider in SEVEN}
        costs = medians(repeats, alone | {"all": partial(pull, environment, *SEVEN)})
        command(folder / "store", "demo")
        before = _size(folder / "store")
        command(folder / "store", "run", **environment)
    slowest = max(SEVEN, key=lambda provider: costs[provider].seconds)
    yield ratio(f"All seven providers over the slowest alone ({slowest})", costs["all"], costs[slowest], 1.5)
    after = _size(folder / "store")
    added = {part: (size - before.get(part, 0)) / 1e6 for part, size in after.items()}
    # DuckDB adds megabytes on one day and nothing on the next, so its file is averaged over further days.
    python("-m", "benchmarks.stores", "repeat", DAYS_OF_MARTS - 1, COMPUTE_ASSETS_STORE=folder / "store")
    added[MARTS] = (_size(folder / "store")[MARTS] - before[MARTS]) / DAYS_OF_MARTS / 1e6
    parts = ", ".join(f"{part} {size:.2f}" for part, size in sorted(added.items()) if size >= 0.01)
    yield Figure("Disk for a day of all seven, raw included", sum(added.values()), " MB", 5, parts)


def _size(store: Path) -> dict[str, int]:
    return {
        part.name: sum(path.stat().st_size for path in (part, *part.rglob("*")) if path.is_file())
        for part in store.iterdir()
    }
