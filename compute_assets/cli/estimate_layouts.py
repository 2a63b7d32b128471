"""The context, laid out for reading in a terminal."""

from collections.abc import Callable, Sequence

import polars as pl

from compute_assets.answers import estimate_text
from compute_assets.answers.estimate_text import rounded, share
from compute_assets.answers.estimates import NONE_KNOWN
from compute_assets.answers.profile_text import Fact, Profile
from compute_assets.cli.notes import fitted, print_caption
from compute_assets.cli.output import Format, print_table
from compute_assets.marts import context
from compute_assets.marts.selection import Selection
from compute_assets.text import plural


def print_estimates(selection: Selection, rows: pl.DataFrame, profile: Profile) -> None:
    row, con = rows.row(0, named=True), selection.con
    capacity, others = estimate_text.capacity_facts(row), estimate_text.zone_facts(row, profile, context.sources(con))
    width = max(len(fact.label) for fact in (*capacity, *others))

    def lines(facts: Sequence[Fact]) -> list[str]:
        return [fitted(f"  {fact.label:<{width}}  {fact.text}", width + 4) for fact in facts]

    print("Known GPU clusters", *lines(capacity), sep="\n")
    if row["capacity_status"]:
        print(fitted(f"  {estimate_text.clusters_caveat(con, selection.day)}"))
    print("", "People and energy", *lines(others), sep="\n")
    print(f"  Estimates: World Bank for people, {estimate_text.GRID_CREDIT}.", flush=True)


def print_clusters(selection: Selection, rows: pl.DataFrame) -> None:
    if rows.height:
        shown = _as_text(rows, h100_equivalents=rounded, power_mw=rounded).drop("certainty", "owner")
        print_table(shown if selection.groups else shown.drop("country"), figures=("h100_equivalents", "power_mw"))
    else:
        print(estimate_text.NO_CLUSTER)
    print_caption(Format.TABLE, estimate_text.clusters_caveat(selection.con, selection.day))


def print_energy(rows: pl.DataFrame) -> None:
    if rows.height:
        print_table(rows)
        print_caption(Format.TABLE, f"Estimates: {estimate_text.GRID_CREDIT}.")
    else:
        print("No Tier 1 zone was seen.", flush=True)


def print_capacity(rows: pl.DataFrame, *, with_total: bool) -> None:
    if rows.is_empty():
        print("No cluster is known on that day.")
        return
    is_none = pl.col("status") == NONE_KNOWN
    table = _as_text(
        rows, h100_equivalents=rounded, h100_share=share, performance_share=share, power_mw=rounded
    ).select(
        "country",
        "country_name",
        pl.when(is_none).then(pl.lit("none known")).otherwise(pl.col("clusters").cast(pl.String)).alias("clusters"),
        "h100_equivalents",
        "h100_share",
        pl.col("performance_share").alias("16_bit_share"),
        "power_mw",
        pl.col("clusters_without_h100_equivalents").alias("without_h100"),
        pl.col("clusters_without_power").alias("without_mw"),
    )
    if with_total:
        clusters, h100 = rows.select(pl.sum("clusters", "h100_equivalents")).row(0)
        print(f"{plural(clusters, 'cluster')} known on {rows['day'][0]}, with {rounded(h100)} H100 equivalents.\n")
    else:
        print(f"Clusters known on {rows['day'][0]}.\n")
    print_table(table, figures=table.columns[2:])
    print_caption(Format.TABLE, "The last two columns count the clusters that lack a figure.")


def _as_text(rows: pl.DataFrame, **forms: Callable[[float], str]) -> pl.DataFrame:
    return rows.with_columns(
        pl.Series(name, [value and form(value) for value in rows[name]], pl.String) for name, form in forms.items()
    )
