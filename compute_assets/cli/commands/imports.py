"""`import`: a provider from a spreadsheet."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from compute_assets.cli import output
from compute_assets.cli.options import day_option
from compute_assets.cli.summary import report_run
from compute_assets.errors import ComputeAssetsError, InputError
from compute_assets.settings import Settings
from compute_assets.tabular.choices import Choices, Doubt
from compute_assets.text import plural, some
from compute_assets.vocabulary import TIERS, UNIDENTIFIED

if TYPE_CHECKING:
    from compute_assets.launch.launcher import Launcher
    from compute_assets.pipeline.day import Tables
    from compute_assets.tabular.sheet import Sheet

commands = typer.Typer()

_DOUBTS = ", ".join(get_args(Doubt))


@commands.command("import")
def import_table(
    provider: Annotated[str, typer.Option(metavar="NAME", help="The provider that the file describes.")],
    file: Annotated[Path | None, typer.Argument(help="CSV, TSV or xlsx: a row per zone and offering.")] = None,
    day: Annotated[date | None, day_option("--date", "A published day. Default: the latest.")] = None,
    home_country: Annotated[str | None, typer.Option(metavar="COUNTRY", help="Where the provider is based.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Withdraw the import from that day on.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what is read, and store nothing.")] = False,
    new: Annotated[bool, typer.Option("--new", help="The provider is new, though its name is near another.")] = False,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of a text file, such as cp1250.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The one sheet of a workbook to read.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=HEADER", help='The header of a column, as in zone="Site".')
    ] = None,
    ignore_column: Annotated[
        list[str] | None, typer.Option(metavar="HEADER", help="A column to leave out, whatever it holds.")
    ] = None,
    skip: Annotated[list[str] | None, typer.Option(metavar="ROWS", help=f"Rows to leave out: {_DOUBTS}.")] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="ROWS", help="Such rows to count all the same.")] = None,
    currency: Annotated[str | None, typer.Option(metavar="CODE", help="Of the prices that state none.")] = None,
    fallback: Annotated[
        bool, typer.Option("--fallback", help="Keep the file for days on which the provider is not observed.")
    ] = False,
) -> None:
    """Add a provider from a spreadsheet, and republish its days."""
    choices = Choices(
        encoding, sheet, _headers(column or []), tuple(ignore_column or ()), _doubts(keep), _doubts(skip), currency
    )
    if both := set(choices.keep) & set(choices.skip):
        raise InputError(f"Both --keep and --skip name {min(both)}. Give one of them.")
    if file is None and not remove:
        raise InputError("Name the file to import, or give --remove to withdraw an import.")
    if remove and (file or home_country or new or fallback or choices != Choices()):
        raise InputError(
            "--remove takes no file, and only --provider, --date and --dry-run. To correct an import, leave it out."
        )
    from compute_assets.pipeline import imports
    from compute_assets.pipeline.pull import Observations, record
    from compute_assets.reference.names import provider_id
    from compute_assets.reference.seeds import Seeds, load_seeds
    from compute_assets.store import blobs, pulls
    from compute_assets.store.core import open_store

    # All that can be refused is refused before the store is opened for writing.
    settings, name = Settings.load(), provider_id(provider)
    store, current_seeds = open_store(settings), load_seeds(settings.seeds)
    first = imports.target_day(store, day)
    blob = imports.published_seeds(store, first)
    seeds = Seeds.from_bytes(blobs.get(store, blob)) if blob else current_seeds
    fetched, withdrawals, regions = None, [], []
    if file:
        if not new and name not in current_seeds["providers"]["provider"]:
            imports.refuse_slip(store, seeds, name)
        fetched, read = imports.read(store, seeds, file, name, first, home_country, choices)
        _show_reading(read)
        _show_tiers(imports.preview(store, seeds, name, first, fetched))
        if not fallback and (source := imports.observed_by(store, name, first)):
            raise InputError(
                f"{name} was observed on {first} ({source}), which outranks a file, so the file would change nothing. "
                f"Give --fallback to keep it for the days on which {name} is not observed."
            )
        regions, later = [row["region"] for _, row in read.rows], imports.days_reached(store, name, first)
    else:
        withdrawals, later = imports.withdrawals(store, name, first), imports.days_with_import(store, name, first)
    if left := imports.left_behind(store, name, first, regions):
        _settle_left_behind(name, first, *left, is_dated=day is not None)
    days = sorted({first, *later})
    imports.refuse_recount(store, days)
    if dry_run:
        output.note(f"Nothing was stored. Run it without --dry-run to publish {some(days)}.")
        return

    from compute_assets.launch.launcher import Launcher

    with Launcher(settings) as launcher:
        if fetched:
            pull = record(Observations(store), name, first, "file", fetched)
            output.note(f"Imported {plural(pull.zones_observed, 'zone')} of {name}.")
        else:
            for withdrawal in withdrawals:
                pulls.save(store, withdrawal)
            output.note(f"Withdrew {name} from {first} on.")
        _republish(launcher, name, days)
    if seeds.hash != current_seeds.hash:
        rebuild = f"compute-assets rebuild --from {first} --to {days[-1]}"
        output.note(f"A day keeps the seeds that it was published with. `{rebuild}` applies the current ones.")


def _settle_left_behind(provider: str, day: date, imported_on: date, regions: list[str], *, is_dated: bool) -> None:
    stays = (
        f"The import of {imported_on} has {provider} in {some(regions)}, which answers would still show as last known."
    )
    undo = f"If that import was wrong, give --date {imported_on}."
    if not is_dated:
        raise InputError(f"{stays} {undo} If it was right at the time, give --date {day}.")
    output.note(f"{stays} {undo}")


def _republish(launcher: "Launcher", provider: str, days: list[date]) -> None:
    """Each day keeps its other providers and its seeds. Only the last one is reported in full."""
    for day in days:
        output.note(f"Republishing {day} ...")
        try:
            published = launcher.republish(day, imported=provider)
        except (ComputeAssetsError, KeyboardInterrupt):
            output.note(f"Not republished: {some(days[days.index(day) :])}. Run this again, or `rebuild` them.")
            raise
        if published is None:
            output.note(f"Nothing else was observed on {day}, so the day is no longer published.")
        elif day == days[-1]:
            report_run(launcher.store, day, published.warnings, reasons=False)


def _doubts(given: list[str] | None) -> tuple[Doubt, ...]:
    known: dict[str, Doubt] = {doubt: doubt for doubt in get_args(Doubt)}
    words = [word.strip().lower() for each in given or () for word in each.split(",")]
    for word in words:
        if word not in known:
            raise InputError(f"{word!r} is no kind of row. --skip and --keep take {_DOUBTS}.")
    return tuple(known[word] for word in words)


def _headers(pairs: list[str]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for pair in pairs:
        name, _, header = (part.strip() for part in pair.partition("="))
        if not name or not header:
            raise InputError(f'--column {pair} is not a column and its header. Write it as --column zone="Site".')
        if name.lower() in headers or header in headers.values():
            raise InputError(f"--column {pair} repeats a column or a header. Give each once.")
        headers[name.lower()] = header
    return headers


def _show_reading(sheet: "Sheet") -> None:
    header, grid = sheet.header, sheet.header.grid
    encoding = grid.encoding
    form = f"sheet {grid.sheet!r}" if grid.sheet else f"{encoding} text"
    titles = {name: header.title(places[0]) for name, places in header.places.items()}
    used = (name if title.lower() == name else f'{name} ("{title}")' for name, title in titles.items())
    output.note(
        f"Read {plural(len(sheet.rows), 'distinct row')} from {sheet.name}: {form}, header on line {header.line}.",
        f"Columns used: {', '.join(used)}",
        f"Columns ignored: {', '.join(header.others) or 'none'}",
    )
    for doubt, lines in sheet.skipped.items():
        output.note(f"Lines left out ({doubt}): {some(lines)}")
    if priced := [row for _, row in sheet.rows if "price_per_hour" in row]:
        kinds = sorted({f"{row['provisioning']} in {row['currency']}" for row in priced})
        unused = sum(not row["accelerator"] or row.get("availability") == "retired" for row in priced)
        rest = f" Only chips on offer are priced, which leaves out {unused}." if unused else ""
        output.note(f"Prices: {len(priced)}, {some(kinds)}.{rest}")
    if sheet.other_sheets:
        output.note(f"Sheets ignored: {', '.join(str(other.sheet) for other in sheet.other_sheets)}")
    if (name := sheet.guessed_name()) and sheet.choices.encoding:
        output.note(f"In {encoding}, a name reads {name!r}.")
    elif name:
        fix = "If that is wrong, give --encoding, such as cp1250, big5 or shift_jis."
        output.note(f"Warning: the file is not UTF-8. In {encoding}, a name reads {name!r}. {fix}")


def _show_tiers(tables: "Tables") -> None:
    import polars as pl

    zones = tables["zone_tiers"].sort("zone_id")
    by_tier = {tier: zones.filter(tier=tier)["zone_id"] for tier in TIERS}
    rows = [(tier, len(ids), some(ids, 5)) for tier, ids in by_tier.items() if len(ids)]
    output.print_table(pl.DataFrame(rows, ["tier", "zones", "zone_ids"], orient="row"))
    if uncounted := tables["zones"].filter(counted=False).select("zone_id", "excluded_because").rows():
        output.note(f"Not counted: {some(f'{zone} ({why})' for zone, why in uncounted)}")
    unknown = tables["zone_instances"].filter(accelerator_model=UNIDENTIFIED)["accelerator_raw"].drop_nulls()
    if len(unknown):
        output.note(f"Warning: the seeds lack these chips, so they have no tier: {some(sorted(set(unknown)))}")
