"""The commands. Each is imported only when it is run, and --help lists them under their jobs."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import typer
from typer.core import TyperGroup

from compute_assets.api import QUESTIONS

# The commands that are not questions, each with its module in `cli/commands`.
_OTHERS = {
    "Share and cite": {
        "report": "report",
        "site": "report",
        "export": "export",
        "snapshots": "snapshots",
        "verify": "verify",
    },
    "Get data": {"demo": "run", "run": "run", "backfill": "history", "import": "imports", "context": "context"},
    "Set up and maintain": {"doctor": "doctor", "ui": "run", "rebuild": "history", "classify": "classify"},
}
_MODULES = {name: module for commands in _OTHERS.values() for name, module in commands.items()}
_JOBS = {name: job for name, (job, _) in QUESTIONS.items()} | {name: job for job in _OTHERS for name in _OTHERS[job]}


@cache
def _group(module: str) -> TyperGroup:
    app = typer.Typer(rich_markup_mode=None)
    app.add_typer(import_module(f"compute_assets.cli.commands.{module}").commands)
    return typer.main.get_group(app)


class _ByName(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        if name not in QUESTIONS:
            return _group(_MODULES[name]).commands[name]
        if find_spec(f"compute_assets.cli.commands.{name}"):
            return _group(name).commands[name]
        from compute_assets.cli.questions import command

        return command(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_JOBS)

    def __len__(self) -> int:
        return len(_JOBS)


class Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _ByName()  # type: ignore[assignment]

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_JOBS)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _JOBS))
        for job in dict.fromkeys(_JOBS.values()):
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), self._summary(name)) for name in _JOBS if _JOBS[name] == job])

    def _summary(self, name: str) -> str:
        return QUESTIONS[name][1] if name in QUESTIONS else (self.commands[name].help or "").partition("\n\n")[0]
