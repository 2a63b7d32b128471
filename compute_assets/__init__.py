"""Which countries have which AI compute in the public cloud, and what changed?

The names in `__all__` are the public interface. Each is imported when first used, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from compute_assets.answers.capacity import capacity
    from compute_assets.answers.functions import gpus, rank, shares, zones
    from compute_assets.answers.planner import chips, fit, roofline
    from compute_assets.answers.prices import prices
    from compute_assets.answers.trend import trend
    from compute_assets.store.connection import connect

__all__ = ["capacity", "chips", "connect", "fit", "gpus", "prices", "rank", "roofline", "shares", "trend", "zones"]

_MODULES = {
    "capacity": "answers.capacity",
    "connect": "store.connection",
    "prices": "answers.prices",
    "trend": "answers.trend",
    **dict.fromkeys(("chips", "fit", "roofline"), "answers.planner"),
    **dict.fromkeys(("gpus", "rank", "shares", "zones"), "answers.functions"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
