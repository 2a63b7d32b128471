"""The method's rule: a zone takes the tier of its best accelerator."""

import polars as pl

from compute_assets.transforms.observation import combined, fingerprints
from compute_assets.vocabulary import AVAILABILITIES, NO_GPU, TASK_TIERS, UNCLASSIFIED, UNIDENTIFIED

ZONE = ["snapshot_date", "provider", "zone_id"]


def chip_tiers(chips: pl.DataFrame, tiers: pl.DataFrame, extended_tiers: pl.DataFrame) -> pl.DataFrame:
    """Add `tier` and `extended_tier` by `accelerator_model`. The method's table wins wherever it lists the chip."""
    model = "accelerator_model"
    return (
        chips.join(tiers.select(model, "tier"), on=model, how="left", maintain_order="left")
        .join(extended_tiers.select(model, "extended_tier"), on=model, how="left", maintain_order="left")
        .with_columns(
            tier=pl.col("tier").fill_null(UNCLASSIFIED),
            extended_tier=pl.coalesce("tier", "extended_tier", pl.lit(UNCLASSIFIED)),
        )
    )


def zone_accelerators(
    zones: pl.DataFrame, zone_instances: pl.DataFrame, tiers: pl.DataFrame, extended_tiers: pl.DataFrame
) -> pl.DataFrame:
    """The chips on offer in each counted zone."""
    chips = (
        _offered_chips(zone_instances)
        .join(zones.filter("counted"), on=ZONE, how="semi")
        .group_by(*ZONE, "accelerator_model", "accelerator_variant")
        .agg(
            max_count=pl.col("accelerator_count").max(),
            availability=pl.col("availability").cast(pl.Enum(AVAILABILITIES)).min().cast(pl.String),
        )
    )
    return chip_tiers(chips, tiers, extended_tiers)


def zone_tiers(
    zones: pl.DataFrame,
    zone_instances: pl.DataFrame,
    zone_accelerators: pl.DataFrame,
    providers: pl.DataFrame,
    specifications: pl.DataFrame,
) -> pl.DataFrame:
    """A row for every counted zone. Only one that is known to have no chip is `no_gpu`."""
    memory = specifications.group_by("accelerator_model").agg(pl.col("memory_gb").min())
    # Tier names sort best first, and `unclassified` after them all.
    best = (
        zone_accelerators.join(memory, on="accelerator_model", how="left")
        .sort(
            "tier",
            "extended_tier",
            pl.col("accelerator_model") == UNIDENTIFIED,
            -pl.col("memory_gb"),
            "accelerator_model",
            nulls_last=True,
        )
        .group_by(ZONE)
        .agg(
            pl.col("tier", "extended_tier").min(),
            best_accelerator=pl.col("accelerator_model").first(),
            has_unclassified=(pl.col("tier") == UNCLASSIFIED).any(),
        )
    )
    unknown = zone_instances.filter(offering_kind="unknown").select(*ZONE, is_unknown=True).unique()
    without_a_chip = pl.when("is_unknown").then(pl.lit(UNCLASSIFIED)).otherwise(pl.lit(NO_GPU))
    return (
        zones.filter("counted")
        .join(best, on=ZONE, how="left")
        .join(unknown, on=ZONE, how="left")
        .join(_accelerator_offer_hashes(zone_instances), on=ZONE, how="left")
        .join(providers.select("provider", "in_method"), on="provider", how="left")
        .with_columns(
            pl.col("tier", "extended_tier").fill_null(without_a_chip),
            pl.col("in_method").fill_null(False),
            has_unclassified=pl.coalesce("has_unclassified", "is_unknown", False),
        )
        .with_columns(_can(task).alias(f"can_{task}") for task in TASK_TIERS)
    )


def _can(task: str) -> pl.Expr:
    return pl.when(pl.col("tier").is_in(TASK_TIERS[task])).then(True).when(~pl.col("has_unclassified")).then(False)


def _offered_chips(zone_instances: pl.DataFrame) -> pl.DataFrame:
    return zone_instances.filter(pl.col("accelerator_model").is_not_null(), pl.col("availability") != "retired")


def _accelerator_offer_hashes(zone_instances: pl.DataFrame) -> pl.DataFrame:
    chips = _offered_chips(zone_instances)
    marked = chips.with_columns(fingerprints(chips.select("instance_type", "accelerator_raw").iter_rows()))
    return marked.group_by(ZONE).agg(accelerator_offer_hash=combined(pl.col("fingerprint")))
