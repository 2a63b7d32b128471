"""The fields of a config.json, read with checks."""

from collections.abc import Mapping
from typing import Any

_LARGEST = 10**9
# The stack of any model is far lower, and each layer is looked at in turn.
MOST_LAYERS = 10_000


class UnsizableError(Exception):
    """A model cannot be sized. The text says why, as the end of a sentence."""


class Fields:
    def __init__(self, values: object, what: str = "its config") -> None:
        if not isinstance(values, Mapping):
            raise UnsizableError(f"{what} is not a JSON object")
        self.values: Mapping[str, Any] = values

    def get(self, name: str) -> Any:
        return self.values.get(name)

    def text(self, name: str) -> str:
        return str(self.get(name) or "").lower()

    def number(self, *names: str, default: int | None = None, most: int = _LARGEST) -> int:
        """The first of these fields that is set. Without a default, it must be there, and above zero."""
        name = next((name for name in names if self.get(name) is not None), None)
        if name is None:
            if default is None:
                raise UnsizableError(f"its config has no {names[0]}")
            return default
        value, least = self.get(name), 0 if default == 0 else 1
        if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
            raise UnsizableError(f"its {name} is {value!r}, and not a whole number from {least} to {most:,}")
        return value

    def ratio(self, name: str) -> float:
        value = self.get(name)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= _LARGEST:
            raise UnsizableError(f"its {name} is {value!r}, and not a number above zero")
        return value

    def entry(self, name: str, layer: int) -> Any:
        """Of a list with an entry for each layer. None if there is no such list."""
        entries = self.items(name)
        if entries and layer >= len(entries):
            raise UnsizableError(f"its {name} has only {len(entries)} entries, and so none for some layers")
        return entries[layer] if entries else None

    def items(self, name: str) -> list[Any]:
        value = self.get(name) or []
        if not isinstance(value, list):
            raise UnsizableError(f"its {name} is not a list")
        return value

    def part(self, name: str) -> "Fields":
        return Fields(self.get(name) or {}, f"its {name}")
