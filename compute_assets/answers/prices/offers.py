"""The prices of one day: each offer, or the lowest and the median by country or by provider."""

from collections.abc import Iterator

import polars as pl

from compute_assets.answers.answer import Answer, Block, Table, answer_from
from compute_assets.answers.credits import credits_of
from compute_assets.answers.price_rows import (
    PRICE_LIMITS,
    cheapest_first,
    currency_notes,
    offer_in_words,
    priced_offerings,
    summarized,
)
from compute_assets.answers.prices.asked import FIGURES, LOWEST_AND_MEDIAN, WAY, Asked, as_money, in_an_archive
from compute_assets.marts.selection import Selection
from compute_assets.text import some
from compute_assets.vocabulary import CHIP_KEY, HOST_EXTRA, NOT_ON_DEMAND

_OF_AN_OFFER = (
    *("snapshot_date", "provider", "country", "region", "zone_id", "instance_type", *CHIP_KEY, "accelerator_count"),
    *("provisioning", "price_per_hour", "price_per_chip_hour", "currency", "converted_from", "is_indicative"),
    *("caveat", "availability", "source_ref", "observed_on"),
)
# Prices are compared only within one of these.
_LIST = ("accelerator_model", "provisioning", "currency")
_MOST_ROWS = 20
_CAVEATS = {NOT_ON_DEMAND: "the machine is not sold on demand", HOST_EXTRA: "the host costs extra"}
_CHIP = pl.concat_str(CHIP_KEY, separator=" ").str.strip_chars().alias("chip")
_INDICATIVE = pl.when("is_indicative").then(pl.lit("indicative")).otherwise(pl.lit("")).alias("note")


def offers_answer(selection: Selection, asked: Asked, by: str) -> Answer:
    wanted = asked.chips.filter & pl.col("provisioning").is_in(asked.provisioning)
    offers = cheapest_first(priced_offerings(selection, asked.rates).filter(wanted))
    rows = offers.select(_OF_AN_OFFER) if by == "offer" else summarized(offers, by)
    return answer_from(
        selection,
        rows,
        headline=_cheapest(offers) if asked.chips.models and offers.height else [],
        layout=lambda: _layout(rows, offers, asked, by) if rows.height else [],
        gaps=_unknown(selection, asked, offers, wanted),
        caveats=currency_notes(offers, asked.rates),
        remarks=asked.chips.notes,
        details=[PRICE_LIMITS],
        credits=lambda: credits_of(offers, "prices"),
    )


def _cheapest(offers: pl.DataFrame) -> list[str]:
    firm = offers.filter(is_indicative=False).drop_nulls("price_per_chip_hour")
    return [
        f"Cheapest {offer['provisioning'].replace('_', ' ')}: {offer_in_words(offer)}, as of {offer['observed_on']}."
        for offer in firm.unique(_LIST, keep="first", maintain_order=True).to_dicts()
    ] or ["Only indicative prices are known."]


def _unknown(selection: Selection, asked: Asked, offers: pl.DataFrame, wanted: pl.Expr) -> list[str]:
    """Whose prices are not known, and how to get some. A provider must have one for each model that was named."""
    offered = selection.read("zone_accelerators").filter(asked.chips.filter)
    offered = offered.join(selection.read("zone_tiers"), on=["provider", "zone_id"], how="semi")
    on = ["provider", "accelerator_model"] if asked.chips.models else ["provider"]
    unpriced = sorted(set(offered.join(offers, on=on, how="anti")["provider"]))
    said = [f"Offered at an unknown price by {some(unpriced)}."] if unpriced else []
    if offers.is_empty():
        said.insert(0, f"No {asked.subject} is known{' there' if selection.places else ''} on {selection.day}.")
        said += _how_to_get_one(selection, wanted, unpriced)
    return [" ".join(said)] if said else []


def _how_to_get_one(selection: Selection, wanted: pl.Expr, unpriced: list[str]) -> list[str]:
    day = selection.day
    if not selection.last_known:
        # The day's own id names no other day, so none is read.
        return ["Without --observed-only, earlier prices count too."]
    query = f"""
        SELECT {", ".join(CHIP_KEY)}, provisioning, max(snapshot_date) AS day FROM instance_prices
        WHERE {selection.of_providers} AND {selection.of_places} AND snapshot_date < '{day}' GROUP BY ALL"""
    if newest := max(pl.DataFrame(selection.con.sql(query)).filter(wanted)["day"], default=None):
        return [f"The newest day with such a price is {newest}: try --date {newest}."]
    if in_an_archive(unpriced) and selection.everywhere.read("instance_prices").is_empty():
        day = selection.snapshot["snapshot_date"]
        return [f"`compute-assets backfill --from {day} --to {day}` looks for that day's prices."]
    return []


def _layout(rows: pl.DataFrame, offers: pl.DataFrame, asked: Asked, by: str) -> Iterator[Block]:
    shown, named, under = rows, bool(asked.chips.models), []
    if not asked.every_row and (by == "offer" or not named):
        shown = rows.filter(pl.int_range(pl.len()).over(_LIST) < (_MOST_ROWS if named else 1))
    table = _offers(shown) if by == "offer" else _summary(shown, by)
    # What is the same in every row is said once, above the table.
    words = {"currency": "in {}", "bought": "{}", "as_of": "as of {}"}
    if same := [name for name in words if table[name].n_unique() == 1]:
        yield f"Prices {', '.join(words[name].format(table[name][0]) for name in same)}"
    yield Table(table.drop([*same, "note"] if (table["note"] == "").all() else same), FIGURES)
    if shown.height < rows.height:
        which = "The cheapest" if named else "The cheapest for each chip"
        under.append(f"{which}: {shown.height:,} of {rows.height:,} rows. --all shows the rest.")
    if by != "offer":
        under.append("lowest and median: for one chip and one hour, with its share of the host.")
    if shown["is_indicative"].any():
        theirs = offers.join(shown.filter("is_indicative"), on="accelerator_model", how="semi")
        why = " or ".join(reason for caveat, reason in _CAVEATS.items() if caveat in set(theirs["caveat"]))
        under.append(f"indicative: {why}. Such a price never counts as the cheapest.")
    if under:
        yield from ("", *under)


def _offers(rows: pl.DataFrame) -> pl.DataFrame:
    stock = pl.col("availability").replace("available", None).str.replace("_", " ")
    return rows.select(
        as_money("price_per_chip_hour", "chip_hour"),
        as_money("price_per_hour", "hour"),
        "currency",
        WAY,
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
    whose = [] if by == "provider" else [pl.col("cheapest_provider").alias("cheapest_at")]
    count, dated = pl.col("offering_count").alias("offerings"), pl.col("observed_from").alias("as_of")
    return rows.select(by, _CHIP, *LOWEST_AND_MEDIAN, "currency", WAY, count, *whose, dated, _INDICATIVE)
