"""Every command with each of its options alone, on an empty and on a full SYNTHETIC store: none ends in a traceback.

The commands and their options come from the registry. Where an option has several values, a seeded draw picks one.
Every endpoint is a closed port on loopback.
"""

import random
import traceback
from enum import EnumType
from pathlib import Path
from typing import get_args

import pytest
import typer

from compute_assets.cli.main import build_app
from compute_assets.cli.setting_names import known_settings
from compute_assets_tests.conftest import CLOSED_PORT
from compute_assets_tests.support.marked import FIRST, LAST, MARKER
from compute_assets_tests.support.marts import query

pytestmark = pytest.mark.slow

COMMANDS = typer.main.get_group(build_app()).commands
# It becomes another program. defs/test_ui.py starts it.
UI = "ui"
NEEDED = {
    "country": ["DE"],
    "compare": [FIRST, LAST],
    "fit": ["--params", "7B"],
    "classify": ["aws", "T4"],
    "site": ["--out", "site"],
    "export": ["--out", "export"],
    "backfill": ["--from", FIRST, "--to", FIRST],
    "import": ["table.csv", "--provider", "fjord", "--date", LAST],
}
# By the option's name, or else by its placeholder in --help.
VALUES = {
    "--chip": ["T4", "A100", "tier_1"],
    "--provider": ["aws"],
    "--require": ["aws"],
    "--with-import": [f"{MARKER}-cloud"],
    "--plot": ["chart.svg"],
    "--out": ["out.html"],
    "--params": ["70B"],
    "--model": ["llama-3.1-8b"],
    "--shape": ["64x64x64"],
    "--rate": ["EUR=1.1"],
    "--provisioning": ["spot", "all"],
    "--base-url": [CLOSED_PORT],
    "YYYY-MM-DD": [FIRST, LAST],
    "COUNTRY": ["DE", "MN", "EG"],
    "GROUP": ["EU", "Africa"],
    "FILE": ["file.yaml"],
}


def value_of(option, draw, known):
    kind = option.type_descriptor.annotation
    choices = [arg for each in (kind, *get_args(kind)) for arg in get_args(each) if isinstance(arg, str)]
    choices += list(kind) if isinstance(kind, EnumType) else []
    choices += option.metavar.split("|") if "|" in (option.metavar or "") else []
    return draw.choice(known.get(option.opts[0]) or known.get(option.metavar) or choices or ["1", "2"])


def ways_to_run(name, known):
    draw, needed = random.Random(name), NEEDED.get(name, [])
    yield needed
    for option in COMMANDS[name].params:
        if option.param_type_name == "argument":
            yield from [] if needed else [["H100"]]
        elif option.is_flag:
            yield from ([*needed, flag] for flag in (*option.opts[:1], *option.secondary_opts))
        else:
            yield [*needed, option.opts[0], value_of(option, draw, known)]


@pytest.mark.parametrize("is_full", [False, True], ids=["empty", "full"])
@pytest.mark.parametrize("name", [name for name in COMMANDS if name != UI])
def test_no_option_ends_in_a_traceback(name, is_full, cli, marked, own_copy, store_path, monkeypatch):
    full = marked / f"{MARKER}-store"
    if is_full:
        own_copy(full)
    for setting in (setting for setting in known_settings() if setting.endswith("_ENDPOINT")):
        monkeypatch.setenv(f"COMPUTE_ASSETS_{setting}", CLOSED_PORT)
    monkeypatch.setenv("COMPUTE_ASSETS_ATTEMPTS", "1")
    monkeypatch.setenv("COMPUTE_ASSETS_PROVIDERS", "aws")
    Path("table.csv").write_text("zone,country,gpu\nosl-1,NO,H100\n")
    ids = [own for (own,) in query("SELECT snapshot_id FROM snapshots ORDER BY snapshot_date", full)]

    faults = {}
    for arguments in ways_to_run(name, VALUES | {"ID": ids, "--store": [store_path]}):
        try:
            # DuckDB's errors are reported as a damaged store, which this is not.
            if "may be damaged" in (said := cli(name, *arguments).err) or "Traceback" in said:
                faults[str(arguments)] = said
        except Exception:
            faults[str(arguments)] = traceback.format_exc(limit=-3)
    assert not faults, "\n".join(f"{arguments}: {fault}" for arguments, fault in faults.items())
