"""Filling the pages' templates. A page may run only its own scripts, and may request nothing outside its site."""

import base64
import hashlib
from functools import cache
from pathlib import Path

import jinja2

from compute_assets.answers import credits, profile_text
from compute_assets.answers.notes import LIMITS
from compute_assets.site import words
from compute_assets.text import plural, printable
from compute_assets.vocabulary import TASK_TIERS

HERE = Path(__file__).parent


def script(*names: str) -> str:
    """Files of `page/`, to be run as one."""
    return "\n".join((HERE / "page" / name).read_text(encoding="utf-8") for name in names)


def fill(template: str, scripts: list[str], **values: object) -> str:
    hashes = [base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts]
    return _environment().get_template(template).render(scripts=scripts, script_hashes=hashes, **values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
    environment.filters |= {
        "long_date": words.long_date,
        "plural": plural,
        "joined": words.joined,
        "with_names": words.with_names,
        "provider_name": words.provider_name,
    }
    environment.globals |= {
        "credits": credits,
        "text": profile_text,
        "words": words,
        "limits": LIMITS,
        "task_tiers": TASK_TIERS,
    }
    return environment
