"""What is unknown in a country, on SYNTHETIC days."""

import pytest

from compute_assets_tests.support.synthetic import catalogue
from compute_assets_tests.transforms.days import Day


@pytest.fixture(scope="module")
def day():
    regions = {"eu-central-1": {"de1": ["H100"]}, "eu-central-2": {"ch1": ["T4"]}, "us-east-1": {"us1": []}}
    return Day(aws=catalogue(regions))


def test_a_cloud_that_nobody_pulled_leaves_no_no_and_no_zero(day):
    profiles = day.by("country_profiles", "country", "status", "providers_missing", "can_train", "total_zones")
    assert profiles["EG"] == ("not_observed", "huawei", None, None)
    assert profiles["IS"] == ("not_observed", "nebius", None, None)
    assert profiles["MN"] == ("no_zone", "", False, 0)


def test_the_shares_and_the_profiles_name_the_same_missing_clouds(day):
    shares, profiles = (
        day.by(table, "country", "providers_missing") for table in ("country_shares", "country_profiles")
    )
    assert shares["CH"] == "azure,exoscale,gcp,oracle" and shares.items() <= profiles.items()


def test_no_zone_of_an_origin_is_zero_only_if_one_could_have_been_seen(day):
    origins = day.by("country_profiles", "country", "^ai_zones_provider_(domestic|us|china|other)$", "ai_zones")
    # No known cloud is based in Germany. Exoscale is based in Switzerland, and went unobserved in both.
    assert origins["DE"] == (None, 1, None, None, 1)
    assert origins["CH"] == (None, 1, 0, 0, 1)
