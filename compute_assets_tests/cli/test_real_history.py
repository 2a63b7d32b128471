"""The commands against local copies of the real archives, checked against counts made independently of this code."""

import shutil
from datetime import timedelta

import pytest

from compute_assets import clock
from compute_assets.sources import api
from compute_assets.vocabulary import TIERS
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree

# Zones in tier_1, tier_2, tier_3, tier_4, unclassified and no_gpu, in the archive's last commit up to each day.
COUNTS = {
    ("aws", "2023-07-01"): (13, 20, 30, 1, 0, 18),
    ("aws", "2024-11-03"): (21, 31, 26, 1, 0, 15),
    ("aws", "2025-05-11"): (49, 16, 16, 0, 0, 13),
    ("aws", "2026-08-01"): (62, 12, 11, 0, 0, 9),
    ("gcp", "2024-11-03"): (45, 14, 12, 3, 0, 48),
    ("gcp", "2026-05-02"): (64, 11, 11, 2, 0, 43),
    ("azure", "2026-05-02"): (73, 15, 4, 1, 1, 21),
    ("azure", "2026-08-01"): (74, 15, 4, 1, 1, 20),
}
GAINED_REGIONS = {"ap-southeast-4", "ap-southeast-5", "ca-west-1", "il-central-1"}


@pytest.mark.slow
@pytest.mark.parametrize(("provider", "day"), COUNTS)
def test_tiers_match_an_independent_count(history_store, use_store, provider, day):
    use_store(history_store)
    where = f"provider = '{provider}' AND snapshot_date = '{day}'"
    found = dict(query(f"SELECT tier, count(*) FROM zone_tiers WHERE {where} GROUP BY tier"))
    assert tuple(found.get(tier, 0) for tier in TIERS) == COUNTS[provider, day]


@pytest.mark.slow
def test_regions_that_the_archive_gained_are_not_openings(cli, history_store, use_store):
    use_store(history_store)
    command = ("compare", "2024-04-23", "2024-11-03", "--provider", "aws", "--format", "json")

    zones = cli(*command).json()
    gained = [row for row in zones if row["cause"] == "coverage"]
    assert ({row["region"] for row in gained}, len(gained)) == (GAINED_REGIONS, 12)
    assert {row["cause"] for row in zones if row["region"] not in GAINED_REGIONS} == {"provider"}

    countries = {row["country"]: row for row in cli(*command, "--by", "country").json() if row["tier"] == "no_gpu"}
    totals = ("total_before", "total_after", "like_for_like_total_before", "like_for_like_total_after")
    assert [sum(row[name] for row in countries.values()) for name in totals] == [82, 94, 82, 82]
    assert [countries["CA"][name] for name in totals] == [3, 6, 3, 3]
    assert countries["IL"]["like_for_like_change"] is None
    assert query(
        "SELECT DISTINCT is_arrival FROM accelerator_first_seen WHERE country = 'IL' AND first_seen < '2025-01-01'"
    ) == [(False,)]


@pytest.mark.slow
def test_a_past_day_calls_no_api_and_a_bad_one_loses_nothing(cli, tmp_path, monkeypatch):
    archive, calls = SyntheticArchive(tmp_path / "mirror"), []
    archive.commit("2024-01-01", moto_tree({"eu-west-1": {"euw1-az1": ["T4"]}}))
    monkeypatch.setattr(api, "fetch", lambda provider, *_, **__: calls.append(provider))
    for name, value in {
        "COMPUTE_ASSETS_GIT_BASE": archive.base,
        "COMPUTE_ASSETS_PROVIDERS": "aws,exoscale",
        "COMPUTE_ASSETS_AWS_ENDPOINT": "http://127.0.0.1:9",
        "AWS_ACCESS_KEY_ID": "synthetic",
        "AWS_SECRET_ACCESS_KEY": "synthetic",
    }.items():
        monkeypatch.setenv(name, value)
    published = (
        "SELECT snapshot_date::VARCHAR, snapshot_id, zone_id, tier FROM snapshots JOIN zone_tiers USING (snapshot_date)"
    )

    def refused(code, words, *command):
        result = cli(*command)
        assert (result.code, words in result.err) == (code, True), result.err

    assert cli("run", "--date", "2024-01-10").code == 0
    [before] = query(published)
    assert before[2:] == ("euw1-az1", "tier_3")

    refused(1, "is stale on 2024-06-01", "run", "--date", "2024-06-01")
    refused(2, "in the future", "run", "--date", clock.today() + timedelta(2))
    refused(2, "reversed", "backfill", "--from", "2024-02-01", "--to", "2024-01-01")
    shutil.rmtree(archive.path)
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", f"{archive.base}/gone")
    refused(1, "cannot be reached", "run", "--date", "2024-01-11")
    assert "cannot be reached" in cli("run", "--date", "2024-01-10", "--refresh").err

    assert query(published) == [before]
    assert calls == []
