"""Where a model fits: how many of each chip it takes, and which instance type in each zone."""

from dataclasses import dataclass

import polars as pl

from compute_assets.planning import fit_notes as notes
from compute_assets.planning.chips import PRESENCE, assumed_variants_note, unseen_note
from compute_assets.planning.costs import ENERGY, PRICE, Costs, with_network
from compute_assets.planning.deployments import LOAD, deployments, load_on, sized, span_of
from compute_assets.planning.fit_answer import answer
from compute_assets.planning.lineup import Lineup
from compute_assets.planning.memory import NETWORK, Job
from compute_assets.planning.offerings import ZONE, Offerings
from compute_assets.planning.picks import Choices, best_first
from compute_assets.planning.result import Result, note_on
from compute_assets.text import plural, some
from compute_assets.vocabulary import CHIP_KEY

_SIZE = ("memory_gb", "need_gb", "precision", "has_precision")
_CHIP_COLUMNS = (*_SIZE, "tier", "extended_tier", "assumed_variant", "unverified")
_JOB = ("params_b", "active_params_b", "weights_gb", "kv_cache_gb", "compute_precision", *LOAD, *PRICE)
# The offering whose price a chip's row has.
_PRICED = (
    "country",
    "provider",
    "zone_id",
    "instance_type",
    "instances_needed",
    "availability",
    "chips_rented",
    "tokens_per_second",
)
BY_CHIP = (
    *(*CHIP_KEY, "chips_needed", "span", "max_instance_chips", *_CHIP_COLUMNS, *PRESENCE),
    *(*_JOB, *(f"priced_{column}" for column in _PRICED), "network_gbps"),
)
BY_ZONE = (
    *("country", "provider", "region", "zone_id", "instance_type", "instances_needed", *CHIP_KEY, "accelerator_count"),
    *("chips_needed", "span", "availability", "offering_kind", "total_memory_gb", "vcpus", "memory_gib"),
    *(*_CHIP_COLUMNS, "snapshot_date", *_JOB, "chips_rented", "network_gbps", *ENERGY),
)


@dataclass(frozen=True)
class Fit:
    lineup: Lineup
    job: Job
    choices: Choices
    offerings: Offerings
    costs: Costs

    def result(self) -> Result:
        job, choices, offerings, by_zone = self.job, self.choices, self.offerings, self.choices.by == "zone"
        keys = [*offerings.chip_keys, *(offerings.uncounted.select(CHIP_KEY).rows() if by_zone else ())]
        named = self.lineup.named(choices.chips)
        known = self.lineup.with_unknown_variants(keys).filter(named)
        chips = sized(known, job, choices.every_tier)
        every = with_network(deployments(offerings.counted, chips, self.lineup, job), self.lineup.series)
        every = best_first(self.costs.added_to(every))
        usable = every.filter(choices.affordable)
        rows, caption, details = self._by_zone(chips, usable) if by_zone else self._by_chip(chips, usable)

        asked_about = known.join(offerings.counted, on=CHIP_KEY, how="semi") if by_zone or offerings.narrowed else known
        left_out = notes.left_out(asked_about, chips, offerings.counted.filter(named), job, choices.every_tier)
        if rows.is_empty() and offerings.observed and every.is_empty():
            caption += self._nothing_fits()
        # Someone who named a chip needs to know why it is missing.
        caption += left_out if choices.chips else []
        caption += [*notes.on_model(job), *notes.on_speed(job, rows), *notes.on_prices(every, rows, choices)]
        caption += notes.on_carbon(rows) if by_zone else []
        unverified = rows.filter(pl.col("unverified").str.contains(r"\b(all|memory_gb)\b"))
        doubts = [*assumed_variants_note(rows), *note_on(unverified, "Sized by an unverified memory figure")]
        short = notes.SHORT_LIMITS + " --verbose says what is left out or in doubt." * bool(
            left_out or details or doubts
        )
        opening = [*answer(job, choices, every, chips, offerings), notes.need(job)]
        sources = [*notes.sources(job), *(self.costs.grid_credits if by_zone else ())]
        every_note = [*opening, *offerings.notes, *left_out, *details, *caption, *doubts, *sources, notes.LIMITS]
        return Result(rows, [*dict.fromkeys(every_note)], offerings.gaps, [*caption, short], offerings.summary, opening)

    def _by_chip(self, chips: pl.DataFrame, usable: pl.DataFrame) -> tuple[pl.DataFrame, list[str], list[str]]:
        """The rows, the notes that belong under them, and further ones."""
        offerings = self.offerings
        largest = usable.group_by(CHIP_KEY).agg(largest=pl.col("chips_each").max().ceil().cast(pl.Int64))
        has_price = pl.col("price_per_hour").is_not_null()
        best = usable.sort(~has_price, maintain_order=True).unique(CHIP_KEY, keep="first", maintain_order=True)
        where = (pl.when(has_price).then(column).alias(f"priced_{column}") for column in _PRICED)
        best = best.select(*CHIP_KEY, *PRICE, "network_gbps", *where)
        rows = offerings.with_presence(chips, usable, self.lineup)
        rows = rows.filter(pl.col("zone_count") > 0) if offerings.narrowed or self.choices.max_price else rows
        rows = rows.join(largest, on=CHIP_KEY, how="left").join(best, on=CHIP_KEY, how="left")
        rows = rows.with_columns(max_instance_chips=pl.coalesce("largest", "max_instance_chips"))
        each = rows.to_dicts()
        spans = [span_of(self.lineup, row, row["chips_needed"], row["max_instance_chips"]) for row in each]
        loads = pl.DataFrame([load_on(self.job, row, row["chips_needed"]) for row in each], LOAD, orient="row")
        rows = rows.hstack(loads).with_columns(span=pl.Series(spans, dtype=pl.String))
        rows = rows.with_columns(pl.when(pl.col("span") == NETWORK).then("network_gbps"))
        rows = self.choices.sorted(rows.sort("chips_needed", "memory_gb", *CHIP_KEY))
        rows = rows.sort(pl.col("zone_count").fill_null(0) == 0, maintain_order=True).select(*BY_CHIP, *offerings.dates)
        unsized = usable.filter(pl.col("instances_needed").is_null().all().over(*ZONE, *CHIP_KEY))
        doubt = (
            f"Counted in {plural(unsized.select(ZONE).n_unique(), 'zone')} where the source does not say how many "
            "chips an instance has, so the model may not fit if they are slices"
        )
        return rows, note_on(unsized.unique(CHIP_KEY).sort(CHIP_KEY), doubt) + unseen_note(rows, offerings), []

    def _by_zone(self, chips: pl.DataFrame, usable: pl.DataFrame) -> tuple[pl.DataFrame, list[str], list[str]]:
        rows = usable if self.choices.all_offerings else usable.unique(ZONE, keep="first", maintain_order=True)
        rows = self.choices.sorted(rows.sort("country", *ZONE, maintain_order=True))
        rows = rows.select(*BY_ZONE, *(["observed_on"] if self.offerings.dates else []))
        details = []
        if unsized := rows.filter(pl.col("instances_needed").is_null()).select(ZONE).n_unique():
            details.append(
                f"In {plural(unsized, 'zone')} the source does not say how many chips an instance has, so "
                "instances_needed is unknown, and the model may not fit if they are slices."
            )
        if (rows["offering_kind"] == "attachable").any():
            details.append(
                "An attachable offering is chips, or a TPU slice, sold apart from any instance type. "
                "Some sources list only its largest size."
            )
        if elsewhere := deployments(self.offerings.uncounted, chips, self.lineup, self.job).select(ZONE).n_unique():
            details.append(
                f"Left out: {plural(elsewhere, 'uncounted location')} (edge, government, outside any zone and the "
                "like) where it would also fit. They are in the zone_instances table."
            )
        return rows, [], details

    def _nothing_fits(self) -> list[str]:
        unseen = self.offerings.providers_missing
        missing = f" Not fully observed: {some(unseen)}." if unseen else ""
        of = f" of {some(self.choices.chips)}" if self.choices.chips else ""
        return [
            f"None of the observed zones lists an offering{of} that is known to hold it and suit the task.{missing}"
        ]
