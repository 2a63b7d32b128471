"""Making an import's rows agree with one another, and with the seeds' regions."""

from collections.abc import Iterable, Mapping
from typing import Any

from compute_assets.errors import InputError
from compute_assets.tabular.sheet import Row, Sheet
from compute_assets.vocabulary import UNIDENTIFIED

FIGURES = ("accelerator_count", "vcpus", "memory_gib", "gpu_memory")


def settle_rows(sheet: Sheet, known_countries: Mapping[str, str | None]) -> None:
    """Give each row its region, and each name one spelling. Contradictions are refused."""
    if not sheet.rows:
        raise InputError(f"{sheet.name} has a header and no rows. Add one row for each zone and offering.")
    for column in ("zone", "instance_type", "accelerator"):
        _spell_alike(sheet, column, ())
    _spell_alike(sheet, "region", known_countries)
    for (zone,), rows in grouped(sheet.rows, "zone").items():
        _must_agree(sheet, rows, "country", f"zone {zone}", "A zone lies in one country: correct one of the rows.")
        _must_agree(sheet, rows, "region", f"zone {zone}", "If these are two zones, give each an id of its own.")
        region = agreed(rows, "region") or zone
        for _, row in rows:
            row["region"] = region
    sheet.raise_problems()

    _spell_alike(sheet, "region", known_countries)
    for (region,), rows in grouped(sheet.rows, "region").items():
        fix = "A region lies in one country: correct one of the rows, or leave the region empty."
        _must_agree(sheet, rows, "country", f"region {region}", fix)
        known, given = known_countries.get(region), rows[0].values["country"]
        if known and known != given:
            fix = "Correct the row, or override the region in regions.csv."
            sheet.refuse(rows[0].line, "country", f"The seeds put region {region} in {known}, not {given}. {fix}")
    _check_offerings(sheet)
    for rows in offerings([row for row in sheet.rows if "price_per_hour" in row.values]).values():
        for alike in grouped(rows, "provisioning").values():
            for column in ("price_per_hour", "currency"):
                fix = "Keep one of the rows, or tell them apart in a column named provisioning or instance_type."
                _must_agree(sheet, alike, column, "the same offering", fix)
    sheet.raise_problems()


def _check_offerings(sheet: Sheet) -> None:
    for line, row in sheet.rows:
        chip, count = row["accelerator"], row.get("accelerator_count")
        if count and not chip:
            fix = f"Name the chip, or write {UNIDENTIFIED}."
            sheet.refuse(line, "accelerator", f"No chip is named, but accelerator_count is {count:g}. {fix}")
        if count == 0 and chip:
            fix = "If it is offered, give the count or leave it empty. If not, leave the accelerator empty."
            sheet.refuse(line, "accelerator_count", f"The row has 0 of {chip}. {fix}")
    fix = "Correct one of the rows, or give each an instance_type of its own."
    for (zone, instance_type), rows in grouped(sheet.rows, "zone", "instance_type").items():
        if not instance_type or len(rows) == 1:
            continue
        what = f"{instance_type} in {zone}"
        by_chip = grouped(rows, "accelerator")
        if (None,) in by_chip and len(by_chip) > 1:
            other = next(row.line for row in rows if row.values["accelerator"])
            sheet.refuse(by_chip[None,][0].line, "accelerator", f"Line {other} gives {what} a chip. {fix}")
        for repeats in by_chip.values():
            for column in FIGURES:
                _must_agree(sheet, repeats, column, what, fix)
            retired = [line for line, row in repeats if row.get("availability") == "retired"]
            if 0 < len(retired) < len(repeats):
                sheet.refuse(retired[0], "availability", f"Another row has {what} on offer. {fix}")


def offerings(rows: list[Row]) -> dict[tuple[Any, ...], list[Row]]:
    """The rows about each offering. Without an instance type, the count and the chip's memory tell them apart."""
    named = [row for row in rows if row.values.get("instance_type")]
    unnamed = [row for row in rows if not row.values.get("instance_type")]
    identity = ("zone", "instance_type", "accelerator")
    return grouped(named, *identity) | grouped(unnamed, *identity, "accelerator_count", "gpu_memory")


def grouped(rows: Iterable[Row], *columns: str) -> dict[tuple[Any, ...], list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple([row.values.get(column) or None for column in columns]), []).append(row)
    return groups


def agreed(rows: list[Row], column: str) -> Any:
    """The one value that the rows state, or None."""
    stated = {value for _, row in rows if (value := row.get(column))}
    return stated.pop() if len(stated) == 1 else None


def _must_agree(sheet: Sheet, rows: list[Row], column: str, what: str, fix: str) -> None:
    stated = [(line, row[column]) for line, row in rows if row.get(column)]
    for line, value in stated:
        if value != stated[0][1]:
            here, there = (f"{said:g}" if isinstance(said, float) else said for said in (value, stated[0][1]))
            sheet.refuse(line, column, f"This row has {here} for {what}, but line {stated[0][0]} has {there}. {fix}")
            return


def _spell_alike(sheet: Sheet, column: str, known: Iterable[str]) -> None:
    """Names that differ only by case or spacing are one. The spelling chosen does not depend on the rows' order."""
    sheet.respell(column, [*sorted({name for _, row in sheet.rows if (name := row.get(column))}), *known])
