"""A ranking, laid out for reading in a terminal."""

import polars as pl

from compute_assets.answers.estimate_text import years
from compute_assets.answers.estimates import NONE_KNOWN
from compute_assets.answers.rank import EITHER, LOWER, MEASURES, NO_FIGURE, RANKED, UNPLACED, UPPER, Measure
from compute_assets.cli import layouts
from compute_assets.cli.notes import print_caption
from compute_assets.cli.output import Format, print_table
from compute_assets.marts.selection import Selection
from compute_assets.vocabulary import NOT_OBSERVED

_MARKS = {LOWER: ">=", UPPER: "<=", EITHER: "~"}
_MEANINGS = {LOWER: "a lower bound", UPPER: "an upper bound", EITHER: "could be higher or lower"}
_SHORT = {
    "tier_1_zones": "tier_1",
    "clusters_without_h100_equivalents": "without_a_figure",
    "zones_with_region_grid": "by_region",
    "zones_with_country_grid": "by_country",
}
_APART = {
    NOT_OBSERVED: "Not observed, so not ranked",
    NO_FIGURE: "Nothing to measure, so not ranked",
    NONE_KNOWN: "None known, so not ranked",
    UNPLACED: "In the total, but not ranked",
}


def print_ranks(selection: Selection, rows: pl.DataFrame, by: str) -> None:
    measure, ranked = MEASURES[by], rows.filter(status=RANKED)
    estimate = measure.estimate
    heading = estimate.unit if estimate else by
    table = ranked.select(
        pl.format("{}{}", pl.when("tied").then(pl.lit("=")).otherwise(pl.lit("")), "rank").alias("rank"),
        "country",
        "country_name",
        pl.Series(heading, [_figure(measure, *row) for row in ranked.select(by, "bound").rows()], pl.String),
        *(_detail(ranked[name]) for name in (estimate.details if estimate else ())),
        pl.col("providers_missing", "^observed_.*$"),
    )
    table = table if measure.of_zones else table.drop("providers_missing")
    print_table(layouts.dated(table), figures=("rank", heading, "population"))

    whose = " and ".join([*selection.groups, *(selection.countries or ())]) or (
        "the countries listed" if estimate else "all countries"
    )
    total = _figure(measure, *rows.select("total", "total_bound").row(0)) if rows.height else "not known"
    lines = [f"{'Over' if estimate else 'Total of'} {whose}, {measure.meaning}: {total}"]
    apart = _APART | ({NO_FIGURE: f"{estimate.no_figure}, so not ranked"} if estimate else {})
    for status, reason in apart.items():
        if names := rows.filter(status=status)["country_name"].to_list():
            lines.append(f"{reason}: {', '.join(names)}.")
    if rows["total_bound"].is_not_null().any():
        why = estimate.why_bound if estimate else "a provider was not observed, or a chip has no tier"
        lines.append(f"{_MARKS[measure.bound]} {_MEANINGS[measure.bound]}: {why}. The true order can differ.")
    print_caption(Format.TABLE, *lines)


def _detail(column: pl.Series) -> pl.Series:
    if column.name.endswith("_years"):
        return pl.Series("year", list(map(years, column)), pl.String)
    if column.name == "population":
        return pl.Series(column.name, list(map("{:,}".format, column)), pl.String)
    return column.rename(_SHORT.get(column.name, column.name))


def _figure(measure: Measure, value: float | None, bound: str | None) -> str:
    return "not known" if value is None else f"{_MARKS.get(bound or '', '')} {measure.text(value)}".strip()
