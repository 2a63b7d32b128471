"""Last known and the trend in SQL, on SYNTHETIC histories put together from a few catalogues."""

from datetime import date, timedelta

import duckdb
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from compute_assets.catalogue import Catalogue, Region
from compute_assets.marts.layout import Layout
from compute_assets.marts.selection import Selection
from compute_assets.schemas import SCHEMAS
from compute_assets.transforms.observation import Origin, observe
from compute_assets_tests.support.synthetic import catalogue
from compute_assets_tests.transforms.days import Day

START = date(2026, 1, 1)
TABLES = ("zones", "coverage", "zone_tiers", "zone_accelerators")
FIGURES = "total_zones, ai_zones, tier_1_zones, tier_1_countries"
CAUSES = "provider_change, coverage_change, source_change, classification_change"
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


def known(con, day="2026-01-09", max_age=365):
    """Each zone's tier, and the day of the month on which it was observed."""
    query = f"SELECT zone_id, tier, day(observed_on) FROM zone_tiers_as_of('{day}', max_age := {max_age}) ORDER BY 1"
    return " ".join(f"{zone}:{tier[-1]}@{seen}" for zone, tier, seen in con.sql(query).fetchall())


def trend(con, columns, options=""):
    return con.sql(f"SELECT {columns} FROM trend({options})").fetchall()


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("both aws_down", "ie1:1@1 ie2:3@1 se1:1@1"),
        ("both both sweden_fails", "ie1:1@3 ie2:3@3 se1:1@2"),
        ("both no_sweden aws_down", "ie1:1@2 ie2:3@2"),
        ("both no_ie1 aws_down", "ie2:3@2 se1:1@2"),
        ("both ie1_unread ie1_unread", "ie1:1@1 ie2:1@3 se1:1@3"),
        ("both no_ie1 ie1_unread", "ie2:1@3 se1:1@3"),
        ("both file", "a:1@2 b:1@2 se1:1@1"),
        ("both se1_moved", "ie1:1@2 ie2:3@2 se1:1@2"),
    ],
)
def test_a_zone_is_carried_until_a_later_look_would_have_shown_it(marts, history, expected):
    assert known(marts(*history.split())) == expected


def test_nothing_is_taken_from_a_later_day_or_kept_beyond_the_max_age(marts):
    con = marts("both", "sweden_fails", "upgraded")
    assert known(con, "2026-01-02", max_age=1) == "ie1:1@2 ie2:3@2 se1:1@1"
    assert known(con, "2026-01-02", max_age=0) == "ie1:1@2 ie2:3@2"
    assert known(con, "2027-01-03") != known(con, "2027-01-04") == ""
    regions = con.sql("SELECT region, day(from_snapshot) FROM regions_as_of('2026-01-02') ORDER BY 1").fetchall()
    assert regions == [("eu-north-1", 1), ("eu-west-1", 2)]


def test_a_selection_keeps_the_gaps_that_no_snapshot_has_filled(marts):
    con = marts("both poland", "no_sweden finland", "aws_down gcp_down")
    coverage = Selection(con, date(2026, 1, 3), last_known=True).read("coverage")
    rows = {(row[0], row[1]): row[2:] for row in coverage.select("provider", "region", "status", "observed_on").rows()}
    assert len(rows) == coverage.height and ("aws", "eu-north-1") not in rows
    assert rows["aws", None] == rows["gcp", "europe-north1"] == ("observed", date(2026, 1, 2))
    assert rows["gcp", "europe-central2"] == ("observed", START) and rows["gcp", "europe-west4"] == ("failed", None)


@pytest.mark.parametrize(
    ("history", "changes", "why"),
    [
        (("both", "upgraded"), (1, 0, 0, 0), None),
        (("both", "aws_down", "aws_down", "upgraded"), (0, 1, 0, 0), "aws: 3 zones newly observed"),
        (("both", "aws_down", "upgraded"), (1, 0, 0, 0), None),
        (("no_sweden", "both"), (1, 0, 0, 0), None),
        (("both", "no_sweden"), (-1, 0, 0, 0), None),
        (("both", "both poland"), (0, 1, 0, 0), "gcp: 2 zones newly observed"),
        (("both poland", "both", "both"), (0, -1, 0, 0), "gcp: 2 zones no longer known"),
        (("both", "no_ie1", "both"), (0, 0, 0, 0), "aws: 1 zone listed again"),
        (("both", "no_ie1", "no_ie1", "both"), (0, 0, 0, 0), None),
        (("both", "se1_moved"), (0, 0, 0, 0), "aws: 1 zone with a new source (api to file)"),
    ],
)
def test_the_last_change_has_its_cause_and_a_break_unless_it_is_the_providers(marts, history, changes, why):
    assert trend(marts(*history), f'{CAUSES}, "break"', "max_age := 1")[-1] == (*changes, why)


def test_an_unknown_count_is_null_and_a_chip_is_unknown_where_its_provider_is(marts):
    con = marts("both", "both finland", "both poland")
    assert trend(con, "total_zones, like_for_like_total_zones", "countries := ['FI']") == [
        (None, None),
        *[(1, None)] * 2,
    ]
    assert trend(con, "total_zones", "chips := ['NVIDIA A100']") == [(None,), (1,), (1,)]
    assert trend(con, "total_zones", "chips := ['NVIDIA H100'], providers := ['gcp']") == [(None,), (0,), (1,)]


def test_a_range_starts_from_what_was_known_before_it(marts):
    con = marts("both poland", "both", "upgraded finland", "no_sweden")
    columns, days = (
        "tier_1_zones, like_for_like_tier_1_zones, tier_1_change",
        "first_day := '2026-01-02', last_day := '2026-01-03'",
    )
    assert trend(con, columns, days) == [(3, 3, 0), (5, 4, 2)]


def views_of(provider):
    return st.sampled_from([name for name, view in VIEWS.items() if view[0] == provider])


histories = st.lists(st.tuples(views_of("aws"), views_of("gcp")), min_size=3, max_size=6)


@settings(max_examples=12)
@given(histories, st.data())
def test_a_provider_out_of_sight_for_less_than_the_max_age_moves_no_figure(marts, history, data):
    """In one history a provider shows the same for some days. In the other it is out of sight on those days."""
    history = [("both", "poland"), *history]
    after, side = data.draw(st.integers(0, len(history) - 1)), data.draw(st.sampled_from([0, 1]))
    length, hidden = data.draw(st.integers(1, 4)), data.draw(st.sampled_from(["", ("aws_down", "gcp_down")[side]]))
    others = data.draw(st.lists(views_of(("gcp", "aws")[side]), min_size=length, max_size=length))

    def figures(shown):
        days = [" ".join(day) for day in history]
        days[after + 1 : after + 1] = [f"{shown} {other}" for other in others]
        con = marts(*days, step=30)
        last = START + timedelta(30 * (after + length))
        zones = con.sql(f"SELECT zone_id, country, tier FROM zone_tiers_as_of('{last}') ORDER BY 1").fetchall()
        return zones, trend(con, f"{FIGURES}, COLUMNS('like_for_like')")

    assert figures(hidden) == figures(history[after][side])


@pytest.mark.slow
@given(histories, st.integers(0, 3))
@example([("both", "poland"), ("aws_down", "gcp_down"), ("upgraded", "finland"), ("aws_down", "gcp_down")], 0)
def test_the_trend_counts_the_last_known_zones_and_its_causes_add_up(marts, history, max_age):
    con = marts(*(" ".join(day) for day in history))
    rows = trend(con, f"snapshot_date, {FIGURES}, tier_1_change, {CAUSES}", f"max_age := {max_age}")
    for _, _, _, tier_1, _, change, *causes in rows:
        if tier_1 is None:
            assert [change, *causes] == [None] * 5
        else:
            assert change == sum(causes) == tier_1 - (rows[0][3] or 0)
    counts = (
        "count(*), count(*) FILTER (can_infer), count(*) FILTER (can_train), count(DISTINCT country) FILTER (can_train)"
    )
    [counted] = con.sql(f"SELECT {counts} FROM zone_tiers_as_of('{rows[-1][0]}', max_age := {max_age})").fetchall()
    assert rows[-1][1:5] == (counted if counted[0] else (None,) * 4)
