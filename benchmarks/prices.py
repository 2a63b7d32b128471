"""What prices add to a day's time and to a year's disk. It reads the real archives and replies beside the checkout."""

import csv
import gzip
import shutil
from collections.abc import Iterator, Mapping
from datetime import date
from functools import partial
from pathlib import Path
from typing import ClassVar

from benchmarks.measuring import Figure, command, medians, on_a_copy, python, ratio
from compute_assets import clock
from compute_assets.store import pulls
from compute_assets.store.local import LocalBackend
from compute_assets_tests.support.mirror import real_mirror
from compute_assets_tests.support.replay.base import Call, Reply, Request
from compute_assets_tests.support.replay.price_lists import Aws, Azure, azure_item
from compute_assets_tests.support.shared import SHARED

_DAYS_MEASURED = 60
# How often in a year each raw file is taken to change. A file that has not changed is stored once.
_DAILY, _WEEKLY = 365, 52


class _AwsEverywhere(Aws):
    """Every region gets the recorded file of us-east-1, under its own name."""

    _replies: ClassVar[dict[str, Reply]] = {}

    def answer(self, request: Request, call: Call) -> Reply:
        if call.name not in self._replies:
            self._replies[call.name] = super().answer(request, call._replace(region="us-east-1"))
        reply = self._replies[call.name]
        return Reply(reply.body.replace(b"N. Virginia", call.region.encode()) if call.region else reply.body)


def _azure_items() -> list[dict[str, object]]:
    """Each real price of an N size on 2026-05-02, in the API's layout, and with the other rows that a size has."""
    table = gzip.decompress((SHARED / "recordings/azure-prices/2026-05-02-vms.csv.gz").read_bytes()).decode()
    rows = (row for row in csv.DictReader(table.splitlines()) if "_N" in row["InstanceType"] and row["Price"])
    kinds = (
        *(({}, 1), ({"meterName": "Spot"}, 0.21), ({"meterName": "Low Priority"}, 0.2)),
        *(({"productName": "Windows"}, 1.2), ({"type": "DevTestConsumption"}, 1.01)),
        *(
            ({"type": "Reservation", "reservationTerm": term}, factor)
            for term, factor in (("1 Year", 5600), ("3 Years", 11500))
        ),
    )
    return [
        azure_item(row["InstanceType"], row["Region"], float(row["Price"]) * factor, **fields)
        for row in rows
        for fields, factor in kinds
    ]


def archive_prices(folder: Path, repeats: int) -> Iterator[Figure]:
    """A past day of AWS and Google, with the history of each archive already cloned."""
    store, mirror = folder / "store", {"COMPUTE_ASSETS_GIT_BASE": real_mirror()}
    command(folder / "warm", "run", "--date", "2025-05-11", **mirror, COMPUTE_ASSETS_PRICES="on")
    command(store, "demo")
    for made in ("manifests", "tables", "raw", "cache"):
        shutil.rmtree(store / made)
    (store / "marts.duckdb").unlink()
    shutil.copytree(folder / "warm/cache/git", store / "cache/git")
    changes = {"skypilot_prices/aws": _DAILY, "google_prices/gcp": _WEEKLY}
    yield from _compare("a past day", store, date(2025, 5, 11), repeats, mirror, changes)


def live_prices(folder: Path, repeats: int) -> Iterator[Figure]:
    """Today, with the stored catalogues of 2026-05-02. AWS's and Azure's price lists answer after 200 ms."""
    command(store := folder / "store", "run", "--date", "2026-05-02", COMPUTE_ASSETS_GIT_BASE=real_mirror())
    python("-m", "benchmarks.stores", "today", COMPUTE_ASSETS_STORE=store)
    for made in ("manifests", "tables", "raw/2026-05-02"):
        shutil.rmtree(store / made)
    (store / "marts.duckdb").unlink()
    with _AwsEverywhere(real=True, delay=0.2) as aws, Azure(delay=0.2) as azure:
        azure.items, azure.page_size = _azure_items(), 1000
        changes = {"aws_prices/aws": _WEEKLY, "azure_prices/azure": _WEEKLY}
        yield from _compare("today", store, clock.today(), repeats, aws.environment() | azure.environment(), changes)


def _compare(
    what: str, store: Path, day: date, repeats: int, settings: Mapping[str, str], changes: Mapping[str, int]
) -> Iterator[Figure]:
    arguments = ("run", "--date", day, "--provider", "aws,gcp,azure")
    runs = {
        prices: partial(
            lambda copy, prices: command(copy, *arguments, **settings, COMPUTE_ASSETS_PRICES=prices), prices=prices
        )
        for prices in ("on", "off")
    }
    costs = medians(repeats, {prices: on_a_copy(store, run) for prices, run in runs.items()})
    yield ratio(f"With prices over without: {what}", costs["on"], costs["off"], 1.5)

    grown = {}
    for prices, run in runs.items():
        run(copy := shutil.copytree(store, store.with_name(prices)))
        python("-m", "benchmarks.stores", "history", _DAYS_MEASURED, COMPUTE_ASSETS_STORE=copy)
        grown[prices] = _megabytes(copy / "tables", copy / "marts.duckdb") / _DAYS_MEASURED + _megabytes(copy / "raw")
    published, raw = (grown["on"] - grown["off"]) * _DAILY, 0.0
    priced = store.with_name("on")
    current = pulls.current(LocalBackend(priced), day)
    for name, times in changes.items():
        for file_name, file in current[name].files.items():
            # That file has AWS's spot prices.
            is_spot = name.startswith("aws_prices") and file_name == "all regions"
            raw += _megabytes(*priced.glob(f"blobs/*/{file.sha256}*")) * (_DAILY if is_spot else times)
    behind = f"tables and marts {published:.0f} MB, raw {raw:.0f} MB"
    yield Figure(f"Disk that prices add to a year of days such as {what}", published + raw, " MB", 200, behind)


def _megabytes(*paths: Path) -> float:
    files = (file for path in paths for file in (path.rglob("*") if path.is_dir() else [path]))
    return sum(file.stat().st_size for file in files if file.is_file()) / 1e6
