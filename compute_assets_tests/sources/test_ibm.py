"""IBM Cloud's documentation. The pages are SYNTHETIC unless a test needs the shared ones."""

from datetime import date

import pytest

from compute_assets import clock
from compute_assets.catalogue import RawFile
from compute_assets.reference.seeds import load_seeds
from compute_assets.sources.archives import ibm
from compute_assets.sources.archives import registry as archives
from compute_assets.sources.fetched import Unavailable
from compute_assets_tests.support.fixtures import FIXTURES, fixture_tables
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.mirror import SyntheticArchive, asking, real_mirror
from compute_assets_tests.support.shared import needs_shared
from compute_assets_tests.support.synthetic import Writer

PAGES = {path.name: path.read_bytes() for path in (FIXTURES / "ibm" / "raw").iterdir()}


def parsed(page, old, new):
    assert old in PAGES[page]
    pages = PAGES | {page: PAGES[page].partition(old)[0] if new is None else PAGES[page].replace(old, new)}
    return ibm.parse({name: RawFile(content, clock.now()) for name, content in pages.items()})


def test_a_zone_with_no_chip_named_is_not_known_to_have_none(store_path):
    tables = fixture_tables("ibm", store_path, load_seeds())
    assert tables["zone_tiers"]["zone_id", "tier", "can_train"].rows()[1:] == [
        ("eu-de-syn02-a", "tier_1", True),
        ("eu-de-syn03-a", "unclassified", None),
        ("jp-osa-syn04-a", "unclassified", None),
    ]
    assert set(tables["gpu_counts"]["accelerator_model"]) == {"NVIDIA H100", "NVIDIA H200"}
    assert tables["region_accelerators"]["region", "accelerator_model"].rows() == [("jp-osa", "NVIDIA L4")]
    assert tables["country_profiles"].filter(country="JP")["undecided_zones", "can_train"].rows() == [(1, None)]


@pytest.mark.parametrize(
    ("page", "old", "new", "why"),
    [
        (ibm.LOCATIONS, b"Universal zone name", b"Zone", "has no table of universal zone names"),
        (ibm.PROFILES, b"`eu-de-syn01-a` |", b"Soon |", "'Soon' where a zone should be"),
        (ibm.PROFILES, b"#### NVIDIA H200", b"#### The newer one", "names no zone or region for NVIDIA H200"),
        (ibm.PROFILES, b"8x NVIDIA H100", b"Eight", "does not give the accelerators of"),
        (ibm.PROFILES, b"### Instance profiles", None, "lacks the accelerator, the availability or the profiles"),
        (ibm.PROFILES, b"## Hopper", None, "has no section"),
    ],
)
def test_a_page_that_changed_or_is_cut_short_shows_no_zone(page, old, new, why):
    catalogue = parsed(page, old, new)
    assert page in catalogue.failure and why in catalogue.failure and not catalogue.zones


def test_what_the_list_of_zones_lacks_is_never_made_a_zone():
    assert parsed(ibm.LOCATIONS, b"| Osaka", None).regions["jp-osa"].status == "failed"
    zones = parsed(ibm.LOCATIONS, b"eu-de-syn02-a", b"").zones
    assert "eu-de-syn02-a" not in zones and zones["eu-de"].excluded_because == "outside_zones"


def test_a_day_is_of_both_repositories_and_ignores_their_other_pages(tmp_path):
    overview = SyntheticArchive(tmp_path / "mirror", "ibm")
    zones = overview.commit("2025-01-01", {ibm.LOCATIONS: PAGES[ibm.LOCATIONS]})
    overview.path.rename(overview.path.with_name("overview"))
    vpc = SyntheticArchive(tmp_path / "mirror", "ibm")
    profiles = vpc.commit("2026-01-01", {ibm.PROFILES: PAGES[ibm.PROFILES]})
    vpc.commit("2026-06-01", {"other.md": b"Another page"})

    fetched = archives.fetch(asking("ibm", date(2026, 6, 2), vpc.base, tmp_path / "cache"))
    assert {name: file.content for name, file in fetched.files.items()} == PAGES
    assert profiles in fetched.source_ref and zones in fetched.source_ref
    assert archives.head(asking("ibm", date(2026, 1, 1), vpc.base, tmp_path / "cache")) == fetched.source_ref
    with pytest.raises(Unavailable, match="stale"):
        archives.head(asking("ibm", date(2026, 8, 1), vpc.base, tmp_path / "cache"))


@needs_shared
@pytest.mark.slow
def test_the_real_pages_give_the_zones_that_were_counted_in_them(store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", real_mirror())
    run = Writer(store_path)
    for day in (date(2024, 10, 15), date(2025, 5, 6), date(2026, 7, 2)):
        run.pull(day, ["ibm"])
        run.publish(day)

    assert query(
        "SELECT count(DISTINCT zone_id), count(DISTINCT zone_id) FILTER (accelerator_model IS NOT NULL), "
        "count(*) FILTER (accelerator_model = 'NVIDIA H100') "
        "FROM zone_tiers LEFT JOIN zone_accelerators USING (snapshot_date, zone_id) "
        "GROUP BY snapshot_date ORDER BY snapshot_date"
    ) == [(31, 9, 9), (34, 12, 9), (40, 14, 10)]
    latest = "SELECT accelerator_model, sum(zone_count) FROM gpu_counts WHERE snapshot_date = '2026-07-02' GROUP BY 1"
    assert dict(query(latest)) == {"NVIDIA H100": 10, "NVIDIA H200": 7, "Intel Gaudi 3": 4, "NVIDIA B300": 1}
    by_region = dict(query("SELECT accelerator_model, count(DISTINCT region) FROM region_accelerators GROUP BY 1"))
    assert by_region == {"NVIDIA L4": 10, "NVIDIA L40S": 9, "NVIDIA A100": 4}
    assert query("FROM zone_instances WHERE accelerator_model = 'unidentified'") == []
    assert query("FROM zones WHERE country = 'ZZ'") == []
