"""The site of a SYNTHETIC store, without a browser."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

from compute_assets.catalogue import Region
from compute_assets_tests.support.analyst_world import LAST, MARKUP, analyst_store, three_days  # noqa: F401
from compute_assets_tests.support.marts import query, with_imports
from compute_assets_tests.support.pages import broken_links, visible_text
from compute_assets_tests.support.synthetic import catalogue, publish

ATOM = "{http://www.w3.org/2005/Atom}"
BASE = "https://example.org/compute"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(cli, sealed_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "public"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPUTE_ASSETS_STORE", three_days().name)
        result = cli("site", "--out", folder, "--base-url", BASE, *with_imports())
    assert result.code == 0, result.err
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def entries(site, feed="feed.xml"):
    found = ElementTree.parse(site / feed).findall(f"{ATOM}entry")
    return [
        (*(each.findtext(ATOM + tag) for tag in ("title", "content")), each.find(f"{ATOM}link").get("href"))
        for each in found
    ]


def test_no_link_is_broken_and_the_library_is_there_once(site):
    assert broken_links(site) == []
    assert [path.name for path, content in contents(site).items() if len(content) > 2_000_000] == ["plotly.min.js"]


def test_it_is_by_last_known_and_a_countrys_page_reads_without_scripts(site):
    ireland, namibia = ((site / f"countries/{code}.html").read_text() for code in ("IE", "NA"))
    assert "None of its observed zones offers a Tier 1 chip (best: Tier 3)" in visible_text(ireland)
    assert MARKUP in visible_text(namibia) and MARKUP not in namibia and "\x1b" not in namibia
    assert len(list(site.glob("countries/*.html"))) > 240


def test_the_data_is_the_marts_without_what_may_not_be_passed_on(site):
    from frictionless import validate

    assert validate(site / "data/datapackage.json").valid
    tables = {path.stem for path in site.glob("data/*.csv")}
    by_day = {path.stem for path in site.glob("data/observed_by_day/*.csv")}
    assert (
        tables
        == {path.stem for path in site.glob("data/*.parquet")}
        > {"country_shares_as_of", "country_months", "trend"}
    )
    assert by_day > {"country_shares", "country_profiles", "country_prices"} and not by_day & tables
    assert not (tables | by_day) & {"zone_instances", "instance_prices", "prices_as_of", "region_energy"}
    assert {path.suffix for path in contents(site)} == {".html", ".js", ".json", ".xml", ".csv", ".parquet"}


@pytest.mark.usefixtures("analyst_store")
def test_a_days_own_id_gives_a_site_whose_files_say_that_they_are_observed(cli):
    [(own,)] = query(f"SELECT snapshot_id FROM snapshots WHERE snapshot_date = '{LAST}'")
    result = cli("site", "--out", "site", "--snapshot", own, *with_imports())
    assert result.code == 0, result.err
    assert pl.read_parquet("site/data/zone_tiers_observed.parquet").height == 17 and not list(Path().rglob("*_as_of.*"))
    assert json.loads(Path("site/data/datapackage.json").read_text())["id"] == own


def test_the_feeds_have_only_the_providers_changes_and_no_id_twice(site):
    change = (
        "Amazon Web Services changed what it offers in 1 zone in Germany",
        "In Germany, 1 zone (euc1-az1) went from Tier 3 to Tier 1, gained NVIDIA H100, and lost NVIDIA T4, "
        "between 6 January 2026 and 9 January 2026.",
        f"{BASE}/countries/DE.html",
    )
    assert entries(site) == entries(site, "countries/DE.xml") == [change] and entries(site, "countries/IE.xml") == []
    ids = [each.text for path in site.rglob("*.xml") for each in ElementTree.parse(path).iter(f"{ATOM}id")]
    assert len(ids) == len(set(ids)) > 240


def test_each_download_carries_its_sources_licence_date_and_id(site):
    cited = json.loads((site / "data/datapackage.json").read_text())["id"]
    for path in [*site.glob("data/*.csv"), *site.glob("data/observed_by_day/*.csv"), *site.glob("data/countries/DE/*")]:
        own = [pl.read_parquet_metadata(parquet) for parquet in [path.with_suffix(".parquet")] if parquet.exists()]
        for stamp in [*pl.read_csv(path, infer_schema=False).head(1).to_dicts(), *own]:
            assert (stamp["report_date"], stamp["report_snapshot_id"]) == (LAST, cited)
            assert "moto" in stamp["report_sources"] and "replies (Apache-2.0)" in stamp["report_licence"]


def test_a_country_has_its_own_rows_and_the_dictionary_has_every_column(site):
    zones, chips, panel = (pl.read_csv(site / f"data/countries/DE/{name}.csv") for name in ("zones", "chips", "panel"))
    assert {*zones["country_iso3"], *chips["country_iso3"], *panel["country_iso3"]} == {"DEU"}
    assert (zones.height, chips.height, panel.height, panel["total_zones"][-1]) == (6, 6, 37, 6)
    assert "'=1+1" in pl.read_csv(site / "data/countries/NA/zones.csv")["zone_id"]
    page = visible_text((site / "dictionary.html").read_text())
    assert [
        name for path in site.glob("data/*.parquet") for name in pl.read_parquet_schema(path) if name not in page
    ] == []


def test_a_providers_text_stays_text_in_the_feed_and_names_no_file(cli, store_path, tmp_path):
    name = "<b>&\x1b"
    for day, chip in (("2026-01-01", "T4"), ("2026-01-02", "H100")):
        publish(store_path, day, **{name: ("file", catalogue({Region("../x", country="NO"): {"../../z": [chip]}}))})
    assert cli("site", "--out", "site", *with_imports()).code == 0

    assert entries(tmp_path / "site")[0][:2] == (
        "<b>&\\x1b changed what it offers in 1 zone in Norway",
        "In Norway, 1 zone (../../z) went from Tier 3 to Tier 1, gained NVIDIA H100, and lost NVIDIA T4, "
        "between 1 January 2026 and 2 January 2026.\nNVIDIA H100 was seen in Norway for the first time.",
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["site", "store"]


@pytest.mark.usefixtures("analyst_store")
def test_an_edit_to_an_earlier_site_stops_the_next_until_it_is_forced(cli, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "public")
    folder.chmod(0o750)
    for name in ("index.html", "CNAME"):
        (folder / name).write_text("Mine.")
    before = contents(folder)
    assert "already has index.html" in cli("site", "--out", folder).err and contents(folder) == before

    assert cli("site", "--out", folder, "--force", *with_imports()).code == 0
    assert contents(folder).keys() == before.keys() and folder.stat().st_mode & 0o777 == 0o750
    assert [(folder / name).read_text() == "Mine." for name in ("index.html", "CNAME")] == [False, True]


@pytest.mark.usefixtures("analyst_store")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--out", "mine"), "holds the store"),
        (("--out", "mine/store.json"), "is a file"),
        (("--out", "."), "which you are in"),
        (("--out", "new", "--base-url", "example.org"), "is not a URL"),
    ],
)
def test_it_replaces_nothing_that_is_not_a_site(cli, tmp_path, options, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/store.json").write_text("Mine.")
    result = cli("site", *options)

    assert result.code == 2 and message in result.err
    assert contents(tmp_path) == {Path("mine/store.json"): b"Mine."}
