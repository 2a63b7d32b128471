"""What a reader does on the site of the mirror's three days, of which the last has AWS alone. One site, one browser."""

import csv
import io
import shlex
from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe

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
)
from compute_assets_tests.support.shared import needs_shared

pytestmark = [pytest.mark.browser, needs_shared]

NONE = "\N{EN DASH}"
FIRST_SCREEN = {DESKTOP: 720, PHONE: 740}


@pytest.fixture(scope="module")
def tabs(chromium, outage_site):  # noqa: F811
    """One tab of each width serves every test, since drawing the page is what takes the time."""
    opened = {}

    def page(width):
        if width not in opened:
            opened[width] = open_tab(chromium, (outage_site / "index.html").as_uri(), width)
            opened[width].page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        go_to(opened[width].page, "")
        return opened[width].page

    yield page
    assert [error for tab in opened.values() for error in tab.errors] == []


@pytest.fixture
def page(tabs):
    return tabs(DESKTOP)


def go_to(page, query):
    """As Back or Forward to that address would, without loading the page again."""
    go = "query => { history.pushState(null, '', `?${query}`); dispatchEvent(new PopStateEvent('popstate')); }"
    page.evaluate(go, query)
    page.evaluate("scrollTo(0, 0)")
    ready(page)


def serious_findings(page):
    found = Axe().run(page).response["violations"]
    return [(each["id"], each["nodes"][0]["target"]) for each in found if each["impact"] in ("serious", "critical")]


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.id")


class Keyboard:
    def __init__(self, page):
        self.page = page

    def reach(self, selector):
        for _ in range(60):
            if self.page.locator(f"{selector}:focus").count():
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"The Tab key does not reach {selector}.")

    def press(self, selector):
        self.reach(selector)
        self.page.keyboard.press("Enter")

    def pick(self, selector, label):
        self.reach(selector)
        self.page.keyboard.type(label)


class Finger:
    def __init__(self, page):
        self.page = page

    def press(self, selector):
        self.page.tap(selector)

    def pick(self, selector, label):
        self.page.select_option(selector, label=label)


@pytest.mark.parametrize(("width", "Hand"), [(DESKTOP, Keyboard), (PHONE, Finger)])
def test_a_reader_learns_compares_saves_and_cites(tabs, cli, outage_store, use_store, width, Hand):
    use_store(outage_store)
    hand = Hand(page := tabs(width))
    can_train = [row["country_name"] for row in cli("rank", "--format", "json").json() if row["tier_1_zones"]]
    assert set(page.locator(".can-train:visible a").all_inner_texts()) == set(can_train)
    assert [[" ".join(cell.split()) for cell in row] for row in cells(page, "#ages tbody tr")] == [
        ["Amazon Web Services 6 zones carriedOldest: 1 May 2026", "7 Dec 2026", "1 Aug 2026", "50"],
        ["Google Cloud Carried, 249 days old", "2 Apr 2026", NONE, "Not known"],
        ["Microsoft Azure Carried, 128 days old", "1 Aug 2026", "2 May 2026", "27"],
    ]
    changed = page.locator(".changed:visible")
    assert "Canada" in changed.inner_text()
    assert sum(changed.bounding_box()[side] for side in ("y", "height")) <= FIRST_SCREEN[width]

    hand.press("nav a[href='#compare']")
    for number, name in enumerate(("Germany", "France", "India"), 1):
        hand.pick(f"#place-{number}", name)
    ready(page)
    assert page.url.endswith("?compare=DE,FR,IN#compare")
    picture, numbers = (
        saved(page, lambda form=form: hand.press(f"#compared-zones [data-download={form}]")) for form in ("svg", "csv")
    )
    hand.press("#compared-copy")
    page.wait_for_selector("#compared-copied:text('Copied')")
    citation = page.evaluate("navigator.clipboard.readText()")

    result = cli(*shlex.split(citation.partition("The same figures: compute-assets ")[2]), "--format", "csv")
    drawn, answered = (list(csv.DictReader(io.StringIO(text))) for text in (numbers.decode(), result.out))
    same = ("country", "total_zones", "ai_zones", "observed_from", "observed_to")
    assert [[row[name] for name in (*same, "tier_1")] for row in drawn] == [
        [row[name] for name in (*same, "tier_1_zones")] for row in answered
    ]
    assert [(row["country"], row["tier_1"], row["carried_tier_1_zones"]) for row in drawn] == [
        ("DE", "7", "4"),
        ("FR", "4", "3"),
        ("IN", "13", "7"),
    ]
    cited, text = drawn[0]["report_snapshot_id"], " ".join(ElementTree.fromstring(picture).itertext())
    assert f"--snapshot {cited}" in citation and drawn[0]["report_date"] == "2026-12-07"
    assert "moto" in drawn[0]["report_sources"] and "Apache-2.0" in drawn[0]["report_licence"]
    assert all(part in text for part in ("Germany, France and India", "Carried", "Apache-2.0", "7 December", cited))
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert serious_findings(page) == []


def test_the_changes_are_those_of_compare_and_of_the_feed(page, cli, outage_store, outage_site, use_store):
    use_store(outage_store)
    rows = cells(page, "#provider-changes tbody tr")
    assert [
        "Canada",
        "Microsoft Azurecanadaeast",
        "No GPU → Tier 1",
        "Added: NVIDIA A100",
        "2026-05-02 → 2026-08-01",
    ] in rows
    commands = page.locator("#compare-commands code").all_text_contents()
    compared = [row for command in commands for row in cli(*shlex.split(command)[1:], "--format", "json").json()]
    made = [row for row in compared if row["cause"] == "provider"]
    listed = page.locator("#provider-changes td small").all_text_contents()
    assert sorted(", ".join(listed).split(", ")) == sorted(row["zone_id"] for row in made)

    entries = ElementTree.parse(outage_site / "feed.xml").findall("{*}entry")
    told = {each.findtext("{*}title"): each.findtext("{*}content") for each in entries}
    zones = sum(row["provider"] == "azure" for row in made)
    [news] = (text for title, text in told.items() if f"Azure changed what it offers in {zones} zones" in title)
    assert "(canadaeast) went from No GPU to Tier 1" in news and "between 2 May 2026 and 1 August 2026" in news


def test_carried_data_is_drawn_apart_and_a_lost_provider_is_marked(page):
    trend = traces(page, "trend")
    assert trend["Tier 1, last known"]["marker"]["color"][1:] == ["#fff", "#fff"]
    assert trend["Break"]["hovertext"] == ["Google Cloud: out of sight", "Microsoft Azure: out of sight"]
    for figure in ("shares", "accelerators", "compared-zones", "country-prices"):
        striped = f"document.querySelector('#{figure} .drawing').data.filter(trace => trace.name === 'Carried')"
        assert any(any(trace["x"]) for trace in page.evaluate(striped))
    names = page.locator("#map").aria_snapshot()
    assert "Mexico: Tier 1, restricted or sold out, carried, data of 2 April 2026 to 1 August 2026" in names
    assert "Bahrain: Tier 3, carried, data of 1 May 2026" in names and "Mongolia: no zone" in names
    assert "Mexico*" in page.inner_text(".can-train:visible")


def test_the_extended_tiers_move_the_sentences_the_changes_the_citations_and_the_links(page):
    parts = (".totals", "#changes .pairs", "#provider-changes", "#trend-summary", "#citation", "#compared-citation")

    def said():
        return ["".join(page.locator(f"{part}:visible").all_inner_texts()) for part in parts]

    before = said()
    page.select_option("#scheme", "extended")
    assert [part for part, old, new in zip(parts, before, said(), strict=True) if old == new] == []
    assert " --extended --snapshot " in page.inner_text("#compared-citation")
    links = page.eval_on_selector_all(
        "a[data-open], a[href*='countries/'][href*='.html']", "all => all.map(a => a.href)"
    )
    assert len(links) > 250 and all("tiers=extended" in link for link in links)


def test_places_are_read_as_people_name_them_and_an_unknown_one_is_said_to_be(page):
    for text, name in {"Germany": "Germany", "UK": "United Kingdom", "t%C3%BCrkiye": "Türkiye"}.items():
        go_to(page, f"country={text}")
        assert (page.inner_text("#country-name"), page.inner_text("#unknown")) == (name, "")
    go_to(page, "country=N/A&compare=deu,Atlantis,eu,U.S.A.,Egypt,the Netherlands,FR&group=EU")
    assert page.inner_text("#unknown") == (
        "No country is called “N/A”. The profile is that of United States. No country or group is called “Atlantis”, "
        "so it is not compared. Only the first 5 places are compared."
    )
    head, training = cells(page, "#side-by-side tr")[:2]
    assert head[1:] == ["Germany", "EU", "United States", "Egypt", "Netherlands"] and training[4] == "Not known"
    assert ["Egypt", *[NONE] * 10] in cells(page, "#compared-zones tbody tr")
    priced = {row[0] for row in cells(page, "#country-prices tbody tr")}
    assert "Germany" in priced and not priced & {"United States", "United Kingdom"}


def test_the_focus_survives_a_change_of_view_and_back_undoes_one_choice(page):
    page.focus("#view")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    start = focused(page)
    page.keyboard.press("Enter")
    assert start.startswith(f"{page.inner_text('#country-name')}: ") and focused(page) == "profile-heading"
    opened = page.url

    # On the way to Germany, the keys pass other countries.
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    page.keyboard.type("Germany")
    assert (page.inner_text("#country-name"), focused(page)) == ("Germany", "country")
    page.go_back()
    assert page.url == opened
    page.go_back()
    page.wait_for_function("name => document.activeElement.ariaLabel === name", arg=start)
    assert page.inner_text("#country-name") == "United States"


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_countrys_page_has_its_own_dates_and_prints_on_two_pages(chromium, outage_site, tmp_path, paper):  # noqa: F811
    page = open_tab(chromium, (outage_site / "countries/BH.html").as_uri()).page
    assert page.text_content(".kicker").endswith("Data of 1 May 2026")
    assert page.inner_text("#evidence") == "Dates of its data: Amazon Web Services, 1 May 2026 (carried)."
    assert serious_findings(page) == []
    page.goto((outage_site / "countries/US.html").as_uri())
    page.click("#other-tiers")
    page.wait_for_selector("#citation:has-text('By the extended tiers')")
    first, second = printed(page, paper, tmp_path)
    for figure in page.locator("figure").all():
        assert all(squeezed(figure.locator(part).inner_text()) in first for part in (".title", ".source"))
    assert "Howtocite" in second
