"""Every table: its transform and its checks, in the order in which they are made.

Their parameters name their inputs: other tables, seeds, parts, `day`, `observations`, `earlier_sizes` and
`earlier_prices`. The assets' lineage is read from them, so the graph cannot disagree with the code.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from compute_assets.pipeline import checks, price_checks, regional_checks
from compute_assets.pipeline.checks import Check, Finding
from compute_assets.transforms import accelerators, countries, coverage, normalize, prices, regional, tiers


@dataclass(frozen=True)
class TableSpec:
    transform: Callable[..., pl.DataFrame]
    group: str
    checks: tuple[Check, ...] = ()

    @property
    def inputs(self) -> list[str]:
        """What the transform and the checks take, apart from the table itself."""
        names = (name for function in (self.transform, *(c.find for c in self.checks)) for name in parameters(function))
        return [name for name in dict.fromkeys(names) if name != self.transform.__name__]


def parameters(function: Callable[..., object]) -> list[str]:
    return list(inspect.signature(function).parameters)


def _references(find: Callable[..., list[Finding]]) -> Check:
    return Check("references", "The table agrees with the tables that it refers to.", find)


def _warning(find: Callable[..., list[Finding]], description: str) -> Check:
    return Check(find.__name__, description, find, blocking=False)


_SPECS = (
    TableSpec(
        normalize.zones,
        "normalized",
        (_warning(checks.regions_known, "Every region is in the seeds."),),
    ),
    TableSpec(
        coverage.coverage,
        "normalized",
        (
            _references(checks.coverage_references),
            _warning(checks.all_observed, "Every provider and region was observed."),
        ),
    ),
    TableSpec(
        normalize.zone_instances,
        "normalized",
        (
            _references(checks.instance_references),
            _warning(checks.chips_identified, "Every accelerator was identified."),
            _warning(
                checks.no_sharp_fall,
                f"No provider lost more than {checks.SHARP_FALL:.0%} of its zones or offerings since its previous "
                "snapshot from the same source.",
            ),
        ),
    ),
    TableSpec(
        tiers.zone_accelerators,
        "classified",
        (
            _references(checks.accelerator_references),
            _warning(checks.chips_listed, "Every chip is in the method's table."),
        ),
    ),
    TableSpec(tiers.zone_tiers, "classified", (_references(checks.tier_references),)),
    TableSpec(accelerators.accelerators, "classified"),
    TableSpec(
        countries.country_shares,
        "marts",
        (
            _references(checks.share_references),
            Check("shares_add_up", "Each country's shares add up to 1.", checks.shares_add_up),
        ),
    ),
    TableSpec(countries.gpu_counts, "marts", (_references(checks.count_references),)),
    TableSpec(
        regional.region_accelerators,
        "marts",
        (
            _references(regional_checks.regional_references),
            _warning(regional_checks.listed_names_known, "Every chip and region of a list by region is in the seeds."),
        ),
    ),
    TableSpec(regional.region_listings, "marts"),
    TableSpec(countries.country_profiles, "marts", (_references(checks.profile_references),)),
    TableSpec(
        prices.instance_prices,
        "marts",
        (
            _references(price_checks.price_references),
            _warning(
                price_checks.prices_steady,
                f"No on-demand price moved by over {price_checks.LARGE_MOVE:.0%} since its previous snapshot.",
            ),
            _warning(price_checks.price_sources_agree, "No two sources disagree on an on-demand price."),
            _warning(price_checks.prices_matched, "Every priced chip and part belongs to a known machine."),
        ),
    ),
    TableSpec(prices.country_prices, "marts", (_references(price_checks.country_price_references),)),
    TableSpec(prices.country_premiums, "marts"),
)

TABLES = {spec.transform.__name__: spec for spec in _SPECS}
MARTS = [name for name, spec in TABLES.items() if spec.group == "marts"]
STAGED = [name for name in TABLES if name not in MARTS]
# The checks that compare a day with earlier ones.
LOOKING_BACK = {
    check.name
    for spec in _SPECS
    for check in spec.checks
    if any(name.startswith("earlier_") for name in parameters(check.find))
}
