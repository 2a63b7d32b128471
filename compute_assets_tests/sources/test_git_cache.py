"""The cached clone under faults, against synthetic repositories and loopback servers."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from filelock import FileLock

from compute_assets import clock
from compute_assets.sources.archives import git as git_cache
from compute_assets.sources.archives import git_command
from compute_assets.sources.archives import registry as archive
from compute_assets.sources.fetched import Unavailable
from compute_assets_tests.support.mirror import SyntheticArchive, asking

pytestmark = pytest.mark.slow

TYPES = "instance_types.json"
JANUARY, FEBRUARY = date(2024, 1, 1), date(2024, 2, 1)
FETCH_IN_A_PROCESS = """
import datetime, pathlib, sys
from compute_assets.sources.archives.registry import fetch
from compute_assets_tests.support.mirror import asking
fetched = fetch(asking("aws", datetime.date(2024, 1, 1), sys.argv[1], pathlib.Path("cache")))
print(fetched.files["instance_types.json"].content.decode())
"""


@pytest.fixture
def repository(tmp_path):
    repository = SyntheticArchive(tmp_path / "mirror")
    repository.commit("2024-01-01", {TYPES: b"january", "instance_types.json.gz": b"second file"})
    repository.commit("2024-02-01", {TYPES: b"february"})
    return repository


@pytest.fixture
def read(repository, tmp_path, caplog):
    caplog.set_level("INFO", "compute_assets")

    def run(day=JANUARY, base=repository.base):
        caplog.clear()
        fetched = archive.fetch(asking("aws", day, base, tmp_path / "cache"))
        run.progress = caplog.messages
        return fetched.files[TYPES].content

    return run


def clone_in(tmp_path):
    (clone,) = (path for path in (tmp_path / "cache/git").iterdir() if path.is_dir())
    return clone


def failure(read, *arguments, **keywords):
    with pytest.raises(Unavailable) as caught:
        read(*arguments, **keywords)
    assert caught.value.status == "failed"
    return str(caught.value)


@contextmanager
def serving(answer):
    handler = type("Handler", (BaseHTTPRequestHandler,), {"do_GET": answer, "log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_only_the_days_files_are_downloaded_and_in_one_batch(read, tmp_path):
    assert read() == b"january"
    assert len(list(clone_in(tmp_path).glob("objects/pack/*.pack"))) == 2
    assert read(FEBRUARY) == b"february"
    assert read.progress == ["downloading 1 file from getmoto/moto"]


def test_the_cache_answers_offline_for_the_days_it_knows(repository, read):
    repository.commit(f"{clock.today()}T00:00:00Z", {TYPES: b"today"})
    read(), read(clock.today())
    shutil.rmtree(repository.path)
    assert "cannot be reached" in failure(read, clock.today())
    assert "cannot be reached" in failure(read, FEBRUARY)
    assert read() == b"january"


def test_a_day_after_the_last_commit_is_checked_again_if_it_can_be(repository, read):
    assert read(date(2024, 3, 1)) == b"february"
    repository.commit("2024-02-20", {TYPES: b"pushed late"})
    assert read(date(2024, 3, 1)) == b"pushed late"
    shutil.rmtree(repository.path)
    assert read(date(2024, 3, 1)) == b"pushed late"


def test_another_base_is_another_history(read, tmp_path):
    other = SyntheticArchive(tmp_path / "other")
    other.commit("2024-01-01", {TYPES: b"other"})
    assert [read(), read(base=other.base), read()] == [b"january", b"other", b"january"]


def test_a_rewritten_history_is_followed(repository, read, tmp_path):
    read(FEBRUARY)
    shutil.rmtree(repository.path)
    SyntheticArchive(tmp_path / "mirror").commit("2024-01-01", {TYPES: b"rewritten"})
    assert read() == b"rewritten"


@pytest.mark.parametrize("content", [None, b"", b"\xff garbage"], ids=["deleted", "emptied", "garbled"])
@pytest.mark.parametrize(
    "part", ["HEAD", "config", "checked_at", "refs/heads/*", "objects/*/*.pack", "objects/*/*.idx"]
)
def test_a_damaged_cache_is_made_again(read, tmp_path, part, content):
    read()
    paths = list(clone_in(tmp_path).glob(part))
    assert paths
    for path in paths:
        path.unlink()
        if content is not None:
            path.write_bytes(content)
    assert read() == b"january"


def test_a_lock_left_by_a_killed_git_is_removed(repository, read, tmp_path):
    read()
    (clone_in(tmp_path) / "refs/heads/archive.lock").touch()
    repository.commit("2024-03-01", {TYPES: b"march"})
    assert read(date(2024, 3, 1)) == b"march"
    assert [line.split()[0] for line in read.progress] == ["downloading"]


def test_an_archive_whose_transfers_fail_does_not_cost_the_cache(read, tmp_path, monkeypatch, caplog):
    read()
    (tmp_path / "gitconfig").write_text("[uploadpack]\npackObjectsHook = false\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    assert "cannot be reached" in failure(read, FEBRUARY)
    assert [line.split()[0] for line in caplog.messages] == ["downloading"]
    assert (read(), read.progress) == (b"january", [])


@pytest.mark.parametrize("step", ["clone", "download"])
def test_a_run_killed_in_a_transfer_does_not_harm_the_next(repository, read, tmp_path, step):
    if step == "download":
        archive.head(asking("aws", JANUARY, repository.base, tmp_path / "cache"))
    # The serving side sends the start of a pack, says so through a pipe, and stalls.
    os.mkfifo(tmp_path / "stalled")
    hook = tmp_path / "stall.sh"
    hook.write_text(f'"$@" | head -c 40; echo > {tmp_path}/stalled; sleep 60')
    (tmp_path / "gitconfig").write_text(f"[uploadpack]\npackObjectsHook = sh {hook}\n")
    env = os.environ | {"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}
    command = [sys.executable, "-c", FETCH_IN_A_PROCESS, repository.base]
    with subprocess.Popen(command, env=env, start_new_session=True) as run:
        try:
            subprocess.run(["cat", tmp_path / "stalled"], timeout=60, check=True)
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    assert read() == b"january"


def test_threads_and_a_process_share_one_clone(repository, read, tmp_path):
    command = [sys.executable, "-c", FETCH_IN_A_PROCESS, repository.base]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as other, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, [JANUARY, FEBRUARY] * 4)) == [b"january", b"february"] * 4
        assert other.communicate()[0] == b"january\n"
    assert len(list(clone_in(tmp_path).glob("objects/pack/*.pack"))) == 3


def test_the_wait_for_the_lock_is_bounded(read, tmp_path, monkeypatch):
    read()
    monkeypatch.setattr(git_cache, "LOCK_SECONDS", 0.05)
    with FileLock(f"{clone_in(tmp_path)}.lock"), ThreadPoolExecutor(1) as pool:
        assert "Another run has held" in pool.submit(failure, read).result()


def test_git_merges_its_packs_and_keeps_the_files(repository, read, tmp_path, monkeypatch):
    read()
    (tmp_path / "gitconfig").write_text("[gc]\nautoPackLimit = 2\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    read(FEBRUARY)
    assert len(list(clone_in(tmp_path).glob("objects/pack/*.pack"))) == 1
    shutil.rmtree(repository.path)
    assert read() == b"january"


@pytest.mark.parametrize(
    ("limit", "named"), [("MAX_FILE_BYTES", ".json.gz in getmoto"), ("MAX_DAY_BYTES", "day's data")]
)
def test_data_beyond_the_size_limit_is_refused(read, monkeypatch, limit, named):
    monkeypatch.setattr(git_cache, limit, 10)
    message = failure(read)
    assert named in message
    assert "over the limit" in message


@pytest.mark.parametrize("answers", [False, True], ids=["silent", "dripping"])
def test_a_server_that_never_finishes_is_cut_off(read, monkeypatch, answers):
    monkeypatch.setattr(git_command, "ANSWER_SECONDS", 0.5)
    monkeypatch.setattr(git_command, "TRANSFER_SECONDS", 2 if answers else 600)
    done = threading.Event()

    def drip(request):
        if not answers:
            done.wait()
            return
        request.send_response(200)
        request.end_headers()
        with suppress(OSError):
            while not done.wait(0.05):
                request.wfile.write(b"0")

    with serving(drip) as address:
        try:
            assert "did not finish answering in" in failure(read, base=f"http://{address}")
        finally:
            done.set()


@pytest.mark.parametrize("userinfo", ["s3cret-token", "someone:s3cret-token", "someone:s3cret%2Ftoken"])
def test_credentials_are_not_asked_for_shown_or_stored(read, tmp_path, monkeypatch, userinfo):
    def demand_a_password(request):
        request.send_response(401)
        request.send_header("WWW-Authenticate", "Basic")
        request.end_headers()

    prompt = tmp_path / "prompt.sh"
    prompt.write_text(f"#!/bin/sh\ntouch {tmp_path}/prompted\n")
    prompt.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(prompt))
    with serving(demand_a_password) as address:
        message = failure(read, base=f"http://{userinfo}@{address}")
    assert f"http://{address}/getmoto/moto cannot be reached" in message
    stored = "".join(str(path) + path.read_text() for path in (tmp_path / "cache").rglob("*") if path.is_file())
    assert "s3cret" not in message + stored
    assert not (tmp_path / "prompted").exists()


def test_the_users_hooks_and_repository_are_left_alone(read, tmp_path, monkeypatch):
    hook = tmp_path / "hooks" / "reference-transaction"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/hooked\n")
    hook.chmod(0o755)
    (tmp_path / "gitconfig").write_text(f"[core]\nhooksPath = {hook.parent}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "theirs"))
    assert read() == b"january"
    assert not (tmp_path / "hooked").exists()


def test_a_missing_git_says_to_install_it(read, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install git" in failure(read)


def test_a_cache_that_cannot_be_written_is_named(read, tmp_path):
    (tmp_path / "cache").write_text("a file in the way")
    assert f"{tmp_path / 'cache/git'} cannot be used" in failure(read)
