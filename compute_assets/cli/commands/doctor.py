"""`doctor`: can each provider be pulled?"""

from collections.abc import Sequence
from typing import Annotated

import typer

from compute_assets.cli import output
from compute_assets.cli.options import FormatOption, ProviderOption
from compute_assets.errors import InputError
from compute_assets.settings import Settings
from compute_assets.text import plural

commands = typer.Typer()


@commands.command()
def doctor(
    provider: ProviderOption = None,
    form: FormatOption = output.Format.TABLE,
    live: Annotated[
        bool,
        typer.Option("--live", help="Try each source that needs no key, and say where it differs from its parser."),
    ] = False,
) -> None:
    """Check each provider's credentials with a few cheap calls, and say what to set.

    It prints no secret and stores nothing. It exits with 1 if a provider named with --provider cannot be pulled,
    or with --live if any source could not be read.
    """
    import polars as pl

    from compute_assets.sources.doctor import Finding, archives_note, diagnose

    settings = Settings.load()
    if live:
        _try_sources(provider or (), settings, form)
        return
    findings = diagnose(provider or (), settings)
    output.print_rows(pl.DataFrame(findings, schema=dict.fromkeys(Finding._fields, pl.String), orient="row"), form)
    output.note(archives_note(settings))
    if provider and any(finding.status not in ("ok", "archive_only") for finding in findings):
        raise typer.Exit(1)


def _try_sources(named: Sequence[str], settings: Settings, form: output.Format) -> None:
    import polars as pl

    from compute_assets.sources.doctor import chosen_providers
    from compute_assets.sources.live import DIFFERS, OFF, OK, Verdict, try_sources

    providers = chosen_providers(named, settings)
    verdicts = sorted(try_sources(providers, settings), key=lambda each: (each.status == OFF, each.status == OK))
    if not verdicts:
        raise InputError(f"Every source of {', '.join(providers)} needs a key. Leave out --live to check the keys.")
    tried = [each.status for each in verdicts if each.status != OFF]
    output.note(f"Read as expected: {tried.count(OK)} of {plural(len(tried), 'source')}.")
    output.print_rows(pl.DataFrame(verdicts, schema=dict.fromkeys(Verdict._fields, pl.String), orient="row"), form)
    if DIFFERS in tried:
        output.note(
            "differs: unless a proxy answered in its place, the source has changed. Upgrade, or report the row."
        )
    if set(tried) != {OK}:
        raise typer.Exit(1)
