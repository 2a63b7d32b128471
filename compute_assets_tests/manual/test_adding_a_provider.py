import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from compute_assets_tests.manual.pages import BLOCK
from compute_assets_tests.support.shared import GUARD, ROOT

pytestmark = pytest.mark.slow


def test_the_steps_work_as_typed_in_a_copy_of_the_checkout(tmp_path):
    for folder in ("compute_assets", "compute_assets_tests", "seeds", "tools"):
        shutil.copytree(ROOT / folder, folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    Path(".venv").symlink_to(sys.prefix)
    registry = Path("compute_assets/providers/registry.py")
    registry.write_text(registry.read_text().replace('    "aws",\n', '    "aws",\n    "acme",\n'))

    printed, variables = "", os.environ | {"PYTHONPATH": f"{GUARD}{os.pathsep}{tmp_path}"}
    for block in BLOCK.finditer((ROOT / "docs/adding-a-provider.md").read_text(encoding="utf-8")):
        if block["mark"] == "file":
            Path(block["note"]).write_text(block["body"])
        else:
            done = subprocess.run(["sh", "-ec", block["body"]], env=variables, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            printed += done.stdout

    contract, fixture = map(int, re.findall(r"(\d+) passed", printed))
    assert contract > 10 and fixture == 1
    assert "one-0,one,NO,,tier_1" in Path("compute_assets_tests/fixtures/acme/expected.csv").read_text()
