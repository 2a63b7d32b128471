"""Scaleway's own traps. The data is SYNTHETIC except in the test marked `needs_shared`."""

import pytest

from compute_assets.collect.replies import Replies
from compute_assets.sources import api
from compute_assets_tests.providers.outcomes import Tables
from compute_assets_tests.providers.pulls import expected, fetch, observed, pull
from compute_assets_tests.providers.rows import availabilities
from compute_assets_tests.support.replay.base import json_reply
from compute_assets_tests.support.replay.scaleway import Server, server_type
from compute_assets_tests.support.shared import needs_shared


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.mark.slow
@needs_shared
def test_the_recording_gives_nine_zones_and_sold_out_types_are_offered(store_path):
    with Server(real=True) as server:
        fetched = fetch(server)
    tables = Tables(store_path, "scaleway", api.parse("scaleway", fetched.files))

    plain = ("fr-par-3", "nl-ams-1", "nl-ams-2", "nl-ams-3", "pl-waw-1", "pl-waw-3")
    with_gpus = {"fr-par-1": "tier_2", "fr-par-2": "tier_1", "pl-waw-2": "tier_1"}
    assert tables.tiers() == with_gpus | dict.fromkeys(plain, "no_gpu")
    assert tables.excluded() == {"it-mil-1": "not_observed"}
    assert tables.rows("SELECT count(*), count(accelerator_model) FROM zone_instances") == [(710, 32)]
    stock = "SELECT availability, count(*) FROM zone_instances WHERE accelerator_model IS NOT NULL GROUP BY ALL"
    assert dict(tables.rows(stock)) == {"available": 14, "sold_out": 18}
    assert tables.rows(f"{stock} HAVING bool_or(accelerator_model = 'unidentified')") == []
    assert tables.chips()["RENDER-S"] == ("NVIDIA Tesla P100", 1)
    pages = Replies(fetched.files["replies.json"].content).pages("servers fr-par-1", "fr-par")
    assert [page["servers"]["L4-1-24G"]["hourly_price"] for page in pages if "L4-1-24G" in page["servers"]] == [0.7875]


def test_only_a_shortage_is_sold_out(server):
    server.stock = {"GP-L": "scarce", "TRAIN-8": "shortage"}

    sold = availabilities("scaleway", pull(server), "fr-par-1")
    assert sold == {"DEV-S": "available", "GP-L": "available", "TRAIN-8": "sold_out"}


def test_without_the_product_catalogue_the_known_zones_are_read(server):
    server.inject("server_error", call="products")
    catalogue = pull(server)

    assert observed(catalogue) == expected(server, without=["xx-new"])
    assert "a new zone would be missed" in catalogue.note


def test_a_zone_that_is_rejected_fails_alone(server):
    del server.zones["fr-par-1"]
    catalogue = pull(server)

    assert set(observed(catalogue)["fr-par"]) == {"fr-par-2", "fr-par-3"}
    assert catalogue.regions["fr-par"].status == "partial"


@pytest.mark.parametrize("headers", [{}, {"X-Total-Count": "3"}])
def test_pages_that_do_not_reach_a_stated_total_are_no_list(server, headers):
    answer = server.answer

    def short(request, call):
        servers = {} if call.page else {"DEV-S": server_type("cpu")}
        return json_reply({"servers": servers}, headers=headers) if call.region == "fr-par" else answer(request, call)

    server.answer = short
    catalogue = pull(server)

    assert observed(catalogue) == expected(server, without=["fr-par"])
    assert "malformed reply" in catalogue.regions["fr-par"].detail
