"""Writing a chart in the format that its file's name ends with."""

from collections.abc import Callable, Sequence
from pathlib import Path

from compute_assets.errors import ComputeAssetsError, InputError
from compute_assets.files import write_output
from compute_assets.settings import user_path

PICTURES = (".png", ".svg", ".pdf")


def write_chart(
    file: str | Path, draw: Callable[[str], bytes], suffixes: Sequence[str] = PICTURES, *, force: bool = False
) -> Path:
    """`draw` is given the format, such as `svg`."""
    path = user_path(file)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write a chart as {str(file)!r}. End the name with one of {', '.join(suffixes)}.")
    content = draw(path.suffix.lower()[1:])
    try:
        write_output(path, content, force=force)
    except ComputeAssetsError as error:
        # Callers catch a bad `plot` as a ValueError.
        raise InputError(f"Cannot write the chart to {path}. {error}") from None
    return path
