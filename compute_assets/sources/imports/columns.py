"""The columns of an import, and what a cell of each may hold."""

import re
from datetime import date
from functools import partial

from compute_assets.errors import InputError
from compute_assets.reference.country_names import country_code
from compute_assets.tabular.cells import DASHES, NO_VALUE
from compute_assets.tabular.sheet import Field
from compute_assets.tabular.words import fold
from compute_assets.vocabulary import MOST_CHIPS, UNIDENTIFIED

_LEAST_FIGURE = 0.001
# The next three are matched against folded text, which has only letters and digits.
_NO_CHIP = re.compile(
    r"no|nil|false|0|notoffered|none(available|offered|cpuonly)?|(only)?cpus?(instances)?(only)?(nogpus?)?"
    r"|(no|non|without)(gpu|accelerator)s?(available|offered|instances|cpuonly)?"
)
_DITTO = {"", "same", "ditto", "idem", "asabove", "sameasabove", "seeabove", "同上"}
_UNCLEAR = _DITTO | {
    "na", "nan", "null", "notapplicable", "notavailable", "unavailable", "unknown", "tbd", "tba", "tbc", "yes", "y",
    "n", "x", "true",
}  # fmt: skip
_NOT_ON_OFFER = re.compile(r"\b(no|not|none|without|soon|planned|sold out)\b", re.IGNORECASE)
_ZERO_COUNT = re.compile(r"^0+ ?[x\xd7*]|(^|[ (:*\xd7]|[\d ]x)0+(\.0+)?x?($|[ )])", re.IGNORECASE)
_LIST_MARK = re.compile(r"[,;/\\+&|\xb7\u2022\u3001]| and | or ")
_RANGE_MARK = re.compile(r"\.\.|[\u2026~*]| to |[(\[]\w-\w[)\]]|\d \d+ \d|\b(zones|azs)\b|^all$")
_DASHED_RANGE = re.compile(r"(?:(\d+)|(?<![a-z])[a-z]) ?[\u2012-\u2015] ?(?(1)(\d+)[a-z]?|\d*[a-z])$")
_SAME_STEM_TWICE = re.compile(r"([a-z][a-z -]*)\d+[a-z]?[-:._ ]+\1\d+[a-z]?")
_CHIP_CODE = re.compile(r"\b(?!sxm|hbm|gen|x\d)[a-z]{1,3}\d")
PLANNED = "planned"
"""An availability that only a file has. Its rows are left out, or count as available."""
_AVAILABILITY_WORDS = {
    "available": (
        "available", "yes", "y", "true", "1", "instock", "ga", "generallyavailable", "generalavailability", "active",
        "live", "online", "open", "operational", "launched",
    ),
    "restricted": ("restricted", "limited", "onrequest", "contactsales", "preview"),
    "sold_out": ("soldout", "outofstock"),
    "retired": ("retired", "discontinued", "withdrawn"),
    PLANNED: ("planned", "announced", "comingsoon", "soon", "upcoming", "underconstruction", "roadmap", "notyet"),
}  # fmt: skip


def says_no_chip(text: str) -> bool:
    return text in DASHES or bool(_NO_CHIP.fullmatch(fold(text)))


def _zone(text: str) -> str:
    if text.startswith("#") or not _optional_name(text):
        raise InputError(f"{text!r} is not a zone's id. Give the id, or remove the row.")
    if _LIST_MARK.search(text.lower()) or _RANGE_MARK.search(text.lower()) or _has_several_ids(text.lower()):
        raise _several_zones(text)
    return text


def _no_dashed_range(text: str) -> None:
    """A long dash between two letters, or two rising numbers, means "to". Anywhere else it is a restyled hyphen."""
    if (ends := _DASHED_RANGE.search(text.lower())) and (not ends[1] or int(ends[1]) < int(ends[2])):
        raise _several_zones(text)


def _several_zones(text: str) -> InputError:
    return InputError(
        f"{text!r} looks like several zones. Give each a row of its own. If it is one, join its words with hyphens."
    )


def _has_several_ids(text: str) -> bool:
    """`osl-1 sto-1`, `z1 z2` and `AZ1-AZ3` are several ids each. `Oslo 1` and `DC1 AZ2` are one."""
    if _SAME_STEM_TWICE.fullmatch(text):
        return True
    ids = [word for word in text.split() if re.search(r"[a-z].*(\d|-[a-z]$)", word)]
    return sum("-" in word for word in ids) > 1 or len({re.sub(r"\d.*", "", word) for word in ids}) < len(ids)


def _optional_name(text: str) -> str | None:
    # NA may well be a name, for North America.
    if text.lower() in NO_VALUE - {"na"}:
        return None
    if fold(text) in _DITTO:
        raise InputError(f"{text!r} is a ditto mark, or no name at all. Write the value out.")
    return text


def _chip(text: str) -> str:
    """Empty if the cell says that there is no chip."""
    word = fold(text)
    if says_no_chip(text):
        return ""
    if word in _UNCLEAR or (word.isdigit() and len(word) < 3) or _NOT_ON_OFFER.search(text):
        raise InputError(
            f"{text!r} does not say which chip is offered, if any. Name it, leave the cell empty for none, "
            f"or write {UNIDENTIFIED} for a chip that you cannot name."
        )
    if sum(bool(_CHIP_CODE.search(part)) for part in _LIST_MARK.split(text.lower())) > 1:
        raise InputError(f"{text!r} looks like several chips. Give each a row of its own.")
    if _ZERO_COUNT.search(text):
        raise InputError(f"{text!r} gives a count of 0. Correct it, or leave the cell empty if no chip is offered.")
    return UNIDENTIFIED if word == UNIDENTIFIED else text


def _availability(text: str) -> str | None:
    if text in DASHES:
        return None
    for availability, words in _AVAILABILITY_WORDS.items():
        if fold(text) in words:
            return availability
    raise InputError(
        f"{text!r} does not say whether this is on offer. Write one of {', '.join(_AVAILABILITY_WORDS)}. "
        "Remove the row of what was never offered."
    )


def _plausible(most: int, number: float) -> float:
    if number < 0:
        raise InputError(f"{number:g} is negative. Correct it, or leave the cell empty.")
    if number > most or 0 < number < _LEAST_FIGURE:
        raise InputError(
            f"{number:g} is not plausible for one instance. "
            f"Give a figure from {_LEAST_FIGURE} to {most:,}, or leave the cell empty."
        )
    return number


ACCELERATOR = Field(
    "accelerator",
    needs="column",
    convert=_chip,
    aliases=("accelerator_model", "accelerator_name", "gpu", "accelerator_type", "gpu_model", "gpu_type", "gpu_name"),
)
# `GPUs` is the accelerator if no other column is, and else the count.
_COUNT_ALIASES = (
    "gpu_count", "gpus", "accelerators", "number_of_gpus", "number_of_accelerators", "num_gpus", "no_of_gpus",
    "gpus_per_instance", "gpus_per_node", "gpus_per_server", "gpus_per_vm", "gpu_quantity", "gpu_qty",
)  # fmt: skip
_GPU_MEMORY_ALIASES = ("gpu_memory_gb", "gpu_memory_gib", "memory_per_gpu", "vram", "vram_gb", "vram_per_gpu")
_ZONE_ALIASES = ("zone_id", "availability_zone", "zone_name")
_LAUNCH_ALIASES = ("launch", "launch_year", "opened_on", "opening_date", "available_from", "ga_date")
_SOME_DAY = (date.min, date.max)
FIELDS = (
    Field("zone", needs="value", convert=_zone, aliases=_ZONE_ALIASES, screen=_no_dashed_range),
    Field("country", needs="value", convert=country_code, aliases=("country_code", "country_name")),
    ACCELERATOR,
    Field("region", convert=_optional_name, aliases=("region_id", "region_name")),
    Field("instance_type", convert=_optional_name, aliases=("machine_type", "instance")),
    Field("accelerator_count", "number", convert=partial(_plausible, MOST_CHIPS), aliases=_COUNT_ALIASES),
    Field("vcpus", "number", convert=partial(_plausible, 10**6)),
    Field("memory_gib", "gigabytes", convert=partial(_plausible, 10**7)),
    Field("gpu_memory", "gigabytes", convert=partial(_plausible, 10**4), aliases=_GPU_MEMORY_ALIASES),
    Field("availability", convert=_availability, aliases=("available", "status", "availability_status", "in_stock")),
    Field("provider", convert=_optional_name, aliases=("cloud", "cloud_provider", "provider_name", "csp")),
    Field("launch_date", "period", aliases=_LAUNCH_ALIASES, words=dict.fromkeys(("tba", "tbd", "tbc"), _SOME_DAY)),
    Field("end_date", "period", aliases=("closed_on", "retired_on", "available_until", "end_of_life", "eol")),
)
