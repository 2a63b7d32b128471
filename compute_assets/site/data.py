"""The site's data files. Those in `data/` hold the figures of its pages, and each day's own are in a folder below."""

from dataclasses import replace
from pathlib import Path

from compute_assets.answers.notes import seeds_note
from compute_assets.export import datapackage, tables, writers
from compute_assets.export.public import PRICES, has_open_prices
from compute_assets.marts.days import resolve_days
from compute_assets.marts.selection import Selection
from compute_assets.schemas.base import Dated
from compute_assets.store.connection import INSTANCES

BY_DAY = "observed_by_day"
_NOT_PASSED_ON = (INSTANCES, PRICES, "region_energy")


def write_data(selection: Selection, folder: Path) -> dict[str, list[tables.Table]]:
    """Each table as CSV and as Parquet, with one descriptor. Returns them, grouped as the first page lists them."""
    days = resolve_days(selection.con, None, selection.day)
    open_prices = has_open_prices(selection) and not selection.read(PRICES).is_empty()
    marts = tables.marts(selection, days, _NOT_PASSED_ON)
    dated = [table for table in marts if issubclass(table.schema, Dated)]
    groups = {
        "shown": tables.of_the_day(selection, () if open_prices else _NOT_PASSED_ON),
        "other": [
            *tables.history(selection, days[0]),
            *tables.estimates(selection, _NOT_PASSED_ON),
            *(table for table in marts if table not in dated),
        ],
        "by_day": [replace(table, stem=f"{BY_DAY}/{table.name}") for table in dated],
    }
    chosen = [table for group in groups.values() for table in group]
    left_out = ", ".join(_NOT_PASSED_ON if open_prices else (*_NOT_PASSED_ON, "prices_as_of"))
    notes = [
        f"The files in {BY_DAY}/ hold what each day observed, and are not the figures of the pages.",
        f"The tables {left_out} are left out: their sources do not clearly allow passing them on.",
        datapackage.CSV_NOTE,
        *tables.not_computed(selection, days),
        *seeds_note(selection),
    ]
    package = datapackage.package(selection, days, chosen, notes)
    package["resources"] = []
    for form, suffix in (("csv", ""), ("parquet", "_parquet")):
        writers.write_files(folder, chosen, form)
        for table in chosen:
            described = datapackage.resource(table, form, f"{table.stem}.{form}")
            package["resources"].append(described | {"name": table.name + suffix})
    datapackage.write(folder / datapackage.FILE, package)
    return groups
