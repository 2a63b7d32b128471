"""deploy/publish.yml, without GitHub: its syntax, and its commands against a bucket and SYNTHETIC archives."""

import json
import os
import re
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from compute_assets import clock
from compute_assets_tests.support import context, s3
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.pages import broken_links
from compute_assets_tests.support.shared import ROOT

pytestmark = pytest.mark.install

WORKFLOW = ROOT / "deploy/publish.yml"
STEPS = ("bucket", "missed", "day", "context", "site")


def test_actionlint_finds_nothing():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def run_steps(given, *names):
    """Run the build job's commands as a runner would. `given` has the values of its expressions."""

    def evaluated(expression):
        choices = re.fullmatch(r"\$\{\{ (.*) \}\}", expression)
        if choices is None:
            return expression
        return next(filter(None, (given.get(c) or (c[0] == "'" and c[1:-1]) for c in choices[1].split(" || "))), "")

    job, done = yaml.safe_load(WORKFLOW.read_text())["jobs"]["build"], {}
    assert [step["id"] for step in job["steps"] if "run" in step] == ["install", *STEPS]
    for step in (step for step in job["steps"] if step.get("id") in names):
        env = os.environ | {name: evaluated(value) for name, value in (job["env"] | step.get("env", {})).items()}
        done[step["id"]] = subprocess.run(["bash", "-e", "-c", step["run"]], env=env, capture_output=True, text=True)
    return done


def test_a_missing_provider_fails_the_job_and_the_site_is_still_written(tmp_path, monkeypatch):
    # In place of `make install`, which .ci/run covers.
    (tmp_path / ".venv").symlink_to(Path(sys.executable).parents[1])
    SyntheticArchive(tmp_path / "mirror").commit(
        f"{clock.today() - timedelta(days=1)}T00:00:00Z", moto_tree({"eu-west-1": {"a": ["H100"]}})
    )
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", context.git_base(tmp_path / "mirror"))
    with s3.Server() as bucket, context.EpochServer() as epoch:
        monkeypatch.setenv("COMPUTE_ASSETS_EPOCH_ENDPOINT", epoch.url)
        monkeypatch.setenv("COMPUTE_ASSETS_ATTEMPTS", "1")
        given = {"vars.STORE": bucket.store, "vars.S3_ENDPOINT": bucket.url}
        given |= {"secrets.S3_ACCESS_KEY_ID": "key", "secrets.S3_SECRET_ACCESS_KEY": "secret"}
        done = run_steps(given | {"steps.pages.outputs.base_url": "https://example.org"}, *STEPS)

        assert {name: step.returncode for name, step in done.items()} == {
            "bucket": 0,
            "missed": 1,  # The mirror lacks the other archives. The step may fail without stopping the job.
            "day": 1,
            "context": 0,
            "site": 0,
        }
        assert "gcp is required" in done["day"].stderr and bucket.keys("blobs")
    assert "Epoch AI knows of no GPU cluster here" in (tmp_path / "site/countries/IE.html").read_text()
    assert len(json.loads((tmp_path / "site/data/datapackage.json").read_text())["snapshots"]) == 2
    assert broken_links(tmp_path / "site") == [] and not (tmp_path / "data").exists()


def test_without_a_bucket_it_stops_before_it_pulls():
    done = run_steps({}, "bucket")["bucket"]
    assert done.returncode == 1 and "Set the variable STORE" in done.stderr


def test_it_enables_itself_whatever_its_file_is_called():
    [step] = yaml.safe_load(WORKFLOW.read_text())["jobs"]["stay-on"]["steps"]
    env = {"GITHUB_REPOSITORY": "a/b", "GITHUB_WORKFLOW_REF": "a/b/.github/workflows/own.yml@refs/heads/main"}
    script = f'gh() {{ echo "$@"; }}\n{step["run"]}'
    done = subprocess.run(["bash", "-e", "-c", script], env=os.environ | env, capture_output=True, text=True)
    assert done.stdout == "api --method PUT repos/a/b/actions/workflows/own.yml/enable\n"
