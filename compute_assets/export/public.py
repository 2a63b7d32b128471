"""What may be published. A report, a site and an export read the marts only through `public`."""

import logging
import shlex
from dataclasses import replace
from datetime import date

from compute_assets.answers.credits import credit_of
from compute_assets.errors import InputError, NoSnapshotError
from compute_assets.marts.choices import known_providers, listed, named_providers
from compute_assets.marts.selection import Names, Selection
from compute_assets.store.connection import literal
from compute_assets.text import some
from compute_assets.vocabulary import SEEN

PRICES = "instance_prices"

_TABLES = """
SELECT table_name, list(column_name) FROM duckdb_columns
WHERE database_name = 'marts' AND schema_name = 'main' AND table_oid IN (SELECT table_oid FROM duckdb_tables)
GROUP BY ALL
"""
_SOURCE_REF = """
CASE WHEN source = 'file' THEN 'an imported table' ELSE regexp_replace(source_ref, ' via .*', ' via a proxy') END
"""


def public(selection: Selection, imports: Names = None, *, named: Names = None) -> Selection:
    """The selection without the imports that were not asked for, and without files' names, hosts and error texts.

    `imports` and `named` are what --with-import and --provider were given.

    Its connection shows nothing else from then on, but for `zone_instances` and the marts by country: read those
    through the selection. It keeps its id, which gives the same figures with its `providers`.
    """
    con, known = selection.con, known_providers(selection.con)
    query = "SELECT provider, min(snapshot_date) FROM coverage WHERE source = 'file' GROUP BY provider"
    since = dict(con.sql(query).fetchall())
    asked = named_providers(known, listed(imports), None)
    if others := sorted(set(asked) - since.keys()):
        fix = f"Imported: {some(sorted(since))}." if since else "Nothing was imported, so drop --with-import."
        raise InputError(f"--with-import names one import, and {some(others)} is none.", fix)
    chosen = set(known if selection.providers is None else selection.providers)
    private = sorted(chosen.intersection(since).difference(asked, named_providers(known, listed(named), None)))
    if any(since[name] <= selection.day for name in private):
        selection = replace(selection, providers=sorted(chosen.difference(private)))
        fix = f"--with-import {shlex.quote(','.join(private))} puts that in, with its prices."
        if not con.sql(f"FROM zone_tiers WHERE {selection.of_providers} LIMIT 1").fetchall():
            raise NoSnapshotError(f"There is nothing to publish but what you imported: {some(private)}.", fix)
        logging.getLogger("compute_assets").info(f"Left out, as imported: {some(private)}. {fix}")

    safe = {"source_ref": _SOURCE_REF, "detail": _detail()}
    for table, columns in con.sql(_TABLES).fetchall():
        changed = ", ".join(f"{sql} AS {column}" for column, sql in safe.items() if column in columns)
        # The context's rows are other people's, whichever provider they are about.
        narrowed = selection.providers is not None and {"provider", "snapshot_date"} <= set(columns)
        if changed or narrowed:
            rows = f"SELECT * {f'REPLACE ({changed})' if changed else ''} FROM marts.main.{table}"
            kind = "TABLE" if table == "coverage" else "VIEW"
            con.execute(f"CREATE TEMP {kind} {table} AS {rows} WHERE {selection.of_providers if narrowed else 'true'}")
    return replace(selection, is_public=True, _made={}, _frames={})


def has_open_prices(selection: Selection, first: date | None = None) -> bool:
    """Whether the day's prices all have an open licence, and those of each snapshot from `first`, if that is given.

    A file with only some of them would have other lowest prices than the pages.
    """
    if selection.lacks_prices:
        return False
    origins = selection.read(PRICES).select("source", "source_ref", "part").unique().rows()
    if first:
        query = f"SELECT DISTINCT source, source_ref, part FROM {PRICES} WHERE snapshot_date BETWEEN ? AND ?"
        origins += selection.con.execute(query, [first, selection.day]).fetchall()
    return all(credit_of(*origin).licence for origin in origins)


def _detail() -> str:
    """Of the text in `coverage.detail`, only the project's own notes are kept. A failure is given as its kind."""
    from compute_assets.sources.registry import NOTES

    notes = ", ".join(f"CASE WHEN contains(detail, {literal(note)}) THEN {literal(note)} END" for note in NOTES)
    return f"""
        CASE
            WHEN detail IS NULL THEN NULL
            WHEN region IS NOT NULL OR status NOT IN {SEEN} THEN coalesce(failure, nullif(status, 'observed'))
            ELSE nullif(concat_ws(' ', 'A pull failed: ' || failure || '.', {notes}), '')
        END
    """
