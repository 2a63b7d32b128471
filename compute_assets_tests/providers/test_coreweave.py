import re
from datetime import date

import pytest

from compute_assets.reference.seeds import load_seeds
from compute_assets.sources import api
from compute_assets.transforms.chips import Classifier
from compute_assets_tests.providers.pulls import pull, settings_for
from compute_assets_tests.support.marts import query
from compute_assets_tests.support.replay import server_for
from compute_assets_tests.support.shared import SHARED, needs_shared
from compute_assets_tests.support.synthetic import publish


@pytest.fixture
def server():
    with server_for("coreweave") as server:
        yield server


@pytest.fixture(scope="module")
def classifier():
    seeds = load_seeds()
    return Classifier(*(seeds[name] for name in ("accelerator_names", "instance_families", "specifications", "tiers")))


@needs_shared
def test_the_rows_of_the_real_page_give_18_zones_with_every_chip_and_country_known(server, store_path):
    """The page is put together from the notes on a real copy."""
    notes = (SHARED / "providers" / "coreweave.md").read_text()
    rows = re.findall(r"^\| (.+) \| `(.+)` \| (.+) \|$", notes, re.MULTILINE)
    zones = sorted({"US-EAST-17A", *(zone for *_, cell in rows for zone in cell.split(", "))} - {"none"})

    def table(rows):
        lines = [["", *(f"[{zone}](/platform/regions#{zone.lower()})" for zone in zones)], ["---"] * (len(zones) + 1)]
        lines += [[f"[{name}](/{id_})", *("Yes" if z in cell else "" for z in zones)] for name, id_, cell in rows]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)

    server.page = f"# Page\n\n## GPU instances\n\n{table(rows)}\n## CPU instances\n\n{table([('CPU', 'cpu', zones)])}"
    publish(store_path, date(2026, 8, 5), coreweave=pull(server))

    by_country = "SELECT country, count(*), count(*) FILTER (tier = 'tier_1') FROM zone_tiers GROUP BY 1 ORDER BY 1"
    assert query(by_country) == [("CA", 1, 0), ("ES", 2, 2), ("US", 15, 13)]
    chips = dict(query("SELECT accelerator_model, max(max_count) FROM zone_accelerators GROUP BY 1"))
    eights = dict.fromkeys(("B300", "B200", "H200", "H100", "RTX PRO 6000", "L40S", "L40", "A100"), 8)
    assert chips == {f"NVIDIA {name}": count for name, count in (eights | {"GB300": 4, "GB200": 4, "GH200": 1}).items()}
    seeded = set(load_seeds()["regions"].filter(provider="coreweave")["region"])
    assert {zone[:-1] for zone in zones} <= seeded


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("| Yes |", "| Soon |", "Soon"),
        ("| Yes |", "| Yes | Yes |", "ragged"),
        ("[RNO2A]", "[Notes]", "not a zone"),
        ("## GPU instances", "## Accelerated", "two tables"),
        ("## CPU instances", "## Dedicated\n\n| a |\n\n## CPU instances", "two tables"),
    ],
)
def test_a_page_of_another_layout_is_a_failed_pull(server, old, new, complaint):
    server.page = server.page.replace(old, new, 1)
    catalogue = pull(server)

    assert complaint in catalogue.failure
    assert not catalogue.zones
    assert complaint in api.probe("coreweave", settings_for(server))


@pytest.mark.parametrize(
    ("label", "model"),
    [
        ("H100 (InfiniBand)", "NVIDIA H100"),
        ("B300 (InfiniBand)", "NVIDIA B300"),
        ("GB200 NVL72-powered instances", "NVIDIA GB200"),
        ("RTX PRO 6000 Blackwell Server Edition (High Memory)", "NVIDIA RTX PRO 6000"),
        ("GB300 NVL72 Spectrum-X RoCE", "NVIDIA GB300"),
        ("L40", "NVIDIA L40"),
        ("GH200", "NVIDIA GH200"),
    ],
)
def test_the_names_in_its_documentation_are_identified(server, classifier, label, model):
    server.page = server.page.replace("Zeta Z9", label)
    offering = next(offering for offering, _ in pull(server).zones_by_offering if offering.instance_type == label)

    assert classifier.identify("coreweave", offering).model == model
