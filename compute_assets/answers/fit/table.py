"""A fit, laid out for reading in a terminal. CSV and JSON give every column instead."""

from collections.abc import Iterator

import polars as pl

from compute_assets.answers.answer import Block
from compute_assets.answers.chip_tables import OLDEST, TIER, ZONES, chip_name, few, starred, with_legend
from compute_assets.planning.chips import Row, is_unverified
from compute_assets.planning.memory import ONE_INSTANCE
from compute_assets.planning.money import money
from compute_assets.text import cell_text, line_width, some

_SPEED, _ENERGY, _CARBON = "tok/s", "kWh", "kgCO2e"
_WRAPPED = ("chip", "chips", "rent", "span")
_GAP = 2


def fit_table(rows: pl.DataFrame, sort: str | None) -> Iterator[Block]:
    """A figure of which nothing is known gets no column."""
    by_zone, each = "zone_id" in rows.columns, rows.to_dicts()
    marked = starred(rows, [is_unverified(row, "memory_gb") or _speed_is_unverified(row) for row in each])
    currencies = rows["currency"].drop_nulls().unique().to_list()
    unit = currencies[0] if len(currencies) == 1 else "price"
    hourly, per_token = f"{unit}/h", f"{unit}/Mtok"
    figures = rows.select(
        pl.col("max_concurrency").alias("seqs"),
        pl.when(~pl.col("divides_heads").all()).then("divides_heads").alias("even"),
        pl.col("tokens_per_second").round_sig_figs(3).alias(_SPEED),
        _text("rented", [*map(_rented, each)]),
        _text(hourly, [_price(row, "price_per_hour", len(currencies) > 1) for row in each]),
        _text(per_token, [_price(row, "price_per_million_tokens", False) for row in each]),
    )
    if by_zone and rows["kg_co2e_per_hour"].count():
        figures = figures.hstack([rows["kwh_per_hour"].round(2).alias(_ENERGY), _text(_CARBON, [*map(_carbon, each)])])
    known = [column for column in figures if column.count()]
    if by_zone:
        table = marked.select(_zone_columns()).hstack(known)
    else:
        chip = _joined(chip_name(), _converts()).alias("chip")
        countries = _text("countries", [few(codes, 3) for codes in rows["countries"].to_list()])
        table = marked.select(chip, "memory_gb", pl.col("chips_needed").alias("chips"), _span().alias("span"))
        table = table.hstack(known).hstack(marked.select(TIER, ZONES, countries, OLDEST))
    kept = {"speed": [_SPEED], "carbon": [_ENERGY, _CARBON]}.get(sort or "", [])
    spare = ("countries", "tier", "memory_gb", _ENERGY, "seqs", per_token, _CARBON, _SPEED)
    dropped = _without_room(table, [name for name in spare if name not in kept])
    meanings = {
        "seqs": "the most sequences of this context that the chips hold",
        "even": "whether the chips divide the attention heads; if not, the model must also be split by layer",
        "rented": "instances x chips in each, of the best offering, which the prices are for; several instances can "
        "cross the network even where span has a larger one",
        per_token: "for a million tokens, with every rented chip at its bound",
        _CARBON: "an hour, by the grid of the region (r) or the country (c)",
    }
    table = table.drop(dropped)
    legend = [" ".join(f"{name}: {meaning}." for name, meaning in meanings.items() if name in table.columns)]
    if rows["is_indicative"].any():
        legend.append("~ is indicative: the machine is not sold on demand, or the price leaves out the host.")
    if dropped:
        legend.append(f"No room for {some(dropped)}: --format csv has every column.")
    return with_legend(table, [line for line in legend if line], ["rented", hourly, per_token, _CARBON])


def _zone_columns() -> list[pl.Expr]:
    """The instance type settles the variant, so the chips are named in short."""
    named = pl.when(pl.col("instance_type") != "").then("instance_type").otherwise("offering_kind")
    beyond = pl.when(pl.col("span") != ONE_INSTANCE).then(pl.format("({})", _span()))
    stock = pl.when(pl.col("availability") != "available").then(pl.format("({})", "availability"))
    count = pl.col("chips_rented").round(3).cast(pl.String).str.strip_suffix(".0")
    model = pl.col("accelerator_model").str.replace(r"^(NVIDIA|AMD Instinct|AMD Radeon|AWS|Google) ", "")
    return [
        _joined("country", "provider", "zone_id").alias("zone"),
        _joined(pl.format("{} x", "instances_needed"), named, beyond, stock).alias("rent"),
        _joined(count, model, _converts()).alias("chips"),
    ]


def _joined(*parts: str | pl.Expr) -> pl.Expr:
    return pl.concat_str(parts, separator=" ", ignore_nulls=True)


def _span() -> pl.Expr:
    speed = pl.col("network_gbps").cast(pl.String).str.strip_suffix(".0")
    return pl.coalesce(pl.format("{} {} Gb/s", "span", speed), "span")


def _converts() -> pl.Expr:
    return pl.when(~pl.col("has_precision")).then(pl.lit("(converts)"))


def _text(name: str, cells: list[str | None]) -> pl.Series:
    return pl.Series(name, cells, pl.String)


def _speed_is_unverified(row: Row) -> bool:
    return row["tokens_per_second"] is not None and is_unverified(row, "bandwidth_gb_s")


def _rented(row: Row) -> str | None:
    """Chips that `span` puts in one instance may be cheapest in several."""
    instances, chips = row.get("priced_instances_needed"), row.get("priced_chips_rented")
    return f"{instances:,} x {cell_text(chips / instances)}" if instances and chips else None


def _price(row: Row, column: str, with_currency: bool) -> str | None:
    if row[column] is None:
        return None
    return ("~" if row["is_indicative"] else "") + money(row[column], row["currency"] if with_currency else "")


def _carbon(row: Row) -> str | None:
    return None if row["kg_co2e_per_hour"] is None else f"{row['kg_co2e_per_hour']:,.3f}{row['grid_basis'][0]}"


def _without_room(table: pl.DataFrame, spare: list[str]) -> list[str]:
    """The spare columns to drop, from the first, so that most rows fit on a line. The rest are wrapped."""
    widths = {}
    for column in table:
        cells = sorted(map(cell_text, column), key=len) or [""]
        whole = [cells[len(cells) * 3 // 4], *" ".join(cells).split()] if column.name in _WRAPPED else cells
        widths[column.name] = _GAP + max(map(len, [column.name, *whole]))
    dropped = []
    for name in spare:
        if name in widths and sum(widths.values()) - _GAP > line_width():
            dropped.append(name)
            del widths[name]
    return dropped
