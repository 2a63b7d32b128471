"""A folder, served on loopback as a static host would serve it."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(folder):
    """The server has its `url`, the `paths` that were asked for, and `replies`, which stand in for files.

    A reply is a status, its headers and its body.
    """

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            if self.path not in server.replies:
                return super().do_GET()
            status, headers, body = server.replies[self.path]
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.url, server.paths, server.replies = f"http://127.0.0.1:{server.server_port}", [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
