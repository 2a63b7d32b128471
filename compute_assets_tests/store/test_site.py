"""A published site, read as a store over loopback. The days are SYNTHETIC."""

import json

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import compute_assets
from compute_assets.errors import StoreError
from compute_assets_tests.support.marked import FIRST, LAST, MARKER
from compute_assets_tests.support.web import serving

pytestmark = pytest.mark.slow

ZONES = "/data/observed_by_day/zones.parquet"


@pytest.fixture
def server(marked, monkeypatch, tmp_path):
    monkeypatch.setenv("COMPUTE_ASSETS_CACHE", str(tmp_path / "cache"))
    with serving(marked / "site") as server:
        yield server


def test_it_gives_the_sites_id_and_figures_and_is_fetched_once(cli, marked, server):
    listing = json.loads((marked / "site/contents.json").read_text())
    with compute_assets.connect(f"{server.url}/index.html?country=DE") as con:
        panel = con.sql("FROM country_months()").pl()
        assert_frame_equal(panel, pl.read_parquet(marked / "site/data/country_months.parquet"))
        assert panel.filter(country="DE")["total_zones", "price_premium"].row(-1) == (1, 1.25)
        assert con.sql(f"SELECT price_premium FROM country_premiums_as_of('{LAST}')").fetchall() == [(1.25,), (1,)]
        for query in (f"FROM prices_as_of('{LAST}')", f"FROM country_premiums_as_of('{FIRST}')"):
            with pytest.raises(duckdb.Error, match="has no single prices"):
                con.sql(query).fetchall()
    fetched = len(server.paths)

    own = ("--store", marked / f"{MARKER}-store", "--provider", ",".join(listing["marts"]["providers"]))
    questions = [("rank",), ("rank", "--by", "price_premium"), ("country", "EU"), ("trend",), ("compare", FIRST, LAST)]
    for question in [*questions, ("shares", "--snapshot", listing["id"])]:
        result = cli(*question, "--store", server.url, "--format", "json")
        assert result.json() == cli(*question, *own, "--format", "json").json() != []
        assert listing["id"] in result.err and MARKER not in result.out + result.err
    assert set(server.paths[fetched:]) == {"/contents.json"}

    assert "has no single prices" in cli("prices", "--store", server.url).err
    server.shutdown()
    server.server_close()
    result = cli("rank", "--store", server.url)
    assert result.code == 0 and "from the copy that was fetched earlier" in result.err


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        (ZONES, lambda data: (200, {}, data[:-1] + b"x"), "zones.parquet is damaged: its hash"),
        (ZONES, lambda data: (200, {}, data[:100]), "zones.parquet is cut short: 100 of"),
        (ZONES, lambda data: (200, {"Content-Length": len(data)}, data[:100]), "zones.parquet is cut short"),
        (ZONES, lambda data: (404, {}, b""), "zones.parquet gave HTTP 404"),
        ("/contents.json", lambda data: (200, {}, data[:100]), "contents.json is damaged, cut short"),
        ("/contents.json", lambda data: (200, {}, data.replace(b": 365", b": 364")), "contents.json is damaged"),
        ("/contents.json", lambda data: (200, {}, b'{"files": []}'), "a release before 0.3.0"),
    ],
)
def test_a_damaged_or_partial_download_is_refused_and_not_kept(marked, server, tmp_path, path, reply, cause):
    server.replies[path] = reply((marked / f"site{path}").read_bytes())
    with pytest.raises(StoreError, match=cause):
        compute_assets.connect(server.url)
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} <= {".lock"}


def test_plain_http_is_for_loopback_only_and_a_site_cannot_be_written(cli, server, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", server.url)
    assert "only answers questions" in cli("demo").err
    # With no address counted as loopback, the server's own stands for any other.
    monkeypatch.setattr("compute_assets.store.site.is_loopback", lambda host: False)
    assert "Use https://" in cli("rank").err and server.paths == []
