"""The daily tables, from coverage to the two indicators of the method."""

from datetime import datetime

import pandera.polars as pa

from compute_assets import vocabulary as words
from compute_assets.schemas.base import COUNTRY_CODE, Dated, figure

ZONE_KEY = ("snapshot_date", "provider", "zone_id")

PROVIDER = "The cloud provider, such as aws, or the name given to an import."
REGION = "The provider's id of the region."
COUNTRY = "ISO 3166-1 alpha-2 code, with HK and TW apart from CN. ZZ if unknown."
MODEL = "The chip, spelled as in the method's table; `unidentified` if it cannot be named."
VARIANT = "Form factor or memory size of the chip. Empty if unknown."
TIER = "By the method's table alone. `unclassified`: no listed chip. `no_gpu`: no accelerator."
EXTENDED_TIER = "As `tier`, but also placing chips that the method omits. Those placements are model-labelled."


class Snapshots(Dated):
    """One row per published day."""

    snapshot_id: str = pa.Field(
        description="Names this day's figures for ever: if one of them changes, so does the id. Notes, error texts and "
        "fetch times do not move it."
    )
    published_at: datetime = pa.Field(description="When the day was last published, in UTC.")
    code_version: str = pa.Field(description="The release that published it.")
    method_version: str = pa.Field(description="The version of the counting rules.")
    seeds_hash: str = pa.Field(description="Hash of the seeds in effect, with their notes and sources.")

    class Config:
        unique = ("snapshot_date",)


class Coverage(Dated):
    """What was and was not observed: one row per day, provider and region, and one for each provider as a whole."""

    provider: str = pa.Field(description=PROVIDER)
    region: str = pa.Field(nullable=True, description=f"{REGION} Null on the row for the whole provider.")
    status: str = pa.Field(isin=words.STATUSES, description="How well it was seen.")
    source: str = pa.Field(
        isin=words.SOURCE_NAMES, nullable=True, description="Where the data came from. Null if nowhere."
    )
    source_ref: str = pa.Field(nullable=True, description="The endpoint, commit, package or file that was read.")
    observed_at: datetime = pa.Field(nullable=True, description="When the data was true, in UTC.")
    detail: str = pa.Field(nullable=True, description="The cause of a gap; for a provider, also credit and known gaps.")
    country: str = pa.Field(nullable=True, str_matches=COUNTRY_CODE, description=f"Of the region. {COUNTRY}")
    counted: bool = pa.Field(nullable=True, description="Whether this is a kind of region whose zones are counted.")
    always_listed: bool = pa.Field(
        nullable=True,
        description="Whether this source shows the region to every account. Only then does its absence on another day "
        "mean that it was not there.",
    )
    home_country: str = pa.Field(
        nullable=True, str_matches=COUNTRY_CODE, description="Where the provider is based. Null if unknown."
    )
    in_method: bool = pa.Field(description="Whether the provider is one of the method's seven.")
    failure: str = pa.Field(
        isin=words.FAILURES,
        nullable=True,
        description="The kind of failure that left a gap. Where the archive stood in, that of the API. Null if none, "
        "and on days published before release 0.3.0.",
    )

    class Config:
        unique = ("snapshot_date", "provider", "region")


class DatedZone(Dated):
    provider: str = pa.Field(description=PROVIDER)
    zone_id: str = pa.Field(str_length={"min_value": 1}, description="The zone's account-independent id.")


class Zones(DatedZone):
    """One row per day and zone that a source listed, counted or not."""

    region: str = pa.Field(description=REGION)
    country: str = pa.Field(str_matches=COUNTRY_CODE, description=COUNTRY)
    zone_kind: str = pa.Field(isin=words.ZONE_KINDS, description="`region` stands for a region as a whole.")
    counted: bool = pa.Field(description="Whether the zone enters the indicators.")
    excluded_because: str = pa.Field(isin=words.EXCLUSIONS, nullable=True, description="Why it is not counted.")
    offer_hash: str = pa.Field(
        nullable=True,
        description="Fingerprint of all that the zone offers, in the source's words. Seeds do not move it.",
    )

    class Config:
        unique = ZONE_KEY


class ZoneInstances(DatedZone):
    """One row per day, zone and offering."""

    instance_type: str = pa.Field(description="The provider's name for the type. Empty if it gives none.")
    accelerator_model: str = pa.Field(nullable=True, description=f"{MODEL} Null on CPU types.")
    accelerator_variant: str = pa.Field(description=VARIANT)
    accelerator_count: float = figure("Chips per instance; a fraction for a slice. Null if there is none, or unknown.")
    offering_kind: str = pa.Field(
        isin=words.OFFERING_KINDS,
        description="`attachable` is a chip that is sold apart. `unknown` stands for all that a zone offers, where "
        "its source lists the zone and does not say whether it has a chip.",
    )
    vcpus: float = pa.Field(nullable=True, ge=0, description="Virtual CPUs.")
    memory_gib: float = pa.Field(nullable=True, ge=0, description="Host memory in GiB.")
    accelerator_raw: str = pa.Field(nullable=True, description="The source's own name for the chip.")
    availability: str = pa.Field(isin=words.AVAILABILITIES, description="All but `retired` count as offered.")

    class Config:
        unique = (*ZONE_KEY, "instance_type", "accelerator_model", "accelerator_variant", "accelerator_count")


class ZoneAccelerators(DatedZone):
    """One row per day, counted zone and accelerator on offer."""

    accelerator_model: str = pa.Field(description=MODEL)
    accelerator_variant: str = pa.Field(description=VARIANT)
    max_count: float = figure("The most chips in one instance. Null if unknown.")
    availability: str = pa.Field(isin=words.AVAILABILITIES[:-1], description="The best among its offerings.")
    tier: str = pa.Field(isin=words.TIERS[:-1], description="The chip's tier in the method's table.")
    extended_tier: str = pa.Field(isin=words.TIERS[:-1], description=EXTENDED_TIER)

    class Config:
        unique = (*ZONE_KEY, "accelerator_model", "accelerator_variant")


class ZoneTiers(DatedZone):
    """One row per day and counted zone, with the tier of its best accelerator."""

    region: str = pa.Field(description=REGION)
    country: str = pa.Field(str_matches=COUNTRY_CODE, description=COUNTRY)
    in_method: bool = pa.Field(description="Whether the provider is one of the method's seven.")
    tier: str = pa.Field(isin=words.TIERS, description=TIER)
    extended_tier: str = pa.Field(isin=words.TIERS, description=EXTENDED_TIER)
    best_accelerator: str = pa.Field(
        nullable=True, description="A chip that gives the zone its tier; among equals, the one with most memory."
    )
    has_unclassified: bool = pa.Field(
        description="Whether it offers a chip that the method does not list, or its source does not tell its chips."
    )
    can_train: bool = pa.Field(nullable=True, description="Tier 1. Null, not false, if the zone has an unlisted chip.")
    can_finetune: bool = pa.Field(nullable=True, description="Tier 1 or 2. Null as for `can_train`.")
    can_infer: bool = pa.Field(nullable=True, description="Tier 1, 2 or 3. Null as for `can_train`.")
    accelerator_offer_hash: str = pa.Field(
        nullable=True, description="Fingerprint of the zone's accelerator offerings, in the source's words."
    )

    class Config:
        unique = ZONE_KEY


class CountryShares(Dated):
    """One row per day, country with a counted zone, and tier: the share of the country's zones in that tier."""

    country: str = pa.Field(str_matches=COUNTRY_CODE, description=COUNTRY)
    country_name: str = pa.Field(description="The country's short English name.")
    tier: str = pa.Field(isin=words.TIERS, description=TIER)
    zone_count: int = pa.Field(ge=0, description="Counted zones in the tier, summed over providers.")
    total_zones: int = pa.Field(gt=0, description="All counted zones in the country.")
    share: float = pa.Field(ge=0, le=1, description="`zone_count` divided by `total_zones`.")
    extended_zone_count: int = pa.Field(ge=0, description="As `zone_count`, by extended tier.")
    extended_share: float = pa.Field(ge=0, le=1, description="As `share`, by extended tier.")
    providers_missing: str = pa.Field(
        description="Providers known to be in the country but not fully observed there, comma-separated."
    )

    class Config:
        unique = ("snapshot_date", "country", "tier")


class GpuCounts(Dated):
    """One row per day, country, provider and accelerator model, with how widely it is offered."""

    country: str = pa.Field(str_matches=COUNTRY_CODE, description=COUNTRY)
    provider: str = pa.Field(description=PROVIDER)
    accelerator_model: str = pa.Field(description=MODEL)
    tier: str = pa.Field(isin=words.TIERS[:-1], description="The chip's tier in the method's table.")
    extended_tier: str = pa.Field(isin=words.TIERS[:-1], description=EXTENDED_TIER)
    zone_count: int = pa.Field(
        gt=0, description="A count of zones, and not of chips. It can be summed across rows of one model."
    )

    class Config:
        unique = ("snapshot_date", "country", "provider", "accelerator_model")
