"""The macros and views in `sql/`."""

import re
from pathlib import Path

import duckdb

_CREATE = "CREATE OR REPLACE "
# Its macros cannot be made without their table, and marts that have the table have them too.
_OF_CONTEXT = "60_capacity.sql"


def stored_sql(without: str = "") -> str:
    files = sorted((Path(__file__).parent / "sql").glob("*.sql"))
    return "\n".join(path.read_text(encoding="utf-8") for path in files if path.name != without)


def define(con: duckdb.DuckDBPyConnection, kind: str = "MACRO") -> None:
    """Give a connection this release's macros, or its views. Marts that an earlier release wrote lack some."""
    statements = re.findall(rf"^{_CREATE}({kind} .*?;)$", stored_sql(_OF_CONTEXT), re.MULTILINE | re.DOTALL)
    con.execute("\n".join(f"{_CREATE}TEMP {statement}" for statement in statements))
