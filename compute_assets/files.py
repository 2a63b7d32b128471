"""CSV text, and the one writer of the user's files.

An output appears whole or not at all, and replaces only what compute-assets wrote and nobody has changed since.
A single file carries its own hash in a comment, and a folder has a list of its files' hashes. So nothing is kept
beside them, and they are still known after a move to another machine.
"""

import hashlib
import json
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import polars as pl

from compute_assets.errors import ComputeAssetsError, InputError
from compute_assets.text import printable, some, spreadsheet_safe

MAKER = "compute-assets"
_SCRATCH = ".compute-assets-"
_ABANDONED_SECONDS = 24 * 3600
_COMMENTS = dict.fromkeys((".html", ".htm", ".svg"), b"\n<!-- %s -->\n") | {".pdf": b"%% %s\n"}
_PNG_END = 12


def csv_text(rows: pl.DataFrame, *, header: bool = True) -> str:
    return as_csv(spreadsheet_rows(rows), header=header)


def spreadsheet_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """With no text that can act as a formula or a control code."""
    for column in rows.select(pl.col(pl.String)):
        texts = column.drop_nulls().unique()
        if changed := {text: safe for text in texts if (safe := spreadsheet_safe(printable(text))) != text}:
            rows = rows.with_columns(column.replace(changed))
    return rows


def as_csv(rows: pl.DataFrame, *, header: bool = True) -> str:
    """For `spreadsheet_rows`. Null is an empty cell and the empty string is `""`."""
    return rows.write_csv(include_header=header, datetime_format="%Y-%m-%dT%H:%M:%S%.f")


def write_output(path: Path, content: bytes, *, force: bool = False) -> None:
    """Write a page, a picture, or text in which `#` begins a comment. A file that it replaces keeps its mode."""
    path, kind = path.resolve(), path.suffix.lower()
    with _scratch_in(path.parent) as scratch:
        at = _seal_place(content, kind)
        (new := scratch / "new").write_bytes(content[:at] + _seal(content, kind) + content[at:])
        if path.exists():
            if not path.is_file() or not (force or _is_sealed(path.read_bytes(), kind)):
                raise _in_the_way(path.parent, [path.name])
            shutil.copymode(path, new)
        path.parent.mkdir(parents=True, exist_ok=True)
        new.replace(path)


def write_folder(
    folder: Path, listing: str, build: Callable[[Path], None], *, known: Iterable[str] = (), force: bool = False
) -> None:
    """Put the files that `build` makes in the place of an earlier output's. All else in `folder` stays as it is.

    One of them is the `listing`, made by `write_listing`. The files already `known` are checked before the work.
    """
    with _scratch_in(folder) as scratch:
        _replaceable(folder, listing, known, force)
        (new := scratch / "new").mkdir()
        build(new)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            new.rename(folder)
            return
        names = sorted(listed_in(new / listing))
        earlier = _replaceable(folder, listing, names, force)
        with ExitStack() as undo:
            # The listing goes first and comes last, so that it never names files that are not there.
            for name in sorted(earlier, key=lambda name: name != listing):
                if (new / name).is_file():
                    shutil.copymode(folder / name, new / name)
                _move(folder / name, scratch / "old" / name, undo)
            for name in [*names, listing]:
                _move(new / name, folder / name, undo)
            undo.pop_all()


def write_listing(path: Path, about: dict[str, object], names: Iterable[str]) -> None:
    """Write `about` as JSON, with the hashes of these files, which are beside it."""
    hashes = {name: sha256(path.parent / name) for name in names}
    listing = {"name": MAKER} | about | {"sha256": hashes}
    path.write_text(_listing_text(listing | {"own_sha256": _own_hash(listing)}), encoding="utf-8")


def listed_in(listing: Path) -> dict[str, str]:
    """The files of an output, with their hashes. Empty if the listing is not one of ours."""
    try:
        about = json.loads(listing.read_bytes())
        # A site of release 0.2.0 has no hashes, so nothing shows that its files are unchanged.
        hashes = dict.fromkeys(about["files"], "") if about.get("made_by") == f"{MAKER} site" else {}
        hashes = dict(about["sha256"]) if about.get("name") == MAKER else hashes
        return {name: digest for name, digest in hashes.items() if _is_inside(name)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def is_unchanged(listing: dict[str, object]) -> bool:
    """That of an earlier release has no hash of its own."""
    about = dict(listing)
    return about.pop("own_sha256", None) in (None, _own_hash(about))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _replaceable(folder: Path, listing: str, names: Iterable[str], force: bool) -> set[str]:
    """The files that are to go. Anything else that stands in the way is an error."""
    earlier, wanted = listed_in(folder / listing), {*names, listing}
    going = {name for name in {*earlier, *wanted} if (folder / name).is_file()}
    if not force:
        going = {name for name in going & earlier.keys() if sha256(folder / name) == earlier[name]}
        going |= {listing} if earlier and is_unchanged(json.loads((folder / listing).read_bytes())) else set()
    if others := sorted(name for name in wanted - going if (folder / name).exists() or (folder / name).is_symlink()):
        raise _in_the_way(folder, others)
    return going


def _is_inside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts


def _own_hash(listing: dict[str, object]) -> str:
    return hashlib.sha256(_listing_text(listing).encode()).hexdigest()


def _listing_text(listing: dict[str, object]) -> str:
    return json.dumps(listing, indent=2) + "\n"


def _in_the_way(folder: Path, names: list[str]) -> InputError:
    fix = "add --force to replace" if all((folder / name).is_file() for name in names) else "move"
    return InputError(
        f"{folder} already has {some(names, 4)}, which {MAKER} did not write, or which changed since.",
        f"Nothing was written. Choose another place, or {fix} what is there.",
    )


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)
    undo.callback(target.rename, source)


def _seal(content: bytes, kind: str) -> bytes:
    """The hash of a file's content, as a comment of its format. Its length depends only on the format."""
    text = f"Written by {MAKER}, sha256 {hashlib.sha256(content).hexdigest()}".encode()
    if kind != ".png":
        return _COMMENTS.get(kind, b"\n# %s\n") % text
    chunk = b"tEXtComment\0" + text
    return (len(chunk) - len(b"tEXt")).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)


def _seal_place(content: bytes, kind: str) -> int:
    """At the end, or before what a format must end with."""
    if kind == ".pdf" and content.endswith(b"%%EOF\n"):
        return content.rfind(b"startxref")
    return len(content) - _PNG_END if kind == ".png" else len(content)


def _is_sealed(content: bytes, kind: str) -> bool:
    end = _seal_place(content, kind)
    start = end - len(_seal(b"", kind))
    return content[start:end] == _seal(content[:start] + content[end:], kind)


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """A hidden folder on the same disk as `folder`, from which finished files can be renamed into it."""
    try:
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        if not nearest.is_dir():
            raise InputError(f"Cannot write into {folder}: {nearest} is a file. Choose another place.")
        for left in nearest.glob(f"{_SCRATCH}????????"):
            with suppress(OSError):
                if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(left)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=nearest) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise ComputeAssetsError(
            f"Cannot write into {folder}: {error.strerror or error}. Fix that, or choose another place."
        ) from error
