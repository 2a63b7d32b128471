"""Every way to deploy a job, the pick among them, and the rows that list them by chip or by zone."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from compute_assets.planning.chips import ZONE, Row
from compute_assets.planning.costs import COSTS, ENERGY, PRICE, own_price, with_costs, with_energy, with_prices
from compute_assets.planning.deployments import deployments, divides_heads, machines, on_any_machine
from compute_assets.planning.layouts import TOO_SLOW, Machine, Planner
from compute_assets.planning.lineup import Lineup
from compute_assets.planning.load import DEFAULT_MAX_TPOT_MS
from compute_assets.planning.memory import NETWORK, Job
from compute_assets.planning.picks import BEST_FIRST, BY_SIZE, IS_FIRM, Choices, with_catches
from compute_assets.vocabulary import CHIP_KEY

_SIZE = ("memory_gb", "need_gb", "precision", "has_precision")
_CHIP = (*_SIZE, "tier", "extended_tier", "assumed_variant", "unverified")
_JOB = (
    *("params_b", "active_params_b", "weights_gb", "kv_cache_gb", "compute_precision"),
    *("max_concurrency", "tokens_per_second", "divides_heads", *PRICE),
)
_SPEED = (
    *("tpot_ms", "tpot_ms_low", "tpot_ms_high", "ttft_ms", "ttft_ms_low", "ttft_ms_high", "tokens_per_second_low"),
    *(
        "tokens_per_second_high",
        "tokens_per_second_bound",
        "outside_measured",
        "train_tokens_per_second",
        "train_hours",
    ),
)
_LAYOUT = ("replicas", "tensor_parallel", "pipeline_parallel", "expert_parallel", "chips_used")
_PLAN = (*_LAYOUT, "max_tpot_ms", *_SPEED, *COSTS, "activations_gb", "catches", "is_pick")
# The offering whose price a chip's row has.
_PRICED = (
    *("country", "provider", "zone_id", "instance_type"),
    *("instances_needed", "availability", "chips_rented", "tokens_per_second"),
)
_BY_CHIP = (
    *(*CHIP_KEY, "chips_needed", "span", "max_instance_chips", *_CHIP, "zone_count", "country_count", "countries"),
    *("snapshot_date", *_JOB, *(f"priced_{column}" for column in _PRICED), "network_gbps", "^observed_(from|to)$"),
    *(*_PLAN, "obstacle"),
)
_BY_ZONE = (
    *("country", "provider", "region", "zone_id", "instance_type", "instances_needed", *CHIP_KEY, "accelerator_count"),
    *("chips_needed", "span", "availability", "offering_kind", "total_memory_gb", "vcpus", "memory_gib"),
    *(*_CHIP, "snapshot_date", *_JOB, "chips_rented", "network_gbps", *ENERGY, "^observed_on$", *_PLAN),
)
_CAN_BE_DEPLOYED = pl.col("obstacle").is_null()
# A default target that one sequence alone barely keeps would take a replica for every user.
_HEADROOM = 1.25


@dataclass(frozen=True)
class Fit:
    job: Job
    choices: Choices
    lineup: Lineup
    chips: pl.DataFrame
    planner: Planner
    planned: pl.DataFrame
    """Each offering of the chips with its plan, or with its obstacle."""
    prices: pl.DataFrame
    knows_zones: bool

    @classmethod
    def of(
        cls,
        job: Job,
        choices: Choices,
        lineup: Lineup,
        chips: pl.DataFrame,
        offerings: pl.DataFrame,
        prices: pl.DataFrame,
        *,
        knows_zones: bool,
    ) -> "Fit":
        """The default target is doubled until it can be kept. A layout that the user fixed has no default target."""
        constants = dict(lineup.seed("speed").select("name", "value").rows())
        offered = machines(offerings, chips, lineup)

        def within(target: float | None) -> "Fit":
            planner = Planner(job, constants, target)
            return cls(job, choices, lineup, chips, planner, deployments(offered, lineup, planner), prices, knows_zones)

        if job.load.max_tpot or job.load.tensor_parallel or not (job.model and job.serves):
            return within(job.load.max_tpot)
        fit = within(target := DEFAULT_MAX_TPOT_MS)
        if fit.too_slow is None:
            return fit
        while target < _HEADROOM * fit.too_slow["tpot_ms"]:
            target *= 2
        return within(target)

    def priced(self, prices: pl.DataFrame) -> pl.DataFrame:
        """The offerings at these prices, best first, with those that have an obstacle."""
        rows = with_costs(with_prices(self.planned, prices), own_price(self.choices.own_prices, self.lineup))
        return with_catches(rows, self.job).sort(BEST_FIRST, nulls_last=True)

    @cached_property
    def considered(self) -> pl.DataFrame:
        return self.priced(self.prices)

    @cached_property
    def every(self) -> pl.DataFrame:
        """The deployments, best first, whatever they cost."""
        return self.considered.filter(_CAN_BE_DEPLOYED)

    @cached_property
    def usable(self) -> pl.DataFrame:
        return self.every.filter(self.choices.affordable)

    @cached_property
    def anywhere(self) -> pl.DataFrame:
        """Each chip's plan in the largest machine that is known of it, with the columns of a deployment."""
        largest = self.usable.group_by(CHIP_KEY).agg(largest=pl.col("chips_each").max().ceil().cast(pl.Int64))
        chips = self.chips.join(largest, on=CHIP_KEY, how="left")
        chips = chips.with_columns(max_instance_chips=pl.coalesce("largest", "max_instance_chips")).drop("largest")
        rows = pl.concat([self.considered.clear(), on_any_machine(chips, self.lineup, self.planner)], how="diagonal")
        rows = with_catches(with_costs(rows, own_price(self.choices.own_prices, self.lineup)), self.job)
        order = ("rank", "train_cost", "price_per_hour", "chips_used", pl.col("outside_measured").is_not_null())
        return rows.sort(*order, "memory_gb", *CHIP_KEY, nulls_last=True)

    @cached_property
    def _contest(self) -> pl.DataFrame:
        """What the pick is chosen from if the target and the budget allow: those with a firm price, if any has one."""
        rows = self._contenders(self.considered if self.knows_zones else self.anywhere)
        if rows.select(IS_FIRM.any()).item():
            return rows.filter(IS_FIRM)
        return rows.sort("rank", pl.coalesce("chips_rented", "chips_used"), maintain_order=True)

    def _contenders(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.filter(_CAN_BE_DEPLOYED | (pl.col("obstacle") == TOO_SLOW), pl.col("chips_used").is_not_null())
        return rows if self.job.serves else rows.filter(~pl.col("has_slow_network"))

    def ranked_at(self, prices: pl.DataFrame) -> pl.DataFrame:
        """The deployments with a firm price among these, best first."""
        return self._contenders(self.priced(prices)).filter(_CAN_BE_DEPLOYED, IS_FIRM)

    @cached_property
    def too_slow(self) -> Row | None:
        """The fastest of the mildest rank, if none of that rank keeps the target."""
        rows = self._contest.filter(pl.col("rank") == pl.col("rank").min())
        return None if rows["obstacle"].has_nulls() else _first(rows.sort("tpot_ms", maintain_order=True))

    @cached_property
    def ranked(self) -> pl.DataFrame:
        """The deployments that can be the pick, best first, whatever they cost."""
        return self._contest.filter(_CAN_BE_DEPLOYED)

    @cached_property
    def pick(self) -> Row | None:
        """A tighter target never makes a deployment with a worse catch the pick, since it might be a cheaper one."""
        return None if self.too_slow else _first(self.ranked.filter(self.choices.affordable))

    def instances_at(self, target: float) -> int | None:
        """How many of the pick's machines would keep another target."""
        if self.pick is None or self.pick["zone_id"] is None:
            return None
        machine = Machine.of(self.pick, self.lineup, for_rent=True)
        return replace(self.planner, max_tpot=target).plan(machine).instances_needed

    def best_of_each_chip(self) -> pl.DataFrame:
        """One with a price if there is one. A chip that no zone can deploy has its plan in any machine."""
        unpriced = pl.col("price_per_hour").is_null()
        rows = self._listed().sort(*([~IS_FIRM] if self.job.model else []), unpriced, maintain_order=True)
        rows = pl.concat([rows, self.anywhere]).unique(CHIP_KEY, keep="first", maintain_order=True)
        return rows.sort(~_CAN_BE_DEPLOYED, maintain_order=True)

    def by_chip(self, presence: pl.DataFrame) -> pl.DataFrame:
        """`presence` has the chips to list, with their counts of zones."""
        rows, has_price = self._marked(self.best_of_each_chip()), pl.col("price_per_hour").is_not_null()
        rows = rows.with_columns(
            pl.when(has_price & pl.col("zone_id").is_not_null()).then(name).alias(f"priced_{name}") for name in _PRICED
        )
        of_the_chip = ["max_instance_chips"]
        if self.job.model is None:
            # The simple rule's figures are for `chips_needed`, and not for the chips that are rented.
            of_the_chip += ["span", "chips_used", "tokens_per_second", *_SPEED]
            rows = rows.sort("chips_needed", "memory_gb", *CHIP_KEY)
        rows = rows.drop(*of_the_chip, "snapshot_date").join(
            self.anywhere.select(*CHIP_KEY, *of_the_chip), on=CHIP_KEY, maintain_order="left"
        )
        rows = self.choices.sorted(rows.join(presence, on=CHIP_KEY, maintain_order="left"))
        rows = rows.sort(pl.col("zone_count").fill_null(0) == 0, maintain_order=True)
        # The figures of a plan that cannot be deployed would mislead.
        planned = ("span", "max_concurrency", "tokens_per_second", *PRICE, *_LAYOUT, *_SPEED, *COSTS, "catches")
        return rows.with_columns(
            pl.when(_CAN_BE_DEPLOYED).then(pl.col(planned)),
            pl.when(pl.col("span") == NETWORK).then("network_gbps"),
            divides_heads(self.job, rows["chips_needed"]),
        ).select(_BY_CHIP)

    def by_zone(self, grids: pl.DataFrame) -> pl.DataFrame:
        rows = self._listed()
        if not self.choices.all_offerings:
            if self.job.model:
                rows = rows.sort(~self._is_pick(), maintain_order=True)
            rows = rows.unique(ZONE, keep="first", maintain_order=True)
        rows = self.choices.sorted(with_energy(self._marked(rows), grids).sort("country", *ZONE, maintain_order=True))
        return rows.with_columns(divides_heads(self.job, rows["chips_rented"])).select(_BY_ZONE)

    def _listed(self) -> pl.DataFrame:
        return self.usable if self.job.model else self.usable.sort(BY_SIZE, nulls_last=True)

    def _is_pick(self) -> pl.Expr:
        key, pick = (*ZONE, "instance_type", *CHIP_KEY, "accelerator_count"), self.pick
        return pl.all_horizontal(pl.col(name).eq_missing(pick[name]) for name in key) if pick else pl.col("rank") < 0

    def _marked(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(is_pick=self._is_pick(), max_tpot_ms=pl.lit(self.planner.max_tpot, pl.Float64))


def _first(rows: pl.DataFrame) -> Row | None:
    return rows.row(0, named=True) if rows.height else None
