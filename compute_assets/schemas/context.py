"""Context: other people's estimates of capacity, energy and population. It belongs to no snapshot."""

from datetime import date, datetime
from typing import Any

import pandera.polars as pa

from compute_assets.schemas.base import COUNTRY_CODE, Table, figure
from compute_assets.schemas.tables import PROVIDER, REGION
from compute_assets.vocabulary import CARBON, CLUSTERS, DATA_CENTERS, POPULATION, REGIONS, SECTORS

_COUNTRY = "ISO 3166-1 alpha-2."
_YEAR = "The year that the figures are of."
_GRID = "The grid's yearly average, in grams of CO2 equivalent per kWh."


def _text(description: str) -> Any:
    return pa.Field(nullable=True, description=description)


def _at_least_zero(description: str) -> Any:
    return pa.Field(nullable=True, ge=0, description=description)


def _share(description: str) -> Any:
    return pa.Field(nullable=True, ge=0, le=1, description=description)


class GpuClusters(Table):
    """One row per GPU cluster, or upgrade of one, as estimated by Epoch AI. Some are only planned, and an upgrade
    repeats the cluster before it, so do not sum this table: country_capacity(day) counts the right rows.
    """

    row_number: int = pa.Field(description="The row's place in Epoch AI's file. It can change with each pull.")
    name: str = pa.Field(description="Not unique: Chinese systems share one name, and their figures are rounded.")
    country: str = pa.Field(str_matches=COUNTRY_CODE, description=f"{_COUNTRY} ZZ if it is not known.")
    owner: str = _text("Who owns the cluster.")
    sector: str = pa.Field(isin=SECTORS, nullable=True, description="The owner's sector.")
    status: str = _text("In Epoch AI's words: existing, planned or decommissioned.")
    certainty: str = _text("In Epoch AI's words: confirmed, likely or unlikely.")
    chip: str = _text("The main chip, as Epoch AI spells it.")
    h100_equivalents: float = figure("Peak performance, as a number of NVIDIA H100s.")
    ops_16_bit: float = figure("16-bit operations a second.")
    power_mw: float = figure("Power capacity, in megawatts.")
    in_standard_analysis: bool = pa.Field(description="Whether Epoch AI includes the row in its own analysis.")
    first_operational_on: date = _text("When it began to work.")
    superseded_by: str = _text("The name of the upgrade that takes its place.")
    counted_from: date = _text(
        "The first day on which it counts. Null if it never does: it must be existing, dated and in the standard "
        "analysis."
    )
    superseded_on: date = _text("The first day on which its upgrade counts instead.")

    class Config:
        unique = ("row_number",)


class DataCenterTimelines(Table):
    """One row per large AI data center and date, as estimated by Epoch AI. A row replaces the site's earlier ones, and
    some are forecasts, so do not sum this table: country_data_centers(day) counts the right rows.
    """

    name: str = pa.Field(description="The data center.")
    dated_on: date = pa.Field(description="The day from which the row's figures hold.")
    country: str = pa.Field(str_matches=COUNTRY_CODE, description=f"{_COUNTRY} ZZ if it is not known.")
    h100_equivalents: float = _at_least_zero("Peak performance, as a number of NVIDIA H100s. 0 while it is built.")
    power_mw: float = _at_least_zero("The whole site's power, in megawatts.")
    is_listed: bool = pa.Field(description="Whether Epoch AI's list of data centers has the site, beside its timeline.")
    is_forecast: bool = pa.Field(description="Whether it is dated after the files' own day. Such a row never counts.")

    class Config:
        unique = ("name", "dated_on")


class RegionEnergy(Table):
    """One row per cloud region and year, from the Green Software Foundation's figures. A null is unknown. A region that
    the source lacks has only the carbon of its grid, if that is known.
    """

    provider: str = pa.Field(description=PROVIDER)
    region: str = pa.Field(description=REGION)
    year: int = pa.Field(description=_YEAR)
    pue: float = pa.Field(
        nullable=True, ge=1, description="Power usage effectiveness: all the energy used, over that of the computers."
    )
    wue: float = _at_least_zero("Water usage effectiveness, in litres per kWh.")
    carbon_free_share: float = _share("The provider's share of carbon-free energy, matched hour by hour.")
    grid_gco2_per_kwh: float = _at_least_zero(
        f"{_GRID} Certificates are not deducted. The same for every region on a grid. "
        "Null too where the source gives the region a grid that lies elsewhere."
    )

    class Config:
        unique = ("provider", "region", "year")


class CountryContext(Table):
    """One row per country and year with a population or a grid figure. A null is unknown. No row is an aggregate."""

    country: str = pa.Field(str_matches=COUNTRY_CODE, description=_COUNTRY)
    year: int = pa.Field(description=_YEAR)
    population: int = figure("People, by the World Bank's estimate. It gives none for Taiwan.")
    grid_gco2_per_kwh: float = _at_least_zero(f"{_GRID} From Our World in Data, through CodeCarbon.")

    class Config:
        unique = ("country", "year")


class ContextSources(Table):
    """One row per source of the context, with its credit. A source that was never pulled has no row."""

    source: str = pa.Field(isin=(CLUSTERS, DATA_CENTERS, REGIONS, CARBON, POPULATION), description="The source's id.")
    title: str = pa.Field(description="Whose data it is.")
    url: str = pa.Field(description="Where it is published.")
    licence: str = pa.Field(description="The terms on which it is published.")
    source_ref: str = pa.Field(description="The address or commit that was read.")
    fetched_at: datetime = pa.Field(description="When the pull in use was made, in UTC.")

    class Config:
        unique = ("source",)


class CountryCapacity(Table):
    """One row per country with a known GPU cluster on a day, from Epoch AI's estimates. They hold a small part of the
    world's clusters, so a country without a row has none known. A sum is null if no cluster has the figure.
    """

    day: date = pa.Field(description="The day asked for. It need not have a snapshot.")
    country: str = pa.Field(str_matches=COUNTRY_CODE, description=f"{_COUNTRY} ZZ holds the clusters without one.")
    clusters: int = pa.Field(description="The clusters that count on the day.")
    h100_equivalents: float = figure("Their peak performance, as a number of NVIDIA H100s.")
    h100_share: float = _share("The country's share of all known H100 equivalents.")
    performance_share: float = _share("Its share of all known 16-bit operations a second.")
    power_mw: float = figure("Their power capacity, in megawatts.")
    public_clusters: int = pa.Field(description="Clusters of the public sector.")
    private_clusters: int = pa.Field(description="Clusters of the private sector.")
    public_private_clusters: int = pa.Field(description="Clusters that the two sectors share.")
    public_h100_equivalents: float = figure("The H100 equivalents of the public clusters.")
    private_h100_equivalents: float = figure("The H100 equivalents of the private clusters.")
    public_private_h100_equivalents: float = figure("The H100 equivalents of the shared clusters.")
    clusters_without_h100_equivalents: int = pa.Field(description="Clusters that lack that figure.")
    clusters_without_performance: int = pa.Field(description="Clusters that lack 16-bit operations a second.")
    clusters_without_power: int = pa.Field(description="Clusters that lack a power capacity.")
    clusters_without_sector: int = pa.Field(description="Clusters whose sector is not known.")

    class Config:
        unique = ("day", "country")


class CountryDataCenters(Table):
    """One row per country with a large AI data center that Epoch AI follows, on a day. A country without a row has
    none known. They overlap the clusters of country_capacity: never add the two.
    """

    day: date = pa.Field(description="The day asked for. It need not have a snapshot.")
    country: str = pa.Field(str_matches=COUNTRY_CODE, description=f"{_COUNTRY} ZZ holds the sites without one.")
    data_centers: int = pa.Field(description="The sites that count on the day, those being built included.")
    data_centers_running: int = pa.Field(description="Those of them that have chips at work.")
    data_center_h100_equivalents: float = _at_least_zero("Their peak performance, as a number of NVIDIA H100s.")
    data_center_h100_share: float = _share("The country's share of the H100 equivalents of all these data centers.")
    data_center_power_mw: float = _at_least_zero("Their power, in megawatts.")

    class Config:
        unique = ("day", "country")


CONTEXT: dict[str, type[Table]] = {
    "gpu_clusters": GpuClusters,
    "data_center_timelines": DataCenterTimelines,
    "region_energy": RegionEnergy,
    "country_context": CountryContext,
    "context_sources": ContextSources,
}
CAPACITY: dict[str, type[Table]] = {"country_capacity": CountryCapacity, "country_data_centers": CountryDataCenters}
