"""The SYNTHETIC raw pulls in `fixtures/`, and the tables that they give."""

import json
import tarfile
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

import zstandard

from compute_assets.catalogue import RawFile
from compute_assets.pipeline.day import DayInputs, make_day
from compute_assets.pipeline.pull import Observations, record
from compute_assets.reference.seeds import Seeds
from compute_assets.sources.fetched import Fetched
from compute_assets.store.local import LocalBackend

TESTS = Path(__file__).parent.parent
FIXTURES = TESTS / "fixtures"
ZONE = ["provider", "zone_id"]
DAY = date(2026, 12, 1)
ARCHIVES = {
    "moto": ("aws", "getmoto/moto"),
    "skypilot": ("gcp", "skypilot-org/skypilot-catalog"),
    "nebius": ("nebius", "skypilot-org/skypilot-catalog"),
    "ibm": ("ibm", "ibm-cloud-docs/vpc"),
    "azure_locator": ("azure", "DarrenJohns/djtools-azure-vm-sku-locator"),
}


@cache
def seeds_of_format_1():
    """Seeds that never change."""
    with tarfile.open(TESTS / "store" / "format-1.tar.gz") as sample:
        blob = json.load(sample.extractfile("manifests/2026-12-25.000002.json"))["seeds_blob"]
        return Seeds.from_bytes(zstandard.decompress(sample.extractfile(f"blobs/{blob[:2]}/{blob}.zst").read()))


def fixture_tables(name, store_path, seeds):
    """Every table of a day on which only this pull was made."""
    folder, noon = FIXTURES / name / "raw", datetime(DAY.year, DAY.month, DAY.day, 12, tzinfo=UTC)
    paths = (path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): RawFile(path.read_bytes(), noon) for path in paths}
    provider, repository = ARCHIVES.get(name, (name, None))
    source, reference = ("archive", f"{repository}@{'0' * 40} ({DAY})") if repository else ("api", "synthetic")
    parsed = Observations(LocalBackend(store_path, durable=False))
    pull = record(parsed, provider, DAY, source, Fetched(reference, noon, files))
    return make_day(DayInputs(DAY, {provider: pull}, seeds, parsed), check=False)


def fixture_rows(tables):
    """What `expected.csv` holds."""
    zones = tables["zones"].select(*ZONE, "region", "country", "excluded_because")
    tiered = zones.join(tables["zone_tiers"].select(*ZONE, "tier"), on=ZONE, how="left", maintain_order="left")
    offerings = tables["zone_instances"].drop("snapshot_date")
    return tiered.join(offerings, on=ZONE, how="left", maintain_order="left_right").write_csv()
