"""The country profiles: what can be done in each country, and on whom that depends.

The three layers (territory, provider, chip vendor) follow Hawkins, Lehdonvirta and Wu (2025). The measures are this
project's own.
"""

from typing import Any

import pandera.polars as pa

from compute_assets import vocabulary as words
from compute_assets.schemas.base import COUNTRY_CODE, Dated
from compute_assets.schemas.tables import COUNTRY, EXTENDED_TIER
from compute_assets.vocabulary import HAS_ZONES, NO_ZONE


def _count(description: str) -> Any:
    return pa.Field(nullable=True, description=description)


def _fraction(description: str) -> Any:
    return pa.Field(nullable=True, gt=0, le=1, description=f"{description} Null without an AI-capable zone.")


class CountryProfiles(Dated):
    """One row per day and country, observed or not. Counts are null where nothing was observed, and are lower bounds
    where `providers_missing` is not empty.
    """

    country: str = pa.Field(str_matches=COUNTRY_CODE, description=COUNTRY)
    country_name: str = pa.Field(description="The country's short English name.")
    status: str = pa.Field(
        isin=(HAS_ZONES, NO_ZONE, words.NOT_OBSERVED),
        description="`has_zones`: a zone was counted. `no_zone`: the observed providers have none here, and no "
        "unobserved one is known to. `not_observed`: none was counted, but a region known to be here went unobserved.",
    )
    providers: str = pa.Field(description="Providers with a counted zone in the country, comma-separated.")
    providers_missing: str = pa.Field(
        description="Providers known to be in the country but not fully observed there, comma-separated."
    )
    total_zones: int = _count("Counted zones, summed over providers.")
    tier_1_zones: int = _count("Zones in Tier 1.")
    best_tier: str = pa.Field(
        isin=words.TIERS, nullable=True, description="The best `tier` among the counted zones. Null if there is none."
    )
    best_extended_tier: str = pa.Field(
        isin=words.TIERS, nullable=True, description=f"The best extended tier. {EXTENDED_TIER}"
    )
    can_train: bool = pa.Field(
        nullable=True,
        description="Whether a zone is in Tier 1. Null where a chip that the method does not list, a chip in "
        "`region_accelerators` or one of `providers_missing` could change a no.",
    )
    can_finetune: bool = pa.Field(nullable=True, description="Whether a zone is in Tier 1 or 2. Null as `can_train`.")
    can_infer: bool = pa.Field(nullable=True, description="Whether a zone is in Tier 1, 2 or 3. Null as `can_train`.")
    ai_zones: int = _count("AI-capable zones: those that offer a chip in the method's Tier 1, 2 or 3.")
    undecided_zones: int = _count(
        "Zones that are not in `ai_zones`, but offer a chip that the method does not list, or whose chips "
        "are not known."
    )

    ai_zones_provider_domestic: int = _count(
        "AI-capable zones of providers based in this country. A US provider in the US is domestic, as is a Chinese "
        "one in CN, but not in HK. Null, not 0, if no known cloud is based here. In all five `ai_zones_provider_` "
        "columns, a 0 is null if a missing provider has that origin. The rest add up to `ai_zones`."
    )
    ai_zones_provider_us: int = _count("AI-capable zones of foreign providers based in the US.")
    ai_zones_provider_china: int = _count("AI-capable zones of foreign providers based in China (CN).")
    ai_zones_provider_other: int = _count("AI-capable zones of providers based in another known foreign country.")
    ai_zones_provider_unknown: int = _count("AI-capable zones of providers whose home country is not known.")

    ai_zones_vendor_domestic: int = _count(
        "Zones that offer a Tier 1 to 3 chip from a vendor based in this country. The vendor designs the chip, "
        "wherever it is made. A zone counts under each origin that it offers, so the five `ai_zones_vendor_` columns "
        "can add up to more than `ai_zones`."
    )
    ai_zones_vendor_us: int = _count("Zones that offer such a chip from a foreign vendor based in the US.")
    ai_zones_vendor_china: int = _count("Zones that offer such a chip from a foreign vendor based in China (CN).")
    ai_zones_vendor_other: int = _count("Zones that offer such a chip from a vendor in another known foreign country.")
    ai_zones_vendor_unknown: int = _count("Zones that offer such a chip whose vendor's country is not known.")

    top_provider: str = pa.Field(
        nullable=True, description="The provider with most AI-capable zones; among equals, the first by name."
    )
    top_provider_share: float = _fraction("Its share of the AI-capable zones.")
    provider_hhi: float = _fraction(
        "Herfindahl-Hirschman index: the sum of the providers' squared shares of AI-capable zones. 1 is one provider."
    )
    top_vendor: str = pa.Field(
        nullable=True,
        description="The chip vendor with the largest share; among equals, the first by name. Chips whose vendor is "
        "not known count as one vendor, `unknown`.",
    )
    top_vendor_share: float = _fraction(
        "Its share of the AI-capable zones, each zone being split equally among the vendors of its Tier 1 to 3 chips. "
        "This is no share of chips or of sales."
    )
    vendor_hhi: float = _fraction("The sum of the vendors' squared shares, as in `top_vendor_share`. 1 is one vendor.")
    largest_tier_1_provider: str = pa.Field(
        nullable=True, description="The provider with most Tier 1 zones; among equals, the first by name."
    )
    tier_1_zones_without_largest: int = _count("The Tier 1 zones left if `largest_tier_1_provider` is lost.")

    class Config:
        unique = ("snapshot_date", "country")
