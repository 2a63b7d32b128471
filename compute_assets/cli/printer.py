"""The one printer of answers: as a table to read, or as CSV or JSON with all that is not a row on stderr."""

from collections.abc import Iterator

from compute_assets.answers.answer import Answer, Block, Line, Table
from compute_assets.cli.output import Format, fitted, note, print_rows, print_table


def print_answer(answer: Answer, form: Format, *, verbose: bool = False, quiet: bool = False) -> None:
    beside = []
    if form is Format.TABLE:
        for block in _blocks(answer):
            _print_block(block)
    else:
        print_rows(answer.data, form)
        beside = [*answer.gaps, *answer.caveats, *answer.beside_rows]
    if not quiet:
        notes = [*answer.full_notes(), *answer.credits()] if verbose else answer.notes()
        if lines := [*beside, *notes, *map(fitted, answer.remarks)]:
            note(*lines)


def _blocks(answer: Answer) -> Iterator[Block]:
    """The headline, the layout and what stands under it, with an empty line between them."""
    body = list(answer.layout()) if answer.layout else [Table(answer.rows)]
    said = {block.text for block in body if isinstance(block, Line)}
    under = [line for line in (*answer.gaps, *answer.caveats) if line not in said]
    for number, part in enumerate(filter(None, [answer.headline, body, under])):
        if number:
            yield ""
        yield from part


def _print_block(block: Block) -> None:
    if isinstance(block, Table):
        print_table(block.rows, figures=block.figures)
    else:
        print(fitted(*block) if isinstance(block, Line) else fitted(block), flush=True)
