"""The shared mechanism, on the quickest provider or on a made-up one."""

import os
import re
import threading
from dataclasses import replace
from functools import partial

import pytest

from compute_assets.collect.collector import Collector, Page
from compute_assets.collect.faults import Fault, NotObserved
from compute_assets.collect.limits import Limits
from compute_assets.collect.redaction import Redactor
from compute_assets.collect.replies import Replies
from compute_assets.errors import InputError, StoreError
from compute_assets.providers.registry import PROVIDERS
from compute_assets.settings import Settings
from compute_assets.sources import api
from compute_assets.sources.fetched import Unavailable
from compute_assets_tests.providers.pulls import CAUSES, expected, limits, observed, pull
from compute_assets_tests.support.replay import server_for
from compute_assets_tests.support.replay.base import json_reply

WORKERS = 8


def new_collector(env=None, *, per_second=1e6, explain=lambda error: None, **changes):
    return Collector(Settings(env or {}), "exoscale", Limits(backoff=0, **changes), WORKERS, per_second, explain)


@pytest.mark.parametrize("kind", CAUSES)
def test_each_fault_fails_its_region_alone_is_named_and_is_tried_again_only_if_transient(kind):
    with server_for("azure") as server:
        region = server.regions["first"]
        server.inject(kind, region=region, call=server.offerings_call, location=server.url)
        catalogue = pull(server, REQUEST_TIMEOUT=0.7 if kind in ("hang", "drip") else 30)

    tries = {"throttle": 4, "bad_key": 1, "oversized": 1, "redirect": 1, "endless": 12}.get(kind, 2)
    assert catalogue.regions[region].status == "failed"
    assert CAUSES[kind] in catalogue.regions[region].detail
    assert observed(catalogue) == expected(server, without=[region])
    assert [call.region for call in server.calls()].count(region) == tries


@pytest.mark.parametrize(("before", "after"), [("intranet.example", "intranet.example,::1,[::1]:81"), ("*", "*")])
def test_hosts_that_were_exempt_from_the_proxy_stay_so(before, after, monkeypatch):
    monkeypatch.setenv("no_proxy", before)
    provider = replace(PROVIDERS["exoscale"], collect=lambda collector: found.append(os.environ["NO_PROXY"]))
    monkeypatch.setattr("compute_assets.providers.exoscale.PROVIDER", provider)
    found = []
    api.fetch("exoscale", Settings({"COMPUTE_ASSETS_EXOSCALE_ENDPOINT": "http://[::1]:81"}))

    assert found == [after]


def test_the_raw_file_keeps_bodies_as_they_came_in_an_order_of_its_own():
    b_is_done = threading.Event()

    def work(collector, region):
        assert region == "b" or b_is_done.wait(30)
        collector.call(
            "zones", lambda: b'[\n "%s"]' % region.encode() if region != "c" else b"{}", expect="", region=region
        )
        b_is_done.set()

    assert new_collector().run(lambda collector: collector.each("abc", partial(work, collector)), print) == (
        b'{"format":1}\n'
        b'{"region":"a","call":"zones","bytes":7}\n[\n "a"]\n'
        b'{"region":"b","call":"zones","bytes":7}\n[\n "b"]\n'
        b'{"region":"c","call":"","failure":"zones: malformed reply (it lacks \'a list\')","cause":"MALFORMED"}\n'
        b'{"region":"c","call":"zones","failure":"zones: malformed reply (it lacks \'a list\')","cause":"MALFORMED"}\n'
    )


def test_a_raw_file_of_a_later_layout_is_refused():
    with pytest.raises(StoreError, match="Upgrade"):
        Replies(b'{"format":2}\n')


def test_the_deadline_keeps_what_was_read_and_names_what_was_not():
    never = threading.Event()

    def work(collector, region):
        collector.call("zones", lambda: b"[1]" if region == "quick" else never.wait(), expect="", region=region)

    regions = ["quick", *(f"slow-{number}" for number in range(WORKERS + 1))]
    replies = Replies(
        new_collector(pull_timeout=0.5).run(lambda collector: collector.each(regions, partial(work, collector)), print)
    )
    never.set()

    assert replies.one("zones", "quick") == [1]
    for region in regions[1:]:
        with pytest.raises(NotObserved, match=r"out of time.*COMPUTE_ASSETS_PULL_TIMEOUT"):
            replies.one("zones", region)


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        (lambda token: Page(b"[]", "same"), "came twice"),
        (lambda token: Page(b"[%s]" % (b" " * 900), f"{token}+"), "the pages exceed"),
        (lambda token: Page(b"[%s]" % (b" " * 1001), None), "reply too large"),
    ],
)
def test_paging_is_bounded(page, complaint):
    with pytest.raises(NotObserved, match=complaint):
        new_collector(max_reply_mb=0.001).pages("types", page, expect="")


def test_pauses_grow_and_heed_retry_after(monkeypatch):
    pauses = []
    monkeypatch.setattr(Collector, "_sleep", lambda self, seconds: seconds > 0.5 and pauses.append(seconds))
    with server_for("exoscale") as server:
        server.error = lambda kind, call: json_reply({}, 429, headers={"Retry-After": "7"})
        server.inject("throttle", times=5)
        catalogue = pull(server, BACKOFF=1, ATTEMPTS=3)

    assert catalogue.failure is None
    assert [int(seconds) for seconds in pauses] == [7, 7, 7, 8, 16]


def test_requests_are_spaced_by_the_provider_s_rate(monkeypatch):
    turns = []
    monkeypatch.setattr(Collector, "_sleep", lambda self, seconds: turns.append(round(seconds, -3)))
    slow = new_collector(per_second=0.001)
    for name in "abc":
        slow.call(name, lambda: b"[]", expect="")

    assert turns == [0, 1000, 2000]


def test_a_closed_port_is_named():
    with server_for("exoscale") as server:
        pass

    assert "no connection (ConnectionRefusedError" in pull(server).failure


@pytest.mark.parametrize(
    ("url", "endpoint", "trusted"),
    [
        ("https://api.cloud.example/next", None, True),
        ("https://cloud.example:443/next", None, True),
        ("http://api.cloud.example/next", None, False),
        ("https://notcloud.example/next", None, False),
        ("https://cloud.example.other.example/next", None, False),
        ("https://other.example\\@cloud.example/next", None, False),
        ("http://127.0.0.1:81/next", "http://127.0.0.1:81", True),
        ("http://127.0.0.1:82/next", "http://127.0.0.1:81", False),
        ("https://api.cloud.example/next", "http://127.0.0.1:81", False),
    ],
)
def test_links_are_trusted_only_within_the_provider_or_the_endpoint(url, endpoint, trusted):
    check = partial(
        new_collector({"COMPUTE_ASSETS_EXOSCALE_ENDPOINT": endpoint or ""}).trusted_url, url, "cloud.example"
    )
    if trusted:
        assert check() == url
    else:
        with pytest.raises(Fault, match="gets no credentials"):
            check()


def test_redaction_spares_data_that_only_resembles_a_secret():
    redactor = Redactor()
    redactor.hide("large", "Se/cret+Key", re.compile(rb"Ab\d\d(?=:)"))
    redactor.hide("nvidia", after="projects/")

    kept = redactor.reply(b"m5.large projects/nvidia/nvidia-l4 Se%2Fcret%2BKey SE/CRET+KEY Ab12:AD-1")
    assert kept == b"m5.large projects/REDACTED/nvidia-l4 REDACTED REDACTED REDACTED:AD-1"
    shown = redactor.message("key large\nof 123456789012, me@x.example, via https://u:p@proxy \x1b[2J")
    assert shown == r"key REDACTED of REDACTED, REDACTED, via https://proxy \x1b[2J"


@pytest.mark.parametrize("value", ["soon", "0", "-1", "nan", "inf"])
def test_a_bad_limit_is_refused_by_name(value):
    with pytest.raises(InputError, match="COMPUTE_ASSETS_PULL_TIMEOUT"):
        api.check_access("exoscale", Settings(limits(PULL_TIMEOUT=value)))


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(
        PROVIDERS, "exoscale", replace(PROVIDERS["exoscale"], sdk=("not_installed.core",), extra="oracle")
    )

    with pytest.raises(Unavailable, match=re.escape('pip install ".[oracle]"')):
        api.check_access("exoscale", Settings({}))


@pytest.mark.parametrize("in_a_call", [True, False])
def test_the_cause_is_kept_when_explaining_it_fails(in_a_call):
    def fail():
        raise RuntimeError("the real cause")

    def work(collector):
        return collector.call("zones", fail, expect=None) if in_a_call else fail()

    raw = new_collector(explain=lambda error: 1 / 0).run(work, print)

    with pytest.raises(NotObserved, match="the real cause"):
        Replies(raw).check_finished()
