"""The real child process of a pull, and that the user's own process is left alone. All keys are made up."""

import logging
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from compute_assets.providers import process
from compute_assets.settings import Settings
from compute_assets.sources import api
from compute_assets_tests.providers.pulls import expected, fetch, limits, observed, pull, settings_for
from compute_assets_tests.support import s3
from compute_assets_tests.support.processes import run_command, wait_for
from compute_assets_tests.support.replay import server_for
from compute_assets_tests.support.shared import ROOT
from compute_assets_tests.support.synthetic import catalogue, publish

pytestmark = [pytest.mark.usefixtures("child_process"), pytest.mark.slow]

GUARD = Path(s3.__file__).parent / "guard"
PULL = """
from compute_assets.settings import Settings
from compute_assets.sources import api
assert api.parse("exoscale", api.fetch("exoscale", Settings.load()).files).zones
"""
DOCTOR = """
from compute_assets.settings import Settings
from compute_assets.sources.doctor import diagnose
diagnose(["exoscale"], Settings.load())
"""
STATE = """
import gc, http.client, logging, os
def state():
    classes = [dict(vars(kind)) for kind in (http.client.HTTPResponse, http.client.HTTPConnection)]
    # Polars and Pandera set these for themselves, whoever imports them.
    theirs = ("_RJEM_MALLOC_CONF", "SPARK_LOCAL_IP", "PYARROW_IGNORE_TIMEZONE")
    variables = {name: hash(value) for name, value in os.environ.items() if name not in theirs}
    return classes, logging.getLogRecordFactory(), logging.root.manager.disable, variables, gc.get_threshold()
"""


@pytest.fixture
def server():
    with server_for("exoscale") as server:
        yield server


@pytest.fixture
def modules_folder(tmp_path, monkeypatch):
    """A folder that a child imports from first."""
    (folder := tmp_path / "modules").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return folder


@pytest.fixture
def in_the_child(modules_folder):
    """Runs code in each child, in place of importing `exoscale_auth`, which a pull with a key does."""
    return lambda code: (modules_folder / "exoscale_auth.py").write_text(f"{code}\nExoscaleV2Auth = lambda *keys: None")


def python(program, **variables):
    done = run_command(command=(sys.executable, "-c", program), env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def has_ended(child):
    with suppress(psutil.NoSuchProcess):
        return child.status() == psutil.STATUS_ZOMBIE
    return True


def test_progress_reaches_the_logger_and_the_raw_file_comes_back(caplog):
    caplog.set_level(logging.DEBUG, "compute_assets")
    with server_for("baidu") as server:
        assert observed(pull(server)) == expected(server)

    assert f"baidu: {len(server.world())} of {len(server.world())} regions asked" in caplog.messages


def test_the_probe_says_what_to_set_only_for_a_refusal(server):
    server.inject("bad_key", times=1)
    server.inject("server_error", times=1)
    failures = [api.probe("exoscale", settings_for(server)) for _ in range(3)]

    assert ["EXOSCALE_API_KEY" in failure for failure in failures[:2]] == [True, False]
    assert failures[2] is None


def test_the_childs_environment_is_the_settings(server, in_the_child, monkeypatch):
    in_the_child("import os; assert 'OF_THE_PARENT' not in os.environ and 'EXOSCALE_API_KEY' in os.environ")
    monkeypatch.setenv("OF_THE_PARENT", "1")

    assert pull(server).failure is None


@pytest.mark.parametrize(("end", "words"), [("os._exit(3)", "exit code 3"), ("os.kill(os.getpid(), 9)", "signal 9")])
def test_a_crash_fails_one_provider_and_shows_nothing_that_was_printed(server, in_the_child, capfd, end, words):
    in_the_child(f"import os\nfor stream in 1, 2: os.write(stream, str(os.environ).encode())\n{end}")
    with server_for("coreweave") as other, ThreadPoolExecutor() as pool:
        crashed, whole = pool.map(fetch, (server, other))

    assert words in api.parse("exoscale", crashed.files).failure
    assert observed(api.parse("coreweave", whole.files)) == expected(other)
    assert not any(secret in str(crashed) for secret in server.secrets)
    assert capfd.readouterr() == ("", "")


def test_what_an_sdk_prints_does_not_spoil_the_raw_file(server, in_the_child):
    in_the_child("print('a line\\n\\n', flush=True)")

    assert observed(pull(server)) == expected(server)


def test_a_child_that_is_stuck_past_its_deadline_is_killed(server, in_the_child, monkeypatch):
    in_the_child("import os, signal; os.kill(os.getpid(), signal.SIGSTOP)")
    monkeypatch.setattr(process, "_GRACE_SECONDS", -899)

    assert "signal 9" in pull(server).failure


def test_a_reply_that_drips_for_ever_ends_with_the_pulls_deadline(server):
    server.inject("drip")

    assert "out of time" in pull(server, PULL_TIMEOUT=0.5, REQUEST_TIMEOUT=10_000).failure


def test_a_child_that_cannot_start_is_a_failed_pull(server, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))

    assert "could not start" in pull(server).failure


@pytest.mark.parametrize(
    ("stop", "work"),
    [(signal.SIGKILL, PULL), (signal.SIGINT, PULL), (signal.SIGINT, DOCTOR)],
    ids=["killed", "pull", "doctor"],
)
def test_the_child_does_not_outlive_its_parent(server, stop, work):
    server.inject("hang")
    env = os.environ | server.environment() | limits(REQUEST_TIMEOUT=10_000)
    program = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){work}"
    with psutil.Popen([sys.executable, "-c", program], env=env, stderr=subprocess.DEVNULL) as parent:
        wait_for(lambda: server.log, "the child's request")
        [child] = parent.children()
        parent.send_signal(stop)

        # Sooner than a probe would time out by itself.
        assert wait_for(lambda: has_ended(child), "the child's end", seconds=10)


def test_ctrl_c_does_not_fail_the_pull_of_a_parent_that_has_yet_to_act_on_it(server):
    """A terminal signals the whole process group, and Dagster puts off an interrupt while it records an event."""
    server.inject("hang", times=1)
    env = os.environ | server.environment() | limits(REQUEST_TIMEOUT=2)
    program = f"import signal; signal.signal(signal.SIGINT, lambda *arguments: None){PULL}"
    with subprocess.Popen([sys.executable, "-c", program], env=env, start_new_session=True) as parent:
        wait_for(lambda: server.log, "the child's request")
        os.killpg(parent.pid, signal.SIGINT)

    assert parent.returncode == 0


def test_nothing_is_imported_from_the_working_directory(server, tmp_path, monkeypatch):
    for name in ("orjson", "requests", "compute_assets"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(4)")
    monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])
    settings = Settings(settings_for(server).env | {"PYTHONPATH": "."})

    assert api.probe("exoscale", settings) is None


def test_no_provider_makes_the_child_import_a_heavy_library():
    program = "import sys; from compute_assets.providers import process, registry; print(*sys.modules)"
    imported = python(program).split()

    assert {"polars", "pandera", "dagster", "duckdb", "pyarrow", "pydantic", "boto3"}.isdisjoint(imported)


def test_a_pull_patches_nothing_in_the_parent(server):
    python(f"{STATE}before = state(){PULL}assert state() == before", HTTP_PROXY=server.url, **server.environment())


def test_importing_and_connecting_patch_nothing(store_path, tmp_path):
    publish(store_path, "2026-01-05", aws=catalogue({"eu-west-1": {"euw1-az1": ["H100"]}}))
    with s3.Server() as bucket:
        for path in filter(os.path.isfile, store_path.rglob("*")):
            bucket.put(str(path.relative_to(store_path)), path.read_bytes())
        program = f"""{STATE}
before = state()
import compute_assets, compute_assets.definitions
for store in None, {bucket.store!r}:
    assert compute_assets.connect(store).sql("SELECT count(*) FROM zone_instances").fetchall() == [(2,)]
after = state()
assert after == before, [(old, new) for old, new in zip(before, after) if old != new]
"""
        own = {"S3_ENDPOINT": bucket.url, "S3_ACCESS_KEY_ID": "key", "S3_SECRET_ACCESS_KEY": "secret"}
        python(program, **{f"COMPUTE_ASSETS_{name}": value for name, value in own.items()})

    assert bucket.downloads()


def test_alibabas_sdk_finds_its_oidc_role_in_the_childs_environment(modules_folder):
    """The SDK reads its variables when it is imported. The sign-in is replaced, and gives the role as the key."""
    (modules_folder / "sitecustomize.py").write_text(f"""
import runpy; runpy.run_path({str(GUARD / "sitecustomize.py")!r})
from alibabacloud_credentials.provider import OIDCRoleArnCredentialsProvider as Role, refreshable
Role.get_credentials = lambda self: refreshable.Credentials(access_key_id=self._role_arn, access_key_secret="s")
""")
    role = {f"ALIBABA_CLOUD_{name}": name.lower() for name in ("ROLE_ARN", "OIDC_PROVIDER_ARN", "OIDC_TOKEN_FILE")}
    with server_for("alibaba") as server:
        assert api.probe("alibaba", Settings(role | {"COMPUTE_ASSETS_ALIBABA_ENDPOINT": server.url})) is None

    assert "Credential=role_arn," in server.log[0][1].headers["Authorization"]


def test_the_child_imports_this_copy_of_the_package_and_not_an_installed_one(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(tmp_path)]))

    assert process._import_path().split(os.pathsep)[:2] == [str(ROOT), str(tmp_path)]


def test_in_a_checkout_the_child_runs_that_checkout_and_not_another_that_is_installed(tmp_path, monkeypatch):
    (tmp_path / "compute_assets").mkdir()
    (tmp_path / "compute_assets/__init__.py").write_text("raise SystemExit(1)")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.environ["PYTHONPATH"], str(tmp_path)]))
    monkeypatch.chdir(ROOT)
    with server_for("exoscale") as server:
        assert observed(pull(server)) == expected(server)
