"""SYNTHETIC overrides that could lose rows or letters in silence."""

import pytest

from compute_assets.errors import InputError, SeedError
from compute_assets.reference.seeds import load_seeds
from compute_assets_tests.tabular.forms import xlsx

TIERS = [["accelerator_model", "tier"], ["NVIDIA L4", 1]]


def test_a_guessed_encoding_gets_one_warning(tmp_path, caplog):
    (tmp_path / "tiers.csv").write_bytes("accelerator_model,tier,note\nNVIDIA L4,1,Łódź\n".encode("cp1250"))
    assert load_seeds(tmp_path) == load_seeds(tmp_path)
    assert caplog.text.count("gives '£ódŸ'") == 1


CHIP = "accelerator_model,accelerator_variant,memory_gb,tdp_w"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("specifications.csv", "accelerator_model,VRAM\nNVIDIA T4,20", "line 1, column VRAM: .* memory_gb"),
        ("specifications.csv", "accelerator_model,tdp_w\nNVIDIA H100,650", "several variants.* SXM, PCIe"),
        ("specifications.csv", f"{CHIP}\nNVIDIA H200,SXM5,,650", "no variant 'SXM5'.* SXM"),
        ("specifications.csv", "accelerator_model,memory_gb\nH200,140", "Did you mean NVIDIA H200"),
        ("specifications.csv", "accelerator_model,memory_gb\nNVIDIA-T4,20", "Did you mean NVIDIA T4"),
        ("specifications.csv", "accelerator_model,tdp_w\nNVIDA H200,650", "Did you mean .*NVIDIA H200.* memory_gb"),
        ("regions.csv", "provider,region,country,kind\naws,xx-1,,public", "line 2, column country: The cell is empty"),
        ("regions.csv", "provider,region,country\naws,eu-west-1,clear", "column country: .* cannot be cleared"),
        (
            "extended_tiers.csv",
            "accelerator_model,extended_tier,compared_with,reason\nNVIDIA T4,1,NVIDIA H100,x",
            "outranks",
        ),
        ("tiers.csv", "NVIDIA T4,1\naccelerator_model,tier\nNVIDIA L4,1", "line 1: This row would not be read"),
        ("tiers.xlsx", xlsx([*TIERS, ["NVIDIA T4", 1, 2]]), "column 3: The seed has no such column"),
        ("tiers.xlsx", xlsx(TIERS, lambda book: book.create_sheet("More").append(["NVIDIA T4", 1])), "'More', line 1"),
        ("tiers.xlsx", xlsx(TIERS, lambda book: book.create_sheet("regions").append(["aws", "x"])), "Only the sheet"),
        ("tiers.xlsx", xlsx(TIERS, lambda book: setattr(book.active.row_dimensions[2], "hidden", True)), "is hidden"),
        ("models.csv", "name\nmine", "models take no overrides"),
        ("tier.txt", "accelerator_model,tier\nNVIDIA L4,1", "matches no seed"),
        ("seeds/tiers.csv", "accelerator_model,tier\nNVIDIA L4,1", "would not be read"),
    ],
    ids=range(17),
)
def test_what_would_be_dropped_is_refused(tmp_path, name, content, message):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=message):
        load_seeds(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "changed"),
    [
        ("specifications", f"{CHIP}\nNVIDIA H100,SXM,,650", {"tdp_w": 650}),
        ("specifications", f"{CHIP}\nNVIDIA H100,SXM,Clear,-", {"memory_gb": None}),
        ("specifications", "accelerator_model,tdp_w\nNVIDIA H200,650", {"tdp_w": 650}),
        ("specifications", "accelerator_model,memory_gb,Comment\nNVIDIA T4,20 gb,Why", {"memory_gb": 20}),
        ("regions", "provider,region,country,kind\naws,us-gov-west-1,US,", {}),
        ("regions", "provider,region,country,kind\naws,us-gov-west-1,,clear", {"kind": "public"}),
    ],
)
def test_a_row_changes_what_it_states_and_nothing_else(tmp_path, name, content, changed):
    (tmp_path / f"{name}.csv").write_text(content)
    pairs = zip(load_seeds()[name].to_dicts(), load_seeds(tmp_path)[name].to_dicts(), strict=True)
    ((before, after),) = (pair for pair in pairs if pair[0] != pair[1])
    assert after == before | changed | {"source": f"{name}.csv | {before['source']}"}


def test_ditto_marks_swallow_no_row(tmp_path):
    (tmp_path / "tiers.csv").write_text('accelerator_model,tier,note\nNVIDIA L4,1,"\nNVIDIA T4,1,"\n')
    with pytest.raises(SeedError, match=r"line 2, column note: .* ditto"):
        load_seeds(tmp_path)
