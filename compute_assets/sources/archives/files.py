"""What the archives' parsers share: reading a file, and saying how old or how broken it is."""

import gzip
import io
import zlib
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import orjson

from compute_assets.catalogue import RawFile, Region
from compute_assets.sources.archives.git import MAX_FILE_BYTES

# An archive may miss one monthly refresh.
MAX_AGE = timedelta(days=62)
# For those that one person keeps. Azure's archive has stood still for 78 days, and Cyclenerd's list for 66.
LONG_MAX_AGE = timedelta(days=95)


class Malformed(Exception):
    """A file is not what its archive normally holds. The message follows the file's name."""


def why_unreadable(error: Exception) -> str:
    """What a parser raised, as a sentence."""
    if isinstance(error, Malformed):
        return f"Its file {error}."
    return f"Its data could not be read ({type(error).__name__}: {str(error)[:200]})."


def json_files(files: Mapping[str, RawFile], folder: str = "") -> dict[str, RawFile]:
    """The JSON files directly in `folder`, gzipped or not, by their name without suffixes."""
    found: dict[str, RawFile] = {}
    for path, file in sorted(files.items(), key=lambda item: (item[1].observed_at, item[0])):
        parent, _, name = path.removesuffix(".gz").rpartition("/")
        if parent == folder and name.endswith(".json"):
            found[name.removesuffix(".json")] = file
    return dict(sorted(found.items()))


def read_json(file: RawFile) -> Any:
    return load_json(file.content)


def load_json(content: bytes) -> Any:
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise Malformed("is a damaged gzip file") from None
        if len(content) > MAX_FILE_BYTES:
            raise Malformed(f"unpacks to more than the limit of {MAX_FILE_BYTES / 2**20:g} MiB")
    try:
        return orjson.loads(content.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError:
        raise Malformed("is not valid JSON" if content.strip() else "is empty") from None


def observed_region(name: str, file: RawFile, files: Mapping[str, RawFile]) -> Region:
    """When an archive's job fails in one region, that region's old file stays and answers for every later day."""
    stale = max(other.observed_at for other in files.values()) - file.observed_at > MAX_AGE
    detail = f"Its file in the archive last changed on {file.observed_at:%Y-%m-%d}." if stale else None
    return Region(name, detail=detail, observed_at=file.observed_at)


def failed_region(name: str, file: RawFile, problem: Malformed) -> Region:
    return Region(name, "failed", f"Its file in the archive {problem}.", observed_at=file.observed_at)
