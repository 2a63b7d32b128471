"""The Frictionless descriptor of an export, made from the schemas. See https://datapackage.org/."""

from collections import defaultdict
from datetime import date
from typing import Any

import duckdb
import polars as pl

from compute_assets import clock
from compute_assets.answers import credits
from compute_assets.answers.notes import LIMITS
from compute_assets.marts import context
from compute_assets.marts.days import held_columns
from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import Column, Dated, columns, description, dtypes, key, sql_type
from compute_assets.schemas.context import CAPACITY, CONTEXT
from compute_assets.schemas.history import HISTORY, LAST_KNOWN
from compute_assets.sources.fetched import Credit
from compute_assets.sources.parts.registry import PARTS
from compute_assets.sources.registry import SOURCES
from compute_assets.vocabulary import DEFAULT_MAX_AGE, SEEN

Descriptor = dict[str, Any]

NAME = "compute-assets"
_TYPES = {
    "VARCHAR": "string",
    "BOOLEAN": "boolean",
    "BIGINT": "integer",
    "DOUBLE": "number",
    "DATE": "date",
    "TIMESTAMP": "datetime",
}


def package(
    con: duckdb.DuckDBPyConnection, snapshots: pl.DataFrame, notes: list[str], *, with_instances: bool
) -> Descriptor:
    """All but the resources. `snapshots` are the exported rows of that table, in order."""
    days = snapshots["snapshot_date"]
    ids = snapshots.select("snapshot_date", "snapshot_id").rows()
    # The trend also rests on the days before the first.
    pulls = con.execute(
        f"""
        SELECT DISTINCT provider, source, source_ref, snapshot_date FROM coverage
        WHERE status IN {SEEN} AND snapshot_date BETWEEN DATE '{days[0]}' - {DEFAULT_MAX_AGE} AND DATE '{days[-1]}'
        ORDER BY provider, source, snapshot_date
        """
    ).fetchall()
    sources = defaultdict(list)
    for provider, source, source_ref, day in pulls:
        sources[provider, SOURCES[source].credit(source_ref)].append(day)
    for provider, part, source_ref, day in _parts(con, days[0], days[-1]):
        sources[provider, PARTS[part].credit(source_ref)].append(day)
    about = [
        f"Availability zones and their AI chips, by country. The figures follow {credits.METHOD}.",
        f"{LIMITS} The table coverage says what was and was not observed, from which source and of which date.",
        f"{credits.MODEL_LABELLED} {credits.INDEPENDENT}",
        *notes,
    ]
    return {
        "name": NAME,
        "title": credits.TITLE,
        "description": "\n\n".join(about),
        "created": f"{clock.now():%Y-%m-%dT%H:%M:%SZ}",
        "citation": credits.citation(ids, ", ".join(snapshots["code_version"].unique(maintain_order=True))),
        "sources": [
            *(_source(*credited, dates, with_instances) for credited, dates in sources.items()),
            *map(_context_source, context.sources(con).values()),
        ],
        "snapshots": [{"snapshot_date": str(day), "snapshot_id": snapshot_id} for day, snapshot_id in ids],
    }


def resource(name: str, held: list[str], form: str, file: str, rows: int) -> Descriptor:
    """`held` are the columns that the file has."""
    schema = (SCHEMAS | HISTORY | LAST_KNOWN | CONTEXT | CAPACITY)[name]
    fields = [column for column in columns(schema) if column.name in held]
    unique = [name for name in key(schema) if name in held]
    # A primary key may hold no null.
    has_null = any(column.nullable for column in fields if column.name in unique)
    described: Descriptor = {"fields": [_field(column, form) for column in fields]}
    described |= {"uniqueKeys": [unique]} if has_null else {"primaryKey": unique}
    if issubclass(schema, Dated) and name != "snapshots":
        day = ["snapshot_date"]
        described["foreignKeys"] = [{"fields": day, "reference": {"resource": "snapshots", "fields": day}}]
    dialects: dict[str, Descriptor] = {
        "csv": {"encoding": "utf-8", "dialect": {"csv": {"delimiter": ","}}},
        "xlsx": {"dialect": {"excel": {"sheet": name}}},
    }
    location = {"path": file, "format": form, **dialects.get(form, {}), "rows": rows}
    return {"name": name, "type": "table", "description": description(schema), **location, "schema": described}


def _parts(con: duckdb.DuckDBPyConnection, first: date, last: date) -> list[tuple[str, str, str, date]]:
    """The parts that gave rows on those days. A table that is made from parts names them in its column `part`."""
    reads = [
        f"SELECT DISTINCT provider, part, source_ref, snapshot_date FROM {table} "
        f"WHERE part IS NOT NULL AND snapshot_date BETWEEN DATE '{first}' AND DATE '{last}'"
        for table, schema in SCHEMAS.items()
        if "part" in dtypes(schema) and held_columns(con, table)
    ]
    return con.execute(f"{' UNION '.join(reads)} ORDER BY 1, 2, 4").fetchall() if reads else []


def _field(column: Column, form: str) -> Descriptor:
    field: Descriptor = {"name": column.name, "type": _TYPES[sql_type(column)], "description": column.description}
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


def _context_source(row: dict[str, Any]) -> Descriptor:
    title = f"context, pulled {row['fetched_at']:%Y-%m-%d}: {row['title']}"
    return {"title": title, "path": row["url"], "licence": row["licence"]}


def _source(provider: str, credit: Credit, dates: list[date], with_instances: bool) -> Descriptor:
    first, last, terms = dates[0], dates[-1], credit.terms(with_instances=with_instances)
    days = first if first == last else f"{first} to {last}"
    found = {"title": f"{provider}, {days}: {credit.title}", "path": credit.url, "licence": terms}
    return {name: value for name, value in found.items() if value}
