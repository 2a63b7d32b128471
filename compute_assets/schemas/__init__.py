"""Every table and seed, with each column described once."""

from compute_assets.schemas import seeds, tables
from compute_assets.schemas.accelerators import Accelerators
from compute_assets.schemas.base import Table
from compute_assets.schemas.prices import CountryPremiums, CountryPrices, InstancePrices
from compute_assets.schemas.profiles import CountryProfiles
from compute_assets.schemas.regional import RegionAccelerators, RegionListings

SCHEMAS: dict[str, type[Table]] = {
    "snapshots": tables.Snapshots,
    "zones": tables.Zones,
    "coverage": tables.Coverage,
    "zone_instances": tables.ZoneInstances,
    "zone_accelerators": tables.ZoneAccelerators,
    "zone_tiers": tables.ZoneTiers,
    "country_shares": tables.CountryShares,
    "gpu_counts": tables.GpuCounts,
    "accelerators": Accelerators,
    "country_profiles": CountryProfiles,
    "region_accelerators": RegionAccelerators,
    "region_listings": RegionListings,
    "instance_prices": InstancePrices,
    "country_prices": CountryPrices,
    "country_premiums": CountryPremiums,
    "countries": seeds.Countries,
    "country_groups": seeds.CountryGroups,
}
