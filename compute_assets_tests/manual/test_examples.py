"""Every example in the manual prints what the manual shows. `make examples` writes the outputs again."""

import io
import os
import re
import shlex
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from compute_assets import connect
from compute_assets.cli.main import run_command
from compute_assets_tests.manual.pages import MANUAL, examples, matches, rewritten
from compute_assets_tests.support.stores import real_settings

pytestmark = pytest.mark.slow

WRITES = re.compile(r"compute-assets (import|rebuild|run|backfill)\b")
ID = re.compile(r"\b[0-9a-f]{16}\b")


class Reader:
    """Someone who follows one page from top to bottom."""

    def __init__(self, monkeypatch):
        self.monkeypatch, self.names, self.last_id = monkeypatch, {}, None

    def printed_by(self, example):
        screen = io.StringIO()
        with redirect_stdout(screen), redirect_stderr(screen):
            getattr(self, example.kind)(example)
        text = screen.getvalue().replace(f"{Path.cwd()}/", "")
        self.last_id = next(iter(ID.findall(text)), self.last_id)
        return "".join(f"{line.rstrip()}\n" for line in ID.sub("ID", text).strip("\n").splitlines())

    def file(self, example):
        path = Path(example.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(example.code)

    def command(self, example):
        program, *words = shlex.split(example.code, comments=True)
        if program == "export":
            self.monkeypatch.setenv(*words[0].split("="))
            return
        assert program == "compute-assets", example.code
        with self.monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            if words == ["demo"]:  # It is a new user's first command.
                patch.setenv("COMPUTE_ASSETS_STORE", "data")
            run_command([self.last_id if word == "ID" else word for word in words])
        if stop.value.code:
            print(f"(exit code {stop.value.code})")

    def python(self, example):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning)  # The store has gaps, and Python is told of them.
            exec(example.code, self.names)

    def sql(self, example):
        with connect() as con:
            for statement in con.extract_statements(example.code):
                rows = con.sql(statement.query).pl()
                assert rows.height, f"No rows: {statement.query}"
                if example.shown:
                    print(rows.write_csv(), end="")


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(MANUAL[0].parent)))
def test_each_example_prints_what_is_shown(page, history_store, use_store, own_copy, monkeypatch):
    text = page.read_text(encoding="utf-8")
    found = list(examples(text))
    (own_copy if any(WRITES.search(example.code) for example in found) else use_store)(history_store)
    for name, value in (real_settings() | {"COLUMNS": "120"}).items():
        monkeypatch.setenv(name, value)
    reader, wrong = Reader(monkeypatch), []
    for example in found:
        printed = reader.printed_by(example)
        shown = text[example.shown] if example.shown else ""
        failed_unseen = "(exit code" in printed and "(exit code" not in shown
        assert not failed_unseen, f"{example.code}\n{printed}"
        assert example.shown or not printed, f"Show what this prints:\n{example.code}\n{printed}"
        if not matches(shown, printed):
            wrong.append((example, shown, printed))
    if os.environ.get("REWRITE_EXAMPLES"):
        for example, shown, printed in reversed(wrong):
            text = text[: example.shown.start] + rewritten(shown, printed) + text[example.shown.stop :]
        page.write_text(text, encoding="utf-8")
    else:
        told = (f"{example.code}\nshows:\n{shown}prints:\n{printed}" for example, shown, printed in wrong)
        assert not wrong, "\n".join([*told, "If the new output is right, run `make examples`."])
