"""The static site: the report, a page for each country, the data and the feeds."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from plotly.offline import get_plotlyjs

from compute_assets.errors import InputError
from compute_assets.export import datapackage
from compute_assets.files import write_folder, write_listing
from compute_assets.schemas.base import COUNTRY_CODE
from compute_assets.settings import check_url, user_path
from compute_assets.site import brief, data, feed, report, templates
from compute_assets.site.publication import Publication, Row
from compute_assets.store.core import MARKER
from compute_assets.store.site import CONTENTS
from compute_assets.vocabulary import UNKNOWN_COUNTRY

LIBRARY = "plotly.min.js"


def write_site(
    publication: Publication, groups: Mapping[str, list[str]], out: Path, base_url: str | None, *, force: bool = False
) -> Path:
    """Returns its first page."""
    folder = user_path(out).resolve()
    if base_url:
        check_url("--base-url", base_url)
    base = f"{base_url.rstrip('/')}/" if base_url else ""
    _check_place(folder)
    build = partial(_build, publication, groups, base=base)
    write_folder(folder, CONTENTS, build, known=["index.html"], force=force)
    return folder / "index.html"


def _build(publication: Publication, groups: Mapping[str, list[str]], folder: Path, base: str) -> None:
    (folder / "countries").mkdir(parents=True)
    # A code is a file's name, so nothing but two letters may pass.
    codes = [code for code in publication.names if re.fullmatch(COUNTRY_CODE, code) and code != UNKNOWN_COUNTRY]
    written = data.write_data(publication.selection, groups, codes, folder)
    own_files = {code: [*written.of_countries.get(code, ()), ("Feed", feed.path_of(code))] for code in codes}
    site: Row = {"base_url": base, "library": LIBRARY, "feed": feed.FEED, "pages": codes}
    site |= {"tables": written.tables, "files": own_files}
    files = {"index.html": report.render(publication, site), LIBRARY: get_plotlyjs()}
    for code in codes:
        own = {group: members for group, members in groups.items() if code in members}
        files[f"countries/{code}.html"] = brief.render(publication, code, own, site)
    every_table = [table for group in written.tables.values() for table in group]
    files["dictionary.html"] = templates.fill(
        "dictionary.html", publication, {}, [], site=site, tables=every_table, type_of=datapackage.type_of
    )
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name, document in feed.Feeds(publication, base, written.stamp).render(codes).items():
        (folder / name).write_bytes(document)
    made = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    marts: Row = {"marts": written.published.model_dump(mode="json")} if written.published else {}
    write_listing(folder / CONTENTS, {"id": publication.selection.full_id, "files": made} | marts, made)


def _check_place(folder: Path) -> None:
    """Whatever else is in the folder will be published with the site."""
    if Path.cwd().is_relative_to(folder):
        raise InputError(f"A site is published with all of {folder}, which you are in.", "Give --out its own folder.")
    if stores := [*folder.glob(MARKER), *folder.glob(f"*/{MARKER}")]:
        raise InputError(
            f"A site is published with all of {folder}, which holds the store {stores[0].parent}.",
            "Give --out its own folder.",
        )
