"""The list of questions. Each is a command and a Python function, both made from `answers/<name>.py`."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # For editors and type checkers. A question is imported only when it is asked.
    from compute_assets.answers.capacity import capacity as capacity
    from compute_assets.answers.chips import chips as chips
    from compute_assets.answers.compare import compare as compare
    from compute_assets.answers.country import country as country
    from compute_assets.answers.fit import fit as fit
    from compute_assets.answers.gpus import gpus as gpus
    from compute_assets.answers.prices import prices as prices
    from compute_assets.answers.rank import rank as rank
    from compute_assets.answers.roofline import roofline as roofline
    from compute_assets.answers.shares import shares as shares
    from compute_assets.answers.trend import trend as trend
    from compute_assets.answers.zones import zones as zones

ABOUT_A_DAY, CHANGES, PLANNING = "Ask about a day", "See what changed", "Plan a workload"

QUESTIONS = {
    "shares": (ABOUT_A_DAY, "Show the share of each country's zones in each tier."),
    "gpus": (ABOUT_A_DAY, "Show how many zones offer each accelerator, or when it first came."),
    "zones": (ABOUT_A_DAY, "List the zones themselves, with their tiers and chips."),
    "rank": (ABOUT_A_DAY, "Put countries, or a group's members, in order."),
    "country": (ABOUT_A_DAY, "Show the profile of a country or a group, or several side by side."),
    "prices": (ABOUT_A_DAY, "Show what an hour of a chip costs, cheapest first."),
    "capacity": (ABOUT_A_DAY, "Show Epoch AI's estimates of each country's data centers and clusters."),
    "trend": (CHANGES, "Show how zones and countries have moved, and why."),
    "compare": (CHANGES, "Show what changed between two days, and why."),
    "chips": (PLANNING, "List chips, their specifications, and how many zones and countries offer each."),
    "roofline": (PLANNING, "Show the most that chips can reach on a job, and whether memory or compute binds."),
    "fit": (PLANNING, "Show what to rent for a model, where, what it costs and how fast it will be."),
}
"""Each with its heading and its line in --help."""


def function(name: str) -> Callable[..., Any]:
    found: Callable[..., Any] = getattr(import_module(f"compute_assets.answers.{name}"), name)
    return found
