"""What holds for every provider, through its real SDK against a loopback server of synthetic data."""

import logging
import os

import pytest

from compute_assets.providers.provider import NO_KEY_NEEDED
from compute_assets.providers.registry import PROVIDERS
from compute_assets.settings import Settings
from compute_assets.sources import api
from compute_assets.sources.fetched import Unavailable
from compute_assets_tests.providers.pulls import CAUSES, expected, fetch, observed, pull, settings_for
from compute_assets_tests.support.replay import server_for
from compute_assets_tests.support.replay.world import MACHINES

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=PROVIDERS)
def running(request):
    with server_for(request.param) as server:
        yield server


@pytest.fixture
def server(running):
    yield running
    running.reset()


def assert_failed_alone(catalogue, server, causes):
    """`causes` has the words expected by region. One call for all regions fails them all."""
    if not server.regional:
        causes = dict.fromkeys(server.world(), *causes.values())
    for region, cause in causes.items():
        if not catalogue.failure:
            assert catalogue.regions[region].status in ("failed", "partial")
        assert cause in (catalogue.failure or catalogue.regions[region].detail)
    assert observed(catalogue) == expected(server, without=causes)


def assert_no_secret(server, text):
    assert [secret for secret in server.secrets if secret.lower() in text.lower()] == []


def stored_text(fetched):
    return fetched.source_ref + "".join(name + file.content.decode() for name, file in fetched.files.items())


def test_every_page_of_every_region_is_read(server):
    fetched = fetch(server)
    catalogue = api.parse(server.provider, fetched.files)

    assert catalogue.failure is None
    assert observed(catalogue) == expected(server)  # The region that no seed knows is among them.
    assert any(call.page for call in server.calls(server.offerings_call)) == server.paged
    assert_no_secret(server, stored_text(fetched))
    offerings = {offering.instance_type: offering for offering, _ in catalogue.zones_by_offering}
    for key, machine in MACHINES.items():  # So is the chip that no seed knows.
        offering = offerings[server.machines[key]]
        assert (offering.accelerator_raw is not None) == bool(machine.chips)
        if server.sized:
            assert (offering.vcpus, offering.memory_gib, offering.accelerator_count or 0) == machine


def test_transient_faults_and_the_order_of_replies_change_nothing(server):
    calm = api.parse(server.provider, fetch(server).files)
    server.inject("throttle", call=server.offerings_call, times=3)
    server.inject("server_error", call=server.offerings_call, times=1)
    server.inject("delay", region=server.regions["first"], times=1, seconds=0.1)

    assert pull(server, ATTEMPTS=5) == calm


@pytest.mark.parametrize("kind", ["drip", "bad_key"])
def test_a_slow_reply_or_a_refusal_fails_its_region_alone_and_is_named(server, kind, caplog):
    """The other faults are the Collector's to handle, and are tested with it."""
    caplog.set_level(logging.DEBUG)
    region = server.regions["first"] if server.regional else None
    server.inject(kind, region=region, call=server.offerings_call)
    fetched = fetch(server, ATTEMPTS=1, REQUEST_TIMEOUT=0.7 if kind == "drip" else 30)

    catalogue = api.parse(server.provider, fetched.files)
    assert_failed_alone(catalogue, server, {region: CAUSES[kind]})
    named = catalogue.failure_kinds["" if catalogue.failure else server.regions["first"]]
    assert named == {"drip": "timed_out", "bad_key": "credentials_refused"}[kind]
    assert_no_secret(server, stored_text(fetched) + caplog.text)


def test_a_reply_without_its_list_is_not_an_empty_list(server):
    region = server.regions["first"] if server.regional else None
    server.inject("missing_key", region=region, call=server.offerings_call)

    assert_failed_alone(pull(server), server, {region: CAUSES["missing_key"]})


def test_a_failed_second_page_is_not_a_shorter_list(server):
    if not server.paged:
        pytest.skip("its offerings come in one page")
    region = server.regions["first"] if server.regional else None
    server.inject("server_error", region=region, call=server.offerings_call, page=1)

    assert_failed_alone(pull(server), server, {region: "page 2: server error"})
    assert (
        len([call for call in server.calls(server.offerings_call) if call.page == 1 and region in (None, call.region)])
        == 2
    )


def test_a_redirect_is_not_followed(server):
    region = server.regions["first"] if server.regional else None
    with server_for(server.provider) as elsewhere:
        server.inject("redirect", region=region, call=server.offerings_call, location=elsewhere.url)

        assert_failed_alone(pull(server), server, {region: CAUSES["redirect"]})
        assert elsewhere.log == []


def test_a_bad_key_fails_the_pull_without_retries(server):
    server.inject("bad_key")
    fetched = fetch(server)
    catalogue = api.parse(server.provider, fetched.files)

    assert CAUSES["bad_key"] in catalogue.failure
    assert observed(catalogue) == {}
    assert len(server.calls()) == len(set(server.calls()))
    assert_no_secret(server, stored_text(fetched))


def test_the_probe_tells_a_good_key_from_a_bad_one(server):
    assert api.probe(server.provider, settings_for(server)) is None
    assert len(server.log) <= 8 and not any(call.page for call in server.calls())
    server.inject("bad_key")

    assert CAUSES["bad_key"] in api.probe(server.provider, settings_for(server))


def test_the_probe_notices_the_refusal_of_any_call_that_a_pull_needs(server):
    fetch(server)
    for name in sorted({call.name for call in server.calls()} - set(server.optional_calls)):
        server.reset()
        server.inject("bad_key", call=name)
        assert CAUSES["bad_key"] in api.probe(server.provider, settings_for(server)), name


def test_the_probe_passes_over_a_region_that_is_down(server):
    if not server.regional:
        pytest.skip("it makes no call by region")
    server.inject("server_error", call=server.offerings_call, times=1)

    assert api.probe(server.provider, settings_for(server)) is None


def test_without_credentials_it_says_what_to_set(server):
    bare = Settings({"HOME": os.environ["HOME"]})
    provider = PROVIDERS[server.provider]
    if provider.find_credentials(bare) == NO_KEY_NEEDED:
        pytest.skip("it needs no key")
    with pytest.raises(Unavailable) as refusal:
        api.check_access(server.provider, bare)

    assert refusal.value.status == "no_credentials"
    assert any(name in str(refusal.value) for name in server.credentials())
    assert not api.is_configured(server.provider, bare)
    assert api.is_configured(server.provider, settings_for(server))
    assert_no_secret(server, provider.find_credentials(settings_for(server)))


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_plain_http_never_goes_through_a_proxy(server, variable, monkeypatch):
    with server_for(server.provider) as proxy:
        monkeypatch.setenv(variable, proxy.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "intranet.example")

        assert observed(pull(server)) == expected(server)
        assert proxy.log == []
