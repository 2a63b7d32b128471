"""Google's own list of accelerator types by region, from the copy that Cyclenerd keeps."""

import re
from collections.abc import Mapping

import polars as pl

from compute_assets.catalogue import RawFile
from compute_assets.sources.archives.files import LONG_MAX_AGE, Malformed
from compute_assets.sources.fetched import Credit
from compute_assets.sources.parts import git_file
from compute_assets.sources.parts.part import Parsed, Part

FILE = git_file.GitFile(
    "Cyclenerd/google-cloud-pricing-cost-calculator", "tools/acceleratortyperegion.csv", LONG_MAX_AGE
)

_COLUMNS = {"accelerator_raw": pl.String, "region": pl.String}
# The second column is headed ZONE, but holds regions. Now and then a zone slips in, such as us-south1-ai1b.
_HEADERS = ("NAME;ZONE", "NAME;REGION")
ROW = re.compile(r"([\w.-]+);([a-z]+(?:-[a-z]+)+[0-9]+)(?:-[a-z0-9]+)?")


def parse(provider: str, files: Mapping[str, RawFile]) -> Parsed:
    header, *lines = files[FILE.path].content.decode("utf-8-sig", errors="replace").split() or [""]
    if header not in _HEADERS:
        raise Malformed(f"does not begin with {_HEADERS[0]}")
    if not lines:
        raise Malformed("lists no accelerator")
    rows = []
    for line in lines:
        if (row := ROW.fullmatch(line)) is None:
            raise Malformed(f"has a line that is not an accelerator and a region: {line[:60]!r}")
        rows.append(row.groups())
    return Parsed(pl.DataFrame(rows, schema=_COLUMNS, orient="row"))


PART = Part(
    name="google_regions",
    title="Google's list of chips by region",
    providers=("gcp",),
    # The API gives the same list by zone, and newer. Beside it, this copy could only add chips since withdrawn.
    adds_to=lambda catalogue: catalogue.source == "archive",
    source="archive",
    is_on=git_file.archives_are_on,
    fetch=FILE.fetch,
    is_final=git_file.is_final,
    columns=_COLUMNS,
    parse=parse,
    credit=lambda _: Credit("Cyclenerd's copy of Google's list of chips by region", FILE.url, "Apache-2.0"),
)
