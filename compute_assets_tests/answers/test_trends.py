"""Breaks in a trend, on SYNTHETIC days."""

from dataclasses import replace

import pytest
from compute_assets.answers.trends import Trends

from compute_assets.marts.selection import select
from compute_assets_tests.support import synthetic
from compute_assets_tests.support.marts import query


@pytest.mark.slow
def test_another_archive_is_another_source_and_another_commit_is_not(store_path, monkeypatch):
    fetched, made = synthetic.Fetched, synthetic.catalogue({"eu-west-1": {"ie1": ["T4"]}})
    for day, reference in enumerate(("one/archive@a", "one/archive@b", "other/archive@b"), start=1):
        monkeypatch.setattr(synthetic, "Fetched", lambda *rest, ref=reference: replace(fetched(*rest), source_ref=ref))
        synthetic.publish(store_path, f"2026-03-0{day}", aws=("archive", made))
    with select(country=["IE"]) as selection:
        breaks = Trends(selection).of(country="IE")["break"].to_list()
    assert breaks == [None, None, "aws: 1 zone with a new source (one/archive to other/archive)"]


def test_in_sql_too_a_chip_whose_zones_went_unobserved_has_no_zero(store_path):
    aws, google = (
        synthetic.catalogue({region: {"a": [chip]}}) for region, chip in (("us-east-1", "T4"), ("us-east1", "H100"))
    )
    synthetic.publish(store_path, "2026-03-01", aws=aws, gcp=google)
    synthetic.publish(store_path, "2026-03-02", aws=synthetic.catalogue({"us-east-1": {"a": ["L4"]}}))
    counts = "SELECT accelerator_model, zones_before, zones_after FROM compare_gpus('2026-03-01', '2026-03-02')"
    assert query(counts) == [("NVIDIA H100", 1, None), ("NVIDIA L4", 0, 1), ("NVIDIA T4", 1, 0)]


def test_the_bundled_catalogue_and_motos_archive_are_one_source(store_path):
    for day, source, chip in (("2026-03-01", "archive", "T4"), ("2026-03-02", "bundled", "H100")):
        synthetic.publish(store_path, day, aws=(source, synthetic.catalogue({"eu-west-1": {"ie1": [chip]}})))
    with select(country=["IE"]) as selection:
        assert Trends(selection).of(country="IE")["break"].to_list() == [None, None]
        causes = selection.con.sql("SELECT cause FROM compare_zones('2026-03-01', '2026-03-02')").fetchall()
    assert causes == [("provider",)]
