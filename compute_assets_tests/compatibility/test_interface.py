"""This release still has every name that the users of each earlier one were shown."""

import re
from pathlib import Path

import duckdb
import pytest

from compute_assets_tests.compatibility import interface
from compute_assets_tests.compatibility.conftest import FIRST, SECOND
from compute_assets_tests.support.shared import ROOT

pytestmark = pytest.mark.compatibility

# The arguments of each macro that a manual shows.
CALLS = {
    **dict.fromkeys(("compare_zones", "compare_countries", "compare_gpus"), f"'{FIRST}', '{SECOND}'"),
    **dict.fromkeys(("zone_tiers_as_of", "regions_as_of", "country_capacity", "counted_clusters"), f"'{SECOND}'"),
    "trend": "",
}


def test_commands_functions_and_definitions_are_kept(release):
    path, *promised = release.python(interface.__file__).splitlines()
    assert Path(path).is_relative_to(release.installed)
    kinds = {"command", "option", "argument", "choice", "keyword", "asset", "check", "job", "schedule", "sensor"}
    assert kinds <= {line.split()[0] for line in promised}
    assert set(promised) - {*interface.commands(), *interface.functions(), *interface.definitions()} == set()


def text_of(folder, pattern):
    return "\n".join(path.read_text() for path in folder.rglob(pattern))


def documented_settings(checkout):
    return set(re.findall(r"COMPUTE_ASSETS_([A-Z0-9_]+)", text_of(checkout / "docs", "*.md")))


def test_settings_are_still_documented_and_in_the_code(release):
    """No release lists its settings in code, so its manual is the list. A limit is a field of the same name."""
    promised = documented_settings(release.checkout)
    assert {"STORE", "PULL_TIMEOUT"} <= promised
    assert promised - documented_settings(ROOT) == set()
    code = text_of(ROOT / "compute_assets", "*.py") + text_of(ROOT / "deploy", "*.yaml")
    assert [name for name in promised if not re.search(rf'["_}}]{name}\b|\b{name.lower()}: (float|int)', code)] == []


def layout(store):
    with duckdb.connect(store / "marts.duckdb", read_only=True) as con:
        own = "database_name = current_database() AND schema_name = 'main'"
        columns = con.sql(f"SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE {own}").fetchall()
        macros = dict(con.sql(f"SELECT function_name, parameters FROM duckdb_functions() WHERE {own}").fetchall())
        for name in macros.keys() & CALLS.keys():
            columns += [(name, *row[:2]) for row in con.sql(f"DESCRIBE FROM {name}({CALLS[name]})").fetchall()]
    return {*columns, *((name, parameter) for name, parameters in macros.items() for parameter in parameters)}


def test_the_manuals_tables_views_macros_and_columns_are_kept(release, old_store, cli):
    shown = set(re.findall(r"(?:`|FROM |## )(\w+)", "\n".join(release.manual().values())))
    promised = {promise for promise in layout(old_store) if promise[0] in shown}
    assert {"zone_tiers", "zone_instances", "zone_history", "compare_zones"} <= {name for name, *_ in promised}
    (old_store / "marts.duckdb").unlink()
    assert cli("rebuild", "--marts-only").code == 0
    assert promised - layout(old_store) == set()
