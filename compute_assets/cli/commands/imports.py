"""`import`: a provider from a spreadsheet."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from compute_assets.cli import output
from compute_assets.cli.options import day_option
from compute_assets.cli.summary import report_run
from compute_assets.errors import InputError
from compute_assets.settings import Settings
from compute_assets.text import plural, some
from compute_assets.vocabulary import TIERS, UNIDENTIFIED

if TYPE_CHECKING:
    from compute_assets.pipeline.day import Tables
    from compute_assets.tabular.choices import Choices
    from compute_assets.tabular.sheet import Sheet

commands = typer.Typer()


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
        list[str] | None, typer.Option(metavar="HEADER", help="A column to leave out, even if it names chips.")
    ] = None,
) -> None:
    """Add a provider from a spreadsheet, and republish the day."""
    if file is None and not remove:
        raise InputError("Name the file to import, or give --remove to withdraw an import.")
    from compute_assets.pipeline import imports
    from compute_assets.pipeline.pull import Observations, record
    from compute_assets.reference.names import provider_id
    from compute_assets.reference.seeds import Seeds, load_seeds
    from compute_assets.store import blobs, manifests, pulls
    from compute_assets.store.core import open_store
    from compute_assets.tabular.choices import Choices

    # All that can be refused is refused before the store is opened for writing.
    settings, name = Settings.load(), provider_id(provider)
    store, current_seeds = open_store(settings), load_seeds(settings.seeds)
    day = imports.target_day(store, day)
    blob = imports.published_seeds(store, day)
    seeds = Seeds.from_bytes(blobs.get(store, blob)) if blob else current_seeds
    fetched, withdrawal = None, None
    if file and not remove:
        if not new and name not in current_seeds["providers"]["provider"]:
            imports.refuse_slip(store, seeds, name)
        choices = Choices(encoding, sheet, _headers(column or []), tuple(ignore_column or ()))
        fetched, read = imports.read(store, seeds, file, name, day, home_country, choices)
        _show_reading(read, choices)
        _show_tiers(imports.preview(store, seeds, name, day, fetched))
    else:
        withdrawal = imports.withdrawal(store, name, day)
    if dry_run:
        output.note(f"Nothing was stored. Run it without --dry-run to publish {day}.")
        return

    from compute_assets.launch.launcher import Launcher

    with Launcher(settings) as launcher:
        if fetched:
            pull = record(Observations(store), name, day, "file", fetched)
            output.note(f"Imported {plural(pull.zones_observed, 'zone')} of {name}. Republishing {day} ...")
            if (current := pulls.current(store, day)[name]).key != pull.key:
                output.note(f"Warning: {name} was observed on {day} ({current.source}), which outranks a file.")
        elif withdrawal:
            pulls.save(store, withdrawal)
            output.note(f"Withdrew {name} from {day} on. Republishing {day} ...")
        published = launcher.republish(day, imported=name)
    if published:
        report_run(store, day, published.warnings, reasons=False)
    else:
        output.note(f"Nothing else was observed on {day}, so the day is no longer published.")
    if published and seeds.hash != current_seeds.hash:
        rebuild = f"compute-assets rebuild --from {day} --to {day}"
        output.note(f"{day} keeps the seeds that it was published with. `{rebuild}` applies the current ones.")
    if any(0 < (other - day).days <= pulls.IMPORT_LIFETIME.days for other in manifests.current_keys(store)):
        output.note(f"Later days are unchanged. `compute-assets rebuild --from {day}` brings them into line.")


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


def _show_reading(sheet: "Sheet", choices: "Choices") -> None:
    from compute_assets.sources.imports.columns import likely_columns
    from compute_assets.sources.imports.prices import price_columns
    from compute_assets.tabular.words import fold

    header, grid = sheet.header, sheet.header.grid
    encoding = grid.encoding
    form = f"sheet {grid.sheet!r}" if grid.sheet else f"{encoding} text"
    titles = {name: sheet.title(places[0]) for name, places in header.places.items()}
    used = (name if title.lower() == name else f'{name} ("{title}")' for name, title in titles.items())
    output.note(
        f"Read {plural(len(sheet.rows), 'distinct row')} from {sheet.name}: {form}, header on line {header.line}.",
        f"Columns used: {', '.join(used)}",
        f"Columns ignored: {', '.join(header.others) or 'none'}",
    )
    for title, column in likely_columns(header).items():
        if fold(title) not in map(fold, choices.ignored):
            effect = ", so every row counts as on offer" if column == "availability" else ""
            output.note(
                f'Warning: {title} is not read{effect}. If it is the {column}, give --column {column}="{title}".'
            )
    if price_columns(header) == ["price_per_hour"]:
        output.note("Warning: the prices are not read, since the table has no column named currency. Add one.")
    if sheet.other_sheets:
        output.note(f"Sheets ignored: {', '.join(str(other.sheet) for other in sheet.other_sheets)}")
    if (name := sheet.guessed_name()) and choices.encoding:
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
