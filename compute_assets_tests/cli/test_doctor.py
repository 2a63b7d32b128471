import pytest

from compute_assets.providers.registry import PROVIDERS
from compute_assets_tests.support.replay import server_for


@pytest.fixture
def aws(monkeypatch):
    with server_for("aws") as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


def test_every_provider_gets_a_verdict_and_nothing_is_stored(cli, aws, store_path):
    result = cli("doctor", "--format", "json")
    rows = {row["provider"]: row for row in result.json()}

    assert list(rows) == [*PROVIDERS, "nebius", "ibm"]
    assert (rows["aws"]["status"], rows["aws"]["credentials"]) == ("ok", "AWS_ACCESS_KEY_ID")
    assert (rows["gcp"]["status"], rows["gcp"]["credentials"]) == ("no_credentials", None)
    assert "GOOGLE_CLOUD_PROJECT" in rows["gcp"]["detail"]
    assert (rows["exoscale"]["status"], rows["coreweave"]["status"]) == ("failed", "failed")
    assert len(aws.log) == 4
    assert "Archives are off" in result.err
    assert not store_path.exists()


def test_a_refused_key_says_what_to_set_and_is_not_printed(cli, aws):
    aws.inject("bad_key")
    result = cli("doctor", "--provider", "AWS")

    assert result.code == 1
    assert "AuthFailure" in result.out
    assert "Set AWS_ACCESS_KEY_ID" in result.out
    assert not any(secret in result.out + result.err for secret in aws.secrets)


def test_a_key_that_lacks_one_right_is_told_which(cli, aws):
    aws.inject("bad_key", call="DescribeInstanceTypes")
    result = cli("doctor", "--provider", "aws", "--format", "csv")

    assert result.code == 1
    assert "DescribeInstanceTypes" in result.out and "Allow that call" in result.out


def test_a_provider_without_an_api_needs_its_archive(cli, monkeypatch, tmp_path):
    assert cli("doctor", "--provider", "nebius").code == 1
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", tmp_path.as_uri())
    assert cli("doctor", "--provider", "nebius", "--format", "json").json()[0]["status"] == "archive_only"


def test_archives_are_judged_without_contacting_them(cli, aws, monkeypatch, tmp_path):
    monkeypatch.setenv("COMPUTE_ASSETS_GIT_BASE", aws.url.replace("//", "//reader:planted@"))
    with_git = cli("doctor", "--provider", "aws", "--format", "json")
    monkeypatch.setenv("PATH", str(tmp_path))
    without_git = cli("doctor", "--provider", "aws", "--format", "json")

    assert [result.json()[0]["archive"] for result in (with_git, without_git)] == ["getmoto/moto", None]
    assert "planted" not in with_git.err
    assert "Install git" in without_git.err
    assert len(aws.log) == 8


def test_an_unknown_provider_is_wrong_usage(cli):
    result = cli("doctor", "--provider", "asw")

    assert result.code == 2
    assert "Did you mean aws?" in result.err
