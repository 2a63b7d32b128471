"""The prices in the SkyPilot catalog: AWS's for past days, and those of Google that Cyclenerd lacks."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from compute_assets.catalogue import RawFile
from compute_assets.sources.archives import skypilot
from compute_assets.sources.archives.files import Malformed
from compute_assets.sources.archives.git import read_day
from compute_assets.sources.archives.registry import SKYPILOT
from compute_assets.sources.fetched import Credit, Fetched, Request
from compute_assets.sources.parts import git_file
from compute_assets.sources.parts.part import Parsed, Part
from compute_assets.transforms.quotes import HIGHEST_PRICE, QUOTE_COLUMNS

# Google's machines and their chips have separate rows. These are the chips of each kind of machine.
_CHIP_OF_HOST = {
    "a2-highgpu": "A100",
    "a2-megagpu": "A100",
    "a2-ultragpu": "A100-80GB",
    "a3-edgegpu": "H100",
    "a3-highgpu": "H100",
    "a3-megagpu": "H100-MEGA",
    "a3-ultragpu": "H200",
    "a4-highgpu": "B200",
    "g2-standard": "L4",
    "g4-standard": "RTXPRO6000",
}
# Where a name does not tell how many chips a machine has, and it is not one.
_CHIP_COUNTS = {
    **{f"g2-standard-{cpus}": cpus / 12 for cpus in (24, 48, 96)},
    **{f"g4-standard-{cpus}": cpus / 48 for cpus in (6, 12, 24, 96, 192, 384)},
}
# These have no machine of their own: they are attached to an N1 of the user's choice.
ATTACHED = ("K80", "P4", "P100", "T4", "V100")
# A TPU whose price is not known gets this, or 0.
_PLACEHOLDER = 700

_PRICE, _CHIP, _COUNT = pl.col("price"), pl.col("accelerator_raw"), pl.col("accelerator_count")


def fetch(request: Request) -> Fetched:
    archive = replace(SKYPILOT, folder=f"catalogs/v{{version}}/{request.provider}")
    return read_day(request, archive.repository, archive.fetch)


def parse(provider: str, files: Mapping[str, RawFile]) -> Parsed:
    rows = skypilot.priced_rows(files[skypilot.FILE]).filter(_PRICE < HIGHEST_PRICE)
    rows = _google(rows) if provider == "gcp" else _aws(rows)
    if rows.is_empty():
        raise Malformed("has no price")
    rows = rows.unique().with_columns(currency=pl.lit("USD"))
    return Parsed(pl.concat([pl.DataFrame(schema=QUOTE_COLUMNS), rows], how="diagonal_relaxed"))


def _aws(rows: pl.DataFrame) -> pl.DataFrame:
    """A spot price is a zone's, and any other is its region's."""
    zone = pl.when(provisioning="spot").then("zone_id")
    return rows.filter(_PRICE > 0).select("region", zone, "instance_type", "provisioning", "price", host_included=True)


def _google(rows: pl.DataFrame) -> pl.DataFrame:
    is_tpu = _CHIP.str.starts_with("tpu")
    chips = rows.filter(pl.col("instance_type").is_null(), _PRICE > 0, ~is_tpu | (_PRICE != _PLACEHOLDER))

    name = pl.col("instance_type")
    hosts = rows.filter(name.is_not_null()).with_columns(
        accelerator_raw=name.str.extract(r"^(\w+-\w+)-").replace_strict(_CHIP_OF_HOST, default=None),
        accelerator_count=pl.coalesce(
            name.str.extract(r"-(\d+)g\b").cast(pl.Float64), name.replace_strict(_CHIP_COUNTS, default=1.0)
        ),
    )
    # An A4's host costs 0, since the B200's price has it.
    hosts = hosts.filter((_PRICE > 0) | ((_PRICE == 0) & (_CHIP == "B200")))
    machines = hosts.join(chips, on=["zone_id", "provisioning", "accelerator_raw", "accelerator_count"])
    # A chip that the file has no host for keeps its own price, which `prices_matched` reports.
    apart = chips.join(machines, on="accelerator_raw", how="anti").select(
        "region", _CHIP, _COUNT, "provisioning", _PRICE, instance_type=pl.lit(""), host_included=is_tpu
    )
    whole = machines.select("region", name, "provisioning", price=_PRICE + pl.col("price_right"), host_included=True)
    return pl.concat([whole, apart], how="diagonal")


PART = Part(
    name="skypilot_prices",
    title="SkyPilot's list of prices",
    providers=("aws", "gcp"),
    stands_in_for="aws_prices",
    source="archive",
    is_on=lambda request: request.settings.prices and git_file.archives_are_on(request),
    fetch=fetch,
    is_final=git_file.is_final,
    columns=QUOTE_COLUMNS,
    parse=parse,
    credit=lambda _: Credit("the SkyPilot catalog's prices", SKYPILOT.url, restated=True),
)
