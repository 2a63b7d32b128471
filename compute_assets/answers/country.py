"""The countries or the group of a selection: their profiles and chips."""

import polars as pl

from compute_assets.marts.regional import IN_WORDS, in_profiles, regional_chips
from compute_assets.marts.selection import Selection
from compute_assets.marts.unknowns import as_places, gaps, with_dates
from compute_assets.schemas.base import conform
from compute_assets.schemas.profiles import NO_ZONE, ORIGINS, CountryProfiles
from compute_assets.text import plural, some
from compute_assets.transforms.profiles import COUNTS, by_extended_tier, country_profiles, origin
from compute_assets.transforms.tiers import ZONE
from compute_assets.vocabulary import NOT_OBSERVED, TASK_TIERS

_QUALIFIERS = (*(f"missing_{name}" for name in ORIGINS), *(f"only_limited_{task}" for task in TASK_TIERS))
FOR_TEXT = (*_QUALIFIERS, *IN_WORDS, "members")
"""What a profile has beside the mart's columns, so that it can be put in words."""


def profiles(selection: Selection, *, extended: bool = False) -> pl.DataFrame:
    """Rows as in `country_profiles`, with `FOR_TEXT`. With `extended`, every column goes by the extended tiers.

    Unlike in the mart, a no or a zero gives way to every cloud that the seeds know of, pulled or not.
    """
    published = selection.read("country_profiles").sort("country")
    read = selection.everywhere.read
    tiers, offered = _tables(selection.everywhere, extended)
    rows = published
    if selection.providers is not None or extended:
        rows = country_profiles(tiers, offered, read("coverage"), read("accelerators"), published)
        rows = conform(CountryProfiles, rows.join(published, on="country", how="semi"))
    rows = in_profiles(_qualified(rows, tiers, offered, gaps(selection)), regional_chips(selection), extended=extended)
    return rows.with_columns(members=pl.concat_list("country"))


def group_profile(selection: Selection, *, extended: bool = False) -> pl.DataFrame:
    """The selection's one group as if it were a country. What is based in any of its members is domestic."""
    [(name, members)] = selection.groups.items()

    def as_one(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(pl.col("^(home_|vendor_)?country$").replace(members, [name] * len(members)))

    tiers, offered = _tables(selection, extended)
    coverage, vendors = as_one(selection.everywhere.read("coverage")), as_one(selection.read("accelerators"))
    names = pl.DataFrame({"country": [name], "country_name": [name]})
    rows = conform(CountryProfiles, country_profiles(as_one(tiers), offered, coverage, vendors, names))
    rows = _qualified(rows.filter(country=name), as_one(tiers), offered, as_one(gaps(selection)))
    rows = in_profiles(rows, as_one(regional_chips(selection)), extended=extended)
    return rows.with_columns(members=pl.lit(members))


def chips(selection: Selection) -> pl.DataFrame:
    """One row per country and model: the zones that offer it. A group is one country."""
    counts = as_places(selection.read("gpu_counts"), selection.groups)
    rows = (
        counts.group_by("snapshot_date", "country", "accelerator_model", "tier", "extended_tier")
        .agg(pl.col("zone_count").sum(), providers=pl.col("provider").unique().sort().str.join(","))
        .sort("country", "tier", -pl.col("zone_count"), "accelerator_model")
    )
    offered = selection.read("zone_accelerators").join(selection.read("zone_tiers").select(*ZONE, "country"), on=ZONE)
    return with_dates(rows, as_places(offered, selection.groups), "country", "accelerator_model")


def evidence(selection: Selection) -> pl.DataFrame:
    """For last known: the zones by provider and by the date of their data."""
    return (
        selection.read("zone_tiers")
        .group_by("provider", "observed_on", "from_snapshot")
        .agg(zone_count=pl.len(), tier_1_zones=(pl.col("tier") == "tier_1").sum())
        .sort("provider", "observed_on", "from_snapshot")
    )


def _tables(selection: Selection, extended: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    tables = selection.read("zone_tiers"), selection.read("zone_accelerators")
    return by_extended_tier(*tables) if extended else tables


def _qualified(rows: pl.DataFrame, tiers: pl.DataFrame, offered: pl.DataFrame, gaps: pl.DataFrame) -> pl.DataFrame:
    """Make null each no and zero that one of the gaps could change, and add what the words need."""
    provider = pl.col("provider")
    missing = gaps.with_columns(origin=origin("home_country")).unique(["country", "provider"]).sort(provider)
    by_origin = (provider.filter(pl.col("origin") == o).str.join(", ").alias(f"missing_{o}") for o in ORIGINS)
    missing = missing.group_by("country").agg(*by_origin, providers_missing=provider.str.join(","))
    columns = rows.columns
    rows = rows.drop("providers_missing").join(missing, on="country", how="left", maintain_order="left")
    rows = rows.with_columns(pl.col("providers_missing", "^missing_.*$").fill_null(""))

    has_gap = pl.col("providers_missing") != ""
    unseen = has_gap & (pl.col("status") == NO_ZONE)
    rows = rows.with_columns(
        *(pl.when(pl.col(f"can_{task}") | ~has_gap).then(f"can_{task}") for task in TASK_TIERS),
        pl.when(~unseen).then(COUNTS).name.keep(),
        status=pl.when(unseen).then(pl.lit(NOT_OBSERVED)).otherwise("status"),
    )
    for name in ORIGINS:
        count = pl.col(f"ai_zones_provider_{name}")
        rows = rows.with_columns(pl.when((count > 0) | (pl.col(f"missing_{name}") == "")).then(count))

    placed = offered.join(tiers.select(*ZONE, "country"), on=ZONE)
    for task, task_tiers in TASK_TIERS.items():
        limited = _only_limited(placed.filter(pl.col("tier").is_in(task_tiers)))
        rows = rows.with_columns(
            pl.col("country").replace_strict(limited, default="", return_dtype=pl.String).alias(f"only_limited_{task}")
        )
    return with_dates(rows.select(*columns, *_QUALIFIERS), tiers, "country")


def _only_limited(offered: pl.DataFrame) -> dict[str, str]:
    """The countries in which none of these offers is open to all, each with what there is."""
    closed = offered.filter((pl.col("availability") != "available").all().over("country"))
    return {str(country): _described(offers) for (country,), offers in closed.group_by("country")}


def _described(offers: pl.DataFrame) -> str:
    def distinct(column: str) -> list[str]:
        return offers[column].unique().sort().to_list()

    where = f"{plural(offers.select(ZONE).n_unique(), 'zone')} of {some(distinct('provider'))}"
    state = " or ".join(distinct("availability")).replace("_", " ")
    return f"{state}: {some(distinct('accelerator_model'), 3)} in {where}"
