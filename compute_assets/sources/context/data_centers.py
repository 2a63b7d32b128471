"""Epoch AI's data centers: a list of sites, and each one's timeline, which runs on into forecasts."""

from datetime import date

import polars as pl

from compute_assets.collect.replies import Replies
from compute_assets.providers.epoch_centers import CENTERS, DAY, TIMELINES
from compute_assets.sources.archives.files import Malformed
from compute_assets.sources.context.parsers import Headings, country_codes, read_csv, typed
from compute_assets.text import some
from compute_assets.vocabulary import UNKNOWN_COUNTRY

HEADINGS: Headings = {
    "name": ("Data center", pl.String),
    "dated_on": ("Date", pl.Date),
    "h100_equivalents": ("H100 equivalents", pl.Float64),
    "power_mw": ("Power (MW)", pl.Float64),
}
_SITE_HEADINGS: Headings = {
    "name": ("Name", pl.String),
    "country_as_given": ("Country", pl.String),
    "current": ("Current H100 equivalents", pl.Float64),
}


def parse(content: bytes) -> pl.DataFrame:
    """From the replies of one pull, the rows of the timelines."""
    replies = Replies(content)
    sites = typed(read_csv(replies.file(CENTERS)), _SITE_HEADINGS).drop_nulls("name")
    rows = typed(read_csv(replies.file(TIMELINES)), HEADINGS).drop_nulls(["name", "dated_on"])
    _check_whole(sites, rows)
    sites = sites.with_columns(country=country_codes(sites["country_as_given"]), is_listed=True)
    rows = rows.join(sites, on="name", how="left")
    return rows.with_columns(
        pl.col("country").fill_null(UNKNOWN_COUNTRY),
        pl.col("is_listed").fill_null(False),
        is_forecast=pl.col("dated_on") > _own_day(rows, date.fromisoformat(replies.one(DAY))),
    )


def _check_whole(sites: pl.DataFrame, rows: pl.DataFrame) -> None:
    """A file that was cut at the end of a line shows only by what the other one has."""
    if lacking := sorted(set(sites.filter(pl.col("current") > 0)["name"]) - set(rows["name"])):
        raise Malformed(f"has no timeline of {some(lacking, 3)}, and may be cut short")
    if not sites.height or sites.height < 0.9 * rows["name"].n_unique():
        raise Malformed(f"lists {sites.height} of the {rows['name'].n_unique()} data centers, and may be cut short")


def _own_day(rows: pl.DataFrame, pulled_on: date) -> date:
    """The date of the newest row that was no forecast when the files were made, which may be long before the pull.

    The files do not state their day. It is the first on which most timelines give their site's current figure.
    """
    stated = rows.drop_nulls(["h100_equivalents", "current"]).sort("dated_on")
    agrees = ((pl.col("h100_equivalents") - pl.col("current")).abs() < 1).cast(pl.Int64)
    days = (
        stated.with_columns(change=(agrees - agrees.shift(fill_value=0)).over("name"))
        .group_by("dated_on", maintain_order=True)
        .agg(pl.sum("change"))
        .select("dated_on", agreeing=pl.col("change").cum_sum())
        .filter(pl.col("dated_on") <= pulled_on)
    )
    best = days.filter(pl.col("agreeing") == pl.max("agreeing"), 2 * pl.col("agreeing") > stated["name"].n_unique())
    if best.is_empty():
        raise Malformed("has timelines that on no day give the current figures, so forecasts cannot be told apart")
    own: date = best["dated_on"][0]
    return own
