"""The chips of the seeds: finding a chip by name, and describing one whose variant is unknown."""

import re
from collections.abc import Iterable
from functools import cached_property
from shlex import quote
from typing import Any, TypeVar

import polars as pl

from compute_assets.errors import InputError
from compute_assets.planning.chips import Row, chip_label, is_unverified
from compute_assets.planning.classes import chip_classes, class_named
from compute_assets.planning.series import chips_of, series_named, series_note
from compute_assets.reference.seeds import Seeds, load_seeds
from compute_assets.tabular.words import fold
from compute_assets.text import did_you_mean, some
from compute_assets.transforms.accelerators import accelerators
from compute_assets.transforms.chips import Classifier

Value = TypeVar("Value")

# What does not depend on the variant.
_OF_A_MODEL = (
    *("kind", "vendor", "vendor_country", "architecture", "memory_type", "number_formats"),
    *("rentable", "tier", "extended_tier"),
)


class Lineup:
    def __init__(self, seeds: Seeds) -> None:
        self.seeds = seeds
        self.chips = accelerators(seeds["specifications"], seeds["tiers"], seeds["extended_tiers"])
        self.series = seeds["machine_series"]
        self._variants: dict[str, list[Row]] = {}
        for chip in self.chips.iter_rows(named=True):
            self._variants.setdefault(chip["accelerator_model"], []).append(chip)

    def seed(self, name: str) -> pl.DataFrame:
        """The shipped rows stand in for a seed that is newer than the release which stored these."""
        return self.seeds[name] if self.seeds[name].height else load_seeds()[name]

    def candidates(self, model: str, variant: str) -> list[Row]:
        """What an offering's chip may be: its own variant, else those with its memory, else any of its model."""
        variants, memory = self._variants.get(model, []), _stated_memory(variant)
        own = [chip for chip in variants if chip["accelerator_variant"] == variant]
        return own or [chip for chip in variants if memory and chip["memory_gb"] == memory] or variants

    def maybe_among(self, offered: Iterable[tuple[str, str]]) -> pl.Expr:
        """A filter for the chips that could be on offer under a vaguer name than their own."""
        possible = [
            (pl.col("accelerator_model") == model) & (pl.col("accelerator_variant") == chip["accelerator_variant"])
            for model, variant in offered
            for chip in self.candidates(model, variant)
            if chip["accelerator_variant"] != variant
        ]
        return pl.any_horizontal(possible) if possible else pl.lit(False)

    def with_unknown_variants(self, offered: Iterable[tuple[str, str]]) -> pl.DataFrame:
        """The lineup, and a row for each chip on offer whose variant it lacks."""
        known = set(self.chips.select("accelerator_model", "accelerator_variant").rows())
        added = [self._unknown_variant(*key) for key in sorted(set(offered) - known) if key[0] in self._variants]
        chips = self.chips.with_columns(assumed_variant=pl.lit(None, pl.String))
        return pl.concat([chips, pl.DataFrame(added, schema=chips.schema)])

    def _unknown_variant(self, model: str, variant: str) -> dict[str, Any]:
        """The memory that the provider states, or else the smallest of any variant. Its speeds stay unknown."""
        variants, stated = self._variants[model], _stated_memory(variant)
        smallest = min(variants, key=lambda chip: chip["memory_gb"] or float("inf"))
        borrowed = _OF_A_MODEL if stated else ("memory_gb", *_OF_A_MODEL)
        doubtful = [column for column in borrowed if is_unverified(smallest, column)]
        return {
            column: agreed(chip[column] for chip in variants if chip[column] is not None) for column in _OF_A_MODEL
        } | {
            "accelerator_model": model,
            "accelerator_variant": variant,
            "assumed_variant": None if stated else smallest["accelerator_variant"],
            "memory_gb": stated or smallest["memory_gb"],
            "vm_memory_gb": None if stated else smallest["vm_memory_gb"],
            "source": smallest["source"],
            "unverified": " ".join(doubtful) or None,
        }

    def named(self, names: list[str]) -> pl.Expr:
        """A filter for the chips that people mean by these names; for every chip if there is none.

        A name is a chip's, or else a class's, or else a machine series'.
        """
        filters = []
        for name in names:
            if model := self._model(name):
                variants = self._variants_named(model, name)
                of_variant = pl.col("accelerator_variant").is_in(variants) if variants else pl.lit(True)
                filters.append((pl.col("accelerator_model") == model) & of_variant)
            elif kind := self.class_of(name):
                filters.append(self._in_class(kind))
            elif series := series_named(self.series, name):
                filters.append(chips_of(series))
            else:
                hint = self._hint(name)
                raise InputError(
                    f"{name!r} is not a chip with specifications.{hint} `compute-assets chips` lists them all. "
                    "A class will do too, such as blackwell, amd or tier_1."
                )
        return pl.any_horizontal(filters) if filters else pl.lit(True)

    def class_of(self, name: str) -> str | None:
        """The class that a name stands for, unless a chip has that name."""
        kind = class_named(self._classes, name)
        return None if kind is None or self._model(name) else kind

    @cached_property
    def _classes(self) -> dict[str, pl.DataFrame]:
        return chip_classes(self.chips)

    def _in_class(self, kind: str) -> pl.Expr:
        """A model of which every variant is in the class is in it when its variant is unknown too."""
        variants = dict(self._classes[kind].group_by("accelerator_model").agg("accelerator_variant").rows())
        whole = [model for model, own in variants.items() if len(own) == len(self._variants[model])]
        model, variant = pl.col("accelerator_model"), pl.col("accelerator_variant")
        in_part = ((model == name) & variant.is_in(own) for name, own in variants.items() if name not in whole)
        return pl.any_horizontal(model.is_in(whole), *in_part)

    def name_notes(self, names: list[str]) -> list[str]:
        """How the classes and machine series among these were read. A series such as GPU.H100 names its chip itself."""
        notes = []
        for name in dict.fromkeys(names):
            if kind := self.class_of(name):
                models = self._classes[kind]["accelerator_model"].unique().sort()
                notes.append(f"{name} stands for {some(models, 8)}. `compute-assets chips {quote(kind)}` lists them.")
            elif series := series_named(self.series, name):
                model = self._model(name)
                if any(row["accelerator_model"] != model for row in series):
                    notes.append(series_note(name, series, model))
        return notes

    @property
    def _spellings(self) -> dict[str, str]:
        return {
            text: model
            for model, variants in self._variants.items()
            for chip in variants
            for text in (model, chip_label(chip), model.removeprefix(f"{chip['vendor']} "))
        }

    def _model(self, name: str) -> str | None:
        model = {fold(text): model for text, model in self._spellings.items()}.get(fold(name))
        if model is None:
            seeds = (self.seeds[seed] for seed in ("accelerator_names", "instance_families", "specifications", "tiers"))
            model = Classifier(*seeds).identify_name("*", name).model
        return model if model in self._variants else None

    def _hint(self, name: str) -> str:
        short = {model.removeprefix(f"{chips[0]['vendor']} ") for model, chips in self._variants.items()}
        containing = sorted(text for text in short if fold(name) and fold(name) in fold(text))
        hint = f" Did you mean {some(containing, 5)}?" if containing else did_you_mean(name, sorted(short))
        return hint or did_you_mean(name, [*self._spellings, *self.series["series"], *self._classes])

    def _variants_named(self, model: str, name: str) -> list[str]:
        """The variants that share most words with the name (`a100 80gb` means two); none if it names no variant."""
        words = _words(name) - _words(model)
        shared = {
            chip["accelerator_variant"]: len(
                words & _words(f"{chip['accelerator_variant']} {chip['memory_gb'] or 0:g}")
            )
            for chip in self._variants[model]
        }
        best = max(shared.values())
        return [variant for variant, count in shared.items() if count == best > 0]


def agreed(values: Iterable[Value]) -> Value | None:
    """The value that all have, or None if they differ."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _stated_memory(variant: str) -> float | None:
    """Of a variant that is named by its memory alone, such as `72GB`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)GB", variant)
    return float(match[1]) if match else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+|\d+", text.lower())) - {"g", "gb"}
