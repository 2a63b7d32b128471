"""A disk that really is full, and one that really is read-only: a small tmpfs. The archive is SYNTHETIC."""

import os
import shutil

import pytest

from compute_assets_tests.support.disks import remount, small_disk
from compute_assets_tests.support.marts import everything, files, tiers
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.processes import run_command

pytestmark = pytest.mark.faults

SECOND_RUN = ("run", "--date", "2025-03-02", "--provider", "aws")


@pytest.fixture(scope="module")
def first_day(cli, tmp_path_factory, sealed_environment):
    folder = tmp_path_factory.mktemp("disks")
    archive = SyntheticArchive(folder / "mirror")
    archive.commit("2025-03-01", moto_tree({"eu-west-1": {"a": ["T4"]}}))
    archive.commit("2025-03-02", moto_tree({"eu-west-1": {"a": ["H100"]}}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPUTE_ASSETS_GIT_BASE", archive.base)
        patch.setenv("COMPUTE_ASSETS_STORE", str(folder / "store"))
        assert cli("run", "--date", "2025-03-01", "--provider", "aws").code == 0
    return folder / "store", archive


@pytest.fixture
def disk(first_day, tmp_path, monkeypatch):
    """A store of one day on a file system of its own."""
    store, archive = first_day
    with small_disk(tmp_path / "disk") as mount:
        monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", archive.base)
        monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(shutil.copytree(store, mount / "store")))
        yield mount


# With more room, the run gets further: to Dagster's records, the raw pull, the Parquet files, the marts.
@pytest.mark.parametrize(
    ("free_kb", "dagster_elsewhere"), [(0, False), (600, False), (0, True), (150, True), (1200, True), (2500, True)]
)
def test_a_full_disk_is_named_loses_nothing_and_the_next_run_recovers(
    disk, cli, tmp_path, monkeypatch, free_kb, dagster_elsewhere
):
    if dagster_elsewhere:
        monkeypatch.setenv("DAGSTER_HOME", str(shutil.copytree(disk / "store" / "dagster", tmp_path / "home")))
    before = everything()
    with (disk / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free - free_kb * 1024)
    result = run_command(*SECOND_RUN)
    assert result.returncode == 1 and "disk is full" in result.stderr and "Traceback" not in result.stderr, (
        result.stderr
    )
    assert everything() == before
    (disk / "filler").unlink()
    assert cli(*SECOND_RUN).code == 0
    assert (tiers(day="2025-03-01"), tiers(day="2025-03-02")) == ({"a": "tier_3"}, {"a": "tier_1"})


def test_a_read_only_store_can_be_read_and_says_why_it_cannot_be_written(disk, cli):
    before = files(disk)
    remount(disk, "ro")
    for command in (SECOND_RUN, ["rebuild"], ["rebuild", "--marts-only"], ["ui"]):
        result = cli(*command)
        assert result.code == 1 and "read-only" in result.err
    for command in (["shares"], ["verify"], ["fit", "--params", "1B", "--by", "zone"]):
        assert cli(*command).code == 0
    assert files(disk) == before
    remount(disk, "rw")
    assert cli(*SECOND_RUN).code == 0
