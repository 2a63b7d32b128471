"""A fit, laid out for reading in a terminal. CSV and JSON give every column instead."""

from collections.abc import Iterator

import polars as pl

from compute_assets.answers.answer import Block
from compute_assets.answers.chip_tables import with_legend
from compute_assets.answers.fit.headline import rounded
from compute_assets.planning.chips import Row, chip_label, is_unverified
from compute_assets.planning.fit import Fit
from compute_assets.planning.money import money
from compute_assets.planning.picks import IS_FIRM
from compute_assets.text import cell_text, line_width, some
from compute_assets.vocabulary import CHIP_KEY

_ALTERNATIVES = 5
_VENDORS = ("NVIDIA ", "AMD Instinct ", "AMD Radeon ", "AWS ", "Google ")
_GAP = 2
Cells = dict[str, str | None]


def alternatives(rows: pl.DataFrame, fit: Fit, spot_prices: pl.DataFrame) -> Iterator[Block]:
    """The fastest, the cheapest on spot and the next best chips, and the cheapest of those that have a worse catch."""
    listed, pick = fit.ranked.filter(fit.choices.affordable), fit.pick
    if listed.is_empty():
        return
    speed = -pl.coalesce("tokens_per_second", "train_tokens_per_second")
    chosen = {"fastest": listed.sort("rank", speed, nulls_last=True, maintain_order=True).head(1)}
    if fit.choices.provisioning == "on_demand" and spot_prices.height:
        chosen["on spot"] = fit.ranked_at(spot_prices).filter(fit.choices.affordable, ~pl.col("is_own_price")).head(1)
    others = fit.best_of_each_chip().join(rows.select(CHIP_KEY), on=CHIP_KEY, how="semi", maintain_order="left")
    others = others.filter(pl.col("obstacle").is_null(), pl.col("zone_id").is_not_null() | (not fit.knows_zones))
    if pick:
        others = others.filter(~pl.all_horizontal(pl.col(name) == pick[name] for name in CHIP_KEY))
        cost = "train_cost" if fit.job.load.train_tokens else "price_per_hour"
        cheaper = others.filter(
            IS_FIRM, pl.col("currency") == pl.lit(pick["currency"]), pl.col(cost) < pl.lit(pick[cost])
        )
        chosen["cheaper"] = cheaper.sort(cost).head(1)
    shown = pl.concat([found.select(CHIP_KEY) for name, found in chosen.items() if name != "on spot"])
    others = others.join(shown, on=CHIP_KEY, how="anti", maintain_order="left").sort(
        ~IS_FIRM, "rank", maintain_order=True
    )
    chosen["also"] = others.head(_ALTERNATIVES - sum(found.height for found in chosen.values()))
    cells = [{"": name} | _cells(row) for name, found in chosen.items() for row in found.iter_rows(named=True)]
    yield from _table(
        cells, ("tok/s", "zone", "layout"), fit, "--sort price or size lists every chip, and --by zone every zone."
    )


def every_row(rows: pl.DataFrame, fit: Fit) -> Iterator[Block]:
    if fit.choices.by == "zone":
        cells = [{"zone": None} | _cells(row) | _carbon(row) for row in rows.iter_rows(named=True)]
    else:
        best = {chip_label(row): row for row in fit.best_of_each_chip().iter_rows(named=True)}
        cells = [
            {"chip": None, "needed": f"{row['chips_needed']:,}"}
            | _cells(best[chip_label(row)])
            | {"zones": row["zone_count"] and f"{row['zone_count']:,}"}
            for row in rows.iter_rows(named=True)
        ]
    kept = {"speed": ("tok/s",), "carbon": ("kWh", "kgCO2e")}.get(fit.choices.sort or "", ())
    spare = ("kWh", "tok/s", *(["zone"] if fit.choices.by == "chip" else []), "kgCO2e", "layout", "/Mtok", "ms/tok")
    yield from _table(cells, tuple(name for name in spare if name not in kept), fit, "")


def _cells(row: Row) -> Cells:
    name = chip_label(row)
    name = next((name.removeprefix(vendor) for vendor in _VENDORS if name.startswith(vendor)), name)
    if is_unverified(row, "memory_gb") or is_unverified(row, "bandwidth_gb_s"):
        name += "*"
    if row.get("obstacle"):
        return {"chip": name, "note": row["obstacle"].replace("_", " ")}
    chips, speed = row["chips_rented"] or row["chips_used"], row["tokens_per_second"] or row["train_tokens_per_second"]
    layout = row["replicas"] and f"{row['replicas']:,} x tp{row['tensor_parallel']}"
    if (row["pipeline_parallel"] or 1) > 1:
        layout += f" pp{row['pipeline_parallel']}"
    machine = row["instance_type"] or row["offering_kind"]
    mark = "~" if row["is_indicative"] else ""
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
        "zone": row["zone_id"] and f"{row['country']} {row['provider']} {row['zone_id']}",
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
        "? unlike any measured run.": any("?" in (cell or "") for cell in columns.get("ms/tok", ())),
        "~ no machine is sold at this price.": any("~" in (cell or "") for cell in columns.get("an hour", ())),
        "kgCO2e: an hour, by the grid of the region (r) or the country (c).": "kgCO2e" in columns,
        f"No room for {some(dropped)}: --format csv has every column.": dropped and not hint,
        hint: hint,
    }
    legend = " ".join(meaning for meaning, applies in marks.items() if applies)
    figures = ("needed", "ms/tok", "tok/s", "an hour", "/Mtok", "hours", "in all", "zones", "kWh", "kgCO2e")
    if columns:
        table = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
        yield from (block for block in with_legend(table, [legend], figures) if not isinstance(block, str) or block)


def _usual_width(column: list[str | None]) -> int:
    """A few long cells of a long table are wrapped."""
    return sorted(len(cell or "") for cell in column)[len(column) * 9 // 10]
