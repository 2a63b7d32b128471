"""Ranks, zones, group profiles, unknowns and notes, on a SYNTHETIC store worked out by hand."""

import os
import shutil
from datetime import date
from typing import get_args

import pytest
import typer.main

import compute_assets
from compute_assets.answers.country import Show
from compute_assets.answers.country_parts import PARTS
from compute_assets.answers.measures import MEASURES
from compute_assets.catalogue import Offering, Region
from compute_assets.cli.main import build_app
from compute_assets_tests.support.context import publish_context
from compute_assets_tests.support.synthetic import catalogue, norway, publish

pytestmark = pytest.mark.slow

FIRST, SECOND, THIRD, LAST = "2026-01-01", "2026-01-11", "2026-01-31", "2026-02-10"
DAY_ALONE = "--observed-only"


def aws(frankfurt, stockholm):
    made = catalogue(
        {
            "eu-central-1": {"de1": frankfurt, "de2": frankfurt, "de3": []},
            "eu-north-1": {"se1": stockholm},
            "eu-west-1": {"ie1": ["A100"], "ie2": ["T4"]},
            "ap-southeast-1": {"sg1": ["T4"]},
            "af-south-1": {"za1": ["T4"]},
        }
    )
    made.add_offering(Offering("synthetic.restricted", 8, 64, "H100", 1), ["za1"], "restricted")
    return made


@pytest.fixture(scope="module")
def store(tmp_path_factory, sealed_environment):
    """Google is seen on the third day only. Azure, in Poland, is seen then too."""
    path = tmp_path_factory.mktemp("answers")
    google = catalogue({"europe-central2": {"pl1": ["H100", "TPU v6e"]}, "europe-west3": {"de9": ["H100"]}})
    azure = catalogue({"polandcentral": {"pl2": ["T4"]}})
    home = catalogue({Region("riga", country="LV"): {"lv1": ["T4"]}}, home_country="LV")
    publish(path, FIRST, aws=aws(["T4"], ["T4"]))
    publish(path, SECOND, aws=aws(["T4"], ["H100"]))
    publish(path, THIRD, aws=aws(["H100"], ["H100"]), gcp=google, azure=azure)
    publish(path, LAST, aws=aws(["H100"], ["H100"]), home=("file", home))
    return path


@pytest.fixture(autouse=True)
def use_store(store, store_path, monkeypatch):
    monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store))
    monkeypatch.setenv("COLUMNS", "120")


def lines(result):
    assert result.code == 0, result.err
    return [" ".join(line.split()) for line in result.out.splitlines()]


class TestRank:
    def test_ties_share_a_rank_and_the_unobserved_have_none(self):
        with pytest.warns(UserWarning, match="Not observed, so not ranked: .*Poland.* regions there of .*azure.*gcp"):
            rows = compute_assets.rank(group="EU", observed_only=True)
        found = {row[0]: row[1:] for row in rows["country", "rank", "tied", "tier_1_zones", "bound", "status"].rows()}
        assert found["DE"] == (1, False, 2, "lower", "ranked")
        assert found["IE"] == found["SE"] == (2, True, 1, "lower", "ranked")
        assert found["LV"] == found["MT"] == (4, True, 0, None, "ranked")
        assert found["PL"] == (None, False, None, None, "not_observed")
        assert (rows.height, rows["total", "total_bound"].unique().rows()) == (27, [(4, "lower")])

    def test_the_table_marks_bounds_and_lists_the_unobserved_apart(self, cli):
        shown = lines(cli("rank", "--group", "EU", DAY_ALONE))
        assert shown[2].startswith("1 DE Germany >= 2") and shown[3].startswith("=2 IE Ireland >= 1")
        assert "Total of EU, zones in Tier 1: >= 4" in shown
        table, _, caption = " ".join(shown).partition("Not observed, so not ranked:")
        assert "Poland" not in table and "Poland" in caption

    @pytest.mark.parametrize(
        ("by", "figures", "total"),
        [("ai_zones", [2, 2, 1], 5), ("total_zones", [3, 2, 1], 6), ("tier_1_share", [1, 2 / 3, 1 / 2], 4 / 6)],
    )
    def test_each_measure_and_its_total(self, by, figures, total):
        rows = compute_assets.rank(by, country=["DE", "IE", "SE"], provider="aws")
        assert (rows[by].to_list(), rows["total"][0]) == (figures, total)
        assert rows.filter(country="IE")["bound"].to_list() == [None]

    def test_a_share_is_no_lower_bound_and_needs_a_zone(self):
        rows = compute_assets.rank("tier_1_share", country=["DE", "MT"], last_known=False)
        assert rows["bound", "status"].rows() == [("either", "ranked"), (None, "no_figure")]

    def test_a_total_of_nothing_observed_is_not_zero(self, cli):
        assert "Total of PL, zones in Tier 1: not known" in lines(cli("rank", "--country", "PL", DAY_ALONE))

    def test_help_and_errors_name_every_measure(self, cli):
        wrong = cli("rank", "--by", "zones")
        assert wrong.code == 2
        assert all(name in wrong.err and name in cli("rank", "--help").out for name in MEASURES)


class TestZones:
    @pytest.mark.parametrize(
        ("options", "expected"),
        [
            ({"chip": "h100"}, ["de1", "de2", "de9", "pl1", "se1", "za1"]),
            ({"chip": ["h100", "a100"], "group": "EU", "observed_only": True}, ["de1", "de2", "ie1", "se1"]),
            ({"chip": "t4", "tier": 1}, ["za1"]),
            ({"tier": ["Tier 3", "no gpu"], "provider": "aws"}, ["de3", "ie2", "sg1"]),
            ({"chip": "tpu v6e", "last_known": True}, ["pl1"]),
        ],
    )
    def test_filters(self, options, expected):
        assert compute_assets.zones(**options)["zone_id"].to_list() == expected

    def test_a_restricted_chip_is_marked(self, cli):
        assert compute_assets.zones(country="ZA")["limited"].to_list() == [["NVIDIA H100"]]
        assert f"ZA aws za1 af-south-1 tier_1 {LAST} NVIDIA H100* and 1 more" in lines(cli("zones", "--chip", "h100"))

    def test_no_rows_are_a_no_only_where_all_was_seen(self, cli):
        unseen = "No such zone was seen, but there may be one. Not fully observed: gcp."
        assert unseen in lines(cli("zones", "--chip", "tpu v6e", DAY_ALONE))
        assert "There is no such zone" in cli("zones", "--tier", "1", "--country", "LV").out
        with pytest.warns(UserWarning, match="PL was not observed"):
            assert compute_assets.zones(country="PL", observed_only=True).is_empty()

    @pytest.mark.parametrize(("option", "value", "fix"), [("--tier", "5", "no_gpu"), ("--chip", "h1000", "H100")])
    def test_bad_input_names_the_fix(self, cli, option, value, fix):
        result = cli("zones", option, value)
        assert (result.code, result.out) == (2, "") and fix in result.err


class TestGroupProfile:
    def test_a_group_is_counted_as_one_and_its_members_are_domestic(self, cli):
        [row] = cli("country", "European Union", DAY_ALONE, "--format", "json").json()
        assert (row["country"], row["total_zones"], row["ai_zones"], row["tier_1_zones"]) == ("EU", 7, 6, 4)
        assert (row["ai_zones_provider_domestic"], row["ai_zones_provider_us"]) == (1, 5)
        assert list(row) == list(cli("country", "DE", DAY_ALONE, "--format", "json").json()[0])

    def test_it_lists_its_members_chips_and_trend(self, cli):
        shown = lines(cli("country", "EU", DAY_ALONE))
        assert shown[0] == f"EU (27 countries), {LAST}"
        assert "LV Latvia tier_3 1 1 0" in shown
        assert any(line.startswith("PL Poland not observed - - - azure,gcp") for line in shown)
        assert "NVIDIA H100 tier_1 tier_1 3 aws" in shown and f"{SECOND} 6 5 2 -" in shown

    def test_a_domestic_count_that_could_only_be_zero_is_not_given(self, cli):
        domestic = [line for line in lines(cli("country", "Poland")) if line.startswith("Domestic")]
        assert domestic == [
            "Domestic No cloud based there is tracked",
            "Domestic No vendor based there has a chip in these tiers",
        ]
        assert "Domestic 1" in lines(cli("country", "Latvia"))

    def test_python_takes_a_part_and_warns_of_a_country_not_observed(self):
        assert compute_assets.country("Poland", show="zones")["zone_id"].to_list() == ["pl2", "pl1"]
        with pytest.warns(UserWarning, match="Not observed. It has regions of huawei"):
            assert compute_assets.country("Egypt", extended=True)["can_train"].to_list() == [None]
        with pytest.raises(ValueError, match="Did you mean zones"):
            compute_assets.country("Poland", show="zone")

    def test_au_is_australia(self, cli):
        assert lines(cli("country", "AU"))[0].startswith("Australia")

    def test_every_section_can_be_asked_for(self, cli, store_path, monkeypatch):
        publish_context(shutil.copytree(os.environ["COMPUTE_ASSETS_STORE"], store_path))
        monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store_path))
        assert set(get_args(Show)) == set(PARTS)
        for name in PARTS:
            assert cli("country", "EU", "--show", name, "--format", "csv").code == 0


class TestUnknowns:
    def test_a_chip_has_no_zones_only_if_all_that_could_offer_it_was_seen(self, cli):
        assert "zone_count not known" in lines(cli("chips", "tpu v6e", DAY_ALONE))
        counts = [
            compute_assets.chips(chip, country=country, last_known=False)["zone_count"].to_list()
            for chip, country in (("tpu v6e", "DE"), ("tpu v6e", "IE"), ("l4", "IE"), ("l4", "LV"))
        ]
        assert counts == [[None], [0], [None], [0]]

    def test_no_chinese_provider_observed_is_not_none(self, cli):
        assert any(line.startswith("China Not known: alibaba") for line in lines(cli("country", "Singapore")))
        assert cli("country", "SG", "--format", "json").json()[0]["ai_zones_provider_china"] is None
        assert "China 0" in lines(cli("country", "Latvia"))

    @pytest.mark.parametrize(
        ("name", "cloud"), [("Egypt", "huawei"), ("Türkiye", "huawei"), ("Colombia", "oracle"), ("Serbia", "oracle")]
    )
    def test_a_cloud_that_was_not_pulled_is_named(self, cli, name, cloud):
        assert f"Training Not known: {cloud} not observed" in lines(cli("country", name))
        [row] = cli("country", name, "--format", "json").json()
        assert (row["status"], row["can_train"], row["total_zones"]) == ("not_observed", None, None)
        assert f"it has regions of {cloud}" in cli("shares", "--country", name).out

    def test_the_no_stands_for_the_method_alone(self, cli):
        assert "Training Not at the providers observed" in lines(cli("country", "Egypt", "--method-only"))

    def test_a_trend_with_no_known_zone_has_no_zero_and_is_left_out_of_the_profile(self, cli):
        assert {row["total_zones"] for row in cli("country", "EG", "--show", "trend", "--format", "json").json()} == {
            None
        }
        assert "Trend" not in cli("country", "EG").out

    def test_a_country_has_no_zero_before_its_provider_was_first_imported(self, cli):
        trend = cli("country", "Latvia", "--show", "trend", "--format", "json").json()
        assert [row["total_zones"] for row in trend] == [None, None, None, 1]

    def test_a_variant_may_be_where_only_its_model_is_known(self, cli, store_path, monkeypatch):
        monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store_path))
        regions = {Region("riga", country="LV"): {"a": ["H100"]}, Region("baku", country="AZ"): {"b": ["Zeta1"]}}
        publish(store_path, FIRST, own=("file", catalogue(regions)))
        for command in ("zones", "gpus"):
            said = {
                (chip, country): " ".join(lines(cli(command, "--chip", chip, "--country", country)))
                for chip, country in (("h100 sxm", "LV"), ("l4", "AZ"), ("l4", "LV"))
            }
            assert "may be one: NVIDIA H100 is offered in a variant that is not known" in said["h100 sxm", "LV"]
            assert "may be one: some chips on offer are unidentified" in said["l4", "AZ"]
            assert "There is no" in said["l4", "LV"]
        assert compute_assets.chips("h100 sxm", country="LV")["zone_count"].to_list() == [None]

    def test_a_chip_that_its_region_had_before_was_not_seen_to_arrive(self, store_path, monkeypatch):
        monkeypatch.setenv("COMPUTE_ASSETS_STORE", str(store_path))
        publish(store_path, FIRST, azure=norway("H100"))
        publish(store_path, SECOND, azure=norway(in_zones=["H100", "L4"]))
        rows = compute_assets.gpus(first_seen=True).select("accelerator_model", "is_bound", "absent_on").rows()
        assert rows == [("NVIDIA H100", True, None), ("NVIDIA L4", False, date.fromisoformat(FIRST))]

    def test_a_yes_that_rests_on_a_restricted_offering_says_so(self, cli):
        shown = lines(cli("country", "South Africa"))
        assert {"Training Yes, but only restricted: NVIDIA H100 in 1 zone of aws", "Inference Yes"} <= set(shown)

    def test_a_provider_out_of_sight_has_lost_no_chips(self, cli):
        rows = cli("compare", THIRD, LAST, DAY_ALONE, "--by", "gpu", "--country", "PL", "--format", "json").json()
        assert {row["zones_after"] for row in rows} == {None}
        assert "-NVIDIA" not in cli("compare", THIRD, LAST, DAY_ALONE).out


class TestLastKnown:
    def test_poland_is_tier_1_with_the_dates_of_its_evidence(self, cli):
        assert "Not observed" in cli("country", "Poland", DAY_ALONE).out
        shown = lines(cli("country", "Poland"))
        assert shown[1].startswith("2 zones of azure, gcp. Best tier: Tier 1.")
        assert {f"The evidence is of {THIRD}.", f"gcp {THIRD} {THIRD} 1 1"} <= set(shown)
        assert "Not observed" in cli("country", "Poland", "--max-age", "9").out

    @pytest.mark.parametrize("command", ["shares", "gpus", "rank", "zones", "chips", "fit --params 7B --by zone"])
    def test_every_row_is_dated(self, cli, command):
        result = cli(*command.split(), "--country", "PL", "--format", "json")
        assert {row.get("observed_on") or row["observed_from"] for row in result.json()} == {THIRD}
        assert f"Last known: azure, gcp {THIRD}." in result.err

    def test_one_line_names_the_flag_when_a_provider_has_gone_out_of_sight(self, cli):
        assert "Not observed: azure, gcp (seen earlier: use --last-known);" in cli("shares", DAY_ALONE).err
        assert "seen earlier" not in cli("shares", "--date", THIRD, DAY_ALONE).err + cli("shares").err
        assert "use --max-age 10" in cli("shares", "--max-age", "9").err


READING = [
    *("shares", "gpus", "gpus --first-seen", "zones", "rank", "country EU", "chips"),
    *("fit --params 70B", "roofline --workload decode --country DE", f"compare {THIRD} {LAST} --by gpu"),
]


class TestAnswersFirst:
    @pytest.mark.parametrize("command", READING)
    def test_three_short_notes_and_a_table_that_fits(self, cli, command):
        result = cli(*command.split())
        assert (result.code, len(result.err.splitlines())) == (0, 3)
        assert max(map(len, (result.out + result.err).splitlines())) <= 120

    @pytest.mark.parametrize("command", ["shares --country PL", "chips h100", f"compare {THIRD} {LAST}"])
    def test_verbose_has_the_rest_and_quiet_none(self, cli, command):
        usual, verbose, quiet = (cli(*command.split(), *flag) for flag in ([], ["--verbose"], ["--quiet"]))
        assert "api: synthetic" in verbose.err and "api: synthetic" not in usual.err
        assert (quiet.err, quiet.out, verbose.out) == ("", usual.out, usual.out)

    def test_help_groups_every_command_and_cuts_no_summary(self, cli, monkeypatch):
        monkeypatch.setenv("COLUMNS", "60")
        text = " ".join(cli("--help").out.split())
        assert "Ask about a day: shares" in text
        for name, command in typer.main.get_command(build_app()).commands.items():
            assert f"{name} {command.help.splitlines()[0]}" in text

    @pytest.mark.parametrize("command", ["shares", "zones", "chips"])
    def test_providers_are_read_alike(self, cli, command):
        def rows(*providers):
            options = (word for name in providers for word in ("--provider", name))
            return cli(command, "--date", THIRD, "--format", "json", *options).json()

        assert rows("Google Cloud, AWS") == rows("gcp", "amazon") != rows("gcp")
        assert rows("all") == rows("") == rows()

    @pytest.mark.parametrize("name", ["shares", "gpus", "rank", "zones"])
    def test_a_function_gives_the_rows_of_its_command(self, cli, name):
        rows = getattr(compute_assets, name)(country=["DE", "PL"])
        result = cli(name, "--country", "DE", "--country", "PL", "--format", "json")
        printed = result.json()
        assert f"({rows.id})" in result.err and rows.credits
        assert getattr(compute_assets, name)(country=["DE", "PL"], snapshot=rows.id).equals(rows)
        assert printed == [{k: str(v) if isinstance(v, date) else v for k, v in row.items()} for row in rows.to_dicts()]
