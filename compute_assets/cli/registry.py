"""The commands. Each is imported only when it is run, and --help lists them under their jobs."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from compute_assets.api import QUESTIONS

_SHARE, _GET, _MAINTAIN = "Share and cite", "Get data", "Set up and maintain"

# The commands that are not questions. Each has its heading and its line in --help, and its module in `cli/commands`.
_OTHERS = {
    "report": (_SHARE, "Write the report, or a country's brief, as one HTML file that works offline.", "report"),
    "site": (_SHARE, "Write a static site: the report, each country's page, the data and a feed.", "report"),
    "export": (_SHARE, "Write the marts to files, with a datapackage.json.", "export"),
    "snapshots": (_SHARE, "List the published days, each with its own id and its last-known id.", "snapshots"),
    "verify": (_SHARE, "Check that a snapshot is intact, and reproduce it from raw.", "verify"),
    "demo": (_GET, "Publish a real AWS catalogue, with no keys or network.", "run"),
    "run": (_GET, "Pull the providers' catalogues and publish a day.", "run"),
    "backfill": (_GET, "Publish past days from the public archives.", "history"),
    "import": (_GET, "Add a provider from a spreadsheet, and republish its days.", "imports"),
    "context": (_GET, "Pull and publish estimates of capacity, energy and population.", "context"),
    "doctor": (_MAINTAIN, "Check each provider's credentials with a few cheap calls, and say what to set.", "doctor"),
    "ui": (_MAINTAIN, "Start the Dagster UI and its daemon.", "run"),
    "rebuild": (_MAINTAIN, "Repair stored days, and recompute them with the current seeds, offline.", "history"),
    "classify": (_MAINTAIN, "Show the chip and the tiers that a provider's spelling gets.", "classify"),
}
LISTED = QUESTIONS | {name: (job, summary) for name, (job, summary, _) in _OTHERS.items()}


@cache
def _group(module: str) -> TyperGroup:
    app = typer.Typer(rich_markup_mode=None)
    app.add_typer(import_module(f"compute_assets.cli.commands.{module}").commands)
    return typer.main.get_group(app)


class _ByName(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        if name not in QUESTIONS:
            return _group(_OTHERS[name][2]).commands[name]
        from compute_assets.cli.questions import command

        return command(name)

    def __iter__(self) -> Iterator[str]:
        return iter(LISTED)

    def __len__(self) -> int:
        return len(LISTED)


class Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _ByName()  # type: ignore[assignment]

    def list_commands(self, ctx: Any) -> list[str]:
        return list(LISTED)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, LISTED))
        for heading in dict.fromkeys(job for job, _ in LISTED.values()):
            rows = [(name.ljust(width), summary) for name, (job, summary) in LISTED.items() if job == heading]
            with formatter.section(heading):
                formatter.write_dl(rows)
