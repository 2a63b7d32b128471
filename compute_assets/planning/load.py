"""What a model is asked to do: the requests that it serves, or the tokens that it is trained on."""

from dataclasses import dataclass

from compute_assets.errors import InputError
from compute_assets.planning.arguments import parse_count, parse_positive, parse_size, parse_tokens

DEFAULT_MAX_TPOT_MS = 50.0
"""20 tokens a second for each user, which is several times as fast as people read."""
DEFAULT_TOKENS = 1024
"""Of a prompt, and of an answer."""
# Where only the context is given, a request fills it, and this share of it is the answer.
_OUTPUT_SHARE = 1 / 8
# Meta reports 38% to 43% for Llama 3 (arXiv:2407.21783, table 4).
DEFAULT_UTILIZATION = 40.0

_SERVING = ("concurrency", "input_tokens", "output_tokens", "max_tpot")
_TRAINING = ("batch_size", "train_tokens", "utilization")
_OF_A_SHAPE = ("context", *_SERVING, "batch_size", "tensor_parallel")


@dataclass(frozen=True)
class Load:
    context: int | None = None
    """The tokens that each sequence is given room for. Without it, the allowance stands for that room."""
    concurrency: int = 1
    input_tokens: float = DEFAULT_TOKENS
    output_tokens: float = DEFAULT_TOKENS
    lengths_given: bool = False
    max_tpot: float | None = None
    """In milliseconds, if the user gave it."""
    tensor_parallel: int | None = None
    batch_size: int = 1
    train_tokens: int | None = None
    utilization: float = DEFAULT_UTILIZATION / 100

    @classmethod
    def parse(cls, *, serves: bool, has_shape: bool, **options: str | float | None) -> "Load":
        """`options` are those of `fit`, and None is one that was left out."""
        given = {name: value for name, value in options.items() if value is not None}
        if flag := _first_flag(given, _TRAINING if serves else _SERVING):
            raise InputError(f"{flag} is for {'training. Add' if serves else 'serving. Leave it out, or drop'} --task.")
        if not has_shape and (flag := _first_flag(given, _OF_A_SHAPE)):
            raise InputError(f"{flag} depends on the model's shape. Use --model, or --allowance with --params.")
        lengths = {
            name: parse_tokens(given[name], what)
            for name, what in (("context", "context"), ("input_tokens", "input"), ("output_tokens", "output"))
            if name in given
        }
        if not lengths and (flag := _first_flag(given, ("concurrency", "batch_size"))):
            raise InputError(f"{flag} needs the length of a sequence. Add --context, as in --context 8k.")
        context = lengths.pop("context", None)
        prompt, answer = (float(lengths.get(name, DEFAULT_TOKENS)) for name in ("input_tokens", "output_tokens"))
        if context and not lengths:
            answer = max(1, context * _OUTPUT_SHARE)
            prompt = context - answer
        elif context and prompt + answer > context:
            raise InputError(
                f"{prompt:,.0f} tokens in and {answer:,.0f} out are more than the context of {context:,}. "
                "Lower --input-tokens or --output-tokens, or leave --context out."
            )
        counts = {
            name: parse_count(given[name], name.replace("_", " "))
            for name in ("concurrency", "batch_size", "tensor_parallel")
            if name in given
        }
        max_tpot, tokens = given.get("max_tpot"), given.get("train_tokens")
        return cls(
            context=context or (int(prompt + answer) if lengths else None),
            concurrency=counts.get("concurrency", 1),
            input_tokens=prompt,
            output_tokens=answer,
            lengths_given=bool(lengths),
            max_tpot=None if max_tpot is None else parse_positive(max_tpot, "--max-tpot", "ms", most=10**6),
            tensor_parallel=counts.get("tensor_parallel"),
            batch_size=counts.get("batch_size", 1),
            train_tokens=None if tokens is None else int(parse_size(tokens, "token", "number of tokens")),
            utilization=parse_positive(given.get("utilization", DEFAULT_UTILIZATION), "--utilization", "%", 100) / 100,
        )


def _first_flag(given: dict[str, str | float], names: tuple[str, ...]) -> str | None:
    return next((f"--{name.replace('_', '-')}" for name in names if name in given), None)
