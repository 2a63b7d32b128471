from fractions import Fraction

import pytest

from compute_assets.errors import InputError
from compute_assets.planning.arguments import parse_allowance, parse_size


@pytest.mark.parametrize(
    "size", ["70B", "70b", " 70 B ", "70e9", "7E10", "70bn", "70 billion", "0.07T", "70,000M", 70e9, 70_000_000_000]
)
def test_ways_to_write_seventy_billion(size):
    assert parse_size(size) == 70 * 10**9


@pytest.mark.parametrize(("size", "params"), [("1.8T", 18 * 10**11), ("350M", 350 * 10**6), (".5b", 5 * 10**8)])
def test_sizes_are_read_exactly(size, params):
    assert parse_size(size) == params


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        *((size, "at least one parameter") for size in ("0", "0B", "-7B", 0, -1e9, "1e-999")),
        *((size, "not a model size") for size in ("big", "", "B", "nan", "inf", "8x7B", "1,8T", "70GB", "1e99999")),
        *((size, "not a model size") for size in (float("nan"), None, True)),
        ("70", "as in 70B"),
        ("1e999", "too large"),
    ],
)
def test_a_bad_size_is_refused_with_its_cause(size, cause):
    with pytest.raises(InputError, match=cause):
        parse_size(size)


def test_an_allowance_is_a_percentage():
    assert [parse_allowance(text) for text in (40, "40%", "12.5", 0)] == [Fraction(2, 5)] * 2 + [Fraction(1, 8), 0]


@pytest.mark.parametrize("allowance", [-1, "lots", "nan", "1e99"])
def test_a_bad_allowance_is_refused(allowance):
    with pytest.raises(InputError, match="Give a percentage"):
        parse_allowance(allowance)


@pytest.mark.parametrize("allowance", ["0.4", 0.4, ".40"])
def test_a_bare_fraction_is_not_taken_for_a_percentage(allowance):
    with pytest.raises(InputError, match=r"Write 40 .* or 0\.4%"):
        parse_allowance(allowance)
    assert [parse_allowance(text) for text in ("0.4%", 1)] == [Fraction(1, 250), Fraction(1, 100)]
