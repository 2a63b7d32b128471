"""Marts in memory with SYNTHETIC histories, put together from a few catalogues."""

from datetime import date, timedelta

import duckdb
import polars as pl
import pytest

from compute_assets.catalogue import Catalogue, Region
from compute_assets.marts.layout import Layout
from compute_assets.schemas import SCHEMAS
from compute_assets.transforms.observation import Origin, observe
from compute_assets_tests.support.synthetic import catalogue
from compute_assets_tests.transforms.days import Day

START = date(2026, 1, 1)
TABLES = ("zones", "coverage", "zone_tiers", "zone_accelerators")
IRELAND, SWEDEN = {"eu-west-1": {"ie1": ["H100"], "ie2": ["T4"]}}, {"eu-north-1": {"se1": ["H100"]}}
POLAND = {"europe-central2": {"pl1": ["H100"], "pl2": []}}
# What a provider can show on a day. Only an API's list of regions is complete.
VIEWS = {
    "both": ("aws", "api", catalogue(IRELAND | SWEDEN)),
    "upgraded": ("aws", "api", catalogue({"eu-west-1": {"ie1": ["H100"], "ie2": ["H100"]}} | SWEDEN)),
    "no_sweden": ("aws", "api", catalogue(IRELAND)),
    "no_ie1": ("aws", "api", catalogue({"eu-west-1": {"ie2": ["T4"]}} | SWEDEN)),
    "ie1_unread": ("aws", "api", catalogue({"eu-west-1": {"ie1": None, "ie2": ["H100"]}} | SWEDEN)),
    "sweden_fails": ("aws", "api", catalogue(IRELAND | {Region("eu-north-1", "failed"): {}})),
    "se1_moved": ("aws", "file", catalogue({"eu-west-1": {"ie1": ["H100"], "ie2": ["T4"], "se1": ["H100"]}})),
    "file": (
        "aws",
        "file",
        catalogue({"eu-west-1": {"a": ["H100"], "b": ["H100"], "c": None}}, unlisted="not_covered"),
    ),
    "aws_down": ("aws", "api", Catalogue(failure="Synthetic.")),
    "poland": ("gcp", "file", catalogue(POLAND, unlisted="not_covered")),
    "finland": ("gcp", "file", catalogue({"europe-north1": {"fi1": ["A100"]}}, unlisted="not_covered")),
    "gcp_down": ("gcp", "api", Catalogue(failure="Synthetic.")),
}


@pytest.fixture(scope="module")
def marts():
    """`marts("both poland", "both")` gives a connection with one snapshot for each argument, `step` days apart."""
    con, layout = duckdb.connect(), Layout(SCHEMAS)
    con.execute(layout.tables_sql + layout.views_sql)
    days = {name: Day() for name in VIEWS}
    for name, (provider, source, made) in VIEWS.items():
        days[name]["observations"] = [observe(provider, Origin(source), made)]
    for table in TABLES:
        con.from_arrow(pl.concat(day[table].with_columns(view=pl.lit(name)) for name, day in days.items())).create(
            f"all_{table}"
        )

    def fill(*history, step=1):
        plan = [(str(START + timedelta(n * step)), view) for n, views in enumerate(history) for view in views.split()]
        con.execute(f"CREATE OR REPLACE TABLE plan AS FROM (VALUES {str(plan)[1:-1]}) AS t(day, view)")
        con.execute("DELETE FROM snapshots; INSERT INTO snapshots SELECT DISTINCT day, '', NULL, '', '1', '' FROM plan")
        for table in TABLES:
            rows = (
                f"SELECT * EXCLUDE (day, view) REPLACE (day AS snapshot_date) FROM all_{table} JOIN plan USING (view)"
            )
            con.execute(f"DELETE FROM {table}; INSERT INTO {table} BY NAME {rows}")
        con.execute("UPDATE coverage SET observed_at = snapshot_date WHERE status IN ('observed', 'partial')")
        return con

    yield fill
    con.close()
