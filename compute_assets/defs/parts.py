"""The parts' raw pulls. One step pulls them all, once the catalogues show which providers were observed."""

from datetime import date
from typing import Any

import dagster as dg

from compute_assets.defs.checks import Results, check_spec, raw_results, raw_spec
from compute_assets.defs.partitions import daily_partitions
from compute_assets.defs.raw import RAW_KEYS, PullConfig, fail_if_only_pulling, run_started
from compute_assets.defs.steps import reported
from compute_assets.pipeline import parts
from compute_assets.pipeline.checks import Finding, Outcome
from compute_assets.pipeline.demands import Demands
from compute_assets.pipeline.pull import choose_providers
from compute_assets.settings import Settings
from compute_assets.sources.parts.registry import PARTS
from compute_assets.store import pulls
from compute_assets.store.backend import Backend
from compute_assets.store.pulls import Pull

PART_KEYS = {name: f"raw_{name}" for name in PARTS}
_FIX = "If the source has data for that day, pull it again."


@dg.multi_asset(
    specs=[
        raw_spec(
            PART_KEYS[name],
            f"{part.title}. It is pulled only where it adds to the day.",
            "file",
            deps=[f"raw_{provider}" for provider in part.providers],
        )
        for name, part in PARTS.items()
    ],
    check_specs=[check_spec(key, f"{name}_read", "What was pulled could be read.") for name, key in PART_KEYS.items()],
    partitions_def=daily_partitions,
    # It runs before any table, since the first table settles which pulls the day is made from.
    op_tags={"dagster/priority": "1"},
    can_subset=True,
)
def raw_parts(
    context: dg.AssetExecutionContext, config: PullConfig, compute_assets_store: dg.ResourceParam[Backend]
) -> Results:
    day, settings, store = date.fromisoformat(context.partition_key), Settings.load(), compute_assets_store
    selected = [name for name, key in PART_KEYS.items() if dg.AssetKey(key) in context.selected_asset_keys]
    with reported(context.log):
        current = pulls.current(store, day)
        named = config.providers or settings.providers
        providers = [] if config.demo else choose_providers(named, settings, store) if named else list(current)
        sources = Demands.of(config.source, (), settings, store).sources if providers else ()
        started = run_started(context) if providers else None
        wanted = parts.wanted(store, settings, day, current, providers, sources, started)
        due = [each for each in wanted if each.part.name in selected]
        kept = parts.pull_parts(store, due, refresh=config.refresh)
        current = pulls.current(store, day) if due else current
        problems = {name: kept.get(name, []) + parts.problems(store, part, current) for name, part in PARTS.items()}
    for name, key in PART_KEYS.items():
        outcome = Outcome(f"{name}_read", False, [Finding(problem, fix=_FIX) for problem in problems[name]])
        used = parts.in_use(PARTS[name], current)
        yield from raw_results(context, key, _describe(used), " ".join(pull.token for pull in used), outcome)
    fail_if_only_pulling(context, RAW_KEYS)


def _describe(used: list[Pull]) -> dict[str, Any]:
    fields = {"source", "source_ref", "observed_at", "status", "detail"}
    described: dict[str, Any] = {
        pull.provider: {"record": pull.key} | pull.model_dump(mode="json", include=fields, exclude_none=True)
        for pull in used
    }
    return described or {"detail": "Not pulled: it is off, or adds to no catalogue of this day."}
