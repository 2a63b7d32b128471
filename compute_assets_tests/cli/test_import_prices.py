"""The prices in an imported file. The files are SYNTHETIC."""

import pytest

from compute_assets_tests.support.marts import query

HEAD = "zone,country,accelerator,accelerator_count,price_per_hour"


@pytest.mark.slow
def test_an_import_brings_its_prices(cli, tmp_path):
    rows = "z1,NO,H100,8,20.5,nok,\nz1,NO,H100,1,3,NOK,spot\nz1,NO,T4,1,0,NOK,\nz2,NO,T4,1,,,\nz2,NO,,,1,NOK,\n"
    (tmp_path / "own.csv").write_text(f"{HEAD},currency,pricing\n{rows}")
    assert cli("import", "own.csv", "--provider", "fjord").code == 0

    found = query(
        "SELECT zone_id, accelerator_count, price_per_hour, currency, provisioning FROM instance_prices ORDER BY 2"
    )
    assert found == [("z1", 1, 3, "NOK", "spot"), ("z1", 8, 20.5, "NOK", "on_demand")]
