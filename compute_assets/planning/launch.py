"""A deployment as a SkyPilot task. Values pass through the YAML writer, and a command's words are quoted."""

import math
import re
import shlex
from typing import Any

import yaml

from compute_assets.errors import InputError
from compute_assets.planning.chips import Row, chip_label
from compute_assets.planning.memory import NETWORK, USABLE_SHARE, Job
from compute_assets.planning.models.model import Model
from compute_assets.text import some

# The clouds on which SkyPilot runs a container. It knows each by the same id.
CLOUDS = ("aws", "azure", "gcp", "nebius")
_PORT, _MOUNT = 8000, "/model"
# The image and the system, beside the weights.
_DISK_GB = 150
_MULTI_NODE = """\
head=$(echo "$SKYPILOT_NODE_IPS" | head -n1)
role=$([ "$SKYPILOT_NODE_RANK" = 0 ] || echo --headless)
{command} --nnodes "$SKYPILOT_NUM_NODES" --node-rank "$SKYPILOT_NODE_RANK" --master-addr "$head" $role
"""


class _Writer(yaml.SafeDumper):
    """Writes a script as a block of lines."""


_Writer.add_representer(
    str, lambda writer, text: writer.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


def task_file(job: Job, pick: Row, provisioning: str) -> tuple[str, str]:
    """The file's text, and the command that starts it with `{file}` in place of its name."""
    model, instances = job.model, pick["instances_needed"]
    if model is None:
        raise InputError("--launch needs a layout, which a size alone does not give. Use --model.")
    task: dict[str, Any] = {
        "name": re.sub("[^a-z0-9]+", "-", f"{job.task}-{model.name}".lower())[:40].strip("-"),
        "num_nodes": instances,
        "resources": _resources(job, pick, provisioning),
    }
    start, advice = "sky launch {file}", "The machines alone: add your own `setup` and `run`."
    if job.serves:
        # To SkyServe, a replica is a machine, or the machines that hold the model together.
        task["num_nodes"] = max(1, instances // pick["replicas"])
        task |= _serving(job, model, pick, math.ceil(pick["replicas"] / instances))
        task["resources"] |= {"image_id": f"docker:{pick['image']}", "ports": _PORT}
        if (copies := instances // task["num_nodes"]) > 1:
            task["service"] = {
                "readiness_probe": {"path": "/health", "initial_delay_seconds": 3600},
                "replicas": copies,
            }
            start = "sky serve up {file}"
        start += " --secret VLLM_API_KEY"
        advice = "The port is public, so set VLLM_API_KEY. For a gated model, add --secret HF_TOKEN."
    if provisioning == "spot":
        advice += " Spot machines can be taken back."
    body = yaml.dump(task, Dumper=_Writer, sort_keys=False, width=math.inf)
    return f"# Start it with: {start.format(file='FILE')}\n# {advice}\n{body}", start


def _resources(job: Job, pick: Row, provisioning: str) -> dict[str, Any]:
    provider = pick["provider"]
    if provider not in CLOUDS:
        raise InputError(f"The pick is at {provider}, and --launch knows {some(CLOUDS)}. Choose one with --provider.")
    if pick["image"] is None:
        raise InputError(f"The pick, {chip_label(pick)}, needs software of its own. Choose another with --chip.")
    # SkyPilot takes no zone at Azure, and AWS names its zones differently in each account.
    place = (provider, pick["region"], pick["zone_id"]) if provider == "gcp" else (provider, pick["region"])
    resources: dict[str, Any] = {"infra": "/".join(place)}
    if pick["instance_type"]:
        resources["instance_type"] = pick["instance_type"]
    else:
        resources["accelerators"] = f"{pick['accelerator_model'].split()[-1]}:{pick['accelerator_count']:g}"
    if pick["span"] == NETWORK and pick["has_fast_network"] and provider != "azure":
        resources["network_tier"] = "best"
    # A fine-tune also writes a checkpoint, and an engine may quantize 16-bit weights as it loads them.
    disk = _DISK_GB + max(2 * job.params / 10**9, job.weights_gb) + job.training_gb
    return resources | {"use_spot": provisioning == "spot", "disk_size": math.ceil(disk)}


def _serving(job: Job, model: Model, pick: Row, side_by_side: int) -> dict[str, Any]:
    load, task = job.load, dict[str, Any](secrets={"VLLM_API_KEY": None, "HF_TOKEN": ""})
    if model.repository is None and model.path is None:
        raise InputError(f"No weights are known for {model.name}. Give --model their Hugging Face id or folder.")
    if load.context and model.max_context and load.context > model.max_context:
        raise InputError(f"vLLM refuses a context beyond the model's {model.max_context:,} tokens. Lower --context.")
    weights = model.repository
    if model.path:
        weights = f"{_MOUNT}/model.gguf" if model.is_gguf else _MOUNT
        task["file_mounts"] = {weights: str(model.path.resolve())}
    words = ["vllm", "serve", weights, "--port", _PORT, "--tensor-parallel-size", pick["tensor_parallel"]]
    words += ["--gpu-memory-utilization", float(USABLE_SHARE)]
    # Without a context, the cache is what the allowance leaves, and vLLM finds the longest that fits.
    words += ["--max-model-len", load.context or "auto"]
    if load.concurrency > 1:
        words += ["--max-num-seqs", math.ceil(load.concurrency / pick["replicas"])]
    if pick["pipeline_parallel"] > 1:
        words += ["--pipeline-parallel-size", pick["pipeline_parallel"]]
    if side_by_side > 1:
        words += ["--data-parallel-size", side_by_side]
    # vLLM spreads experts over a machine's replicas too, and would cut each expert into yet more parts.
    if pick["expert_parallel"] or (model.experts and side_by_side > 1):
        words.append("--enable-expert-parallel")
    words += _formats(model, pick)
    command = shlex.join(map(str, words))
    is_multi_node = pick["instances_needed"] > pick["replicas"]
    return task | {"run": _MULTI_NODE.format(command=command) if is_multi_node else f"{command}\n"}


def _formats(model: Model, pick: Row) -> list[str]:
    words, stored = [], model.stored_precision
    if model.precision == "fp8" and stored in ("bf16", "fp16"):
        words += ["--quantization", "fp8"]
    elif model.precision != stored and {model.precision, stored} != {"bf16", "fp16"}:
        raise InputError(
            f"{model.name} is stored in {stored}, and vLLM cannot load it as {model.precision}. "
            f"Give --model a checkpoint in {model.precision}, or leave --precision out."
        )
    if model.precision == "fp16" or "bf16" not in (pick["number_formats"] or "bf16").split():
        words += ["--dtype", "float16"]
    if model.kv_precision == "fp8":
        words += ["--kv-cache-dtype", "fp8"]
    elif model.kv_precision not in ("bf16", "fp16"):
        raise InputError(f"--launch cannot set a cache in {model.kv_precision}. Use --kv-precision fp8 or bf16.")
    return words
