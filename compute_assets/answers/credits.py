"""Whose data a snapshot rests on, and how to cite it."""

from collections.abc import Sequence
from datetime import date

TITLE = "AI compute in the public cloud"
METHOD = (
    "the OECD.AI method, after Lehdonvirta et al. (2025), Measuring domestic public cloud compute availability for "
    "artificial intelligence, OECD Artificial Intelligence Papers No. 49, doi:10.1787/8602a322-en"
)
INDEPENDENT = "These are not official statistics, and neither the OECD nor any provider has checked them."
MODEL_LABELLED = (
    "The counting rules are an AI model's reading of the method. The extended tiers, which place the chips that the "
    "method omits, are model-labelled too."
)


def citation(
    snapshots: list[tuple[date, str]],
    code_version: str,
    providers: list[str] | None = None,
    earlier: Sequence[tuple[date, str]] = (),
) -> str:
    """`snapshots` are days with their ids, in order. `earlier` are those that last known regions are taken from."""
    (first, _), (last, snapshot_id) = snapshots[0], snapshots[-1]
    which = f"snapshot of {last}, snapshot_id {snapshot_id}"
    if len(snapshots) > 1:
        which = f"{len(snapshots):,} snapshots from {first} to {last}, with their ids in the table snapshots"
    if earlier:
        which += ", with regions as last known from " + ", ".join(
            f"{day} (snapshot_id {cited})" for day, cited in earlier
        )
    only = f", providers {', '.join(providers)} only" if providers else ""
    return f"{TITLE}: {which}{only}. Computed with compute-assets {code_version} by {METHOD}."
