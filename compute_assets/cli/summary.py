"""How a run ends: with what was and was not observed."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING

from compute_assets.cli import output
from compute_assets.store.backend import Backend

if TYPE_CHECKING:
    from compute_assets.pipeline.checks import Finding

# The coverage notes already say what these checks found.
_COVERAGE_CHECKS = ("observed", "all_observed")


def report_run(store: Backend, day: date, warnings: Mapping[str, str], *, reasons: bool = True) -> None:
    from compute_assets.answers.credits import credits_of
    from compute_assets.answers.notes import LIMITS, coverage_notes
    from compute_assets.marts.connection import connect_to
    from compute_assets.marts.regional import regional_chips
    from compute_assets.marts.selection import Selection

    with connect_to(store) as con:
        selection = Selection(con, day, last_known=False)
        output.note(
            "", *coverage_notes(selection, reasons=reasons), *credits_of(regional_chips(selection), "by region")
        )
    output.note(*warning_lines(warnings), LIMITS, f"Published to {store.location}/marts.duckdb")


def warning_lines(warnings: Mapping[str, str]) -> list[str]:
    kept = (problems for check, problems in warnings.items() if check not in _COVERAGE_CHECKS)
    return [f"Warning: {line}" for problems in kept for line in problems.splitlines()]


def undated(text: str) -> str:
    """The same problem on another day differs only in what this takes out."""
    return re.sub(r"\d{4}-\d\d-\d\d|\d+ days", "", text)


def merged_warning_lines(findings: Iterable[tuple[str, "Finding"]]) -> list[str]:
    """For many days: one line for each problem, with whatever had it on any of them."""
    first: dict[str, Finding] = {}
    items: dict[Finding, set[str]] = {}
    for check, finding in findings:
        if check not in _COVERAGE_CHECKS:
            alike = first.setdefault(undated(finding.problem), finding._replace(items=()))
            items.setdefault(alike, set()).update(map(str, finding.items))
    return [f"Warning: {finding._replace(items=sorted(found))}" for finding, found in items.items()]
