"""Writing tables as CSV, Parquet or a workbook, a batch at a time."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from compute_assets.errors import InputError
from compute_assets.export.datapackage import Descriptor
from compute_assets.export.tables import Batches, Table
from compute_assets.files import csv_text

SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_WIDEST_COLUMN = 48


def write_files(folder: Path, tables: list[Table], form: str, metadata: dict[str, str] | None = None) -> None:
    """Only Parquet has room for `metadata`."""
    for table in tables:
        path = folder / f"{table.stem}.{form}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if form == "csv":
            write_csv(path, table.batches())
        else:
            write_parquet(path, table.batches(), metadata)


def write_csv(path: Path, batches: Batches) -> None:
    with path.open("wb") as file:
        file.writelines(csv_text(batch, header=not index).encode() for index, batch in enumerate(batches))


def write_parquet(path: Path, batches: Batches, metadata: dict[str, str] | None) -> None:
    from pyarrow.parquet import ParquetWriter  # type: ignore[import-untyped]

    first = next(batches).to_arrow()
    with ParquetWriter(path, first.schema.with_metadata(metadata or {}), compression="zstd") as writer:
        writer.write_table(first)
        for batch in batches:
            writer.write_table(batch.to_arrow())


def write_workbook(path: Path, tables: list[Table], package: Descriptor, scratch: Path) -> None:
    """A sheet for each table, and two that let the workbook stand alone. Text is always stored as text."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
    book.set_properties({"title": package["title"]})
    heading = book.add_format({"bold": True, "bottom": 1})
    _write_about(book, package, heading)
    for table in tables:
        _write_sheet(book, table.name, table.batches(), heading)
    described = [
        {"table": resource["name"], "column": field["name"], "type": field["type"], "description": field["description"]}
        for resource in package["resources"]
        for field in resource["schema"]["fields"]
    ]
    _write_sheet(book, "columns", [pl.DataFrame(described)], heading)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _write_about(book: Any, package: Descriptor, heading: Any) -> None:
    sheet, wrapped = book.add_worksheet("about"), book.add_format({"text_wrap": True, "valign": "top"})
    sheet.set_column(0, 0, 130)
    parts: dict[str, Sequence[str]] = {
        package["title"]: package["description"].split("\n\n"),
        "How to cite": [package["citation"]],
        "Sources": ["; ".join(source.values()) for source in package["sources"]],
        "Sheets": [f"{resource['name']}: {resource['description']}" for resource in package["resources"]],
    }
    row = 0
    for title, lines in parts.items():
        for text, style in [(title, heading), *((line, wrapped) for line in lines)]:
            sheet.write_string(row, 0, text, style)
            row += 1
        row += 1


def _write_sheet(book: Any, name: str, batches: Iterable[pl.DataFrame], heading: Any) -> None:
    sheet, row = book.add_worksheet(name), 0
    day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
    by_type = {
        pl.String: (sheet.write_string, None),
        pl.Boolean: (sheet.write_boolean, None),
        pl.Date: (sheet.write_datetime, day),
        pl.Datetime: (sheet.write_datetime, moment),
    }
    for batch in batches:
        for column in batch.select(pl.col(pl.String)):
            if (column.str.len_chars() > _CELL_CHARACTERS).any():
                raise InputError(f"A text in {name}.{column.name} is too long for a cell. Use --format csv or parquet.")
        if not row:
            for index, column in enumerate(batch):
                longest = max(map(len, column.head(1000).cast(pl.String).drop_nulls()), default=0)
                sheet.set_column(index, index, min(max(len(column.name) + 2, longest), _WIDEST_COLUMN) + 2)
                sheet.write_string(0, index, column.name, heading)
        writers = [by_type.get(dtype.base_type(), (sheet.write_number, None)) for dtype in batch.dtypes]
        for values in batch.iter_rows():
            row += 1
            for index, (value, (write, style)) in enumerate(zip(values, writers, strict=True)):
                if value is not None:
                    write(row, index, value, style)
        sheet.autofilter(0, 0, row, batch.width - 1)
    sheet.freeze_panes(1, 0)
