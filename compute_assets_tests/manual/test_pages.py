import re

import pytest

from compute_assets_tests.manual.pages import BLOCK, MANUAL, examples, matches, rewritten
from compute_assets_tests.support.shared import ROOT
from tools import reference

PAGES = [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def leads_somewhere(folder, link):
    name, _, anchor = link.partition("#")
    if not (target := folder / name).exists() or not anchor:
        return target.exists()
    headings = re.findall(r"^#+ (.+)", prose(target), re.M)
    return anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", reference.PAGES)
def test_a_generated_page_is_current(page):
    assert (reference.DOCS / page).read_text(encoding="utf-8") == reference.PAGES[page](), "Run `make docs`."


def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page, page.name + link if link.startswith("#") else link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    ]
    assert len(links) > 50
    assert not [(page.name, link) for page, link in links if not leads_somewhere(page.parent, link)]


def test_every_page_that_the_code_names_exists():
    files = [*ROOT.glob("compute_assets/**/*.py"), *ROOT.glob("benchmarks/*.py"), *ROOT.glob("deploy/*.*")]
    named = {link for file in files for link in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", file.read_text("utf-8"))}
    assert "docs/providers.md" in named
    assert not [link for link in named if not leads_somewhere(ROOT, link)]


def test_the_readme_leads_to_every_page():
    readme = prose(MANUAL[0])
    assert not [page.name for page in MANUAL[1:] if f"(docs/{page.name}" not in readme]


def test_every_block_is_run_or_says_why_not():
    assert sum(len(list(examples(page.read_text(encoding="utf-8")))) for page in MANUAL) > 30


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("a 1\nb 2\nc 3\n", True),
        ("a ...\n...\nc 3\n", True),
        ("a 1\nb 2\n", False),
        ("...\nb 9\n...\n", False),
        ("a ...3\n", False),
    ],
)
def test_only_what_is_marked_as_cut_may_differ(shown, agrees):
    assert matches(shown, "a 1\nb 2\nc 3\n") == agrees


def test_rewriting_keeps_the_cuts():
    assert rewritten("...\nDE 5\n...\n", "AT 1\nDE 6\nFR 4\n") == "...\nDE 6\n...\n"
