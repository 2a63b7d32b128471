"""The rule that a cell which names a chip is never ignored, and never read in part."""

import math
import re
import unicodedata
from functools import cache
from typing import Any

from compute_assets.catalogue import Offering
from compute_assets.reference.seeds import Seeds
from compute_assets.sources.imports.columns import ACCELERATOR, says_no_chip
from compute_assets.tabular.sheet import Sheet, Unread
from compute_assets.tabular.words import fold, unspaced
from compute_assets.transforms.chips import Classifier
from compute_assets.vocabulary import UNIDENTIFIED

_WORD = re.compile(r"[a-z0-9]+")
# In a type such as L4-1-24G, even a short code is a chip.
_CHIP_COUNT_MEMORY = re.compile(r"[a-z]\d{1,2}-\d+-\d+gb?", re.IGNORECASE)
_MOST_WORDS = 5
_PLURAL = re.compile(r"(?<=\d)s$")
_GPU_TYPE = re.compile(r"(?<!no.)(?<!non.)(?<![a-z])gpu", re.IGNORECASE)
_STATED_GB = re.compile(r"(?<![\w.])(\d+) ?gi?b\b", re.IGNORECASE)
# Providers mix GB with GiB, and round a sixth of a chip to 0.17.
_TOLERANCE = 0.15


class KnownChips:
    """What the seeds make of a cell."""

    def __init__(self, provider: str, seeds: Seeds) -> None:
        names, specifications = seeds["accelerator_names"], seeds["specifications"]
        self._classifier = Classifier(names, seeds["instance_families"], specifications, seeds["tiers"])
        self._provider = provider
        spellings = " ".join([*names["spelling"], *specifications["accelerator_model"]])
        self._first_words = {word for word in _WORD.findall(spellings.lower()) if word.isalpha() and len(word) > 1}
        largest = specifications.select("accelerator_model", "memory_gb").drop_nulls().sort("memory_gb")
        self.most_memory: dict[str, float] = dict(largest.rows())
        self.whole, self.within, self.of_row = cache(self._whole), cache(self._within), cache(self._of_row)

    def _whole(self, text: str, provider: str | None = None) -> tuple[str, float | None]:
        """The model and the count that all of the text stands for."""
        chip = self._classifier.identify(provider or self._provider, Offering("", accelerator_raw=text))
        return (chip.model, chip.count) if chip else (UNIDENTIFIED, None)

    def _within(self, text: str, *, numbers: bool = False) -> set[str]:
        """The models named anywhere in the text. A bare number, such as 4090, is one only with `numbers`."""
        words, found = _WORD.findall(unicodedata.normalize("NFKC", text).lower()), set()
        while words:
            longest = _MOST_WORDS if words[0] in self._first_words else int(numbers or not words[0].isdigit())
            for length in range(min(longest, len(words)), 0, -1):
                phrase = " ".join(words[:length])
                model, _ = self.whole(phrase, "*")
                if model == UNIDENTIFIED and len(phrase) > len("l4s"):  # That short, it is as often a CPU type.
                    model, _ = self.whole(_PLURAL.sub("", phrase), "*")
                # Any words around `FPGA` match too, and would hide another chip.
                if model != UNIDENTIFIED and (length == 1 or not model.endswith("(unspecified)")):
                    found.add(model)
                    del words[: length - 1]
                    break
            del words[0]
        return found

    def in_type(self, instance_type: str) -> set[str]:
        """Short codes, such as the a2 and t4g of CPU types, are too common to mean a chip, except beside `gpu`."""
        shortest = 1 if _GPU_TYPE.search(instance_type) or _CHIP_COUNT_MEMORY.fullmatch(instance_type) else 4
        return self.within(" ".join(word for word in _WORD.findall(instance_type.lower()) if len(word) >= shortest))

    def _of_row(self, text: str, instance_type: str) -> str:
        """The model that the row gets, which the seeds may settle by its type."""
        chip = self._classifier.identify(self._provider, Offering(instance_type, accelerator_raw=text))
        return chip.model if chip else UNIDENTIFIED


def check_chips(sheet: Sheet, provider: str, seeds: Seeds) -> None:
    known = KnownChips(provider, seeds)
    read: dict[str, set[str]] = {}
    for line, row in sheet.rows:
        text = row["accelerator"]
        if fault := _chip_fault(known, text, row) if text else _no_chip_fault(known, row):
            sheet.refuse(line, *fault)
        in_zone = read.setdefault(unspaced(row["zone"]), set())
        if text:
            in_zone.update({known.whole(text)[0], *known.within(text)})
    sheet.raise_problems()
    _check_unread(sheet, known, {line: read[unspaced(row["zone"])] for line, row in sheet.rows})
    sheet.raise_problems()


def _chip_fault(known: KnownChips, text: str, row: dict[str, Any]) -> tuple[str, str] | None:
    """The column and the cause, if the cell holds more than its chip, or the row's figures contradict it."""
    (model, spelled), named = known.whole(text), sorted(known.within(text, numbers=True))
    if len(named) > 1:
        return "accelerator", f"{text!r} looks like several chips: {', '.join(named)}. Give each a row of its own."
    if named and model == UNIDENTIFIED:
        fix = f"Write one chip, with no remark. If this is another chip, write {UNIDENTIFIED}."
        return "accelerator", f"{text!r} names {named[0]}, and more that is not understood. {fix}"
    instance_type = row.get("instance_type") or ""
    in_type = known.in_type(instance_type)
    if in_type and text != UNIDENTIFIED and not in_type & {model, known.of_row(text, instance_type)}:
        fix = "Correct one of them, or leave the type out."
        return "accelerator", f"The chip is {text!r}, but the type {instance_type} names {min(in_type)}. {fix}"
    count, memory = row.get("accelerator_count"), row.get("gpu_memory")
    if count and spelled and not _counts_agree(count, spelled):
        return "accelerator_count", f"The count is {count:g}, but {text!r} says {spelled:g}. Correct one of them."
    fix = "Give the memory of one chip, in GB."
    if memory and memory > known.most_memory.get(model, math.inf) * (1 + _TOLERANCE):
        return "gpu_memory", f"No {model} has {memory:g} GB: the most is {known.most_memory[model]:g}. {fix}"
    if memory and (stated := _STATED_GB.search(text)) and not math.isclose(memory, int(stated[1]), rel_tol=_TOLERANCE):
        return "gpu_memory", f"The memory is {memory:g} GB, but {text!r} says {stated[1]}. {fix}"
    return None


def _counts_agree(count: float, spelled: float) -> bool:
    """Providers count a slice as one GPU, so a whole number does not contradict a fraction."""
    return count == spelled or (spelled < 1 and (count >= 1 or math.isclose(count, spelled, rel_tol=_TOLERANCE)))


def _no_chip_fault(known: KnownChips, row: dict[str, Any]) -> tuple[str, str] | None:
    if memory := row.get("gpu_memory"):
        return "accelerator", f"No chip is named, but gpu_memory is {memory:g}. Name the chip, or write {UNIDENTIFIED}."
    if row["accelerator"] is None and (named := known.in_type(row.get("instance_type") or "")):
        cause = f"The cell is empty, but the type {row['instance_type']} names {min(named)}."
        return "accelerator", f"{cause} Name the chip, or write none."
    return None


def _check_unread(sheet: Sheet, known: KnownChips, read: dict[int, set[str]]) -> None:
    """Refuse the first cell of each column that names a chip which its zone does not get. `read` has those, by line."""
    titles, own_sheet = [fold(title) for title in sheet.header.titles], sheet.header.grid.sheet
    ignored = set(map(fold, sheet.choices.ignored))
    passed = {(own_sheet, place) for place, title in enumerate(titles) if title in ignored}
    chip_columns = {place for place, title in enumerate(titles) if title in ACCELERATOR.spellings}
    for cell in sheet.unread():
        if (cell.sheet, cell.place) in passed or (sheet.choices.sheet and cell.sheet != own_sheet):
            continue
        in_zone = read[cell.row] if cell.row else set()
        # Under a header such as GPU, even a name that the seeds lack is a chip.
        is_only_chip = cell.row and cell.place in chip_columns and not in_zone and not says_no_chip(cell.text)
        if is_only_chip or known.within(cell.text) - in_zone:
            passed.add((cell.sheet, cell.place))
            column = sheet.header.title(cell.place) if cell.sheet == own_sheet else str(cell.place + 1)
            cause = f"{cell.text[:80]!r} names a chip that would not be read. {_fix(sheet, cell)}"
            sheet.refuse(cell.line, column, cause, cell.sheet)


def _fix(sheet: Sheet, cell: Unread) -> str:
    header = sheet.header
    if cell.sheet != header.grid.sheet:
        return f'Move its rows to the table, or give --sheet "{header.grid.sheet}" to read that sheet alone.'
    if cell.line < header.line:
        return f"Move the row below the header, which is on line {header.line}."
    chips, title = sheet.header.title(header.places["accelerator"][0]), sheet.header.title(cell.place)
    other_way = f'give --ignore-column "{title}"' if title in header.titles else "empty the cell"
    return f"Give each chip a row of its own, in the column {chips}. If this is no offering, {other_way}."
