"""The child process in which a provider is called, so that the user's own process is never patched.

The child's environment is the settings. It writes a line for each step of progress, an empty line, and then the raw
file. All else that it prints is dropped: an SDK's output or a traceback may hold a secret.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from compute_assets.collect import wire
from compute_assets.collect.collector import Collector
from compute_assets.collect.limits import Limits
from compute_assets.collect.redaction import Redactor
from compute_assets.collect.replies import Exchange, write_replies
from compute_assets.providers.provider import Service
from compute_assets.settings import Settings

# The child keeps its own deadline. It is killed if it has not ended this long after.
_GRACE_SECONDS = 60


def run(name: str, settings: Settings, progress: Callable[[str], None], *, probe: bool = False) -> bytes:
    """Pull or probe a provider in a child. If the child dies, the raw file says so and holds nothing else."""
    command = [sys.executable, "-P", "-m", __name__, name, "probe" if probe else "pull"]
    env, pipe = {**settings.env, "PYTHONPATH": _import_path()}, subprocess.PIPE
    seconds = Limits.of(settings, probe=probe).pull_timeout + _GRACE_SECONDS
    try:
        # In a session of its own it gets no Ctrl-C from the terminal, so an interrupt is never stored as a failure.
        child = subprocess.Popen(
            command, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
        )
    except (OSError, ValueError) as error:
        return _failed(f"could not start ({error})")
    with child:
        assert child.stdout
        timer = threading.Timer(seconds, child.kill)
        timer.daemon = True
        try:
            timer.start()
            while line := child.stdout.readline().strip():
                progress(line.decode(errors="replace"))
            raw, code = child.stdout.read(), child.wait()
        finally:
            timer.cancel()
            child.kill()
    if code or not raw:
        return _failed(f"was ended by signal {-code}" if code < 0 else f"ended with exit code {code}")
    return raw


def load(name: str) -> Service:
    """By the name of its module in this package, such as `aws` or `prices.aws`."""
    service: Service = import_module(f"{__package__}.{name}").PROVIDER
    return service


def work(provider: Service, settings: Settings, progress: Callable[[str], None], *, probe: bool = False) -> bytes:
    """What the child does. It patches the process that it runs in."""
    limits, pace = Limits.of(settings, probe=probe), provider.requests_per_second
    collector = Collector(settings, provider.name, limits, provider.workers, pace, provider.explain, probing=probe)

    def import_and_call(collector: Collector) -> None:
        # Before there are other threads: an SDK's modules import each other in cycles, which threads can deadlock on.
        for module in provider.sdk:
            import_module(module)
        provider.collect(collector)

    wire.patch_process(collector.endpoint, collector.ca_bundle)
    return collector.run(import_and_call, progress)


def _failed(how: str) -> bytes:
    failure = f"The process that calls the provider {how}. Check the free memory and the installation, and run again."
    return write_replies({("", ""): Exchange(failure=failure)}, Redactor())


def _import_path() -> str:
    """This process's own, without the working directory unless this package is there."""
    folders = map(Path, [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *sys.path])
    own = Path(__file__).parents[2]
    unwanted = {Path.cwd()} - {own.resolve()}
    kept = [folder for folder in folders if folder.is_absolute() and folder.resolve() not in unwanted]
    return os.pathsep.join(map(str, dict.fromkeys([*kept, own])))


def _main(name: str, task: str) -> None:
    from_parent, to_parent = os.dup(0), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def end_with_parent() -> None:
        os.read(from_parent, 1)  # Nothing is ever sent, so this returns when the parent has gone.
        os._exit(1)

    def send(*parts: bytes) -> None:
        to_parent.writelines(parts)
        to_parent.flush()

    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.set_threshold(1_000_000)  # Imports and parsing make millions of objects and hardly a cycle.
    provider, settings = load(name), Settings(dict(os.environ))
    raw = work(provider, settings, lambda message: send(message.encode(), b"\n"), probe=task == "probe")
    send(b"\n", raw)
    os._exit(0)  # Without waiting for requests that are still under way.


if __name__ == "__main__":
    _main(*sys.argv[1:])
