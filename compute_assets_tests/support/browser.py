"""Headless Chromium for tests marked `browser`. Import both fixtures, `chromium` and `visit`, into the test's module.

tab = visit(path.as_uri(), width=PHONE)
tab.page.click(...)
assert tab.errors == [] and tab.outside == []
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from compute_assets.settings import is_loopback

DESKTOP, PHONE = 1280, 390
NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


@dataclass
class Tab:
    page: object
    errors: list = field(default_factory=list)
    """Console errors, which include what a Content-Security-Policy refused, and uncaught exceptions."""
    requests: list = field(default_factory=list)

    @property
    def outside(self):
        return [url for url in self.requests if (host := urlsplit(url).hostname) and not is_loopback(host)]


def find_chromium():
    return next(filter(None, map(shutil.which, NAMES)), None)


def open_tab(browser, url, width=DESKTOP, **options):
    context = browser.new_context(viewport={"width": width, "height": 900}, has_touch=width == PHONE, **options)
    tab = Tab(context.new_page())
    context.on("request", lambda request: tab.requests.append(request.url))
    context.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
    context.on("weberror", lambda failure: tab.errors.append(str(failure.error)))
    context.set_default_timeout(120_000)
    tab.page.goto(url)
    return tab


def ready(page):
    page.wait_for_selector("body[data-ready]")


def cells(page, selector):
    rows = "rows => rows.map(row => [...row.children].map(cell => cell.textContent))"
    return page.eval_on_selector_all(selector, rows)


def traces(page, figure):
    return {trace.get("name"): trace for trace in page.evaluate(f"document.querySelector('#{figure} .drawing').data")}


def saved(page, press):
    """The file that pressing a button downloads."""
    with page.expect_download() as started:
        press()
    assert re.fullmatch(r"[a-z0-9-]+\.(svg|png|csv)", started.value.suggested_filename)
    return Path(started.value.path()).read_bytes()


def printed(page, paper, tmp_path):
    """The text of each printed page, without spaces or hyphens, at which a line may break."""
    if page.locator("#map").count():
        ready(page)
    page.pdf(path=tmp_path / "page.pdf", format=paper)
    text = subprocess.run(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], capture_output=True, text=True, check=True)
    return [squeezed(sheet) for sheet in text.stdout.split("\f")[:-1]]


def squeezed(text):
    return re.sub(r"[\s-]", "", text.replace("\ufb01", "fi").replace("\ufb00", "ff"))


# Playwright keeps an event loop running in this thread, so it must not outlive the module that uses it.
@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"None of {', '.join(NAMES)} is on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)


@pytest.fixture
def visit(chromium):
    yield lambda url, width=DESKTOP: open_tab(chromium, url, width)
    for context in chromium.contexts:
        context.close()
