import json
import shutil
from datetime import date

import pandera.polars as pa
import polars as pl
import pytest

from compute_assets.errors import InputError, SeedError, StoreError
from compute_assets.reference import seeds as loader
from compute_assets.reference.seed_checks import faults
from compute_assets.reference.seeds import Seeds, check_seed, load_seeds
from compute_assets.reference.shipped import SHIPPED
from compute_assets.schemas.base import Table, dtypes
from compute_assets.schemas.seeds import SEEDS
from compute_assets_tests.tabular.forms import every_form, text

# Synthetic rows, with text, countries, dates, numbers and truth values among them.
OVERRIDES = {
    "regions": [
        ["provider", "region", "country", "opened_on", "city"],
        ["aws", "xx-north-1", "NO", date(2026, 2, 3), "Tromsø"],
        ["aws", "xx-south-1", "NA", "", ""],
        ["gcp", "xx-west1", "CI", "", "Abidjan, Cocody"],
    ],
    "specifications": [
        ["accelerator_model", "memory_gb", "vendor_country", "rentable", "fast_domain_chips"],
        ["Acme Z1", 22.5, "NA", True, 8],
        ["Acme Z2", 1024, "NO", False, ""],
    ],
}


@pytest.fixture
def override(tmp_path):
    def load(**files):
        for name, content in files.items():
            (tmp_path / f"{name}.csv").write_text(content, encoding="utf-8")
        return load_seeds(tmp_path)

    return load


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    for name, rows in OVERRIDES.items():
        (folder / f"{name}.csv").write_text(text(rows), encoding="utf-8")
    return load_seeds(folder)


def row(seeds, name, **where):
    return seeds[name].filter(**where).row(named=True)


@pytest.mark.parametrize("name", SEEDS)
def test_shipped_and_overridden_seeds_satisfy_their_models(name, clean):
    for seeds in (load_seeds(), clean):
        assert check_seed(name, seeds) == []
        assert seeds[name].height > 0
        assert seeds[name].schema == dtypes(SEEDS[name])


def test_overrides_add_rows(clean):
    assert clean["regions"].height == load_seeds()["regions"].height + 3
    assert clean.hash != load_seeds().hash
    added = row(clean, "regions", region="xx-north-1")
    assert [*added.values()] == [
        "aws",
        "xx-north-1",
        "NO",
        "public",
        "Tromsø",
        date(2026, 2, 3),
        None,
        None,
        "regions.csv",
        None,
    ]
    chip = row(clean, "specifications", accelerator_model="Acme Z1")
    assert [chip[column] for column in OVERRIDES["specifications"][0]] == OVERRIDES["specifications"][1]


@every_form
def test_every_form_of_an_override_gives_the_same_seeds(suffix, save, tmp_path, clean):
    for name, rows in OVERRIDES.items():
        (tmp_path / f"{name}{suffix}").write_bytes(save(rows))
    seeds = load_seeds(tmp_path)
    assert seeds.hash == clean.hash
    for name in OVERRIDES:
        assert seeds[name].drop("source").equals(clean[name].drop("source"))
        assert f"{name}{suffix}" in seeds[name]["source"]


@pytest.mark.parametrize("code", ["NA", "NO"])
def test_a_lone_na_or_no_stays_a_country(override, code):
    seeds = Seeds.from_bytes(override(country_groups=f"country_group,country\nSolo,{code}\n").to_bytes())
    assert row(seeds, "country_groups", country_group="Solo")["country"] == code


@pytest.mark.parametrize("line", ["NVIDIA T4,1", "nvidia  t4,Tier 1", "NVIDIAT4,TIER_1", "NVIDIA T4,1.0"])
def test_a_key_in_another_case_or_spacing_replaces_the_row(override, line):
    seeds = override(tiers=f"accelerator_model,tier\n{line}\n")
    assert seeds["tiers"].height == load_seeds()["tiers"].height
    replaced = row(seeds, "tiers", accelerator_model="NVIDIA T4")
    assert (replaced["tier"], replaced["source"]) == ("tier_1", "tiers.csv")


def test_an_absent_column_keeps_its_value_and_source_and_a_word_clears_it(override):
    before = row(load_seeds(), "regions", region="cn-northwest-1")
    after = row(
        override(regions="provider,region,country,city\nAWS,CN-NORTHWEST-1,ca,clear\n"),
        "regions",
        region="cn-northwest-1",
    )
    assert before["city"]
    assert after == before | {"country": "CA", "city": None, "source": f"regions.csv | {before['source']}"}


def test_a_copy_of_the_shipped_seeds_changes_nothing(tmp_path):
    assert load_seeds(shutil.copytree(SHIPPED, tmp_path / "copy")).to_bytes() == load_seeds().to_bytes()


def test_a_new_chip_and_a_new_provider_need_only_the_obvious_rows(override):
    seeds = override(
        providers="provider,name,home_country,in_method\nFjord,Fjord Cloud,Norway,no\nawx,AWX,de,No\n",
        regions="provider,region,country\nFJORD,osl,NO\nawx,ber,DE\nsavanna,wdh,NA\n",
        tiers="accelerator_model,tier\nAcme Z1,2\nNVIDIA H300,1\nNVIDIA H100 Mini,3\n",
        extended_tiers="accelerator_model,extended_tier,compared_with,reason\nAcme Z2,2,acme z1,Its twin\n",
        accelerator_names="spelling,accelerator_model\nzed-one,ACME Z1\nzed-nine,Acme Z9\n",
        instance_families="provider,pattern,accelerator_model,accelerator_count\nfjord,z1.*,Acme Z1,1/2\n",
        specifications="accelerator_model,memory_gb\nNVIDIA H100 Mini,8\n",
    )
    assert row(seeds, "providers", provider="fjord")["in_method"] is False
    assert row(seeds, "regions", region="osl")["provider"] == "fjord"
    assert row(seeds, "extended_tiers", accelerator_model="Acme Z2")["compared_with"] == "Acme Z1"
    assert row(seeds, "accelerator_names", spelling="zed-one")["accelerator_model"] == "Acme Z1"
    assert row(seeds, "instance_families", provider="fjord")["accelerator_count"] == 0.5


@pytest.mark.parametrize(
    "chip",
    [
        "NVIDIA B100",
        "NVIDIA L30",
        "AMD Instinct MI400X",
        "AWS Trainium9",
        "Google TPU v9",
        "Groq LPU",
        "Acme A2",
        "Cerebras WSE-9",
    ],
)
def test_a_neighbour_of_a_known_chip_is_a_new_chip(override, chip):
    assert chip in override(tiers=f"accelerator_model,tier\n{chip},1\n")["tiers"]["accelerator_model"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("H100", "NVIDIA H100"),
        ("NVIDA H100", "NVIDIA H100"),
        ("NVIDIA H1O0", "NVIDIA H100"),
        ("NVIDIA H1000", "NVIDIA H100"),
        ("NVIDIA-H100", "NVIDIA H100"),
        ("NVIDIA Tesla T4", "NVIDIA T4"),
        ("NVIDIA P100", "NVIDIA Tesla P100"),
        ("AWS Tranium2", "AWS Trainium2"),
        ("Tranium2", "AWS Trainium2"),
        ("NVIDIA H100 80GB", "NVIDIA H100"),
        ("Google TPU v5e", "Google TPU v5 Lite Pod"),
    ],
)
def test_a_mistyped_chip_is_refused(override, typed, meant):
    with pytest.raises(InputError, match=rf"tiers\.csv, line 2, column accelerator_model: .* Did you mean .*{meant}"):
        override(tiers=f"accelerator_model,tier\n{typed},1\n")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tiers", "accelerator_model,tier\nNVIDIA T4,9", "line 2, column tier: '9' is not allowed"),
        ("tiers", "accelerator_model,tier\nNVIDIA T4,1.5", "line 2, column tier"),
        ("tiers", "accelerator_model,tier\nNVIDIA T4,-1", "line 2, column tier"),
        ("tiers", "accelerator_model,tier\nNVIDIA T4,", "line 2: The row has one cell"),
        ("tiers", "accelerator_model\nNVIDIA T4", "line 1, column tier: The header lacks"),
        ("tiers", "accelerator_model,tier\nNVIDIA T4,1\nnvidia t4,2", "line 3, column tier: Line 2 says otherwise"),
        ("tiers", "accelerator_model,tier\n#Acme Z1,1", "line 2, column accelerator_model: .* commented out"),
        ("regions", "provider,region,country\naws,x-1,XQ", "line 2, column country: 'XQ' is not a country"),
        ("regions", "provider,region,country\naws,x-1,N/A", "line 2, column country"),
        ("regions", "provider,region,country\naws,x-1,DE\naws,X-1,FR", "line 3, column country: Line 2"),
        ("regions", "provider,region,country\nazrue,x-1,DE", "line 2, column provider: .* Did you mean azure"),
        ("regions", "provider,region,country\nawz,x-1,DE", "line 2, column provider: .* Did you mean aws"),
        ("regions", "provider,region,country,closed_on\naws,ca-west-1,CA,2020-01-01", "line 2, column closed_on"),
        ("regions", "provider,region,country\naws,eu-west1,DE", "line 2, column region: .* Did you mean eu-west-1"),
        ("regions", 'provider,region,country\naws,"eu-west-1, eu-west-2",DE', "line 2, column region: .* own"),
        *(
            ("tiers", f'accelerator_model,tier\n"{chips}",1', "line 2, column accelerator_model: .* several chips")
            for chips in ("NVIDIA L4, NVIDIA T4", "NVIDIA L4/T4", "NVIDIA L4 T4", "Acme Z1 and Acme Z2")
        ),
        ("providers", "provider,name,home_country,in_method\nx,X,DE,maybe", "line 2, column in_method"),
        (
            "specifications",
            "accelerator_model,memory_gb\nAcme Z1,8\nAcme Z2,0",
            "line 3, column memory_gb: .*greater_than\\(0",
        ),
        ("specifications", "accelerator_model,sparse_cores\nAcme Z1,1.5", "line 2, column sparse_cores: .* whole"),
        ("specifications", "accelerator_model,memory_gb\nAcme Z1,8\nFrom a brochure,", "line 3: .* like a footnote"),
        ("accelerator_names", "spelling,accelerator_model\nx,NVIDA T4", "line 2, column accelerator_model"),
        ("instance_families", "provider,pattern,accelerator_model\naws,x*,T4", "line 2, column accelerator_model"),
        (
            "extended_tiers",
            "accelerator_model,extended_tier,compared_with,reason\nAcme Z1,1,NVIDIA GB200,Alike",
            "line 2, column compared_with: 'NVIDIA GB200' is not in tiers.csv",
        ),
    ],
)
def test_a_bad_override_is_refused_with_its_place_and_cause(override, name, content, message):
    with pytest.raises(SeedError, match=rf"{name}\.csv, {message}") as refusal:
        override(**{name: content})
    assert refusal.value.seed == name


def test_any_check_that_a_model_gains_is_applied(monkeypatch):
    class Sized(Table):
        size: int = pa.Field(in_range={"min_value": 1, "max_value": 4}, description="A synthetic column.")

    monkeypatch.setitem(SEEDS, "sized", Sized)
    ((index, column, cause),) = faults("sized", pl.DataFrame({"size": [4, 9]}), {"tiers": [], "countries": []})
    assert (index, column) == (1, "size")
    assert cause.startswith("9 is not allowed: it fails the check in_range")


@pytest.fixture
def shipped_with(tmp_path, monkeypatch):
    def load(name, line):
        folder = shutil.copytree(SHIPPED, tmp_path / "shipped")
        with (folder / f"{name}.csv").open("a") as file:
            file.write(f"{line}\n")
        monkeypatch.setattr(loader, "SHIPPED", folder)
        return loader._seeds(loader._shipped_records.__wrapped__(), {})

    return load


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("tiers", "Acme Z1,tier_9,Synthetic,", "tiers, row Acme Z1, column tier: tier_9 is not allowed"),
        ("tiers", "Acme Z1,,Synthetic,", "tiers, row Acme Z1, column tier"),
        ("tiers", "NVIDIA T4,tier_1,Synthetic,", "NVIDIA T4"),
        ("country_groups", "EU,XQ,Synthetic", "row EU XQ, column country: XQ is not in countries.csv"),
    ],
)
def test_a_bad_shipped_row_is_found(shipped_with, name, line, message):
    assert message in check_seed(name, shipped_with(name, line))[0]


def test_a_shipped_seed_that_is_no_table_is_refused(shipped_with):
    with pytest.raises(SeedError, match=r"tiers\.csv cannot be read"):
        shipped_with("tiers", "a,b,c,d,e,f")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["tier.csv"], "matches no seed. Did you mean tiers"),
        (["regions (1).xlsx"], "matches no seed. Did you mean regions"),
        (["tiers.csv", "Tiers.tsv"], "both override tiers"),
    ],
)
def test_a_table_that_would_be_passed_over_is_refused(tmp_path, names, message):
    for name in names:
        (tmp_path / name).write_text("accelerator_model,tier\n")
    with pytest.raises(InputError, match=message):
        load_seeds(tmp_path)


def test_other_files_in_the_folder_are_left_alone(tmp_path):
    for name in ("README.md", "notes.txt", "~$tiers.xlsx", "._tiers.csv", "tiers.csv.bak"):
        (tmp_path / name).write_text("Not a table")
    assert load_seeds(tmp_path).hash == load_seeds().hash


def test_a_missing_folder_is_refused(tmp_path):
    (tmp_path / "my-seeds").mkdir()
    with pytest.raises(InputError, match=r"COMPUTE_ASSETS_SEEDS .* Did you mean my-seeds"):
        load_seeds(tmp_path / "my-seed")


def test_stored_seeds_come_back_the_same(clean):
    restored = Seeds.from_bytes(clean.to_bytes())
    assert (restored.hash, restored.to_bytes()) == (clean.hash, clean.to_bytes())
    assert all(restored[name].equals(clean[name]) for name in SEEDS)


def test_seeds_stored_by_another_release_are_read():
    region = {"provider": "aws", "region": "x-1", "country": "NA", "source": "Synthetic", "later_column": 1}
    seeds = Seeds.from_bytes(json.dumps({"hash": "abc", "seeds": {"regions": [region], "later_seed": [{}]}}).encode())
    assert seeds.hash == "abc"
    assert seeds["regions"].select("country", "kind", "opened_on").rows() == [("NA", "public", None)]
    assert seeds["tiers"].equals(pl.DataFrame(schema=dtypes(SEEDS["tiers"])))


@pytest.mark.parametrize("data", [b"", b"[]", b'{"hash": "abc"}', b'{"hash": "abc", "seeds": {"tiers": [1]}}'])
def test_damaged_stored_seeds_are_reported(data):
    with pytest.raises(StoreError, match="damaged"):
        Seeds.from_bytes(data)
