from pathlib import Path

import nbformat
import pytest

import compute_assets
from compute_assets_tests.support.analyst_world import LAST, SECOND, analyst_store  # noqa: F401
from compute_assets_tests.support.marts import query

NOTEBOOK = Path(compute_assets.__file__).parent.parent / "notebooks" / "three_questions.ipynb"


def printed(folder):
    from nbclient import NotebookClient

    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, startup_timeout=300, resources={"metadata": {"path": folder}}).execute()
    return "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ()))


def test_it_is_kept_without_outputs():
    cells = [cell for cell in nbformat.read(NOTEBOOK, as_version=4).cells if cell.cell_type == "code"]
    assert {(len(cell.outputs), cell.execution_count) for cell in cells} == {(0, None)}


@pytest.mark.slow
def test_it_finds_the_demo_store_of_a_checkout(demo_store, tmp_path, monkeypatch):
    monkeypatch.delenv("COMPUTE_ASSETS_STORE")
    (tmp_path / "data").symlink_to(demo_store)
    (tmp_path / "notebooks").mkdir()
    text = printed(tmp_path / "notebooks")
    [(training,)] = query("SELECT count(DISTINCT country) FROM zone_tiers WHERE tier = 'tier_1'", demo_store)
    assert f"\n{training} countries and territories can train" in text and "only one snapshot" in text


@pytest.mark.slow
@pytest.mark.usefixtures("analyst_store")
def test_it_answers_on_several_days(tmp_path):
    text = printed(tmp_path)
    assert "\n3 countries and territories can train" in text
    assert f"11 zones differ between {SECOND} and {LAST}" in text
    assert "Tier 1 zones changed by +3, of which +1 is the providers' doing." in text
    assert "observed zones of the EU" in text
