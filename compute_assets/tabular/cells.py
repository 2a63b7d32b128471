"""One cell of a table: its text, number, date or truth, however it was typed. What is unclear raises InputError."""

import calendar
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from compute_assets.errors import InputError
from compute_assets.text import printable


@dataclass(frozen=True)
class Unreadable:
    """A cell with no value to trust. It is an error only in a column that is read."""

    cause: str


class Money(NamedTuple):
    amount: float
    sign: str | None
    """The currency's sign or code, if the cell has one."""


Cell = str | float | date | time | timedelta | Unreadable

DASHES = frozenset({"-", "--", "---", "\u2013", "\u2014"})
NO_VALUE = DASHES | {"n/a", "n.a.", "na", "nan", "null", "none"}

_INVISIBLE = re.compile("[\xad\u200b-\u200f\u2060\ufeff]")
_PLAIN = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | dict.fromkeys(
    map(ord, "\u2010\u2011\u2012\u2013\u2212"), "-"
)
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?", re.IGNORECASE)
_SHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!)|#{3,}")
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(rf"[+-]?(\d+|[1-9]\d{{0,2}}([ '\u2019{other}]\d{{3}})+|(?=[{mark}]\d))([{mark}]\d*)?(e[+-]?\d+)?")
    for mark, other in _OTHER_MARK.items()
}
_GB = re.compile(r"(?<=\d)\s*gi?b?\s*$", re.IGNORECASE)
_MONEY = re.compile(
    r"(?P<before>[a-z]{0,3}[$\u20ac\xa3\xa5]|[a-z]{3})? ?(?P<amount>[-+]?[\d.,][\d.,'\u2019 ]*?) ?"
    r"(?P<after>[$\u20ac\xa3\xa5]|[a-z]{3})?( ?(/|per) ?(h|hr|hour))?",
    re.IGNORECASE,
)
_PART_OF_YEAR = re.compile(r"(?:([qh])([1-4])\W*)?(\d{4})(?:\W*([qh])([1-4]))?", re.IGNORECASE)
_FRACTION = re.compile(r"(\d{1,3}) ?/ ?([1-9]\d{0,2})")
_YEAR_LAST = re.compile(r"\b(\d\d?)\D+\d\d?\D+\d{4}")
# dateutil fills in what a date lacks from a default, so a date is whole only if two defaults give the same.
_DEFAULT_DAYS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-20"))


def tidy(text: str) -> str:
    """Text without invisible characters, and with each run of any kind of space as one space."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def as_text(cell: Cell) -> str:
    if isinstance(cell, Unreadable):
        raise InputError(cell.cause)
    if isinstance(cell, date | time | timedelta):
        raise InputError(f"The cell holds a date or time, {cell}. Format the column as text and type the value again.")
    if not isinstance(cell, str):
        return f"{cell:.15g}"
    text = tidy(cell)
    if text.startswith('="') and text.endswith('"') and text.count('"') == 2:
        return text[2:-1]  # How exports keep a spreadsheet from converting text.
    if text.startswith("=") or _SHEET_ERROR.fullmatch(text):
        raise InputError(f"{text!r} is a spreadsheet's formula or error, not a value. Put the value in its place.")
    if "\ufffd" in text or not text.isprintable():
        raise InputError(f"'{printable(text)}' holds a damaged or control character. Type it again.")
    return text


def as_name(cell: Cell) -> str:
    """Text that identifies something: one line, with restyled hyphens and full-width letters made plain."""
    if isinstance(cell, str) and len(cell.strip().splitlines()) > 1:
        raise InputError("The cell holds several lines. Give each value a row of its own, and check the quote marks.")
    text = as_text(cell).translate(_PLAIN)
    if _TOTAL.fullmatch(text):
        raise InputError(f"{text!r} looks like a row of totals. Remove the row.")
    return text


def as_truth(cell: Cell) -> bool:
    text = as_text(cell)
    if text.lower() not in _TRUTH:
        raise InputError(f"{text!r} is neither true nor false. Write true or false.")
    return _TRUTH[text.lower()]


def convention(cells: Iterable[Cell], readings: Callable[[str], Mapping[str, object]]) -> str | None:
    """The decimal mark or the order of dates that a file shows, if the cells with only one reading agree on it."""
    shown = {way for cell in cells if isinstance(cell, str) and len(found := readings(cell)) == 1 for way in found}
    return shown.pop() if len(shown) == 1 else None


def as_number(cell: Cell, mark: str | None, delimiter: str | None) -> float:
    text = as_text(cell)
    if fraction := _FRACTION.fullmatch(text):
        return int(fraction[1]) / int(fraction[2])
    readings = number_readings(text) if isinstance(cell, str) else {".": float(text)}
    if not readings or not all(map(math.isfinite, readings.values())):
        raise InputError(f"{text!r} is not a number. Write digits alone, with no unit, such as 8 or 0.5.")
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if mark is None and delimiter == "," and "." in text:
        mark = "."  # Where the comma is the decimal mark, it does not separate cells.
    if mark is None:
        small, large = sorted(readings.values())
        raise InputError(
            f"{text!r} could be {large:g} or a little over {int(small)}, and no other number in the file settles it. "
            f"Write {large:g} or {text}0."
        )
    return readings[mark]


def without_gb(cell: Cell) -> Cell:
    return _GB.sub("", cell) if isinstance(cell, str) else cell


def split_money(cell: Cell) -> tuple[Cell, str | None]:
    """The amount and the currency's sign of a cell such as `$1.25`, `1,25 EUR` or `US$2/hr`."""
    found = _MONEY.fullmatch(tidy(cell)) if isinstance(cell, str) else None
    if not found or (found["before"] and found["after"] and found["before"] != "$"):
        return cell, None
    return found["amount"], found["after"] or found["before"]


def as_money(cell: Cell, mark: str | None, delimiter: str | None) -> Money:
    amount, sign = split_money(cell)
    return Money(as_number(amount, mark, delimiter), sign)


def number_readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that gives one."""
    text = tidy(text).translate(_PLAIN).lower()
    return {
        mark: float(re.sub(f"[ '\u2019{_OTHER_MARK[mark]}]", "", text).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }


def as_date(cell: Cell, order: str | None) -> date:
    if isinstance(cell, date):
        return date(cell.year, cell.month, cell.day)
    text = as_text(cell)
    readings = date_readings(text)
    if not readings:
        raise InputError(f"{text!r} is not a date. Write it as YYYY-MM-DD, such as 2025-01-31.")
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if order is None:
        raise InputError(f"{text!r} could be {readings['day']} or {readings['month']}. Write it as YYYY-MM-DD.")
    return readings[order]


def as_period(cell: Cell) -> tuple[date, date]:
    """The first and the last day that a cell can mean, if it is a date, a month, a quarter, a half or a year."""
    if isinstance(cell, date):
        return as_date(cell, None), as_date(cell, None)
    text = as_text(cell)
    if readings := date_readings(text).values():
        return min(readings), max(readings)
    with suppress(ValueError):
        if part := _PART_OF_YEAR.fullmatch(text):
            length = {"q": 3, "h": 6, "": 12}[(part[1] or part[4] or "").lower()]
            last = length * int(part[2] or part[5] or 1)
            return _months(int(part[3]), last - length + 1, last)
    for form in ("%Y-%m", "%m/%Y", "%b %Y", "%B %Y"):
        with suppress(ValueError):
            month = datetime.strptime(text, form).replace(tzinfo=UTC)
            return _months(month.year, month.month, month.month)
    raise InputError(f"{text!r} is not a date. Write it as 2025-01-31, 2025-01, Q1 2025 or 2025.")


def _months(year: int, first: int, last: int) -> tuple[date, date]:
    return date(year, first, 1), date(year, last, calendar.monthrange(year, last)[1])


def date_readings(text: str) -> dict[str, date]:
    """The date with the `day` first and with the `month` first. It must have its year in full, and no time of day."""
    from dateutil.parser import parse

    text = re.sub(r"(?<!:\d\d)\.", " ", tidy(text))  # Or the 3.2025 of `Feb 3.2025` is read as one number.
    readings = {}
    year_last = _YEAR_LAST.search(text)
    for order in ("day", "month"):
        with suppress(ValueError, ArithmeticError):
            day_first = bool(year_last) and order == "day"
            (found,) = {parse(text, default=day, dayfirst=day_first, ignoretz=True) for day in _DEFAULT_DAYS}
            in_order = not year_last or getattr(found, order) == int(year_last[1])
            if in_order and found.time() == time() and f"{found.year:04}" in re.findall(r"\d+", text):
                readings[order] = found.date()
    return readings
