"""Adding and withdrawing a provider's imported table."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import polars as pl

from compute_assets import clock
from compute_assets.errors import ComputeAssetsError, InputError
from compute_assets.pipeline.checks import Finding
from compute_assets.pipeline.day import DayInputs, Tables, make_table
from compute_assets.pipeline.pull import Observations
from compute_assets.pipeline.raw import new_pull
from compute_assets.pipeline.tables import TABLES
from compute_assets.pipeline.verify import differences
from compute_assets.reference.names import providers_like
from compute_assets.reference.seeds import Seeds
from compute_assets.sources import imports
from compute_assets.sources.fetched import Fetched
from compute_assets.store import blobs, manifests, pulls
from compute_assets.store.backend import Backend
from compute_assets.store.core import DamagedFileError
from compute_assets.store.manifests import Manifest
from compute_assets.store.pulls import Pull
from compute_assets.tabular.choices import Choices
from compute_assets.tabular.sheet import Sheet
from compute_assets.text import did_you_mean, some
from compute_assets.transforms.identity import METHOD_VERSION
from compute_assets.vocabulary import DEFAULT_MAX_AGE


def target_day(store: Backend, day: date | None) -> date:
    """An import joins a published day: by default the latest, or today on an empty store."""
    keys = manifests.current_keys(store)
    latest = next((known for known in reversed(keys) if manifests.is_published(store, keys[known])), None)
    if day is None or day == (latest or clock.today()):
        return latest or clock.today()
    if day in keys and manifests.is_published(store, keys[day]):
        return day
    hint = f"The latest is {latest}" if latest else "On an empty store, leave --date out to import for today"
    raise InputError(f"{day} is not a published day. {hint}; `compute-assets run --date {day}` tries to publish it.")


def published_seeds(store: Backend, day: date) -> str | None:
    """The blob of the seeds that a day was published with. An import uses them, so no other provider's figure moves."""
    manifest = _published(store, day)
    return manifest.seeds_blob if manifest else None


def refuse_recount(store: Backend, days: Sequence[date]) -> None:
    """Publishing a day again must not move the figures of its other providers."""
    for day in days:
        manifest = _published(store, day)
        if manifest and manifest.method_version != METHOD_VERSION and _would_move(store, manifest):
            raise ComputeAssetsError(
                f"{day} was published under earlier counting rules, and an import would count its other providers "
                f"afresh. To accept that, run `compute-assets rebuild --from {day} --to {days[-1]}`. Then import again."
            )


def days_reached(store: Backend, provider: str, day: date) -> list[date]:
    """The published days after `day` on which an import of that day would be used."""
    newer = [on for on in map(pulls.import_day, pulls.import_keys(store, provider, date.max)) if on > day]
    end = min([day + pulls.IMPORT_LIFETIME + timedelta(days=1), *newer])
    later = [each for each in manifests.current_keys(store) if day < each < end]
    return [each for each in later if _published(store, each) and not observed_by(store, provider, each)]


def days_with_import(store: Backend, provider: str, first: date) -> list[date]:
    """The published days from `first` on that have an import of the provider, or the failure of a damaged one."""
    days = [day for day in manifests.current_keys(store) if day >= first]
    found = ((day, _published_pull(store, provider, day)) for day in days)
    return [day for day, key in found if key and (key.startswith("imports/") or pulls.load(store, key).damaged_import)]


def observed_by(store: Backend, provider: str, day: date) -> str | None:
    """The source that outranks an import of the provider on a day, if one does."""
    seen = [pull for pull in pulls.of_day(store, day) if pull.name == provider and pull.zones_observed]
    return pulls.best(seen).source if seen else None


def left_behind(store: Backend, provider: str, day: date, regions: Collection[str]) -> tuple[date, list[str]] | None:
    """The day of the import that was published before `day`, and those of its regions that are not in `regions`.

    Answers would go on showing them, as last known.
    """
    earlier = [key for each, key in manifests.current_keys(store).items() if 0 < (day - each).days <= DEFAULT_MAX_AGE]
    for key in reversed(earlier):
        manifest = manifests.load_intact(store, key)
        if manifest and provider in manifest.sizes:
            if manifest.sizes[provider].source != "file":
                return None
            seen = manifests.read_frame(store, manifest, "zones").filter(provider=provider)["region"]
            gone = sorted(set(seen) - set(regions))
            return (pulls.import_day(manifest.pulls[provider]), gone) if gone else None
    return None


def _published_pull(store: Backend, provider: str, day: date) -> str | None:
    manifest = _published(store, day)
    return manifest.pulls.get(provider) if manifest else None


def published_pulls(store: Backend, day: date, imported: str) -> dict[str, Pull]:
    """The pulls that a day was published from, but the current ones of the imported provider and damaged imports."""
    current, manifest = pulls.current(store, day), _published(store, day)
    if manifest is None:
        return current
    renewed = {imported, *map(pulls.import_provider, pulls.imports_in_force(store, day)[1])}
    kept = {name: pulls.load(store, key) for name, key in manifest.pulls.items() if name not in renewed}
    return dict(sorted((kept | {name: pull for name, pull in current.items() if name in renewed}).items()))


def _would_move(store: Backend, manifest: Manifest) -> bool:
    stored = {table: manifests.read_frame(store, manifest, table) for table in manifest.tables}
    return bool(differences(store, manifest, Seeds.from_bytes(blobs.get(store, manifest.seeds_blob)), stored))


def _published(store: Backend, day: date) -> Manifest | None:
    key = manifests.current_keys(store).get(day)
    manifest = manifests.load(store, key) if key else None
    return manifest if manifest and manifest.tables else None


def refuse_slip(store: Backend, seeds: Seeds, provider: str) -> None:
    """A known provider under another name would be counted twice."""
    known = {*seeds["providers"]["provider"], *pulls.imported_providers(store)}
    if provider not in known and (near := providers_like(provider, known)):
        raise InputError(
            f"{provider!r} is not a known provider. Did you mean {' or '.join(near)}? If it is another one, give --new."
        )


def read(
    store: Backend, seeds: Seeds, path: Path, provider: str, day: date, home_country: str | None, choices: Choices
) -> tuple[Fetched, Sheet]:
    """Check a file in full. It keeps the home country that was given before."""
    home_country = home_country or _earlier_home_country(store, provider, day)
    known = dict(seeds["regions"].filter(provider=provider).select("region", "country").rows())
    fetched, sheet = imports.read_import(path, provider, home_country, known, day=day, seeds=seeds, choices=choices)
    # A table imported for a past day speaks of that day.
    return replace(fetched, observed_at=min(fetched.observed_at, datetime.combine(day, time(12), UTC))), sheet


def _earlier_home_country(store: Backend, provider: str, day: date) -> str | None:
    """That of the last import which can be read, withdrawn or not."""
    for key in pulls.import_keys(store, provider, day):
        with suppress(DamagedFileError):
            if details := pulls.load(store, key).files.get(imports.DETAILS):
                home_country: str | None = json.loads(blobs.get(store, details.sha256))["home_country"]
                return home_country
    return None


def preview(store: Backend, seeds: Seeds, provider: str, day: date, fetched: Fetched) -> Tables:
    """The tables of a file alone, as far as `zone_tiers`. Nothing is stored."""
    pull, parsed = new_pull(provider, day, "file"), Observations(store)
    parsed.of(pull, fetched.files)
    inputs = DayInputs(day, {provider: pull}, seeds, parsed)
    tables: dict[str, pl.DataFrame] = {}
    for name in TABLES:
        if "zone_tiers" not in tables:
            tables[name] = make_table(name, inputs, tables)
    return tables


def withdrawals(store: Backend, provider: str, first: date) -> list[Pull]:
    """The records that end a provider's imports from a day on, later ones too. The imports themselves are kept."""
    later = {day for day in map(pulls.import_day, pulls.import_keys(store, provider, date.max)) if day > first}
    newest = {day: pulls.import_keys(store, provider, day)[:1] for day in (first, *sorted(later))}
    days = [day for day, keys in newest.items() if keys and not _is_withdrawal(store, keys[0])]
    # A removal that was interrupted has its records, and days that still show the import.
    if not days and not days_with_import(store, provider, first):
        known = pulls.imported_providers(store)
        hint = "" if provider in known else did_you_mean(provider, known) or f" Imported: {some(known) or 'none'}."
        raise InputError(f"No import of {provider} is in force on {first}, so there is nothing to remove.{hint}")
    return [new_pull(provider, day, "file") for day in days]


def expired(store: Backend, day: date) -> list[Finding]:
    """The imports that have expired lately. After one more lifetime they are no news, and are not opened."""
    newest = (key for name in pulls.imported_providers(store) for key in pulls.import_keys(store, name, day)[:1])
    lifetime = pulls.IMPORT_LIFETIME
    return [
        Finding(
            f"{pulls.import_provider(key)}: the import of {pulls.import_day(key)} is over {lifetime.days} days old "
            "and is not used.",
            fix="Import a current file, or withdraw the import.",
        )
        for key in newest
        if lifetime < day - pulls.import_day(key) <= 2 * lifetime and not _is_withdrawal(store, key)
    ]


def record_damage(store: Backend, day: date) -> list[Finding]:
    """Give the provider of each damaged import a failed pull, so that the day is published and says what it lacks."""
    findings = []
    for key, error in pulls.imports_in_force(store, day)[1].items():
        provider = pulls.import_provider(key)
        detail = f"The import of {pulls.import_day(key)} cannot be read: the store's {error.key} is damaged or missing."
        if not any(pull.damaged_import == key for pull in pulls.of_day(store, day)):
            failure = {"status": "failed", "detail": detail, "damaged_import": key}
            pulls.save(store, new_pull(provider, day, None).model_copy(update=failure))
        findings.append(Finding(f"{provider}: {detail}", fix="Import the file again, or withdraw the import."))
    return findings


def _is_withdrawal(store: Backend, key: str) -> bool:
    with suppress(DamagedFileError):
        return not pulls.load(store, key).files
    return False
