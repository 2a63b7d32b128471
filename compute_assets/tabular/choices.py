"""What a user says about a file, where the file itself cannot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Doubt = Literal["hidden", "struck", "planned", "ended", "other-providers"]
"""A kind of row that may or may not be meant to count."""


@dataclass(frozen=True)
class Choices:
    encoding: str | None = None
    sheet: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """The file's own header for a column, by the column's name."""
    ignored: tuple[str, ...] = ()
    """Headers of columns to leave out, whatever they hold."""
    keep: tuple[Doubt, ...] = ()
    skip: tuple[Doubt, ...] = ()
    currency: str | None = None
    """Of the prices that state none."""
    has_options: bool = False
    """Whether a command's options give these, so that a message can name one."""
    as_0_1_0: bool = False
    """Skip the refusals that release 0.1.0 lacked, to read a file that it accepted."""

    def hint(self, sentence: str) -> str:
        """A sentence about an option, led by a space; empty where there are no options."""
        return f" {sentence}" if self.has_options else ""
