"""One tiny SYNTHETIC day per counting rule."""

from datetime import date

import pytest

from compute_assets.catalogue import Offering, Region, Zone
from compute_assets_tests.support.synthetic import catalogue
from compute_assets_tests.transforms.days import Day


def ireland(**zones):
    return Day(aws=catalogue({"eu-west-1": zones}))


def test_a_zone_takes_its_best_tier_and_unlisted_chips_never_get_one():
    day = ireland(
        best=["T4", "H100", "A100"], cpu=[], old=["M60"], new=["GB200"], mixed=["GB200", "T4"], masked=["Zeta Z9"]
    )
    columns = "tier", "extended_tier", "has_unclassified", "can_train", "can_finetune", "can_infer"
    assert day.by("zone_tiers", "zone_id", *columns) == {
        "best": ("tier_1", "tier_1", False, True, True, True),
        "cpu": ("no_gpu", "no_gpu", False, False, False, False),
        "old": ("tier_4", "tier_4", False, False, False, False),
        "new": ("unclassified", "tier_1", True, None, None, None),
        "mixed": ("tier_3", "tier_1", True, None, None, True),
        "masked": ("unclassified", "unclassified", True, None, None, None),
    }
    best = day.by("zone_tiers", "zone_id", "best_accelerator")
    assert (best["best"], best["mixed"], best["cpu"]) == ("NVIDIA H100", "NVIDIA T4", None)
    assert ("unidentified", "Zeta Z9") in day["zone_instances"].select("accelerator_model", "accelerator_raw").rows()


@pytest.mark.parametrize(
    ("states", "tier", "availability"),
    [
        (["sold_out"], "tier_1", "sold_out"),
        (["restricted"], "tier_1", "restricted"),
        (["sold_out", "available", "retired"], "tier_1", "available"),
        (["retired"], "no_gpu", "retired"),
    ],
)
def test_all_but_retired_is_offered_and_repeats_keep_the_best(states, tier, availability):
    made = catalogue({"eu-west-1": {"a": []}})
    for state in states:
        made.add_offering(Offering("big", accelerator_raw="H100", accelerator_count=8), ["a"], state)
    day = Day(aws=made)
    assert day.by("zone_tiers", "zone_id", "tier") == {"a": tier}
    assert day["zone_instances"].filter(instance_type="big")["availability"].to_list() == [availability]


def test_what_was_not_read_in_full_is_never_no_gpu():
    day = Day(
        aws=catalogue(
            {
                "eu-west-1": {"seen": ["H100"], "lists-nothing": None},
                Region("me-south-1", "failed", "Timed out."): {"first-page-only": []},
                "eu-west-2": {},
            }
        )
    )
    assert day.by("zone_tiers", "zone_id", "tier") == {"seen": "tier_1"}
    assert day.by("zones", "zone_id", "excluded_because") == {
        "seen": None,
        "lists-nothing": "not_observed",
        "first-page-only": "not_observed",
    }
    assert set(day["zone_instances"]["zone_id"]) == {"seen"}
    status = day.by("coverage", "region", "status")
    assert [status[r] for r in (None, "eu-west-1", "me-south-1", "eu-west-2")] == ["partial"] * 2 + ["failed"] * 2
    assert day.by("country_shares", "country", "providers_missing") == {"IE": "aws,azure,huawei"}


def test_edge_government_and_closed_zones_keep_their_country_and_are_not_counted():
    lima = Zone("lim", "us-east-1", "local_zone", location="us-east-1-lim-1")
    unknown = Zone("new", "us-east-1", "local_zone", location="us-east-1-zzz-1")
    day = Day(
        aws=catalogue({"us-east-1": {"az": [], lima: ["H100"], unknown: None}, "us-gov-west-1": {"gov": ["H100"]}}),
        alibaba=catalogue({"ap-south-1": {"mumbai": ["T4"]}, "cn-beijing": {"beijing": []}}),
    )
    assert day.by("zones", "zone_id", "country", "excluded_because") == {
        "az": ("US", None),
        "lim": ("PE", "edge"),
        "new": ("ZZ", "edge"),
        "gov": ("US", "government"),
        "mumbai": ("IN", "closed"),
        "beijing": ("CN", None),
    }
    assert day.by("zone_tiers", "zone_id", "tier") == {"az": "no_gpu", "beijing": "no_gpu"}
    assert day["coverage"].filter(region="us-east-1")["status"].to_list() == ["observed"]


def test_a_region_outside_the_seeds_takes_the_sources_country_or_none():
    regions = {
        Region("eu-new-1", country="NO"): {"a": []},
        "us-new-1": {"b": []},
        Region("eu-west-1", country="FR"): {"c": []},
    }
    assert Day(aws=catalogue(regions)).by("zones", "zone_id", "country") == {"a": "NO", "b": "ZZ", "c": "IE"}


@pytest.mark.parametrize(
    ("unlisted", "day", "mexico", "china"),
    [
        (None, date(2026, 6, 1), None, "not_enabled"),
        ("not_covered", date(2026, 6, 1), "not_covered", "not_covered"),
        ("not_covered", date(2023, 6, 1), None, "not_covered"),
    ],
)
def test_a_region_that_the_source_lacks(unlisted, day, mexico, china):
    status = Day(day, aws=catalogue({"eu-west-1": {"a": []}}, unlisted=unlisted)).by("coverage", "region", "status")
    assert (status.get("mx-central-1"), status["cn-north-1"], status.get("us-gov-west-1")) == (mexico, china, None)


def test_shares_sum_zones_over_providers_and_counts_are_of_zones_not_chips():
    day = Day(
        aws=catalogue({"eu-central-1": {"a": ["A100 40GB", "A100 80GB"], "b": ["A100"], "c": []}}),
        gcp=catalogue({"europe-west3": {"a": ["GB200"]}}),
    )
    assert day.by("country_shares", "tier", "zone_count", "share", "extended_share") == {
        "tier_1": (2, 0.5, 0.75),
        **dict.fromkeys(("tier_2", "tier_3", "tier_4"), (0, 0, 0)),
        "unclassified": (1, 0.25, 0),
        "no_gpu": (1, 0.25, 0.25),
    }
    assert day.by("gpu_counts", "accelerator_model", "zone_count") == {"NVIDIA A100": 2, "NVIDIA GB200": 1}


def test_nonsense_figures_become_unknown_and_the_chip_stays():
    day = ireland(a=[Offering("odd", -1, float("nan"), "H100", 0)])
    row = day["zone_instances"].filter(instance_type="odd")
    assert row.select("vcpus", "memory_gib", "accelerator_model", "accelerator_count").rows() == [
        (None, None, "NVIDIA H100", None)
    ]


def test_two_unidentified_chips_under_one_key_both_keep_their_names():
    day = ireland(a=[Offering("", accelerator_raw=name) for name in ("Foo Z1", "Bar Q9")])
    assert day["zone_instances"]["accelerator_raw"].drop_nulls().to_list() == ["Bar Q9 | Foo Z1"]
