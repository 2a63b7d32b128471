"""`demo`, `run` and `ui`."""

from datetime import date
from typing import Annotated

import typer

from compute_assets import clock
from compute_assets.cli import output
from compute_assets.cli.options import (
    FormatOption,
    PullProviderOption,
    RefreshOption,
    RequireOption,
    SourceOption,
    day_option,
)
from compute_assets.cli.output import Format
from compute_assets.cli.summary import report_run
from compute_assets.errors import ComputeAssetsError
from compute_assets.settings import Settings

commands = typer.Typer()


@commands.command()
def demo(form: FormatOption = Format.TABLE) -> None:
    """Publish a real AWS catalogue, with no keys or network."""
    from compute_assets.sources import bundled

    output.note(f"Publishing the bundled AWS catalogue of {bundled.DAY} ...")
    from compute_assets.answers import shares
    from compute_assets.cli.printer import print_answer
    from compute_assets.launch.launcher import Launcher
    from compute_assets.marts.connection import connect_to
    from compute_assets.marts.selection import Selection

    with Launcher(Settings.load()) as launcher:
        published = launcher.run(bundled.DAY, [bundled.PROVIDER], demo=True)
    output.note("")
    with connect_to(launcher.store) as con:
        selection = Selection(con, bundled.DAY, last_known=False)
        print_answer(shares.answer(selection), form, quiet=True)
    report_run(launcher.store, bundled.DAY, published.warnings, reasons=False)


@commands.command()
def run(
    day: Annotated[date | None, day_option("--date", "The day to publish. Default: today, in UTC.")] = None,
    provider: PullProviderOption = None,
    refresh: RefreshOption = False,
    source: SourceOption = None,
    require: RequireOption = None,
) -> None:
    """Pull the providers' catalogues and publish a day."""
    started = clock.now()
    day = day or started.date()
    clock.check_day(day)
    output.note(f"Running {day} ...")
    from compute_assets.launch.launcher import Launcher

    with Launcher(Settings.load(), started) as launcher:
        published = launcher.run(day, provider or (), refresh=refresh, source=source, require=require or ())
    report_run(launcher.store, day, published.warnings)
    if published.unmet:
        raise ComputeAssetsError(published.unmet)


@commands.command()
def ui(
    host: Annotated[str, typer.Option(help="The address to listen on. The UI has no login.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 3000,
) -> None:
    """Start the Dagster UI and its daemon."""
    from compute_assets.launch.ui import start

    output.note(f"Starting Dagster at http://{host}:{port}. Ctrl-C stops it.")
    start(Settings.load(), host, port)
