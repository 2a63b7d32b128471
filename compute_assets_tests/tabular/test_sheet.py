import io
import tracemalloc
import zipfile
from datetime import date, time

import pytest
import xlsxwriter

from compute_assets.errors import InputError
from compute_assets.tabular.sheet import Field, read_bytes, read_sheet
from compute_assets_tests.tabular.forms import text, xlsx

FIELDS = [Field("name", needs="value"), Field("size", "number", "column"), Field("opened", "date")]


def column(name, data):
    table = read_sheet("t.csv", data if isinstance(data, bytes) else data.encode(), FIELDS)
    return [row[name] for _, row in table.rows]


def sizes(cells, delimiter):
    return column("size", text([["name", "size"], *enumerate(cells)], delimiter))


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["0,125", "1/8", ".5", "1E+3", "-", "n/a", "8."], ";", [0.125, 0.125, 0.5, 1000, None, None, 8]),
        (["1 024", "1\u202f024,5", "1'024", "1.234.567", "1,234.5"], ";", [1024, 1024.5, 1024, 1234567, 1234.5]),
        (["1,234", "0,5"], ";", [1.234, 0.5]),
        (["1,234", "0.5"], ";", [1234, 0.5]),
        (["1.024", "0,5"], ";", [1024, 0.5]),
        (["1.875", "7.5"], "\t", [1.875, 7.5]),
        (["1.875", "\uff12\uff0e\uff15"], ",", [1.875, 2.5]),
        (["1.875"], ",", [1.875]),
        (["1,024", "0.5"], ",", [1024, 0.5]),
    ],
)
def test_numbers(cells, delimiter, values):
    assert sizes(cells, delimiter) == values


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [(["1,234"], ";"), (["1.234"], ";"), (["1,234"], "\t"), (["1,234"], ","), (["1,234", "0,5", "0.5"], ";")],
)
def test_a_number_that_the_file_does_not_settle_is_refused(cells, delimiter):
    with pytest.raises(InputError, match=r"t\.csv, line 2, column size: '1.234' could be 1234 or"):
        sizes(cells, delimiter)


@pytest.mark.parametrize("cell", ["80 GB", "inf", "1e999", "1,23,4", "1_000", "8-16", "50%", "1/0", "1.234.5", "."])
def test_what_is_not_a_number_is_refused(cell):
    with pytest.raises(InputError, match=r"line 2, column size: .* is not a number"):
        sizes([cell], ";")


@pytest.mark.parametrize(
    "cells",
    [
        ["2025-02-03"],
        ["2025/2/3"],
        ["2025-02-03 00:00:00"],
        ["3 Feb 2025"],
        ["3.Feb. 2025"],
        ["Feb 3.2025"],
        ["February 3, 2025"],
        ["03.02.2025", "25.02.2025"],
        ["2/3/2025", "2/25/2025"],
    ],
)
def test_dates(cells):
    data = text([["name", "size", "opened"], *(["a", 1, cell] for cell in cells)])
    assert column("opened", data)[0] == date(2025, 2, 3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "t.csv is empty"),
        ("a,1\nb,2\n", "line 1: No header was found"),
        ("title\nname,sise\na,1\n", "line 2, column size: The header lacks this column. Is it sise"),
        ("name,size,Size\na,1,2\n", "line 1, column size: The header has this column twice"),
        ("name,size,opnened\na,1,\n", "line 1, column opnened: .* Did you mean opened"),
        ("name,size\n\n,1\n", "line 3, column name: The cell is empty"),
        ('name,size,x\na,1,"two\nlines"\nb,z,\n', "line 4, column size"),
        ("name,size\na,0,5\n", "line 2: The row has 3 cells and the header 2"),
        ("name,size,x\na,1,\nb,0,5,\n", "line 3: The row has 4 cells and the header 3"),
        ('name,size,x\na,1,"oops\nb,2,\nc,3,"again\n', "line 2: A quote mark is not closed"),
        ('name,size\n"a\nb",1\n', "line 2, column name: The cell holds several lines"),
        ("name,size,x\na,1," + "x" * 200_000, "line 2: A cell is longer than the limit of 131,072 characters. [^q]*$"),
        ('name,size\n"a,1\n' + "b,2\n" * 40_000, "line 2: A cell is longer than the limit .* close its quote mark"),
        ("a title\n" * 100 + "name,size\na,1\n", "No header was found in the first 100 rows, which is the limit"),
        ("name,size\na,1\nb", "line 3: The file ends in the middle of this row"),
        ("name,size\n#REF!,1\n", "line 2, column name: '#REF!' is a spreadsheet's formula or error"),
        ("name,size\na,1\nTotal,1\n", "line 3, column name: 'Total' looks like a row of totals"),
        ("name,size\n=A1,1\n", "line 2, column name: '=A1' is a spreadsheet's formula"),
        ("name,size\n\x1b\x1b,1\n", "not a table of text"),
        (
            "name,size\na\x1b[2J,1\n" + "b,1\n" * 50,
            r"line 2, column name: 'a\\x1b\[2J' holds a damaged or control character",
        ),
        ("name,size,opened\na,1,03/02/2025\n", "column opened: .* could be 2025-02-03 or 2025-03-02"),
        ('name,size,opened\na,1,"3, 2, 2025"\n', "column opened: .* could be 2025-02-03 or 2025-03-02"),
        ("name,size,opened\na,1,45000\n", "column opened: '45000' is not a date"),
        ("name,size\n" + "".join(f"{n},x\n" for n in range(13)), "line 11, .*\nAnd 3 more problems"),
        ("name,size\n北京一区,1\n".encode("gbk"), "line 2: .* looks like text in another encoding"),
        ("name,size\nü,1\n".encode() + "å,2\n".encode("cp1252"), "line 2: 'Ã¼' looks like text in another encoding"),
        ("name,size\nZÃ¼rich,1\n", "line 2: 'Ã¼' looks like text in another encoding"),
        ("name,size\na,1\n".encode("utf-16")[:-1], "is damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), r"old \.xls workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a table of text"),
        (b"%PDF-1.7\n", "not a table of text"),
        (b"PK\x03\x04 and no more", "damaged workbook"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals_name_the_place_and_cause(data, message):
    with pytest.raises(InputError, match=message):
        column("name", data)


@pytest.mark.parametrize(
    "cell",
    ["Feb 2025", "2025", "3 Feb", "03/02/25", "2025-13-02", "31.02.2025", "2025-02-03 23:00", "Monday", "9" * 30],
)
def test_a_date_is_never_completed_or_guessed(cell):
    with pytest.raises(InputError, match=r"line 2, column opened: .* is not a date"):
        column("opened", f"name,size,opened\na,1,{cell}\n")


def test_a_date_with_its_year_first_does_not_settle_the_order_of_others():
    with pytest.raises(InputError, match=r"line 3, column opened: .* could be"):
        column("opened", "name,size,opened\na,1,2025-02-25\nb,1,03/02/2025\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["a", "é", "ÅÄÖ", "tromsø-1", "NVIDIA® €5", "½"])
def test_a_very_short_file_is_read_in_its_own_encoding(name, encoding):
    assert column("name", f"name,size\n{name},1".encode(encoding)) == [name]


def test_a_time_in_a_workbook_is_no_number():
    with pytest.raises(InputError, match="line 2, column size: The cell holds a date or time"):
        column("size", xlsx([["name", "size"], ["a", time(8)]]))


def test_text_protected_from_a_spreadsheet_is_unwrapped():
    assert column("name", 'name,size\n="007",1\n') == ["007"]


def test_restyled_letters_and_hyphens_are_one_name():
    assert column("name", "name,size\n\uff44\uff45\u20131,1\n") == ["de-1"]


def test_a_workbook_keeps_its_numbers_and_dates():
    data = xlsx([["name", "size", "opened"], [7, 1.234, date(2025, 2, 3)]])
    assert read_sheet("t", data, FIELDS).rows == [(2, {"name": "7", "size": 1.234, "opened": date(2025, 2, 3)})]


def test_a_cell_merged_downwards_holds_for_each_row():
    data = xlsx([["name", "size"], ["a", 1], ["", 2], ["b", 3]], lambda book: book.active.merge_cells("A2:A3"))
    assert column("name", data) == ["a", "a", "b"]


def edited(data, old, new):
    """A workbook with a change in its first sheet's XML."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(old, new) if "sheet1" in name else source.read(name))
    return out.getvalue()


@pytest.mark.parametrize(
    "ending",
    [
        b'</sheetData><mergeCells><mergeCell ref="C1:D1048576"/></mergeCells>',
        (b"<row>" + b'<c s="0"/>' * 100 + b"</row>") * 500 + b"</sheetData>",
    ],
    ids=["whole columns merged", "empty cells"],
)
def test_memory_follows_the_data_and_not_the_sheet(ending):
    plain = xlsx([["name", "size", "Remarks"], ["a", 1]])
    assert column("name", plain) == ["a"]
    data = edited(plain, b"</sheetData>", ending)
    tracemalloc.start()
    try:
        assert column("name", data) == ["a"]
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_cells_without_places_follow_one_another_and_a_phonetic_guide_is_no_text():
    name = b'<c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r><rPh><t>guide</t></rPh></is></c>'
    row = b"<row><c/>" + name + b"<c><v>8</v></c></row></sheetData>"
    data = edited(xlsx([["", "name", "size"]]), b"</sheetData>", row)
    assert read_sheet("t", data, FIELDS).rows == [(2, {"name": "ab", "size": 8})]


def test_a_sheet_with_entities_is_refused():
    data = edited(xlsx([["name", "size"]]), b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet')
    with pytest.raises(InputError, match="damaged workbook"):
        column("name", data)


def with_formula(**result):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet("Sheet")
        sheet.write_row(0, 0, ["name", "size"])
        sheet.write(1, 0, "a")
        sheet.write_formula(1, 1, "=2*4", **result)
    return out.getvalue()


def test_a_formula_gives_its_saved_result():
    assert column("size", with_formula(value=8)) == [8]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (xlsx([["name", "size"], ["a", "=2*4"]]), "sheet 'Sheet', line 2, column size: The formula has no saved"),
        (with_formula(), "line 2, column size: The formula has no saved result"),
        (with_formula(value="#DIV/0!"), "line 2, column size: '#DIV/0!'"),
        (xlsx([["name", "size"], [date(2025, 1, 2), 1]]), "line 2, column name: The cell holds a date"),
        (xlsx([["name", "size"], ["a"]], lambda book: book.active.merge_cells("A2:B2")), "column size: .* merged"),
        (xlsx([["name", "size"], ["a", 1]], lambda book: book.copy_worksheet(book.active)), "several sheets: 'Sheet'"),
    ],
    ids=["formula", "placeholder result", "error", "date", "merged sideways", "two sheets"],
)
def test_workbook_refusals(data, message):
    with pytest.raises(InputError, match=message):
        column("name", data)


def test_a_formula_in_a_column_that_is_not_read_does_no_harm():
    assert column("size", xlsx([["name", "size", "total"], ["a", 1, "=B2"]])) == [1]


def test_a_file_over_100_mb_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(100_000_001)
    with pytest.raises(InputError, match=r"big\.csv is larger than 100 MB"):
        read_bytes(tmp_path / "big.csv")


def test_a_workbook_that_declares_over_1_gb_is_not_opened(monkeypatch):
    monkeypatch.setattr("compute_assets.tabular.workbook.ExcelReader", None)
    out = io.BytesIO(xlsx([["name", "size"], ["a", 1]]))
    with zipfile.ZipFile(out, "a") as archive:
        archive.writestr("xl/media/large", b"")
        archive.getinfo("xl/media/large").file_size = 1_000_000_001
    with pytest.raises(InputError, match="unpacks to more than 1 GB"):
        column("name", out.getvalue())


def test_another_kind_of_zip_is_refused():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("content.xml", "<spreadsheet/>")
    with pytest.raises(InputError, match="not a workbook"):
        column("name", out.getvalue())


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_a_path_that_is_no_file_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="Cannot read"):
        read_bytes(tmp_path / name)
