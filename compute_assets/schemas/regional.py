"""Chips that are known only by region."""

from datetime import date, datetime

import pandera.polars as pa

from compute_assets import vocabulary as words
from compute_assets.schemas.base import COUNTRY_CODE, Dated
from compute_assets.schemas.tables import COUNTRY, EXTENDED_TIER, MODEL, PROVIDER, REGION, VARIANT


class RegionAccelerators(Dated):
    """One row per day, region and accelerator that is known in the region, but in none of its counted zones. These
    chips enter no zone's tier and no share. Few sources tell of them, so a missing row is no evidence.
    """

    provider: str = pa.Field(description=PROVIDER)
    region: str = pa.Field(description=REGION)
    country: str = pa.Field(str_matches=COUNTRY_CODE, description=COUNTRY)
    accelerator_model: str = pa.Field(description=MODEL)
    accelerator_variant: str = pa.Field(description=VARIANT)
    availability: str = pa.Field(isin=words.AVAILABILITIES[:-1], description="The best among its offerings.")
    tier: str = pa.Field(isin=words.TIERS[:-1], description="The chip's tier in the method's table.")
    extended_tier: str = pa.Field(isin=words.TIERS[:-1], description=EXTENDED_TIER)
    part: str = pa.Field(
        nullable=True,
        description="The list that names the chip: `google_regions` is Google's own, as copied by Cyclenerd. Null if "
        "the provider's catalogue offers it without a zone.",
    )
    source: str = pa.Field(isin=words.SOURCE_NAMES, description="Where the row came from.")
    source_ref: str = pa.Field(nullable=True, description="The endpoint, commit, package or file that was read.")
    observed_at: datetime = pa.Field(nullable=True, description="When the data was true, in UTC.")

    class Config:
        unique = ("snapshot_date", "provider", "region", "accelerator_model", "accelerator_variant")


class RegionListings(Dated):
    """One row per day, region and accelerator model that a provider's list of chips by region has ever had, up to that
    day. Only Google has such a list with a history. The dates are those of the list's versions.
    """

    provider: str = pa.Field(description=PROVIDER)
    region: str = pa.Field(description=REGION)
    country: str = pa.Field(str_matches=COUNTRY_CODE, description=COUNTRY)
    accelerator_model: str = pa.Field(description=MODEL)
    absent_on: date = pa.Field(nullable=True, description="The version before the first to have it. Null if none.")
    first_listed: date = pa.Field(description="The first version that has it.")
    last_listed: date = pa.Field(description="The last version that has it.")
    part: str = pa.Field(description="The list: `google_history` is Google's own, as copied by Cyclenerd.")
    source: str = pa.Field(isin=words.SOURCE_NAMES, description="Where the row came from.")
    source_ref: str = pa.Field(description="The commit of the newest version that was read.")
    observed_at: datetime = pa.Field(description="When that version was made, in UTC.")

    class Config:
        unique = ("snapshot_date", "provider", "region", "accelerator_model")
