"""Run commands of the `compute_assets` that is on the path, all in this process, which saves importing it for each.

The argument is a JSON list of (arguments, variables). What each command printed is the output, as a JSON list.
"""

import io
import json
import os
import sys
from contextlib import redirect_stdout
from unittest import mock

from compute_assets.cli.main import main


def printed_by(arguments, variables):
    with mock.patch.dict(os.environ, variables), redirect_stdout(io.StringIO()) as out:
        try:
            main(arguments)
        except SystemExit as stop:
            assert not stop.code, f"{arguments} failed"
    return out.getvalue()


print(json.dumps([printed_by(*command) for command in json.loads(sys.argv[1])]))
