"""Alibaba's own traps. The data is SYNTHETIC except in the tests marked `needs_shared`."""

import json
from collections import Counter

import pytest

from compute_assets_tests.providers.pulls import expected, fetch, observed, pull
from compute_assets_tests.providers.rows import availabilities, chips, instances, zones
from compute_assets_tests.support.replay.alibaba import Server, instance_type, real_types, stock
from compute_assets_tests.support.replay.base import json_reply
from compute_assets_tests.support.replay.recordings import recorded_table, recording
from compute_assets_tests.support.shared import needs_shared

REGION, PLAIN_ZONE, OFFERINGS = "eu-central-1", "eu-central-1a", Server.offerings_call
MASKED = {"GPU H", "GPU H-e", "GPU A", "G39", "G49", "G49E", "G59", "Lovelace", "GA107", "vGPU8"}
UNKNOWN_SILICON = {"A910E", "A910X", "A910Z", "PPU 810", "VG1000"}


@pytest.fixture
def server():
    with Server() as running:
        yield running


def sell(server, *entries):
    """Make these all that one zone sells."""
    server.offerings[REGION]["PostPaid"][PLAIN_ZONE] = list(entries)
    server.offerings[REGION]["PrePaid"][PLAIN_ZONE] = []


def test_charge_types_are_merged_and_the_better_stock_stands(server):
    names = server.machines
    sell(server, stock(names["cpu"]), stock(names["inference"], "WithoutStock"))
    server.offerings[REGION]["PrePaid"][PLAIN_ZONE] = [stock(names["training"]), stock(names["inference"])]

    sold = availabilities("alibaba", pull(server), PLAIN_ZONE)
    assert sold == {names[key]: "available" for key in ("cpu", "inference", "training")}


@pytest.mark.parametrize("charge", ["PostPaid", "PrePaid"])
def test_a_charge_type_without_zones_is_an_empty_list_but_a_strangers_reply_is_not(server, charge):
    server.canned[OFFERINGS, REGION, charge] = json_reply({"RequestId": "0"})
    server.canned[OFFERINGS, "cn-beijing", charge] = json_reply({})

    assert observed(pull(server)) == expected(server, without=["cn-beijing"])


def test_each_type_has_its_own_stock_and_sold_out_is_not_retired(server):
    entries = {
        "ecs.g7.a": (stock("ecs.g7.a", "WithStock"), "available"),
        "ecs.g7.b": (stock("ecs.g7.b", "ClosedWithStock"), "available"),
        "ecs.g7.c": (stock("ecs.g7.c", "WithoutStock"), "sold_out"),
        "ecs.g7.d": (stock("ecs.g7.d", "ClosedWithoutStock"), "retired"),
        "ecs.g7.e": ({"Value": "ecs.g7.e", "Status": "SoldOut"}, "sold_out"),
    }
    sell(server, *(entry for entry, _ in entries.values()))

    assert availabilities("alibaba", pull(server), PLAIN_ZONE) == {name: word for name, (_, word) in entries.items()}


def test_an_account_that_cannot_subscribe_does_not_observe_the_region(server):
    server.canned[OFFERINGS, REGION, "PrePaid"] = server.refusal(400, "InvalidPayMethod")
    catalogue = pull(server)

    assert observed(catalogue) == expected(server, without=[REGION])
    assert catalogue.regions[REGION].status == "failed"
    assert "InvalidPayMethod" in catalogue.regions[REGION].detail


@pytest.mark.parametrize(
    ("charge", "status", "code", "words"),
    [
        ("PrePaid", 500, "InternalError", "PrePaid: server error"),
        ("PostPaid", 404, "Unavailable.Regions", "request rejected (Unavailable.Regions"),
        ("PostPaid", 403, "Forbidden.RAM", "credentials refused (Forbidden.RAM"),
    ],
)
def test_any_other_failure_of_either_charge_type_fails_the_region(server, charge, status, code, words):
    server.canned[OFFERINGS, REGION, charge] = server.refusal(status, code)
    catalogue = pull(server)

    assert observed(catalogue) == expected(server, without=[REGION])
    assert words in catalogue.regions[REGION].detail


def test_chips_on_the_last_page_of_descriptions_are_found_and_a_lost_page_is_not_no_gpu(server):
    assert chips("alibaba", pull(server))[server.machines["training"]] == ("NVIDIA A100", 8)
    assert [call.page for call in server.calls("DescribeInstanceTypes")] == [0, 1, 2]
    server.inject("server_error", call="DescribeInstanceTypes", page=1)
    catalogue = pull(server)

    assert "DescribeInstanceTypes, page 2: server error" in catalogue.failure
    assert observed(catalogue) == {}


def test_an_empty_list_of_descriptions_fails_the_pull(server):
    server.types.clear()

    assert "lists no instance type" in pull(server).failure


def test_a_described_type_is_not_thereby_sold(server):
    server.types.append(instance_type("ecs.poc-test.xlarge", chip="NVIDIA A100", count=1))
    server.zones[REGION][0]["AvailableInstanceTypes"] = {"InstanceTypes": ["ecs.poc-test.xlarge"]}

    assert observed(pull(server)) == expected(server)


def test_a_missing_description_or_name_does_not_make_a_cpu_type(server):
    server.types += [
        instance_type("ecs.qq1.large", count=2),
        instance_type("ecs.qq2.large", chip="NVIDIA A10"),
        instance_type("ecs.qq3.large", InstanceCategory="Compute-optimized with NPU"),
        instance_type("ecs.gn9z.large"),
    ]
    right = {
        "ecs.qq1.large": ("unidentified", 2),
        "ecs.qq2.large": ("NVIDIA A10", None),
        "ecs.qq3.large": ("unidentified", None),
        "ecs.gn9z.large": ("unidentified", None),
        "ecs.new.large": (None, None),  # Not described, and of no GPU family.
        "ecs.zz9.large": ("unidentified", None),  # Not described, but another size has a chip.
        "ecs.g7.xlarge": (None, None),  # Its other sizes are described, and have no chip.
    }
    sell(server, *map(stock, right))
    catalogue = pull(server)

    assert chips("alibaba", catalogue, PLAIN_ZONE) == right
    assert "not described: ecs.g7.xlarge, ecs.new.large, ecs.zz9.large" in catalogue.regions[REGION].detail


def test_zones_that_do_not_count(server):
    server.zones[REGION] += [{"ZoneId": "box", "ZoneType": "CloudBoxZone"}, {"ZoneId": "far", "ZoneType": "LocalZone"}]
    server.offerings[REGION]["PrePaid"]["eu-central-1c"] = [stock(server.machines["cpu"])]
    sell(server)
    found = {name: row for name, row in zones("alibaba", pull(server)).items() if row["region"] == REGION}

    assert {name: (row["excluded_because"], row["country"]) for name, row in found.items()} == {
        PLAIN_ZONE: ("not_observed", "DE"),
        "eu-central-1b": (None, "DE"),
        "eu-central-1c": (None, "DE"),
        "box": ("dedicated", "DE"),
        "far": ("edge", "ZZ"),
    }


def test_a_region_that_lists_nothing_has_failed(server):
    server.offerings[REGION] = {"PostPaid": {}, "PrePaid": {}}

    assert pull(server).regions[REGION].status == "failed"


def test_replies_are_stored_byte_for_byte(server):
    document = {"Zones": {"Zone": [{"ZoneId": PLAIN_ZONE, "FieldOfTomorrow": 1.50}]}}
    server.canned["DescribeZones", REGION, ""] = json_reply(document)
    [file] = fetch(server).files.values()

    assert json.dumps(document).encode() in file.content


@needs_shared
def test_the_real_offerings_of_2021():
    with Server(real=True) as server:
        catalogue = pull(server)
    rows, table = instances("alibaba", catalogue), recorded_table("alibaba", "2021-zone-offerings.csv")
    places = zones("alibaba", catalogue)

    assert len(server.calls("DescribeInstanceTypes")) == 2
    assert {(row["zone_id"], row["instance_type"]) for row in rows} == {
        (r["zone_id"], r["instance_type"]) for r in table
    }
    assert (len(catalogue.regions), len(places), len(rows)) == (24, 80, 12114)
    assert Counter(row["country"] for row in places.values() if row["zone_id"].startswith("cn-")) == {"CN": 53, "HK": 3}
    assert {row["accelerator_model"] for row in rows} == {
        None, "NVIDIA A10", "NVIDIA V100", "NVIDIA T4", "NVIDIA Tesla P100", "NVIDIA Tesla P4", "NVIDIA Tesla M40",
        "FPGA (unspecified)", "NETINT T408", "Alibaba Hanguang 800",
    }  # fmt: skip


@needs_shared
def test_every_real_spelling_of_2026_is_identified_or_masked(server):
    server.types += real_types()
    sell(server, *(stock(item["InstanceTypeId"]) for item in real_types()))
    rows = [row for row in instances("alibaba", pull(server)) if row["zone_id"] == PLAIN_ZONE]
    found = {row["accelerator_raw"]: row for row in rows if row["accelerator_model"]}

    assert (len(rows), sum(bool(row["accelerator_model"]) for row in rows), len(found)) == (1880, 249, 61)
    unidentified = {raw for raw, row in found.items() if row["accelerator_model"] == "unidentified"}
    assert {"vGPU8" if raw.startswith("vGPU8") else raw for raw in unidentified} == MASKED | UNKNOWN_SILICON
    assert [found[raw]["accelerator_count"] for raw in ("T4/8", "A10*1/12", "P4*1/4", "AMD S7150/2", "A10*1")] == [
        1 / 8, 1 / 12, 1 / 4, 1 / 2, 1,
    ]  # fmt: skip
    lookalikes = ("NETINT T408", "A100", "L20N 48G", "RTX 6000", "intel SG1")
    assert [found[raw]["accelerator_model"] for raw in lookalikes] == [
        "NETINT T408", "NVIDIA A100", "NVIDIA L20N", "NVIDIA Quadro RTX 6000", "Alibaba Cloud GI6S",
    ]  # fmt: skip


@needs_shared
def test_the_real_replies_of_2018_and_2020(server):
    for key, name in {
        ("DescribeRegions", "", ""): "2020-DescribeRegions.json",
        ("DescribeInstanceTypes", "", ""): "2018-DescribeInstanceTypes.json",
        ("DescribeZones", REGION, ""): "2018-DescribeZones.eu-central-1.json",
        (OFFERINGS, REGION, "PostPaid"): "2018-DescribeAvailableResource.eu-central-1.json",
        (OFFERINGS, REGION, "PrePaid"): "2018-DescribeAvailableResource.eu-central-1.json",
    }.items():
        server.canned[key] = json_reply(recording("alibaba", name))
    listed = {item["RegionId"] for item in recording("alibaba", "2020-DescribeRegions.json")["Regions"]["Region"]}
    for region in listed - {REGION}:
        server.inject("missing_key", region=region)
    catalogue = pull(server, ATTEMPTS=1)
    rows = instances("alibaba", catalogue)

    assert catalogue.regions.keys() == listed
    assert observed(catalogue).keys() == {REGION}
    # The zone list names seven gn5 types for this zone. Only these were on sale.
    assert Counter(row["zone_id"] for row in rows if ".gn5-" in row["instance_type"])[PLAIN_ZONE] == 3
    assert {row["accelerator_model"] for row in rows} == {None, "NVIDIA Tesla P100"}
    assert all(row["vcpus"] and row["memory_gib"] for row in rows)


@needs_shared
def test_every_real_spelling_of_2018(server):
    server.types = recording("alibaba", "2018-DescribeInstanceTypes.json")["InstanceTypes"]["InstanceType"]
    sell(server, *(stock(item["InstanceTypeId"]) for item in server.types))
    rows = [row for row in instances("alibaba", pull(server)) if row["zone_id"] == PLAIN_ZONE]

    assert {row["accelerator_raw"] for row in rows if row["accelerator_model"] == "unidentified"} == {"Nvidia GPU"}


@needs_shared
def test_every_real_zone_of_2026_has_a_country(server):
    server.zones, cpu = {}, [stock(server.machines["cpu"])]
    for row in recorded_table("alibaba", "2026-zones.csv"):
        server.zones.setdefault(row["region_id"], []).append({"ZoneId": row["zone_id"]})
    for region, listed in server.zones.items():
        server.offerings[region] = {"PostPaid": {zone["ZoneId"]: cpu for zone in listed}, "PrePaid": {}}
    places = zones("alibaba", pull(server))

    assert [(row["counted"], row["country"] != "ZZ") for row in places.values()] == [(True, True)] * 95
    assert places["eu-west-1a"]["country"] == "GB"  # Ireland, for AWS.
