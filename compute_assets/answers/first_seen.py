"""When each chip reached each country."""

from datetime import date

import polars as pl

from compute_assets.errors import InputError
from compute_assets.marts import regional
from compute_assets.marts.days import held_columns
from compute_assets.marts.selection import Selection

_KEY = ["country", "accelerator_model"]


def first_seen(selection: Selection, models: list[str] | None = None) -> pl.DataFrame:
    """One row per country and model, from the snapshots up to the selection's day.

    `is_bound`: it was not seen to arrive, so it may have come at any earlier time. Otherwise it came after `absent_on`.
    `lag_days` count from the first country anywhere, also one that was not chosen. `providers_unseen` offer the chip
    there on a later day, and had not been observed there yet, so they may have had it first.
    """
    if selection.by_id or selection.last_known:
        raise InputError("--first-seen reads every snapshot up to the day. Drop --snapshot and --last-known.")
    offers = _offers(selection)
    offers = offers if models is None else offers.filter(pl.col("accelerator_model").is_in(models))
    since = pl.col("since")
    rows = offers.sort("provider").group_by(_KEY).agg(
        first_seen=since.min(),
        last_seen=pl.max("until"),
        providers=pl.col("provider").filter(since == since.min()).str.join(","),
        providers_unseen=pl.col("provider").filter(since == pl.col("looked"), since > since.min()).str.join(","),
    )  # fmt: skip
    rows = rows.join(_arrivals(selection, rows), on=[*_KEY, "first_seen"], how="left")
    was_offered = (pl.col("in_region_since") < pl.col("first_seen")).fill_null(False)
    rows = rows.join(_in_regions(selection), on=_KEY, how="left").with_columns(pl.when(~was_offered).then("absent_on"))
    rows = rows.with_columns(is_bound=pl.col("absent_on").is_null())

    first, is_bound = pl.col("first_seen"), pl.col("is_bound")
    leader_is_bound = is_bound.filter(first == first.min()).any().over("accelerator_model")
    rows = rows.join(selection.everywhere.read("country_profiles").select("country", "country_name"), "country", "left")
    rows = rows.select(
        "accelerator_model",
        "country",
        pl.coalesce("country_name", "country"),
        *("first_seen", "is_bound", "absent_on"),
        (first - first.min().over("accelerator_model")).dt.total_days().alias("lag_days"),
        (is_bound | leader_is_bound).alias("lag_is_uncertain"),
        *("last_seen", "providers", "providers_unseen"),
    ).sort("accelerator_model", "first_seen", "country")
    return rows if selection.places is None else rows.filter(pl.col("country").is_in(selection.places))


def _offers(selection: Selection) -> pl.DataFrame:
    """When each provider offered a model in a country, and when its zones there were first `looked` at."""
    so_far = f"snapshot_date <= DATE '{selection.day}' AND {selection.of_providers}"
    query = f"""
        FROM (
            SELECT country, provider, accelerator_model, min(snapshot_date) AS since, max(snapshot_date) AS until
            FROM gpu_counts WHERE {so_far} GROUP BY ALL
        ) JOIN (
            SELECT country, provider, min(snapshot_date) AS looked FROM zone_tiers WHERE {so_far} GROUP BY ALL
        ) USING (country, provider)
    """
    return pl.DataFrame(selection.con.sql(query))


def _in_regions(selection: Selection) -> pl.DataFrame:
    """When each model was first offered in a region of a country, with no zone named."""
    if not held_columns(selection.con, regional.TABLE):
        return pl.DataFrame(schema=dict.fromkeys(_KEY, pl.String) | {"in_region_since": pl.Date})
    query = f"""
        SELECT country, accelerator_model, min(snapshot_date) AS in_region_since
        FROM {regional.TABLE} WHERE {selection.of_providers} GROUP BY ALL
    """
    return pl.DataFrame(selection.con.sql(query))


def _arrivals(selection: Selection, firsts: pl.DataFrame) -> pl.DataFrame:
    """The first sightings that were arrivals, each with the date of the last data that lacked the chip."""
    query = "SELECT country, accelerator_model, first_seen, absent_on FROM accelerator_first_seen WHERE is_arrival"
    if selection.providers is None:
        return pl.DataFrame(selection.con.sql(query))
    # The view is about all providers together. For some, each first day is compared with their snapshot before it.
    found = [_arrivals_on(selection, day) for day in firsts["first_seen"].unique()]
    return pl.concat([pl.DataFrame(selection.con.sql(f"{query} LIMIT 0")), *(f for f in found if f is not None)])


def _arrivals_on(selection: Selection, day: date) -> pl.DataFrame | None:
    earlier = f"SELECT max(snapshot_date) FROM zone_tiers WHERE snapshot_date < ? AND {selection.of_providers}"
    [(before,)] = selection.con.execute(earlier, [day]).fetchall()
    if before is None:
        return None
    query = f"""
        SELECT z.country, accelerator_model, DATE '{day}' AS first_seen,
            least(DATE '{before}', CAST(min(observed_at) AS DATE)) AS absent_on
        FROM (
            SELECT *, unnest(accelerators_added) AS accelerator_model
            FROM compare_zones(DATE '{before}', DATE '{day}') WHERE {selection.of_providers}
        ) AS z
        LEFT JOIN (FROM coverage WHERE snapshot_date = DATE '{before}') USING (provider, region)
        GROUP BY z.country, accelerator_model HAVING bool_and(cause = 'provider')
    """
    return pl.DataFrame(selection.con.sql(query))
