"""CoreWeave, from the availability matrix in its public documentation. No API of its gives the catalogue.

The page is Markdown: under `## GPU instances` and `## CPU instances`, a table with a row per instance type, a column
per General Access zone, and `Yes` or nothing in each cell. It is no stable interface, so anything else fails the pull.
"""

import re
from collections.abc import Iterator

import orjson

from compute_assets.catalogue import Catalogue, Offering, Region, Zone
from compute_assets.collect import plain_http
from compute_assets.collect.collector import Collector
from compute_assets.collect.faults import Cause, Fault
from compute_assets.collect.replies import Replies
from compute_assets.providers.provider import NO_KEY_NEEDED, Provider

_HOST, _PATH, _CALL = "https://docs.coreweave.com", "/platform/instances/availability-matrix.md", "availability-matrix"
_NOTE = "From CoreWeave's published table of where instances are deployed, which has General Access zones only."
_ZONE = re.compile(r"([A-Z][A-Z-]*\d+)[A-Z]")  # US-EAST-04A, RNO2A: the region and a letter.
_LINK = re.compile(r"\[([^\]]+)\]\(([^)]*)\)")
# `H100 (InfiniBand)`, `GB200 NVL72-powered instances`.
_BESIDE_THE_CHIP = re.compile(r"\s*\([^)]*\)|-powered instances$")


def _collect(collector: Collector) -> None:
    def request() -> bytes:
        page = plain_http.get(collector, (collector.endpoint or _HOST) + _PATH)
        return orjson.dumps({"markdown": page.decode(errors="replace")})

    _read_page(collector.call(_CALL, request, expect=None)["markdown"])  # So that `doctor` notices a new layout too.


def _parse(replies: Replies) -> Catalogue:
    return _read_page(replies.one(_CALL)["markdown"])


def _read_page(page: str) -> Catalogue:
    catalogue = Catalogue(note=_NOTE)
    tables = {section.partition("\n")[0].strip(): section for section in page.split("\n## ")[1:] if "\n|" in section}
    if sorted(tables) != ["CPU instances", "GPU instances"]:
        raise _unexpected("it does not have just the two tables of GPU and CPU instances")
    for heading, section in tables.items():
        rows = list(_rows(section))
        if len(rows) < 3 or any(len(row) != len(rows[0]) for row in rows) or set("".join(rows[1])) - set("-:"):
            raise _unexpected(f"the table of {heading} is ragged or empty")
        zone_ids = [_add_zone(catalogue, cell) for cell in rows[0][1:]]
        for name, *cells in rows[2:]:
            if odd := set(cells) - {"Yes", ""}:
                raise _unexpected(f"a cell says {min(odd)[:40]!r}")
            deployed = (zone_id for zone_id, cell in zip(zone_ids, cells, strict=True) if cell)
            catalogue.add_offering(_offering(name, has_gpu=heading == "GPU instances"), deployed)
    return catalogue


def _rows(section: str) -> Iterator[list[str]]:
    for line in map(str.strip, section.splitlines()):
        if line.startswith("|"):
            yield [cell.strip() for cell in line.split("|")[1:-1]]


def _add_zone(catalogue: Catalogue, cell: str) -> str:
    zone = _ZONE.fullmatch(_LINK.sub(r"\1", cell))
    if not zone:
        raise _unexpected(f"the column {cell[:40]!r} is not a zone")
    catalogue.add_region(Region(zone[1], country=zone[1][:2] if zone[1].startswith(("US-", "CA-")) else None))
    catalogue.add_zone(Zone(zone[0], zone[1]))
    return zone[0]


def _offering(cell: str, *, has_gpu: bool) -> Offering:
    label = _LINK.sub(r"\1", cell)
    if not label:
        raise _unexpected("a row has no name")
    return Offering(label, accelerator_raw=_BESIDE_THE_CHIP.sub("", label) if has_gpu else None)


def _unexpected(what: str) -> Fault:
    return Fault(Cause.MALFORMED, f"the page has an unknown layout: {what}")


PROVIDER = Provider(
    name="coreweave",
    api=_HOST.removeprefix("https://") + _PATH,
    notes=(_NOTE,),
    find_credentials=lambda settings: NO_KEY_NEEDED,
    credentials_help="If the page cannot be read, add CoreWeave's table with `compute-assets import`.",
    collect=_collect,
    parse=_parse,
    sdk=plain_http.SDK,
)
