"""Exporting the marts, with a descriptor. Only an earlier export's own, unchanged files are ever replaced."""

import hashlib
import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import duckdb

from compute_assets.answers.notes import superseded_note
from compute_assets.errors import InputError
from compute_assets.export import datapackage, writers
from compute_assets.export.contents import Contents, history_tables
from compute_assets.files import temporary_folder
from compute_assets.marts.instances import require_instances
from compute_assets.marts.selection import Selection, resolve_days
from compute_assets.schemas.base import conform
from compute_assets.schemas.history import LAST_KNOWN
from compute_assets.settings import user_path
from compute_assets.store.connection import INSTANCES
from compute_assets.text import some

DESCRIPTOR = "datapackage.json"
WORKBOOK = "compute-assets.xlsx"
_NOT_PASSED_ON = (INSTANCES, "instance_prices", "region_energy")
_CSV_NOTE = (
    "Text that a spreadsheet would run as a formula is led by an apostrophe, and control characters are "
    "written as escapes. Read country as text: NA is Namibia and NO is Norway."
)
_ESTIMATES = "The tables of the context are other people's estimates. context_sources has their credits and licences."


@dataclass(frozen=True)
class Exported:
    descriptor: Path
    days: list[date]
    rows: dict[str, int]
    notes: list[str]
    """What the files lack, whether their snapshot is superseded, and whether they hold estimates."""


def export(
    con: duckdb.DuckDBPyConnection,
    form: str,
    out: Path,
    start: date | None,
    end: date | None,
    *,
    instances: bool,
    by_id: bool = False,
) -> Exported:
    """`out` is a folder, or for a workbook also the file's own name."""
    days = resolve_days(con, start, end)
    # An id names one day, which has no history.
    history = {} if by_id else history_tables(con, days[0], days[-1])
    if instances:
        require_instances(con)
    contents = Contents(con, days, history, () if instances else (INSTANCES,))
    cautions = contents.cautions + (superseded_note(con) if by_id else [])
    if form == "xlsx":
        _check_fits(contents.rows)
    folder, workbook, descriptor = _places(form, out)
    files = {name: workbook if form == "xlsx" else f"{name}.{form}" for name in contents.rows}

    notes = [_CSV_NOTE] if form == "csv" else []
    notes += [f"The table {INSTANCES} is left out."] * (not instances)
    package = datapackage.package(con, contents.snapshots, notes + contents.notes + cautions, with_instances=instances)
    package["resources"] = contents.resources(form, files)
    with temporary_folder(folder) as scratch:
        _replaceable(folder, descriptor, set(files.values()))
        made = scratch / "export"
        made.mkdir()
        if form == "xlsx":
            writers.write_workbook(made / workbook, contents.tables(), package, scratch)
        else:
            contents.write(form, made)
        _describe(package, made, descriptor)
        _deliver(made, folder, descriptor, set(files.values()))
    return Exported(folder / descriptor, days, contents.rows, cautions + [_ESTIMATES] * bool(contents.estimates))


def export_for_site(selection: Selection, folder: Path) -> list[str]:
    """Every day as CSV and as Parquet, into an empty folder. Returns the tables."""
    con, days = selection.con, resolve_days(selection.con, None, None)
    known = {name: conform(model, selection.read("zone_tiers")) for name, model in LAST_KNOWN.items()}
    contents = Contents(con, days, known | history_tables(con, days[0], days[-1]), _NOT_PASSED_ON)
    left_out = (
        f"The tables {', '.join(_NOT_PASSED_ON)} are left out: their sources do not clearly allow passing them on."
    )
    notes = [f"In the CSV files: {_CSV_NOTE}", left_out, *contents.notes, *contents.cautions]
    package = datapackage.package(con, contents.snapshots, notes, with_instances=False)
    package["resources"] = []
    for form, suffix in (("csv", ""), ("parquet", "_parquet")):
        contents.write(form, folder)
        found = contents.resources(form, {name: f"{name}.{form}" for name in contents.rows})
        package["resources"] += [resource | {"name": resource["name"] + suffix} for resource in found]
    _describe(package, folder, DESCRIPTOR)
    return list(contents.rows)


def _describe(package: datapackage.Descriptor, folder: Path, descriptor: str) -> None:
    package["sha256"] = {each["path"]: _sha256(folder / each["path"]) for each in package["resources"]}
    (folder / descriptor).write_text(json.dumps(package, indent=2) + "\n", encoding="utf-8")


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
        usual, own = path.parent / DESCRIPTOR, path.with_suffix(f".{DESCRIPTOR}")
        taken = own.exists() or (usual.exists() and path.name not in _earlier_files(usual))
        return path.parent, path.name, (own if taken else usual).name
    if suffix in (".csv", ".parquet", ".xlsx"):
        raise InputError(
            f"With --format {form}, --out names a folder, such as {out.with_suffix('')}, and {out} looks like a file."
        )
    return path, WORKBOOK, DESCRIPTOR


def _earlier_files(descriptor: Path) -> dict[str, str]:
    """The files of the export that a descriptor describes, with their hashes. Empty if it is not one of ours."""
    try:
        package = json.loads(descriptor.read_bytes())
        hashes = dict(package["sha256"]) if package["name"] == datapackage.NAME else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    return {name: digest for name, digest in hashes.items() if Path(name).name == name}


def _replaceable(folder: Path, descriptor: str, files: set[str]) -> set[str]:
    """What is left unchanged of an earlier export. Anything else that stands in the way is an error."""
    earlier = _earlier_files(folder / descriptor)
    ours = {name for name, digest in earlier.items() if (folder / name).is_file() and _sha256(folder / name) == digest}
    wanted = files if earlier else {*files, descriptor}
    if others := sorted(name for name in wanted - ours if (folder / name).exists()):
        raise InputError(
            f"{folder} already has {some(others)}, which no export wrote or which changed since. "
            "Nothing was written. Move what is in the way, or choose another --out."
        )
    return ours


def _deliver(made: Path, folder: Path, descriptor: str, files: set[str]) -> None:
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        made.rename(folder)
        return
    # The descriptor goes first and comes last, so that it never describes files that are not there.
    for name in [descriptor, *_replaceable(folder, descriptor, files)]:
        (folder / name).unlink(missing_ok=True)
    for name in [*files, descriptor]:
        (made / name).rename(folder / name)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
