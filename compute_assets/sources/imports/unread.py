"""The rule that a column which would change the result is never passed over, whatever its header."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from compute_assets import clock
from compute_assets.errors import InputError
from compute_assets.reference.seeds import Seeds
from compute_assets.sources.imports.prices import NOT_ON_DEMAND
from compute_assets.tabular.cells import Cell, as_period
from compute_assets.tabular.sheet import Sheet
from compute_assets.tabular.words import fold

# Headers, folded, that may be a column which the table lacks. They are never guessed.
_HEADERS = {
    "availability": r".*(status|availability)|(in)?stock|(is)?(offered|active|live|enabled|online|operational)",
    "accelerator_count": r"(chip|card)?(count|qty|quantity)|chips|cards|units|gpu(num|number|amount)?",
    "gpu_memory": r"(gpu|video|accelerator)(ram|vram|mem|memory)(gi?b)?",
    "memory_gib": r"(system|host|main)?(ram|mem|memory)(gi?b)?",
    "vcpus": r"cpus|(v?cpu)?cores|v?cpucount",
    "instance_type": r"sku|flavou?r|shape|vm(size|type)|instance(name|size)",
    "launch_date": r".*(launch|golive).*|(open(ed|s|ing)|start(s|ed)?|release[ds]?|live)(on|date|year|from)?|eta|since",
    "end_date": r"(end(s|ed)?|clos(ed|ing|ure)|retire(d|ment)|expir(es|y)|sunset|deprecat(ed|ion))(on|date|year)?",
}
_PRICE_HEADER = re.compile(r"price|pricing|cost|\b(rate|hourly|monthly|usd|eur|gbp)\b|[$\u20ac\xa3]", re.IGNORECASE)
_PROVIDER_HEADER = re.compile(r"(cloud)?(vendor|operator|company|supplier)(name)?")
_NOT_ON_OFFER = re.compile(
    r"\b(planned|announced|upcoming|coming|soon|launching|opening|construction|roadmap|not (yet|offered|available)|"
    r"unavailable|inactive|retired|discontinued|decommissioned|closed|cancell?ed|sold out|out of stock)\b",
    re.IGNORECASE,
)
_NOT_PUBLIC = re.compile(r"edge(zone|location)?|localzone|wavelength(zone)?|gov(ernment|cloud)?|private(cloud)?|onprem")
_OTHER_UNIT = re.compile(r"^month$|monthly|(\bper |/ ?)(gpu|chip|card|mo|month|year|day|min|second)\b", re.IGNORECASE)
_MONEY = re.compile(r"[$\u20ac\xa3] ?\d[\d.,]*|\d[\d.,]* ?[$\u20ac\xa3]")
_CHIP_MAKERS = {"nvidia", "amd", "intel"}


def check_unread_columns(sheet: Sheet, seeds: Seeds) -> None:
    """Refuse each column that is not read, if its header or one of its cells says that it matters."""
    providers = {fold(name): row[0] for row in seeds["providers"].select("provider", "name").rows() for name in row}
    for place, cells in sheet.unread_columns().items():
        title = sheet.header.title(place)
        if doubt := _by_header(sheet, title, cells, providers) or _by_cells(sheet, title, cells):
            line, fix = doubt
            leave = f'give --ignore-column "{title}"' if title in sheet.header.titles else "empty the column"
            sheet.refuse(line, title, f"{fix} If it does not matter, {leave}.")
    sheet.raise_problems()


def _by_header(
    sheet: Sheet, title: str, cells: Mapping[Cell, int], providers: Mapping[str, str]
) -> tuple[int, str] | None:
    line, values = sheet.header.line, {fold(str(cell)) for cell in cells}
    for column, pattern in _HEADERS.items():
        if column not in sheet.header.places and re.fullmatch(pattern, fold(title)):
            return line, f'The column would not be read. If it is the {column}, give --column {column}="{title}".'
    names_prices = _PRICE_HEADER.search(title.replace("_", " ")) and any(re.search(r"\d", value) for value in values)
    if names_prices or any(_MONEY.fullmatch(str(cell)) for cell in cells):
        if any("price_per_hour" in row for _, row in sheet.rows):
            fix = "Give each price a row of its own, and say in a column named provisioning which are spot or reserved."
        else:
            fix = f'If each is for one instance for an hour, give --column price_per_hour="{title}"; '
            fix += f'if for one chip for an hour, --column price_per_chip_hour="{title}".'
        return line, f"The prices would not be read. {fix}"
    names_several = len(values) > 1 and _PROVIDER_HEADER.fullmatch(fold(title)) and not values & _CHIP_MAKERS
    if names_several or len({providers[value] for value in values if value in providers}) > 1:
        return line, f'The rows may be of several providers. If so, give --column provider="{title}".'
    if re.fullmatch(r"(gpu|accelerator)?(variant|formfactor)", fold(title)):
        return line, "The column would not be read. Add the variant to the chip's name, as in H100 SXM."
    return None


def _by_cells(sheet: Sheet, title: str, cells: Mapping[Cell, int]) -> tuple[int, str] | None:
    """The header counts as a cell, since a column of ticks under `Planned` says what its header says."""
    has_prices = any(row.get("price_per_hour") for _, row in sheet.rows)
    for cell, line in [(title, sheet.header.line), *cells.items()]:
        text = str(cell)
        if _NOT_ON_OFFER.search(text):
            fix = f'Say so in a column named availability, or give --column availability="{title}".'
        elif _is_future(cell) and not re.search("until|end|expir|valid", fold(title)):
            fix = f'If the offer starts then, give --column launch_date="{title}".'
        elif _NOT_PUBLIC.fullmatch(fold(text)):
            fix = "Only public zones count: remove the rows of the others."
        elif has_prices and "provisioning" not in sheet.header.places and NOT_ON_DEMAND.search(text.replace("_", " ")):
            fix = f'The price would count as on demand. If it is not, give --column provisioning="{title}".'
        elif has_prices and _OTHER_UNIT.search(text) and line != sheet.header.line:
            fix = (
                "Prices are read by the hour: a whole instance's in price_per_hour, one chip's in price_per_chip_hour."
            )
        else:
            continue
        return line, f"{text[:80]!r} would not be read. {fix}"
    return None


def _is_future(cell: Cell) -> bool:
    """A bare number, such as 2048, is no year unless its header says so."""
    if isinstance(cell, date) or (isinstance(cell, str) and re.search(r"\b2\d{3}\b", cell) and not cell.isdigit()):
        with suppress(InputError):
            return as_period(cell)[0] > clock.today()
    return False
