"""Which countries have which AI compute in the public cloud, and what changed?

The names in `__all__` are the public interface. Each is imported when first used, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from compute_assets import api

if TYPE_CHECKING:
    from compute_assets.api import *  # noqa: F403
    from compute_assets.marts.opening import connect as connect
else:
    __all__ = sorted(["connect", *api.QUESTIONS])

    def __getattr__(name: str) -> object:
        if name == "connect":
            return import_module("compute_assets.marts.opening").connect
        if name in api.QUESTIONS:
            return api.function(name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
