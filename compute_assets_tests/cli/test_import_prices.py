"""The prices in an imported file. The files are SYNTHETIC."""

import pytest

from compute_assets_tests.support.marts import query

HEAD = "zone,country,accelerator,accelerator_count,price_per_hour"


@pytest.mark.slow
def test_an_import_brings_its_prices(cli, tmp_path):
    rows = "z1,NO,H100,8,20.5,nok\nz1,NO,H100,1,3,NOK\nz1,NO,T4,1,0,NOK\nz2,NO,T4,1,,\nz2,NO,,,1,NOK\n"
    (tmp_path / "own.csv").write_text(f"{HEAD},currency\n{rows}")
    assert cli("import", "own.csv", "--provider", "fjord").code == 0

    found = query("SELECT zone_id, accelerator_count, price_per_hour, currency, source FROM instance_prices ORDER BY 2")
    assert found == [("z1", 1, 3, "NOK", "file"), ("z1", 8, 20.5, "NOK", "file")]


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (f"{HEAD}\nz1,NO,H100,8,$20\n", 0, "no column named currency"),
        (f"{HEAD},currency\nz1,NO,H100,8,20,\n", 2, "has a price, but no currency"),
        (f"{HEAD},currency\nz1,NO,H100,8,20,$\n", 2, "three-letter code"),
        (f"{HEAD},currency\nz1,NO,H100,8,-2,USD\n", 2, "is negative"),
        (f"{HEAD},currency\nz1,NO,H100,8,20,USD\nz1,NO,H100,8,9,USD\n", 2, "line 2 has 20"),
    ],
)
def test_an_unclear_price_is_never_read_in_silence(cli, tmp_path, text, code, message):
    (tmp_path / "own.csv").write_text(text)
    result = cli("import", "own.csv", "--provider", "fjord", "--dry-run")

    assert result.code == code and message in result.err
