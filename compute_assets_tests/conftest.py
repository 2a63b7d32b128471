"""Every test runs in an empty folder, with no credentials, no archives and no socket but loopback."""

import gc
import io
import json
import os
import runpy
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import polars as pl
import pytest
from hypothesis import settings

from compute_assets.cli.main import run_command
from compute_assets_tests.support import built
from compute_assets_tests.support.shared import GUARD, ROOT

pytest_plugins = ["compute_assets_tests.support.stores", "compute_assets_tests.support.marked"]

os.environ["TESTS_GC_THRESHOLD"] = "200000"
runpy.run_path(str(GUARD / "sitecustomize.py"))

pl.Config.set_engine_affinity("in-memory")  # As the console script does.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

CLOUD_PREFIXES = (
    "COMPUTE_ASSETS_", "DAGSTER_", "AWS_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_", "AZURE_", "ALIBABA", "TENCENT", "BCE_",
    "BAIDU", "EXOSCALE_", "HUAWEI", "OCI_", "HF_", "HUGGING", "GITHUB_TOKEN",
)  # fmt: skip
CLOSED_PORT = "http://127.0.0.1:9"
LONGEST = ("cluster", "browser", "install", "compatibility", "faults")


def pytest_configure(config):
    """The workers start later, and inherit the variable."""
    if built.VARIABLE not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="built-")
        os.environ[built.VARIABLE] = folder.name
        config.add_cleanup(folder.cleanup)


def pytest_collection_modifyitems(items):
    """The longest tests start first, so that no worker is left alone with one at the end."""

    def place(item):
        return next((place for place, name in enumerate(LONGEST) if item.get_closest_marker(name)), len(LONGEST))

    items.sort(key=place)


def pytest_collection_finish():
    """What has been imported stays, so the garbage collector need not go through it again."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def sealed_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(CLOUD_PREFIXES) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("PYTHONPATH", f"{GUARD}{os.pathsep}{ROOT}")  # Not some other checkout that is installed.
        patch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
        patch.setenv("COMPUTE_ASSETS_GIT_BASE", "off")
        patch.setenv("COMPUTE_ASSETS_PRICES", "off")
        # These need no key, so they would otherwise be called.
        patch.setenv("COMPUTE_ASSETS_EXOSCALE_ENDPOINT", CLOSED_PORT)
        patch.setenv("COMPUTE_ASSETS_COREWEAVE_ENDPOINT", CLOSED_PORT)
        patch.setenv("COMPUTE_ASSETS_SCALEWAY_ENDPOINT", CLOSED_PORT)
        patch.setenv("COMPUTE_ASSETS_EPOCH_ENDPOINT", CLOSED_PORT)
        patch.setenv("HF_ENDPOINT", CLOSED_PORT)
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(autouse=True)
def store_path(tmp_path, monkeypatch):
    """Where this test's store is. It does not exist until something is written."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(tmp_path / "store"))
    return tmp_path / "store"


@dataclass
class Result:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture(scope="session")
def cli():
    """Run a command in this process: `cli("shares", "--format", "json").json()`."""

    def run(*arguments):
        out, err, before = io.StringIO(), io.StringIO(), dict(os.environ)
        try:
            with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
                run_command([str(argument) for argument in arguments])
        finally:
            os.environ.clear()
            os.environ.update(before)
        return Result(stop.value.code or 0, out.getvalue(), err.getvalue())

    return run
