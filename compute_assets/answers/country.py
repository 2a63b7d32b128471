"""`country`: the profile of a country or a group. It is made of the parts in `country_parts.py`."""

from collections.abc import Iterator
from typing import Annotated, Literal, Unpack

from compute_assets.answers import profile_text
from compute_assets.answers.answer import Answer, Block, answer_from
from compute_assets.answers.country_parts import PARTS, Subject
from compute_assets.answers.credits import Credits
from compute_assets.answers.estimate_text import ESTIMATES
from compute_assets.answers.options import Known, OnDay, Option, Providers, Stored
from compute_assets.answers.price_rows import doubt_notes
from compute_assets.answers.question import question
from compute_assets.marts.selection import Selection, select
from compute_assets.planning.arguments import choose
from compute_assets.reference.countries import is_group
from compute_assets.settings import Settings
from compute_assets.vocabulary import NOT_OBSERVED

Show = Literal[
    "profile",
    "price",
    "premium",
    "context",
    "clusters",
    "energy",
    "evidence",
    "members",
    "zones",
    "chips",
    "regional",
    "trend",
]


class _Scope(Providers, OnDay, Known, Stored, total=False):
    pass


@question
def country(
    name: Annotated[str, Option("A country's code or name, or a group such as EU.", "NAME", argument=True)],
    *,
    show: Annotated[Show | None, Option("Only this part. Default: all as a table, the profile as CSV or JSON.")] = None,
    extended: Annotated[bool, Option("Work out the profile by the extended tiers.")] = False,
    **scope: Unpack[_Scope],
) -> Iterator[Answer]:
    """The profile of a country or a group, as one row with the columns of `country_profiles`.

    `show` gives another part in its place, such as its "zones", "chips" or "trend". With `extended`, the profile goes
    by the extended tiers, which are model-labelled.
    """
    part = None if show is None else choose(show, PARTS, "part of a profile")
    code, group = (None, name) if is_group(name, Settings.load()) else (name, None)
    with select(country=code, group=group, **scope) as selection:
        selection.require_zones()
        yield answer(selection, part, extended=extended)


def answer(selection: Selection, show: str | None = None, *, extended: bool = False) -> Answer:
    """For a selection of one country or one group."""
    subject = Subject(selection, extended, whole=show is None)
    profile, summary = subject.profile, profile_text.summary(subject.profile)
    names = [show] if show else [name for name, part in PARTS.items() if part.by_default(selection)]

    def layout() -> Iterator[Block]:
        for number, name in enumerate(name for name in names if show or subject.has(name)):
            if number:
                yield ""
            yield from PARTS[name].layout(subject, subject.rows(name))

    # An empty profile speaks for itself, but another part would read as if there were nothing.
    is_gap = profile["status"] == NOT_OBSERVED or (show not in (None, "profile") and not profile["total_zones"])
    doubts = doubt_notes(selection.read("doubted_prices")) if {"price", "premium"} & {*names} else []
    return answer_from(
        selection,
        subject.rows(show or "profile").drop(PARTS[show or "profile"].only_for_reading),
        layout=layout,
        gaps=[summary] if is_gap else [],
        caveats=[ESTIMATES] if show in ("context", "clusters", "energy") else [],
        details=[*([] if is_gap else [summary]), profile_text.DEFINITIONS, *doubts],
        credits=lambda: sum(map(subject.credits, names), Credits()),
        beyond_the_day=any(name == "trend" or PARTS[name].needs for name in names),
    )
