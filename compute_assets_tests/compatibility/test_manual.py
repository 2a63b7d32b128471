"""The examples in the manual of release 0.2.0 still run, on a store that it wrote."""

import re
import shlex
import subprocess
from pathlib import Path

import duckdb
import pytest

from compute_assets import connect
from compute_assets_tests.support import hub
from compute_assets_tests.support.context import EpochServer
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.stores import AUGUST, MAY, real_clusters, real_settings

pytestmark = pytest.mark.compatibility

READING = ("README", "adding-a-provider", "analysts", "dagster", "method", "planning", "prices", "publishing", "seeds")
WRITING = ("context", "files", "history", "operations")
# Their examples need a bucket or a provider's keys. The cluster's and the providers' tests run the same commands.
ELSEWHERE = ("cluster", "providers")
# Days of the store stand in for the manual's, and a backfill of 29 weeks is cut to 2.
STAND_INS = {
    "--to 2024-11-03 --every": "--to 2026-05-09 --every",
    "2024-04-21": MAY,
    "2024-11-03": AUGUST,
    "2024-01-01": "2026-01-01",
    "2024-12-31": "2026-09-30",
}
# It serves until it is stopped: see test_store.py.
UI = "ui"
# SYNTHETIC, in place of the hub's.
MODEL = {
    "config.json": {
        "model_type": "qwen3",
        "hidden_size": 4096,
        "intermediate_size": 16384,
        "num_hidden_layers": 32,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
        "vocab_size": 32000,
        "max_position_embeddings": 32768,
        "torch_dtype": "bfloat16",
    }
}


def examples(text):
    """(language, code) for each command, query and block of Python, and for the set-up that they need."""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if language in ("python", "csv"):
            yield language, block
        elif language == "sql":
            yield from (("sql", line) for line in block.splitlines())
        elif language in ("sh", "console"):
            for line in (line.removeprefix("$ ") for line in block.splitlines()):
                if re.match(r"(\w+=(\S+|\".*\") )?compute-assets ", line):
                    yield "command", line
                elif line.startswith(("mkdir my-", "printf ")):
                    yield "shell", line
                elif line.startswith("export COMPUTE_ASSETS_"):
                    yield "export", line.removeprefix("export ")


def test_no_page_with_an_example_is_left_out(last_release):
    pages = {Path(name).stem for name, text in last_release.manual().items() if any(examples(text))}
    assert pages == {*READING, *WRITING, *ELSEWHERE}


@pytest.fixture
def services(monkeypatch):
    with hub.serving() as models, EpochServer(real_clusters()) as epoch:
        models.repositories["Qwen/Qwen3-32B-FP8"] = hub.Repository(MODEL, params=8_000_000_000)
        settings = real_settings() | {"HF_ENDPOINT": models.url, "COMPUTE_ASSETS_EPOCH_ENDPOINT": epoch.url}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield


@pytest.mark.filterwarnings("ignore:.*observed:UserWarning")  # The store has gaps, and Python is told of them.
@pytest.mark.parametrize("page", [*READING, *WRITING])
def test_each_example_runs(page, last_release, real_opened, use_store, own_copy, services, cli, monkeypatch):
    store = own_copy(real_opened) if page in WRITING else use_store(real_opened)
    Path("backup").symlink_to(store)
    [(day_id,)] = query(f"SELECT snapshot_id FROM snapshots WHERE snapshot_date = '{MAY}'")
    text = last_release.manual()["README.md" if page == "README" else f"docs/{page}.md"]
    for shown, used in (STAND_INS | {"--snapshot ID": f"--snapshot {day_id}"}).items():
        text = text.replace(shown, used)
    names = {"ID": day_id, "duckdb": duckdb}
    exec("import compute_assets, pandas", names)

    for language, code in examples(text):
        match language:
            case "command":
                words = shlex.split(code, comments=True)
                start = words.index("compute-assets")
                if words[start + 1] != UI:
                    for setting in words[:start]:
                        monkeypatch.setenv(*setting.split("="))
                    result = cli(*words[start + 1 :])
                    assert result.code == 0 and result.out + result.err, (code, result.err)
            case "python":
                exec(code, names)
            case "sql":
                with connect() as con:
                    con.sql(code).fetchall()
            case "csv":
                Path("fjord.csv").write_text(code)
            case "shell":
                subprocess.run(["sh", "-c", code], check=True)
            case "export":
                monkeypatch.setenv(*code.split("="))
    if "defs" in names:
        names["defs"].get_repository_def().load_all_definitions()
    if "con" in names:
        names["con"].close()
