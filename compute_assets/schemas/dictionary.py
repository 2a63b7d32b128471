"""Prints docs/data-dictionary.md from the schemas. `make docs` runs it."""

from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import Table, columns, description, dtypes, key, sql_type
from compute_assets.schemas.context import CAPACITY, CONTEXT
from compute_assets.schemas.history import AS_OF, AS_OF_NAMES, HISTORY
from compute_assets.schemas.seeds import SEEDS

_INTRODUCTION = """# Data dictionary

Made from the Pandera models by `make docs`; edit those, not this page. Key columns are in bold. The same
descriptions are comments in `marts.duckdb`. Its macros are in [History](history.md).
"""
_LAST_KNOWN = """## As last known

Each is a macro that takes `(day, max_age := 365)`, and a table in an export. Its `snapshot_date` is the day asked for.
"""


def markdown() -> str:
    parts = [_INTRODUCTION, "## Tables in marts.duckdb\n"]
    parts += [_section(name, schema) for name, schema in SCHEMAS.items()]
    parts += [_LAST_KNOWN, *(_section(name, AS_OF[name], beyond=table) for table, name in AS_OF_NAMES.items())]
    parts += [
        "## The trend, the panel and the history views\n",
        *(_section(name, schema) for name, schema in HISTORY.items()),
    ]
    parts += ["## The context\n", *(_section(name, schema) for name, schema in (CONTEXT | CAPACITY).items())]
    parts += ["## Seeds\n", *(_section(f"{name}.csv", schema) for name, schema in SEEDS.items())]
    return "\n".join(parts)


def _section(name: str, schema: type[Table], beyond: str | None = None) -> str:
    """`beyond` is a table whose columns this one has too. They are not listed again."""
    about = f"The columns of [{beyond}](#{beyond}), and:" if beyond else description(schema)
    shared = dtypes(SCHEMAS[beyond]) if beyond else {}
    lines = [f"### {name}", "", about, "", "| Column | Type | Meaning |", "|---|---|---|"]
    for column in (column for column in columns(schema) if column.name not in shared):
        label = f"**`{column.name}`**" if column.name in key(schema) else f"`{column.name}`"
        values = f" One of {', '.join(f'`{value}`' for value in column.allowed)}." if column.allowed else ""
        meaning = (column.description + values).replace("|", "\\|")
        lines.append(f"| {label} | {sql_type(column)}{' or null' if column.nullable else ''} | {meaning} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(markdown(), end="")
