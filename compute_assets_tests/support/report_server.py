"""The report's server, started as `compute-assets ui` starts it: by a process that then becomes another program."""

import subprocess
import sys
from contextlib import contextmanager

_STARTER = """
import os, sys
from compute_assets.site.report_server import start_beside
from compute_assets.settings import Settings
print(*start_beside(Settings.load(), "127.0.0.1", -1).values(), flush=True)
os.execv(sys.executable, [sys.executable, "-c", "import sys; sys.stdin.read()"])
"""


@contextmanager
def served():
    """The URL, on a free port. The server shares its starter's stdout, so leaving waits until it has ended too."""
    starter = subprocess.Popen([sys.executable, "-c", _STARTER], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    try:
        yield starter.stdout.readline().decode().strip()
    finally:
        starter.communicate(timeout=60)
