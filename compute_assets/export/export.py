"""Exporting the marts, with a descriptor."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from compute_assets.answers.notes import seeds_note, superseded_note
from compute_assets.errors import InputError
from compute_assets.export import datapackage, tables, writers
from compute_assets.export.public import PRICES, has_open_prices
from compute_assets.files import listed_in, write_folder
from compute_assets.marts.days import resolve_days
from compute_assets.marts.instances import require_instances
from compute_assets.marts.selection import Selection
from compute_assets.settings import user_path
from compute_assets.store.connection import INSTANCES
from compute_assets.text import some

WORKBOOK = "compute-assets.xlsx"
_ESTIMATES = "The tables of the context are other people's estimates. context_sources has their credits and licences."


@dataclass(frozen=True)
class Exported:
    descriptor: Path
    id: str
    days: list[date]
    rows: dict[str, int]
    notes: list[str]
    """What the files lack, whether their snapshot is superseded, and whether they hold estimates."""


def export(
    selection: Selection,
    form: str,
    out: Path,
    start: date | None,
    end: date | None,
    *,
    instances: bool,
    prices: bool,
    force: bool,
) -> Exported:
    """`out` is a folder, or for a workbook also the file's own name."""
    days = resolve_days(selection.con, start, end)
    if end and end < selection.day:
        selection = replace(selection, day=days[-1])
    if instances:
        require_instances(selection.con, days)
    without = {} if instances else {INSTANCES: f"{INSTANCES} is left out. --instances adds it."}
    if not ((prices and not selection.lacks_prices) or has_open_prices(selection, days[0])):
        without[PRICES] = f"{PRICES} and prices_as_of are left out, as some have no open licence. --prices adds them."
    estimates = tables.estimates(selection, without)
    chosen = [
        *tables.marts(selection, days, without),
        *(tables.of_the_day(selection, without) if selection.last_known else ()),
        *tables.history(selection, days[0]),
        *tables.panel(selection, start),
        *estimates,
    ]
    rows = {table.name: table.rows for table in chosen}
    if form == "xlsx":
        _check_fits(rows)
    folder, workbook, descriptor = _places(form, out)
    files = {table.name: workbook if form == "xlsx" else f"{table.stem}.{form}" for table in chosen}

    cautions = [
        *without.values(),
        *tables.not_computed(selection, days),
        *superseded_note(selection),
        *seeds_note(selection),
    ]
    notes = [datapackage.CSV_NOTE] if form == "csv" else []
    package = datapackage.package(selection, days, chosen, notes + cautions)
    package["resources"] = [datapackage.resource(table, form, files[table.name]) for table in chosen]

    def build(made: Path) -> None:
        if form == "xlsx":
            writers.write_workbook(made / workbook, chosen, package, made.parent)
        else:
            writers.write_files(made, chosen, form)
        datapackage.write(made / descriptor, package)

    write_folder(folder, descriptor, build, known=files.values(), force=force)
    return Exported(
        folder / descriptor, selection.full_id, days, rows, [*cautions, _ESTIMATES] if estimates else cautions
    )


def _check_fits(rows: dict[str, int]) -> None:
    if large := [f"{name} has {count:,}" for name, count in rows.items() if count > writers.SHEET_ROWS]:
        raise InputError(
            f"A sheet holds {writers.SHEET_ROWS:,} rows, and {some(large)}. "
            "Choose fewer days with --from and --to, or use --format csv or parquet."
        )


def _places(form: str, out: Path) -> tuple[Path, str, str]:
    """The folder, and the names in it of the workbook and the descriptor."""
    path = user_path(out).resolve()
    suffix = "" if path.is_dir() else path.suffix.lower()
    if form == "xlsx" and suffix == ".xlsx":
        # Several workbooks can share a folder, and only the first can have the usual name for its descriptor.
        usual, own = path.parent / datapackage.FILE, path.with_suffix(f".{datapackage.FILE}")
        taken = own.exists() or (usual.exists() and path.name not in listed_in(usual))
        return path.parent, path.name, (own if taken else usual).name
    if suffix in (".csv", ".parquet", ".xlsx"):
        raise InputError(
            f"With --format {form}, --out names a folder, such as {out.with_suffix('')}, and {out} looks like a file."
        )
    return path, WORKBOOK, datapackage.FILE
