"""A SYNTHETIC store with a marker in all that is private, and what is published of it by default."""

import pytest

from compute_assets.catalogue import Price, Region
from compute_assets_tests.support.built import built

FIRST, LAST = "2026-01-05", "2026-01-06"
MARKER, PRICE = "hushhush", "7654.321"
IMPORT = f"""zone,country,gpu,accelerator_count,instance_type,price_per_hour,currency
rey-1,IS,H100,1,big,{PRICE},USD
ber-1,DE,H100,1,big,{PRICE},USD
"""


@pytest.fixture(scope="session")
def marked(cli, sealed_environment):
    """The store, and a default site and export of it. Google's pull really fails, on a mirror that is not there."""

    def build(folder):
        # It imports Dagster, which most tests need not wait for.
        from compute_assets_tests.support.synthetic import catalogue, publish

        store = folder / f"{MARKER}-store"
        for day, chip in ((FIRST, "T4"), (LAST, "A100")):
            regions = {"eu-central-1": {"euc1-az1": [chip]}, Region("eu-west-1", "failed", f"/{MARKER}/key"): {}}
            regions["us-east-1"] = {"use1-az1": [chip]}
            prices = [
                Price(price, "USD", region=region, instance_type=f"synthetic.{chip}")
                for region, price in (("eu-central-1", 2), ("us-east-1", 1.6))
            ]
            publish(store, day, aws=catalogue(regions, prices=prices), reference=f"EC2 via {MARKER}.example")
        (folder / f"{MARKER}.csv").write_text(IMPORT)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setenv("COMPUTE_ASSETS_STORE", str(store))
            patch.setenv("COMPUTE_ASSETS_GIT_BASE", f"file:///{MARKER}/mirror")
            assert cli("run", "--date", LAST, "--provider", "gcp").code == 1
            for command in (
                ("import", f"{MARKER}.csv", "--provider", f"{MARKER}-cloud", "--date", LAST),
                ("site", "--out", "site"),
                ("export", "--out", "export", "--instances"),
            ):
                result = cli(*command)
                assert result.code == 0, result.err
            assert f"--with-import {MARKER}-cloud" in result.err

    return built("marked", build)
