"""`capacity`: each country's known GPU clusters."""

from collections.abc import Iterator
from typing import Annotated, Unpack

import polars as pl

from compute_assets.answers import estimates
from compute_assets.answers.answer import Answer, Block, Table
from compute_assets.answers.credits import context_credits
from compute_assets.answers.estimate_text import as_text, clusters_caveat, rounded, share
from compute_assets.answers.options import Day, Option, Places, Stored
from compute_assets.answers.question import question
from compute_assets.answers.unknowns import places_asked
from compute_assets.errors import NoSnapshotError
from compute_assets.marts import context
from compute_assets.marts.selection import Selection, select
from compute_assets.reference.shipped import shipped_pairs
from compute_assets.text import plural
from compute_assets.vocabulary import CLUSTERS


class _Scope(Places, Stored, total=False):
    date: Annotated[Day, Option("Any day, with a snapshot or not. Default: today.")]


@question
def capacity(**scope: Unpack[_Scope]) -> Iterator[Answer]:
    """One row per country: its known GPU clusters on a day, by Epoch AI's estimates. A group is one more country.

    The day, by default today, needs no snapshot. A country that is asked for and has no cluster has the `status`
    `none_known` and no figure. Clusters are another thing than zones: never add the two.
    """
    try:
        with select(**scope, of_zones=False) as selection:
            yield answer(selection)
    except NoSnapshotError:
        if scope["snapshot"]:
            raise
        raise context.not_published("GPU clusters") from None


def answer(selection: Selection) -> Answer:
    con, day, places = selection.con, selection.day, places_asked(selection)
    context.require(con, "GPU clusters", CLUSTERS, by_id=selection.one_day)
    names = pl.col("country").replace(dict(shipped_pairs("countries", "country", "country_name")))
    rows = estimates.capacity(con, day, places).insert_column(2, names.alias("country_name"))
    if rows.is_empty():
        headline = "No cluster is known on that day."
    elif places:
        headline = f"Clusters known on {day}."
    else:
        clusters, h100 = rows.select(pl.sum("clusters", "h100_equivalents")).row(0)
        headline = f"{plural(clusters, 'cluster')} known on {day}, with {rounded(h100)} H100 equivalents."
    found = Answer(rows=rows, headline=[headline], layout=lambda: _layout(rows), caveats=[clusters_caveat(con, day)])
    return estimates.answer_of_estimates(selection, found, context_credits(con, CLUSTERS))


def _layout(rows: pl.DataFrame) -> Iterator[Block]:
    if rows.is_empty():
        return
    table = as_text(rows, h100_equivalents=rounded, h100_share=share, performance_share=share, power_mw=rounded).select(
        "country",
        "country_name",
        pl.col("clusters").cast(pl.String).fill_null("none known"),
        "h100_equivalents",
        "h100_share",
        pl.col("performance_share").alias("16_bit_share"),
        "power_mw",
        without_h100="clusters_without_h100_equivalents",
        without_mw="clusters_without_power",
    )
    yield from (Table(table, table.columns[2:]), "", "The last two columns count the clusters that lack a figure.")
