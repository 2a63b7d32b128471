"""Small SYNTHETIC days, published through the real store and transforms but without Dagster or a provider's format.

publish(store_path, "2026-01-05", aws=catalogue({"eu-west-1": {"euw1-az1": ["H100", "T4"], "euw1-az2": []}}))
"""

from dataclasses import replace
from datetime import UTC, datetime, time

import polars as pl

from compute_assets.catalogue import Catalogue, Offering, Price, RawFile, Region, Zone
from compute_assets.clock import parse_day
from compute_assets.defs.resources import marts_of
from compute_assets.pipeline.day import DayInputs, check_table, make_day
from compute_assets.pipeline.publish import publish as publish_day
from compute_assets.pipeline.pull import Observations, pull_day, record
from compute_assets.pipeline.tables import TABLES, parameters
from compute_assets.reference.seeds import load_seeds
from compute_assets.settings import Settings
from compute_assets.sources import synthetic
from compute_assets.sources.archives.registry import of_provider
from compute_assets.sources.fetched import Fetched
from compute_assets.store import pulls
from compute_assets.store.core import open_for_writing

CPU = Offering("synthetic.cpu", vcpus=2, memory_gib=8)
_PASSED = set()


def catalogue(regions, **fields):
    """`regions` maps a region (id or Region) to its zones (id or Zone), and each zone to chips (name or Offering).

    Every zone also offers a CPU type, unless its chips are None: then it lists nothing at all.
    """
    made = Catalogue(**fields)
    for region, zones in regions.items():
        region = Region(region) if isinstance(region, str) else region
        made.add_region(region)
        for zone, chips in zones.items():
            zone = Zone(zone, region.region) if isinstance(zone, str) else zone
            made.add_zone(zone)
            for chip in [] if chips is None else [CPU, *chips]:
                named = Offering(f"synthetic.{chip}", 8, 64, chip, 1) if isinstance(chip, str) else chip
                made.add_offering(named, [zone.zone_id])
    return made


def norway(*regional, in_zones=(), region="norwayeast"):
    """A catalogue of Azure with three zones, and chips that it offers in their region without naming a zone.

    A T4 there has a price.
    """
    zones = {f"{region}-{number}": in_zones for number in (1, 2, 3)}
    prices = [Price(1, "USD", region=region, instance_type="synthetic.T4")]
    return catalogue({region: zones | {Zone(region, region, "region", "outside_zones"): regional}}, prices=prices)


def _checked(inputs):
    """A day's tables. Most tests publish the same few, so rows that have passed their checks are not checked again."""
    tables = make_day(inputs, check=False)
    digests = {name: _digest(frame) for name, frame in tables.items()}
    for name, table in TABLES.items():
        read = [name, *(other for check in table.checks if check.blocking for other in parameters(check.find))]
        if (key := (name, *map(digests.get, read))) not in _PASSED:
            check_table(name, inputs, tables)
            _PASSED.add(key)
    return tables


def _digest(frame):
    return repr(frame.schema), *frame.drop("snapshot_date", strict=False).hash_rows()


class Writer:
    """What a run does to a store, without Dagster. `seeds` is a folder of overrides."""

    def __init__(self, store_path, seeds=None):
        self.settings = Settings({**Settings.load().env, "COMPUTE_ASSETS_STORE": str(store_path)})
        self.store, self.seeds = open_for_writing(self.settings), load_seeds(seeds)
        self.parsed, self.marts = Observations(self.store), marts_of(self.store)

    def pull(self, day, providers, **options):
        return pull_day(self.parsed, self.settings, day, providers, **options)

    def record(self, day, provider, made, source="api", reference="synthetic"):
        noon = datetime.combine(parse_day(day), time(12), UTC)
        reference = f"{of_provider(provider)[0].repository}@synthetic" if source == "archive" else reference
        fetched = Fetched(reference, noon, {synthetic.FILE: RawFile(synthetic.write(made), noon)})
        return record(self.parsed, provider, parse_day(day), source, fetched)

    def inputs(self, day):
        return DayInputs(day, pulls.current(self.store, day), self.seeds, self.parsed)

    def publish(self, day, inputs=None):
        inputs = inputs or self.inputs(day)
        manifest, _ = publish_day(inputs, _checked(inputs), lambda: pulls.current(self.store, day))
        self.marts.update()
        return manifest


def publish(store_path, day, *, source="api", seeds=None, reference="synthetic", **catalogues):
    """Store a pull per provider, given as a Catalogue or as (source, Catalogue), and publish the day."""
    run = Writer(store_path, seeds)
    for provider, made in catalogues.items():
        own_source, made = made if isinstance(made, tuple) else (source, made)
        run.record(day, provider, made, own_source, reference)
    return run.publish(parse_day(day))


def change_a_transform(monkeypatch):
    """As a later release might: every chip in gpu_counts becomes tier_4."""
    real = TABLES["gpu_counts"]

    def changed(*arguments):
        return real.transform(*arguments).with_columns(tier=pl.lit("tier_4"))

    changed.__wrapped__ = real.transform
    monkeypatch.setitem(TABLES, "gpu_counts", replace(real, transform=changed))
