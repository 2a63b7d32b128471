"""Reading an import that release 0.1.0 stored. It kept only the user's file, which must give the rows that it gave.

The headers and words here are that release's, misreadings included. They never change.
"""

import json

from compute_assets.reference.country_names import country_code
from compute_assets.sources.imports.rows import settle_rows
from compute_assets.tabular.cells import DASHES, NO_VALUE
from compute_assets.tabular.choices import Choices
from compute_assets.tabular.sheet import Field, Row, read_sheet
from compute_assets.tabular.words import fold
from compute_assets.vocabulary import UNIDENTIFIED

_NO_CHIP = {"none", "no", "nil", "false", "0", "cpu", "cpuonly", "nogpu", "nogpus", "noaccelerator", "nonecpuonly"}


def rows(name: str, data: bytes, known_regions: list[str]) -> list[Row]:
    if b"\0" not in data:  # Neither a workbook nor UTF-16, so its lines may mix UTF-8 and Windows-1252.
        data = b"".join(map(_as_utf8, data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)))
    sheet = read_sheet(name, data, _FIELDS, Choices(json.detect_encoding(data), as_0_1_0=True))
    settle_rows(sheet, dict.fromkeys(known_regions))
    return sheet.rows


def _as_utf8(line: bytes) -> bytes:
    return line if line.decode(errors="ignore").encode() == line else line.decode("cp1252").encode()


def _optional_name(text: str) -> str | None:
    return None if text.lower() in NO_VALUE - {"na"} else text


def _chip(text: str) -> str | None:
    if text in DASHES or fold(text) in _NO_CHIP:
        return None
    return UNIDENTIFIED if fold(text) == UNIDENTIFIED else text


_FIELDS = (
    Field("zone", needs="value", aliases=("zone_id", "availability_zone", "zone_name")),
    Field("country", needs="value", convert=country_code, aliases=("country_code", "country_name")),
    Field("accelerator", needs="column", convert=_chip, aliases=("accelerator_model", "accelerator_name", "gpu")),
    Field("region", convert=_optional_name, aliases=("region_id", "region_name")),
    Field("instance_type", convert=_optional_name, aliases=("machine_type", "instance")),
    Field("accelerator_count", "number", aliases=("gpu_count",)),
    Field("vcpus", "number"),
    Field("memory_gib", "number"),
)
