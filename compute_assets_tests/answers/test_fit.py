import pytest

import compute_assets
from compute_assets.catalogue import Offering, Zone
from compute_assets_tests.support.synthetic import catalogue, publish

pytestmark = pytest.mark.slow

DAY = "2026-01-05"
EU_FINETUNE = ["--params", "70B", "--task", "finetune", "--allowance", "0", "--group", "EU", "--by", "zone"]


def by_chip(rows):
    return {f"{row['accelerator_model']} {row['accelerator_variant']}".strip(): row for row in rows.to_dicts()}


def test_the_published_sizes_of_a_70b_model_in_fp8():
    rows = by_chip(compute_assets.fit("70B", precision="fp8"))
    expected = {
        "NVIDIA H200 SXM": (98, 1, "one_instance", True),
        "NVIDIA H100 SXM": (98, 2, "one_instance", True),
        "NVIDIA L4": (98, 5, "one_instance", True),
        "Google TPU v5 Lite Pod": (98, 7, "one_instance", False),
        "NVIDIA T4": (98, 7, "network", False),
    }
    columns = ("need_gb", "chips_needed", "span", "has_precision")
    assert {chip: tuple(rows[chip][column] for column in columns) for chip in expected} == expected
    assert {row["zone_count"] for row in rows.values()} == {None}


def test_the_published_size_of_a_70b_finetune():
    rows = by_chip(compute_assets.fit(70e9, task="finetune", allowance=0))
    expected = {
        "NVIDIA H100 SXM": (16, "network"),
        "NVIDIA A100 SXM 80GB": (16, "network"),
        "NVIDIA A100 SXM 40GB": (32, "network"),
        "NVIDIA A800 40GB": (32, None),
        "NVIDIA GB200 NVL72": (7, "fast_domain"),
        "AWS Trainium2": (13, "one_instance"),
    }
    assert {chip: (rows[chip]["chips_needed"], rows[chip]["span"]) for chip in expected} == expected


def test_an_exact_multiple_does_not_round_up():
    # In floats, 360 * 2 * 1.1 / (0.9 * 80) is a little over 11.
    assert by_chip(compute_assets.fit("360B", allowance=10))["NVIDIA H100 SXM"]["chips_needed"] == 11


def test_chips_that_cannot_do_the_task_need_all(cli):
    def models(*arguments):
        return {row["accelerator_model"] for row in cli("fit", "--params", "7B", "--format", "json", *arguments).json()}

    serving, tuning, every = models(), models("--task", "finetune"), models("--task", "finetune", "--all")
    assert "NVIDIA T4" in serving - tuning
    assert "NVIDIA GB200" in tuning
    assert {"NVIDIA Tesla P4", "Google TPU 8i", "Baidu Kunlun P800"} <= every - serving
    assert "Tencent Zixiao C100" not in every


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("--params 0", 2, "at least one parameter"),
        ("--params -7B", 2, "at least one parameter"),
        ("--params big", 2, "not a model size"),
        ("--params 7B --allowance -5", 2, "percentage"),
        ("--params 7B --task train", 2, "serve, finetune"),
        ("--params 7B --precision fp9", 2, "Did you mean fp8"),
        ("--params 7B --by zones", 2, "Did you mean zone"),
        ("", 2, "either --model"),
        ("--params 7B --model llama-3.1-8b", 2, "either --model"),
        ("--params 7B --context 8k", 2, "Use --model"),
        ("--model llama-3.1-8b --concurrency 8", 2, "Add --context"),
        ("--model llama-3.1-8b --context 8k --concurrency 0", 2, "whole number"),
        ("--model llama-3.1-8b --context long", 2, "32768 or 32k"),
        ("--model llama-3.1-8b --context 8k --kv-precision fp9", 2, "Did you mean fp8"),
        ("--model llama-3.1-8b --context 8k --concurrency 2 --task lora", 2, "--concurrency is for serving"),
        ("--model llama-3.1-8b --train-tokens 1B", 2, "Add --task"),
        ("--model llama-3.1-8b --task lora --batch-size 4", 2, "Add --context"),
        ("--model llama-3.1-8b --task lora --train-tokens 2", 2, "as in 2B"),
        ("--model llama-3.1-8b --task lora --utilization 0.4", 2, "from 1 to 100"),
        ("--model llama-3.1-8b --max-tpot 0.05", 2, "in ms"),
        ("--model llama-3.1-8b --context 8k --input-tokens 8k", 2, "more than the context"),
        ("--params 7B --tensor-parallel 2", 2, "Use --model"),
        ("--params 7B --own-price 2.10", 2, "h100=2.10"),
        ("--params 7B --own-price h100=2,10", 2, "price of h100"),
        ("--params 7B --own-price h1000=2", 2, "Did you mean H100"),
        ("--params 7B --own-price h100=2 --own-price H100=3", 2, "two prices"),
        ("--params 7B --task qlora --precision fp8", 2, "--task lora"),
        ("--params 7B --chip h1000", 2, "Did you mean H100"),
        ("--params 7B --sort cost", 2, "price, size, speed, carbon"),
        ("--params 7B --sort carbon", 2, "--by zone"),
        ("--params 7B --provisioning all", 2, "one way of buying"),
        ("--params 7B --max-price 0", 2, "US dollars an hour"),
        ("--params 7B --max-price 5", 1, "compute-assets demo"),
        ("--params 7B --by zone", 1, "compute-assets demo"),
    ],
)
def test_errors_name_the_fix(cli, arguments, code, message):
    result = cli("fit", *arguments.split())
    assert (result.code, result.out) == (code, "")
    assert message in result.err


class TestOnTheDemo:
    @pytest.fixture(autouse=True)
    def use_demo(self, store_path, demo_store, monkeypatch):
        monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(demo_store))

    def test_a_70b_finetune_in_the_eu(self, cli):
        result = cli("fit", *EU_FINETUNE, "--format", "json", "--verbose")
        rows = result.json()
        assert len(rows) == len({row["zone_id"] for row in rows}) == 15
        assert {row["country"] for row in rows} == {"DE", "ES", "FR", "IE", "SE"}
        assert {row["extended_tier"] for row in rows} == {"tier_1", "tier_2"}
        assert {row["zone_id"] for row in rows if row["instances_needed"] == 1} == {"eun1-az2", "euw3-az1"}
        assert all(phrase in result.err for phrase in ("memory lower bound", "in stock", "on demand", "AWS only"))
        answer, table, *_, caption = cli("fit", *EU_FINETUNE).out.split("\n\n")
        assert answer.startswith("Cheapest on demand: not known.") and "Fewest chips: 7 NVIDIA B200" in answer
        assert table.count(" aws ") == 15 and "memory lower bound" in caption

    @pytest.mark.parametrize(("params", "country"), [("70b", "de"), ("70e9", "DEU"), (70e9, ["Germany"])])
    def test_peoples_spellings(self, params, country):
        rows = compute_assets.fit(params, country=country, by="zone")
        assert rows.select("country", "need_gb").rows() == [("DE", 196)] * 3

    def test_the_catalogues_own_memory_figures_are_not_believed(self):
        rows = by_chip(compute_assets.fit("70B"))
        assert (rows["AWS Trainium2"]["memory_gb"], rows["NVIDIA L4"]["memory_gb"]) == (96, 24)
        assert rows["NVIDIA A100 SXM 40GB"]["zone_count"] > rows["NVIDIA A100 SXM 80GB"]["zone_count"] > 0

    def test_a_country_that_was_not_observed_does_not_read_as_no_fit(self, cli):
        result = cli("fit", "--params", "7B", "--country", "Nigeria", "--by", "zone", "--format", "json")
        assert result.json() == []
        assert "No zone in NG was observed" in result.err
        assert "None of the observed zones" not in result.err
        assert "Fewest chips" not in cli("fit", "--params", "7B", "--country", "Nigeria").out
        with pytest.warns(UserWarning, match="No zone of gcp was observed"):
            assert set(compute_assets.fit("7B", provider="gcp")["zone_count"]) == {None}

    def test_a_country_where_nothing_fits_says_so_and_keeps_the_columns(self, cli):
        assert "None of the observed zones" in cli("fit", *EU_FINETUNE[:4], "--country", "IT", "--by", "zone").out
        empty = compute_assets.fit("70B", task="finetune", country="IT", by="zone")
        assert (empty.height, empty.schema) == (0, compute_assets.fit("7B", by="zone").schema)


def chip(name, raw, count, vcpus=8):
    return Offering(name, vcpus, 64, raw, count)


def attachable(raw, count):
    return Offering("", accelerator_raw=raw, accelerator_count=count, kind="attachable")


@pytest.fixture(scope="module")
def synthetic_store(tmp_path_factory):
    """Made-up zones, each named for what it shows."""
    edge = Zone("edge", "eu-west-1", "local_zone", "edge", "IE")
    aws = catalogue(
        {
            "eu-west-1": {
                "sizes": [
                    chip("l4.2x", "L4", 1, 16),
                    chip("l4.1x", "L4", 1),
                    chip("l4.8x", "L4", 4),
                    chip("h", "H200", 8),
                ],
                "g6f": [chip("g6f.large", "L4", 0.125)],
                "trn2": [Offering("trn2.48xlarge", 192, 2048, "Trainium2", 16, 512)],
                "variant": [chip("a", "A100", 8)],
                "count": [chip("n", "L40S", None)],
                "mystery": [chip("m", "Quux 9000", 8), chip("z", "Zixiao C100", 8)],
                "retired": [],
                "sold-out": [],
                edge: [chip("h", "H200", 8)],
            }
        }
    )
    aws.add_offering(chip("h", "H200", 8), ["retired"], "retired")
    aws.add_offering(chip("h", "H200", 8), ["sold-out"], "sold_out")
    azure = catalogue({"eastus": {"sixth": [Offering("Standard_NV6ads_A10_v5", 6, 55, "", 1)]}})
    gcp = catalogue(
        {
            "us-central1": {
                "n1": [attachable("nvidia-tesla-t4", count) for count in (1, 2, 4)],
                "a2": [attachable("nvidia-tesla-a100", 16), chip("a2-highgpu-8g", "nvidia-tesla-a100", 8)],
                "pod": [attachable(f"tpu-v3-{cores}", 1) for cores in (8, 32, 64)],
            }
        }
    )
    path = tmp_path_factory.mktemp("synthetic") / "store"
    publish(path, DAY, aws=aws, azure=azure, gcp=gcp)
    publish(path, "2026-01-04", gcp=catalogue({"us-central1": {"earlier": ["L4"]}}))
    return path


@pytest.mark.parametrize(
    ("zone", "need_gb", "expected"),
    [
        ("sizes", 14, (1, "l4.1x", 1, "one_instance")),
        ("sizes", 22, (1, "l4.8x", 4, "one_instance")),
        ("sizes", 87, (1, "h", 8, "one_instance")),
        ("sizes", 1100, (2, "h", 8, "network")),
        ("g6f", 2.7, (1, "g6f.large", 0.125, "one_instance")),
        ("g6f", 2.8, None),
        ("sixth", 3.6, (1, "Standard_NV6ads_A10_v5", pytest.approx(1 / 6, abs=1e-3), "one_instance")),
        ("sixth", 14, None),
        ("trn2", 1382.4, (1, "trn2.48xlarge", 16, "one_instance")),
        ("trn2", 1383, (2, "trn2.48xlarge", 16, "fast_domain")),
        ("variant", 300, (2, "a", 8, None)),
        ("count", 14, (None, "n", None, None)),
        ("n1", 20, (1, "", 2, "one_instance")),
        ("n1", 98, (2, "", 4, "network")),
        ("a2", 400, (2, "a2-highgpu-8g", 8, "network")),
        ("pod", 115, (1, "", 4, "one_instance")),
        ("pod", 116, (1, "", 16, "fast_domain")),
        ("pod", 1000, (2, "", 32, "network")),
        ("mystery", 1, None),
        ("retired", 1, None),
        ("edge", 1, None),
    ],
)
def test_what_a_zone_offers_for_a_need(synthetic_store, zone, need_gb, expected):
    rows = compute_assets.fit(f"{need_gb}B", precision="int8", allowance=0, by="zone", store=synthetic_store)
    found = rows.filter(zone_id=zone).select("instances_needed", "instance_type", "accelerator_count", "span")
    assert found.rows() == ([expected] if expected else [])


def test_every_doubt_is_stated(cli, synthetic_store, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(synthetic_store))
    result = cli("fit", "--params", "7B", "--by", "zone", "--format", "json", "--verbose")
    rows = {row["zone_id"]: row for row in result.json()}
    assert rows["sold-out"]["availability"] == "sold_out"
    assert (rows["variant"]["assumed_variant"], rows["variant"]["memory_gb"]) == ("SXM 40GB", 40)
    for note in (
        "memory of the smallest: NVIDIA A100.",
        "memory is unknown: Tencent Zixiao C100, unidentified.",
        "In 1 zone the source does not say how many",
        "1 uncounted location",
        "An attachable offering",
    ):
        assert note in result.err


def test_by_chip_counts_only_the_zones_that_can_serve(synthetic_store):
    def zones(params, **options):
        rows = by_chip(compute_assets.fit(params, store=synthetic_store, **options))
        return [
            rows[name]["zone_count"] if name in rows else None
            for name in ("NVIDIA L4", "NVIDIA H200 SXM", "NVIDIA A100")
        ]

    assert zones("350M") == [2, 2, 1]
    assert zones("7B") == [1, 2, 1]
    assert zones("7B", date="2026-01-04") == [1, None, None]
    assert zones("7B", provider=["gcp"]) == [None, None, None]


@pytest.mark.parametrize(("chip", "count"), [("L4 vGPU", 1), ("L4", 1e20)])
def test_a_zone_with_only_an_unknown_or_absurd_size_is_named_in_a_note(store_path, cli, chip, count):
    unsized, whole = Offering("odd", 4, 16, chip, count), Offering("whole", 4, 16, "L4", 8)
    publish(store_path, DAY, aws=catalogue({"eu-west-1": {"a": [unsized], "b": [unsized, whole]}}))
    result = cli("fit", "--params", "405B", "--verbose")

    assert result.code == 0
    assert "Counted in 1 zone where the source does not say" in result.err
    assert compute_assets.fit("405B", by="zone")["instances_needed"].to_list() == [None, 7]
