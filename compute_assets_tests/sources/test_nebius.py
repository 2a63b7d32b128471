"""Nebius, which shares SkyPilot's archive with Google. The files are SYNTHETIC unless a test needs the shared ones."""

from datetime import date

import pytest

from compute_assets.sources.archives import registry as archives
from compute_assets_tests.support.fixtures import FIXTURES
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.mirror import SyntheticArchive, asking, real_mirror
from compute_assets_tests.support.shared import needs_shared
from compute_assets_tests.support.synthetic import Writer


def test_two_providers_share_a_clone_and_keep_their_own_parsers(tmp_path):
    catalog, day = SyntheticArchive(tmp_path / "mirror", "nebius"), date(2026, 1, 1)
    for name, folder in [("nebius", "catalogs/v7/nebius"), ("skypilot", "catalogs/v8/gcp")]:
        catalog.commit(str(day), {"vms.csv": (FIXTURES / name / "raw" / "vms.csv").read_bytes()}, folder)

    for provider, kind in [("nebius", "region"), ("gcp", "availability_zone")]:
        fetched = archives.fetch(asking(provider, day, catalog.base, tmp_path / "cache"))
        catalogue = archives.parse(provider, fetched.source_ref, fetched.files)
        assert {zone.kind for zone in catalogue.zones.values()} == {kind}
    assert len([path for path in (tmp_path / "cache").iterdir() if path.is_dir()]) == 1


@needs_shared
@pytest.mark.slow
def test_the_real_archive_gives_tier_1_in_finland_and_france_and_is_domestic_in_neither(store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", real_mirror())
    run, day = Writer(store_path), date(2025, 5, 7)
    run.pull(day, ["nebius"])
    run.publish(day)

    tiers = query("SELECT country, tier, in_method FROM zone_tiers ORDER BY country")
    assert tiers == [("FI", "tier_1", False), ("FR", "tier_1", False)]
    domestic = "SELECT country, ai_zones_provider_domestic FROM country_profiles WHERE country IN ('FI', 'FR')"
    # No known cloud is based in Finland, and Scaleway, which is French, was not observed.
    assert dict(query(domestic)) == {"FI": None, "FR": None}
    assert query("SELECT status FROM coverage WHERE provider = 'nebius' AND region = 'me-west1'") == [("not_covered",)]
