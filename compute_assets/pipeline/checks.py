"""The checks on a day's tables. Each returns its findings, and takes its inputs by name as a transform does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import polars as pl
from pandera.errors import SchemaErrorReason, SchemaErrors

from compute_assets.pipeline.next_steps import next_step
from compute_assets.schemas.base import Table
from compute_assets.store.manifests import Size
from compute_assets.text import some
from compute_assets.transforms.observation import Observation
from compute_assets.transforms.places import Places
from compute_assets.transforms.tiers import ZONE
from compute_assets.vocabulary import HAS_ZONES, RANKED_TIERS, UNCLASSIFIED, UNIDENTIFIED

SHARP_FALL = 0.2


class Finding(NamedTuple):
    problem: str
    items: Sequence[object] = ()
    """Everything that has the problem. The text names only the first few."""
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.problem}{f': {some(self.items, 12)}.' if self.items else ''} {self.fix}".rstrip()


@dataclass(frozen=True)
class Outcome:
    name: str
    blocking: bool
    findings: list[Finding]
    is_failure: bool = False
    """Whether a source failed, which stands out as an error though it blocks nothing."""
    note: str = ""
    """Why there was nothing to check."""


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    find: Callable[..., list[Finding]]
    blocking: bool = True


MODEL_CHECKS = {"schema": "Columns, types and values fit the table's model.", "unique_key": "No key is repeated."}


def validate(schema: type[Table], frame: pl.DataFrame | pl.LazyFrame) -> list[Outcome]:
    """Run a Pandera model, as the two `MODEL_CHECKS`."""
    problems: dict[str, list[Finding]] = {name: [] for name in MODEL_CHECKS}
    try:
        # Pandera checks no values on a LazyFrame.
        schema.validate(frame.collect() if isinstance(frame, pl.LazyFrame) else frame, lazy=True)
    except SchemaErrors as errors:
        for error in errors.schema_errors:
            name = "unique_key" if error.reason_code is SchemaErrorReason.DUPLICATES else "schema"
            problems[name].append(Finding(" ".join(str(error).split())))
    return [Outcome(name, True, found) for name, found in problems.items()]


def orphans(rows: pl.DataFrame, parents: pl.DataFrame, on: Sequence[str], what: str) -> list[Finding]:
    missing = rows.select(on).join(parents.select(on), on=on, how="anti").unique().sort(on)
    return [Finding(what, [" ".join(map(str, row)) for row in missing.rows()])] if missing.height else []


def coverage_references(coverage: pl.DataFrame, zones: pl.DataFrame) -> list[Finding]:
    return orphans(zones, coverage, ["provider", "region"], "Regions of zones that are not in coverage")


def instance_references(zone_instances: pl.DataFrame, zones: pl.DataFrame) -> list[Finding]:
    return orphans(zone_instances, zones, ZONE, "Not in zones")


def accelerator_references(zone_accelerators: pl.DataFrame, zones: pl.DataFrame) -> list[Finding]:
    return orphans(zone_accelerators, zones.filter("counted"), ZONE, "Not counted zones")


def tier_references(zone_tiers: pl.DataFrame, zones: pl.DataFrame, zone_instances: pl.DataFrame) -> list[Finding]:
    counted = zones.filter("counted")
    return [
        *orphans(zone_tiers, counted, ZONE, "Not counted zones"),
        *orphans(counted, zone_tiers, ZONE, "Counted zones without a tier"),
        *orphans(zone_tiers, zone_instances, ZONE, "Zones with a tier, of which nothing was observed"),
    ]


def share_references(country_shares: pl.DataFrame, zone_tiers: pl.DataFrame) -> list[Finding]:
    on = ["country", "tier", "zone_count"]
    counts = zone_tiers.group_by("country", "tier").agg(zone_count=pl.len().cast(pl.Int64))
    return [
        *orphans(country_shares.filter(pl.col("zone_count") > 0), counts, on, "Counts that zone_tiers does not give"),
        *orphans(counts, country_shares, on, "Counts of zone_tiers that are missing"),
    ]


def shares_add_up(country_shares: pl.DataFrame) -> list[Finding]:
    sums = country_shares.group_by("country").agg(pl.col("share", "extended_share").sum()).sort("country")
    return [
        Finding(f"The shares of {country} add up to {share}, and its extended shares to {extended}.")
        for country, share, extended in sums.rows()
        if max(abs(share - 1), abs(extended - 1)) > 1e-9
    ]


def count_references(
    gpu_counts: pl.DataFrame, zone_tiers: pl.DataFrame, zone_accelerators: pl.DataFrame
) -> list[Finding]:
    return [
        *orphans(gpu_counts, zone_tiers, ["country", "provider"], "Not in zone_tiers"),
        *orphans(zone_accelerators, gpu_counts, ["provider", "accelerator_model"], "Chips that are not counted"),
    ]


def profile_references(
    country_profiles: pl.DataFrame, country_shares: pl.DataFrame, countries: pl.DataFrame
) -> list[Finding]:
    on = ["country", "total_zones", "tier_1_zones", "providers_missing"]
    shares = country_shares.filter(pl.col("tier") == RANKED_TIERS[0]).rename({"zone_count": "tier_1_zones"})
    with_zones = country_profiles.filter(pl.col("status") == HAS_ZONES)
    return [
        *orphans(countries, country_profiles, ["country"], "Countries without a profile"),
        *orphans(with_zones, shares, on, "Profiles that country_shares does not give"),
        *orphans(shares, with_zones, on, "Counts of country_shares that no profile gives"),
    ]


def all_observed(coverage: pl.DataFrame, regions: pl.DataFrame) -> list[Finding]:
    """Regions that need an account of their own are in `coverage`, but no run could reach them, so they do not warn."""
    out_of_reach = regions.filter(pl.col("kind") == "separate_account")
    gaps = coverage.filter(pl.col("status") != "observed").join(out_of_reach, on=["provider", "region"], how="anti")
    problems = []
    for (provider,), rows in gaps.sort("provider", "region").group_by("provider", maintain_order=True):
        whole = rows.filter(pl.col("region").is_null(), pl.col("status") != "partial")
        regional = [f"{row['region']} ({row['status']})" for row in rows.filter("counted").iter_rows(named=True)]
        if whole.height:
            status, detail, kind = whole.select("status", "detail", "failure").row(0)
            problems.append(Finding(f"{provider}: {status}. {detail}", fix=next_step(kind or status, provider)))
        elif regional:
            fix = "`coverage.detail` gives each one's cause. Their zones count as unknown."
            problems.append(Finding(f"{provider}: regions not fully observed", regional, fix))
    return problems


def regions_known(observations: Sequence[Observation], regions: pl.DataFrame, zones: pl.DataFrame) -> list[Finding]:
    places, rows = Places(regions), set()
    by_provider = {each.provider: each for each in observations if each.origin.source != "file"}
    for provider, zone_id, country in zones.select("provider", "zone_id", "country").rows():
        if provider in by_provider:
            zone = by_provider[provider].catalogue.zones[zone_id]
            if places.find(provider, zone.location or zone.region) is None:
                rows.add(f"{provider},{zone.location or zone.region},{country},{'edge' if zone.location else 'public'}")
    return [
        Finding("Unknown region.", fix=f"Add to regions.csv (provider,region,country,kind): {row}")
        for row in sorted(rows)
    ]


def chips_identified(zone_instances: pl.DataFrame) -> list[Finding]:
    unnamed = zone_instances.filter(pl.col("accelerator_model") == UNIDENTIFIED)
    names = unnamed.group_by("provider").agg(pl.coalesce("accelerator_raw", "instance_type").unique().sort())
    fix = "If you know the chip, add it to accelerator_names.csv or instance_families.csv."
    return [Finding(f"{name}: unidentified accelerators", found, fix) for name, found in names.sort("provider").rows()]


def chips_listed(zone_accelerators: pl.DataFrame) -> list[Finding]:
    unlisted = zone_accelerators.filter(pl.col("tier") == UNCLASSIFIED, pl.col("accelerator_model") != UNIDENTIFIED)
    models = unlisted["accelerator_model"].unique().sort().to_list()
    fix = "They count as unclassified. To give one a tier, add it to tiers.csv."
    return [Finding("Chips that are not in the method's table", models, fix)] if models else []


def sizes(observations: Sequence[Observation], zones: pl.DataFrame) -> dict[str, Size]:
    """How much was seen of each observed provider."""
    counted = dict(zones.filter("counted")["provider"].value_counts().rows())
    return {
        each.provider: Size(
            source=str(each.origin.source),
            zones=counted.get(each.provider, 0),
            offerings=each.size,
        )
        for each in observations
        if each.seen_zones
    }


def no_sharp_fall(
    observations: Sequence[Observation], zones: pl.DataFrame, earlier_sizes: Mapping[str, tuple[date, Size]]
) -> list[Finding]:
    now, fix = sizes(observations, zones) if earlier_sizes else {}, "See its coverage before citing the change."
    return [
        Finding(f"{provider}: {what} fell from {before:,} on {day} to {after:,}.", fix=fix)
        for provider, (day, earlier) in earlier_sizes.items()
        for what, before, after in (
            ("zones", earlier.zones, now[provider].zones),
            ("offerings", earlier.offerings, now[provider].offerings),
        )
        if after < before * (1 - SHARP_FALL)
    ]
