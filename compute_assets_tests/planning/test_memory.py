from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compute_assets.planning.memory import Job, chip_share, span


def job(params, task="serve", precision="bf16", allowance=0):
    return Job.parse(params, task, precision, allowance)


@pytest.mark.parametrize(
    ("task", "precision", "allowance", "need_gb"),
    [
        ("serve", "bf16", 0, 140),
        ("serve", "FP16", 0, 140),
        ("serve", "fp8", 40, 98),
        ("serve", "int8", 0, 70),
        ("serve", "int4", 0, 35),
        ("finetune", "bf16", 0, 1120),
        ("fine-tune", "int4", 0, 1120),
    ],
)
def test_the_need_of_a_70b_model(task, precision, allowance, need_gb):
    assert job("70B", task, precision, allowance).need_gb == need_gb


@given(chips=st.integers(1, 5000), memory=st.sampled_from(["8", "16", "24", "79.6", "80", "94", "141", "279"]))
def test_an_exact_multiple_does_not_round_up_but_one_more_parameter_does(chips, memory):
    # At two bytes each and a 25% allowance, a parameter takes 2.5 bytes.
    params = int(Decimal(memory) * chips * 9 * 10**8 / Decimal("2.5"))
    assert job(params, allowance=25).chips_needed(float(memory)) == chips
    assert job(params + 1, allowance=25).chips_needed(float(memory)) == chips + 1


@pytest.mark.parametrize("sixth", [1 / 6, 0.1667, 0.166666])
def test_a_slice_has_only_its_share_and_is_never_pooled(sixth):
    assert job("1.8B").instances_needed(24, chip_share(sixth)) == 1
    assert job("1.8001B").instances_needed(24, chip_share(sixth)) is None
    assert job("7B").instances_needed(24, chip_share(sixth)) is None


@pytest.mark.parametrize(
    ("chips", "each", "host", "fabric", "domain", "expected"),
    [
        (1, None, None, None, None, "one_instance"),
        (8, 8, 8, True, 8, "one_instance"),
        (9, 8, 8, True, 8, "network"),
        (72, 4, 4, True, 72, "fast_domain"),
        (73, 4, 4, True, 72, "network"),
        pytest.param(12, 8, 16, True, 16, "network", id="NVLink does not leave the machine"),
        pytest.param(13, 1, 16, True, 64, "network", id="single chips are not joined"),
        pytest.param(4, 2, 8, False, 8, "network", id="PCIe is no fabric"),
        (4, None, None, True, 8, "fast_domain"),
        (4, None, None, False, None, None),
        (9, 8, 8, True, None, None),
    ],
)
def test_what_joins_the_chips(chips, each, host, fabric, domain, expected):
    assert span(chips, each, host_chips=host, has_fabric=fabric, domain_chips=domain) == expected
