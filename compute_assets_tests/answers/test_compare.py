"""`compare`, on two synthetic days between which the seeds changed."""

import csv
import io

import pytest

import compute_assets
from compute_assets.catalogue import Offering, Region
from compute_assets.errors import InputError
from compute_assets_tests.support.analyst_world import FIRST, LAST, SECOND, analyst_store  # noqa: F401
from compute_assets_tests.support.synthetic import catalogue, publish

BEFORE, AFTER = "2026-01-01", "2026-02-01"
NEW_CPU = Offering("synthetic.new-cpu", 4, 16)
SEEDS = {
    "tiers": "accelerator_model,tier,source\nNVIDIA L4,tier_1,synthetic",
    "accelerator_names": "provider,spelling,accelerator_model,source\naws,Mystery,NVIDIA H200,synthetic\n"
    "aws,V100,NVIDIA B200,synthetic",
    "regions": "provider,region,country,kind,source\n"
    "aws,eu-north-1,NO,public,synthetic\naws,eu-south-2,ES,government,synthetic",
}
OFFERS = {
    ("eu-west-1", "same"): (["T4"], ["T4", NEW_CPU]),
    ("eu-west-1", "upgraded"): (["T4"], ["T4", "A100"]),
    ("eu-west-1", "retiered"): (["L4"], ["L4"]),
    ("eu-west-1", "retiered-and-resized"): (["L4"], ["L4", Offering("synthetic.big", 96, 384, "L4", 8)]),
    ("eu-west-1", "retiered-and-extended"): (["L4"], ["L4", "T4"]),
    ("eu-west-1", "named"): (["Mystery"], ["Mystery", NEW_CPU]),
    ("eu-west-1", "named-and-resized"): (["Mystery"], ["Mystery", Offering("synthetic.big", 96, 384, "Mystery", 8)]),
    ("eu-west-1", "renamed-and-resized"): (["V100"], ["V100", Offering("synthetic.big", 96, 384, "V100", 8)]),
    ("eu-west-1", "opened"): (None, ["T4"]),
    ("eu-north-1", "moved"): (["T4"], ["T4", NEW_CPU]),
    ("eu-south-2", "uncounted"): (["T4"], ["T4", NEW_CPU]),
}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    store, seeds = tmp_path_factory.mktemp("store"), tmp_path_factory.mktemp("seeds")
    for name, text in SEEDS.items():
        (seeds / f"{name}.csv").write_text(text)
    for index, (day, overrides) in enumerate([(BEFORE, None), (AFTER, seeds)]):
        regions = {}
        for (region, zone), offers in OFFERS.items():
            if offers[index]:
                regions.setdefault(region, {})[zone] = offers[index]
        home = catalogue({Region("home", country="NA"): {"imported": [["T4"], ["H100"]][index]}})
        publish(store, day, seeds=overrides, aws=catalogue(regions), homecloud=("file", home))
    return store


@pytest.fixture
def compare(cli, published, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(published))
    return lambda *options, days=(BEFORE, AFTER): cli("compare", *days, *options)


def test_what_the_seeds_did_is_not_put_down_to_the_provider(compare):
    result = compare("--format", "json")
    assert {row["zone_id"]: (row["cause"], row["both_changed"]) for row in result.json()} == {
        "opened": ("provider", False),
        "upgraded": ("provider", False),
        "imported": ("provider", False),
        "retiered-and-extended": ("classification", True),
        "renamed-and-resized": ("classification", True),
        "retiered": ("classification", False),
        "retiered-and-resized": ("classification", False),
        "named": ("classification", False),
        "named-and-resized": ("classification", True),
        "moved": ("classification", False),
        "uncounted": ("classification", False),
    }
    assert "8 classification" in compare().out
    assert "compute-assets rebuild" in result.err


def test_a_chip_that_the_seeds_named_or_moved_did_not_arrive(published):
    with compute_assets.connect(published) as con:
        query = f"SELECT country, accelerator_model, cause FROM accelerator_first_seen WHERE first_seen = '{AFTER}'"
        assert con.sql(query).fetchall() == [
            ("IE", "NVIDIA A100", "provider"),
            ("IE", "NVIDIA B200", "classification"),
            ("IE", "NVIDIA H200", "classification"),
            ("NA", "NVIDIA H100", "provider"),
            ("NO", "NVIDIA T4", "classification"),
        ]
        assert con.sql("SELECT ended FROM zone_history WHERE zone_id = 'uncounted'").fetchall() == [("not_counted",)]


@pytest.mark.parametrize("country", ["Sweden", "no"])
def test_a_moved_zone_shows_under_both_countries(compare, country):
    [row] = csv.DictReader(io.StringIO(compare("--country", country, "--format", "csv").out))
    assert (row["zone_id"], row["country"], row["detail"]) == ("moved", "NO", "moved from SE")


@pytest.mark.parametrize("by", ["zone", "country", "gpu"])
def test_providers_can_be_chosen(compare, by):
    def countries(*options):
        return {row["country"] for row in compare("--by", by, "--format", "json", *options).json()}

    assert countries("--provider", "homecloud") == {"NA"}
    assert countries("--method-only") >= {"IE", "NO", "ES"}
    assert "NA" not in countries("--method-only")


@pytest.mark.parametrize(
    ("by", "line"),
    [
        (
            "zone",
            "homecloud imported NA tier_3 tier_1 provider +NVIDIA H100, -NVIDIA T4",
        ),
        ("country", "NA Namibia tier_1 0/1 (0%) 1/1 (100%) +100.0 pp 0/1 (0%) 1/1 (100%) +100.0 pp"),
        ("gpu", "NA NVIDIA T4 1 0 -1 -1 -1 0 0 0"),
    ],
)
def test_tables_for_reading(compare, by, line):
    result = compare("--by", by, "--country", "NA")
    assert line.split() in [row.split() for row in result.out.splitlines()]
    assert "not how many are installed" in result.err

    nothing = compare("--by", by, "--country", "Peru")
    assert nothing.code == 0 and "0 zones differ" in nothing.out
    assert "No zone is known in PE" in nothing.out


@pytest.mark.parametrize(
    ("days", "options", "code", "words"),
    [
        ((BEFORE, "2026-01-15"), ["--observed-only"], 1, f"no snapshot of 2026-01-15. Nearest: {BEFORE}, {AFTER}"),
        ((BEFORE, "2026-01-15"), [], 0, "Both days have the same data of aws, homecloud"),
        (("2025-12-31", AFTER), [], 1, f"the first snapshot is of {BEFORE}"),
        ((BEFORE, "2999-01-01"), [], 2, "in the future"),
        ((BEFORE, "1 Feb"), [], 2, "YYYY-MM-DD"),
        ((BEFORE, AFTER), ["--provider", "awz"], 2, "Did you mean aws"),
        ((BEFORE, AFTER), ["--country", "Irelnd"], 2, "Ireland"),
        ((AFTER, BEFORE), [], 0, "The dates are reversed"),
        ((AFTER, AFTER), [], 0, "0 zones differ"),
    ],
)
def test_odd_input_is_explained(compare, days, options, code, words):
    result = compare(*options, days=days)
    assert result.code == code
    assert words in (result.err if code else result.out)


@pytest.mark.usefixtures("analyst_store")
def test_a_region_out_of_sight_is_a_change_only_as_observed(cli):
    assert compute_assets.compare(SECOND, LAST, country="IE").is_empty()
    assert f"Last known on {LAST}: aws {SECOND}." in cli("compare", SECOND, LAST, "--country", "IE").err

    observed = compute_assets.compare(SECOND, LAST, country="IE", observed_only=True)
    assert observed["cause", "detail"].rows() == [("coverage", f"not observed on {LAST}")]
    assert "source_after" in observed.columns and "observed_after" not in observed.columns
    assert "-NVIDIA" not in cli("compare", SECOND, LAST, "--country", "IE", "--observed-only").out
    with pytest.raises(InputError, match="zone, country, gpu"):
        compute_assets.compare(SECOND, LAST, by="chip")


@pytest.mark.usefixtures("analyst_store")
@pytest.mark.parametrize("observed_only", [False, True])
def test_an_id_serves_the_days_up_to_its_own(observed_only):
    early, late = (compute_assets.compare(FIRST, day, observed_only=observed_only) for day in (SECOND, LAST))
    assert early.height and early.id != late.id
    for cited in (early.id, late.id):
        again = compute_assets.compare(FIRST, SECOND, snapshot=cited)
        assert again.equals(early) and again.id == cited
    with pytest.raises(InputError, match=f"does not name {LAST}"):
        compute_assets.compare(FIRST, LAST, snapshot=early.id)
