"""The static site: the report, a page for each country, the data and the feed."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from plotly.offline import get_plotlyjs

from compute_assets.errors import InputError
from compute_assets.files import temporary_folder
from compute_assets.schemas.base import COUNTRY_CODE
from compute_assets.settings import check_url, user_path
from compute_assets.site import brief, data, feed, report
from compute_assets.site.peers import peers_in
from compute_assets.site.publication import Publication, Row
from compute_assets.text import some
from compute_assets.vocabulary import UNKNOWN_COUNTRY

LIBRARY, CONTENTS = "plotly.min.js", "contents.json"
_MAKER = "compute-assets site"


def write_site(publication: Publication, groups: Mapping[str, list[str]], out: Path, base_url: str | None) -> Path:
    """Build it beside `out`, and then put it in the place of an earlier one. Returns its first page."""
    folder = user_path(out).resolve()
    if base_url:
        check_url("--base-url", base_url)
    base = f"{base_url.rstrip('/')}/" if base_url else ""
    _check_replaceable(folder)
    with temporary_folder(folder.parent) as scratch:
        _build(publication, groups, scratch / "new", base)
        _check_replaceable(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            if folder.exists():
                folder.rename(scratch / "old")
            (scratch / "new").rename(folder)
        finally:
            if not folder.exists() and (scratch / "old").exists():
                (scratch / "old").rename(folder)
    return folder / "index.html"


def _build(publication: Publication, groups: Mapping[str, list[str]], folder: Path, base: str) -> None:
    (folder / "countries").mkdir(parents=True)
    tables = data.write_data(publication.selection, folder / "data")
    # A code is a file's name, so nothing but two letters may pass.
    codes = [code for code in publication.names if re.fullmatch(COUNTRY_CODE, code) and code != UNKNOWN_COUNTRY]
    site: Row = {"base_url": base, "library": LIBRARY, "feed": feed.FEED, "tables": tables, "pages": codes}
    files = {"index.html": report.render(publication, site), LIBRARY: get_plotlyjs()}
    peers = peers_in(publication, groups)
    for code in codes:
        own = [each for each in peers if code in each.profiles]
        files[f"countries/{code}.html"] = brief.render(publication, code, own, site)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / feed.FEED).write_bytes(feed.render(publication, base))
    (folder / CONTENTS).write_text(json.dumps({"made_by": _MAKER, "files": sorted(_files(folder))}, indent=1) + "\n")


def _files(folder: Path) -> set[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in paths}


def _check_replaceable(folder: Path) -> None:
    """The whole folder is replaced, so it may hold nothing but an earlier site."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    if Path.cwd().is_relative_to(folder):
        raise InputError(
            f"The site would replace {folder}, which you are in. Give --out a folder inside it, such as site."
        )
    try:
        contents = json.loads((folder / CONTENTS).read_bytes())
        ours = {CONTENTS, *contents["files"]} if contents["made_by"] == _MAKER else set()
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    if others := sorted(name for name in _files(folder) - ours if Path(name).name != ".DS_Store"):
        raise InputError(
            f"{folder} has {some(others, 4)}, which no site wrote. Nothing was changed. "
            "Move what is yours, or choose another --out."
        )
