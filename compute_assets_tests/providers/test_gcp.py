"""Google's traps, through its SDK. Replies are SYNTHETIC unless a test needs the shared recordings."""

import json
from urllib.parse import parse_qsl

import pytest
import requests

from compute_assets.settings import Settings
from compute_assets.sources import api
from compute_assets_tests.providers.outcomes import Tables, divert, pull_with
from compute_assets_tests.providers.pulls import expected, observed, pull
from compute_assets_tests.support.replay import gcp
from compute_assets_tests.support.replay.base import json_reply
from compute_assets_tests.support.replay.gcp import PROJECT, PROJECT_NUMBER, TOKEN, zone_record
from compute_assets_tests.support.replay.private_key import private_pem
from compute_assets_tests.support.replay.recordings import recording
from compute_assets_tests.support.shared import needs_shared

CPU = {"name": "n1-standard-1", "guestCpus": 1, "memoryMb": 3840}
USER = {"type": "authorized_user", "client_id": "a-client", "client_secret": "a-secret", "refresh_token": "a-refresh"}


@pytest.fixture
def server():
    with gcp.Server() as server:
        yield server


def edit_pages(server, name, edit, page=0):
    document = server.document
    server.document = lambda call: edit(document(call)) if (call.name, call.page) == (name, page) else document(call)


def add_zone(server, name, region, machines=(), accelerators=(), **fields):
    server.zones.append(zone_record(name, region) | fields)
    server.listings["machineTypes"][name] = [CPU, *machines]
    server.listings["acceleratorTypes"][name] = list(accelerators)


def key_file(tmp_path, key):
    (tmp_path / "key.json").write_text(json.dumps(key))
    return {"GOOGLE_APPLICATION_CREDENTIALS": tmp_path / "key.json"}


def service_account(server):
    key = {"type": "service_account", "project_id": PROJECT, "private_key": private_pem()}
    return key | {"client_email": f"reader@{PROJECT}.example", "token_uri": f"{server.url}/token"}


def federated(server, source):
    key = {"type": "external_account", "audience": "a-pool", "token_url": f"{server.url}/token"}
    return key | {"subject_token_type": "urn:ietf:params:oauth:token-type:jwt", "credential_source": source}


@pytest.mark.parametrize("name", ["zones", "machineTypes", "acceleratorTypes"])
def test_a_page_without_items_is_an_empty_page(server, name):
    document, empty = server.document, {"kind": "compute#list"}

    def with_an_empty_last_page(call):
        if (call.name, call.page) == (name, 99):
            return empty
        return ({"nextPageToken": "=99"} if call.name == name else {}) | document(call)

    server.document = with_an_empty_last_page
    assert observed(pull(server)) == expected(server)
    empty.clear()  # Now it is not Google's at all.
    assert observed(pull(server)) == {}


def test_both_lists_decide_the_tier_of_listed_zones(server, store_path):
    server.zones = []
    tpu = {
        "name": "ct6e-standard-4t-tpu",
        "accelerators": [{"guestAcceleratorType": "tpu-v6e", "guestAcceleratorCount": 4}],
    }
    slice_ = {
        "name": "g4-standard-6",
        "accelerators": [{"guestAcceleratorType": "nvidia-rtx-pro-6000", "guestAcceleratorCount": 1}],
    }
    v100 = {"name": "nvidia-tesla-v100", "maximumCardsPerInstance": 8}
    add_zone(server, "us-west1-a", "us-west1", accelerators=[v100])
    add_zone(server, "us-west1-b", "us-west1", accelerators=[{"name": "nvidia-tesla-t4-vws"}])
    add_zone(server, "us-west1-c", "us-west1", [{"name": "a4x-maxgpu-4g-metal"}, {"name": "a9-hypergpu-8g"}, slice_])
    add_zone(server, "us-south1-ai1b", "us-south1", [tpu], [{"name": "ct5lp"}])
    add_zone(server, "us-east1-b", "us-east1", accelerators=[v100 | {"deprecated": {"state": "OBSOLETE"}}])
    add_zone(server, "us-east1-c", "us-east1", [{"name": "a2-highgpu-1g", "deprecated": {"state": "DELETED"}}])
    add_zone(server, "us-east1-d", "us-east1", accelerators=[v100 | {"deprecated": {"state": "DEPRECATED"}}])
    add_zone(server, "us-east4-a", "us-east4", deprecated={"state": "OBSOLETE"})
    catalogue = pull(server)
    day = Tables(store_path, "gcp", catalogue)

    # The listings still name the synthetic world's zones, which the zone list no longer has.
    assert day.tiers() == {
        "us-west1-a": "tier_2",
        "us-west1-b": "tier_3",
        "us-west1-c": "unclassified",
        "us-south1-ai1b": "tier_1",
        "us-east1-b": "no_gpu",
        "us-east1-c": "no_gpu",
        "us-east1-d": "tier_2",
    }
    assert day.excluded() == {"us-east4-a": "closed"}
    assert day.rows("SELECT region, country FROM zones WHERE zone_id = 'us-south1-ai1b'") == [("us-south1", "US")]
    assert catalogue.note is None
    assert day.chips() == {
        "nvidia-tesla-v100": ("NVIDIA V100", 8),
        "nvidia-tesla-t4-vws": ("NVIDIA T4", None),
        "a4x-maxgpu-4g-metal": ("NVIDIA GB300", 4),
        "a9-hypergpu-8g": ("unidentified", None),
        "g4-standard-6": ("NVIDIA RTX PRO 6000", 0.125),
        "ct6e-standard-4t-tpu": ("Google TPU v6e", 4),
        "ct5lp": ("Google TPU v5 Lite Pod", None),
        "a2-highgpu-1g": ("NVIDIA A100", 1),
    }
    assert day.rows("SELECT DISTINCT offering_kind FROM zone_instances WHERE instance_type = ''") == [("attachable",)]


def test_hidden_ai_zones_are_noted(server):
    assert "ai-zones-visibility" in pull(server).note


@pytest.mark.parametrize("call", ["machineTypes", "acceleratorTypes"])
@pytest.mark.parametrize(
    "change",
    [
        {"unreachables": ["zones/us-central1-a"]},
        {"unreachables": ["us-central1-a"], "warning": {"code": "PARTIAL_SUCCESS"}},
        {"items": {"zones/us-central1-a": {"warning": {"code": "UNREACHABLE"}}}},
        {"items": {"zones/us-central1-a": {}}},
    ],
)
def test_a_zone_that_any_page_could_not_reach_is_not_observed(server, call, change):
    edit_pages(server, call, lambda page: page | change | {"items": page["items"] | change.get("items", {})})
    catalogue, world = pull(server), expected(server)
    del world["us-central1"]["us-central1-a"]

    assert observed(catalogue) == world
    assert catalogue.zones["us-central1-a"].excluded_because == "not_observed"
    assert catalogue.regions["us-central1"].status == "partial"
    assert "us-central1-a" in catalogue.regions["us-central1"].detail


def test_an_unreachable_region_fails(server):
    edit_pages(server, "acceleratorTypes", lambda page: page | {"unreachables": ["regions/europe-west4"]})
    catalogue = pull(server)

    assert catalogue.regions["europe-west4"].status == "failed"
    assert observed(catalogue) == expected(server, without=["europe-west4"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"warning": {"code": "PARTIAL_SUCCESS"}}, "incomplete"),
        ({"items": {}}, "none of the zones"),
        ({"items": []}, "malformed"),
    ],
)
def test_without_the_accelerator_list_no_zone_is_observed(server, change, words):
    edit_pages(server, "acceleratorTypes", lambda page: {"items": page["items"]} | change)
    catalogue = pull(server)

    assert observed(catalogue) == {}
    assert [words in region.detail for region in catalogue.regions.values()] == [True] * 4


def test_regions_missing_from_an_incomplete_zone_list_are_not_taken_as_absent(server):
    assert pull(server).unlisted is None
    edit_pages(server, "zones", lambda page: page | {"warning": {"code": "PARTIAL_SUCCESS"}})

    assert pull(server).unlisted == "not_covered"


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ({"message": "No access to rateLimitExceeded-lab", "errors": [{"reason": "forbidden"}]}, "credentials refused"),
        ({"message": "Slow down", "details": [{"reason": "RATE_LIMIT_EXCEEDED"}]}, "throttled"),
    ],
)
def test_the_reason_tells_the_cause_and_the_message_does_not(server, error, cause):
    server.answer = lambda request, call: gcp.json_reply({"error": error}, 403)

    assert cause in pull(server).failure


@pytest.mark.parametrize(
    ("reason", "tries", "words"),
    [("rateLimitExceeded", 4, "throttled"), ("forbidden", 1, "refused"), ("SERVICE_DISABLED", 1, "services enable")],
)
def test_three_meanings_of_status_403(server, reason, tries, words):
    server.answer = lambda request, call: gcp.error_reply(403, reason)

    assert words in pull_with(server, server.credentials()).failure
    assert len(server.log) == tries


def test_a_project_given_by_number_is_not_stored_by_name(server):
    catalogue = pull_with(server, server.credentials() | {"GOOGLE_CLOUD_PROJECT": PROJECT_NUMBER})

    assert observed(catalogue) == expected(server)


def test_a_service_account_key_is_exchanged_once_and_names_the_project(server, tmp_path):
    assert observed(pull_with(server, key_file(tmp_path, service_account(server)))) == expected(server)
    assert len(server.calls("token")) == 1
    assert server.log[1][1].path == f"/compute/v1/projects/{PROJECT}/zones"


def test_a_refused_key_is_not_tried_again(server, tmp_path):
    server.inject("bad_key", call="token")

    assert (
        "credentials refused (invalid_grant" in pull_with(server, key_file(tmp_path, service_account(server))).failure
    )
    assert len(server.log) == 1


def test_the_gcloud_login_and_its_project_are_used_at_googles_own_hosts(server, tmp_path, monkeypatch):
    meant, folder = divert(monkeypatch, requests.Session, server), tmp_path / ".config" / "gcloud"
    (folder / "configurations").mkdir(parents=True)
    (folder / "application_default_credentials.json").write_text(json.dumps(USER))
    assert "set GOOGLE_CLOUD_PROJECT" in pull_with(server, {"HOME": tmp_path}).failure
    assert meant == {server.url}
    (folder / "active_config").write_text("work")
    (folder / "configurations" / "config_work").write_text(f"[core]\nproject = {PROJECT}\n")

    assert observed(pull_with(server, {"HOME": tmp_path}, endpoint=False)) == expected(server)
    assert meant == {server.url, "https://oauth2.googleapis.com", "https://compute.googleapis.com"}


def test_a_federated_key_is_exchanged(server, tmp_path):
    (tmp_path / "proof").write_text("a-proof")
    variables = key_file(tmp_path, federated(server, {"file": str(tmp_path / "proof")}))

    assert observed(pull_with(server, variables | {"GOOGLE_CLOUD_PROJECT": PROJECT})) == expected(server)
    assert dict(parse_qsl(server.log[0][1].body.decode()))["subject_token"] == "a-proof"


@pytest.mark.parametrize("source", [{"environment_id": "aws1"}, {"url": "http://169.254.169.254/identity"}])
def test_a_key_that_would_ask_the_machine_needs_the_setting(server, tmp_path, monkeypatch, source):
    meant = divert(monkeypatch, requests.Session, server)

    assert "INSTANCE_CREDENTIALS" in pull_with(server, key_file(tmp_path, federated(server, source))).failure
    assert meant == set()


def test_the_machines_identity_is_used_when_allowed(server, monkeypatch):
    from google.auth.compute_engine import Credentials, _metadata

    monkeypatch.setattr(Credentials, "refresh", lambda credentials, request: setattr(credentials, "token", TOKEN))
    monkeypatch.setattr(_metadata, "get_project_id", lambda request: PROJECT)

    assert observed(pull_with(server, {"COMPUTE_ASSETS_INSTANCE_CREDENTIALS": "true"})) == expected(server)


@pytest.mark.parametrize("value", ["missing.json", json.dumps({"private_key": TOKEN * 30})])
def test_a_variable_that_names_no_key_file_is_explained_but_not_quoted(server, value):
    failure = pull_with(server, {"GOOGLE_APPLICATION_CREDENTIALS": value}).failure

    assert "GOOGLE_APPLICATION_CREDENTIALS does not name a readable JSON key file" in failure


def test_a_token_without_a_project_says_what_to_set(server):
    settings = Settings(server.environment() | {"GOOGLE_CLOUD_PROJECT": ""})

    assert "set GOOGLE_CLOUD_PROJECT" in api.probe("gcp", settings)


def test_netrc_does_not_replace_the_token(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password elsewhere")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))

    assert observed(pull(server)) == expected(server)


@needs_shared
def test_recorded_reply_bodies(server):
    page = recording("gcp", "machine_types_aggregated_page1_2018-05.json.gz")
    chips = recording("gcp", "accelerator_types_one_zone.json")["items"]
    bodies = {
        "zones": recording("gcp", "zones_2024-07.json.gz"),
        "machineTypes": {key: value for key, value in page.items() if key != "nextPageToken"},
        "acceleratorTypes": {"items": {"zones/australia-southeast1-a": {"acceleratorTypes": chips}}},
    }
    server.answer = lambda request, call: json_reply(bodies[call.name])
    catalogue = pull(server)
    offerings = {
        offering.instance_type or offering.accelerator_raw: offering for offering, _ in catalogue.zones_by_offering
    }

    assert (len(catalogue.zones), len(catalogue.regions)) == (127, 42)
    # The page is six years older than the zone list, and has no answer for the newer zones.
    answered = {name for name, zone in catalogue.zones.items() if not zone.excluded_because}
    assert answered == {scope.removeprefix("zones/") for scope in page["items"]} & catalogue.zones.keys()
    assert offerings["n1-highcpu-16"][1:4] == (16, pytest.approx(14.4, abs=0.01), None)
    assert offerings["nvidia-tesla-p4-vws"].accelerator_count == 4


@needs_shared
def test_the_real_zones_of_2023(store_path):
    with gcp.Server(real=True) as server:
        day = Tables(store_path, "gcp", pull(server, MAX_PAGES=50))
    # Worked out from the extracts alone. Google's A2 and G2 machines hold A100s and L4s.
    ranks = {"a100": "tier_1", "a2-": "tier_1", "v100": "tier_2", "l4": "tier_2", "g2-": "tier_2", "t4": "tier_3"}
    ranks |= {"p4": "tier_4", "p100": "tier_4", "k80": "unclassified"}
    found = {zone["name"]: [] for zone in server.zones}
    for listing in server.listings.values():
        for zone in found:
            names = [item["name"] for item in listing[zone] if item["name"].startswith(("nvidia", "a2-", "g2-"))]
            found[zone] += [tier for name in names for word, tier in ranks.items() if word in name]

    assert len(found) == 112
    assert "us-east7-a" in server.listings["acceleratorTypes"].keys() - found.keys()
    assert day.tiers() == {zone: min(tiers, default="no_gpu") for zone, tiers in found.items()}
    assert len(set(day.tiers().values())) >= 5
    assert "unidentified" not in {model for model, _ in day.chips().values()}
    assert day.rows("SELECT zone_id FROM zones WHERE country = 'ZZ'") == []


@needs_shared
def test_every_accelerator_of_2026_is_identified(server, store_path):
    """The extracts name no zones, so all their types are served in one."""
    machines = {
        row["NAME"]: gcp.machine_record(row)
        for row in recording("gcp", "extract_machine_types_by_region_2026-08.json.gz")
    }
    chips = {row["NAME"] for row in recording("gcp", "extract_accelerator_types_by_region_2026-08.json")}
    # Made-up counts keep two names of one chip in rows of their own.
    attachable = [{"name": name, "maximumCardsPerInstance": count} for count, name in enumerate(sorted(chips), 1)]
    server.zones, server.real = [], True
    add_zone(server, "us-west1-a", "us-west1", machines.values(), attachable)
    found = Tables(store_path, "gcp", pull(server)).chips()

    assert found.keys() == chips | {name for name in machines if name.startswith(("a", "g2", "g4", "ct", "tpu"))}
    assert [name for name, (model, _) in found.items() if model == "unidentified"] == []
    assert [name for name in machines.keys() & found.keys() if found[name][1] is None] == []


@pytest.mark.parametrize("names_empty_zones", [True, False])
def test_a_zone_left_out_is_not_observed_if_empty_zones_are_named(server, names_empty_zones):
    left_out = "europe-west4-a"

    def edit(page):
        scopes = {scope: found for scope, found in page["items"].items() if scope != f"zones/{left_out}"}
        return page | {
            "items": {key: found for key, found in scopes.items() if names_empty_zones or "warning" not in found}
        }

    for page in range(2):
        edit_pages(server, "acceleratorTypes", edit, page)
    excluded = {zone.zone_id: zone.excluded_because for zone in pull(server).zones.values() if zone.excluded_because}

    assert excluded == ({left_out: "not_observed"} if names_empty_zones else {})
