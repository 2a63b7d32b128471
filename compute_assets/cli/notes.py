"""What a reading command says beside its rows: three short notes, all of them with --verbose, and none with --quiet."""

from typing import TYPE_CHECKING

from compute_assets.cli.output import Format, note
from compute_assets.cli.output import fitted as fitted

if TYPE_CHECKING:
    from compute_assets.marts.selection import Selection


def print_notes(selection: "Selection", *details: str, verbose: bool = False, quiet: bool = False) -> None:
    """Say which snapshot was read, who was observed and who was not. `details` are the command's own, for --verbose."""
    from compute_assets.answers.notes import full_notes, short_notes

    if verbose and not quiet:
        from compute_assets.answers.regional_credits import credit_lines
        from compute_assets.marts.regional import regional_chips

        note(*full_notes(selection), *credit_lines(regional_chips(selection)), *details)
    elif not quiet:
        note(*short_notes(selection))


def print_caption(form: Format, *lines: str, quiet: bool = False) -> None:
    """Print what the rows cannot be read without. It belongs to a table, and is a note beside CSV and JSON."""
    if lines and form is Format.TABLE:
        print("", *(fitted(line) for line in lines), sep="\n", flush=True)
    elif lines and not quiet:
        note(*lines)
