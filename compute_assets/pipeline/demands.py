"""What a run is asked for beyond its providers, and whether the day gives it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from compute_assets.errors import ComputeAssetsError, InputError
from compute_assets.pipeline.next_steps import why_unseen
from compute_assets.pipeline.pull import (
    NOT_PULLED,
    PULLED_FROM,
    Observations,
    choose_providers,
    known_providers,
    newest_pulls,
)
from compute_assets.reference.names import provider_ids
from compute_assets.reference.shipped import shipped_pairs
from compute_assets.settings import PREFIX, Settings
from compute_assets.sources.registry import PULLABLE
from compute_assets.store import manifests, pulls
from compute_assets.store.backend import Backend
from compute_assets.store.pulls import Pull
from compute_assets.transforms.fill import FILL
from compute_assets.vocabulary import SourceName


class UnmetDemandError(ComputeAssetsError):
    """What there is has been published, but the run must not pass for a success."""


@dataclass(frozen=True)
class Demands:
    sources: tuple[SourceName, ...] = PULLED_FROM
    required: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: str | None, require: Sequence[str], settings: Settings, store: Backend) -> "Demands":
        """From a run's own options, or else from the settings."""
        named = source or settings.get("SOURCE")
        sources = tuple(kind for kind in PULLED_FROM if named is None or kind == named.lower())
        if not sources:
            raise InputError(f"{'The source' if source else f'{PREFIX}SOURCE'} is {named!r}. Set it to api or archive.")
        required = provider_ids(require or [settings.get("REQUIRE") or ""])
        return cls(sources, tuple(known_providers(required, store)))

    def providers(self, named: Sequence[str], settings: Settings, store: Backend) -> list[str]:
        """Those to pull. A required provider is among them, unless the run names its own."""
        chosen = choose_providers(named, settings, store)
        return chosen if named else list(dict.fromkeys([*chosen, *(n for n in self.required if n in PULLABLE)]))

    def unmet(self, parsed: Observations, day: date, asked: Sequence[str], named: Collection[str] = ()) -> list[str]:
        """Why a run that pulled the `asked` providers has failed, even if the day can be published.

        `named` are those that the user chose one by one, and not as the default or by `all`.
        """
        current, newest = pulls.current(parsed.store, day), newest_pulls(parsed.store, day)
        read = {name for name, pull in current.items() if pull.zones_observed and pull.source in self.sources}
        failed = [name for name in asked if name in newest and newest[name].has_failed]
        failed = [name for name in failed if name not in read]

        def why(name: str) -> str:
            if name in newest and not newest[name].zones_observed:
                return why_unseen(parsed.of(newest[name]))
            return f"The day has its {current[name].source} pull." if name in current else NOT_PULLED

        def is_stood_in_for(name: str) -> bool:
            """An import does for a provider that cannot be pulled, but never for a pull that failed."""
            is_imported = name in current and current[name].source == "file"
            return is_imported and (name not in newest or (self.sources == PULLED_FROM and not newest[name].has_failed))

        missing = [name for name in self.required if name not in read and not is_stood_in_for(name)]
        lines = [f"{name} is required, and was not observed{self._how}. {why(name)}" for name in missing]
        in_method = dict(shipped_pairs("providers", "provider", "in_method"))
        if not read.intersection(asked) and any(name in named or in_method.get(name) == "true" for name in failed):
            lines.append(f"Pulls failed, and no {' or '.join(map(_KINDS.__getitem__, self.sources))} was read.")
            lines += [f"  {name}: {why(name)}" for name in failed if name not in missing]
        elif lost := [name for name in failed if name not in missing]:
            before, had = _day_before(parsed.store, day)
            for name in lost:
                if name in named or name in had:
                    since = "was asked for" if name in named else f"was observed on {before}"
                    lines.append(f"{name} {since}, and its pull failed. {why(name)}")
        return lines

    def other_kinds(self, current: Mapping[str, Pull], asked: Sequence[str]) -> dict[str, str]:
        """By provider, what the day publishes although it is not of the one kind that was asked for."""
        notes = {}
        for name in asked if self.sources != PULLED_FROM else ():
            held = [current[key] for key in (name, f"{FILL}/{name}") if key in current and current[key].zones_observed]
            for pull in held:
                if pull.source not in self.sources:
                    use = "fills the regions that the API did not show" if pull.part else "is published"
                    notes[name] = (
                        f"Only the {_KINDS[self.sources[0]]} was asked for, but the day already holds a pull of "
                        f"another kind ({pull.source}), which {use}. To keep the kinds apart, use a store for each."
                    )
        return notes

    @property
    def _how(self) -> str:
        return "" if self.sources == PULLED_FROM else f" through its {_KINDS[self.sources[0]]}"


def _day_before(store: Backend, day: date) -> tuple[date | None, set[str]]:
    """The last published day before a day, and the providers that were pulled for it."""
    for earlier, key in reversed(manifests.current_keys(store).items()):
        if earlier < day and (manifest := manifests.load_intact(store, key)) and manifest.tables:
            return earlier, {name for name, size in manifest.sizes.items() if size.source != "file"}
    return None, set()


_KINDS = {"api": "API", "archive": "archive"}
