"""CSV text, and writing the user's files whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from compute_assets.errors import ComputeAssetsError, InputError
from compute_assets.settings import user_path
from compute_assets.text import printable, spreadsheet_safe


def csv_text(rows: pl.DataFrame, *, header: bool = True) -> str:
    """Null is an empty cell and the empty string is `""`. No text can act as a formula or a control code."""
    for column in rows.select(pl.col(pl.String)):
        texts = column.drop_nulls().unique()
        if changed := {text: safe for text in texts if (safe := spreadsheet_safe(printable(text))) != text}:
            rows = rows.with_columns(column.replace(changed))
    return rows.write_csv(include_header=header, datetime_format="%Y-%m-%dT%H:%M:%S%.f")


@contextmanager
def temporary_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder on the same disk as `folder`, from which finished files can be renamed into it."""
    try:
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        if not nearest.is_dir():
            raise InputError(f"Cannot write into {folder}: {nearest} is a file. Choose another place.")
        with tempfile.TemporaryDirectory(prefix=".compute-assets-", dir=nearest) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise ComputeAssetsError(
            f"Cannot write into {folder}: {error.strerror or error}. Fix that, or choose another place."
        ) from error


def report_path(out: Path) -> Path:
    path = user_path(out).resolve()
    if path.is_dir():
        raise InputError(f"{out} is a folder. Name a file, such as {out / 'report.html'}.")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so --out must end in .html, and {out} does not.")
    return path


def write_whole(path: Path, content: bytes) -> None:
    with temporary_folder(path.parent) as scratch:
        (scratch / "file").write_bytes(content)
        path.parent.mkdir(parents=True, exist_ok=True)
        (scratch / "file").replace(path)
