"""What is picked in a zone, and what it costs. The zones and the prices are SYNTHETIC, but for the last test."""

import shutil

import polars as pl
import pytest

import compute_assets
from compute_assets.catalogue import Offering, Price
from compute_assets_tests.support.context import publish_context
from compute_assets_tests.support.synthetic import catalogue, publish

pytestmark = pytest.mark.slow

DAY = "2026-01-05"
T4, L4, L40S = (Offering(f"{chip.lower()}.8x", 96, 768, chip, 8) for chip in ("T4", "L4", "L40S"))
H100, H200 = Offering("p5.48xlarge", 192, 2048, "H100", 8), Offering("p5e.48xlarge", 192, 2048, "H200", 8)
UNPRICED = Offering("l4.8y", 48, 384, "L4", 8)
JOB = {"params": "70B", "precision": "fp8"}
FIT = ("fit", "--params", "70B", "--precision", "fp8")


def price(offering, amount, region, provisioning="on_demand", currency="USD", zone_id=None):
    return Price(amount, currency, provisioning, region, zone_id, offering.instance_type)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Each zone is named for what it shows. p5e is not sold on demand."""
    frankfurt = {
        "format": [T4, H100],
        "stock": [H100],
        "cheapest": [L4, L40S, H100, UNPRICED],
        "indicative": [H200, H100],
        "only-indicative": [H200],
        "own-price": [L40S],
    }
    aws = catalogue({"eu-central-1": frankfurt, "eu-north-1": {"smallest": [H100, L4, T4]}})
    aws.add_offering(L40S, ["stock"], "restricted")
    aws.prices += [price(offering, amount, "eu-central-1") for offering, amount in {T4: 1, L40S: 10, L4: 12}.items()]
    aws.prices += [price(H100, 50, "eu-central-1"), price(H200, 5, "eu-central-1")]
    aws.prices += [price(H100, 7, "eu-central-1", "spot"), price(L40S, 11, "eu-central-1", zone_id="own-price")]
    scaleway = catalogue({"fr-par": {"euros": [L4]}})
    scaleway.prices.append(price(L4, 8, "fr-par", currency="EUR"))
    path = tmp_path_factory.mktemp("priced") / "store"
    publish(path, DAY, aws=aws, scaleway=scaleway)
    return path


@pytest.fixture(autouse=True)
def use_it(made, store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(made))


def picks(**options):
    rows = compute_assets.fit(**JOB, by="zone", **options)
    return {zone: tuple(rest) for zone, *rest in rows.select("zone_id", "instance_type", "price_per_hour").rows()}


def opening(result):
    return " ".join(result.out.partition("\n\n")[0].split())


def test_the_format_comes_first_then_stock_then_price_or_size():
    assert picks() == {
        "format": ("p5.48xlarge", 50),
        "stock": ("p5.48xlarge", 50),
        "cheapest": ("l40s.8x", 10),
        "indicative": ("p5.48xlarge", 50),
        "only-indicative": ("p5e.48xlarge", 5),
        "own-price": ("l40s.8x", 11),
        "smallest": ("l4.8x", None),
        "euros": ("l4.8x", 8),
    }


@pytest.mark.parametrize("by", ["chip", "zone"])
def test_the_answer_opens_with_the_cheapest_in_each_currency_and_the_fewest_chips(cli, by):
    result = cli(*FIT, "--by", by, "--sort", "size")
    assert opening(result).startswith(
        "Cheapest on demand: 10.00 USD an hour for 8 NVIDIA L40S in 1 x l40s.8x, at "
        "aws cheapest (DE), as of 2026-01-05. "
        "Cheapest in EUR: 8.00 EUR an hour"
    )
    assert "Fewest chips: 1 NVIDIA H200 SXM, in 2 zones (DE), where the fewest for rent are 8." in opening(result)
    assert "--rate EUR=N" in result.out and "No price in 1 of 8 zones (aws)" in result.out
    assert "~5.00" in result.out and max(map(len, result.out.splitlines())) <= 120


def test_a_rate_lets_currencies_be_compared(cli):
    result = cli(*FIT, "--rate", "EUR=1.10")
    assert "demand: 8.80 USD an hour for 8 NVIDIA L4" in opening(result) and "1 EUR = 1.1 USD" in result.out


def test_an_indicative_price_is_never_the_cheapest(cli):
    assert opening(cli(*FIT, "--chip", "h200")).startswith("Cheapest on demand: not known. The snapshot has only ind")


def test_spot_has_prices_of_its_own(cli):
    assert {picks(provisioning="spot")[zone] for zone in ("cheapest", "format")} == {("p5.48xlarge", 7)}
    assert "Cheapest as spot" in cli(*FIT, "--provisioning", "spot").out


def test_a_highest_price_keeps_only_what_is_known_to_be_within_it(cli):
    assert picks(max_price=10, chip=["l4", "l40s", "t4"]) == {
        "format": ("t4.8x", 1),
        "stock": ("l40s.8x", 10),
        "cheapest": ("l40s.8x", 10),
    }
    assert "only-indicative" not in picks(max_price=10)
    assert "euros" in picks(max_price="$10", rate={"EUR": 1.1})
    assert compute_assets.fit(**JOB, max_price=2).select("accelerator_model", "zone_count").rows() == [("NVIDIA T4", 1)]
    assert opening(cli(*FIT, "--max-price", "0.5")).startswith("Nothing is known to cost 0.500 USD an hour or less.")


def test_a_deployment_is_priced_whole_and_shows_any_network_that_a_replica_crosses(cli):
    load = {"model": "llama-3.1-70b", "context": "32k", "concurrency": 200, "chip": "h100"}
    [row] = compute_assets.fit(**load, by="zone").filter(zone_id="format").to_dicts()
    assert (row["instances_needed"], row["price_per_hour"], row["network_gbps"]) == (6, 300, None)
    assert row["price_per_million_tokens"] == pytest.approx(300 / (row["tokens_per_second"] * 3600) * 1e6)
    [chip] = compute_assets.fit(**load).filter(accelerator_variant="SXM").to_dicts()
    assert (chip["price_per_hour"], chip["priced_instances_needed"], chip["network_gbps"]) == (300, 6, None)
    assert "It crosses the network (3,200 Gb/s at most)" in opening(cli("fit", "--params", "405B", "--chip", "h100"))
    assert compute_assets.fit(**JOB, by="zone")["network_gbps"].count() == 0


def test_the_table_of_chips_says_how_many_instances_a_price_is_for(cli):
    out = cli("fit", "--params", "405B", "--chip", "L40S", "--sort", "price").out
    assert next(line for line in out.splitlines() if line.startswith("32 L40S")).split()[2:6] == [
        "27",
        "4",
        "x",
        "l40s.8x",
    ]


def test_chips_that_the_heads_cannot_use_are_idle(cli, store_path, monkeypatch):
    twelve = Offering("l40s.12x", 96, 768, "L40S", 12)
    publish(store_path, DAY, aws=catalogue({"eu-west-1": {"a": [twelve]}}, prices=[price(twelve, 9, "eu-west-1")]))
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store_path))

    said = opening(cli("fit", "--model", "llama-3.1-70b"))
    assert "1 replica on 8 chips (tensor parallel 8) in one machine. 4 chips are idle." in said


def test_a_chips_row_has_the_layout_of_its_best_offering():
    load = {"model": "llama-3.1-70b", "context": "32k", "concurrency": 200, "chip": "h200"}
    rows = [compute_assets.fit(**load, by=by).row(0, named=True) for by in ("chip", "zone")]
    assert [row["max_concurrency"] for row in rows] == [234, 234]
    assert rows[1]["tokens_per_second"] == rows[0]["tokens_per_second"]
    assert rows[0]["price_per_million_tokens"] == rows[1]["price_per_million_tokens"] > 0
    assert (rows[0]["priced_chips_rented"], rows[0]["priced_tokens_per_second"]) == (24, rows[1]["tokens_per_second"])


def test_a_size_alone_gets_no_pick_across_an_ordinary_network_if_one_machine_will_do(cli):
    text = opening(cli("fit", "--params", "300B", "--precision", "fp8", "--provider", "aws"))
    assert text.startswith("Cheapest on demand: 50.00 USD an hour for 8 NVIDIA H100")


def test_fallback_zones_on_the_same_hardware():
    rows = compute_assets.fit(**JOB, chip="l4", all_offerings=True)
    assert rows.select("zone_id", "instance_type").rows() == [
        ("cheapest", "l4.8x"),
        ("cheapest", "l4.8y"),
        ("euros", "l4.8x"),
        ("smallest", "l4.8x"),
    ]
    assert set(picks(chip="h100")) == {"format", "stock", "cheapest", "indicative", "smallest"}


def test_the_ways_to_sort():
    assert [price for _, price in picks(sort="price").values()] == [10, 11, 50, 50, 50, 8, 5, None]
    assert next(iter(picks(sort="speed"))) == "only-indicative"
    assert set(list(picks(sort="size"))[:2]) == {"smallest", "euros"}
    offered = compute_assets.fit(**JOB, sort="price", provider="aws")
    assert offered["price_per_hour"].to_list() == [1, 10, 12, 50, 5]


def test_without_context_there_is_energy_and_no_carbon(cli):
    rows = compute_assets.fit(**JOB, by="zone").filter(zone_id="format")
    assert rows.select("kwh_per_hour", "kg_co2e_per_hour", "grid_basis").rows() == [(5.6, None, None)]
    assert "carbon" not in cli(*FIT, "--by", "zone").out
    result = cli(*FIT, "--by", "zone", "--sort", "carbon")
    assert result.code == 1 and "compute-assets context" in result.err


def test_carbon_is_the_regions_or_else_the_countrys(cli, made, store_path, monkeypatch):
    shutil.copytree(made, store_path)
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store_path))
    publish_context(store_path)
    rows = compute_assets.fit(**JOB, by="zone", sort="carbon")
    found = rows.select("zone_id", pl.col("kg_co2e_per_hour").round(6), "grid_basis").rows()
    assert found[0] == ("smallest", round(8 * 72 * 40 / 1e6, 6), "country")
    assert ("format", 5.6 * 300 / 1000, "region") in found and found[-1] == ("euros", None, None)
    table = cli(*FIT, "--by", "zone", "--sort", "carbon").out
    assert all(text in table for text in ("0.023c", "1.680r", "others' estimate"))


def test_the_picks_in_the_eu_on_a_real_day(cli, use_store, may_store):
    use_store(may_store)

    def rows(*arguments):
        return cli("fit", "--params", "70B", "--group", "EU", *arguments, "--format", "json").json()

    def with_fp8(*arguments):
        found = rows("--precision", "fp8", *arguments)
        return {row["zone_id"] for row in found if row["has_precision"] and row["instances_needed"]}

    assert with_fp8("--by", "zone") == with_fp8("--all-offerings") > {"eun1-az1", "eun1-az2", "eun1-az3"}
    [pick] = [row for row in rows("--by", "zone") if row["zone_id"] == "westeurope-3"]
    assert (pick["availability"], pick["has_precision"]) == ("available", True)
