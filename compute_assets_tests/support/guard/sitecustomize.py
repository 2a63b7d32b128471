"""Refuses every connection but loopback. The tests load it, and put it on the path of each child process.

An audit hook could do the same, but Python calls one for every `id()`, which Pandera and Dagster use heavily.
"""

import atexit
import gc
import ipaddress
import os
import socket
from functools import wraps

# Dagster's own processes spend half of their start on the garbage collector, and the tests start dozens of them.
if threshold := os.environ.get("TESTS_GC_THRESHOLD"):
    gc.set_threshold(int(threshold))
    atexit.register(gc.freeze)


class OutsideConnection(ConnectionRefusedError):
    pass


def _is_local(host):
    if isinstance(host, bytes):
        host = host.decode()
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in (None, "", "localhost")
    return address.is_loopback or address.is_unspecified


def _guard(owner, name, host_of):
    real = getattr(owner, name)

    @wraps(real)
    def guarded(*arguments, **options):
        if not _is_local(host := host_of(*arguments, **options)):
            if log := os.environ.get("BLOCKED_CONNECTIONS_LOG"):
                with open(log, "a") as file:  # noqa: PTH123
                    print(host, file=file)
            raise OutsideConnection(f"Tests may only use loopback, not {host}")
        return real(*arguments, **options)

    setattr(owner, name, guarded)


for method in ("connect", "connect_ex", "sendto"):
    # The address comes last. That of a Unix socket is a path.
    _guard(socket.socket, method, lambda *arguments: arguments[-1][0] if isinstance(arguments[-1], tuple) else None)
for function in ("getaddrinfo", "gethostbyname", "gethostbyname_ex"):
    _guard(socket, function, lambda host, *_, **__: host)
