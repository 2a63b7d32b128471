"""The report, the brief and the site in Chromium, held against the marts."""

import csv
import io
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import compute_assets
from compute_assets.answers.profile_text import TIER_NAMES
from compute_assets.vocabulary import TIERS
from compute_assets_tests.support.analyst_world import (
    FORMULA,
    MARKED_PROVIDER,
    MARKUP,
    analyst_store,  # noqa: F401
)
from compute_assets_tests.support.browser import (  # noqa: F401
    DESKTOP,
    PHONE,
    cells,
    chromium,
    open_tab,
    printed,
    ready,
    saved,
    squeezed,
    traces,
    visit,
)
from compute_assets_tests.support.built import built
from compute_assets_tests.support.context import EpochServer
from compute_assets_tests.support.marts import override, query, with_imports
from compute_assets_tests.support.mirror import real_mirror
from compute_assets_tests.support.pages import broken_links
from compute_assets_tests.support.processes import dagster_ui, run_command, wait_for
from compute_assets_tests.support.shared import ROOT, needs_shared
from compute_assets_tests.support.stores import AUGUST, MAY, real_clusters
from compute_assets_tests.support.synthetic import catalogue, publish

pytestmark = pytest.mark.browser
on_three_days = pytest.mark.usefixtures("analyst_store")


@pytest.fixture(scope="module")
def made_world(outage_store):
    return built("world", lambda folder: make_world(folder, outage_store))


def make_world(folder, start):
    """What `make world` makes of the real archives. It adds to `start` from June, when Google is last seen."""
    shutil.copytree(start, folder / "store")
    clusters = real_clusters()
    with EpochServer(clusters) as epoch, pytest.MonkeyPatch.context() as patch:
        settings = {"STORE": folder / "store", "GIT_BASE": real_mirror(), "PRICES": "on", "ATTEMPTS": 1}
        settings |= {
            "EPOCH_ENDPOINT": epoch.url,
            "AWS_ENDPOINT": "http://127.0.0.1:9",
            "AZURE_ENDPOINT": "http://127.0.0.1:9",
        }
        for name, value in settings.items():
            patch.setenv(f"COMPUTE_ASSETS_{name}", str(value))
        variables = (f"BIN={Path(sys.executable).parent}", f"SITE={folder / 'site'}", "WORLD_FROM=2026-06-01")
        done = run_command("-o", "install", "world", *variables, command=["make"], cwd=ROOT, timeout=900)
    # Once the mirror's newest commit is too old, no source covers today.
    assert done.returncode == 0 or "Not finished: run." in done.stderr, done.stderr
    assert "[1/" in done.stderr and "== 4 of 4" in done.stderr


@pytest.fixture
def world(made_world, store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(made_world / "store"))
    return made_world


@pytest.fixture
def open_page(visit):  # noqa: F811
    """Every page that a test opens must log no error, request nothing outside its folder, and fit its window."""
    tabs = []

    def opened(path, width=DESKTOP):
        tabs.append(tab := visit(path.as_uri(), width))
        assert tab.errors == []
        if tab.page.locator("#map").count():
            ready(tab.page)
        return tab.page

    yield opened
    for tab in tabs:
        assert tab.errors == [] and all(url.startswith(("file:", "data:")) for url in tab.requests)
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= tab.page.viewport_size["width"]


@pytest.fixture
def open_report(cli, open_page):
    def opened(*options, width=DESKTOP):
        result = cli("report", *with_imports(), *options)
        assert result.code == 0, result.err
        return open_page(Path(result.out.strip()), width)

    return opened


def download(page, figure, form):
    return saved(page, lambda: page.click(f"#{figure} [data-download={form}]"))


def downloaded_rows(page, figure):
    return list(csv.DictReader(io.StringIO(download(page, figure, "csv").decode())))


def assert_same_as_marts(page, day, code, prefix):
    where = f"snapshot_date = '{day}'"
    counts = {}
    for name, tier, zones in query(f"SELECT country_name, tier, {prefix}zone_count FROM country_shares WHERE {where}"):
        counts.setdefault(name, {})[tier] = zones
    shown = {row[0]: [int(cell) for cell in row[2 : 2 + len(TIERS)]] for row in cells(page, "#shares tbody tr")}
    assert shown == {name: [zones[tier] for tier in TIERS] for name, zones in counts.items()}
    bars = [traces(page, "shares")[name]["x"] for name in TIER_NAMES.values()]
    assert bars == [[row[index] / sum(row) for row in shown.values()] for index in range(len(TIERS))]

    models = dict(query(f"SELECT accelerator_model, sum(zone_count) FROM gpu_counts WHERE {where} GROUP BY 1"))
    assert {row[0]: int(row[3]) for row in cells(page, "#accelerators tbody tr")} == models

    best = dict(query(f"SELECT country, best_{prefix}tier FROM country_profiles WHERE {where}"))
    fills = page.eval_on_selector_all("#map [data-country]", "all => all.map(n => [n.dataset.country, n.classList[0]])")
    assert len(fills) > 150 and all(best[country] == (fill if fill in TIERS else None) for country, fill in fills)

    zones = query(f"SELECT zone_id, {prefix}tier FROM zone_tiers WHERE {where} AND country = '{code}'")
    listed = [(row[0], row[3].lower().replace(" ", "_")) for row in cells(page, "#country-zones tbody tr")]
    assert sorted(listed) == sorted(zones)
    facts = {label: text.removeprefix("At least ") for label, text in cells(page, "#layers dl div")}
    assert int(facts["All zones"]) == len(zones)


@pytest.mark.parametrize(("kind", "width"), [("demo_store", PHONE), pytest.param("world", DESKTOP, marks=needs_shared)])
def test_real_stores_show_the_numbers_of_the_marts(kind, width, open_report, request, monkeypatch):
    store = request.getfixturevalue(kind)
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store / "store" if kind == "world" else store))
    # The first day on which the extended tiers move a zone, and the country of that zone.
    [(day, code)] = query("SELECT snapshot_date, country FROM zone_tiers ORDER BY tier = extended_tier, 1, 2 LIMIT 1")
    page = open_report("--date", day, "--observed-only", width=width)
    page.select_option("#country", code)
    assert_same_as_marts(page, day, code, "")
    page.select_option("#scheme", "extended")
    assert_same_as_marts(page, day, code, "extended_")
    assert page.locator("#roofline .drawing .trace").count() > 10
    frame, legend = (page.locator(f"#roofline .drawing{part}").bounding_box() for part in ("", " .legend .bg"))
    assert frame["x"] <= legend["x"] and legend["x"] + legend["width"] <= frame["x"] + frame["width"]
    assert not re.search("seeds|bundled", page.inner_text("main"), re.IGNORECASE)


@needs_shared
def test_the_world_has_no_broken_link_and_its_package_validates(world):
    from frictionless import validate

    assert broken_links(world / "site") == []
    assert validate(world / "site/data/datapackage.json", limit_rows=300).valid
    assert (world / "site/data/gpu_clusters.csv").exists() and not (world / "site/data/region_energy.csv").exists()


@needs_shared
@pytest.mark.parametrize(("width", "height"), [(DESKTOP, 800), (PHONE, 740)])
def test_the_first_screen_has_the_answer(world, open_page, width, height):
    page = open_page(world / "site/index.html", width)
    [(day,)] = query("SELECT max(snapshot_date) FROM snapshots")
    names = (
        f"SELECT DISTINCT country_name FROM zone_tiers_as_of('{day}') JOIN countries USING (country) WHERE can_train"
    )

    def bottom(selector):
        box = page.locator(selector).bounding_box()
        return box["y"] + box["height"]

    assert set(page.locator(".can-train:visible a").all_inner_texts()) == {name for (name,) in query(names)}
    assert "3 of the method's 7 providers" in page.inner_text("#extent") and bottom(".changed:visible") <= height
    assert bottom("#where .legend") - (0 if width == DESKTOP else page.locator("#map").bounding_box()["y"]) <= height
    page.click("nav a[href='#method']")
    assert 0 <= page.locator("#method").bounding_box()["y"] < height


@needs_shared
def test_a_countrys_page_is_reached_from_the_report_and_reads_without_javascript(world, open_page, chromium):  # noqa: F811
    page = open_page(world / "site/index.html")
    page.click(".can-train:visible a:text('Poland')")
    page.click("#country-page")
    page.wait_for_url("**/countries/PL.html")
    plain = open_tab(chromium, page.url, PHONE, java_script_enabled=False).page
    assert plain.inner_text("#answer").startswith("Chips that can train large AI models are on offer in 3 of its 6")
    assert plain.locator("#peers svg rect").count() > 3 and not plain.locator(".downloads:visible").count()
    page.go_back()
    ready(page)
    assert page.inner_text("#country-name") == "Poland"


@needs_shared
def test_every_figure_downloads_with_its_source_and_the_numbers_of_the_marts(world, open_page):
    page = open_page(world / "site/index.html")
    [(day,)], snapshot_id = query("SELECT max(snapshot_date) FROM snapshots"), compute_assets.shares().id
    figures = page.eval_on_selector_all("figure", "all => all.map(figure => figure.id)")
    assert len(figures) == 13
    for figure in figures:
        drawing = ElementTree.fromstring(download(page, figure, "svg"))
        text = " ".join(drawing.itertext())
        assert "Source:" in text and snapshot_id in text and f"{day.day} {day:%B %Y}" in text
        assert len(drawing.findall(".//{*}path")) > 1
        picture = download(page, figure, "png")
        assert picture[:4] == b"\x89PNG" and int.from_bytes(picture[16:20]) > 2000 and len(picture) > 50_000

    trend = [
        (row["snapshot_date"], row["tier_1_zones"], row["like_for_like_tier_1_zones"])
        for row in downloaded_rows(page, "trend")
    ]
    macro = query("SELECT COLUMNS('^(snapshot_date|(like_for_like_)?tier_1_zones)$')::VARCHAR FROM trend()")
    assert trend[0] == macro[0] and trend[-1] == macro[-1] and set(trend) <= set(macro)
    zones = dict(query(f"SELECT country, count(*) FILTER (tier = 'tier_1') FROM zone_tiers_as_of('{day}') GROUP BY 1"))
    shares = downloaded_rows(page, "shares")
    assert {row["country"]: int(row["tier_1"]) for row in shares} == zones
    assert {row["report_snapshot_id"] for row in shares} == {snapshot_id}
    page.select_option("#chip", "NVIDIA H100 NVL (USD)")
    assert "from 6.98 USD (United States, at Microsoft Azure, as of 1 August 2026)" in page.inner_text("#price-summary")
    prices = {
        row["country"]: float(row["lowest_price_per_chip_hour"]) for row in downloaded_rows(page, "country-prices")
    }
    lowest = f"SELECT country, min(price_per_chip_hour) FROM prices_as_of('{day}')"
    for_rent = "accelerator_model = 'NVIDIA H100' AND accelerator_variant = 'NVL' AND provisioning = 'on_demand'"
    assert prices == dict(query(f"{lowest} WHERE {for_rent} GROUP BY 1"))
    clusters = {row["country"]: int(row["clusters"]) for row in downloaded_rows(page, "capacity")}
    assert clusters == dict(query(f"SELECT country, clusters FROM country_capacity('{day}')"))


@needs_shared
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_print_has_every_row_and_a_brief_takes_two_pages(world, open_report, tmp_path, paper):
    page = open_report("--date", AUGUST, "--since", MAY)
    page.select_option("#country", "DE")
    page.select_option("#provider", "gcp")
    text = "".join(printed(page, paper, tmp_path))

    german = query(f"SELECT zone_id FROM zone_tiers_as_of('{AUGUST}') WHERE country = 'DE'")
    differing = f"compare_zones('{MAY}', '{AUGUST}', last_known := true)"
    changed = query(f"SELECT zone_id FROM {differing} WHERE cause = 'provider'")
    profile, changes = (
        text.partition("Zones:Germany")[2],
        text.partition("Whatchanged")[2].partition("Countryprofile")[0],
    )
    assert len(german) == 15 and all(squeezed(zone) in profile for (zone,) in german)
    assert len(changed) == 54 and all(squeezed(zone) in changes for (zone,) in changed)
    assert "trainlargemodels:GoogleCloud" in text and "Showall" not in text
    assert len(printed(open_report("--country", "US", "--group", "G20"), paper, tmp_path)) == 2


@on_three_days
def test_choices_are_in_the_address_so_that_links_reload_and_back_work(open_report):
    page = open_report()

    def shown():
        ready(page)
        return (
            page.inner_text("#country-name"),
            page.input_value("#scheme"),
            page.inner_text("#trend .title").split(": ")[1],
        )

    page.click(".can-train:visible a:text('China')")
    assert page.url.endswith("?country=CN#profile") and "Tencent Cloud" in page.inner_text("#country-summary")
    page.select_option("#scheme", "extended")
    page.select_option("#provider", "aws")
    page.reload()
    assert shown() == ("China", "extended", "Amazon Web Services")
    page.go_back()
    page.go_back()
    assert shown() == ("China", "method", "all observed providers")
    page.go_back()
    assert shown()[0] == "Germany"
    page.goto(f"{page.url}?country=us&tiers=nonsense&provider=constructor")
    assert shown() == ("United States", "method", "all observed providers")


@on_three_days
def test_a_day_with_live_and_chinese_providers_downloads_prints_and_is_cited(open_report, tmp_path):
    page = open_report()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#copy")
    page.wait_for_selector("#copied:text('Copied')")
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text("#citation")
    assert ["Tencent Cloud", "Its own catalogue"] in [row[:2] for row in cells(page, "#coverage tbody tr")]
    assert next(row for row in downloaded_rows(page, "where") if row["country"] == "CN")["best_tier"] == "tier_1"
    page.select_option("#country", "CN")
    assert "apbeijing3TencentCloud" in "".join(printed(page, "A4", tmp_path))
    brief = open_report("--country", "China")
    assert [row["tier_1_zones"] for row in downloaded_rows(brief, "peers")][:3] == ["3", "1", "1"]
    assert b"Tencent Cloud" in download(brief, "peers", "svg") and len(printed(brief, "Letter", tmp_path)) <= 2


@on_three_days
@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_small_places_can_be_seen_and_picked_and_the_extended_tiers_move_them(open_report, width):
    page = open_report(width=width)
    for code, name in {"SG": "Singapore", "HK": "Hong Kong", "BH": "Bahrain"}.items():
        marker = page.locator(f"#markers [data-country={code}]")
        assert marker.bounding_box()["width"] >= 9
        marker.click()
        assert page.inner_text("#country-name") == name
    assert cells(page, "#answers div")[0] == ["Training", "Not known: a chip has no tier or is not known"]
    page.select_option("#scheme", "extended")
    assert cells(page, "#answers div")[0] == ["Training", "Yes"]
    assert marker.get_attribute("class") == "tier_1" and "model-labelled" in page.inner_text(".notice:visible")


@on_three_days
def test_no_gpu_no_zone_and_not_observed_look_different(open_report):
    page = open_report("--observed-only")
    fill = "node => getComputedStyle(node).fill"
    no_gpu, no_zone, unseen = (page.eval_on_selector(f"#land [data-country={c}]", fill) for c in ("BG", "MN", "IE"))
    assert no_gpu != no_zone and no_gpu.startswith("rgb") and "#unseen" in unseen
    page.select_option("#country", "IE")
    assert page.inner_text("#country-summary").startswith("Not observed") and page.inner_text("#layers") == ""


@on_three_days
def test_the_trend_has_both_lines_and_the_providers_changes_lead(open_report):
    page = open_report()
    lines = traces(page, "trend")
    assert (lines["Tier 1, like for like"]["y"], lines["Tier 1, last known"]["y"]) == ([2, 2, 3], [2, 2, 5])
    assert lines["Break"]["x"][-1] == "2026-01-09" and "Tencent Cloud: 2 zones newly" in lines["Break"]["hovertext"][-1]
    assert cells(page, "#provider-changes tbody tr") == [
        [
            "Germany",
            "Amazon Web Serviceseuc1-az1",
            "Tier 3 → Tier 1",
            "Added: NVIDIA H100Removed: NVIDIA T4",
            "2026-01-06 → 2026-01-09",
        ]
    ]
    page.select_option("#provider", label="Amazon Web Services")
    assert traces(page, "trend")["All zones, last known"]["y"] == [7, 8, 8]
    page.select_option("#provider", label="Exoscale")
    assert "too little history" in page.inner_text("#trend")


@on_three_days
def test_a_providers_text_stays_text(open_report):
    page = open_report()
    page.select_option("#country", "NA")
    assert {MARKUP, FORMULA} <= {row[0] for row in cells(page, "#country-zones tbody tr")}
    assert MARKED_PROVIDER in page.inner_text("#coverage")
    assert page.locator("i, td b").count() == 0
    assert MARKED_PROVIDER in " ".join(ElementTree.fromstring(download(page, "accelerators", "svg")).itertext())


def test_a_seeds_text_stays_text_in_the_charts_and_the_downloads(open_report, store_path, tmp_path):
    name = f"+{MARKUP}</b>"
    seeds = override(tmp_path / "seeds", countries=f"country,country_name,source\nIE,{name},synthetic\n")
    publish(store_path, "2026-01-05", seeds=seeds, aws=catalogue({"eu-west-1": {"euw1-az1": []}}))
    page = open_report()
    assert page.text_content("#shares .drawing .ytick").startswith(name) and page.inner_text("#country-name") == name
    assert downloaded_rows(page, "shares")[0]["country_name"] == f"'{name}"
    assert "No observed zone offers an accelerator" in page.inner_text("#accelerators")


def test_the_dagster_ui_makes_the_report_and_its_link_opens_it(demo_store, store_path, tmp_path, visit):  # noqa: F811
    shutil.copytree(demo_store, store_path)
    with dagster_ui(tmp_path / "ui.log") as url:
        wait_for((store_path / "report.html").exists, "the sensor's run", 400)
        page = visit(f"{url}/assets/report", 1600).page
        with page.context.expect_page() as opened:
            page.locator("a[href^='http'][href$='/report.html']").first.click()
        ready(opened.value)
        assert compute_assets.shares().id in opened.value.inner_text("#citation")
