"""Imports in the store, with SYNTHETIC tables and without Dagster."""

from datetime import date, timedelta

import pytest

from compute_assets.errors import InputError
from compute_assets.marts import snapshots
from compute_assets.pipeline import imports
from compute_assets.pipeline.publish import withdraw_if_emptied
from compute_assets.pipeline.pull import record
from compute_assets.pipeline.verify import Verifier
from compute_assets.store import pulls
from compute_assets.tabular.choices import Choices
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.synthetic import Writer, catalogue, publish

pytestmark = pytest.mark.slow

DAY = date(2026, 1, 5)
STATUS = "SELECT status FROM coverage WHERE provider = 'fjord' AND region IS NULL"


@pytest.fixture
def run(store_path):
    return Writer(store_path)


@pytest.fixture
def add(run, tmp_path):
    def import_file(day=DAY, home=None, provider="fjord"):
        (tmp_path / "t.csv").write_text("zone,country,accelerator\nosl,NO,H100\n")
        fetched, _ = imports.read(run.store, run.seeds, tmp_path / "t.csv", provider, day, home, Choices())
        return record(run.parsed, provider, day, "file", fetched)

    return import_file


def damage_record(root, pull):
    (root / pull.key).write_text("{")


def damage_rows(root, pull):
    next(root.glob(f"blobs/*/{pull.files['rows.json'].sha256}.zst")).write_text("x")


def lose_file(root, pull):
    next(root.glob(f"blobs/*/{pull.files['t.csv'].sha256}.zst")).unlink()


every_damage = pytest.mark.parametrize("damage", [damage_record, damage_rows, lose_file])


@every_damage
def test_a_damaged_import_fails_its_provider_alone_until_it_is_imported_again(run, add, store_path, damage):
    run.record(DAY, "aws", catalogue({"eu-west-1": {"a": ["T4"]}}))
    pull = add()
    run.publish(DAY)
    damage(store_path, pull)
    [finding] = imports.record_damage(run.store, DAY)
    assert "fjord: The import of 2026-01-05 cannot be read" in str(finding)
    manifest = Writer(store_path).publish(DAY)
    assert query(STATUS) == [("failed",)] and query("SELECT zone_id FROM zone_tiers") == [("a",)]
    assert not Verifier(run.store).verify(snapshots.find(run.store, manifest.snapshot_id)).problems

    add()
    assert not imports.record_damage(run.store, DAY)
    run.publish(DAY)
    assert query(STATUS) == [("observed",)]


@every_damage
def test_a_damaged_import_blocks_neither_another_nor_its_own_withdrawal(run, add, store_path, damage):
    pull = add()
    run.publish(DAY)
    damage(store_path, pull)
    imports.record_damage(run.store, DAY)
    assert imports.published_pulls(run.store, DAY, "other")["fjord"].status == "failed"
    assert not withdraw_if_emptied(run.store, DAY)
    pulls.save(run.store, imports.withdrawals(run.store, "fjord", DAY)[0])
    assert not pulls.current(run.store, DAY)
    assert withdraw_if_emptied(run.store, DAY)


def test_an_import_that_expired_long_ago_is_not_opened(run, add, store_path, monkeypatch):
    damage_record(store_path, add(date(2023, 3, 1)))
    assert imports.withdrawals(run.store, "fjord", DAY)[0].day == DAY
    assert imports.expired(run.store, date(2023, 6, 1))
    monkeypatch.setattr(run.store, "read", None)
    assert not (pulls.current(run.store, DAY) or imports.expired(run.store, DAY))
    assert not imports.record_damage(run.store, DAY)


def test_the_marts_are_made_and_changed_in_a_folder_with_a_question_mark(tmp_path, monkeypatch):
    store = tmp_path / "stores" / "a?b#c%20d"
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store))
    for day in ("2026-01-05", "2026-01-06"):
        publish(store, day, aws=catalogue({"eu-west-1": {"a": []}}))
    assert query("SELECT count(*) FROM zone_instances") == [(2,)] and list(store.parent.iterdir()) == [store]


def test_an_import_reaches_the_published_days_up_to_the_next_and_a_removal_all(run, add):
    days = [DAY + timedelta(days=offset) for offset in (0, 10, 20)]
    add(days[0])
    add(days[2])
    for day in days:
        run.publish(day)
    assert imports.days_reached(run.store, "fjord", DAY) == [days[1]]
    assert imports.days_reached(run.store, "other", days[1] - timedelta(days=62)) == days[:2]
    assert imports.days_with_import(run.store, "fjord", days[1]) == days[1:]
    withdrawals = imports.withdrawals(run.store, "fjord", days[1])
    assert [pull.day for pull in withdrawals] == days[1:]
    for pull in withdrawals:
        pulls.save(run.store, pull)
    assert imports.withdrawals(run.store, "fjord", days[1]) == [], "An interrupted removal can be finished."


def test_the_home_country_outlasts_a_withdrawal(run, add):
    add(home="Norway")
    pulls.save(run.store, imports.withdrawals(run.store, "fjord", DAY)[0])
    assert run.parsed.of(add(DAY + timedelta(days=1))).catalogue.home_country == "NO"


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *((name, "azure") for name in ("azrue", "azure-cloud", "azurecloud", "ms-azure", "microsft")),
        ("aws-china", "aws"),
        ("gogle-cloud", "gcp"),
        ("fjrod", "fjord"),
        ("alicloud", "alibaba"),
        ("ec2", "aws"),
    ],
)
def test_a_slip_for_a_known_provider_is_refused(run, add, name, meant):
    add()
    with pytest.raises(InputError, match=rf"Did you mean {meant}\? .* --new"):
        imports.refuse_slip(run.store, run.seeds, name)


def test_other_names_are_no_slips(run, add):
    add(provider="cloud-1")
    add(provider="azure-stack")
    for name in ("azure", "azure-stack", "cloud-2", "nordic-cloud", "hetzner", "lambda", "ibm", "nebius"):
        assert imports.refuse_slip(run.store, run.seeds, name) is None
