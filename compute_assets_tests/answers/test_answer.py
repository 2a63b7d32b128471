"""What all questions share: one signature for the command and the function, the frame, the printer and the credits."""

import inspect
import logging
import pickle
import sys
from datetime import UTC, datetime

import polars as pl
import pytest
import typer.main

import compute_assets
from compute_assets.answers.answer import Answer, Table
from compute_assets.answers.credits import Credits, credits_of
from compute_assets.answers.question import question
from compute_assets.api import QUESTIONS
from compute_assets.cli.main import build_app
from compute_assets.cli.output import Format
from compute_assets.cli.printer import print_answer
from compute_assets_tests.support.analyst_world import three_days
from compute_assets_tests.support.processes import run_command

SYNTHETIC = Answer(
    rows=pl.DataFrame({"n": [1, 2]}),
    id="abc",
    headline=["headline"],
    layout=lambda: [Table(pl.DataFrame({"sum": [3]})), "legend"],
    gaps=["gap"],
    caveats=["caveat"],
    beside_rows=["beside"],
    remarks=["remark"],
    notes=lambda: ["short"],
    full_notes=lambda: ["full"],
    credits=lambda: Credits(lines=("credit",)),
)
TABLE = "headline\n\nsum\n---\n  3\nlegend\n\ngap\ncaveat\n"


@pytest.mark.parametrize(
    ("form", "options", "out", "err"),
    [
        (Format.TABLE, {}, TABLE, "short remark"),
        (Format.TABLE, {"verbose": True}, TABLE, "full credit remark"),
        (Format.TABLE, {"quiet": True}, TABLE, ""),
        (Format.CSV, {}, "n\n1\n2\n", "gap caveat beside short remark"),
        (Format.CSV, {"quiet": True, "verbose": True}, "n\n1\n2\n", ""),
    ],
)
def test_where_each_part_of_an_answer_is_printed(capsys, form, options, out, err):
    print_answer(SYNTHETIC, form, **options)
    printed = capsys.readouterr()
    assert (printed.out, printed.err.split()) == (out, err.split())


def test_python_gets_a_frame_that_can_be_cited(caplog):
    @question
    def ask():
        yield SYNTHETIC

    with caplog.at_level(logging.INFO, "compute_assets"), pytest.warns(UserWarning, match="^gap$") as warned:
        rows = ask()
    assert warned[0].filename == __file__
    assert rows.equals(SYNTHETIC.rows) and pickle.loads(pickle.dumps(rows)).equals(rows)
    assert (rows.id, rows.notes, rows.credits) == ("abc", ["gap", "caveat", "beside", "full", "remark"], ["credit"])
    assert caplog.messages == ["caveat", "beside", "full", "remark", "credit"]
    assert type(rows.head(1)) is type(rows.filter(n=1)) is pl.DataFrame


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_function_takes_the_options_of_its_command(name):
    function, command = getattr(compute_assets, name), typer.main.get_command(build_app()).commands[name]
    # `country("DE", "FR")` takes its further names as `*more`.
    keywords = set(inspect.signature(function).parameters) - {"observed_only", "more"}
    assert keywords == {parameter.name for parameter in command.params} - {"form", "verbose", "quiet"}
    assert function.__name__ == name and "snapshot" in keywords


def test_a_mistyped_keyword_is_refused():
    with pytest.raises(TypeError, match=r"shares\(\) .* 'contry'"):
        compute_assets.shares(contry="DE")


def test_a_source_is_credited_once_with_the_span_of_its_dates():
    days = [datetime(2026, 3, day, tzinfo=UTC) for day in (9, 1, 5)]
    rows = pl.DataFrame({"provider": "aws", "source": "api", "source_ref": "synthetic", "observed_at": days})
    credits = credits_of(rows, "prices") + credits_of(rows.drop("observed_at"))
    assert list(credits) == [
        "aws, prices: the provider's own catalogue, as of 2026-03-01 to 2026-03-09.",
        "aws: the provider's own catalogue.",
    ]


@pytest.mark.parametrize(
    ("arguments", "most", "unwanted"),
    [("--help", 45, {"polars", "duckdb"}), ("country DE", 89, {"pandera", "compute_assets.sources"})],
)
def test_a_command_imports_only_what_it_needs(monkeypatch, arguments, most, unwanted):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", three_days().name)
    script = """
import sys
from compute_assets.cli.main import build_app
build_app()(sys.argv[1:], standalone_mode=False)
print(*sys.modules)
"""
    result = run_command("-c", script, *arguments.split(), command=[sys.executable])
    assert result.returncode == 0, result.stderr
    modules = set(result.stdout.splitlines()[-1].split())
    assert not unwanted & modules
    assert len([name for name in modules if name.startswith("compute_assets")]) <= most
