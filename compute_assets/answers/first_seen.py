"""`gpus --first-seen`: when each chip reached each country."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from compute_assets.answers.answer import Answer, Block, Table, answer_from
from compute_assets.answers.credits import credits_of
from compute_assets.answers.many_days import call, providers_seen
from compute_assets.answers.named_chips import NamedChips
from compute_assets.marts.regional import offers, regional_chips
from compute_assets.marts.selection import Selection
from compute_assets.text import plural, some

_ONE_DAY = "A day's own id names no earlier day, so every date is only a bound."


def answer(selection: Selection, chips: NamedChips) -> Answer:
    """One row per country and model, from every snapshot up to the day, whether or not the day is as last known.

    `is_bound`: it was not seen to arrive, so it may have come at any earlier time. Otherwise it came after `absent_on`.
    `lag_days` count from the first country anywhere, also one that was not chosen. `providers_unseen` offer the chip
    there on a later day, and had not been observed there yet, so they may have had it first.
    """
    rows = _first_seen(selection)
    rows = rows.filter(pl.col("accelerator_model").is_in(chips.models)) if chips.models else rows
    return answer_from(
        selection,
        rows,
        layout=lambda: _layout(rows),
        gaps=_gaps(selection, rows, chips.models),
        caveats=[_ONE_DAY] if selection.one_day else [],
        remarks=chips.notes,
        credits=lambda: credits_of(providers_seen(selection.everywhere, date(2000, 1, 1)).filter("seen")),
        beyond_the_day=True,
    )


def known_by_region(selection: Selection, models: list[str]) -> list[str]:
    """For an answer about all days that found these models in no zone: the regions that offer them."""
    rows = regional_chips(selection).filter(pl.col("accelerator_model").is_in(models))
    return [f"Offered in the region, but in no known zone: {offers(rows)}."] if rows.height else []


def _first_seen(selection: Selection) -> pl.DataFrame:
    so_far = f"snapshot_date <= DATE '{selection.day}' AND {selection.of_providers}"
    query = f"""
        WITH offered AS (
            SELECT country, provider, accelerator_model, min(snapshot_date) AS since
            FROM gpu_counts WHERE {so_far} GROUP BY ALL
        ),
        looked AS (SELECT country, provider, min(snapshot_date) AS since FROM zone_tiers WHERE {so_far} GROUP BY ALL),
        in_regions AS (
            SELECT country, accelerator_model, min(snapshot_date) AS in_region_since
            FROM region_accelerators WHERE {so_far} GROUP BY ALL
        ),
        sightings AS (
            -- A chip that the region already offered was not absent.
            SELECT *, NOT is_arrival OR coalesce(in_region_since < first_seen, false) AS is_bound,
                min(first_seen) OVER (PARTITION BY accelerator_model) AS first_anywhere
            FROM {call("first_sightings", {"until": selection.day, "providers": selection.providers})}
            LEFT JOIN in_regions USING (country, accelerator_model)
        )
        SELECT accelerator_model, country, coalesce(country_name, country) AS country_name, first_seen, is_bound,
            CASE WHEN NOT is_bound THEN absent_on END AS absent_on,
            first_seen - first_anywhere AS lag_days,
            is_bound OR bool_or(is_bound AND first_seen = first_anywhere) OVER (PARTITION BY accelerator_model)
                AS lag_is_uncertain,
            last_seen, array_to_string(providers, ',') AS providers,
            (
                SELECT coalesce(string_agg(provider, ',' ORDER BY provider), '')
                FROM offered AS o JOIN looked USING (country, provider, since)
                WHERE o.country = s.country AND o.accelerator_model = s.accelerator_model AND since > s.first_seen
            ) AS providers_unseen
        FROM sightings AS s
        LEFT JOIN (
            SELECT country, arg_max(country_name, snapshot_date) AS country_name
            FROM country_shares WHERE snapshot_date <= DATE '{selection.day}' GROUP BY country
        ) USING (country)
        QUALIFY {selection.of_places}
        ORDER BY accelerator_model, first_seen, country
    """
    return pl.DataFrame(selection.con.sql(query))


def _gaps(selection: Selection, rows: pl.DataFrame, models: list[str]) -> list[str]:
    never = sorted(set(selection.places or ()) - set(rows["country"]))
    said = [f"Not seen in {some(never, 30)}."] if never else []
    if unseen := sorted(set(models) - set(rows["accelerator_model"])):
        none = f"No snapshot shows a zone with {' or '.join(unseen)}{' there' if selection.places else ''}."
        said = [none, *(said if rows.height else []), *known_by_region(selection, unseen)]
    return [" ".join([*said, "A provider that was not observed may offer it."])] if said else []


def _layout(rows: pl.DataFrame) -> Iterator[Block]:
    def marked(flag: str, mark: str, column: str) -> pl.Expr:
        return pl.concat_str(pl.when(flag).then(pl.lit(mark)), column, ignore_nulls=True).alias(column)

    table = rows.select(
        pl.col("accelerator_model").alias("chip"),
        *("country", "country_name", marked("is_bound", "<= ", "first_seen"), "absent_on"),
        *(marked("lag_is_uncertain", "~", "lag_days"), "providers", "providers_unseen"),
    )
    yield Table(table, ("first_seen", "lag_days"))
    if rows.height:
        yield from ("", "It came after absent_on, and by first_seen. lag_days are behind the first country anywhere.")
    if bounds := int(rows["is_bound"].sum()):
        so_many = plural(bounds, "date is only a bound", "dates are only bounds")
        yield f"<= {so_many}: it was there when first looked for."
    if rows["lag_is_uncertain"].any():
        yield "~ This date or the first country's is only a bound, so the lag is uncertain."
    if any(rows["providers_unseen"]):
        yield "providers_unseen were first observed there later, already with the chip, so they may have had it first."
