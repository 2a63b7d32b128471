"""A company's network on loopback: HTTPS under its own certificate, and a proxy that wants a password."""

import base64
import ipaddress
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import quote, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HOST, USER, PASSWORD = "127.0.0.1", "employee", "planted p@ss:word"
# Whatever the machine sets in these must not decide a test.
TRUST_VARIABLES = ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")


def write_certificate(folder):
    """A new authority that is also the loopback server. Returns the bundle's path, and the server's TLS context."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Synthetic company")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(HOST))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, bundle, private = serialization.Encoding.PEM, folder / "company.pem", folder / "company.key"
    bundle.write_bytes(certificate.public_bytes(pem))
    private.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(bundle, private)
    return bundle, context


@contextmanager
def _serving(handler):
    with ThreadingTCPServer((HOST, 0), handler, bind_and_activate=False) as server:
        server.daemon_threads, server.request_queue_size = True, 64
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{HOST}:{server.server_address[1]}"
        finally:
            server.shutdown()


def _relay(client, port):
    """Pass bytes both ways between a client and a loopback port, until either hangs up."""
    with suppress(OSError), socket.create_connection((HOST, port)) as server:
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while ready := select.select([client, server], [], [], 30)[0]:
            for end in ready:
                if not (data := end.recv(1 << 16)):
                    return
                (server if end is client else client).sendall(data)


@contextmanager
def over_https(url, context):
    """An https:// URL for the plain loopback server at `url`."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError), context.wrap_socket(self.request, server_side=True) as client:
                _relay(client, urlsplit(url).port)

    with _serving(Handler) as address:
        yield f"https://{address}"


@contextmanager
def password_proxy(target):
    """A proxy that leads to `target` and nowhere else. Gives its URL, with the password, and a list of its tunnels."""
    right, tunnels = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode(), []

    class Handler(_Quiet):
        def do_CONNECT(self):
            allowed = self.headers["Proxy-Authorization"] == right and self.path == urlsplit(target).netloc
            self.send_response(200 if allowed else 407)
            self.send_header("Proxy-Authenticate", 'Basic realm="company"')
            self.send_header("Connection", "close")
            self.end_headers()
            if allowed:
                tunnels.append(self.path)
                _relay(self.connection, urlsplit(target).port)

    with _serving(Handler) as address:
        yield f"http://{USER}:{quote(PASSWORD, safe='')}@{address}", tunnels


class _Quiet(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass
