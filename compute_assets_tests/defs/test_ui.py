"""The Dagster UI in Chromium, on SYNTHETIC days, with the docs' example merged in.

Set SCREENSHOTS to a folder to keep what it shows.
"""

import os
import re
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from compute_assets_tests.defs.conftest import docs_example
from compute_assets_tests.support.browser import chromium, visit  # noqa: F401
from compute_assets_tests.support.marts import override, tiers
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.processes import dagster_ui, graphql, wait_for

pytestmark = pytest.mark.browser

DAY, LATER = "2025-03-01", "2025-03-02"
UNKNOWN = [f"Zeta{number}" for number in range(100, 130)]
RUNS = "{ runsOrError { ... on Runs { results { id jobName status } } } }"
WORKSPACE = "load_from: [{python_file: {relative_path: my_definitions.py, location_name: compute_assets}}]"


class Ui:
    def __init__(self, url, page, shots):
        self.url, self.page, self.shots = url, page, shots

    def runs(self, *jobs):
        return [run for run in graphql(self.url, RUNS)["runsOrError"]["results"] if run["jobName"] in jobs]

    def sees(self, text, screenshot=None):
        expect(self.page.get_by_text(text).first).to_be_visible()
        if screenshot:
            self.page.screenshot(path=self.shots / f"{screenshot}.png")

    def open_partition(self, asset):
        self.page.goto(f"{self.url}/assets/{asset}?view=partitions&partition={DAY}")
        self.sees("Latest materialization")

    def launch(self, button):
        """Click, and return the run once it has ended."""
        jobs = ("daily_snapshot", "__ASSET_JOB")
        known = {run["id"] for run in self.runs(*jobs)}
        button.click()
        ended = ("SUCCESS", "FAILURE")
        return wait_for(
            lambda: [r for r in self.runs(*jobs) if r["id"] not in known and r["status"] in ended], "a run"
        )[0]

    def materialize(self, asset, day=DAY):
        self.page.goto(f"{self.url}/assets/{asset}")
        self.page.locator("button", has_text="Materialize").first.click()
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_role("button", name="Show all partitions").click()
        dialog.get_by_role("textbox").first.fill(day)
        dialog.get_by_role("textbox").first.press("Tab")
        return self.launch(dialog.get_by_role("button", name="Launch 1 run"))


@pytest.fixture
def ui(cli, store_path, tmp_path, visit, monkeypatch):  # noqa: F811
    archive = SyntheticArchive(tmp_path / "mirror")
    archive.commit(DAY, moto_tree({"eu-west-1": {"a": ["T4"], "b": UNKNOWN}}))
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", archive.base)
    monkeypatch.setenv("COMPUTE_ASSETS_SEEDS", str(override(tmp_path / "seeds")))
    assert cli("backfill", "--from", DAY, "--to", LATER).code == 0
    (tmp_path / "my_definitions.py").write_text(docs_example())
    (tmp_path / "workspace.yaml").write_text(WORKSPACE)
    monkeypatch.setenv("DAGSTER_HOME", str(store_path / "dagster"))
    expect.set_options(timeout=90_000)
    with dagster_ui(tmp_path / "ui.log", [sys.executable, "-m", "dagster"], "dev") as url:
        yield Ui(url, visit(url, 1600).page, Path(os.environ.get("SCREENSHOTS", tmp_path)))


def test_a_data_engineers_tour(ui, tmp_path):
    page = ui.page

    # Findings, whole and by day. The later day's run has left this one in sync.
    ui.open_partition("zone_instances")
    ui.sees("Published in snapshot", "findings")
    for name in UNKNOWN:
        expect(page.locator("tr", has_text="chips_identified").last.locator("..")).to_contain_text(name)
    expect(page.get_by_text("Unsynced")).to_have_count(0)
    page.goto(f"{ui.url}/assets/raw_gcp?view=checks")
    ui.sees("Check the network")
    ui.sees(LATER, "check")

    # A command's run can be run again.
    page.goto(f"{ui.url}/runs/{ui.runs('daily_snapshot')[0]['id']}")
    assert ui.launch(page.get_by_role("button", name="Re-execute all"))["status"] == "SUCCESS"
    ui.sees("Re-executions", "re-executed")

    # An edited seed is noticed.
    override(tmp_path / "seeds", tiers="accelerator_model,tier\nNVIDIA T4,1\n")
    wait_for(lambda: "SUCCESS" in [run["status"] for run in ui.runs("read_seeds")], "the seeds to be read")
    ui.open_partition("country_shares")
    ui.sees(re.compile("Unsynced|Upstream data"), "unsynced")

    # A staged table says so, and a mart publishes.
    assert ui.materialize("zone_tiers")["status"] == "SUCCESS"
    ui.open_partition("zone_tiers")
    ui.sees("Staged only", "staged")
    assert tiers(day=DAY)["a"] == "tier_3"
    assert ui.materialize("country_shares")["status"] == "SUCCESS"
    assert tiers(day=DAY)["a"] == "tier_1"

    # One's own asset gets the day's frame, and is told what to do for a day that has none.
    assert ui.materialize("can_train")["status"] == "SUCCESS"
    page.goto(f"{ui.url}/runs/{ui.materialize('can_train', '2025-04-01')['id']}")
    ui.sees("country_shares is not published for 2025-04-01. Materialize it", "error")

    page.set_viewport_size({"width": 2000, "height": 700})
    page.goto(f"{ui.url}/asset-groups")
    expect(page.locator("foreignObject", has_text="classified").first).to_be_visible()
    expect(page.get_by_text("fetching statuses")).to_have_count(0)
    page.screenshot(path=ui.shots / "graph.png")
