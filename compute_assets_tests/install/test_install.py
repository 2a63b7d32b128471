"""The package as a user gets it: installed outside the checkout, with none of the test tools."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from compute_assets_tests.support.installer import UV, install
from compute_assets_tests.support.processes import dagster_ui, graphql, run_command
from compute_assets_tests.support.shared import GUARD, ROOT

pytestmark = pytest.mark.install


@pytest.fixture
def clone(tmp_path):
    """A repository of the files that git tracks, as they are now."""
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    for name in filter(None, tracked.split("\0")):
        (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "clone" / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Copy"]):
        subprocess.run(["git", *command], cwd=tmp_path / "clone", check=True)
    yield tmp_path / "clone"
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)


@pytest.fixture
def wheel(clone, tmp_path):
    install(UV, "build", "--out-dir", tmp_path / "dist", cwd=clone)  # The wheel is built from the sdist.
    [wheel] = (tmp_path / "dist").glob("*.whl")
    return wheel


def test_a_git_url_installs_the_same_files_as_the_wheel(clone, wheel, tmp_path):
    target = tmp_path / "target"
    options = ["--python", sys.executable, "--no-deps", "--target", target]
    install(UV, "pip", "install", *options, f"git+{clone.as_uri()}", cwd=tmp_path)
    with zipfile.ZipFile(wheel) as packed:
        files = {name: packed.read(name) for name in packed.namelist() if not name.endswith("/RECORD")}
    assert "compute_assets/seeds/tiers.csv" in files
    assert [name for name, content in files.items() if (target / name).read_bytes() != content] == []


def test_the_wheel_works_in_a_new_environment(clone, wheel, tmp_path, monkeypatch):
    install(UV, "venv", "--python", sys.executable, tmp_path / "venv", cwd=tmp_path)
    pins = ["--constraint", ROOT / "constraints.txt"]
    install(UV, "pip", "install", "--python", tmp_path / "venv", *pins, wheel, cwd=tmp_path)
    programs = tmp_path / "venv" / "bin"
    monkeypatch.setenv("PYTHONPATH", str(GUARD))  # Without the checkout.

    # `.ci/run` covers the Makefile's own install, so `-o` skips it here.
    monkeypatch.delenv("COMPUTE_ASSETS_STORE")
    demo = run_command("-o", "install", "demo", f"BIN={programs}", command=["make"], cwd=clone)
    assert demo.returncode == 0, demo.stderr
    assert "United States" in demo.stdout and "AWS only" in demo.stderr and "95 zones" in demo.stderr
    assert (clone / "data" / "marts.duckdb").exists()
    assert run_command("status", "--porcelain", command=["git"], cwd=clone).stdout == ""
    shutil.rmtree(clone)

    load = (
        "import compute_assets.definitions as d; d.defs.get_repository_def().load_all_definitions(); print(d.__file__)"
    )
    loaded = run_command("-c", load, command=[programs / "python"])
    assert loaded.stdout.startswith(str(tmp_path / "venv")), loaded.stderr

    command = [programs / "compute-assets"]
    assert "United States" in run_command("demo", command=command).stdout
    assert run_command("report", "--out", "report.html", command=command).returncode == 0
    assert 'pip install ".[oracle]"' in run_command("doctor", "--provider", "oracle", command=command).stdout
    with dagster_ui(tmp_path / "ui.log", command) as url:
        runs = graphql(url, "{ runsOrError { ... on Runs { results { status } } } }")["runsOrError"]["results"]
    assert {"status": "SUCCESS"} in runs
