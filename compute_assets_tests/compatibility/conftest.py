"""Stores that the earlier releases made. Each is built once in a run: copy it before changing it."""

import pytest

from compute_assets_tests.compatibility.releases import RELEASES, installed
from compute_assets_tests.support.built import built
from compute_assets_tests.support.context import EpochServer
from compute_assets_tests.support.marts import override
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.replay import server_for
from compute_assets_tests.support.stores import OUTAGE_RUNS, real_clusters, real_settings

FIRST, SECOND = "2025-03-01", "2025-03-02"


@pytest.fixture(scope="package", params=RELEASES)
def release(request, sealed_environment):
    return installed(request.param)


@pytest.fixture(scope="package")
def last_release(sealed_environment):
    return installed("0.2.0")


@pytest.fixture(scope="package")
def inputs(sealed_environment):
    """A folder with a SYNTHETIC table to import, and the settings that lead to a SYNTHETIC archive and API."""

    def build(folder):
        (folder / "fjord.csv").write_text("zone,country,accelerator\nsynthetic-1,NO,NVIDIA H100\n")
        override(folder / "seeds", tiers="accelerator_model,tier,source\nNVIDIA T4,tier_1,synthetic\n")
        archive = SyntheticArchive(folder / "mirror")
        archive.commit(FIRST, moto_tree({"eu-west-1": {"euw1-az1": ["T4"], "euw1-az2": [None]}}))
        archive.commit(SECOND, moto_tree({"eu-west-1": {"euw1-az1": ["T4"], "euw1-az2": ["H100"]}}))

    folder = built("release-inputs", build)
    with server_for("aws") as server:
        yield folder, server.environment() | {"COMPUTE_ASSETS_GIT_BASE": (folder / "mirror").as_uri()}


@pytest.fixture(scope="package")
def original(release, inputs):
    """The demo, a day from each other source, and a superseded snapshot."""
    folder, settings = inputs
    commands = (
        (["demo"], {}),
        (["backfill", "--from", FIRST, "--to", SECOND, "--provider", "aws"], settings),
        (["run", "--provider", "aws"], settings),
        (["import", folder / "fjord.csv", "--provider", "fjord", "--home-country", "NO"], {}),
        (["rebuild", "--from", FIRST, "--to", FIRST], {"COMPUTE_ASSETS_SEEDS": folder / "seeds"}),
    )
    return built(f"store-{release.version}", lambda made: release.run(made / "store", *commands)) / "store"


@pytest.fixture
def old_store(original, own_copy):
    return own_copy(original)


@pytest.fixture(scope="package")
def real_original(last_release):
    """The days of `outage_store` and the real context, as the last release publishes them."""
    settings = real_settings()

    def build(folder):
        with EpochServer(real_clusters()) as epoch:
            context = ["context"], settings | {"COMPUTE_ASSETS_EPOCH_ENDPOINT": epoch.url}
            last_release.run(folder / "store", *((["run", *run], settings) for run in OUTAGE_RUNS), context)

    return built("real-original", build) / "store"


@pytest.fixture(scope="package")
def real_opened(built_store, real_original):
    """A copy that this release has opened."""
    return built_store("real-opened", ["snapshots"], start=real_original)
