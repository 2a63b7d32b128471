"""The `file` source: a provider's zones and offerings, from a user's table."""

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path

from compute_assets import clock
from compute_assets.catalogue import Catalogue, Offering, Price, RawFile, Region, Zone
from compute_assets.reference.country_names import country_code
from compute_assets.reference.names import provider_id
from compute_assets.reference.seeds import Seeds, load_seeds
from compute_assets.sources.fetched import Fetched
from compute_assets.sources.imports import release_0_1_0
from compute_assets.sources.imports.chips import check_chips
from compute_assets.sources.imports.columns import FIELDS
from compute_assets.sources.imports.prices import PRICE_FIELDS, settle_prices
from compute_assets.sources.imports.rows import FIGURES, agreed, grouped, offerings, settle_rows
from compute_assets.sources.imports.scope import settle_scope
from compute_assets.sources.imports.unread import check_unread_columns
from compute_assets.tabular.choices import Choices
from compute_assets.tabular.sheet import Row, Sheet, read_bytes, read_sheet
from compute_assets.vocabulary import UNIDENTIFIED

DETAILS = "import.json"
ROWS = "rows.json"
NOTE = "From a table that a user imported. It was not checked against the provider."


def read_import(
    path: Path,
    provider: str,
    home_country: str | None = None,
    known_countries: Mapping[str, str] | None = None,
    *,
    day: date | None = None,
    seeds: Seeds | None = None,
    choices: Choices | None = None,
) -> tuple[Fetched, Sheet]:
    """Check a table in full. Gives it as a raw pull, and as it was read.

    `known_countries` has the provider's regions in the seeds.
    """
    home = country_code(home_country) if home_country else None
    data = read_bytes(path)
    name = path.name.encode(errors="replace").decode()
    seeds = seeds or load_seeds()
    sheet = read_sheet(name, data, (*FIELDS, *PRICE_FIELDS), replace(choices or Choices(), has_options=True))
    settle_scope(sheet, provider_id(provider), day or clock.today(), seeds)
    settle_prices(sheet)
    check_chips(sheet, provider_id(provider), seeds)
    settle_rows(sheet, known_countries or {})
    check_unread_columns(sheet, seeds)
    stored_as = f"table-{name}" if name.lower() in (DETAILS, ROWS) else name
    details = {"file": stored_as, "rows": ROWS, "provider": provider_id(provider), "home_country": home}
    contents = {
        stored_as: data,
        ROWS: json.dumps([row._asdict() for row in sheet.rows]).encode(),
        DETAILS: json.dumps(details).encode(),
    }
    now = clock.now()
    return Fetched(name, now, {stored: RawFile(content, now) for stored, content in contents.items()}), sheet


def parse(files: Mapping[str, RawFile]) -> Catalogue:
    """The catalogue of the rows as they were checked, so that a later change to the reader moves no figure."""
    details = json.loads(files[DETAILS].content)
    if "rows" in details:
        checked = [Row(**row) for row in json.loads(files[details["rows"]].content)]
    else:
        checked = release_0_1_0.rows(details["file"], files[details["file"]].content, details["known_regions"])
    catalogue = Catalogue(unlisted="not_covered", note=NOTE, home_country=details["home_country"])
    for zone, region, country in sorted({(row["zone"], row["region"], row["country"]) for _, row in checked}):
        catalogue.add_region(Region(region, country=country))
        catalogue.add_zone(Zone(zone, region, country=country))
    for rows in offerings(checked).values():
        first = rows[0].values
        count, vcpus, memory, chip_memory = (agreed(rows, column) for column in FIGURES)
        chip = "" if first["accelerator"] == UNIDENTIFIED else first["accelerator"] or None
        offering = Offering(first.get("instance_type") or "", vcpus, memory, chip, count, chip_memory)
        for availability in dict.fromkeys(row.get("availability") or "available" for _, row in rows):
            catalogue.add_offering(offering, [first["zone"]], availability)
        named = {"accelerator_raw": chip, "accelerator_count": count, "accelerator_memory_gib": chip_memory}
        for (provisioning,), alike in grouped(rows, "provisioning").items():
            if amount := agreed(alike, "price_per_hour"):
                # Release 0.2.0 stored no provisioning.
                price = Price(
                    amount, agreed(alike, "currency"), provisioning or "on_demand", first["region"], first["zone"]
                )
                catalogue.prices.append(price._replace(instance_type=offering.instance_type, **named))
    return catalogue
