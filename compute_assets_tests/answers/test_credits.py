from compute_assets.sources.fetched import Credit
from compute_assets.sources.registry import SOURCES


def test_a_pull_through_an_endpoint_is_not_credited_as_the_providers_own():
    assert SOURCES["api"].credit("EC2 API").title == "the provider's own catalogue"
    assert (
        SOURCES["api"].credit("EC2 API via 127.0.0.1").title == "replies via 127.0.0.1, not straight from the provider"
    )


def test_instance_rows_are_not_called_derived_figures():
    unlicensed = Credit("An archive", "https://archive.example")
    assert unlicensed.terms(with_instances=True) == "no licence stated"
    assert "only derived figures" in unlicensed.terms(with_instances=False)
