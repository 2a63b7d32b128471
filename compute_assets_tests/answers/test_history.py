"""The trend of many places at once must be that of the `trend` macro. The store is SYNTHETIC."""

from dataclasses import replace
from datetime import date

import pytest

from compute_assets.answers.history import History
from compute_assets.answers.trends import trend_rows
from compute_assets.marts.selection import select
from compute_assets_tests.support.analyst_world import analyst_store  # noqa: F401

COLUMNS = ["snapshot_date", "total_zones", "tier_1_zones", "like_for_like_total_zones", "like_for_like_tier_1_zones"]


@pytest.mark.usefixtures("analyst_store")
@pytest.mark.parametrize("max_age", [365, 1])
def test_each_line_is_the_macros_from_the_day_that_it_begins(max_age):
    with select(last_known=True, max_age=max_age) as selection:
        history = History(selection, date(2026, 1, 5))
        scopes = [({}, selection), ({"provider": "aws"}, replace(selection, providers=["aws"]))]
        scopes += [({"country": code}, replace(selection, countries=[code])) for code in ("DE", "IE")]
        for only, narrowed in scopes:
            line = history.line(**only)
            assert line[COLUMNS].rows() == trend_rows(narrowed, line["snapshot_date"][0])[COLUMNS].rows()
        assert history.line(country="IE")["snapshot_date"][0] == date(2026, 1, 6)
