"""The trend and the last-known comparison in SQL, on SYNTHETIC histories."""

from datetime import timedelta

import duckdb
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from compute_assets_tests.support.histories import START, VIEWS

FIGURES = "total_zones, ai_zones, tier_1_zones, tier_1_countries"
CAUSES = "provider_change, coverage_change, source_change, classification_change"


def trend(con, columns, options=""):
    return con.sql(f"SELECT {columns} FROM trend({options})").fetchall()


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
    assert trend(con, "total_zones", "countries := ['FI']") == [(None,), (1,), (1,)]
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


@settings(max_examples=6)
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


def test_like_for_like_begins_on_the_first_day_with_a_figure(marts):
    """Ireland comes into sight on the second day, and is out of sight on the third."""
    con = marts("poland", "both poland", "aws_down poland")
    columns, expected = "total_zones, like_for_like_total_zones", [(None, None), (2, 2), (2, 2)]
    assert trend(con, columns, "countries := ['IE']") == expected
    lines = f"SELECT {columns} FROM trend_lines(split := true) WHERE line = 'country IE' ORDER BY snapshot_date"
    assert con.sql(lines).fetchall() == expected
    assert trend(con, columns) == [(2, 2), (5, 2), (5, 2)]


def test_a_change_of_the_extended_tier_alone_breaks_only_the_extended_figures(marts):
    con = marts("both", "both")
    con.execute("UPDATE zone_tiers SET extended_tier = 'tier_1' WHERE snapshot_date > ?", [START])
    found = con.sql('SELECT extended_tier_1_zones, "break", extended_break FROM trend_lines() ORDER BY snapshot_date')
    assert found.fetchall() == [(2, None, None), (3, None, "aws: 1 zone reclassified")]


def compared(con, before, after, options=""):
    days = f"'2026-01-0{before}', '2026-01-0{after}'"
    query = f"SELECT zone_id, cause, detail FROM compare_zones({days}, last_known := true, max_age := 3{options})"
    return sorted(con.sql(query).fetchall())


@pytest.mark.parametrize(
    ("history", "days", "expected"),
    [
        ("both aws_down", (1, 2), []),
        ("both sweden_fails", (1, 4), []),
        ("both ie1_unread", (1, 2), [("ie2", "provider", None)]),
        ("both aws_down upgraded aws_down", (2, 4), [("ie2", "provider", None)]),
        ("both no_sweden aws_down", (1, 3), [("se1", "provider", "not listed on 2026-01-02 (unconfirmed)")]),
        ("no_sweden aws_down both", (2, 3), [("se1", "provider", "not listed on 2026-01-01")]),
        (
            "both no_ie1 ie1_unread both",
            (3, 4),
            [("ie1", "coverage", "gap: missing from one observation, then listed again"), ("ie2", "provider", None)],
        ),
        ("both sweden_fails", (1, 5), [("se1", "coverage", "not known on 2026-01-05")]),
        ("finland poland", (1, 2), [(zone, "coverage", "not known on 2026-01-01") for zone in ("pl1", "pl2")]),
        ("both se1_moved", (1, 2), [("se1", "source", "api to file")]),
    ],
)
def test_as_last_known_an_outage_is_no_change_and_a_change_keeps_its_cause(marts, history, days, expected):
    assert compared(marts(*history.split()), *days) == expected


def test_each_side_of_a_comparison_is_dated_and_none_is_before_the_first_snapshot(marts):
    con = marts("both", "aws_down", "upgraded")
    for macro in ("compare_zones", "compare_countries", "compare_gpus"):
        rows = f"FROM {macro}('2026-01-02', '2026-01-09', last_known := true) WHERE country = 'IE'"
        assert con.sql(f"SELECT day(max(observed_before)), day(max(observed_after)) {rows}").fetchall() == [(1, 3)]
    with pytest.raises(duckdb.Error, match="No snapshot is published for 2025-12-31"):
        con.sql("FROM compare_zones('2025-12-31', '2026-01-02', last_known := true)").fetchall()


def test_a_later_day_changes_no_answer_for_an_earlier_one(marts):
    """The third day shows that the second only missed a zone."""
    until = "until := DATE '2026-01-02'"

    def answers(con):
        queries = ("trend(last_day := '2026-01-02', max_age := 0)", f"first_sightings({until}) ORDER BY ALL")
        return compared(con, 1, 2, f", {until}"), *(con.sql(f"FROM {query}").fetchall() for query in queries)

    assert answers(marts("both", "no_ie1")) == answers(con := marts("both", "no_ie1", "upgraded finland"))
    assert [cause for _, cause, _ in compared(con, 1, 2)] == ["coverage"]


@pytest.mark.slow
@settings(max_examples=8)
@given(histories, st.integers(0, 3), st.integers(1, 2))
@example([("both", "poland"), ("aws_down", "gcp_down"), ("upgraded", "finland"), ("aws_down", "gcp_down")], 0, 1)
@example([("both", "poland"), ("se1_moved", "poland"), ("both", "poland")], 3, 1)
def test_every_line_and_both_sides_count_the_last_known_zones(marts, history, max_age, step):
    con = marts(*(" ".join(day) for day in history), step=step)
    days, age = [START + timedelta(step * number) for number in range(len(history))], f"max_age := {max_age}"
    as_of = " UNION ALL ".join(f"FROM zone_tiers_as_of('{day}', {age})" for day in days)
    con.execute(f"CREATE OR REPLACE TEMP TABLE as_of AS {as_of}")

    counted = con.sql("""
        SELECT line, snapshot_date, count(*), count(*) FILTER (can_infer), count(*) FILTER (can_train),
            count(DISTINCT country) FILTER (can_train), count(*) FILTER (extended_tier = 'tier_1')
        FROM as_of, unnest(['all', 'country ' || country, 'provider ' || provider]) AS lines(line) GROUP BY ALL
    """).fetchall()
    columns = f"line, snapshot_date, {FIGURES}, extended_tier_1_zones, tier_1_change, {CAUSES}"
    rows = con.sql(f"SELECT {columns} FROM trend_lines({age}, split := true) WHERE total_zones IS NOT NULL").fetchall()
    assert sorted(row[:7] for row in rows) == sorted(counted)
    at_first = {line: tier_1 for line, day, _, _, tier_1, *_ in rows if day == START}
    for line, _, _, _, tier_1, _, _, change, *causes in rows:
        assert change == sum(causes) == tier_1 - at_first.get(line, 0)

    zones, before, after = "provider, zone_id, country, tier, observed_on", days[1], days[-1]
    sides = f"SELECT is_after, {zones} FROM zone_sides('{before}', '{after}', last_known := true, {age})"
    known = f"SELECT snapshot_date = '{after}', {zones} FROM as_of WHERE snapshot_date IN ('{before}', '{after}')"
    assert sorted(con.sql(sides).fetchall()) == sorted(con.sql(known).fetchall())
