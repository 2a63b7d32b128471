"""Git against a loopback server that limits and refuses as GitHub does. The repositories are SYNTHETIC."""

import base64
import subprocess
from dataclasses import replace
from datetime import date, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from compute_assets import clock
from compute_assets.sources.archives import git_remote
from compute_assets.sources.archives import registry as archives
from compute_assets.sources.fetched import Unavailable
from compute_assets_tests.support.git_server import GitServer, limiting, too_many
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.mirror import SyntheticArchive, asking, moto_tree
from compute_assets_tests.support.synthetic import Writer

pytestmark = pytest.mark.slow

TYPES, TOKEN = "instance_types.json", "ghp_planted0token"
ENCODED = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
JANUARY, FEBRUARY, MARCH = (date(2024, month, 1) for month in (1, 2, 3))


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    root = tmp_path_factory.mktemp("mirror")
    repository = SyntheticArchive(root)
    repository.commit("2024-01-01", {TYPES: b"january"})
    repository.commit("2024-02-01", {TYPES: b"february"})
    return root


@pytest.fixture
def server(mirror):
    with GitServer(mirror) as running:
        yield running


@pytest.fixture
def read(server, tmp_path):
    def run(day=JANUARY, started=None, **variables):
        request = replace(asking("aws", day, server.url, tmp_path / "cache", **variables), started=started)
        return archives.fetch(request).files[TYPES].content

    return run


@pytest.fixture
def waits(monkeypatch):
    """The waits are noted, and the clock moves on by them."""
    waited, now = [], clock.now
    monkeypatch.setattr(git_remote, "time", SimpleNamespace(sleep=waited.append))
    monkeypatch.setattr(clock, "now", lambda: now() + timedelta(seconds=sum(waited)))
    return waited


def refuse_files(server, *replies):
    due = list(replies)
    server.instead = lambda asked: due.pop(0) if due and b"command=fetch" in asked.body else None


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (lambda: [too_many(200)], [200]),
        (lambda: [too_many(format_datetime(clock.now() + timedelta(seconds=200), usegmt=True))], [200]),
        (lambda: [(403, {"Retry-After": "200"}, b"")], [200]),
        (lambda: [too_many(), limiting()], [60, 120]),
    ],
    ids=["seconds", "a date", "403", "no time given"],
)
def test_a_refusal_is_waited_out_and_causes_no_clone(server, read, waits, replies, expected):
    read()
    refuse_files(server, *replies())

    assert read(FEBRUARY, started=clock.now() - timedelta(minutes=1)) == b"february"
    assert waits == pytest.approx(expected, abs=20) and len(server.histories()) == 1


@pytest.mark.parametrize(("reply", "waited"), [(too_many(3600), 0), (too_many(30), 7)], ids=["too long", "too often"])
def test_a_run_that_gives_up_asks_no_more_and_keeps_its_cache(server, read, waits, reply, waited):
    started = clock.now()
    read(started=started)
    refuse_files(server, *[reply] * 8)
    asked = []
    for _ in range(2):
        with pytest.raises(Unavailable, match=r"is limiting requests.*Run again after 2") as caught:
            read(FEBRUARY, started)
        asked.append(len(server.log))

    assert (caught.value.failure, len(waits), asked[0]) == ("throttled", waited, asked[1])
    assert read(started=started) == b"january" and len(server.histories()) == 1
    waits.append(3600)
    server.instead = lambda asked: None
    assert read(FEBRUARY, clock.now()) == b"february"


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ((503, {}, b""), "server_error"),
        ((404, {}, b""), "request_rejected"),
        ((200, {"Content-Type": "application/x-git-upload-pack-result"}, b"000dpackfile\n0fff\x01PACK"), "unreadable"),
    ],
    ids=["down", "gone", "cut short"],
)
def test_no_fault_of_the_server_causes_a_clone(server, read, reply, kind):
    started = clock.now()
    read(started=started)
    refuse_files(server, reply)
    with pytest.raises(Unavailable) as caught:
        read(FEBRUARY, started)

    assert caught.value.failure == kind
    assert sum(b"command=fetch" in asked.body for asked in server.log) == 3, "The history, a file, and the failed one."


def test_a_history_is_fetched_once_a_run(server, read):
    started = clock.now()
    assert [read(day, started) for day in (FEBRUARY, MARCH, MARCH)] == [b"february"] * 3
    assert len(server.histories()) == 1
    read(MARCH, clock.now())
    assert len(server.histories()) == 2


def test_the_token_goes_to_github_alone_and_is_neither_stored_nor_shown(server, read, tmp_path, monkeypatch, caplog):
    read(GITHUB_TOKEN=TOKEN)
    assert {asked.authorization for asked in server.log} == {None}

    server.log.clear()
    caplog.set_level("DEBUG", "compute_assets")
    commands, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda command, **more: commands.append(command) or start(command, **more))
    monkeypatch.setattr(git_remote, "GITHUB", server.url)
    monkeypatch.setenv("GIT_TRACE_CURL", str(tmp_path / "trace"))
    monkeypatch.setenv("GIT_TRACE_REDACT", "0")
    refuse_files(server, (500, {}, b""))
    with pytest.raises(Unavailable) as caught:
        read(FEBRUARY, GITHUB_TOKEN=f" {TOKEN}\n")
    assert read(FEBRUARY, GITHUB_TOKEN=TOKEN) == b"february"

    assert {asked.authorization for asked in server.log} == {f"Basic {ENCODED}"}
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()).decode("latin-1")
    assert not any(secret in f"{stored} {commands} {caplog.text} {caught.value}" for secret in (TOKEN, ENCODED))


def test_the_token_does_not_follow_a_redirect(server, mirror, read, monkeypatch):
    monkeypatch.setattr(git_remote, "GITHUB", server.url)
    with GitServer(mirror) as moved:
        server.instead = lambda asked: (301, {"Location": f"{moved.url}{asked.path}?service=git-upload-pack"}, b"")
        assert read(GITHUB_TOKEN=TOKEN) == b"january"

    assert {asked.authorization for asked in moved.log} == {None}


def test_an_expired_token_is_named_and_does_not_stop_the_run(server, read, monkeypatch, caplog):
    monkeypatch.setattr(git_remote, "GITHUB", server.url)
    server.instead = lambda asked: asked.authorization and (401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b"")

    started = clock.now()
    assert [read(day, started, GITHUB_TOKEN=TOKEN) for day in (JANUARY, FEBRUARY)] == [b"january", b"february"]
    assert caplog.text.count("HTTP 401 to GITHUB_TOKEN") == 1


def test_the_files_of_many_days_come_together_even_behind_an_index(tmp_path):
    locator, days = SyntheticArchive(tmp_path / "mirror", "azure"), [date(2026, month, 1) for month in (4, 5, 6, 7)]
    for day in days[1:]:
        index = b'{"availableRegions": ["eastus"], "lastUpdated": "%s"}' % str(day).encode()
        locator.commit(str(day), {"metadata.json": index, "eastus.json": str(day).encode()})
    with GitServer(tmp_path / "mirror") as server:
        request = replace(asking("azure", days[-1], server.url, tmp_path / "cache"), started=clock.now())
        archives.download(replace(request, other_days=tuple(days)))
        found = [archives.fetch(replace(request, day=day)).files["eastus.json"].content for day in days[1:]]

    assert found == [str(day).encode() for day in days[1:]]
    assert len(server.log) == 3 + 2 + 2, "The history, the indexes, and the regions."


def test_a_backfill_under_a_limit_has_the_same_ids_and_asks_little(cli, tmp_path, monkeypatch):
    repository = SyntheticArchive(tmp_path / "mirror")
    for day, chip in ((JANUARY, "T4"), (FEBRUARY, "H100")):
        repository.commit(str(day), moto_tree({"eu-west-1": {"euw1-az1": [chip]}}))
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", repository.base)
    unlimited, expected = Writer(tmp_path / "unlimited"), []
    for day in (JANUARY, FEBRUARY):
        unlimited.pull(day, ["aws"])
        expected.append((unlimited.publish(day).snapshot_id,))

    with GitServer(tmp_path / "mirror", limit=4, seconds=2) as server:
        monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", server.url)
        refuse_files(server, too_many(1))  # So that one comes however slow the machine is.
        result = cli("backfill", "--from", JANUARY, "--to", FEBRUARY, "--every", "month", "--provider", "aws")

    assert result.code == 0 and "is limiting requests: waiting" in result.err, result.err
    assert query("SELECT snapshot_id FROM snapshots ORDER BY snapshot_date") == expected
    assert result.err.count("downloading") == result.err.count("cloning") == 1 and "updating" not in result.err
