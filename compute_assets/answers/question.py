"""`@question` makes a public function of a function that opens what it needs and yields an Answer."""

import inspect
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any, ParamSpec, get_args, get_origin, get_type_hints

import polars as pl

from compute_assets.answers.answer import Answer
from compute_assets.answers.credits import Credits

P = ParamSpec("P")

_LOG = logging.getLogger("compute_assets")
_RESULT = "The frame also has the `id` to cite, which `snapshot=` takes, and its `notes` and `credits`."


class Rows(pl.DataFrame):
    """A Polars frame with what is needed to cite it. A frame that is computed from it has none of that."""

    id: str | None = None
    """Pass it as `snapshot=` to get the same rows again."""
    notes: list[str]
    """What was not observed, what was, and the limits."""
    _credits = Credits()

    @property
    def credits(self) -> list[str]:
        """Whose data the rows rest on, with its licences and dates."""
        return list(self._credits)

    @classmethod
    def _from_pydf(cls, py_df: Any) -> Any:
        # Polars makes each derived frame with this. The id does not name such a frame, so it is a plain one.
        return pl.DataFrame._from_pydf(py_df)


def question(ask: Callable[P, Iterator[Answer]]) -> Callable[P, Rows]:
    """The command is made from the same function: `inspect.unwrap` gives it back."""
    parameters = [plain.replace(annotation=without_option(plain.annotation)) for plain in parameters_of(ask)]
    signature = inspect.Signature(parameters, return_annotation=Rows)

    @wraps(ask)
    def function(*args: P.args, **kwargs: P.kwargs) -> Rows:
        try:
            given = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{ask.__name__}() {error}") from None
        given.apply_defaults()
        with contextmanager(ask)(*given.args, **given.kwargs) as answer:
            return _as_rows(answer)

    function.__doc__ = f"{inspect.getdoc(ask)}\n\n{_RESULT}"
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def parameters_of(ask: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    """With `**scope: Unpack[Scope]` spelled out as a keyword for each option."""
    for parameter in inspect.signature(ask).parameters.values():
        if parameter.kind is not parameter.VAR_KEYWORD:
            yield parameter
            continue
        [scope] = get_args(parameter.annotation)
        for name, hint in get_type_hints(scope, include_extras=True).items():
            default = False if without_option(hint) is bool else None
            yield inspect.Parameter(name, parameter.KEYWORD_ONLY, default=default, annotation=hint)


def without_option(hint: Any) -> Any:
    return get_args(hint)[0] if get_origin(hint) is Annotated else hint


def _as_rows(answer: Answer) -> Rows:
    rows, said = Rows(answer.data), [*answer.caveats, *answer.beside_rows, *answer.full_notes(), *answer.remarks]
    rows.id, rows.notes, rows._credits = answer.id, [*answer.gaps, *said], answer.credits()
    if _LOG.isEnabledFor(logging.INFO):
        for note in (*said, *rows.credits):
            _LOG.info(note)
    for gap in answer.gaps:
        warnings.warn(gap, stacklevel=3)
    return rows
