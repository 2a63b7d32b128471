"""What a user wrote in an import is applied or refused, never dropped. All files are SYNTHETIC."""

import io
import json
import re
import shlex
from datetime import date, datetime

import pytest
import xlsxwriter

from compute_assets.errors import InputError
from compute_assets.sources.imports import parse, read_import
from compute_assets.tabular.choices import Choices
from compute_assets_tests.sources.test_imports import offers
from compute_assets_tests.tabular.forms import xlsx

DAY = date(2026, 5, 2)
HEAD = "zone,country,accelerator"
PRICED = f"{HEAD},accelerator_count"


@pytest.fixture
def files(tmp_path):
    def read(content, **choices):
        (tmp_path / "t").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_import(tmp_path / "t", "fjord", day=DAY, choices=Choices(**choices))[0].files

    return read


@pytest.fixture
def read(files):
    return lambda content, **choices: parse(files(content, **choices))


def two_rows(title, first, second):
    return f"{HEAD},{title}\nosl-1,NO,T4,{first}\nrey-1,IS,H100,{second}\n"


def workbook(mark, **options):
    """Reykjavik's row is marked."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEAD.split(","))
        sheet.write_row(1, 0, ["osl-1", "NO", "T4"])
        sheet.write_row(2, 0, ["rey-1", "IS", "H100"])
        mark(sheet, book.add_format({"font_strikeout": True}))
    return out.getvalue()


def strike_a_part(sheet, struck):
    sheet.write_rich_string(2, 2, struck, "H1", "00")


DOUBTFUL = {
    "status": ("planned", two_rows("status", "live", "planned")),
    "coming soon": ("planned", two_rows("Availability", "", "Coming soon")),
    **{
        f"launch {when}": ("planned", two_rows("Launch date", "2024", when))
        for when in ("2028", "2028-03-01", "Q3 2026", "2026 H1", "Jun 2026", "01/06/2026", "TBD")
    },
    "end": ("ended", two_rows("end_date", "2027", "2026-04")),
    "providers": ("other-providers", two_rows("provider", "Fjord Cloud", "Geysir")),
    "hidden": ("hidden", workbook(lambda sheet, _: sheet.set_row(2, options={"hidden": True}))),
    "struck": ("struck", workbook(lambda sheet, struck: sheet.write(2, 0, "rey-1", struck))),
    "struck in part": ("struck", workbook(strike_a_part)),
    "struck inline": ("struck", workbook(strike_a_part, constant_memory=True)),
    "struck in Markdown": ("struck", "zone|country|gpu\n-|-|-\nosl-1|NO|T4\nrey-1|IS|~~H100~~\n"),
}


@pytest.mark.parametrize(("doubt", "content"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_doubtful_row_is_refused_until_it_is_kept_or_skipped(read, doubt, content):
    with pytest.raises(InputError, match=rf"^[^\n]*line [34]\b.*--skip {doubt} .* --keep {doubt} [^\n]*$"):
        read(content)
    assert list(read(content, skip=(doubt,)).zones) == ["osl-1"]
    kept = read(content, keep=(doubt,))
    assert {(zone, each.accelerator_raw) for zone, each in offers(kept)} == {("osl-1", "T4"), ("rey-1", "H100")}
    assert {availability for _, availability in kept.zones_by_offering} == {"available"}


@pytest.mark.parametrize(
    "content",
    [
        two_rows("provider", "Nordic AB", "nordic ab"),
        two_rows("launch_date", "2025", "2026-05-02"),
        two_rows("Vendor", "NVIDIA", "AMD"),
        two_rows("State", "Oslo", "Capital"),
        two_rows("Disk", 2048, 2030),
        two_rows("Contract until", "2999-01-01", ""),
        two_rows("Price", "", ""),
        workbook(lambda sheet, struck: sheet.write(2, 3, "An old remark", struck)),
        workbook(lambda sheet, _: sheet.set_row(5, options={"hidden": True})),
    ],
    ids=range(9),
)
def test_what_changes_nothing_stops_nothing(read, content):
    assert list(read(content).zones) == ["osl-1", "rey-1"]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (two_rows("Stage", "", "planned"), "availability"),
        (two_rows("Live?", "yes", "yes"), "availability"),
        (two_rows("Go-live", 2024, 2028), "launch_date"),
        (two_rows("When", "", "Q1 2999"), "launch_date"),
        (xlsx([[*HEAD.split(","), "When"], ["z", "IS", "T4", datetime.fromisoformat("2999-01-01")]]), "launch_date"),
        (two_rows("Closed", "", 2025), "end_date"),
        (two_rows("Operator", "Fjord", "Geysir"), "provider"),
        (two_rows("Who", "AWS", "Google Cloud"), "provider"),
        (two_rows("Qty", 1, 8), "accelerator_count"),
        (two_rows("GPU RAM", 16, 80), "gpu_memory"),
        (two_rows("RAM", 16, 80), "memory_gib"),
        (two_rows("price,currency", "1,USD", "2,USD"), "price_per_hour"),
        (two_rows("List", "$1", "$2"), "price_per_hour"),
        (two_rows("price_per_hour,Market", "$1,on demand", "$2,spot"), "provisioning"),
    ],
    ids=range(14),
)
def test_a_column_that_may_matter_is_refused_with_flags_that_work(read, content, column):
    with pytest.raises(InputError, match=f"--column {column}=.*--ignore-column") as refusal:
        read(content)
    (title,) = shlex.split(re.search(r'--ignore-column (".*")', str(refusal.value))[1])
    assert read(content, ignored=(title,)).zones
    assert read(content, columns={column: title}, keep=("planned", "ended", "other-providers")).zones


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (two_rows("provider", "AWS", "AWS"), "line 2, column provider: The row is not of fjord"),
        (two_rows("provider", "Fjord", "Geysir") + "rey-2,IS,,\n", "line 4, column provider: The cell is empty"),
        (two_rows("Status", "", "Texas"), 'line 3, column availability: .* --ignore-column "Status"'),
        (two_rows("Notes", "", "Opening next year"), "line 3, column Notes: 'Opening next year' would not be read"),
        (two_rows("Planned", "", "x"), "line 1, column Planned"),
        (two_rows("Kind", "", "Local Zone"), "line 3, column Kind: .* Only public zones count"),
        (two_rows("Form factor", "", "SXM"), "column Form factor: .* chip's name"),
        (f"{HEAD},instance,status\nz,NO,T4,g1,live\nz,NO,T4,g1,retired\n", "line 3, column availability: Another row"),
        (two_rows("price_per_hour,Unit", "$1,hour", "$2,per GPU"), "line 3, column Unit: .* by the hour"),
        (two_rows("price_per_hour,Spot price", "$1,0.5", "$2,1"), "column Spot price: .* a row of its own"),
        (two_rows("price_per_hour,pricing", "$1,spot", "$2,reserved"), "line 3, column provisioning: .* reserved_1y"),
        (two_rows("price_per_hour", "", 2), "line 3: The row has a price, but no currency.* --currency"),
        (two_rows("price_per_hour", "", "$900/mo"), "line 3, column price_per_hour: .* not a number"),
        (two_rows("price_per_hour", "", -2), "line 3, column price_per_hour: -2 is negative"),
        (two_rows("price_per_hour,currency", ",", "2,$"), "line 3, column currency: .* three-letter code"),
        (two_rows("price_per_hour,currency", ",", "$2,EUR"), r"line 3: The price is in \$, but its currency is EUR"),
        (f"{HEAD},price_per_hour\nz,CA,T4,$2\n", "line 2: .* could be several currencies.* --currency"),
        (f"{HEAD},price_per_hour\nz,NO,T4,$20\nz,NO,T4,$9\n", "line 3, column price_per_hour: .* line 2 has 20"),
        (f"{HEAD},price_per_gpu_hour\nz,NO,T4,$2\n", "line 2: .* no accelerator_count"),
        (f"{PRICED},price_per_gpu_hour,price_per_hour\nz,NO,T4,8,$2,$2\n", "line 2: .* its 8 chips is 16"),
    ],
    ids=range(20),
)
def test_what_is_unclear_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("titles", "cells", "choices", "expected"),
    [
        ("price_per_hour", "$1.25", {}, (1.25, "USD", "on_demand")),
        ("price_per_hour", "US$1.25/hr", {}, (1.25, "USD", "on_demand")),
        ("price_per_hour", '"1,25 \u20ac"', {}, (1.25, "EUR", "on_demand")),
        ("price_per_hour", "nok 1 200", {}, (1200, "NOK", "on_demand")),
        ("price_per_hour,currency", "$1.25,CAD", {}, (1.25, "CAD", "on_demand")),
        ("Hourly price", "1.25", {"currency": "sek"}, (1.25, "SEK", "on_demand")),
        ("Price per GPU hour", "$1.25", {}, (10, "USD", "on_demand")),
        ("price,currency", "3,NOK", {"columns": {"price_per_hour": "price"}}, (3, "NOK", "on_demand")),
        ("price_per_hour,pricing", "$1,Spot", {}, (1, "USD", "spot")),
        ("price_per_hour,pricing", "$1,1-year reserved", {}, (1, "USD", "reserved_1y")),
        ("spot_price", "$1", {"columns": {"price_per_hour": "spot_price"}}, (1, "USD", "spot")),
    ],
)
def test_a_price_is_read_as_written(read, titles, cells, choices, expected):
    assert [price[:3] for price in read(f"{PRICED},{titles}\nz,NO,H100,8,{cells}\n", **choices).prices] == [expected]


def test_an_offering_may_have_a_price_on_demand_and_a_spot_price(read):
    catalogue = read(f"{HEAD},price_per_hour,pricing\nz,NO,T4,$3,\nz,NO,T4,$1,spot\n")
    assert [price[:3] for price in catalogue.prices] == [(3, "USD", "on_demand"), (1, "USD", "spot")]


def test_a_price_that_0_2_0_stored_is_on_demand(files):
    stored = files(f"{HEAD}\nz,NO,T4\n")
    row = {"zone": "z", "country": "NO", "accelerator": "T4", "region": "z", "price_per_hour": 2.0, "currency": "NOK"}
    stored["rows.json"] = type(stored["t"])(json.dumps([{"line": 2, "values": row}]).encode(), stored["t"].observed_at)
    assert [price[:3] for price in parse(stored).prices] == [(2, "NOK", "on_demand")]


def test_gigabytes_may_have_their_unit(read):
    ((_, offering),) = offers(read(f"{HEAD},memory_gib,vram\nz,NO,T4,64 gb,16 gb\n"))
    assert (offering.memory_gib, offering.accelerator_memory_gib) == (64, 16)


@pytest.mark.parametrize(
    ("choices", "message"),
    [({"skip": ("planned",)}, "leaves no row"), ({"keep": ("planned",), "currency": "USD"}, "No column of prices")],
)
def test_an_option_that_would_do_nothing_or_leave_nothing_is_refused(read, choices, message):
    with pytest.raises(InputError, match=message):
        read(two_rows("status", "planned", "planned"), **choices)
