"""`python -m tools.fixture PROVIDER` writes a new provider's fixture, from its replay server."""

import sys
import tempfile
from pathlib import Path

from compute_assets.reference.seeds import load_seeds
from compute_assets_tests.providers.pulls import fetch
from compute_assets_tests.support.fixtures import FIXTURES, fixture_rows, fixture_tables
from compute_assets_tests.support.replay import server_for


def write_fixture(provider):
    folder = FIXTURES / provider
    if folder.exists():
        sys.exit(f"{folder} exists. A fixture pins what the method gives, so it is never made again.")
    with server_for(provider) as server:
        replies = fetch(server).files["replies.json"].content
    (folder / "raw").mkdir(parents=True)
    (folder / "raw/replies.json").write_bytes(replies)
    with tempfile.TemporaryDirectory() as store:
        (folder / "expected.csv").write_text(fixture_rows(fixture_tables(provider, Path(store), load_seeds())))


if __name__ == "__main__":
    write_fixture(*sys.argv[1:])
