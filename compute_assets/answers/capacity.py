"""`capacity` as a public function. Add to its signature and columns, but change nothing."""

import datetime
import logging
from pathlib import Path

import polars as pl

from compute_assets import clock
from compute_assets.answers import estimates
from compute_assets.answers.estimate_text import clusters_caveat
from compute_assets.answers.functions import Answer, Names
from compute_assets.marts import context
from compute_assets.planning.arguments import listed
from compute_assets.reference.countries import group_members, select_countries
from compute_assets.reference.shipped import shipped_pairs
from compute_assets.schemas.context import CLUSTERS
from compute_assets.settings import Settings


def capacity(
    *,
    country: Names = None,
    group: Names = None,
    date: datetime.date | str | None = None,
    store: str | Path | None = None,
) -> pl.DataFrame:
    """One row per country: its known GPU clusters on a day, by Epoch AI's estimates. A group is one more country.

    The day, by default today, needs no snapshot. A country that is asked for and has no cluster has the `status`
    `none_known` and no figure. Clusters are another thing than zones: never add the two.
    """
    day = None if date is None else clock.parse_day(date)
    rows, notes = capacity_answer(listed(country), listed(group), day, store)
    for note in notes:
        logging.getLogger("compute_assets").info(note)
    return rows


def capacity_answer(
    countries: list[str], groups: list[str], day: datetime.date | None, store: str | Path | None = None
) -> Answer:
    """Its notes are the caveat, and then the credit."""
    settings, day = Settings.load(), day or clock.today()
    places = {code: [code] for code in select_countries(countries, None, settings) or ()}
    places |= dict(group_members(name, settings) for name in groups)
    with context.connect_for("GPU clusters", CLUSTERS, store) as con:
        rows = estimates.capacity(con, day, places)
        notes = [clusters_caveat(con, day), *context.credit_lines(con, CLUSTERS)]
    names = pl.col("country").replace(dict(shipped_pairs("countries", "country", "country_name")))
    return Answer(rows.insert_column(2, names.alias("country_name")), notes)
