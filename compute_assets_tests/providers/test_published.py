"""The providers' contract as a user meets it: `compute-assets run` against SYNTHETIC servers, then the marts."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
import zstandard

import compute_assets
from compute_assets.providers.registry import PROVIDERS
from compute_assets_tests.providers.pulls import CAUSES, limits, observable
from compute_assets_tests.support.replay import server_for

pytestmark = pytest.mark.usefixtures("child_process")

EVERY_PROVIDER = {"COMPUTE_ASSETS_PROVIDERS": ",".join(PROVIDERS)}


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield {name: stack.enter_context(server_for(name)) for name in PROVIDERS}


def environment(servers):
    return {name: value for server in servers.values() for name, value in server.environment().items()}


def command(env, *arguments):
    """Run in a process of its own, and return all that it printed. The guard refuses and logs any outside address."""
    env = os.environ | env | {"BLOCKED_CONNECTIONS_LOG": "blocked.log"}
    done = subprocess.run([sys.executable, "-m", "compute_assets", *arguments], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "blocked.log" not in os.listdir()  # noqa: PTH208
    return done.stdout + done.stderr


def break_offerings(server, kind):
    """Returns the regions that must then be unobserved."""
    region = server.regions["second"] if server.regional else None
    server.inject(kind, region=region, call=server.offerings_call)
    return [region] if region else list(server.world())


def assert_published(server, broken=(), cause=""):
    with compute_assets.connect() as con:
        tiers, gaps = (
            con.execute(f"{query} AND provider = ?", [server.provider]).fetchall()
            for query in (
                "SELECT zone_id, tier FROM zone_tiers WHERE true",
                "SELECT region, detail FROM coverage WHERE status IN ('failed', 'partial')",
            )
        )
    tiers, gaps = dict(tiers), dict(gaps)
    zones = {
        zone: keys
        for name, region in server.world().items()
        if name not in broken
        for zone, keys in observable(server, region).items()
    }
    assert tiers.keys() == zones.keys(), server.provider
    for zone_id, keys in zones.items():
        allowed = {
            "training": ["tier_1"],
            "inference": ["tier_2", "tier_3", "tier_4"],
            "mystery": ["unclassified"],
            "big_cpu": ["no_gpu"],
        }
        assert tiers[zone_id] in allowed[keys[-1]], (server.provider, zone_id)
    for region in broken:
        assert cause in gaps.get(region, "") + gaps[None], (server.provider, region)


def everything_kept(store_path):
    """Every file as bytes, with blobs unpacked, and every table as text."""
    files = [path for path in store_path.rglob("*") if path.is_file()]
    assert {".zst", ".db", ".parquet"} <= {path.suffix for path in files}, "raw pulls, Dagster's records and tables"
    with compute_assets.connect() as con:
        for path in files:
            yield zstandard.decompress(path.read_bytes()) if path.suffix == ".zst" else path.read_bytes()
            if path.suffix == ".parquet":
                yield str(con.read_parquet(str(path)).fetchall()).encode()


@pytest.mark.slow
def test_one_run_publishes_every_provider_and_keeps_no_secret(servers, store_path):
    # These errors quote the caller's key and account.
    broken = {name: break_offerings(server, "bad_key") for name, server in servers.items() if server.regional}
    printed = command(environment(servers) | EVERY_PROVIDER | limits(), "run")

    for name, server in servers.items():
        assert_published(server, broken.get(name, ()), CAUSES["bad_key"])
    kept = b"".join([printed.encode(), *everything_kept(store_path)]).lower()
    assert b"redacted" in kept
    assert [secret for server in servers.values() for secret in server.secrets if secret.lower().encode() in kept] == []


@pytest.mark.slow
def test_without_credentials_no_metadata_address_is_contacted():
    with server_for("exoscale") as exoscale:
        keyless = {"COMPUTE_ASSETS_EXOSCALE_ENDPOINT": exoscale.url}
        command(keyless | limits(ATTEMPTS=1), "run")

    assert_published(exoscale)
    with compute_assets.connect() as con:
        statuses = dict(con.sql("SELECT provider, status FROM coverage WHERE region IS NULL").fetchall())
    others = dict.fromkeys(["aws", "gcp", "azure", "alibaba", "tencent", "baidu"], "no_credentials")
    others |= {"coreweave": "failed", "scaleway": "failed", "nebius": "not_covered", "ibm": "not_covered"}
    assert statuses == others | {"exoscale": "observed"}


@pytest.mark.slow
def test_each_fault_reaches_coverage_and_never_becomes_no_gpu(servers, cli, monkeypatch):
    """One run, in which each provider meets another fault."""
    kinds = ("endless", "cut_short", "hang", "html", "throttle", "oversized", "truncated", "server_error", "drip")
    faults = dict(zip(servers, (*kinds, "missing_key", "endless"), strict=True))
    broken = {name: break_offerings(servers[name], kind) for name, kind in faults.items()}
    for name, value in (environment(servers) | EVERY_PROVIDER | limits(REQUEST_TIMEOUT=8, ATTEMPTS=1)).items():
        monkeypatch.setenv(name, value)

    # A provider with one call for all its regions is lost whole.
    assert cli("run").code == 1
    for name, kind in faults.items():
        assert_published(servers[name], broken[name], CAUSES[kind])
