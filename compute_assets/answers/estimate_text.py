"""The context in words, always marked as other people's estimates."""

from collections.abc import Callable, Collection, Mapping
from datetime import date
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from compute_assets.answers.estimates import NONE_KNOWN
from compute_assets.answers.profile_text import Fact, Profile, is_lower_bound
from compute_assets.marts import context
from compute_assets.text import percent, plural, some
from compute_assets.vocabulary import CARBON, POPULATION, REGIONS, SECTORS

Row = Mapping[str, Any]

ESTIMATES = "These are other people's estimates, with their own years. --verbose names the sources."
NO_CLUSTER = "None known, which does not mean that there are none"
NO_POPULATION = "the World Bank publishes no population"
GRID_CREDIT = "Green Software Foundation for regions, Our World in Data for countries"
_NOT_PULLED = "Not known: its source was never pulled. `compute-assets context` says why."


def clusters_caveat(con: DuckDBPyConnection, day: date) -> str:
    newest = context.clusters_until(con)
    late = f" The data ends on {newest}: later clusters are missing." if newest and day > newest else ""
    return (
        "These are Epoch AI's estimates, of clusters in and outside clouds, and are never added to zones. By its own "
        f"account they held 10-20% of the world's cluster performance in March 2025.{late}"
    )


def data_centers_caveat(con: DuckDBPyConnection, day: date) -> str:
    newest = context.data_centers_until(con)
    late = f" The data ends on {newest}: what it forecasts after that is left out." if newest and day > newest else ""
    return (
        "The data centers are Epoch AI's estimates, of the largest AI sites only. They overlap its clusters, so the "
        f"two are never added.{late}"
    )


def rounded(value: float) -> str:
    """An estimate: whole from 10 up, and with two digits below."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.2g}"


def share(value: float) -> str:
    return "<0.1%" if 0 < value < 0.0005 else percent(value, 1)


def as_text(rows: pl.DataFrame, **forms: Callable[[float], str]) -> pl.DataFrame:
    return rows.with_columns(
        pl.Series(name, [None if value is None else form(value) for value in rows[name]], pl.String)
        for name, form in forms.items()
    )


def capacity_facts(row: Row) -> list[Fact]:
    if row["capacity_status"] is None:
        return [Fact("Clusters", _NOT_PULLED)]
    if row["capacity_status"] == NONE_KNOWN:
        return [Fact("Clusters", NO_CLUSTER)]
    counts = {sector.replace("_", "-"): row[f"{sector}_clusters"] for sector in SECTORS}
    counts["of unknown sector"] = row["clusters_without_sector"]
    sectors = ", ".join(f"{count} {sector}" for sector, count in counts.items() if count)

    def figure(label: str, text: str | None, lacking: str) -> Fact:
        without = row[f"clusters_without_{lacking}"]
        note = f" (no figure for {plural(without, 'cluster')})" if without else ""
        return Fact(label, f"{text or 'Not known'}{note}")

    h100, performance, power = row["h100_equivalents"], row["performance_share"], row["power_mw"]
    h100_text = h100 and f"{rounded(h100)}, {share(row['h100_share'])} of all known"
    return [
        Fact("Clusters", f"{row['clusters']:,}: {sectors}"),
        figure("H100 equivalents", h100_text, "h100_equivalents"),
        figure("16-bit performance", performance and f"{share(performance)} of all known", "performance"),
        figure("Power", power and f"{rounded(power)} MW", "power"),
    ]


def data_center_facts(row: Row) -> list[Fact]:
    if not row["data_centers"]:
        return [Fact("Data centers", NO_CLUSTER if row["data_center_status"] else _NOT_PULLED)]
    facts = [Fact("Data centers", f"{row['data_centers']:,}, of which {row['data_centers_running']:,} running")]
    if h100 := row["data_center_h100_equivalents"]:
        facts.append(Fact("H100 equivalents", f"{rounded(h100)}, {share(row['data_center_h100_share'])} of all known"))
    if power := row["data_center_power_mw"]:
        facts.append(Fact("Power", f"{rounded(power)} MW"))
    return facts


def zone_facts(row: Row, profile: Profile, sources: Collection[str]) -> list[Fact]:
    """`profile` is that of the zones, and `sources` are the ones that are published."""
    facts = [Fact("Tier 1 zones per 10m people", _per_capita(row, profile) if POPULATION in sources else _NOT_PULLED)]
    if row["tier_1_zones"]:
        facts.append(Fact("Grid carbon of Tier 1 zones", _grid(row) if {REGIONS, CARBON} & {*sources} else _NOT_PULLED))
        facts.append(Fact("PUE of Tier 1 zones", _pue(row) if REGIONS in sources else _NOT_PULLED))
    if (national := row["country_grid_gco2_per_kwh"]) is not None:
        facts.append(Fact("Grid carbon of the country", f"{rounded(national)} g CO2e/kWh ({row['country_grid_year']})"))
    return facts


def years(listed: str) -> str:
    """From a comma-separated list, in order."""
    first, last = listed[:4], listed[-4:]
    return first if first == last else f"{first}-{last}"


def _per_capita(row: Row, profile: Profile) -> str:
    lacking, value = row["without_population"], row["tier_1_zones_per_10m_people"]
    if row["population"] is None:
        return f"No figure: {NO_POPULATION} for {profile['country_name']}"
    people = f"{row['population']:,} people in {years(row['population_years'])}"
    people += f"; without {some(lacking.split(','))}, for which {NO_POPULATION}" if lacking else ""
    if value is None or profile["tier_1_zones"] is None:
        return f"Not known: its zones were not observed ({people})"
    if not is_lower_bound(profile):
        return f"{value:,.2f} ({people})"
    return f"At least {value:,.2f} ({people})" if value else f"Not known: no Tier 1 zone seen ({people})"


def _grid(row: Row) -> str:
    own, national = row["zones_with_region_grid"], row["zones_with_country_grid"]
    if (value := row["tier_1_grid_gco2_per_kwh"]) is None:
        return _no_figure(row)
    bases = {"the region's figure": own, "the country's figure": national}
    basis = ", ".join(f"{name} for {count}" for name, count in bases.items() if count)
    return f"{rounded(value)} g CO2e/kWh ({years(row['grid_years'])}), {_mean_of(own + national, row)}: {basis}"


def _pue(row: Row) -> str:
    if row["tier_1_pue"] is None:
        return _no_figure(row)
    return f"{row['tier_1_pue']:.2f} ({years(row['pue_years'])}), {_mean_of(row['zones_with_pue'], row)}"


def _mean_of(count: int, row: Row) -> str:
    zones = f"{plural(row['tier_1_zones'], 'zone')} seen"
    return f"mean of {zones}" if count == row["tier_1_zones"] else f"mean of the {count} with a figure, of {zones}"


def _no_figure(row: Row) -> str:
    return f"Not known: no figure for the {plural(row['tier_1_zones'], 'zone')} seen"
