"""AWS through boto3. The records written here are SYNTHETIC, in the shape of real ones."""

import hashlib
import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from compute_assets import clock
from compute_assets.catalogue import RawFile
from compute_assets.providers.aws.catalogue import by_type, parse_catalogue
from compute_assets.reference.seeds import load_seeds
from compute_assets.settings import Settings
from compute_assets.sources import api
from compute_assets.sources.archives import moto as moto_files
from compute_assets.transforms.chips import Classifier
from compute_assets_tests.providers.pulls import expected, limits, observed, pull
from compute_assets_tests.support.replay import server_for
from compute_assets_tests.support.replay.aws import KEY_ID, SECRET, real_catalogue


@pytest.fixture
def server():
    with server_for("aws") as server:
        yield server


def device(name, mib, count, **more):
    return [{"Name": name, "Count": count, "MemoryInfo": {"SizeInMiB": mib}, **more}]


def offerings_of(name, types):
    catalogue = parse_catalogue(types, {"us-east-1": {name: ["use1-az1"]}})
    return [offering for offering, _ in catalogue.zones_by_offering], catalogue.regions["us-east-1"]


@pytest.mark.parametrize(
    ("record", "chips"),
    [
        ({"GpuInfo": {"Gpus": device("NVIDIA", 144384, 8)}}, [("NVIDIA", 8, 141)]),
        ({"GpuInfo": {"Gpus": device("L4", 3072, 0, GpuPartitionSize=0.125)}}, [("L4", 0.125, 24)]),
        ({"GpuInfo": {"Gpus": device("L4", 3072, 1, GpuPartitionSize=0.125)}}, [("L4", 0.125, 24)]),
        ({"GpuInfo": {"Gpus": device("H100", 81920, 0)}}, [("H100", None, 80)]),
        ({"GpuInfo": {"Gpus": device("A100", 40960, 8, GpuPartitionSize=1.0)}}, [("A100", 8, 40)]),
        ({"NeuronInfo": {"NeuronDevices": device("Trainium", 32768, 16)}}, [("Trainium", 16, 32)]),
        (
            {
                "NeuronInfo": {"NeuronDevices": device("Inferentia2", 32768, 6)},
                "InferenceAcceleratorInfo": {"Accelerators": device("Inferentia2", 32768, 6)},
            },
            [("Inferentia2", 6, 32)],
        ),
        (
            {
                "NeuronInfo": {"NeuronDevices": device("Inferentia2", 32768, 6)},
                "InferenceAcceleratorInfo": {"Accelerators": device("Inferentia", 32768, 6)},
            },
            [("Inferentia2", 6, 32)],
        ),
        ({"InferenceAcceleratorInfo": {"Accelerators": device("AI100", 16384, 8)}}, [("AI100", 8, 16)]),
        ({"FpgaInfo": {"Fpgas": device("VU47P", 81920, 2)}}, [("VU47P", 2, 80)]),
        ({"MediaAcceleratorInfo": {"Accelerators": device("U30", 24576, 1)}}, [("U30", 1, 24)]),
        ({"GpuInfo": {"Gpus": []}}, [("", None, None)]),
        ({}, [(None, None, None)]),
    ],
)
def test_each_accelerator_field_is_read_and_no_chip_counts_twice(record, chips):
    offerings, _ = offerings_of("x1.large", {"x1.large": record})

    assert [(item.accelerator_raw, item.accelerator_count, item.accelerator_memory_gib) for item in offerings] == chips


@pytest.mark.parametrize(
    ("name", "model"),
    [
        *((name, "unidentified") for name in ("p9.large", "g9e.large", "trn9.large", "zz1.large")),
        *((name, None) for name in ("c9g.large", "m9g.large", "m5.metal")),
    ],
)
def test_an_undescribed_type_is_reported_and_has_a_chip_only_in_a_gpu_family(name, model):
    [offering], region = offerings_of(name, {"m5.large": {}, "zz1.48xlarge": {"GpuInfo": {}}})
    seeds = map(load_seeds().__getitem__, ("accelerator_names", "instance_families", "specifications", "tiers"))
    chip = Classifier(*seeds).identify("aws", offering)

    assert (chip and chip.model) == model
    assert name in region.detail


@pytest.mark.parametrize(
    "wrong", [{"Zone": 1}, {"InstanceType": "m5.large", "Location": 1}, {"InstanceType": [], "Location": "a"}, None]
)
def test_a_saved_region_of_the_wrong_shape_fails_alone(wrong):
    def offer(zone):
        return {"InstanceType": "m5.large", "Location": zone}

    regions = {"us-east-1": [offer("use1-az1"), wrong], "us-east-2": [], "eu-west-1": [offer("euw1-az1")]}
    saved = {"instance_types": {"m5.large": {}}} | {f"{moto_files.OFFERINGS}/{r}": rows for r, rows in regions.items()}
    catalogue = moto_files.parse(
        {f"{name}.json": RawFile(json.dumps(content).encode(), clock.now()) for name, content in saved.items()}
    )

    assert [catalogue.regions[region].status for region in regions] == ["failed", "failed", "observed"]
    assert list(catalogue.zones) == ["euw1-az1"]
    assert catalogue.unlisted == "not_covered"


def test_zones_are_known_by_id_whatever_an_account_calls_them(server):
    before = pull(server)
    first, second = server.zones["us-east-1"]
    first["ZoneName"], second["ZoneName"] = second["ZoneName"], first["ZoneName"]

    assert pull(server) == before
    assert "use1-az1" in before.zones


def test_edge_zones_are_set_apart_with_their_own_place(server):
    lima = {"ZoneId": "use1-lim1-az1", "ZoneType": "local-zone", "NetworkBorderGroup": "us-east-1-lim-1"}
    boston = {"ZoneId": "use1-wl1-bos-wlz1", "ZoneType": "wavelength-zone", "ZoneName": "us-east-1-wl1-bos-wlz-1"}
    server.zones["us-east-1"] += [lima | {"Geography": [{"Name": "Peru"}]}, boston]
    server.offerings["us-east-1"].append({"InstanceType": "p5.48xlarge", "Location": "use1-lim1-az1"})
    server.render()
    catalogue = pull(server)

    edges = [(zone.kind, zone.location, zone.country) for zone in catalogue.zones.values() if zone.excluded_because]
    assert edges == [("local_zone", "us-east-1-lim-1", "PE"), ("wavelength_zone", "us-east-1-wl1-bos-wlz-1", None)]
    assert observed(catalogue) == expected(server)


def test_a_region_that_is_not_opted_in_is_not_asked_and_keeps_its_country(server):
    hong_kong = {"RegionName": "ap-east-1", "OptInStatus": "not-opted-in", "Geography": [{"Name": "Hong Kong"}]}
    server.region_list.append(hong_kong)
    region = pull(server).regions["ap-east-1"]

    assert (region.status, region.country) == ("not_enabled", "HK")
    assert "ap-east-1" not in {call.region for call in server.calls()}


def test_types_are_described_once(server):
    pull(server)

    assert {call.region for call in server.calls("DescribeInstanceTypes")} == {"us-east-1"}
    assert len(server.calls("DescribeInstanceTypes")) == 3


def test_regions_describe_their_own_types_when_the_home_region_cannot(server):
    server.inject("server_error", region="us-east-1", call="DescribeInstanceTypes")
    catalogue = pull(server)

    assert observed(catalogue) == expected(server, without=["us-east-1"])
    assert "DescribeInstanceTypes" in catalogue.regions["us-east-1"].detail
    assert {offering.accelerator_raw for offering, _ in catalogue.zones_by_offering} == {None, "H100", "T4", "Zeta Z9"}


def profile_settings(server, home, config):
    (home / ".aws").mkdir()
    (home / ".aws" / "config").write_text(config)
    chosen = {"HOME": str(home), "AWS_PROFILE": "reader", "COMPUTE_ASSETS_AWS_ENDPOINT": server.url}
    return Settings(chosen | limits())


def test_a_profile_gives_the_key_and_the_home_region(server, tmp_path):
    config = f"[profile reader]\naws_access_key_id={KEY_ID}\naws_secret_access_key={SECRET}\nregion=eu-west-1"
    settings = profile_settings(server, tmp_path, config)
    server.inject("bad_key")
    failure = api.probe("aws", settings)

    ((call, request),) = server.log
    assert call.region == "eu-west-1"
    assert KEY_ID in request.headers["Authorization"]
    assert KEY_ID not in failure


def test_a_profile_made_by_aws_login_signs(server, tmp_path):
    session, cache = "arn:aws:iam::424242424242:user/reader", tmp_path / ".aws" / "login" / "cache"
    settings = profile_settings(server, tmp_path, f"[profile reader]\nlogin_session={session}")
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    proof = ec.generate_private_key(ec.SECP256R1()).private_bytes(*form).decode()
    keys = {"accessKeyId": KEY_ID, "secretAccessKey": SECRET, "sessionToken": "planted-token"}
    keys |= {"accountId": "424242424242", "expiresAt": "2100-01-01T00:00:00Z"}
    token = {"accessToken": keys, "refreshToken": "unused", "clientId": "unused", "dpopKey": proof}
    cache.mkdir(parents=True)
    (cache / f"{hashlib.sha256(session.encode()).hexdigest()}.json").write_text(json.dumps(token))

    assert api.probe("aws", settings) is None
    assert KEY_ID in server.log[0][1].headers["Authorization"]


@pytest.mark.parametrize(
    ("stated", "asked"),
    [("auto", "us-east-1"), ("us-west-004", "us-east-1"), *((name, name) for name in ("cn-north-1", "eusc-de-east-1"))],
)
def test_the_region_of_another_companys_s3_is_not_ec2s(server, stated, asked):
    server.inject("bad_key")
    api.probe("aws", Settings(server.environment() | {"AWS_REGION": stated, "AWS_DEFAULT_REGION": stated}))

    assert [call.region for call in server.calls()] == [asked]


def test_a_profile_cannot_reach_the_machine_identity_unless_allowed(server, tmp_path, monkeypatch):
    config = "[profile reader]\nrole_arn=arn:aws:iam::424242424242:role/r\ncredential_source=Ec2InstanceMetadata"
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.url)
    failure = api.probe("aws", profile_settings(server, tmp_path, config))

    assert "COMPUTE_ASSETS_INSTANCE_CREDENTIALS=true" in failure
    assert server.log == []


@pytest.mark.slow
def test_the_real_catalogue_reads_the_same_through_the_api_and_from_its_files():
    with server_for("aws", real=True) as server:
        live = pull(server, MAX_PAGES=50)
    types, offerings = real_catalogue()
    saved = parse_catalogue(types, {region: by_type(rows) for region, rows in offerings.items()})

    assert (live.regions, live.zones, live.zones_by_offering) == (saved.regions, saved.zones, saved.zones_by_offering)
    assert (len(live.regions), len(live.zones), sum(map(len, live.zones_by_offering.values()))) == (30, 95, 66068)
