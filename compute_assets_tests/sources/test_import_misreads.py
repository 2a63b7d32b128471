"""Files that could be misread in silence, on the reader's functions. All are SYNTHETIC, and model-labelled."""

import tracemalloc

import pytest
from openpyxl.styles import PatternFill

from compute_assets import clock
from compute_assets.errors import InputError
from compute_assets.pipeline.imports import preview
from compute_assets.reference.seeds import load_seeds
from compute_assets.sources.imports import parse, read_import
from compute_assets.store.local import LocalBackend
from compute_assets.tabular.choices import Choices
from compute_assets_tests.sources.test_imports import offers, stored_by_0_1_0
from compute_assets_tests.support.shared import SHARED, needs_shared
from compute_assets_tests.tabular.forms import xlsx

CASES = SHARED / "cases" / "imports"
HEAD = "zone,country,accelerator"
TABLE = [["Zone", "Country", "GPU"], ["z1", "NO", "T4"]]


@pytest.fixture
def read(tmp_path):
    def run(content, **choices):
        (tmp_path / "t").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_import(tmp_path / "t", "fjord", choices=Choices(**choices))

    return run


@pytest.fixture
def chips(read):
    """Each zone's chip as written, with its count."""
    return lambda content, **choices: chips_of(read(content, **choices)[0].files)


def chips_of(files):
    return {(zone, each.accelerator_raw, each.accelerator_count) for zone, each in offers(parse(files))}


def with_sheet(*rows, state="visible"):
    def add(book):
        sheet = book.create_sheet("Asia")
        sheet.sheet_state = state
        for row in rows:
            sheet.append(row)

    return xlsx(TABLE, add)


def merge_over_an_empty_row(book):
    book.active["C3"].fill = PatternFill("solid", start_color="FFFF00")
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("B2:B3")


def chip_cell(text):
    return f'{HEAD}\nz1,NO,"{text}"\n'


def zone_cell(text):
    return f'{HEAD}\n"{text}",NO,H100\n'


UNREAD = "names a chip that would not be read"
REFUSED = [
    ("Zone,Country,Accelerator,GPU\nz1,NL,,H100\n", f"line 2, column GPU: 'H100' {UNREAD}"),
    ("Zone,Country,Accelerator,GPU\nz1,NL,,Acme Z1\n", f"line 2, column GPU: 'Acme Z1' {UNREAD}"),
    (f"{HEAD},Second chip\nz1,NL,T4,\nz1,NL,T4,Gaudi 2\n", f"line 3, column Second chip: 'Gaudi 2' {UNREAD}"),
    (f"{HEAD},Notes\nz1,NL,,Has 8x RTX 4090 too\n", f"line 2, column Notes: .* {UNREAD}.*--ignore-column"),
    (f"{HEAD},H100\nz1,NL,,x\n", f"line 1, column H100: 'H100' {UNREAD}"),
    (f"{HEAD},instance_type\nz1,NL,,gpu-h100-8x\n", "line 2, column accelerator: .* names NVIDIA H100"),
    (f"{HEAD},instance_type\nz1,NL,,gpu-l4\n", "line 2, column accelerator: .* names NVIDIA L4"),
    (f"{HEAD},instance_type\nz1,NL,T4,gpu-h100\n", "line 2, column accelerator: The chip is 'T4', .* NVIDIA H100"),
    (f"{HEAD},instance_type\nz1,NL,Acme Z1,H200-8\n", "line 2, column accelerator: The chip is .* NVIDIA H200"),
    *(
        (f"{HEAD},Notes\nz1,NL,,{note}\n", f"line 2, column Notes: .* {UNREAD}")
        for note in ("Also has H100s", "two RTX 4090s", "\uff28\uff11\uff10\uff10")
    ),
    *((zone_cell(zones), "several zones") for zones in ("AZ1-AZ3", "osl-1:osl-2", "3 zones", "All", "osl (2 AZs)")),
    *((zone_cell(zones.replace("~", "\u2013")), "several zones") for zones in ("osl-1~3", "osl-1a~c", "AZ 1 ~ 3")),
    *((zone_cell(zones), "several zones") for zones in ("osl-1\u20143", "us-east1-a\u2013c")),
    ("GPU,GPUs per node,Zone,Country\nH100,0,z,NO\n", "line 2, column accelerator_count: The row has 0"),
    (f"a1,NL,H100\n{HEAD}\nz1,NL,T4\n", "line 1: .* below the header"),
    (xlsx([TABLE[0], ["z1", "NO", "T4", "L4", "H100"]]), f"line 2, column 4: 'L4' {UNREAD}"),
    (xlsx([["", *TABLE[0]], ["H100", *TABLE[1]]]), f"line 2, column 1: 'H100' {UNREAD}"),
    (f"{HEAD},,\nz1,NO,T4,,MI300X\n", f"line 2, column 5: 'MI300X' {UNREAD}"),
    (with_sheet(["Zone", "Country", "GPU type"], ["z2", "JP", "H100"]), "several sheets: .* 'Asia' .*--sheet"),
    (with_sheet(["Zone", "Country", "Hardware"], ["z2", "JP", None]), "several sheets"),
    (with_sheet(["H100", "z2", "JP"]), f"sheet 'Asia', line 1, column 1: 'H100' {UNREAD}"),
    (with_sheet(["z2", "JP"]), "sheet 'Asia', line 1: This row would not be read.*--sheet"),
    (f"a1,NL,\n{HEAD}\nz1,NL,T4\n", "line 1: This row would not be read"),
    (with_sheet(TABLE[0], ["z2", "JP", "H100"], state="hidden"), "sheet 'Asia', line 2: This row would not be read"),
    *(
        (zone_cell(zones), "line 2, column zone: .* several zones")
        for zones in ("osl-1, osl-2, osl-3", "osl-1 sto-1", "z1 z2", "us-east-1a/b", "Oslo and Bergen", "osl-[1-3]")
    ),
    ("Accelerator,GPUs,Zone,Country\nH100,0,z,NO\n", "line 2, column accelerator_count: The row has 0 of H100"),
    ("GPU,Number of GPUs,Zone,Country\nH100,0,z,NO\n", "line 2, column accelerator_count: The row has 0"),
    ("GPU,# GPUs,Zone,Country\nH100,0,z,NO\n", "line 2, column accelerator_count: The row has 0"),
    ("GPU model,GPU qty,Zone,Country\nH100,0,z,NO\n", "line 2, column accelerator_count: The row has 0"),
    *(
        (f"{HEAD},gpu_count\nz,NO,{chip},{count}\n", f"line 2, column accelerator_count: The count is {count}, but")
        for chip, count in [("8x H100", 2), ("8x H100", 1), ("H100:4", 8), ("T4/8", 0.5), ("2 x Acme Z1", 4)]
    ),
    (f'{HEAD}\nz1,NO,H100\nz2,NO,"\nz3,NO,"\nz4,NO,L4\n', "line 3, column accelerator: .* ditto"),
    (f'{HEAD},note\nz1,NO,,new\nz2,NO,,"\nz3,NO,,"\n', "line 3, column note: .* ditto"),
    (f'{HEAD},a,b\r\nz2,NO,,",x\r\nz3,NO,,",y\r\n', "line 2, column a: .* ditto"),
    (xlsx([*TABLE, ['"', "NO", "H100"]]), "line 3, column zone: .* ditto"),
    (f"{HEAD},region\nz1,NO,,north\nz2,NO,,same\n", "line 3, column region: .* ditto"),
    *(
        (chip_cell(chip), "line 2, column accelerator: .* count of 0")
        for chip in ("0x H100", "0 \xd7 H100", "H100 x0", "H100:0", "H100 (0)", "0xH100")
    ),
    *(
        (chip_cell(chip), "line 2, column accelerator: .* several chips")
        for chip in ("RTX 4090, H100", "H100, Gaudi 2", "H100 L4 T4", "3090 4090", "Trainium - TPU v4", "H100 + FPGA")
    ),
    (chip_cell("H100, Acme LPU"), "line 2, column accelerator: .* names NVIDIA H100, and more"),
    (chip_cell("H100 (coming soon)"), "line 2, column accelerator: .* does not say which chip"),
    (chip_cell("No GPU at this time"), "line 2, column accelerator: .* does not say which chip"),
    (f"{HEAD},gpu_memory\nz,NO,8x A100,640\n", "line 2, column gpu_memory: .* memory of one chip"),
    (f"{HEAD},gpu_memory\nz,NO,A100 40GB,80\n", "line 2, column gpu_memory: The memory is 80 GB, but"),
    (f"{HEAD},gpu_memory\nz,NO,,80\n", "line 2, column accelerator: No chip is named"),
    (f"{HEAD},Available\nz,NO,H100,No\n", "line 2, column availability: 'No' does not say"),
    (f"{HEAD},availability\nz,NO,H100,Coming soon\n", "line 2: The row is only planned"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=range(len(REFUSED)))
def test_what_would_be_misread_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@needs_shared
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("accelerator_and_gpu.csv", "line 2, column GPU"),
        ("chips_spill_right.xlsx", "line 2, column 4"),
        ("second_sheet_header_differs.xlsx", "several sheets"),
        ("zones_in_one_cell.csv", "line 2, column zone"),
        ("price3.csv", "line 3, column accelerator_count"),
        ("price_table.csv", "line 2, column availability"),
        ("count_conflict.csv", "line 2, column accelerator_count.*\n.*line 3, column accelerator_count"),
        ("ditto.csv", "line 3, column accelerator"),
    ],
)
def test_the_collected_files_are_refused(read, name, message):
    with pytest.raises(InputError, match=message):
        read((CASES / name).read_bytes())


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        *(
            (chip_cell(words), (None, None))
            for words in ("No GPU available", "not offered", "No accelerators", "CPU-only (no GPU)", "None offered")
        ),
        (f"{HEAD},Description\nz1,NO,H100,8x NVIDIA H100 with a 100 GB disk\n", ("H100", None)),
        (f"{HEAD},Disk\nz1,NO,,4090\n", (None, None)),
        (f"{HEAD},instance_type\nz1,NO,,t4g.micro\n", (None, None)),
        (f"{HEAD},instance_type\nz1,NO,,no-gpu-a2\n", (None, None)),
        (f"{HEAD},Name\nz1,NO,,Standard_L4s\n", (None, None)),
        (f"{HEAD},instance_type\nz1,NO,H100 SXM,gpu-h100\n", ("H100 SXM", None)),
        (f"{HEAD},instance_type\nz1,NO,none,host-of-h100\n", (None, None)),
        (f"H100 and other chips\n{HEAD}\n# No B200 yet\nz1,NO,T4\n", ("T4", None)),
        (f"```csv\n{HEAD}\nz1,NO,T4\n```\n", ("T4", None)),
        ("zone,country,GPUs\nz1,NO,H100\n", ("H100", None)),
        (f"{HEAD},GPUs\nz1,NO,8x H100,8\n", ("8x H100", 8)),
        (f"{HEAD},GPUs\nz1,NO,A10*1/6,0.17\n", ("A10*1/6", 0.17)),
        (f"{HEAD},GPUs\nz1,NO,T4/8,1\n", ("T4/8", 1)),
        (f'{HEAD},note\nz1,NO,"T4\n","two,\nlines"\n', ("T4", None)),
        ("| zone | country | accelerator |\n|---|---|---|\n| z1 | NO | H100 |\n", ("H100", None)),
        ("# Zones\n\nZone | Country | GPU\n:-- | :-: | --:\nz1 | NO | H100\n", ("H100", None)),
        ("| **Zone** | **Country** | **GPU** |\n| - | - | - |\n| `z1` | NO | **H100** |", ("H100", None)),
    ],
)
def test_what_is_clear_is_read(chips, content, expected):
    assert chips(content) == {("z1", *expected)}


def test_every_known_spelling_is_one_chip(read):
    seeds = load_seeds()
    spellings = seeds["accelerator_names"].filter(provider="*")["spelling"]
    names = {*(name for name in spellings if "*" not in name), *seeds["specifications"]["accelerator_model"]}
    names.remove("Virtex UltraScale+ (VU47P)")  # Its + and its code read as a list.
    _, sheet = read(HEAD + "".join(f'\nz,NO,"{name}"' for name in names))
    assert len(sheet.rows) == len(names)


@pytest.mark.parametrize(
    "zone", ["Oslo 1", "DC1 AZ2", "US East (N. Virginia)", "fr-par-1", "az_1.b", "use1-az1", "北京一区"]
)
def test_one_zone_may_have_several_words(chips, zone):
    assert chips(zone_cell(zone)) == {(zone, "H100", None)}


@pytest.mark.parametrize("zone", ["us-east1-b", "eu-west-1a", "eastus2-1", "de-1"])
def test_restyled_hyphens_make_no_range(chips, zone):
    assert chips(zone_cell(zone.replace("-", "\u2013"))) == {(zone, "H100", None)}


@pytest.mark.parametrize(
    ("zone", "encoding"),
    [("台-1", "big5"), ("札-1", "shift_jis"), ("Łódź-1", "cp1250"), ("Muş-1", "cp1254"), ("Rīga", "cp1257")],
)
def test_another_encoding_is_shown_as_read_and_can_be_named(read, zone, encoding):
    data = zone_cell(zone).encode(encoding)
    assert read(data)[1].guessed_name() == zone.encode(encoding).decode("cp1252")
    assert list(parse(read(data, encoding=encoding)[0].files).zones) == [zone]
    assert read(zone_cell(zone))[1].guessed_name() is None


@pytest.mark.parametrize(
    ("country", "code"),
    [("China (Hong Kong)", "HK"), ("Taiwan, China", "TW"), ("China (Macao)", "MO"), ("Hong Kong (China)", "HK")],
)
def test_places_named_with_china(read, country, code):
    assert read(f'{HEAD}\nz,"{country}",\n')[1].rows[0].values["country"] == code


def test_options_settle_what_the_file_cannot(chips):
    both = with_sheet(["Site", "Country", "GPU", "Rack"], ["z2", "JP", "H100", "A2"])
    assert chips(both, sheet="sheet") == {("z1", "T4", None)}
    assert chips(both, sheet="Asia", columns={"zone": "site"}, ignored=("Rack",)) == {("z2", "H100", None)}
    assert chips(f"{HEAD},Site\nx,NO,T4,z1\n", columns={"zone": "Site"}) == {("z1", "T4", None)}


@pytest.mark.parametrize(
    ("content", "choices", "message"),
    [
        (chip_cell("T4"), {"encoding": "klingon"}, "'klingon' is not an encoding"),
        (zone_cell("ø").encode("cp1252"), {"encoding": "utf-8"}, "is not utf-8 text"),
        (zone_cell("北京一区").encode("gbk"), {}, "line 2: .*--encoding"),
        (chip_cell("T4"), {"sheet": "Asia"}, "not a workbook"),
        (xlsx(TABLE), {"sheet": "Asia"}, "has no sheet 'Asia'. It has 'Sheet'"),
        (chip_cell("T4"), {"columns": {"zones": "zone"}}, "no column 'zones'. Did you mean zone"),
        (chip_cell("T4"), {"columns": {"region": "Area"}}, "column Area: The header lacks"),
        (chip_cell("T4"), {"ignored": ("Rack",)}, "column Rack: The header lacks"),
        (chip_cell("T4"), {"ignored": ("zone",)}, "column zone: The header lacks"),
    ],
    ids=range(9),
)
def test_an_option_that_does_not_fit_is_refused(read, content, choices, message):
    with pytest.raises(InputError, match=message):
        read(content, **choices)


def test_memory_and_availability_reach_the_tables(read, tmp_path):
    rows = "a,NO,A100,80G,-\nb,NO,A100,80 GB,Sold out\nc,NO,V100,32GiB,on request\nd,NO,H100,,retired\n"
    fetched, _ = read(f"{HEAD},GPU memory (GB),Availability\n{rows}")
    tables = preview(LocalBackend(tmp_path / "store"), load_seeds(), "fjord", clock.today(), fetched)
    offered = tables["zone_accelerators"].select("zone_id", "accelerator_variant", "availability")
    assert sorted(offered.rows()) == [
        ("a", "80GB", "available"),
        ("b", "80GB", "sold_out"),
        ("c", "32GB", "restricted"),
    ]
    assert tables["zone_tiers"].filter(zone_id="d")["tier"].to_list() == ["no_gpu"]
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize("cells", [[f"XFD{line}" for line in range(1, 101)], ["XFD1"], ["XFD1048576"]], ids=len)
def test_coloured_empty_cells_take_no_memory(chips, cells):
    def colour(book):
        for cell in cells:
            book.active[cell].fill = PatternFill("solid", start_color="FFFF00")

    rows = [TABLE[0], *([f"z{number}", "NO", "T4"] for number in range(99))]
    expected, coloured = chips(xlsx(rows)), xlsx(rows, colour)
    if len(cells) == 1:
        assert chips(coloured) == expected
        return
    tracemalloc.start()
    try:
        assert chips(coloured) == expected
        # Rows padded to the last column would take 13 MB.
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("Zone,Country,Accelerator,GPU\nz1,NL,,H100\n", {("z1", None, None)}),
        (xlsx([TABLE[0], ["z1", "NO", "T4", "H100"]]), {("z1", "T4", None)}),
        (with_sheet(["Zone", "Country", "GPU type"], ["z2", "JP", "H100"]), {("z1", "T4", None)}),
        (xlsx(TABLE, lambda book: setattr(book.active.row_dimensions[2], "hidden", True)), {("z1", "T4", None)}),
        (xlsx([*TABLE, ["", "", ""]], merge_over_an_empty_row), {("z1", "T4", None), ("z1", None, None)}),
        (f"a1,NL,H100\n{HEAD},status\nz1,IS,H100,planned\n", {("z1", "H100", None)}),
        (zone_cell("osl-1, osl-2"), {("osl-1, osl-2", "H100", None)}),
        (f"{HEAD},GPUs,Available,gpu_memory\nz1,NO,H100,0,No,lots\n", {("z1", "H100", None)}),
        (f"{HEAD},gpu_count\nz1,NO,8x H100,2\n", {("z1", "8x H100", 2)}),
        (f'{HEAD}\nz2,NO,"\nz3,NO,"\n', {("z2", "z3,NO,", None)}),
        (f"{HEAD},region\nz1,NO,T4,same\n", {("z1", "T4", None)}),
        *((chip_cell(text), {("z1", text, None)}) for text in ("0x H100", "H100 L4 T4", "No GPU available")),
    ],
    ids=range(14),
)
def test_an_import_that_0_1_0_stored_gives_the_rows_that_it_gave(content, rows):
    assert chips_of(stored_by_0_1_0("t", content if isinstance(content, bytes) else content.encode())) == rows


@pytest.mark.parametrize("name", ["L4-1-24G", "t4-2-16gb"])
def test_a_type_of_a_chip_a_count_and_a_memory_is_never_read_as_no_gpu(cli, tmp_path, name):
    (tmp_path / "own.csv").write_text(f"{HEAD},instance_type\nz1,NO,,{name}\n")
    result = cli("import", "own.csv", "--provider", "fjord", "--dry-run")
    assert result.code == 2 and f"the type {name} names NVIDIA" in result.err
