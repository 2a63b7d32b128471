"""Local git repositories that stand in for the public archives, with real or synthetic files."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from compute_assets.settings import Settings
from compute_assets.sources.archives.moto import OFFERINGS
from compute_assets.sources.archives.registry import of_provider
from compute_assets.sources.fetched import Request
from compute_assets_tests.support.built import built
from compute_assets_tests.support.shared import NOT_SHARED, SHARED


def real_mirror():
    """A COMPUTE_ASSETS_GIT_BASE with the real archived days. Do not commit to it."""
    if not SHARED.is_dir():
        pytest.skip(NOT_SHARED)
    tool = SHARED / "tools" / "make-archive-mirror"
    return built("mirror", lambda folder: subprocess.run([sys.executable, tool, folder], check=True)).as_uri()


def asking(provider, day, base, cache, **variables):
    """The request for a day of the archives at `base`. The clones are kept in `cache`/git."""
    return Request(provider, day, Settings({"COMPUTE_ASSETS_GIT_BASE": base, **variables}), cache)


class SyntheticArchive:
    """A repository of made-up files where `provider`'s archive is expected. `base` is its git base."""

    def __init__(self, root, provider="aws", rank=1):
        self.base = Path(root).as_uri()
        self.path = Path(root) / of_provider(provider)[rank - 1].repository
        self.folder = of_provider(provider)[rank - 1].folder.format(version=5)
        self.path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")

    def git(self, *arguments, when="2000-01-01"):
        """`when` is the commit date: a day, for its noon, or a full time. The author date is always wrong."""
        env = {f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
        env["GIT_AUTHOR_DATE"] = "2001-01-01T00:00:00Z"
        env["GIT_COMMITTER_DATE"] = when if "T" in when else f"{when}T12:00:00Z"
        command = ["git", "-C", self.path, *arguments]
        return subprocess.run(command, env=os.environ | env, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, when, files, folder=None):
        """Write files under the archive's folder (None deletes one), and return the commit's id."""
        for name, content in files.items():
            path = self.path / (folder or self.folder) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Synthetic data", when=when)
        return self.git("rev-parse", "HEAD")


def moto_tree(regions):
    """Synthetic files in moto's layout, from {region: {zone id: [chip, or None for a CPU type]}}."""
    types, files = {}, {}
    for region, zones in regions.items():
        offerings = []
        for zone_id, chips in zones.items():
            for chip in chips:
                name = f"synthetic-{chip or 'cpu'}.large".lower()
                gpus = {"GpuInfo": {"Gpus": [{"Name": chip, "Manufacturer": "NVIDIA", "Count": 1}]}} if chip else {}
                types[name] = {"InstanceType": name, **gpus}
                offerings.append({"InstanceType": name, "Location": zone_id})
        files[f"{OFFERINGS}/{region}.json"] = json.dumps(offerings).encode()
    return files | {"instance_types.json": json.dumps(types, sort_keys=True).encode()}
