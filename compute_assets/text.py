"""Keeping text from providers and seeds inert, and small helpers for messages."""

import difflib
import re
import shutil
from collections.abc import Iterable
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def printable(text: str) -> str:
    """Show control characters as escapes, so that a terminal does not obey them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_START) else text


def some(items: Iterable[object], most: int = 8) -> str:
    """A list for a message, cut short if it is long."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def sentence(text: str) -> str:
    """With a full stop, so that another sentence can follow."""
    return text if text.endswith((".", "?", '"')) else f"{text}."


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def date_span(first: date, last: date) -> str:
    return str(first) if first == last else f"{first} to {last}"


def percent(share: float, digits: int = 0, unit: str = "%") -> str:
    """Halves are rounded away from zero. The float's own error goes first, or 57/200 would be 28%."""
    return f"{Decimal(f'{share * 100:.9f}').quantize(Decimal(10) ** -digits, ROUND_HALF_UP)}{unit}"


def did_you_mean(text: str, choices: Iterable[str], opening: str = "Did you mean") -> str:
    """A sentence with the nearest choices, led by a space; empty if none is near."""
    folded = {choice.casefold(): choice for choice in choices}
    near = [folded[match] for match in difflib.get_close_matches(text.casefold(), folded, n=3)]
    return f" {opening} {' or '.join(near)}?" if near else ""


def line_width() -> int:
    """120 columns, or the terminal's if it has more."""
    return max(120, shutil.get_terminal_size().columns)


def cell_text(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.3f}".rstrip("0").rstrip(".")
    return " ".join(printable(", ".join(map(str, value)) if isinstance(value, list) else str(value)).split())
