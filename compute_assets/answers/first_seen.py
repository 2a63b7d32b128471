"""`gpus --first-seen`: when each chip reached each country."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from compute_assets.answers.answer import Answer, Block, Table, answer_from
from compute_assets.answers.credits import Credits, credits_of
from compute_assets.answers.many_days import call, providers_seen
from compute_assets.answers.named_chips import NamedChips
from compute_assets.marts.regional import offers, regional_chips
from compute_assets.marts.selection import Selection
from compute_assets.text import plural, some
from compute_assets.vocabulary import UNKNOWN_COUNTRY

_ONE_DAY = "A day's own id names no earlier day, so the date of every zone is only a bound."
_MAY_OFFER = "A provider that was not observed may offer it."


def answer(selection: Selection, chips: NamedChips) -> Answer:
    """The rows of `first_sightings`, from every snapshot up to the day, whether or not the day is as last known.

    `is_bound`: it was not seen to arrive, so it may have come at any earlier time. Otherwise it came after `absent_on`.
    `lag_days` count from the first country anywhere, also one that was not chosen. `providers_unseen` offer the chip
    there on a later day, and had not been observed there yet, so they may have had it first.
    """
    rows = _first_seen(selection)
    rows = rows.filter(pl.col("accelerator_model").is_in(chips.models)) if chips.models else rows
    caveats = [_ONE_DAY] if selection.one_day else []
    if chips.models and rows.height and not selection.places:
        covered = {*selection.read("zone_tiers")["country"], *selection.gaps["country"]} - {UNKNOWN_COUNTRY}
        if never := sorted(covered - set(rows["country"])):
            caveats.append(f"Not seen in the other countries with a known region: {', '.join(never)}. {_MAY_OFFER}")
    of_a_class = any(len(models) > 1 for models in chips.asked.values())
    return answer_from(
        selection,
        rows,
        headline=_headline(rows, chips),
        layout=lambda: _layout(_by_country(rows) if of_a_class else rows) if rows.height else [],
        gaps=_gaps(selection, rows, chips),
        caveats=caveats,
        remarks=chips.notes,
        credits=lambda: _credits(selection),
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
            SELECT country, provider, accelerator_model, min(snapshot_date) AS since FROM (
                SELECT snapshot_date, country, provider, accelerator_model FROM gpu_counts
                UNION ALL
                SELECT snapshot_date, country, provider, accelerator_model FROM region_accelerators
            )
            -- A list's history has looked at its provider's regions all along.
            ANTI JOIN (FROM region_listings WHERE {so_far} AND absent_on IS NOT NULL)
                USING (country, provider, accelerator_model)
            WHERE {so_far} GROUP BY ALL
        ),
        looked AS (SELECT country, provider, min(snapshot_date) AS since FROM zone_tiers WHERE {so_far} GROUP BY ALL),
        sightings AS (
            SELECT *, NOT is_arrival AS is_bound,
                min(first_seen) OVER (PARTITION BY accelerator_model) AS first_anywhere
            FROM {call("first_sightings", {"until": selection.day, "providers": selection.providers})}
        )
        SELECT accelerator_model, country, coalesce(country_name, country) AS country_name, first_seen, is_bound,
            absent_on,
            first_seen - first_anywhere AS lag_days,
            is_bound OR bool_or(is_bound AND first_seen = first_anywhere) OVER (PARTITION BY accelerator_model)
                AS lag_is_uncertain,
            last_seen, array_to_string(providers, ',') AS providers,
            (
                SELECT coalesce(string_agg(provider, ',' ORDER BY provider), '')
                FROM offered AS o JOIN looked USING (country, provider, since)
                WHERE o.country = s.country AND o.accelerator_model = s.accelerator_model AND since > s.first_seen
                    AND NOT list_contains(s.providers, provider)
            ) AS providers_unseen,
            seen_in, first_seen_in_zone
        FROM sightings AS s
        LEFT JOIN (
            SELECT country, arg_max(country_name, snapshot_date) AS country_name
            FROM country_profiles WHERE snapshot_date <= DATE '{selection.day}' GROUP BY country
        ) USING (country)
        QUALIFY {selection.of_places}
        ORDER BY accelerator_model, first_seen, country
    """
    return pl.DataFrame(selection.con.sql(query))


def _credits(selection: Selection) -> Credits:
    lists = f"""
        SELECT DISTINCT ON (provider) provider, part, source, source_ref, observed_at FROM region_listings
        WHERE snapshot_date <= DATE '{selection.day}' AND {selection.of_providers} ORDER BY snapshot_date DESC
    """
    zones = providers_seen(selection.everywhere, date(2000, 1, 1)).filter("seen")
    return credits_of(zones) + credits_of(pl.DataFrame(selection.con.sql(lists)), "by region")


def _headline(rows: pl.DataFrame, chips: NamedChips) -> list[str]:
    if not (chips.models and rows.height):
        return []
    first = rows.filter(pl.col("first_seen") == pl.min("first_seen"))
    countries = plural(rows["country"].n_unique(), "country", "countries")
    when = f"{'by' if first['is_bound'].any() else 'on'} {first['first_seen'][0]}"
    where = some(sorted(set(first["country"])), 8)
    return [f"Seen in {countries}: {chips.subject}. First seen in {where}, {when}."]


def _gaps(selection: Selection, rows: pl.DataFrame, chips: NamedChips) -> list[str]:
    said = []
    if unseen := chips.without(rows["accelerator_model"]).subject:
        said.append(f"No snapshot shows a zone or a region with {unseen}{' there' if selection.places else ''}.")
    if (never := sorted(set(selection.places or ()) - set(rows["country"]))) and (rows.height or not unseen):
        said.append(f"Not seen in {some(never, 30)}.")
    return [" ".join([*said, _MAY_OFFER])] if said else []


def _by_country(rows: pl.DataFrame) -> pl.DataFrame:
    """For a class: each country's first chip. Any other that was not seen to come later may have come before it."""
    is_bound, is_later = pl.col("is_bound"), pl.col("first_seen") > pl.col("first_seen").min()
    unseen = pl.col("providers_unseen").append(pl.col("providers").filter(is_bound & is_later))
    others = pl.col("providers_unseen").list.set_difference(pl.col("providers").str.split(","))
    return (
        rows.sort("first_seen", ~is_bound, "country", "accelerator_model")
        .group_by("country", maintain_order=True)
        .agg(
            pl.col("country_name", "first_seen", "is_bound", "seen_in", "accelerator_model", "providers").first(),
            absent_on=pl.when(~is_bound.first()).then(pl.min("absent_on")),
            other_chips=pl.len() - 1,
            providers_unseen=unseen.str.join(",").str.extract_all("[^,]+"),
        )
        .with_columns(others.list.sort().list.join(","))
        .sort("first_seen", "country")
    )


def _layout(rows: pl.DataFrame) -> Iterator[Block]:
    def marked(flag: str, mark: str, column: str) -> pl.Expr:
        return pl.concat_str(pl.when(flag).then(pl.lit(mark)), column, ignore_nulls=True).alias(column)

    chip, first_seen = pl.col("accelerator_model"), marked("is_bound", "<= ", "first_seen")
    by_country, by_region = "other_chips" in rows, (rows["seen_in"] == "region").any()
    where = [pl.col("seen_in").replace("region", "in the region").replace("zone", "in a zone").alias("where")]
    dates = (first_seen, *(where if by_region else ()), "absent_on")
    if by_country:
        columns = ("country", "country_name", *dates, chip.alias("first_chip"), "other_chips")
    else:
        columns = (chip.alias("chip"), "country", "country_name", *dates, marked("lag_is_uncertain", "~", "lag_days"))
    yield from (Table(rows.select(*columns, "providers", "providers_unseen"), ("first_seen", "lag_days")), "")
    lag = "--format csv has every chip." if by_country else "lag_days are behind the first country anywhere."
    yield f"It came after absent_on, and by first_seen. {lag}"
    if by_region:
        yield '"in the region": the provider listed it there, and no zone was yet known to have it.'
    if bounds := int(rows["is_bound"].sum()):
        so_many = plural(bounds, "date is only a bound", "dates are only bounds")
        yield f"<= {so_many}: it was there when first looked for."
    if not by_country and rows["lag_is_uncertain"].any():
        yield "~ This date or the first country's is only a bound, so the lag is uncertain."
    if any(rows["providers_unseen"]):
        yield "providers_unseen were first observed there later, already with such a chip, and may have had it first."
