"""Starting Dagster's web UI and its daemon on this store."""

import os
import signal
import sys
from typing import NoReturn

from compute_assets.launch.instance import home, open_instance
from compute_assets.reference.shipped import SHIPPED
from compute_assets.settings import PREFIX, Settings
from compute_assets.site import report_server
from compute_assets.store.core import open_for_writing


def start(settings: Settings, host: str, port: int) -> NoReturn:
    """Become `dagster dev`, so that Ctrl-C and signals reach it directly."""
    store = open_for_writing(settings)
    open_instance(settings, store).dispose()  # This fails the runs of killed commands, which would hold up the queue.
    environment = os.environ | {"DAGSTER_HOME": str(home(settings, store)), f"{PREFIX}STORE": store.location}
    environment |= report_server.start_beside(settings, host, port)
    dagster = [sys.executable, "-m", "dagster", "dev", "--workspace", str(SHIPPED.parent / "workspace.yaml")]
    # Dagster handles SIGTERM as it does SIGINT, which a shell makes its background jobs ignore.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [*dagster, "--host", host, "--port", str(port)], environment)
