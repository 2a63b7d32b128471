"""Filling the pages' templates. A page may run only its own scripts, and may request nothing outside its site."""

import base64
import hashlib
from functools import cache
from pathlib import Path

import jinja2

from compute_assets.answers import country_table, credits, profile_text
from compute_assets.answers.notes import LIMITS
from compute_assets.answers.price_rows import PRICE_LIMITS
from compute_assets.site import words
from compute_assets.site.changes import zones_in
from compute_assets.site.packing import packed
from compute_assets.site.publication import Publication, Row
from compute_assets.text import plural, printable
from compute_assets.vocabulary import TASK_TIERS

HERE = Path(__file__).parent
_MARK_SHAPES = {"came": "M-5,4 0,-5 5,4Z", "went": "M-5,-4 0,5 5,-4Z", "other": "M-5,0 0,-5 5,0 0,5Z"}


def sections(suffix: str) -> list[str]:
    """The report's sections, in the order of their files' names."""
    return sorted(f"sections/{path.name}" for path in (HERE / "page" / "sections").glob(f"*{suffix}"))


@cache
def script(*names: str) -> str:
    """Files of `page/`, to be run as one, after those that every page has."""
    names = ("elements.js", "downloads.js", *names)
    return "\n".join((HERE / "page" / name).read_text(encoding="utf-8") for name in names)


def fill(template: str, publication: Publication, data: Row, scripts: list[str], **values: object) -> str:
    """`data` is for the page's scripts. A template can add to it."""
    selection = publication.selection
    values |= {"publication": publication, "selection": selection, "coverage": publication.coverage}
    basis = "last known" if selection.last_known else "in each snapshot"
    values["data"] = data | {"day": selection.day, "id": selection.full_id, "basis": basis}
    hashes = [base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts]
    return _environment(HERE / "page").get_template(template).render(scripts=scripts, script_hashes=hashes, **values)


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
    environment.filters |= {
        "long_date": words.long_date,
        "short_date": words.short_date,
        "packed": packed,
        "zip": zip,
        "plural": plural,
        "joined": words.joined,
        "with_names": words.with_names,
        "provider_name": words.provider_name,
    }
    environment.globals |= {
        "credits": credits,
        "text": profile_text,
        "side_by_side": country_table.MEANING,
        "zones_in": zones_in,
        "mark_shapes": _MARK_SHAPES,
        "words": words,
        "limits": LIMITS,
        "price_limits": PRICE_LIMITS,
        "task_tiers": TASK_TIERS,
    }
    return environment
