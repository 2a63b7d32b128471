"""How rows are printed."""

import polars as pl
import pytest

from compute_assets.cli.output import Format, print_rows
from compute_assets.cli.summary import merged_warning_lines
from compute_assets.pipeline.checks import Finding
from compute_assets.text import percent


@pytest.mark.parametrize(
    ("share", "digits", "text"), [(10 / 16, 0, "63%"), (57 / 200, 0, "29%"), (-1 / 16, 1, "-6.3%"), (1.0, 0, "100%")]
)
def test_a_half_is_rounded_away_from_zero(share, digits, text):
    assert percent(share, digits) == text


def test_a_table_cuts_no_cell_and_obeys_no_markup(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "dumb")
    long = "word " * 100 + "end"
    rows = {"n": [1, 100, None], "[b]": ["[red]:smile:", "北京\x1b", None], "last": [long, "", "x"]}
    print_rows(pl.DataFrame(rows), Format.TABLE)
    assert capsys.readouterr().out.splitlines() == [
        "  n  [b]           last",
        f"---  ------------  {'-' * 101}",
        f"  1  [red]:smile:  {'word ' * 19}word",
        *[f"                   {'word ' * 19}word"] * 4,
        "                   end",
        "100  北京\\x1b",
        "  -  -             x",
    ]


def test_headings_are_wrapped_before_cells_are(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    print_rows(pl.DataFrame({"name": "NVIDIA H100"} | {f"like_for_like_{n}": n for n in range(9)}), Format.TABLE)
    *heading, _, row = lines = capsys.readouterr().out.splitlines()
    assert (len(heading), max(map(len, lines))) == (2, 120)
    assert row.split() == ["NVIDIA", "H100", *"012345678"]


def test_csv_keeps_its_spelling_of_each_kind_of_value(capsys):
    rows = {"text": ["", "=1", 'a"\x1b'], "float": [-0.5, 1e-05, None], "list": [["-a", "b"], [], None], "ok": True}
    print_rows(pl.DataFrame(rows), Format.CSV)
    lines = ["text,float,list,ok", ',-0.5,"\'-a, b",true', "'=1,1e-05,,true", '"a""\\x1b",,,true']
    assert capsys.readouterr().out == "\n".join([*lines, ""])


def test_a_problem_of_many_days_is_one_warning():
    found = [("read", Finding(f"It is stale on 2026-0{month}-01, by {month}0 days.")) for month in (7, 8)]
    assert merged_warning_lines(found) == ["Warning: It is stale on 2026-07-01, by 70 days."]
