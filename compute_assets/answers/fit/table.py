"""A fit, laid out for reading in a terminal. CSV and JSON give every column instead."""

import textwrap
from collections.abc import Iterator, Sequence

import polars as pl

from compute_assets.answers.answer import Block, Table
from compute_assets.answers.fit.headline import rounded
from compute_assets.planning.chips import Row, chip_label, is_unverified
from compute_assets.planning.fit import Fit
from compute_assets.planning.money import money
from compute_assets.planning.picks import IS_FIRM
from compute_assets.text import cell_text, line_width, some
from compute_assets.vocabulary import CHEAPEST_ZONE, CHIP_KEY

_MOST_ROWS, _MOST_LINES, _MOST_TIMES = 6, 25, 4
# Two empty lines, the table's heading and legend, and the three notes that every answer may have.
_OTHER_LINES = 8
_VENDORS = ("NVIDIA ", "AMD Instinct ", "AMD Radeon ", "AWS ", "Google ")
_GAP = 2
Cells = dict[str, str | None]


def alternatives(fit: Fit, spot_prices: pl.DataFrame, beside: Sequence[str]) -> Iterator[Block]:
    """The fastest, the cheapest on spot, and as many other chips as leave room for the lines `beside` the table."""
    listed, pick = fit.ranked.filter(fit.choices.affordable), fit.pick
    if listed.is_empty():
        return
    speed, chosen = pl.coalesce("tokens_per_second", "train_tokens_per_second"), {}
    if fit.knows_zones:
        # Where memory is short, a layout is fast only because it takes a machine for every few requests.
        in_proportion = pl.col("instances_needed") <= _MOST_TIMES * listed["instances_needed"][0]
        chosen["fastest"] = (
            listed.filter(in_proportion, speed.is_not_null())
            .sort("rank", -speed, nulls_last=True, maintain_order=True)
            .head(1)
        )
    if fit.choices.provisioning == "on_demand" and spot_prices.height:
        chosen["on spot"] = fit.ranked_at(spot_prices).filter(fit.choices.affordable, ~pl.col("is_own_price")).head(1)
    others = pl.concat([listed, fit.usable.drop_nulls("chips_used")]).filter("has_engine", ~pl.col("has_slow_network"))
    if pick and pick["is_indicative"] is False:
        price = pl.col("price_per_hour")
        cost = pl.coalesce("train_cost", price)
        alike = others.filter(IS_FIRM, currency=pick["currency"])
        if not fit.job.serves and not pick["train_cost"]:
            thriftiest = alike.sort("rank", price / speed, nulls_last=True, maintain_order=True).head(1)
            chosen = {"least a token": thriftiest} | chosen
        # Only a worse catch keeps a cheaper one from being the pick.
        chosen["cheaper"] = alike.filter(cost < (pick["train_cost"] or pick["price_per_hour"])).head(1)
    shown = [listed.head(1 if pick else 0), *(found for name, found in chosen.items() if name != "on spot")]
    others = others.join(pl.concat(shown), on=CHIP_KEY, how="anti", maintain_order="left")
    chosen["also"] = others.unique(CHIP_KEY, keep="first", maintain_order=True).head(_MOST_ROWS)
    cells = [
        {"": name if len(chosen) > 1 else None} | _cells(row)
        for name, found in chosen.items()
        for row in found.iter_rows(named=True)
    ]
    room = _MOST_LINES - _OTHER_LINES - sum(len(textwrap.wrap(line, line_width() - 2)) for line in beside)
    hint = "--sort size or --by zone lists all."
    yield from _table(cells[: min(_MOST_ROWS, max(2, room))], ("tok/s", "/Mtok", "layout", "where"), fit, hint)


def every_row(rows: pl.DataFrame, fit: Fit) -> Iterator[Block]:
    if fit.choices.by == "zone":
        cells = [
            {"zone": f"{row['country']} {row['provider']} {row['zone_id']}"}
            | _cells(row)
            | _carbon(row)
            | {"where": None}
            for row in rows.iter_rows(named=True)
        ]
    else:
        best = {chip_label(row): row for row in fit.best_of_each_chip().iter_rows(named=True)}
        cells = [
            {"chip": None, "needed": f"{row['chips_needed']:,}"}
            | _cells(best[chip_label(row)])
            | {"zones": row["zone_count"] and f"{row['zone_count']:,}"}
            for row in rows.iter_rows(named=True)
        ]
    kept = {"speed": ("tok/s",), "carbon": ("kWh", "kgCO2e")}.get(fit.choices.sort or "", ())
    spare = ("kWh", "tok/s", "where", "kgCO2e", "layout", "/Mtok", "ms/tok")
    yield from _table(cells, tuple(name for name in spare if name not in kept), fit, "")


def _cells(row: Row) -> Cells:
    name = chip_label(row)
    name = next((name.removeprefix(vendor) for vendor in _VENDORS if name.startswith(vendor)), name)
    if is_unverified(row, "memory_gb") or is_unverified(row, "bandwidth_gb_s"):
        name += "*"
    if row.get("obstacle"):
        return {"chip": name, "note": row["obstacle"].replace("_", " ")}
    chips, speed = row["chips_rented"] or row["chips_used"], row["tokens_per_second"] or row["train_tokens_per_second"]
    is_plain = row["train_tokens_per_second"] and row["tensor_parallel"] == 1
    layout = None if is_plain else row["replicas"] and f"{row['replicas']:,} x tp{row['tensor_parallel']}"
    if (row["pipeline_parallel"] or 1) > 1:
        layout = f"{layout} pp{row['pipeline_parallel']}"
    machine = row["instance_type"] or row["offering_kind"]
    mark = "~" if row["is_indicative"] else ">=" if row["price_caveat"] == CHEAPEST_ZONE else ""
    return {
        "chip": f"{cell_text(float(chips))} {name}" if chips else name,
        "rent": f"{row['instances_needed']:,} x {machine}" if row["instances_needed"] else machine,
        "layout": layout,
        "ms/tok": row["tpot_ms"] and rounded(row["tpot_ms"]) + ("?" if row["outside_measured"] else ""),
        "tok/s": speed and rounded(speed),
        "an hour": row["price_per_hour"] and mark + money(row["price_per_hour"], row["currency"]),
        "/Mtok": row["price_per_million_tokens"] and mark + money(row["price_per_million_tokens"]),
        "hours": row["train_hours"] and rounded(row["train_hours"]),
        "in all": row["train_cost"] and mark + rounded(row["train_cost"]),
        "priced": "own" if row["is_own_price"] else row["price_observed_on"] and f"{row['price_observed_on']:%Y-%m}",
        "where": row["zone_id"] and f"{row['country']} {row['provider']}",
        "note": row["catches"],
    }


def _carbon(row: Row) -> Cells:
    if (carbon := row["kg_co2e_per_hour"]) is None:
        return {}
    return {"kWh": f"{row['kwh_per_hour']:,.2f}", "kgCO2e": f"{carbon:,.3f}{row['grid_basis'][0]}"}


def _table(cells: list[Cells], spare: tuple[str, ...], fit: Fit, hint: str) -> Iterator[Block]:
    """A figure of which nothing is known gets no column. `spare` columns go, from the first, until most rows fit."""
    names = dict.fromkeys(name for row in sorted(cells, key=len, reverse=True) for name in row)
    columns = {name: [row.get(name) or None for row in cells] for name in names}
    columns = {name: column for name, column in columns.items() if any(column)}
    widths = {name: _GAP + max(len(name), _usual_width(column)) for name, column in columns.items()}
    dropped: list[str] = []
    for name in spare:
        if name in widths and sum(widths.values()) - _GAP > line_width() and (name != "tok/s" or fit.job.serves):
            dropped.append(name)
            del widths[name], columns[name]
    marks = {
        "* rests on an unverified figure.": any("*" in (cell or "") for cell in columns.get("chip", ())),
        "? unlike any measured run.": any("?" in (cell or "") for cell in columns.get("ms/tok", ())),
        "~ is only indicative.": any("~" in (cell or "") for cell in columns.get("an hour", ())),
        ">= is the price in the region's cheapest zone.": any(
            ">=" in (cell or "") for cell in columns.get("an hour", ())
        ),
        "kgCO2e: an hour, by the grid of the region (r) or the country (c).": "kgCO2e" in columns,
        f"No room for {some(dropped)}: --format csv has every column.": dropped and not hint,
        hint: hint,
    }
    legend = " ".join(meaning for meaning, applies in marks.items() if applies)
    figures = ("needed", "ms/tok", "tok/s", "an hour", "/Mtok", "hours", "in all", "zones", "kWh", "kgCO2e")
    if columns:
        table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
        yield Table(table, figures)
        if legend:
            yield legend


def _usual_width(column: list[str | None]) -> int:
    """A few long cells of a long table are wrapped."""
    return sorted(len(cell or "") for cell in column)[len(column) * 9 // 10]
