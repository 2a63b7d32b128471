"""Numbers and choices as people write them, read exactly."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from fractions import Fraction

from compute_assets.errors import InputError
from compute_assets.text import did_you_mean

# Commas must mark thousands, so that a decimal comma (1,8T) is refused and not read as 18T.
_NUMBER = re.compile(
    r"(?P<digits>[+-]?(?:(?:\d{1,3}(?:[,_]\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?)\s*(?P<unit>[a-z%]*)"
)
_SIZE_UNITS = {
    **dict.fromkeys(("k", "thousand"), 10**3),
    **dict.fromkeys(("m", "million"), 10**6),
    **dict.fromkeys(("b", "bn", "billion"), 10**9),
    **dict.fromkeys(("t", "tn", "trillion"), 10**12),
    "": 1,
}
# A bare number below this is far more likely a size in billions with its unit forgotten.
_SMALLEST_BARE_SIZE = 10_000
_LARGEST_SIZE = 10**18
_MOST_PERCENT = 100_000
_MOST_TOKENS = 10**9
_TOKEN_UNITS = {"": 1, "k": 2**10, "m": 2**20}


def parse_size(value: str | float, noun: str = "parameter", what: str = "model size") -> Fraction:
    """A number of parameters, or of tokens to train on."""
    how = f"Write the number of {noun}s as 70B, 350M, 1.8T or 70e9."
    number, unit = _read(value, _SIZE_UNITS, f"{value!r} is not a {what}. {how}")
    size = number * _SIZE_UNITS[unit]
    if size < 1:
        raise InputError(f"A {what} is at least one {noun}, so it cannot be {value}. {how}")
    if not unit and size < _SMALLEST_BARE_SIZE:
        raise InputError(f"{value} would be only {value} {noun}s. Add the unit, as in {value}B or {value}M.")
    if size > _LARGEST_SIZE:
        raise InputError(f"{value} is too large for a {what}. {how}")
    return size


def parse_positive(value: str | float, flag: str, unit: str, most: int) -> float:
    """A figure of 1 or more. One below that was probably meant in a larger unit, as 0.05 for 50 ms."""
    problem = f"{flag} cannot be {value!r}. Give a number from 1 to {most:,}, in {unit}, such as 40."
    number, _ = _read(value, ("", unit), problem)
    if not 1 <= number <= most:
        raise InputError(problem)
    return float(number)


def parse_allowance(value: str | float) -> Fraction:
    """A percentage, as a fraction of one."""
    problem = f"The allowance cannot be {value!r}. Give a percentage from 0 to {_MOST_PERCENT:,}, such as 40."
    percent, unit = _read(value, ("", "%"), problem)
    if not 0 <= percent <= _MOST_PERCENT:
        raise InputError(problem)
    if not unit and 0 < percent < 1:
        raise InputError(
            f"The allowance is a percentage, so {value} is unclear. "
            f"Write {float(percent * 100):g} for {float(percent * 100):g}%, or {float(percent):g}% if that is meant."
        )
    return percent / 100


def parse_intensity(value: str | float) -> Fraction:
    problem = f"The intensity cannot be {value!r}. Give FLOP per byte, from 1e-9 to 1e9, such as 128."
    intensity, _ = _read(value, ("",), problem)
    if not Fraction(1, _MOST_TOKENS) <= intensity <= _MOST_TOKENS:
        raise InputError(problem)
    return intensity


def parse_count(value: str | float, what: str) -> int:
    problem = f"The {what} cannot be {value!r}. Give a whole number from 1 to {_MOST_TOKENS:,}."
    count, _ = _read(value, ("",), problem)
    if count.denominator != 1 or not 1 <= count <= _MOST_TOKENS:
        raise InputError(problem)
    return int(count)


def parse_tokens(value: str | float, what: str) -> int:
    """As in the names of models, `k` is 1,024 and `M` is 1,048,576."""
    problem = f"The {what} cannot be {value!r}. Give a whole number of tokens, such as 32768 or 32k."
    number, unit = _read(value, _TOKEN_UNITS, problem)
    tokens = number * _TOKEN_UNITS[unit]
    if tokens.denominator != 1 or not 1 <= tokens <= _MOST_TOKENS:
        raise InputError(problem)
    return int(tokens)


def parse_price(value: str | float, what: str = "highest price") -> float:
    problem = f"The {what} cannot be {value!r}. Give US dollars an hour, such as 12.50."
    price, _ = _read(str(value).strip().removeprefix("$"), ("", "usd"), problem)
    if not 0 < price <= _MOST_TOKENS:
        raise InputError(problem)
    return float(price)


def parse_shape(value: str | Iterable[int]) -> tuple[int, int, int]:
    """The sides of a matrix product."""
    sides = re.split("[x*\u00d7]", value.lower()) if isinstance(value, str) else listed(value)
    if len(sides) != 3:
        raise InputError(f"{value!r} is not a shape. Write MxKxN, as in 64x4096x4096, for an MxK times a KxN matrix.")
    m, k, n = (parse_count(side, "side of a matrix") for side in sides)
    return m, k, n


def choose(value: str, choices: Collection[str], what: str) -> str:
    """One of the choices, whatever its case and hyphens."""
    choice, known = str(value).strip().lower().replace("-", ""), {name.replace("-", ""): name for name in choices}
    if choice not in known:
        hint = did_you_mean(choice, choices)
        raise InputError(f"{value!r} is not a {what}.{hint} Choose one of {', '.join(choices)}.")
    return known[choice]


def listed(value: object) -> list[str]:
    """The values of an option that can be repeated."""
    if value is None:
        return []
    return [str(item) for item in value] if isinstance(value, Iterable) and not isinstance(value, str) else [str(value)]


def exact(figure: float) -> Fraction:
    """The decimal number that was written, not its nearest binary float."""
    return Fraction(str(figure))


def _read(value: str | float, units: Collection[str], problem: str) -> tuple[Fraction, str]:
    match = _NUMBER.fullmatch(str(value).strip().lower())
    if not match or match["unit"] not in units:
        raise InputError(problem)
    return Fraction(Decimal(match["digits"].replace(",", ""))), match["unit"]
