"""Figures made with overridden seeds say so. The days are SYNTHETIC."""

import json
import warnings
from pathlib import Path

import pytest

import compute_assets
from compute_assets.api import QUESTIONS
from compute_assets.reference.seeds import Seeds, load_seeds
from compute_assets.reference.shipped import RELEASED_SEEDS
from compute_assets_tests.support.pages import visible_text
from compute_assets_tests.support.synthetic import catalogue, publish

FIRST, LAST = "2026-01-05", "2026-01-06"
SAID = "Made with overridden seeds (tiers)"
ARGUMENTS = {"country": {"country": "IE"}, "compare": {"before": FIRST, "after": LAST}, "fit": {"params": "7B"}}


def tiers(text):
    Path("seeds").mkdir(exist_ok=True)
    Path("seeds/tiers.csv").write_text(text)
    return Path("seeds")


def ireland():
    return catalogue({"eu-west-1": {"euw1-az1": ["T4"]}})


@pytest.mark.slow
def test_every_answer_page_and_file_says_so_also_by_its_id_and_only_while_it_is_so(cli, store_path):
    publish(store_path, FIRST, aws=ireland())
    publish(store_path, LAST, aws=ireland(), seeds=tiers("accelerator_model,tier\nNVIDIA T4,2\n"))
    cited = compute_assets.shares().id
    publish(store_path, LAST, aws=ireland())
    assert "overridden" not in cli("shares").err + cli("trend").err

    assert SAID in cli("shares", "--snapshot", cited).err
    with warnings.catch_warnings(action="ignore"):
        # The capacity needs the context, which no seed moves.
        for name in QUESTIONS.keys() - {"capacity"}:
            arguments = ARGUMENTS.get(name, {}).copy()
            leading = [arguments.pop("country")] if name == "country" else []
            assert SAID in " ".join(getattr(compute_assets, name)(*leading, snapshot=cited, **arguments).notes), name
    page = Path(cli("report", "--snapshot", cited).out.strip()).read_text()
    assert visible_text(page).count(SAID) == 2 and "method's tiers<" not in page.replace("&#39;", "'")
    package = json.loads(Path(cli("export", "--out", "out", "--snapshot", cited).out.strip()).read_text())
    assert SAID in package["citation"] and SAID in package["description"]


def test_chips_described_by_todays_overrides_say_so(cli, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_SEEDS", str(tiers("accelerator_model,tier\nNVIDIA T4,2\n")))
    assert SAID in cli("chips", "T4").err and SAID in cli("classify", "aws", "T4").err
    assert cli("roofline", "T4", "--plot", "r.html").code == 0 and SAID in Path("r.html").read_text()


def test_a_note_or_a_row_as_it_is_shipped_overrides_nothing():
    assert load_seeds(tiers("accelerator_model,tier,note\nNVIDIA T4,3,Checked\n")).overridden == ()


@pytest.mark.parametrize(("digest", "overridden"), [*((digest, False) for digest in RELEASED_SEEDS), ("0" * 64, True)])
def test_the_seeds_that_an_earlier_release_shipped_are_no_override(digest, overridden):
    assert bool(Seeds.from_bytes(json.dumps({"hash": digest, "seeds": {}}).encode()).overridden) == overridden
