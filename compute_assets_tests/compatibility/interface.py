"""Print what users can rely on in the `compute_assets` that is on the path, one promise a line.

Every release runs this same script, so it uses only names that 0.1.0 has.
"""

import inspect
from enum import EnumType
from typing import get_args

import typer.main

import compute_assets
from compute_assets.cli.main import build_app
from compute_assets.definitions import defs


def commands():
    for name, command in typer.main.get_command(build_app()).commands.items():
        yield f"command {name}"
        arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
        for position, argument in enumerate(arguments):
            yield f"argument {name} {position} takes {argument.nargs}"
            if argument.nargs == -1:  # Any number.
                yield f"argument {name} {position} takes 1"
        for parameter in command.params:
            flags = [*parameter.opts, *parameter.secondary_opts]
            for label in [arguments.index(parameter)] if parameter in arguments else flags:
                if parameter not in arguments:
                    yield f"option {name} {label} {'alone' if parameter.is_flag else 'with a value'}"
                if parameter.multiple:
                    yield f"repeatable {name} {label}"
                if not parameter.required:
                    yield f"optional {name} {label}"
                kind = parameter.type_descriptor.annotation
                choices = [member.value for member in kind] if isinstance(kind, EnumType) else get_args(kind)
                if "|" in (parameter.metavar or ""):
                    choices = parameter.metavar.strip("<[]>").split("|")
                yield from (f"choice {name} {label} {choice}" for choice in choices if isinstance(choice, str))


def functions():
    for name in compute_assets.__all__:
        yield f"function {name}"
        for position, parameter in enumerate(inspect.signature(getattr(compute_assets, name)).parameters.values()):
            if parameter.kind <= parameter.VAR_POSITIONAL:
                yield f"position {name} {position} {parameter.name}"
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                yield f"keyword {name} {parameter.name}"
            if parameter.default is not parameter.empty:
                yield f"may be left out {name} {parameter.name}"


def definitions():
    repository = defs.get_repository_def()
    yield from (f"asset {key.to_user_string()}" for key in repository.asset_graph.get_all_asset_keys())
    yield from (f"check {key.to_user_string()}" for key in repository.asset_graph.asset_check_keys)
    yield from (f"job {job.name}" for job in repository.get_all_jobs())
    yield from (f"schedule {schedule.name}" for schedule in repository.schedule_defs)
    yield from (f"sensor {sensor.name}" for sensor in repository.sensor_defs)


if __name__ == "__main__":
    print(compute_assets.__file__, *commands(), *functions(), *definitions(), sep="\n")
