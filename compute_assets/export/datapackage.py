"""The Frictionless descriptor of an export, made from the schemas. See https://datapackage.org/."""

import re
from datetime import date
from pathlib import Path
from typing import Any

from compute_assets import clock
from compute_assets.answers import credits
from compute_assets.answers.estimate_text import clusters_caveat, data_centers_caveat
from compute_assets.answers.notes import LIMITS
from compute_assets.export.tables import PANEL, Table
from compute_assets.files import sha256, write_listing
from compute_assets.marts.selection import Selection
from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import Column, sql_type
from compute_assets.schemas.context import CAPACITY, CONTEXT

Descriptor = dict[str, Any]

FILE = "datapackage.json"
CSV_NOTE = (
    "In a CSV file, text that a spreadsheet would run as a formula is led by an apostrophe, and control characters are "
    "written as escapes. Read country as text: NA is Namibia and NO is Norway."
)
_IDENTIFIER = re.compile(r"[-\w.]+")
_TYPES = {
    "VARCHAR": "string",
    "BOOLEAN": "boolean",
    "BIGINT": "integer",
    "DOUBLE": "number",
    "DATE": "date",
    "TIMESTAMP": "datetime",
}


def package(selection: Selection, days: list[date], tables: list[Table], notes: list[str]) -> Descriptor:
    """All but the resources. `days` are those of the dated tables."""
    names = [table.name for table in tables]
    about = [
        f"Availability zones and their AI chips, by country. The figures follow {credits.METHOD}.",
        f"{LIMITS} The table coverage says what was and was not observed, from which source and of which date.",
        f"{credits.MODEL_LABELLED} {credits.INDEPENDENT}",
        *_about_tables(selection, names),
        *notes,
    ]
    query = "SELECT snapshot_date, snapshot_id FROM snapshots WHERE snapshot_date BETWEEN ? AND ? ORDER BY 1"
    ids = selection.con.execute(query, [days[0], days[-1]]).fetchall()
    sources = _sources(selection, days[0], with_instances="zone_instances" in names)
    return {
        "$schema": "https://datapackage.org/profiles/2.0/datapackage.json",
        "id": selection.full_id,
        "title": credits.TITLE,
        "description": "\n\n".join(about),
        "created": f"{clock.now():%Y-%m-%dT%H:%M:%SZ}",
        "citation": credits.citation(selection),
        "licenses": _licences(sources),
        "sources": sources,
        "snapshots": [{"snapshot_date": str(day), "snapshot_id": own_id} for day, own_id in ids],
    }


def resource(table: Table, form: str, file: str) -> Descriptor:
    fields, unique = table.columns, table.key
    # A primary key may hold no null.
    has_null = any(column.nullable for column in fields if column.name in unique)
    described: Descriptor = {"fields": [_field(column, form) for column in fields]}
    described |= {"uniqueKeys": [unique]} if has_null else {"primaryKey": unique}
    if table.name in SCHEMAS and table.name != "snapshots" and "snapshot_date" in unique:
        day = ["snapshot_date"]
        described["foreignKeys"] = [{"fields": day, "reference": {"resource": "snapshots", "fields": day}}]
    dialects: dict[str, Descriptor] = {
        "csv": {"encoding": "utf-8", "dialect": {"csv": {"delimiter": ","}}},
        "xlsx": {"dialect": {"excel": {"sheet": table.name}}},
    }
    about = {"name": table.name, "type": "table", "description": table.description}
    return about | {"path": file, "format": form, **dialects.get(form, {}), "rows": table.rows, "schema": described}


def write(path: Path, package: Descriptor) -> None:
    """With the hashes of its resources' files, which must be there already."""
    hashes = {name: sha256(path.parent / name) for name in {each["path"] for each in package["resources"]}}
    for each in package["resources"]:
        each["hash"] = f"sha256:{hashes[each['path']]}"
        # Frictionless does not count the bytes of a Parquet file, and would report a difference.
        if each["format"] != "parquet":
            each["bytes"] = (path.parent / each["path"]).stat().st_size
    write_listing(path, package, sorted(hashes))


def _about_tables(selection: Selection, names: list[str]) -> list[str]:
    day, notes = selection.day, []
    if selection.last_known:
        notes.append(
            f"The tables whose names end in _as_of are as last known on {day}: they are the figures that the id names. "
            "The other tables with a snapshot_date, but for the trend and the panel, hold only what each day observed."
        )
    if "trend" in names:
        how = f"as last known, from up to {selection.max_age} days before" if selection.last_known else "as observed"
        notes.append(
            f"The trend takes each region {how}. zone_history rests on every day of the store, so its dates can lie "
            "outside the days exported, as can the first days in accelerator_first_seen."
        )
    if PANEL in names:
        notes.append(f"The panel {PANEL} has each month as last known on its snapshot_date.")
    if estimates := [name for name in names if name in CONTEXT | CAPACITY]:
        notes.append(
            f"The tables {', '.join(estimates)} are other people's estimates, with their own years, under the licences "
            "in context_sources."
        )
    if "country_capacity" in names:
        notes.append(f"country_capacity is of {day}. {clusters_caveat(selection.con, day)}")
    if "country_data_centers" in names:
        notes.append(f"country_data_centers is of {day}. {data_centers_caveat(selection.con, day)}")
    return notes


def _sources(selection: Selection, first: date, *, with_instances: bool) -> list[Descriptor]:
    sources = [
        {"title": title, "path": credit.url, "licence": credit.terms(with_instances=with_instances)}
        for title, credit in credits.sources_since(selection, first)
    ]
    return [{name: value for name, value in source.items() if value} for source in sources]


def _licences(sources: list[Descriptor]) -> list[Descriptor]:
    """The project's own, and then each source's terms. A licence without an identifier is found at its source."""
    licences = [credits.OWN_LICENCE]
    for source in (source for source in sources if "licence" in source):
        terms = source["licence"]
        name = {"name": terms} if _IDENTIFIER.fullmatch(terms) else {}
        licence = name | {"path": source["path"], "title": f"{terms}, for the data of {source['path']}"}
        licences += [] if licence in licences else [licence]
    return licences


def type_of(column: Column) -> str:
    return _TYPES[sql_type(column)]


def _field(column: Column, form: str) -> Descriptor:
    field: Descriptor = {"name": column.name, "type": type_of(column), "description": column.description}
    if field["type"] == "string" and not column.nullable:
        # Here an empty cell is the empty string, as in a variant that is unknown.
        field["missingValues"] = []
    elif not column.nullable:
        field["constraints"] = {"required": True}
    elif form == "parquet" and field["type"] in ("integer", "number"):
        # The file holds a true null. Frictionless reads Parquet through pandas, which makes that NaN.
        field["missingValues"] = ["nan"]
    if column.allowed:
        field["constraints"] = {"enum": list(column.allowed)}
    return field
