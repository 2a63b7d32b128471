"""The rows that may not belong to an import: another provider's, and those not on offer on its day."""

from contextlib import suppress
from datetime import date

from compute_assets.errors import InputError
from compute_assets.reference.names import provider_id, providers_like
from compute_assets.reference.seeds import Seeds
from compute_assets.sources.imports.columns import PLANNED
from compute_assets.tabular.sheet import Sheet
from compute_assets.text import some


def settle_scope(sheet: Sheet, provider: str, day: date, seeds: Seeds) -> None:
    """Each such row is refused, unless the user chose to keep it or to skip it."""
    _settle_providers(sheet, provider, set(seeds["providers"]["provider"]))
    launched = {line: row.pop("launch_date", None) for line, row in sheet.rows}
    planned = {line for line, row in sheet.rows if row.get("availability") == PLANNED}
    planned |= {line for line, period in launched.items() if period and period[1] > day}
    sheet.settle("planned", planned, None, f"The row is only planned, or its launch may be after {day}.")
    ends = {line: row.pop("end_date", None) for line, row in sheet.rows}
    ended = [
        line
        for line, row in sheet.rows
        if (end := ends[line]) and end[0] < day and row.get("availability") != "retired"
    ]
    sheet.settle("ended", ended, "end_date", f"The offer may have ended before {day}.")
    sheet.raise_problems()
    if sheet.skipped and not sheet.rows:
        raise InputError(f"--skip leaves no row of {sheet.name}. To withdraw an earlier import, give --remove.")
    for _, row in sheet.rows:
        if row.get("availability") == PLANNED:
            row["availability"] = "available"


def _settle_providers(sheet: Sheet, provider: str, built_in: set[str]) -> None:
    named = {line: _id(name) for line, row in sheet.rows if (name := row.pop("provider", None))}
    ids = sorted(set(named.values()))
    # The only name in a file is the user's own word for the provider, unless it is known as another's.
    alike = [
        each for each in ids if each not in built_in and (len(ids) == 1 or provider in providers_like(each, [provider]))
    ]
    own = alike[0] if provider not in ids and len(alike) == 1 else provider
    # A name that is written once for the rows below it could be left off any provider's row.
    for line, _ in sheet.rows if len(ids) > 1 and "other-providers" not in sheet.choices.keep else ():
        if line not in named:
            sheet.refuse(line, "provider", f"The cell is empty, and other rows have {some(ids)}. Fill it in.")
    others = [line for line, name in named.items() if name != own]
    cause = f"The row is not of {provider}: the file has {some(ids)}. An import is of one provider."
    sheet.settle("other-providers", others, "provider", cause)


def _id(name: str) -> str:
    with suppress(InputError):
        return provider_id(name)
    return name.casefold()
