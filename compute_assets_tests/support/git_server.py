"""Repositories on loopback, through git's own HTTP backend, behind a limit like GitHub's."""

import gzip
import math
import os
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

_LIMITING = b"ERR GitHub is temporarily limiting some unauthenticated downloads. Please retry later or authenticate."


class Asked(NamedTuple):
    path: str
    authorization: str | None
    body: bytes


def too_many(seconds=None):
    return 429, {} if seconds is None else {"Retry-After": str(seconds)}, b"This request was rate-limited."


def limiting():
    """GitHub's other refusal: status 200, and an error in git's protocol."""
    return 200, {"Content-Type": "application/x-git-upload-pack-result"}, b"%04x%s" % (len(_LIMITING) + 4, _LIMITING)


class GitServer(ThreadingHTTPServer):
    """It refuses every request past `limit` in any `seconds`. `instead` may give (status, headers, body) for one."""

    def __init__(self, root, limit=math.inf, seconds=60):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root, self.limit, self.seconds, self.instead = root, limit, seconds, lambda asked: None
        self.log, self.refused, self._served, self._lock = [], 0, [], threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def histories(self):
        """The repository of each fetch of a history."""
        return [asked.path.removesuffix("/git-upload-pack") for asked in self.log if b"command=ls-refs" in asked.body]

    def refusal(self, asked):
        with self._lock:
            self.log.append(asked)
            now = time.monotonic()
            self._served = [at for at in self._served if at > now - self.seconds]
            if len(self._served) >= self.limit:
                self.refused += 1
                return too_many(math.ceil(self._served[0] + self.seconds - now))
            self._served.append(now)
        return self.instead(asked)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
        asked = Asked(url.path, self.headers["Authorization"], body)
        status, headers, content = self.server.refusal(asked) or self._backend(url, body)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def _backend(self, url, body):
        request = {"REQUEST_METHOD": self.command, "PATH_INFO": url.path, "QUERY_STRING": url.query}
        request |= {"CONTENT_TYPE": self.headers["Content-Type"], "GIT_PROTOCOL": self.headers["Git-Protocol"]}
        env = {"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(self.server.root), "GIT_HTTP_EXPORT_ALL": "1"}
        env |= {name: value for name, value in request.items() if value}
        reply = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        head, _, content = reply.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, content

    def log_message(self, *_):
        pass
