"""Shares, zones and comparisons, laid out for reading in a terminal. CSV and JSON give every column instead."""

from collections.abc import Collection

import polars as pl

from compute_assets.answers.compare import CAUSES
from compute_assets.cli.notes import print_caption
from compute_assets.cli.output import Format, print_rows, print_table
from compute_assets.marts import unknowns
from compute_assets.marts.selection import Selection
from compute_assets.text import date_span, percent, plural
from compute_assets.vocabulary import TIERS

# With more rows than this, the names of the providers missing would make the table several times as long.
_MOST_ROWS_WITH_NAMES = 5


def print_shares(selection: Selection, rows: pl.DataFrame, form: Format, *, quiet: bool = False) -> None:
    """A row per country, and a column per tier with its zones and their share."""
    apart = unknowns.places_without_zones(selection) if selection.places or form is Format.TABLE else []
    if form is not Format.TABLE:
        print_rows(rows, form)
        return print_caption(form, *apart, quiet=quiet)
    cells = [f"{zones} ({percent(share)})" if zones else "0" for zones, share in rows["zone_count", "share"].rows()]
    table = (
        rows.with_columns(cell=pl.Series(cells, dtype=pl.String))
        .group_by("country", "country_name", maintain_order=True)
        .agg(
            pl.col("total_zones").first().alias("zones"),
            *(pl.col("cell").filter(pl.col("tier") == tier).first().alias(tier) for tier in TIERS),
            pl.col("^observed_from$").first().name.map(lambda _: "oldest_data"),
        )
    )
    gaps = unknowns.as_places(unknowns.gaps(selection), unknowns.places_asked(selection))
    table = table.join(unknowns.missing_by_country(gaps), on="country", how="left", maintain_order="left")
    missing, legend = pl.col("providers_missing"), []
    if table.height > _MOST_ROWS_WITH_NAMES and table["providers_missing"].count():
        table = table.with_columns(missing.str.split(",").list.len()).rename({"providers_missing": "missing"})
        legend = ["missing: providers there whose zones are not all counted. `compute-assets country NAME` names them."]
    print_table(table.with_columns(pl.col("^(providers_)?missing$").cast(pl.String).fill_null("")))
    return print_caption(form, *legend, *apart)


def dated(rows: pl.DataFrame) -> pl.DataFrame:
    """For last-known rows, put the dates of the oldest and the newest data in one column."""
    if "observed_from" not in rows.columns:
        return rows
    spans = [first and date_span(first, last) for first, last in rows.select("observed_from", "observed_to").rows()]
    return rows.drop("observed_from", "observed_to").with_columns(observed=pl.Series(spans, dtype=pl.String))


def print_zones(rows: pl.DataFrame, models: Collection[str] = ()) -> None:
    """With `models`, a zone's other chips are only counted. The extended tier is left out where it adds nothing."""
    chips = []
    for offered, limited in rows.select("accelerators", "limited").rows():
        named = [model + "*" * (model in limited) for model in offered if not models or model in models]
        others = len(offered) - len(named)
        chips.append(", ".join(named) + f" and {others} more" * bool(others))
    extended = ["extended_tier"] if (rows["tier"] != rows["extended_tier"]).any() else []
    shown = (
        name for name in ("country", "provider", "zone_id", "region", "tier", *extended, "observed_on") if name in rows
    )
    print_table(rows.select(*shown, accelerators=pl.Series(chips, dtype=pl.String)))
    if any("*" in cell for cell in chips):
        print("* is restricted or sold out in that zone.")


def print_first_seen(rows: pl.DataFrame, form: Format) -> None:
    if form is not Format.TABLE:
        return print_rows(rows, form)

    def marked(flag: str, mark: str, column: str) -> pl.Expr:
        return pl.concat_str(pl.when(flag).then(pl.lit(mark)), column, ignore_nulls=True).alias(column)

    table = rows.select(
        pl.col("accelerator_model").alias("chip"),
        "country",
        "country_name",
        marked("is_bound", "<= ", "first_seen"),
        "absent_on",
        marked("lag_is_uncertain", "~", "lag_days"),
        "providers",
        "providers_unseen",
    )
    print_table(table, figures=("first_seen", "lag_days"))
    bounds = plural(int(rows["is_bound"].sum()), "date is only a bound", "dates are only bounds")
    legend = {
        "It came after absent_on, and by first_seen. lag_days are behind the first country anywhere.": rows.height,
        f"<= {bounds}: it was there when first looked for.": rows["is_bound"].any(),
        "~ This date or the first country's is only a bound, so the lag is uncertain.": rows["lag_is_uncertain"].any(),
        "providers_unseen were first observed there later, already with the chip, so they may have had it first.": any(
            rows["providers_unseen"]
        ),
    }
    return print_caption(form, *(line for line, applies in legend.items() if applies))


def zone_changes(rows: pl.DataFrame) -> pl.DataFrame:
    chips = pl.concat_list(
        pl.col("accelerators_added").list.eval("+" + pl.element()),
        pl.col("accelerators_removed").list.eval("-" + pl.element()),
    )
    mixed = pl.when("both_changed").then(pl.lit("offer and seeds both changed"))
    detail = pl.concat_str("detail", mixed, separator="; ", ignore_nulls=True)
    # A zone that one day did not observe has neither gained nor lost its chips.
    chips = pl.when(pl.col("cause") != "coverage").then(chips.list.join(", ")).otherwise(pl.lit(""))
    tiers = pl.col("tier_before").alias("before"), pl.col("tier_after").alias("after")
    return rows.select("provider", "zone_id", "country", *tiers, "cause", detail, accelerators=chips)


def country_changes(rows: pl.DataFrame) -> pl.DataFrame:
    """Tiers that are empty on both days are left out."""
    rows = rows.filter(pl.sum_horizontal("zones_before", "zones_after") > 0)
    cells = {}
    for prefix, change in (("", "share_change"), ("like_for_like_", "like_for_like_change")):
        for when in ("before", "after"):
            side = rows.select(f"{prefix}{name}_{when}" for name in ("zones", "total", "share")).rows()
            cells[prefix + when] = [
                f"{zones}/{total} ({percent(share)})" if total else None for zones, total, share in side
            ]
        cells[f"{prefix}change"] = [None if share is None else _points(share) for share in rows[change]]
    return rows.select("country", "country_name", "tier").hstack(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)))


def gpu_changes(rows: pl.DataFrame) -> pl.DataFrame:
    names = {"zones_before": "before", "zones_after": "after", "zone_change": "change"}
    names |= {f"{cause}_change": cause for cause in ("like_for_like", *CAUSES)}
    unknown = pl.col("zones_before").is_null() | pl.col("zones_after").is_null()
    # Where a day did not observe the chip, the difference is no change: the causes say what it is.
    return rows.with_columns(pl.when(~unknown).then("zone_change")).rename(names)


def _points(change: float) -> str:
    size = percent(abs(change), 1, " pp")
    return size if size == "0.0 pp" else f"{'+' if change > 0 else '-'}{size}"
