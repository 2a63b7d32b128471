"""What a seed's rows must satisfy: their model's checks, and their references to other seeds."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
from pandera.errors import SchemaErrors

from compute_assets.reference.chip_typos import resembles_chip
from compute_assets.reference.seed_files import ANY_PROVIDER
from compute_assets.schemas.base import columns
from compute_assets.schemas.seeds import SEEDS
from compute_assets.tabular.sheet import Sheet
from compute_assets.tabular.words import fold, is_typo, unspaced
from compute_assets.text import did_you_mean
from compute_assets.vocabulary import UNIDENTIFIED

Record = dict[str, Any]
Records = Mapping[str, list[Record]]

_LIST_MARK = re.compile(r"[,;/|&+]| and | or ")


def faults(name: str, frame: pl.DataFrame, seeds: Records) -> Iterator[tuple[int, str, str]]:
    """The row, the column and the cause of each fault in a seed's frame. `seeds` has the rows that it may refer to."""
    meanings = {column.name: column.description for column in columns(SEEDS[name])}
    try:
        SEEDS[name].validate(frame, lazy=True)
    except SchemaErrors as errors:
        cases = errors.failure_cases.select("index", "column", "check", "failure_case")
        for index, column, check, value in cases.rows():
            meaning = meanings.get(column, "")
            yield index or 0, column, f"{value} is not allowed: it fails the check {check}. {meaning}".strip()
    listed = [row["accelerator_model"] for row in seeds["tiers"]]
    countries = {row["country"] for row in seeds["countries"]}
    country_columns = [column.name for column in columns(SEEDS[name]) if column.holds_country and name != "countries"]
    for index, row in enumerate(frame.to_dicts()):
        if row.get("opened_on") and row.get("closed_on") and row["closed_on"] < row["opened_on"]:
            yield index, "closed_on", f"{row['closed_on']} is before opened_on, {row['opened_on']}. Correct one."
        if (chip := row.get("compared_with")) and chip not in listed:
            hint = did_you_mean(chip, [known for known in listed if resembles_chip(chip, known)] or listed)
            yield index, "compared_with", f"{chip!r} is not in tiers.csv.{hint} Compare with a chip that is."
        for column in country_columns:
            if row[column] and row[column] not in countries:
                yield index, column, f"{row[column]} is not in countries.csv. Add it there."


def override_fault(name: str, row: Record, is_new: bool, seeds: Records) -> tuple[str, str] | None:
    """The column and the cause, if an override's row is incomplete or would not do what it says."""
    for column in columns(SEEDS[name]):
        if row[column.name] is None and not column.nullable:
            return column.name, "The cell is empty, and no shipped row gives its value. Fill it in, or remove the row."
    chip = row.get("accelerator_model")
    if name == "extended_tiers" and any(listed["accelerator_model"] == chip for listed in seeds["tiers"]):
        return "accelerator_model", f"{chip} is in tiers.csv, which outranks this seed. Change its tier there."
    return _new_chip_fault(row, seeds) if name == "specifications" and is_new else None


def _new_chip_fault(row: Record, seeds: Records) -> tuple[str, str] | None:
    """A row that was meant to change a known chip would add a second one, and leave the first as it was."""
    chip, variant = row["accelerator_model"], row["accelerator_variant"]
    if_new = "If it is a new one, give its memory_gb too."
    if variants := _variants(chip, seeds):
        fix = f"Name the one to change: {', '.join(known or 'an empty cell' for known in variants)}."
        if not variant:
            return "accelerator_variant", f"{chip} has several variants. {fix}"
        if row["memory_gb"] is None:
            return "accelerator_variant", f"{chip} has no variant {variant!r}. {fix} {if_new}"
        return None
    chips = sorted(set(_values(seeds, "accelerator_model")))
    if chip in chips:
        return None
    for known in chips:
        words = known.split()
        if fold(chip) in (fold(known), *(fold("".join(words[start:])) for start in range(1, len(words)))):
            return "accelerator_model", f"{chip!r} is not known. Did you mean {known}? If not, add its maker's name."
    if row["memory_gb"] is None and (near := [known for known in chips if resembles_chip(chip, known)]):
        return "accelerator_model", f"{chip!r} is not known. Did you mean {' or '.join(near[:3])}? {if_new}"
    return None


def _variants(chip: str | None, seeds: Records) -> list[str]:
    return [row["accelerator_variant"] for row in seeds["specifications"] if row["accelerator_model"] == chip]


def settle_names(name: str, sheet: Sheet, seeds: Records) -> None:
    """Make an override's names those of the seeds in effect, and refuse one that looks mistyped."""
    chips = sorted({UNIDENTIFIED, *_values(seeds, "accelerator_model")})
    sheet.respell("accelerator_model", chips)
    sheet.respell("compared_with", chips)
    sheet.respell("country_group", _values(seeds, "country_group"))
    variants = {
        (row["accelerator_model"], unspaced(row["accelerator_variant"])): row["accelerator_variant"]
        for row in seeds["specifications"]
    }
    providers = [ANY_PROVIDER, *(row["provider"] for row in seeds["providers"])]
    for line, row in sheet.rows:
        chip, provider = row.get("accelerator_model"), row.get("provider")
        if len(row) > 1 and sum(value is not None for value in row.values()) == 1:
            sheet.refuse(line, None, "The row has one cell, like a footnote. Fill in another, or remove the row.")
        if isinstance(variant := row.get("accelerator_variant"), str):
            row["accelerator_variant"] = variants.get((chip, unspaced(variant)), variant)
        elif name == "specifications" and len(only := _variants(chip, seeds)) == 1:
            row["accelerator_variant"] = only[0]
        # A row in specifications or providers is how a user says that a name is new.
        if chip and chip not in chips and name != "specifications":
            near = [known for known in chips if resembles_chip(chip, known)] or _models_spelled(chip, seeds)
            _refuse_near(sheet, line, "accelerator_model", chip, near, "specifications.csv")
            if not near and _is_list_of_chips(chip, chips):
                fix = "Give each a row of its own. If it is one, give it a row in specifications.csv too."
                sheet.refuse(line, "accelerator_model", f"{chip!r} looks like several chips. {fix}")
        if name == "regions" and (fault := _region_fault(row, seeds)):
            sheet.refuse(line, "region", fault)
        if provider and provider not in providers and name != "providers":
            near = [known for known in providers if is_typo(fold(provider), known)]
            _refuse_near(sheet, line, "provider", provider, near, "providers.csv")


def _is_list_of_chips(text: str, chips: list[str]) -> bool:
    """`NVIDIA L4, Acme Z1` is one by its comma, and `NVIDIA L4 T4` by its two known codes."""
    codes = {code for chip in chips if re.fullmatch(r"[a-z]+\d+[a-z]?", code := chip.lower().split()[-1])}
    parts = [part for part in _LIST_MARK.split(text) if part.strip()]
    return len(parts) > 1 or len(codes.intersection(text.lower().split())) > 1


def _region_fault(row: Record, seeds: Records) -> str | None:
    """A new region that is a list of known ones, or one of them with other punctuation, would change nothing."""
    region = row["region"]
    known = {each["region"] for each in seeds["regions"] if each["provider"] == row["provider"]}
    if unspaced(region) in map(unspaced, known):
        return None
    spelled = {fold(each): each for each in known}
    if fold(region) in spelled:
        return f"{region!r} is not known. Did you mean {spelled[fold(region)]}?"
    if any(fold(part) in spelled for part in _LIST_MARK.sub(" ", region).split()):
        return f"{region!r} holds a known region, and more. Give each region a row of its own, with its id alone."
    return None


def _models_spelled(chip: str, seeds: Records) -> list[str]:
    """The models that are known by such a name too: TPU v5e is the method's TPU v5 Lite Pod."""
    names = (row for row in seeds["accelerator_names"] if row["provider"] == ANY_PROVIDER)
    models = {f"{row['accelerator_model'].split()[0]} {row['spelling']}": row["accelerator_model"] for row in names}
    return sorted({model for name, model in models.items() if resembles_chip(chip, name)} - {UNIDENTIFIED})


def _values(seeds: Records, column: str) -> list[str]:
    return [row[column] for rows in seeds.values() for row in rows if column in row]


def _refuse_near(sheet: Sheet, line: int, column: str, name: str, near: list[str], declared_in: str) -> None:
    if near:
        fix = f"Did you mean {' or '.join(near[:3])}? If it is a new one, give it a row in {declared_in} too."
        sheet.refuse(line, column, f"{name!r} is not known. {fix}")
