"""A model at a load: its memory, its layout, its speed and the training rules. No snapshot is needed."""

import json

import pytest

import compute_assets

LOAD = {"model": "llama-3.1-70b", "context": 32768, "concurrency": 200}
LAYOUT = ("replicas", "tensor_parallel", "pipeline_parallel")


def one(chip="h200", **job):
    [row] = compute_assets.fit(chip=chip, **job).to_dicts()
    return row


def layout(row):
    return tuple(row[column] for column in LAYOUT)


def test_llama_70b_for_200_users_at_32k_tokens(cli):
    arguments = ("fit", "--model", "llama-3.1-70b", "--context", "32k", "--concurrency", "200", "--chip", "h200")
    [row] = cli(*arguments, "--tensor-parallel", "8", "--format", "json").json()
    assert (round(row["weights_gb"], 1), round(row["kv_cache_gb"], 1), row["chips_needed"]) == (141.1, 2147.5, 19)
    assert row["need_gb"] == pytest.approx(row["weights_gb"] + row["kv_cache_gb"])
    # A chip has 123.1 GB beside the engine, less 17.6 of weights, for sequences of 1.34 GB.
    assert (layout(row), row["max_concurrency"], row["span"]) == ((3, 8, 1), 3 * 78, "one_instance")
    assert row == one(**LOAD, tensor_parallel=8)
    assert row["tpot_ms_low"] < row["tpot_ms"] < row["tpot_ms_high"] and row["ttft_ms_low"] < row["ttft_ms"]
    assert row["tokens_per_second"] < row["tokens_per_second_high"] <= row["tokens_per_second_bound"]
    text = " ".join(cli(*arguments).out.split())
    assert text.startswith("Fewest chips: 24 NVIDIA H200 SXM. Layout: 3 replicas, each on 8 chips (tensor parallel 8)")
    assert "141.1 GB of weights" in text and "The target is 50 ms" in text and "No run this long" in text


def test_a_fixed_layout_gets_replicas_for_memory_or_for_a_target_that_is_given():
    load = {"model": "llama-3.1-70b", "input_tokens": "8k", "output_tokens": 256, "concurrency": 64}
    free, kept = one(**load, tensor_parallel=8), one(**load, tensor_parallel=8, max_tpot="30ms")
    assert (free["replicas"], free["max_tpot_ms"]) == (1, None) and free["tpot_ms"] > 50
    assert kept["replicas"] > 1 and kept["tpot_ms"] <= 30
    missed = one(**load, max_tpot=2)
    assert (missed["obstacle"], missed["tpot_ms"], missed["replicas"], missed["is_pick"]) == (
        "too_slow",
        None,
        None,
        False,
    )


def test_the_default_target_gives_way_and_says_so(cli):
    assert one("l4", model="llama-3.1-70b", context="8k")["max_tpot_ms"] == 100
    out = cli("fit", "--model", "llama-3.1-70b", "--context", "8k", "--chip", "l4").out
    assert "The target is 100 ms, as nothing keeps 50. No run on this chip was measured." in " ".join(out.split())


def test_a_default_that_is_written_out_counts_as_given():
    assert one(**LOAD, allowance=40)["need_gb"] == pytest.approx(1.4 * one(**LOAD)["need_gb"])
    stored, widened = one(model="qwen3-32b-fp8"), one(model="qwen3-32b-fp8", precision="bf16")
    assert [(row["precision"], round(row["weights_gb"], 1)) for row in (stored, widened)] == [
        ("fp8", 34.3),
        ("bf16", 65.5),
    ]
    assert one(model="qwen3-32b-fp8", precision="int8")["compute_precision"] == "int8"


def test_without_a_context_the_allowance_stands_for_the_cache():
    row = one(model="mixtral-8x7b")
    assert (row["need_gb"], row["kv_cache_gb"], row["max_concurrency"]) == (pytest.approx(1.4 * 93.405), None, None)
    assert (row["params_b"], row["active_params_b"]) == pytest.approx((46.70, 12.88), rel=0.001)
    assert (layout(row), layout(one(model="mixtral-8x7b", allowance=0))) == ((1, 2, 1), (1, 1, 1))
    assert (one(params="70B")["params_b"], one(params="70B")["active_params_b"]) == (70, None)


def test_the_cache_has_a_precision_of_its_own():
    assert one(**LOAD, kv_precision="fp8")["kv_cache_gb"] == one(**LOAD, precision="fp8")["kv_cache_gb"] / 2


def test_a_context_beyond_the_models_is_noted(cli):
    assert "longer than the 32,768 tokens" in cli("fit", "--model", "mixtral-8x7b", "--context", "64k").out


def test_4_bit_weights_that_are_widened_need_no_4_bit_chip():
    assert [one(chip, model="gpt-oss-20b")["has_precision"] for chip in ("h200", "t4")] == [True, False]


@pytest.mark.parametrize(
    ("chip", "model", "sequences"),
    [
        pytest.param("h200", "deepseek-v3", 16, id="a latent cache is copied to every chip"),
        pytest.param("h100 sxm", "qwen3-235b-a22b", 6, id="4 KV heads are stored twice on 8 chips"),
    ],
)
def test_memory_is_counted_for_each_chip(chip, model, sequences):
    row = one(chip, model=model, context="32k", tensor_parallel=8)
    assert (layout(row), row["max_concurrency"]) == ((1, 8, 1), sequences)


def test_a_split_that_the_heads_do_not_allow_is_refused_and_never_planned(tmp_path):
    shape = {"hidden_size": 5120, "num_attention_heads": 40, "num_key_value_heads": 10, "num_hidden_layers": 40}
    config = tmp_path / "config.json"
    config.write_text(json.dumps(shape | {"model_type": "llama", "intermediate_size": 17920, "vocab_size": 32064}))
    with pytest.raises(ValueError, match=r"10 KV heads do not split over 4 chips.*can be 1, 2\."):
        one(model=config, tensor_parallel=4)
    row = one("l4", model=config, context="128k", max_tpot=1000, allowance=40)
    assert (row["chips_needed"], row["divides_heads"], layout(row), row["span"]) == (
        4,
        False,
        (1, 2, 2),
        "one_instance",
    )


def test_quantization_blocks_that_would_be_cut_ask_for_expert_parallelism():
    rows = [one(model="qwen3-235b-a22b-fp8", context="8k", tensor_parallel=chips) for chips in (4, 8)]
    assert [row["expert_parallel"] for row in rows] == [False, True]


def test_the_engine_has_room_of_its_own():
    row = one("h100 sxm", model="gpt-oss-120b", context="128k")
    assert (round(row["need_gb"]), row["chips_needed"], layout(row)) == (70, 1, (1, 2, 1))


def test_a_model_that_overflows_in_fp16_is_not_put_on_a_chip_without_bf16(cli):
    rows = compute_assets.fit(model="gemma-4-26b-a4b", context="4k", chip=["t4", "v100", "l4"])
    assert rows.filter("is_pick")["accelerator_model"].to_list() == ["NVIDIA L4"]
    assert set(rows.filter(is_pick=False)["obstacle"]) == {"no_bf16"}
    assert "overflows in FP16" in cli("fit", "--model", "gemma-4-26b-a4b", "--chip", "t4").out


def test_bandwidth_does_not_add_up_along_a_pipeline():
    row = one("l4", model="llama-3.1-70b", context="8k", concurrency=20, tensor_parallel=1)
    assert (layout(row), row["span"], row["outside_measured"]) == ((1, 1, 10), "network", "chip")
    assert row["tokens_per_second"] < row["tokens_per_second_bound"] == pytest.approx(20 * 300 / 139, rel=0.001)
    assert one("t4", params="70B", precision="int8")["tokens_per_second_bound"] == pytest.approx(4 * 320 / 70)


def test_a_model_is_split_by_layer_only_if_no_machine_holds_it():
    load = {"model": "llama-3.1-405b", "context": "8k", "max_tpot": 100}
    assert [layout(one(chip, **load)) for chip in ("h200", "h100 sxm")] == [(1, 8, 1), (1, 8, 2)]


SHORT = {"input_tokens": 1, "output_tokens": 2, "tensor_parallel": 1}


@pytest.mark.parametrize(
    ("job", "tokens_per_second"),
    [
        pytest.param({"model": "llama-3.1-8b", **SHORT}, 3350 / 15.011, id="the embedding table is not read"),
        pytest.param({"params": "8.03B"}, 3350 / 16.06, id="a size alone has no table"),
        pytest.param({"model": "llama-3.1-8b", "context": "128k"}, 3350 / 15.011, id="requests may be short"),
        pytest.param(
            {
                "model": "llama-3.1-8b",
                "context": "32k",
                "input_tokens": "8k",
                "output_tokens": "16k",
                "concurrency": 10,
            },
            33_500 / (15.009 + 42.950 / 4),
            id="the cache at its mean length, in 8 bits",
        ),
        pytest.param({"model": "qwen3-30b-a3b", **SHORT}, 3350 / (2 * (3.353 - 0.311)), id="active experts"),
        pytest.param(
            {"model": "qwen3-30b-a3b", **SHORT, "concurrency": 64},
            64 * 3350 / (2.461 + 0.984 * 57.982),
            id="a batch reads most experts",
        ),
        pytest.param({"model": "llama-3.1-8b", **SHORT, "concurrency": 5000}, 989e3 / 15.009, id="compute binds"),
    ],
)
def test_the_bound_on_decoding(job, tokens_per_second):
    row = one("h100 sxm", **job)
    assert row["tokens_per_second"] < row["tokens_per_second_bound"] == pytest.approx(tokens_per_second, rel=0.001)


def test_fp4_is_at_most_twice_as_fast_as_fp8():
    fp8, fp4 = (
        one("b200", model="llama-3.1-70b", precision=each, concurrency=5000, **SHORT) for each in ("fp8", "fp4")
    )
    assert fp4["tokens_per_second_bound"] == pytest.approx(2 * fp8["tokens_per_second_bound"])
    assert 1 < fp4["tokens_per_second"] / fp8["tokens_per_second"] < 2


@pytest.mark.parametrize(
    ("job", "need_gb"),
    [
        ({"params": "70B", "task": "lora"}, 140 + 2.24),
        ({"params": "70B", "task": "lora", "precision": "int8"}, 70 + 2.24),
        ({"params": "65B", "task": "qlora"}, 65 * 4.127 / 8 + 2.08),
        ({"params": "65B", "task": "QLoRA", "precision": "int4"}, 65 * 4.127 / 8 + 2.08),
        ({"model": "llama-3.1-8b", "task": "qlora"}, 6.979 * 4.127 / 8 + 2 * 1.051 + 0.257),
        ({"model": "qwen3-32b-fp8", "task": "finetune"}, 16 * 32.761),
    ],
)
def test_the_memory_of_training(job, need_gb):
    row = one(**job, allowance=0)
    assert (row["need_gb"], row["tokens_per_second"]) == (pytest.approx(need_gb, rel=0.001), None)


def test_activations_follow_the_context_and_the_batch():
    job = {"model": "llama-3.1-8b", "task": "lora"}
    short, long, wide = one(**job, context="2k"), one(**job, context="32k"), one(**job, context="32k", batch_size=4)
    # The logits alone are 32,768 x 128,256 x 8 bytes, or 33.6 GB.
    assert long["activations_gb"] == pytest.approx(52.14, rel=0.001)
    assert 16 * short["activations_gb"] == long["activations_gb"] == wide["activations_gb"] / 4
    assert [layout(row) for row in (short, long, wide)] == [(1, 1, 1), (1, 1, 1), (1, 2, 1)]


def test_tokens_to_train_on_give_hours_and_cost():
    job = {"params": "7B", "task": "finetune", "train_tokens": "1B", "own_price": {"h200": 3}}
    row, hours = one(**job), 6 * 7e9 * 1e9 / (2 * 989e12 * 0.4) / 3600
    assert (row["chips_needed"], row["train_hours"], row["train_cost"]) == pytest.approx(
        (2, hours, 6 * hours), rel=1e-5
    )
    assert one(**job, utilization="20%")["train_hours"] == pytest.approx(2 * hours)


def test_adapters_need_a_chip_that_can_finetune_and_state_their_rule(cli):
    result = cli("fit", "--params", "7B", "--task", "qlora", "--chip", "t4", "--verbose")
    assert "cannot finetune (--all adds them): NVIDIA T4" in result.out
    assert "0.2% of the parameters, at 16 bytes each" in " ".join(result.out.split()) and "2305.14314" in result.err
