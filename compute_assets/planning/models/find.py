"""The model that `--model` means: a row of the seed, a config, a GGUF file, a folder or a Hugging Face id."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from compute_assets.errors import InputError
from compute_assets.planning.models.checkpoint import CONFIG, Checkpoint, from_path, read_model
from compute_assets.planning.models.fields import UnsizableError
from compute_assets.planning.models.model import Model
from compute_assets.reference.shipped import MODELS, SHIPPED
from compute_assets.schemas.base import dtypes
from compute_assets.schemas.models import Models
from compute_assets.settings import Settings, user_path
from compute_assets.tabular.words import fold
from compute_assets.text import did_you_mean

_HUB_ID = re.compile(r"(?:https://(?:huggingface|hf)\.co/)?(\w[\w.-]*/[\w.-]+)/?")
# A vision tower, or a later part of a model.
_NO_MODEL_OF_ITS_OWN = re.compile(r"mmproj|-(?!00001)\d{5}-of-\d{5}\.gguf$")


@cache
def seeded_models() -> pl.DataFrame:
    """No snapshot holds this seed, so it moves no id."""
    return pl.read_csv((SHIPPED / MODELS).read_bytes(), schema_overrides=dtypes(Models))


def find_model(given: str | Path, *, as_stored: bool = True) -> Model:
    text, seeded = str(given).strip(), {row["name"]: row for row in seeded_models().to_dicts()}
    if not text:
        raise InputError(f"--model is empty. Give one of {', '.join(seeded)}, a {CONFIG} or a Hugging Face id.")
    path, name = user_path(text), {_plain(name): name for name in seeded}.get(_plain(text.rpartition("/")[2]))
    by_name = name is not None and "/" not in text
    if isinstance(given, Path) or path.is_file() or (path / CONFIG).is_file() or (path.is_dir() and not by_name):
        return _from_disk(path, as_stored=as_stored)
    if name and by_name:
        checkpoint = Checkpoint(name, seeded[name]["source"], json.dumps(_seeded_config(seeded, name)).encode())
        return replace(read_model(checkpoint, as_stored=as_stored), repository=seeded[name]["repository"])
    is_file_name = text.lower().endswith((".json", ".gguf"))
    if not is_file_name and (repository := _HUB_ID.fullmatch(text)):
        from compute_assets.planning.models.hub import Hub

        way_out = f"--model {name} needs no hub." if name else f"Or give --model its {CONFIG}, or use --params."
        model = read_model(Hub(Settings.load().env).checkpoint(repository[1], way_out), as_stored=as_stored)
        return replace(model, repository=repository[1], path=None)
    if is_file_name or "/" in text:
        raise InputError(f"There is no file or folder {path}. Give --model a {CONFIG}, its folder or a GGUF file.")
    raise InputError(
        f"{text!r} is not a built-in model.{did_you_mean(text, seeded)} Give a Hugging Face id (owner/name), "
        f"a {CONFIG} or its folder, a GGUF file, or one of {', '.join(seeded)}."
    )


def _seeded_config(seeded: dict[str, dict[str, Any]], name: str) -> dict[str, Any]:
    row = seeded[name]
    own: dict[str, Any] = yaml.safe_load(f"{{{row['config'] or ''}}}")
    return _seeded_config(seeded, row["based_on"]) | own if row["based_on"] else own


def _from_disk(path: Path, *, as_stored: bool) -> Model:
    try:
        if (file := _gguf_file(path)) is None:
            return read_model(from_path(path), as_stored=as_stored)
        from compute_assets.planning.models.gguf_file import read_gguf

        return read_gguf(file)
    except UnsizableError as error:
        raise InputError(f"Cannot size {path}: {error}. Give its {CONFIG}, or its size with --params.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _gguf_file(path: Path) -> Path | None:
    """The file itself, which Ollama stores with no ending, or the one model in a folder with no other weights."""
    if path.is_file():
        with path.open("rb") as file:
            return path if path.suffix.lower() == ".gguf" or file.read(4) == b"GGUF" else None
    files = [] if any(path.glob("*.safetensors")) else sorted(path.glob("*.gguf"))
    models = [file for file in files if not _NO_MODEL_OF_ITS_OWN.search(file.name)]
    if len(models) > 1:
        raise InputError(f"{path} holds several models: {', '.join(file.name for file in models)}. Give --model one.")
    return models[0] if models else None


def _plain(name: str) -> str:
    """A model that was tuned to follow instructions has the shape of its base."""
    return fold(re.sub(r"^meta-|-instruct\b|-it$|-v0\.1$", "", name.lower()))
