"""A small file system of a test's own, which can really be full or read-only."""

import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def small_disk(mount, megabytes=64):
    mount.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", mount]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("mounting a tmpfs needs root")
    try:
        yield mount
    finally:
        subprocess.run(["umount", "--lazy", mount], check=True)


def remount(mount, mode):
    subprocess.run(["mount", "-o", f"remount,{mode}", mount], check=True)
