"""Chips that are known by region: those in none of its zones, and since when a list has had each."""

from datetime import date

import polars as pl

from compute_assets.catalogue import Offering
from compute_assets.schemas.base import dtypes
from compute_assets.schemas.regional import RegionListings
from compute_assets.transforms.chips import Classifier
from compute_assets.transforms.places import Places
from compute_assets.transforms.tiers import ZONE, chip_tiers
from compute_assets.vocabulary import AVAILABILITIES, UNIDENTIFIED, UNKNOWN_COUNTRY

REGION = ["provider", "region"]
_CHIP = ["accelerator_model", "accelerator_variant"]
_ORIGIN = ["source", "source_ref", "observed_at"]


def region_accelerators(
    day: date,
    zones: pl.DataFrame,
    coverage: pl.DataFrame,
    zone_instances: pl.DataFrame,
    zone_accelerators: pl.DataFrame,
    google_regions: pl.DataFrame,
    regions: pl.DataFrame,
    accelerator_names: pl.DataFrame,
    instance_families: pl.DataFrame,
    specifications: pl.DataFrame,
    tiers: pl.DataFrame,
    extended_tiers: pl.DataFrame,
) -> pl.DataFrame:
    """A model that a zone offers is left out in every variant, since sources differ in how well they tell variants."""
    known = _without_a_zone(zones, coverage, zone_instances)
    if google_regions.height:
        classifier = Classifier(accelerator_names, instance_families, specifications, tiers)
        listed = (
            _named(google_regions, classifier).drop("accelerator_raw").with_columns(availability=pl.lit("available"))
        )
        known = pl.concat([known, listed], how="diagonal_relaxed")
    in_zones = zone_accelerators.join(zones.select(*ZONE, "region"), on=ZONE)
    chips = (
        known.join(in_zones, on=[*REGION, "accelerator_model"], how="anti")
        .join(_counted_regions(day, known, coverage, Places(regions)), on=REGION)
        .sort(pl.col("availability").cast(pl.Enum(AVAILABILITIES)), "part")
        .unique([*REGION, *_CHIP], keep="first")
    )
    return chip_tiers(chips, tiers, extended_tiers).with_columns(snapshot_date=pl.lit(day))


def region_listings(
    day: date,
    coverage: pl.DataFrame,
    google_history: pl.DataFrame,
    regions: pl.DataFrame,
    accelerator_names: pl.DataFrame,
    instance_families: pl.DataFrame,
    specifications: pl.DataFrame,
    tiers: pl.DataFrame,
) -> pl.DataFrame:
    """A model dates from the first of its names. Names that are not known may be different chips, and are left out."""
    if google_history.is_empty():
        return pl.DataFrame(schema=dtypes(RegionListings))
    listed = _named(google_history, Classifier(accelerator_names, instance_families, specifications, tiers))
    return (
        listed.filter(pl.col("accelerator_model") != UNIDENTIFIED)
        .sort("first_listed", "absent_on")
        .group_by(*REGION, "accelerator_model")
        .agg(pl.col("absent_on", "first_listed", "part", *_ORIGIN).first(), pl.max("last_listed"))
        .join(_counted_regions(day, listed, coverage, Places(regions)), on=REGION)
        .with_columns(snapshot_date=pl.lit(day))
    )


def _without_a_zone(zones: pl.DataFrame, coverage: pl.DataFrame, zone_instances: pl.DataFrame) -> pl.DataFrame:
    """What the catalogues offer in a region that has zones, and tie to none of them."""
    outside = zones.filter(excluded_because="outside_zones").select(*ZONE, "region")
    return (
        zone_instances.filter(pl.col("accelerator_model").is_not_null(), pl.col("availability") != "retired")
        .join(outside, on=ZONE)
        .join(coverage.select(*REGION, *_ORIGIN), on=REGION)
        .select(*REGION, *_CHIP, "availability", *_ORIGIN, part=pl.lit(None, pl.String))
    )


def _named(listed: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    names, rows = ["provider", "accelerator_raw"], []
    for provider, name in listed.select(names).unique().rows():
        chip = classifier.identify(provider, Offering("", accelerator_raw=name, kind="attachable"))
        rows.append((provider, name, *((chip.model, chip.variant) if chip else (UNIDENTIFIED, ""))))
    chips = pl.DataFrame(rows, schema=[*names, *_CHIP], orient="row")
    return listed.join(chips, on=names)


def _counted_regions(day: date, known: pl.DataFrame, coverage: pl.DataFrame, places: Places) -> pl.DataFrame:
    """Each region with its country, but for those whose zones would not count, such as government regions."""
    stated = {(provider, region): country for provider, region, country in coverage.select(*REGION, "country").rows()}
    rows = []
    for provider, region in known.select(REGION).unique().rows():
        if (place := places.find(provider, region)) is None:
            rows.append((provider, region, stated.get((provider, region)) or UNKNOWN_COUNTRY))
        elif place.exclusion(day) is None:
            rows.append((provider, region, place.country))
    return pl.DataFrame(rows, schema=dict.fromkeys([*REGION, "country"], pl.String), orient="row")
