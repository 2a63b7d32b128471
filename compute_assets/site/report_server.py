"""Serving the store's report beside the Dagster UI. A browser refuses a file:// link on a page that came by HTTP."""

import os
import socket
import subprocess
import sys
import zlib
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil

from compute_assets.settings import PREFIX, Settings
from compute_assets.store.backend import Backend
from compute_assets.store.core import REPORT, open_store

_UNDER_DEV = "DAGSTER_IS_DEV_CLI"
_PORTS = range(20_000, 30_000)
_NOT_YET = b"There is no report yet. Materialize the asset `report` in the Dagster UI, then load this page again."


def start_beside(settings: Settings, host: str, ui_port: int) -> dict[str, str]:
    """Serve the report for as long as this process lives, an exec included. Returns the setting for the UI's link.

    The port after the UI's is preferred, so that the links of earlier runs still work.
    """
    if settings.get("REPORT_URL"):
        return {}
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in (ui_port + 1, 0):
        with suppress(OSError, OverflowError), socket.create_server((host, port), family=family) as listener:
            _start(settings, listener, os.getpid())
            name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
            return {f"{PREFIX}REPORT_URL": f"http://{name}:{listener.getsockname()[1]}/{REPORT}"}
    # The UI is about to fail on this host too, and says why.
    return {}


def link(store: Backend) -> str | None:
    """Where the report is served. Under a plain `dagster dev`, this serves it on loopback for as long as that runs."""
    settings = Settings.load()
    if (url := settings.get("REPORT_URL")) or _UNDER_DEV not in os.environ:
        return url
    # A store always has the same port, so the links of earlier runs work again. If it is taken, the server is up.
    port = _PORTS[zlib.crc32(store.location.encode()) % len(_PORTS)]
    with suppress(OSError, psutil.Error, StopIteration), socket.create_server(("127.0.0.1", port)) as listener:
        # `dagster dev` sets the variable after it has started, so only its children show it.
        dev = next(parent for parent in psutil.Process().parents() if _UNDER_DEV not in parent.environ())
        _start(Settings({**settings.env, f"{PREFIX}STORE": store.location}), listener, dev.pid)
    return f"http://127.0.0.1:{port}/{REPORT}"


def _start(settings: Settings, listener: socket.socket, owner: int) -> None:
    command = [sys.executable, "-m", __name__, str(listener.fileno()), str(owner)]
    subprocess.Popen(command, pass_fds=[listener.fileno()], stdin=subprocess.DEVNULL, env=settings.env)


def _serve(store: Backend, listener: socket.socket, owner: psutil.Process) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path.partition("?")[0] not in ("/", f"/{REPORT}"):
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            page = store.read(REPORT)
            self.send_response(HTTPStatus.OK if page else HTTPStatus.NOT_FOUND)
            self.send_header("Content-Type", f"text/{'html' if page else 'plain'}; charset=utf-8")
            self.send_header("Content-Length", str(len(page or _NOT_YET)))
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(page or _NOT_YET)

        def log_message(self, *_: object) -> None:
            """The terminal is the UI's."""

    server = ThreadingHTTPServer(listener.getsockname(), Handler, bind_and_activate=False)
    server.socket, server.timeout = listener, 0.5
    while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
        server.handle_request()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, psutil.NoSuchProcess):
        _serve(open_store(Settings.load()), socket.socket(fileno=int(sys.argv[1])), psutil.Process(int(sys.argv[2])))
