"""A question's command, made from the signature of its function."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import contextmanager
from datetime import date
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer

from compute_assets import api
from compute_assets.answers.options import Option
from compute_assets.answers.question import parameters_of
from compute_assets.cli.options import FormatOption, QuietOption, VerboseOption, day
from compute_assets.cli.output import Format
from compute_assets.cli.printer import print_answer

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_PRINTING = (
    inspect.Parameter("form", _KEYWORD, default=Format.TABLE, annotation=FormatOption),
    inspect.Parameter("verbose", _KEYWORD, default=False, annotation=VerboseOption),
    inspect.Parameter("quiet", _KEYWORD, default=False, annotation=QuietOption),
)


def command(name: str) -> Any:
    ask = inspect.unwrap(api.function(name))
    parameters = [each for each in parameters_of(ask) if each.kind is not each.VAR_POSITIONAL]
    defaults = {parameter.name: parameter.default for parameter in parameters}

    def run(form: Format, verbose: bool, quiet: bool, **given: Any) -> None:
        with contextmanager(ask)(**defaults | given) as answer:
            print_answer(answer, form, verbose=verbose, quiet=quiet)

    options = (_for_typer(parameter) for parameter in parameters if get_origin(parameter.annotation) is Annotated)
    run.__signature__ = inspect.Signature([*options, *_PRINTING])  # type: ignore[attr-defined]
    run.__annotations__ = {}
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name, help=api.QUESTIONS[name][1])(run)
    return typer.main.get_command(app)


def with_scope(run: Callable[..., None]) -> Callable[..., None]:
    """For a command that is no question: its `**scope` becomes the options that questions have."""
    own = inspect.signature(run).parameters
    parameters = [
        parameter.replace(kind=_KEYWORD) if parameter.name in own else _for_typer(parameter)
        for parameter in parameters_of(run)
        if get_origin(parameter.annotation) is Annotated
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {}
    return run


def _for_typer(parameter: inspect.Parameter) -> inspect.Parameter:
    option: Option
    hint, option = get_args(parameter.annotation)
    kind = _kind(hint)
    settings: dict[str, Any] = {"help": option.help, "metavar": option.metavar, "case_sensitive": False}
    if kind is date:
        settings |= {"parser": day, "metavar": option.metavar or "YYYY-MM-DD"}
    flag = option.flag or f"--{parameter.name.replace('_', '-')}"
    how = typer.Argument(**settings) if option.argument else typer.Option(flag, **settings)
    return parameter.replace(kind=_KEYWORD, annotation=Annotated[kind, how])


def _kind(hint: Any) -> Any:
    """The one type that the command line reads, of all those that Python takes."""
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    first, *others = (kind for kind in kinds if kind is not NoneType)
    if any(get_origin(kind) is Iterable for kind in kinds):
        return list[str]
    if date in kinds:
        return date
    return first if not others and (first in (bool, int) or get_origin(first) is Literal) else str
