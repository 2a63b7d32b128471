"""The options that questions share, declared once for the command line and for Python."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypedDict

from compute_assets.vocabulary import DEFAULT_MAX_AGE


@dataclass(frozen=True)
class Option:
    """Put it in a parameter's `Annotated`, and the command has that parameter too. Without it, only Python does.

    The type says how it is read: a bool is a flag, a Literal a choice, an Iterable can be repeated, a date and a plain
    int are parsed, and anything else is passed on as text.
    """

    help: str
    metavar: str | None = None
    flag: str | None = None
    """Default: the parameter's name, as in `--max-age`."""
    argument: bool = False
    """Whether it is given by its position."""


STORE_HELP = "A folder, s3://bucket/prefix or a site's address. Default: COMPUTE_ASSETS_STORE."

Names = str | Iterable[str] | None
Day = datetime.date | str | None

Chips = Annotated[Names, Option("Only this chip or class: h100, blackwell, amd, tier_1. Repeatable.", "NAME")]
First = Annotated[Day, Option("The first day. Default: the earliest.", flag="--from")]
Last = Annotated[Day, Option("The last day. Default: the latest.", flag="--to")]
Force = Annotated[bool, Option("Replace a file that compute-assets did not write, or that changed since.")]
Rates = Annotated[
    Mapping[str, float] | Names, Option("Convert a currency to US dollars at this rate. Repeatable.", "EUR=1.10")
]


# Each of these defaults to None, or to False if it is a plain bool. They are the arguments of `select`.
class Places(TypedDict, total=False):
    country: Annotated[Names, Option("A country's code or name. Repeatable.", "COUNTRY")]
    group: Annotated[Names, Option("A group of countries, such as EU or Africa. Repeatable.", "GROUP")]


class Providers(TypedDict, total=False):
    provider: Annotated[Names, Option("Only this provider. Repeatable.", "NAME")]
    method_only: Annotated[bool, Option("Only the method's seven providers.")]


class OnDay(TypedDict, total=False):
    date: Annotated[Day, Option("The day to answer for. Default: that of the latest snapshot.")]


class Stored(TypedDict, total=False):
    snapshot: Annotated[str | None, Option("Answer as when this id was printed.", "ID")]
    store: Annotated[str | Path | None, Option(STORE_HELP, "PLACE")]


class Known(TypedDict, total=False):
    last_known: Annotated[
        bool | None,
        Option(
            "Take each region from its newest observation (the default), or only what the day itself observed.",
            flag="--last-known/--observed-only",
        ),
    ]
    observed_only: bool
    max_age: Annotated[
        int | None, Option(f"How long a region out of sight stays last known. Default: {DEFAULT_MAX_AGE}.", "DAYS")
    ]


class Scope(Places, Providers, OnDay, Known, Stored, total=False):
    """All of them. A question that takes fewer puts its own together from the parts."""
