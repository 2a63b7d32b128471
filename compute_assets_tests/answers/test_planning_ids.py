"""The ids of prices, chips, roofline and fit. The priced zones and the edited seed are SYNTHETIC."""

import re

import pytest

import compute_assets
from compute_assets.catalogue import Offering, Price
from compute_assets_tests.support.marts import override
from compute_assets_tests.support.synthetic import catalogue, publish

L4 = Offering("l4.8x", 96, 768, "L4", 8)
COMMANDS = (
    "prices l4",
    "prices l4 --observed-only",
    "prices l4 --trend --to 2026-01-20",
    "chips l4",
    "roofline l4",
    "roofline --country IE",
    "fit --params 70B --chip l4",
    "fit --params 70B --by zone --observed-only",
)
LARGER_L4 = "accelerator_model,memory_gb,bandwidth_gb_s,source\nNVIDIA L4,48,600,synthetic\n"


def priced(region, amount):
    price = Price(amount, "USD", "on_demand", region, None, L4.instance_type)
    return catalogue({region: {f"{region}-a": [L4]}}, prices=[price])


@pytest.mark.slow
def test_an_id_prints_the_same_after_new_days_and_new_seeds(cli, store_path, tmp_path, monkeypatch):
    publish(store_path, "2026-01-01", aws=priced("eu-west-1", 8))
    publish(store_path, "2026-02-01", gcp=priced("us-central1", 16))
    before = {command: cli(*command.split()) for command in COMMANDS}

    seeds = override(tmp_path / "seeds", specifications=LARGER_L4)
    monkeypatch.setenv("COMPUTE_ASSETS_SEEDS", str(seeds))
    publish(store_path, "2026-01-15", seeds=seeds, aws=priced("eu-west-1", 4))
    publish(store_path, "2026-03-01", seeds=seeds, gcp=priced("us-central1", 2))

    for command, printed in before.items():
        [cited] = re.findall(r"\(([0-9a-f]{16}[-\w]*)\)", printed.err)
        again = cli(*command.split(), "--snapshot", cited)
        assert again.out == printed.out, (command, again.err)
        # A day's own id has no other day, so its notes cannot say who was seen earlier.
        assert again.err == printed.err or command == "prices l4 --observed-only", command
    assert cli("prices", "l4").out != before["prices l4"].out and cli("chips", "l4").out != before["chips l4"].out


@pytest.mark.parametrize(
    ("name", "arguments", "column", "published"),
    [
        ("chips", {"name": "l4"}, "memory_gb", 24),
        ("roofline", {"chip": "l4"}, "bandwidth_gb_s", 300),
        ("fit", {"params": "7B", "chip": "l4"}, "memory_gb", 24),
    ],
)
def test_seeds_that_the_id_lacks_are_used_and_said_to_be(
    use_store, demo_store, tmp_path, monkeypatch, name, arguments, column, published
):
    use_store(demo_store)
    monkeypatch.setenv("COMPUTE_ASSETS_SEEDS", str(override(tmp_path / "seeds", specifications=LARGER_L4)))
    ask = getattr(compute_assets, name)
    today = ask(**arguments)
    cited = ask(**arguments, snapshot=today.id)

    assert (today[column].to_list(), cited[column].to_list()) == ([2 * published], [published])
    assert ["may give other figures" in " ".join(rows.notes) for rows in (today, cited)] == [True, False]
