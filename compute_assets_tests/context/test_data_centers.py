"""Epoch AI's data centers as the second measure of `capacity`, from SYNTHETIC files."""

from datetime import date

import pytest

import compute_assets
from compute_assets.sources.context.data_centers import parse
from compute_assets_tests.support.context import CENTERS, FILES, TIMELINES, centers_pull, publish_context
from compute_assets_tests.support.marts import query

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def store(tmp_path_factory, sealed_environment):
    """With a tenth site, which the list of data centers lacks."""
    built = [f"Built {number}" for number in range(6)]
    centers = CENTERS + "".join(f"Portugal,{name},0\n" for name in built).encode()
    timelines = TIMELINES + "".join(f"{name},2025-08-01,0,0\n" for name in built).encode()
    timelines += b"Unlisted,2024-06-01,0,0\nUnlisted,2025-07-01,10,1000\n"
    path = tmp_path_factory.mktemp("data-centers")
    publish_context(path, FILES | {"epoch_data_centers": centers_pull(centers, timelines)})
    return path


LATEST = {"US": (1, 3000, 30), "MY": (1, 1000, 10), "ZZ": (1, 1000, 10), "DE": (1, 0, 0), "PT": (6, 0, 0)}


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        ("2023-12-31", {}),
        ("2025-01-01", {"US": (1, 1000, 10)}),
        ("2025-03-01", {"US": (1, 1000, 15), "DE": (1, 0, 0)}),
        ("2025-09-01", LATEST),
        # The files were made before December 2025, and pulled a year later.
        ("2027-01-01", LATEST),
    ],
)
def test_a_site_has_its_last_figures_and_never_a_forecast(store, day, expected):
    columns = "country, data_centers, data_center_h100_equivalents, data_center_power_mw"
    assert {row[0]: row[1:] for row in query(f"SELECT {columns} FROM country_data_centers('{day}')", store)} == expected


def test_no_row_after_the_pull_counts_whatever_the_current_figures_say():
    rows = parse(centers_pull(day="2025-08-31"))
    assert rows.filter(is_forecast=False)["dated_on"].max() == date(2025, 6, 1)


def test_the_two_measures_stand_side_by_side_and_are_never_added(store, cli, use_store):
    rows = compute_assets.capacity(date="2025-10-01", store=store)
    shown = rows["country", "status", "h100_equivalents", "data_center_status", "data_center_h100_share"].rows()
    assert shown[:2] == [("US", "known", 600, "known", 0.6), ("CN", "known", 200, "none_known", None)]
    assert ("MY", "none_known", None, "known", 0.2) in shown
    use_store(store)
    assert cli("capacity", "--date", "2025-10-01", "--group", "Asia").out.splitlines()[:2] == [
        "1 data center known on 2025-10-01, with 1,000 H100 equivalents.",
        "3 clusters known on 2025-10-01, with 200 H100 equivalents.",
    ]


def test_a_measure_that_was_never_pulled_is_not_called_none_known(store_path):
    publish_context(store_path, {"epoch_data_centers": centers_pull()})
    rows = compute_assets.capacity(country="US")
    assert rows["status", "data_centers"].rows() == [(None, 1)]
    assert any("has no clusters" in note for note in rows.notes)
