"""Prices, laid out for a terminal."""

from typing import TYPE_CHECKING

import polars as pl

from compute_assets.answers.price_rows import offer_in_words
from compute_assets.answers.price_trend import LINE
from compute_assets.cli.notes import fitted, print_caption
from compute_assets.cli.output import Format, print_table
from compute_assets.planning.money import money
from compute_assets.text import percent, plural
from compute_assets.vocabulary import HOST_EXTRA, NOT_ON_DEMAND

if TYPE_CHECKING:
    from compute_assets.answers.prices import Found, Question

_MOST_ROWS = 20
_CAVEATS = {NOT_ON_DEMAND: "the machine is not sold on demand", HOST_EXTRA: "the host costs extra"}
_SOURCES = {"skypilot_prices": "SkyPilot", "google_prices": "Cyclenerd", "file": "import"}
_FIGURES = ("chip_hour", "hour", "lowest", "median", "change")
_CHIP = pl.concat_str("accelerator_model", "accelerator_variant", separator=" ").str.strip_chars().alias("chip")
_WAY = pl.col("provisioning").str.replace("_", " ").alias("bought")
_INDICATIVE = pl.when("is_indicative").then(pl.lit("indicative")).otherwise(pl.lit("")).alias("note")


def print_prices(found: "Found", question: "Question", every_row: bool) -> None:
    rows, lists = found.rows, ["provisioning", "currency"]
    firm = found.offers.filter(is_indicative=False).drop_nulls("price_per_chip_hour")
    if question.chips:
        for offer in firm.unique(["accelerator_model", *lists], keep="first", maintain_order=True).to_dicts():
            print(fitted(f"Cheapest {offer['provisioning'].replace('_', ' ')}: {offer_in_words(offer)}."))
        print("Only indicative prices are known.\n" * firm.is_empty())
    if every_row or (question.chips and question.by != "offer"):
        shown, which = rows, ""
    elif question.chips:
        shown, which = rows.filter(pl.int_range(pl.len()).over("accelerator_model", *lists) < _MOST_ROWS), ""
    else:
        shown = rows.unique(["accelerator_model", *lists], keep="first", maintain_order=True)
        which = " for each chip"
    table = _offers(shown) if question.by == "offer" else _summary(shown, question.by)
    print_table(_without_idle_columns(table), figures=_FIGURES)
    lines = [f"The cheapest{which}: {shown.height:,} of {rows.height:,} rows. --all shows the rest."]
    lines = lines if shown.height < rows.height else []
    if question.by != "offer":
        lines.append("lowest and median: for one chip and one hour, with its share of the host.")
    if shown["is_indicative"].any():
        theirs = found.offers.join(shown.filter("is_indicative"), on="accelerator_model", how="semi")
        why = " or ".join(words for caveat, words in _CAVEATS.items() if caveat in set(theirs["caveat"]))
        lines.append(f"indicative: {why}. Such a price never counts as the cheapest.")
    print_caption(Format.TABLE, *lines)


def print_trend(found: "Found", every_row: bool) -> None:
    rows, median = found.rows, pl.col("median_price_per_chip_hour")
    lines = rows.partition_by(LINE, maintain_order=True)
    for line in lines if len(lines) <= _MOST_ROWS // 2 else ():
        print(fitted(_movement(line)))
    moved = (median != median.shift()).over(LINE).fill_null(True) | pl.col("source_changed")
    shown = rows if every_row else rows.filter(moved | (pl.col("snapshot_date") == pl.max("snapshot_date").over(LINE)))
    source = pl.col("source").str.replace_many(_SOURCES).str.replace_all(r"\w+_prices|api", "its own list")
    table = shown.select(
        pl.col("accelerator_model").alias("chip"),
        "provider",
        _WAY,
        "snapshot_date",
        pl.col("offering_count").alias("offerings"),
        *_lowest_and_median(),
        "currency",
        pl.col("median_change").map_elements(_signed, pl.String).alias("change"),
        pl.when("source_changed").then(source + " (new source)").otherwise(source).alias("source"),
    )
    print()
    print_table(table, figures=_FIGURES)
    cut = " Days that repeat the one before are left out: --all shows them." * (shown.height < rows.height)
    print_caption(Format.TABLE, f"For one chip and one hour, on the same offerings throughout.{cut}")


def _movement(line: pl.DataFrame) -> str:
    start, end = line.row(0, named=True), line.row(-1, named=True)
    first, last = (
        f"{money(row['median_price_per_chip_hour'], row['currency'])} on {row['snapshot_date']}" for row in (start, end)
    )
    what = f"{end['accelerator_model']} at {end['provider']}, {end['provisioning'].replace('_', ' ')}"
    what += " (indicative)" * end["is_indicative"]
    if line.height == 1:
        return f"{what}: a median of {last}, its only day with a price."
    caution = " The source changed in between." * line["source_changed"].any()
    over = plural(end["offering_count"], "offering")
    return f"{what}: {_signed(end['median_change'])}, from a median of {first} to {last}, over {over}.{caution}"


def _signed(share: float) -> str:
    return "+" * (share > 0) + percent(share, 1)


def _money(column: str, heading: str) -> pl.Expr:
    return pl.col(column).map_elements(money, pl.String).alias(heading)


def _lowest_and_median() -> list[pl.Expr]:
    return [_money(f"{name}_price_per_chip_hour", name) for name in ("lowest", "median")]


def _offers(rows: pl.DataFrame) -> pl.DataFrame:
    stock = pl.col("availability").replace("available", None).str.replace("_", " ")
    return rows.select(
        _money("price_per_chip_hour", "chip_hour"),
        _money("price_per_hour", "hour"),
        "currency",
        _WAY,
        _CHIP,
        pl.col("accelerator_count").alias("chips"),
        "provider",
        pl.col("instance_type").replace("", None),
        "country",
        pl.coalesce("zone_id", "region").alias("place"),
        pl.col("observed_on").alias("as_of"),
        pl.concat_str(_INDICATIVE.replace("", None), stock, separator=", ", ignore_nulls=True).alias("note"),
    )


def _summary(rows: pl.DataFrame, by: str) -> pl.DataFrame:
    whose = [pl.col("cheapest_provider").alias("cheapest_at")] * (by != "provider")
    count, dated = pl.col("offering_count").alias("offerings"), pl.col("observed_from").alias("as_of")
    return rows.select(by, _CHIP, *_lowest_and_median(), "currency", _WAY, count, *whose, dated, _INDICATIVE)


def _without_idle_columns(table: pl.DataFrame) -> pl.DataFrame:
    """What is the same in every row is said once, above the table."""
    same = [name for name in ("currency", "bought", "as_of") if table[name].n_unique() == 1]
    words = {"currency": "in {}", "bought": "{}", "as_of": "as of {}"}
    if same:
        print(f"Prices {', '.join(words[name].format(table[name][0]) for name in same)}")
    return table.drop(*same, *["note"] * (table["note"] == "").all())
