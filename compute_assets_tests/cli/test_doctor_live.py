"""`doctor --live`, with every source on loopback."""

from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from compute_assets import clock
from compute_assets.sources.archives.registry import ARCHIVES
from compute_assets.sources.context.registry import CONTEXT_SOURCES
from compute_assets.sources.parts.registry import PARTS
from compute_assets_tests.providers.pulls import in_this_process
from compute_assets_tests.support.context import EpochServer
from compute_assets_tests.support.git_server import GitServer, too_many
from compute_assets_tests.support.mirror import SyntheticArchive, moto_tree, real_mirror
from compute_assets_tests.support.replay import server_for
from compute_assets_tests.support.replay.base import json_reply
from compute_assets_tests.support.replay.price_lists import PRICE_SERVERS

pytestmark = pytest.mark.slow

APIS = ("exoscale", "coreweave", "scaleway")


@pytest.fixture
def servers(monkeypatch):
    """One source at a time, since the calls are made in this process."""
    monkeypatch.setattr("compute_assets.providers.process.run", in_this_process)
    monkeypatch.setattr("compute_assets.sources.live._AT_ONCE", 1)
    with ExitStack() as stack:
        running = {name: stack.enter_context(server_for(name)) for name in APIS}
        running |= {name: stack.enter_context(kind()) for name, kind in PRICE_SERVERS.items()}
        running["epoch"] = stack.enter_context(EpochServer())
        for name, server in running.items():
            monkeypatch.setenv(f"COMPUTE_ASSETS_{name.upper()}_ENDPOINT", server.url)
        monkeypatch.setenv("COMPUTE_ASSETS_PRICES", "on")
        yield running


def live(cli, *options):
    result = cli("doctor", "--live", "--format", "json", *options)
    code, result.code = result.code, 0
    return code, {(row["source"], row["provider"]): (row["status"], row["detail"]) for row in result.json()}


def test_every_keyless_source_is_tried_cheaply_and_nothing_is_stored(cli, servers, monkeypatch, store_path):
    # The newest day of the real copies.
    now, shift = clock.now, datetime(2026, 12, 8, tzinfo=UTC) - clock.now()
    monkeypatch.setattr(clock, "now", lambda: now() + shift)
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", real_mirror())
    code, rows = live(cli)

    assert set(rows) == {
        *(("api", name) for name in APIS),
        *(("archive", archive.provider) for archive in ARCHIVES),
        *((name, provider) for name, part in PARTS.items() for provider in part.providers),
        *((name, None) for name in CONTEXT_SOURCES),
    }
    others = {key: detail for key, (status, detail) in rows.items() if status != "ok"}
    assert all(rows[key][0] == "not_covered" and "last changed on" in detail for key, detail in others.items()), others
    assert code == 1 and ("archive", "gcp") in others, "The copy of SkyPilot's catalog ends in April."
    assert rows["archive", "aws"] == ("ok", "95 zones in 30 regions.")
    assert rows["archive", "ibm"][1].startswith("40 zones")
    assert [len(servers[name].log) for name in ("azure", "oracle", "coreweave", "aws")] == [1, 1, 1, 3]
    assert not store_path.exists()


def test_what_differs_is_named_and_the_other_sources_are_still_tried(cli, servers):
    assert live(cli, "--provider", "azure,exoscale")[0] == 0
    for item in servers["azure"].items:
        item["price"] = item.pop("retailPrice")
    servers["exoscale"].answer = lambda request, call: json_reply({"zones": [{"id": "a"}], "instance-types": []})
    servers["coreweave"].inject("html")
    servers["oracle"].inject("server_error")
    servers["aws"].inject("missing_key", call="spot.json")
    servers["epoch"].body = servers["epoch"].body.replace(b"H100 equivalents", b"Chips")
    code, rows = live(cli)

    for key, status, words in [
        (("azure_prices", "azure"), "differs", "no row with a name, a price and a currency"),
        (("api", "exoscale"), "differs", "it lacks 'name'"),
        (("api", "coreweave"), "differs", "unknown layout"),
        (("oracle_prices", "oracle"), "failed", "HTTP 500"),
        (("aws_prices", "aws"), "differs", "it lacks 'config.regions'"),
        (("epoch_clusters", None), "differs", "H100 equivalents"),
        (("api", "scaleway"), "ok", "3 zones in 1 region"),
        (("archive", "aws"), "off", "settings"),
        (("population", None), "off", "settings"),
    ]:
        assert rows[key][0] == status and words in rows[key][1], (key, rows[key])
    assert code == 1 and len(servers["oracle"].log) == 1


def test_an_archive_is_read_without_its_history_and_a_refusal_is_not_waited_for(cli, tmp_path, monkeypatch):
    repository, files = SyntheticArchive(tmp_path / "mirror"), moto_tree({"eu-west-1": {"a": ["T4"]}})
    repository.commit("2024-01-01", files)
    repository.commit(f"{clock.today()}T00:00:00Z", {name: b"{}" for name in files if "eu-west-1" in name})
    with GitServer(tmp_path / "mirror") as server:
        monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", server.url)
        status, detail = live(cli, "--provider", "aws")[1]["archive", "aws"]
        assert status == "differs" and "eu-west-1" in detail
        assert any(b"deepen 1" in asked.body for asked in server.log)

        server.instead, server.log = lambda asked: too_many(30), []
        status, detail = live(cli, "--provider", "aws")[1]["archive", "aws"]

    assert (status, len(server.log)) == ("failed", 1) and "is limiting requests" in detail


def test_a_provider_that_needs_a_key_has_nothing_to_try(cli):
    result = cli("doctor", "--live", "--provider", "tencent")

    assert result.code == 2 and "needs a key" in result.err
