"""Folders that are built once in a run of the tests, and shared by all its processes."""

import os
import shutil
from pathlib import Path

from filelock import FileLock

# Names the folder. Each run makes its own unless this is set, as .ci/run does to share one among its suites.
VARIABLE = "TESTS_BUILT"


def built(name, build):
    """The folder `name`, which `build(folder)` fills the first time that any process asks for it."""
    folder = Path(os.environ[VARIABLE]) / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    done = folder.with_name(f"{name}.done")
    with FileLock(folder.with_name(f"{name}.lock")):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            done.touch()
    return folder
