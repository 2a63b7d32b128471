"""The earlier releases, installed from git."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from compute_assets_tests.support.built import built
from compute_assets_tests.support.installer import UV, install
from compute_assets_tests.support.shared import GUARD, ROOT

RELEASES = {"0.1.0": "01a0ba4", "0.2.0": "acbb035"}


@dataclass
class Release:
    version: str
    checkout: Path
    installed: Path

    def python(self, *arguments, **variables):
        """Its package comes first on the path. The dependencies are this environment's."""
        env = os.environ | {"PYTHONPATH": f"{self.installed}{os.pathsep}{GUARD}"}
        env |= {name: str(value) for name, value in variables.items()}
        folder = self.installed.parent  # A pull's process never imports from the working folder.
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder, env=env, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    def run(self, store, *commands):
        """What each command prints. A command is its arguments and its settings."""
        script = Path(__file__).with_name("commands.py")
        return json.loads(self.python(script, json.dumps(commands, default=str), COMPUTE_ASSETS_STORE=store))

    def manual(self):
        """The text of each page, by its file's name."""
        pages = (self.checkout / "README.md", *sorted(self.checkout.glob("docs/*.md")))
        return {page.relative_to(self.checkout).as_posix(): page.read_text() for page in pages}


def installed(version):
    def at(folder):
        return Release(version, folder / "checkout", folder / "installed")

    def build(folder):
        release, commit = at(folder), RELEASES[version]
        packed = subprocess.run(["git", "archive", "--prefix=checkout/", commit], cwd=ROOT, capture_output=True)
        if packed.returncode:
            pytest.fail(f"This clone lacks {commit}, release {version}. Run `git fetch --unshallow`.", pytrace=False)
        subprocess.run(["tar", "-x"], input=packed.stdout, cwd=folder, check=True)
        options = ("--python", sys.executable, "--no-deps", "--compile-bytecode", "--target", release.installed)
        install(UV, "pip", "install", *options, "./checkout", cwd=folder)
        assert (release.installed / f"compute_assets-{version}.dist-info").is_dir()
        assert release.python("-c", "import compute_assets; print(compute_assets.__file__)").startswith(str(folder))

    return at(built(f"release-{version}", build))
