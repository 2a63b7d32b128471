"""What a selection cannot tell. Every answer asks here before it gives a zero or a no."""

from collections.abc import Collection, Mapping

import polars as pl

from compute_assets.marts.selection import Selection
from compute_assets.text import some

Places = Mapping[str, list[str]]
"""Countries or groups, each with the codes of its countries."""

# These vendors rent their chips out only in their own cloud.
_OWN_CLOUD = {"AWS": "aws", "Google": "gcp"}


def missing_by_country(gaps: pl.DataFrame) -> pl.DataFrame:
    return gaps.group_by("country").agg(providers_missing=pl.col("provider").unique().sort().str.join(","))


def may_be_unseen(providers_missing: list[str]) -> pl.Expr:
    """Whether a chip, by its `vendor`, could be on offer at one of these providers."""
    elsewhere = [vendor for vendor, cloud in _OWN_CLOUD.items() if cloud not in providers_missing]
    return ~pl.col("vendor").is_in(elsewhere).fill_null(False) & bool(providers_missing)


def places_asked(selection: Selection) -> Places:
    return {code: [code] for code in selection.countries or ()} | dict(selection.groups)


def as_places(rows: pl.DataFrame, places: Places) -> pl.DataFrame:
    """Each place's rows, with the place as their `country`. Without places, the rows as they are."""
    parts = [
        rows.filter(pl.col("country").is_in(members)).with_columns(country=pl.lit(place))
        for place, members in places.items()
    ]
    return pl.concat(parts) if parts else rows


def places_without_zones(selection: Selection) -> list[str]:
    """Say of each place asked for that has no counted zone whether there is none, or whether it was not observed."""
    places = places_asked(selection)
    with_zones = set(as_places(selection.read("zone_tiers"), places)["country"])
    missing = dict(missing_by_country(as_places(selection.gaps, places)).rows())
    if not places:
        others = sorted(missing.keys() - with_zones)
        return [f"Countries with a known region, but no zone observed: {', '.join(others)}."] if others else []
    return [
        f"{place} was not observed: it has regions of {missing[place].replace(',', ', ')}, in which no zone was seen."
        if place in missing
        else f"{place} has no zone among the providers observed."
        for place in sorted(places.keys() - with_zones)
    ]


def none_found(selection: Selection, what: str, vendors: Collection[str] = ()) -> str:
    """For an answer with no rows: whether that means that there is none. `vendors` are of the chips asked about."""
    missing = set(selection.gaps["provider"])
    if vendors and all(vendor in _OWN_CLOUD for vendor in vendors):
        missing &= {_OWN_CLOUD[vendor] for vendor in vendors}
    if missing:
        return f"No {what} was seen, but there may be one. Not fully observed: {some(sorted(missing), 12)}."
    return f"There is no {what} among the providers observed."


def with_dates(rows: pl.DataFrame, evidence: pl.DataFrame, *on: str) -> pl.DataFrame:
    """For last-known rows, add the dates of the oldest and the newest of the zones that each row counts."""
    if "observed_on" not in evidence.columns:
        return rows
    dates = evidence.group_by(on).agg(observed_from=pl.min("observed_on"), observed_to=pl.max("observed_on"))
    return rows.join(dates, on=on, how="left", maintain_order="left")
