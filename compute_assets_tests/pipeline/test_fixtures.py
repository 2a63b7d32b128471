"""Pins what the method gives, so that no figure moves by accident."""

import hashlib
from collections import namedtuple

import pytest

from compute_assets.catalogue import Catalogue, Offering
from compute_assets.providers.registry import PROVIDERS
from compute_assets.reference.seeds import load_seeds
from compute_assets.transforms.identity import METHOD_DIGESTS, METHOD_VERSION
from compute_assets_tests.support.fixtures import ARCHIVES, FIXTURES, fixture_rows, fixture_tables, seeds_of_format_1

# A fixture joins this list when the method version is next raised.
PINNED = (
    *("alibaba", "aws", "azure", "baidu", "coreweave", "exoscale", "gcp", "huawei", "oracle", "tencent"),
    *("moto", "skypilot", "azure_locator", "nebius", "scaleway"),
)


@pytest.mark.parametrize("name", [*PROVIDERS, *ARCHIVES])
def test_a_raw_pull_gives_its_expected_rows(name, store_path):
    rows = fixture_rows(fixture_tables(name, store_path, load_seeds()))
    assert rows == (FIXTURES / name / "expected.csv").read_text()


def method_digest(store_path):
    digest = hashlib.sha256()
    for name in PINNED:
        for _, frame in sorted(fixture_tables(name, store_path, seeds_of_format_1()).items()):
            # `detail` is wording, and a column that is still empty holds no figure.
            filled = [column.name for column in frame if column.name != "detail" and column.count()]
            digest.update(frame.select(filled).write_csv(float_precision=9).encode())
    return digest.hexdigest()[:16]


def test_no_figure_moves_unless_the_method_version_does(store_path):
    assert method_digest(store_path) == METHOD_DIGESTS[METHOD_VERSION], "Add a version to METHOD_DIGESTS."


def test_a_new_field_of_an_offering_moves_nothing(store_path, monkeypatch):
    wider = namedtuple("Offering", [*Offering._fields, "ninth"])
    add = Catalogue.add_offering
    monkeypatch.setattr(Catalogue, "add_offering", lambda self, old, *rest: add(self, wider(*old, ninth="new"), *rest))
    assert method_digest(store_path) == METHOD_DIGESTS[METHOD_VERSION]
