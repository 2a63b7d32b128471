"""`import`, with SYNTHETIC tables."""

from datetime import date, timedelta

import pytest

from compute_assets import clock
from compute_assets.pipeline.imports import expired, refuse_recount
from compute_assets.pipeline.pull import record
from compute_assets.sources.imports import read_import
from compute_assets.store import pulls
from compute_assets_tests.support.marts import files, override, query, tiers
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree
from compute_assets_tests.support.synthetic import Writer, catalogue, change_a_transform
from compute_assets_tests.tabular.forms import xlsx

DAY = date(2025, 2, 10)


@pytest.fixture
def table(tmp_path):
    def write(*rows):
        path = tmp_path / "cloud.csv"
        path.write_text("\n".join(["zone,country,accelerator", *rows]))
        return path

    return write


@pytest.fixture
def aws_day(store_path, tmp_path, monkeypatch):
    archive = SyntheticArchive(tmp_path / "mirror")
    archive.commit("2025-02-01", moto_tree({"eu-west-1": {"a": ["T4"]}}))
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", archive.base)
    run = Writer(store_path)
    run.pull(DAY, ["aws"])
    run.publish(DAY)
    return run.store


@pytest.mark.slow
def test_an_import_is_added_corrected_and_withdrawn(cli, aws_day, table):
    [before] = query("SELECT snapshot_id FROM snapshots")
    assert (
        cli("import", table("osl,NO,H100", "wdh,NA,"), "--provider", "Fjord Cloud", "--home-country", "Norway").code
        == 0
    )
    assert tiers(day=DAY) == {"a": "tier_3", "osl": "tier_1", "wdh": "no_gpu"}
    assert cli("import", table("osl,NO,L4"), "--provider", "fjord-cloud").code == 0
    assert tiers() == {"a": "tier_3", "osl": "tier_2"}
    whole = "SELECT source, home_country, in_method FROM coverage WHERE provider = 'fjord-cloud' AND region IS NULL"
    assert query(whole) == [("file", "NO", False)]
    assert cli("verify").code == 0

    assert "fjord-cloud" in pulls.current(aws_day, DAY + timedelta(days=62))
    for day in (DAY + timedelta(days=63), DAY - timedelta(days=1)):
        assert "fjord-cloud" not in pulls.current(aws_day, day)
    assert expired(aws_day, DAY + timedelta(days=63)) and not expired(aws_day, DAY + timedelta(days=62))

    assert cli("import", "--provider", "fjord-cloud", "--remove").code == 0
    assert query("SELECT snapshot_id FROM snapshots") == [before]
    assert "fjord-cloud" not in pulls.current(aws_day, DAY + timedelta(days=1))


@pytest.mark.slow
def test_a_correction_and_a_removal_reach_the_later_days(cli, table, store_path):
    run, later = Writer(store_path), DAY + timedelta(days=30)
    run.record(DAY, "aws", catalogue({"eu-west-1": {"a": ["T4"]}}))
    run.publish(DAY)
    fetched, _ = read_import(table("osl,NO,L4", "rey,IS,H100"), "fjord")
    record(run.parsed, "fjord", DAY, "file", fetched)
    run.record(later, "aws", catalogue({"eu-west-1": {"a": ["T4"]}}))
    run.publish(DAY)
    run.publish(later)
    known = f"SELECT zone_id, tier FROM zone_tiers_as_of('{later}') WHERE provider = 'fjord'"

    for arguments in ([table("osl,NO,T4")], ["--remove"]):
        undated = cli("import", *arguments, "--provider", "fjord")
        assert undated.code == 2 and "rey, which answers would still show" in undated.err
        assert f"wrong, give --date {DAY}" in undated.err
    assert cli("import", table("osl,NO,T4"), "--provider", "fjord", "--date", DAY).code == 0
    assert query(known) == [("osl", "tier_3")]
    assert cli("import", "--remove", "--provider", "fjord", "--date", DAY).code == 0
    assert query(known) == []


@pytest.mark.slow
def test_a_file_stands_in_only_for_a_provider_that_was_not_observed(cli, aws_day, table):
    assert cli("import", table("cn-bj-a,China,A100"), "--provider", "baidu").code == 0
    assert query("SELECT zone_id FROM zone_tiers WHERE in_method ORDER BY 1") == [("a",), ("cn-bj-a",)]
    assert cli("import", table("x,IE,H100"), "--provider", "aws", "--fallback").code == 0
    assert "x" not in tiers()


@pytest.mark.slow
def test_an_empty_store_gets_today_and_loses_it_with_its_only_import(cli, table):
    assert cli("import", table("osl,NO,H100"), "--provider", "fjord").code == 0
    assert query("SELECT snapshot_date FROM snapshots") == [(clock.today(),)]
    assert "no longer published" in cli("import", "--provider", "fjord", "--remove").err
    assert query("FROM snapshots") == [] == query("FROM zone_instances")
    assert "Nothing has been published" in cli("shares").err


def test_what_is_refused_leaves_the_store_unchanged(cli, aws_day, table, store_path):
    before = files(store_path)
    contradictory = table("osl,NO,H100", "osl,SE,T4")
    for arguments, message in [
        ([contradictory], "line 3"),
        ([contradictory, "--date", "2025-02-11"], "not a published day"),
        (["absent.csv"], "absent.csv"),
        (["--remove"], "nothing to remove"),
        ([], "Name the file"),
        ([contradictory, "--remove"], "--remove takes no file"),
        ([contradictory, "--skip", "old"], "'old' is no kind of row"),
        ([contradictory, "--skip", "hidden,struck", "--keep", "struck"], "Both --keep and --skip name struck"),
    ]:
        result = cli("import", *arguments, "--provider", "fjord")
        assert result.code == 2 and message in result.err
    outranked = cli("import", table("x,IE,H100"), "--provider", "aws")
    assert outranked.code == 2 and "--fallback" in outranked.err
    assert files(store_path) == before


@pytest.mark.slow
def test_an_import_leaves_the_other_providers_as_they_were(cli, aws_day, table, tmp_path, store_path, monkeypatch):
    seeds = override(tmp_path / "seeds", tiers="accelerator_model,tier\nNVIDIA T4,1\n")
    monkeypatch.setenv("COMPUTE_ASSETS_SEEDS", str(seeds))
    Writer(store_path).record(DAY, "aws", catalogue({"eu-west-1": {"not-published": []}}))
    result = cli("import", table("osl,NO,T4"), "--provider", "fjord")
    assert tiers() == {"a": "tier_3", "osl": "tier_3"}
    assert f"keeps the seeds that it was published with. `compute-assets rebuild --from {DAY}" in result.err
    assert cli("import", "--provider", "fjord", "--remove").code == 0
    assert tiers() == {"a": "tier_3"}


def test_an_import_never_counts_a_day_afresh_under_new_rules(cli, aws_day, table, store_path, monkeypatch):
    monkeypatch.setattr("compute_assets.pipeline.imports.METHOD_VERSION", "later")
    refuse_recount(aws_day, [DAY])  # Rules that give the same figures stop nothing.
    change_a_transform(monkeypatch)
    before = files(store_path)
    result = cli("import", table("osl,NO,T4"), "--provider", "fjord")
    assert result.code == 1 and "earlier counting rules" in result.err
    assert files(store_path) == before


def test_a_dry_run_shows_what_is_read_and_stores_nothing(cli, tmp_path, store_path):
    path = tmp_path / "cloud.csv"
    path.write_text("Site;country;GPU;Owner\nŁódź-1;PL;H100;x\nb;PL;;x\nc;PL;Acme Z1;x\n", "cp1250")
    command = ("import", path, "--column", "zone=Site", "--dry-run", "--provider")
    result = cli(*command, "fjord")
    assert "Warning: the file is not UTF-8" in result.err and "'£ódŸ-1'" in result.err and "--encoding" in result.err
    assert cli(*command, "Azure Cloud").code == 2
    result = cli(*command, "Azure Cloud", "--new", "--encoding", "cp1250")
    assert "cp1250 text" in result.err and "not UTF-8" not in result.err and "no tier: Acme Z1" in result.err
    assert 'used: zone ("Site"), country, accelerator ("GPU")\nColumns ignored: Owner' in result.err
    rows = [line.split() for line in result.out.splitlines()[2:]]
    assert rows == [["tier_1", "1", "Łódź-1"], ["unclassified", "1", "c"], ["no_gpu", "1", "b"]]
    assert not store_path.exists()


@pytest.mark.parametrize(("form", "step"), [("csv", "csv.reader"), ("xlsx", "xml.parsers.expat.ParserCreate")])
def test_running_out_of_memory_is_told_as_that(cli, table, monkeypatch, form, step):
    def exhausted(*arguments, **options):
        raise MemoryError

    path = table("osl,NO,H100")
    if form == "xlsx":
        path.write_bytes(xlsx([["zone"]]))
    monkeypatch.setattr(step, exhausted)
    result = cli("import", path, "--provider", "fjord")
    assert result.code == 1 and "not enough memory" in result.err


@pytest.mark.slow
def test_a_store_path_may_hold_the_marks_of_a_url(cli, table, tmp_path, monkeypatch):
    store = tmp_path / "stores" / "a?b#c%20d"
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store))
    assert cli("import", table("osl,NO,H100"), "--provider", "fjord").code == 0
    assert query("SELECT zone_id FROM zone_instances") == [("osl",)]
    assert cli("verify").code == 0
    assert list(store.parent.iterdir()) == [store] and (store / "dagster" / "history" / "runs.db").exists()
