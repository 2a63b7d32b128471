"""Last known in SQL, on SYNTHETIC histories put together from a few catalogues."""

from datetime import date

import pytest

from compute_assets.marts.selection import Selection
from compute_assets_tests.support.histories import START


def known(con, day="2026-01-09", max_age=365):
    """Each zone's tier, and the day of the month on which it was observed."""
    query = f"SELECT zone_id, tier, day(observed_on) FROM zone_tiers_as_of('{day}', max_age := {max_age}) ORDER BY 1"
    return " ".join(f"{zone}:{tier[-1]}@{seen}" for zone, tier, seen in con.sql(query).fetchall())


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
