"""SQL that is written once, as named steps, and is then stored in a macro or run step by step.

A file of steps has statements `CREATE TABLE the_x AS ...;` and `CREATE VIEW the_y AS ...;`. A step reads another by its
name, and `$name` stands for a value that the caller gives. A table is worked out once, however many steps read it.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from string import Template
from typing import NamedTuple

_NAME = re.compile(r"\bthe_[a-z_]+\b")


class Step(NamedTuple):
    sql: str
    is_table: bool = False


Steps = Mapping[str, Step]


def read_steps(path: Path) -> dict[str, Step]:
    text = re.sub(r"^ *--.*\n", "", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    found = re.findall(r"^CREATE (TABLE|VIEW) (\w+) AS\s(.*?);$", text, re.MULTILINE | re.DOTALL)
    return {name: Step(sql, kind == "TABLE") for kind, name, sql in found}


def filled(steps: Steps, **values: str) -> dict[str, Step]:
    """Every value is SQL."""
    return {name: step._replace(sql=Template(step.sql).safe_substitute(values)) for name, step in steps.items()}


def as_one_query(steps: Steps, query: str) -> str:
    """The query, led by the steps that it needs."""
    needed: dict[str, Step] = {}

    def add(sql: str) -> None:
        for name in _NAME.findall(sql):
            if name in steps and name not in needed:
                add(steps[name].sql)
                needed[name] = steps[name]

    add(query)
    parts = [
        f"{name} AS {'MATERIALIZED' if step.is_table else 'NOT MATERIALIZED'} (\n{step.sql}\n)"
        for name, step in needed.items()
    ]
    return f"WITH {', '.join(parts)}\n{query}"


def resolved(steps: Steps, name: str, keep: Callable[[str], str]) -> str:
    """What to write after FROM to read a step. `keep` puts a query's rows in a table, and returns its name."""
    step = steps[name]
    # Quoted text is passed over, since a user may have called a provider or a group `the_x`.
    sql = re.sub(
        rf"'[^']*'|{_NAME.pattern}",
        lambda found: resolved(steps, found[0], keep) if found[0] in steps else found[0],
        step.sql,
    )
    return keep(sql) if step.is_table else f"({sql})"
