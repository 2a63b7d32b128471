"""Classes of chips, wherever a chip is named."""

import polars as pl
import pytest

import compute_assets
from compute_assets.errors import InputError
from compute_assets.planning.lineup import Lineup
from compute_assets.reference.seeds import load_seeds

LINEUP = Lineup(load_seeds())


def models(*names):
    return set(LINEUP.chips.filter(LINEUP.named(list(names)))["accelerator_model"])


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("hopper", {"NVIDIA H100", "NVIDIA H200", "NVIDIA GH200"}, "NVIDIA B200"),
        ("Blackwell", {"NVIDIA B200", "NVIDIA GB300", "NVIDIA RTX PRO 6000"}, "NVIDIA H100"),
        ("nvidia blackwell", {"NVIDIA B200", "NVIDIA B300"}, "NVIDIA H100"),
        ("blackwell-ultra", {"NVIDIA B300", "NVIDIA GB300"}, "NVIDIA B200"),
        ("ada", {"NVIDIA L4", "NVIDIA L40S"}, "NVIDIA A10"),
        ("cdna3", {"AMD Instinct MI300X"}, "AMD Instinct MI355X"),
        ("AMD", {"AMD Instinct MI300X", "AMD Radeon Pro V520"}, "NVIDIA T4"),
        ("nvidia", {"NVIDIA T4", "NVIDIA B200"}, "AWS Trainium"),
        ("tpu", {"Google TPU v2", "Google TPU v6e", "Google TPU v7"}, "AWS Trainium"),
        ("Tier 1", {"NVIDIA A100", "AWS Trainium"}, "NVIDIA GB200"),
        ("rubin", {"NVIDIA Rubin"}, "NVIDIA B300"),
    ],
)
def test_a_class_has_its_chips(name, inside, outside):
    assert inside <= models(name) and outside not in models(name)


def test_a_tier_is_the_methods():
    assert models("tier_1") == set(load_seeds()["tiers"].filter(tier="tier_1")["accelerator_model"])


def test_an_unknown_variant_is_in_a_class_only_if_every_variant_is():
    offered = pl.DataFrame(
        {"accelerator_model": ["AMD Instinct MI300X", "FPGA (unspecified)"], "accelerator_variant": "?"}
    )
    assert offered.filter(LINEUP.named(["amd"]))["accelerator_model"].to_list() == ["AMD Instinct MI300X"]


def test_a_mistyped_class_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean blackwell"):
        models("blackwel")


@pytest.mark.filterwarnings("ignore")
def test_one_chip_of_a_class_answers_for_it(demo_store):
    rows = compute_assets.gpus(["hopper", "maxwell"], store=demo_store)
    assert "NVIDIA H100" in rows["accelerator_model"]
    assert any(" zone with any maxwell chip " in note for note in rows.notes)
    assert not any("any hopper" in note for note in rows.notes)


def test_rows_end_in_the_iso3_code_which_is_taken_too(demo_store, use_store, cli):
    use_store(demo_store)
    header, row = cli("shares", "--country", "usa", "--format", "csv").out.splitlines()[:2]
    assert header.endswith(",country_iso3") and row.endswith(",USA")
    assert compute_assets.zones("hopper", group="North America")[-1, -1] == "USA"
