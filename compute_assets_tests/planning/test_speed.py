"""The speed model against the measured runs, and the seed against the script that fits it."""

import pytest

import compute_assets
from benchmarks import speed_fit
from compute_assets.reference.seeds import load_seeds
from compute_assets_tests.support.shared import SHARED, needs_shared

RUNS = SHARED / "recordings/serving/runs.csv"
SEED = dict(load_seeds()["speed"].select("name", "value").rows())

pytestmark = [pytest.mark.slow, needs_shared]


@pytest.fixture(scope="module")
def runs():
    return speed_fit.read_runs(RUNS, SEED)


@pytest.fixture(scope="module")
def tested(runs):
    return speed_fit.left_out(runs, "model")


def test_a_model_that_was_left_out_is_predicted(tested):
    errors = speed_fit.errors(tested)
    assert errors["runs"] == 2304 and errors["tpot_error"] <= 0.15 and errors["within"] >= 0.9


def test_the_seed_and_the_manual_have_what_the_script_gives(runs, tested):
    values = speed_fit.seed_values(runs, tested)
    assert values == pytest.approx({name: SEED[name] for name in values}, rel=0.01)
    assert "\n".join(speed_fit.table(tested, "model")) in (speed_fit.ROOT / "docs/speed.md").read_text()


def test_no_run_beats_the_bound(runs):
    assert speed_fit.beating_the_bound(runs).is_empty()


def test_fit_gives_the_times_that_were_tested(runs):
    rows = runs.rows.with_columns(**runs.predicted(SEED)).filter(concurrency=8, tensor_parallel=8)
    names = ("model", "precision", "chip", "tensor_parallel", "input_tokens", "output_tokens", "concurrency")
    for run in rows.unique("model", keep="first").to_dicts():
        [row] = compute_assets.fit(**{name: run[name] for name in names}).to_dicts()
        assert (row["tpot_ms"], row["ttft_ms"], row["replicas"]) == pytest.approx((run["tpot_ms"], run["ttft_ms"], 1))
