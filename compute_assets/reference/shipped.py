"""Where the shipped seeds are, and a look at them that needs no heavy import."""

import csv
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the seeds inside the package, a checkout beside it.
SHIPPED = _PACKAGE / "seeds" if (_PACKAGE / "seeds").is_dir() else _PACKAGE.parent / "seeds"
# The one seed that no snapshot holds.
MODELS = "models.csv"
RELEASED_SEEDS = (
    "c456bae1e27f94638154e0b4fc2b59fc3d319abd5cba232c36b25a3cc366be54",
    "6b7d4d1c417ffe1c71c7190eec9fb0feeda0e09f42978d1b0db3a64854778ceb",
)
"""The hashes of the seeds that 0.1.0 and 0.2.0 shipped. Those releases did not store which seeds were overridden."""
UNNAMED_SEEDS = "which ones was not recorded"


@cache
def shipped_pairs(seed: str, first: str, second: str) -> tuple[tuple[str, str], ...]:
    """Two columns of a shipped seed, as text."""
    return tuple((row[first], row[second]) for row in shipped_rows(seed))


def shipped_rows(seed: str) -> list[dict[str, str]]:
    with (SHIPPED / f"{seed}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
