"""What each chip can do: the specifications seed, and the mart made from it."""

import pandera.polars as pa

from compute_assets import vocabulary as words
from compute_assets.schemas.base import COUNTRY_CODE, MODEL, NOTE, Table, figure
from compute_assets.vocabulary import CHIP_KEY

CHIP_TIERS = (*words.RANKED_TIERS, words.UNCLASSIFIED)


class Specifications(Table):
    """One row per chip and variant. Figures are per chip, and null where they are unknown."""

    accelerator_model: str = pa.Field(description=MODEL)
    accelerator_variant: str = pa.Field(
        default="", description="Form factor or memory size. Empty if the chip comes in one form."
    )
    kind: str = pa.Field(nullable=True, isin=("gpu", "tpu", "asic", "fpga"), description="What sort of chip it is.")
    vendor: str = pa.Field(nullable=True, description="Who designs it.")
    vendor_country: str = pa.Field(nullable=True, str_matches=COUNTRY_CODE, description="Where the vendor is based.")
    architecture: str = pa.Field(nullable=True, description="The vendor's name for its design.")
    memory_gb: float = figure("Memory, as the vendor states it. Some mean GiB.")
    memory_type: str = pa.Field(nullable=True, description="The family of memory, such as HBM or GDDR.")
    bandwidth_gb_s: float = figure("Peak memory bandwidth, in GB/s.")
    dense_fp8_tflops: float = figure("Peak in FP8, without sparsity, and with sums kept in FP32.")
    dense_int8_tops: float = figure("Peak in INT8, without sparsity.")
    dense_bf16_or_fp16_tflops: float = figure(
        "Peak in `half_format`, without sparsity, and with sums kept in FP32. It holds for the other 16-bit format "
        "too, if `number_formats` lists that."
    )
    half_format: str = pa.Field(nullable=True, isin=("bf16", "fp16"), description="The format of the 16-bit peak.")
    number_formats: str = pa.Field(
        nullable=True,
        str_matches=r"^[a-z0-9]+( [a-z0-9]+)*$",
        description="Every format of 16 bits or fewer that it computes in at speed, separated by spaces; `fp32` if "
        "there is none.",
    )
    interconnect: str = pa.Field(nullable=True, description="What joins it to other chips.")
    interconnect_gb_s: float = figure("Bandwidth of its own fabric, in GB/s, both directions together.")
    fast_domain_chips: int = figure(
        "The most chips that its own fabric joins. Without `has_fast_fabric`, the most cards in one of Google's VMs."
    )
    has_fast_fabric: bool = pa.Field(
        nullable=True, description="Whether it has a fabric of its own. PCIe is none, even with an optional bridge."
    )
    max_instance_chips: int = figure("The most chips in one instance, in the row's sources. A cloud may sell more.")
    tdp_w: float = figure("Rated power, in watts.")
    matrix_unit_size: int = figure("The side of a TPU's square matrix unit. Smaller matrices are padded to it.")
    sparse_cores: int = pa.Field(nullable=True, ge=0, description="A TPU's SparseCores.")
    topology: str = pa.Field(nullable=True, description="How a TPU pod is wired.")
    vm_memory_gb: float = figure("The memory that a VM gets of one whole chip, where clouds give less than it has.")
    multiprocessors: int = figure("An NVIDIA GPU's streaming multiprocessors.")
    sram_mb: float = figure("Memory on the die, in MB.")
    rentable: bool = pa.Field(
        nullable=True,
        description="True if a public cloud has listed the model, false if it is only announced, null if neither is "
        "known.",
    )
    source: str = pa.Field(
        description="Where the figures come from, separated by ` | `. `unverified` marks a row, and "
        "`unverified: <columns>` some cells, that no source confirms."
    )
    note: str = pa.Field(nullable=True, description=NOTE)

    class Config:
        unique = CHIP_KEY


class Accelerators(Specifications):
    """One row per chip and variant, by today's specifications. Figures are per chip, and null where unknown."""

    peak_tflops: float = figure("Dense peak in `peak_precision`, in trillions of operations a second.")
    peak_precision: str = pa.Field(
        nullable=True,
        isin=("fp8", "int8", "bf16", "fp16"),
        description="FP8 if the chip has a peak in it, else INT8, else its 16-bit format.",
    )
    ridge_point: float = figure("Peak over bandwidth, in FLOP per byte. A job below it is memory-bound.")
    tier: str = pa.Field(isin=CHIP_TIERS, description="Its tier in the method's table.")
    extended_tier: str = pa.Field(
        isin=CHIP_TIERS, description="The same, with unlisted chips placed by comparison. Model-labelled."
    )
    unverified: str = pa.Field(
        nullable=True, description="The columns that no source confirms, separated by spaces, or `all`."
    )
