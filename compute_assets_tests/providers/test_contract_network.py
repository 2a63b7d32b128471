"""The contract behind a company's proxy, for every API, every archive and the store on S3. All is on loopback."""

import os
import shutil
from contextlib import ExitStack
from datetime import date

import pytest

from compute_assets.errors import InputError, StoreError
from compute_assets.providers.registry import PROVIDERS
from compute_assets.settings import Settings
from compute_assets.sources import api
from compute_assets.sources.archives import registry as archives
from compute_assets.sources.fetched import Unavailable
from compute_assets.store.s3 import S3Backend
from compute_assets_tests.providers.pulls import expected, fetch, observed, pull
from compute_assets_tests.support import company_network, s3
from compute_assets_tests.support.fixtures import ARCHIVES, FIXTURES
from compute_assets_tests.support.git_server import GitServer
from compute_assets_tests.support.mirror import SyntheticArchive, asking
from compute_assets_tests.support.replay import server_for

pytestmark = pytest.mark.slow

either_variable = pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"])


class Company:
    def __init__(self, folder, patch, stack):
        self._patch, self._stack = patch, stack
        self._bundle, self._context = company_network.write_certificate(folder)
        for name in company_network.TRUST_VARIABLES:
            patch.delenv(name, raising=False)

    def reach(self, url):
        """Put a server behind the company's certificate and proxy, and return its new URL."""
        secure = self._stack.enter_context(company_network.over_https(url, self._context))
        proxy, self.tunnels = self._stack.enter_context(company_network.password_proxy(secure))
        self._patch.setenv("HTTPS_PROXY", proxy)
        return secure

    def trust(self, variable):
        self._patch.setenv(variable, str(self._bundle))

    def mistype_the_password(self):
        self._patch.setenv("HTTPS_PROXY", os.environ["HTTPS_PROXY"].replace("word", "typo"))


@pytest.fixture
def company(tmp_path, monkeypatch):
    with ExitStack() as stack:
        yield Company(tmp_path, monkeypatch, stack)


def on_this_machine(server):
    """A pull sees only its settings, so the machine's variables are made part of them."""
    own = server.environment()
    server.environment = lambda: dict(os.environ) | own


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_api_is_reached_only_with_the_bundle_and_the_password(provider, company):
    with server_for(provider) as server:
        server.url = company.reach(server.url)
        on_this_machine(server)
        assert "CERTIFICATE_VERIFY_FAILED" in pull(server, ATTEMPTS=1).failure
        company.trust("SSL_CERT_FILE")
        company.mistype_the_password()
        refused = fetch(server, ATTEMPTS=1).files["replies.json"].content

        assert b"407" in refused and b"planted" not in refused
        assert server.log == []


@either_variable
@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_api_is_pulled_through_the_proxy(provider, variable, company):
    with server_for(provider) as server:
        server.url = company.reach(server.url)
        on_this_machine(server)
        company.trust(variable)

        assert observed(pull(server)) == expected(server)
        assert company.tunnels


@either_variable
@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_is_read_through_the_proxy(name, variable, company, tmp_path):
    provider, raw, day = ARCHIVES[name][0], FIXTURES / name / "raw", date(2026, 6, 1)
    files = {path.relative_to(raw).as_posix(): path.read_bytes() for path in raw.rglob("*.*")}
    repository = SyntheticArchive(tmp_path / "mirror", provider)
    repository.commit(str(day), files)
    if beside := archives.of_provider(provider)[0].beside:
        shutil.copytree(repository.path, tmp_path / "mirror" / beside.repository)
    with GitServer(tmp_path / "mirror") as server:
        base = company.reach(server.url)
        with pytest.raises(Unavailable, match="certificate"):
            archives.fetch(asking(provider, day, base, tmp_path / "cache"))
        company.trust(variable)
        fetched = archives.fetch(asking(provider, day, base, tmp_path / "cache"))
        company.mistype_the_password()
        with pytest.raises(Unavailable) as refusal:
            archives.fetch(asking(provider, day, base, tmp_path / "other"))

    assert {name: file.content for name, file in fetched.files.items()} == files
    assert company.tunnels and "planted" not in str(refusal.value)


@either_variable
def test_the_store_is_written_through_the_proxy_and_not_in_chunks(variable, company, monkeypatch):
    keys = {"COMPUTE_ASSETS_S3_ACCESS_KEY_ID": "key", "COMPUTE_ASSETS_S3_SECRET_ACCESS_KEY": "secret"}
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with s3.Server() as server:
        own = keys | {"COMPUTE_ASSETS_S3_ENDPOINT": company.reach(server.url)}
        with pytest.raises(StoreError):
            S3Backend(server.store, Settings(own)).replace("file", b"content")
        assert server.seen == []
        company.trust(variable)
        S3Backend(server.store, Settings(dict(os.environ) | own)).replace("file", b"content")

        (write,) = server.seen
        assert company.tunnels
        assert "Content-Encoding" not in write.headers and "X-Amz-Trailer" not in write.headers
        assert server.get("file") == b"content"


@either_variable
def test_a_bundle_that_is_not_there_is_named(variable):
    with pytest.raises(InputError, match=f"{variable} names absent.pem, which does not exist"):
        api.check_access("scaleway", Settings({variable: "absent.pem"}))
