"""`verify`."""

import sys
from datetime import date
from typing import Annotated

import typer

from compute_assets.cli import output
from compute_assets.cli.options import day_option
from compute_assets.errors import ComputeAssetsError, InputError, StoreError
from compute_assets.marts import snapshots
from compute_assets.marts.connection import has_only_marts
from compute_assets.marts.editions import Cited
from compute_assets.marts.snapshots import Snapshot
from compute_assets.pipeline.context import verify as verify_context
from compute_assets.pipeline.verify import Verdict, Verifier, current_edition, find_by_day
from compute_assets.settings import Settings
from compute_assets.store import manifests
from compute_assets.store.backend import Backend
from compute_assets.store.connection import held_by_marts
from compute_assets.store.core import MARTS, DamagedFileError, open_store
from compute_assets.text import plural, some

commands = typer.Typer()

_NOT_TRIED = "Nothing was recomputed."
_PROBLEMS_SHOWN = 10


@commands.command()
def verify(
    day: Annotated[date | None, day_option("--date", "The snapshot to check. Default: the latest.")] = None,
    snapshot: Annotated[str | None, typer.Option(metavar="ID", help="An id of either kind, superseded or not.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every id, superseded ones too.")] = False,
    intact_only: Annotated[bool, typer.Option("--intact-only", help="Check the files, and recompute nothing.")] = False,
) -> None:
    """Check that a snapshot is intact, and reproduce it from raw."""
    if day and snapshot is not None:
        raise InputError("Give --date or --snapshot, not both.")
    if every and (day or snapshot is not None):
        raise InputError("--all checks every snapshot. Drop --date and --snapshot.")
    store = open_store(Settings.load())
    if (snapshot is None or snapshot.strip()) and has_only_marts(store):
        raise StoreError(
            f"{store.location} has only {MARTS}. Its manifests, tables and raw files are missing, and `verify` needs "
            "them. Use the whole store."
        )
    verifier, context = Verifier(store, reproduce=not intact_only), None
    named = None if snapshot is None else snapshots.find(store, snapshot)
    # The context is no part of a day's own id.
    if not (named or day):
        context = verify_context(store, reproduce=not intact_only)
    elif isinstance(named, Cited) and named.edition.context:
        context = verify_context(store, reproduce=not intact_only, key=named.edition.context)
    try:
        if isinstance(named, Cited):
            _verify_last_known(verifier, named, has_failed=bool(context and context.problems))
        elif context is None or manifests.history(store) or store.list("tables") or held_by_marts(store).days:
            if every:
                _verify_all(store, verifier, "The snapshots are" if context and context.problems else "The store is")
            else:
                _verify_one(store, verifier, day, named)
    finally:
        if context and context.problems:
            output.note("\n  ".join(["Error: The context does not verify.", *context.problems]))
    if context and context.problems:
        raise typer.Exit(1)
    if context:
        otherwise = f". {_NOT_TRIED}" if intact_only else ", but it was not reproduced."
        how = ", and it was reproduced from its raw pulls." if context.reproduced else otherwise
        print(f"The context of {context.published_at:%Y-%m-%d}: {context.files_checked} files are intact{how}")


def _verify_one(store: Backend, verifier: Verifier, day: date | None, named: Snapshot | None) -> None:
    verdict = verifier.verify(named or find_by_day(store, day))
    gone = manifests.missing(store, held_by_marts(store).days)
    errors = [str(error) for error in manifests.missing_errors(store, gone)]
    if verdict.problems:
        raise ComputeAssetsError("\n".join([_describe(verdict), *errors]))
    if not (named or day):
        errors += current_edition(store)[1]
    # A loss on another day does not fail a snapshot that was asked for by its id or day.
    if errors and named is None and (day is None or day in map(manifests.day_of, gone)):
        raise StoreError("\n".join([*errors, _describe(verdict)]))
    print(_describe(verdict), flush=True)
    for error in errors:
        output.note(f"Warning: {error}")


def _verify_last_known(verifier: Verifier, cited: Cited, *, has_failed: bool) -> None:
    name, verdicts = (
        f"The last-known id {cited.id} of {cited.day}",
        _each(verifier, verifier.snapshots_of(cited.edition)),
    )
    problems = [*verifier.check_edition(cited.edition), *(_describe(each) for each in verdicts if each.problems)]
    if problems or has_failed:
        raise ComputeAssetsError("\n".join([f"{name} does not verify.", *problems]))
    print(f"{name} is verified: {_tally(verdicts)}.", flush=True)


def _verify_all(store: Backend, verifier: Verifier, whole: str) -> None:
    listed = snapshots.listing(store)
    verdicts = _each(verifier, listed.snapshots)
    failed = [verdict for verdict in verdicts if verdict.problems]
    errors = [str(error) for error in (*manifests.missing_errors(store), *listed.damaged)]
    faults = [f"{len(failed)} of {plural(len(verdicts), 'snapshot')} failed"] if failed else []
    if errors:
        faults.append("a manifest is missing or damaged")
    elif not failed:
        try:
            errors = verifier.check_editions(but=listed.replaced) + current_edition(store)[1]
        except DamagedFileError as error:
            errors = [str(error)]
        if errors:
            faults.append("a last-known id cannot be read")
    if faults:
        answer = f"The store does not verify: {', and '.join(faults)}."
        raise ComputeAssetsError("\n".join([answer, *errors, *map(_describe, failed)]))
    print(f"{whole} verified: {_tally(verdicts)}.")
    print(*map(_describe, verdicts), sep="\n", flush=True)
    if listed.replaced:
        output.note(f"An id that needs one of these lost manifests can no longer be read: {some(listed.replaced)}.")


def _each(verifier: Verifier, listed: list[Snapshot]) -> list[Verdict]:
    with typer.progressbar(listed, file=sys.stderr, hidden=not sys.stderr.isatty()) as progress:
        return [verifier.verify(snapshot) for snapshot in progress]


def _tally(verdicts: list[Verdict]) -> str:
    return f"{plural(len(verdicts), 'snapshot')} intact, {sum(each.reproduced for each in verdicts):,} reproduced"


def _describe(verdict: Verdict) -> str:
    snapshot, problems = verdict.snapshot, verdict.problems
    name = f"Snapshot {snapshot.snapshot_id} of {snapshot.snapshot_date}"
    if snapshot.superseded:
        name += " (superseded)"
    if problems:
        state = "It is intact" if verdict.intact else "It is not intact"
        if verdict.intact and not verdict.reproduced:
            state += ", but it was not reproduced"
        more = [f"And {len(problems) - _PROBLEMS_SHOWN:,} more."] if len(problems) > _PROBLEMS_SHOWN else []
        return "\n  ".join([f"{name} does not verify. {state}.", *problems[:_PROBLEMS_SHOWN], *more])
    files = f"{verdict.files_checked} files are intact"
    if verdict.reproduced:
        return f"{name} is verified: {files}, and it was reproduced from its raw pulls."
    if verdict.why_not_reproduced:
        return f"{name}: {files}, but it was not reproduced. {verdict.why_not_reproduced}"
    return f"{name}: {files}. {_NOT_TRIED}"
