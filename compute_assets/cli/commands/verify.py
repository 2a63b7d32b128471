"""`verify`."""

import sys
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from compute_assets.cli import output
from compute_assets.cli.options import DateOption
from compute_assets.errors import ComputeAssetsError, InputError, StoreError
from compute_assets.settings import Settings
from compute_assets.text import plural, some

if TYPE_CHECKING:
    from compute_assets.pipeline.context import ContextVerdict
    from compute_assets.pipeline.verify import Verdict, Verifier
    from compute_assets.store.backend import Backend

commands = typer.Typer()

_PROBLEMS_SHOWN = 10


@commands.command()
def verify(
    day: DateOption = None,
    snapshot: Annotated[str | None, typer.Option(metavar="ID", help="A snapshot_id, superseded or not.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every snapshot, superseded ones too.")] = False,
    intact_only: Annotated[bool, typer.Option("--intact-only", help="Check the files, and recompute nothing.")] = False,
) -> None:
    """Check that a snapshot is intact, and reproduce it from raw."""
    if day and snapshot is not None:
        raise InputError("Give --date or --snapshot, not both.")
    if every and (day or snapshot is not None):
        raise InputError("--all checks every snapshot. Drop --date and --snapshot.")
    from compute_assets.marts.connection import has_only_marts
    from compute_assets.pipeline.context import verify as verify_context
    from compute_assets.pipeline.verify import Verifier
    from compute_assets.store.core import MARTS, open_store

    store = open_store(Settings.load())
    if (snapshot is None or snapshot.strip()) and has_only_marts(store):
        raise StoreError(
            f"{store.location} has only {MARTS}. Its manifests, tables and raw files are missing, and `verify` needs "
            "them. Use the whole store."
        )
    verifier = Verifier(store, reproduce=not intact_only)
    # A day or an id asks about one snapshot, and the context is no part of it.
    context = None if day or snapshot is not None else verify_context(store, reproduce=not intact_only)
    try:
        if context is None or _has_days(store):
            if every:
                _verify_all(store, verifier, context)
            else:
                _verify_one(store, verifier, day, snapshot)
    finally:
        if context and context.problems:
            output.note("\n  ".join(["Error: The context does not verify.", *context.problems]))
    if context and context.problems:
        raise typer.Exit(1)
    if context:
        how = "and it was reproduced from its raw pulls" if context.reproduced else "but it was not reproduced"
        print(f"The context of {context.published_at:%Y-%m-%d}: {context.files_checked} files are intact, {how}.")


def _has_days(store: "Backend") -> bool:
    from compute_assets.store import connection, manifests

    return bool(manifests.history(store) or store.list("tables") or connection.held_by_marts(store).days)


def _verify_one(store: "Backend", verifier: "Verifier", day: date | None, snapshot_id: str | None) -> None:
    from compute_assets.marts import snapshots
    from compute_assets.pipeline.verify import find_by_day
    from compute_assets.store import connection, manifests

    verdict = verifier.verify(find_by_day(store, day) if snapshot_id is None else snapshots.find(store, snapshot_id))
    gone = manifests.missing(store, connection.held_by_marts(store).days)
    errors = [str(error) for error in manifests.missing_errors(store, gone)]
    if verdict.problems:
        raise ComputeAssetsError("\n".join([_describe(verdict), *errors]))
    # A loss on another day does not fail a snapshot that was asked for by its id or day.
    if errors and snapshot_id is None and (day is None or day in map(manifests.day_of, gone)):
        raise StoreError("\n".join([*errors, _describe(verdict)]))
    print(_describe(verdict), flush=True)
    for error in errors:
        output.note(f"Warning: {error}")


def _verify_all(store: "Backend", verifier: "Verifier", context: "ContextVerdict | None") -> None:
    from compute_assets.marts import snapshots
    from compute_assets.store import manifests

    listed = snapshots.listing(store)
    with typer.progressbar(listed.snapshots, file=sys.stderr, hidden=not sys.stderr.isatty()) as progress:
        verdicts = [verifier.verify(snapshot) for snapshot in progress]
    total, failed = plural(len(verdicts), "snapshot"), [verdict for verdict in verdicts if verdict.problems]
    errors = [str(error) for error in (*manifests.missing_errors(store), *listed.damaged)]
    if failed or errors:
        faults = [f"{len(failed)} of {total} failed"] if failed else []
        if errors:
            faults.append("a manifest is missing or damaged")
        answer = f"The store does not verify: {', and '.join(faults)}."
        raise ComputeAssetsError("\n".join([answer, *errors, *map(_describe, failed)]))
    reproduced = sum(verdict.reproduced for verdict in verdicts)
    whole = "The snapshots are" if context and context.problems else "The store is"
    print(f"{whole} verified: {total} intact, {reproduced:,} reproduced.")
    print("\n".join(map(_describe, verdicts)), flush=True)
    if listed.replaced:
        output.note(f"An id that only these lost manifests held can no longer be read: {some(listed.replaced)}.")


def _describe(verdict: "Verdict") -> str:
    snapshot, problems = verdict.snapshot, verdict.problems
    name = f"Snapshot {snapshot.snapshot_id} of {snapshot.snapshot_date}" + " (superseded)" * snapshot.superseded
    if problems:
        state = "It is intact" if verdict.intact else "It is not intact"
        state += ", but it was not reproduced" * (verdict.intact and not verdict.reproduced)
        more = [f"And {len(problems) - _PROBLEMS_SHOWN:,} more."] * (len(problems) > _PROBLEMS_SHOWN)
        return "\n  ".join([f"{name} does not verify. {state}.", *problems[:_PROBLEMS_SHOWN], *more])
    files = f"{verdict.files_checked} files are intact"
    if verdict.reproduced:
        return f"{name} is verified: {files}, and it was reproduced from its raw pulls."
    return f"{name}: {files}, but it was not reproduced. {verdict.why_not_reproduced}".strip()
