import subprocess
import sys

import polars as pl
import pycountry
import pytest

from compute_assets.errors import InputError
from compute_assets.reference.countries import country_code, find_country, group_members, iso3, select_countries
from compute_assets.reference.seeds import load_seeds
from compute_assets.settings import Settings

SHIPPED = Settings({})
SPELLINGS = {
    "DE": ["de", "DEU", " Germany ", "GERMANY", "Deutschland", "Allemagne"],
    "GB": ["UK", "u.k.", "United Kingdom", "the United Kingdom"],
    "US": ["USA", "U.S.", "U.S.A", "United States of America", "United\xa0States"],
    "TR": ["Turkey", "Türkiye", "turkiye", "TÜRKİYE"],
    "KR": ["Korea", "South Korea", "Korea, Republic of"],
    "KP": ["North Korea"],
    "VN": ["Viet Nam", "Vietnam"],
    "CI": ["Cote d'Ivoire", "Côte d\u2019Ivoire", "Ivory Coast"],
    "KN": ["St. Kitts & Nevis"],
    "NA": ["NA", "na", "Namibia"],
    "NO": ["NO", "no", "NOR"],
    "TW": ["Taiwan", "Chinese Taipei"],
    "HK": ["Hong Kong", "hongkong"],
    "CZ": ["Czech Republic"],
    "XK": ["Kosovo"],
}


@pytest.mark.parametrize(("code", "spellings"), SPELLINGS.items())
def test_spellings(code, spellings):
    assert {country_code(text) for text in spellings} == {code}


@pytest.mark.parametrize("text", ["N/A", "n.a.", "#N/A", "nan", "null", "", "-", "the", "false", "EU", "Germny", "XX"])
def test_what_is_not_a_country(text):
    assert find_country(text) is None


def test_every_iso_code_and_seeded_name_finds_its_own_country():
    names = dict(load_seeds()["countries"].select("country", "country_name").rows())
    assert set(names) == {country.alpha_2 for country in pycountry.countries} | {"XK", "ZZ"}
    for country in pycountry.countries:
        spellings = (country.alpha_2, country.alpha_3, country.name, names[country.alpha_2])
        assert {find_country(text) for text in spellings} == {country.alpha_2}


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("Germny", "Did you mean Germany"),
        ("Virgin Islands", "British Virgin"),
        ("eu", "--group"),
        ("China (Beijing)", r"Did you mean China\?"),
        ("US (Virginia)", r"Did you mean US\?"),
    ],
)
def test_a_near_miss_gets_a_suggestion(text, hint):
    with pytest.raises(InputError, match=hint):
        country_code(text)


@pytest.mark.parametrize(
    ("text", "name", "size"),
    [
        ("eu", "EU", 27),
        ("European Union", "EU", 27),
        ("EEA", "EEA", 30),
        ("oecd", "OECD", 38),
        ("g 7", "G7", 7),
        ("G-20", "G20", 19),
        ("Asean", "ASEAN", 11),
        ("african_union", "African Union", 55),
        ("gcc", "GCC", 6),
    ],
)
def test_groups(text, name, size):
    found, members = group_members(text, SHIPPED)
    assert (found, len(members)) == (name, size)


def test_every_country_is_in_one_continent():
    names = ("africa", "Asia", "EUROPE", "north-america", "South America", "Oceania")
    continents = dict(group_members(name, SHIPPED) for name in names)
    assert sorted(sum(continents.values(), ["AQ", "ZZ"])) == load_seeds()["countries"]["country"].to_list()
    where = {code: name for name, codes in continents.items() for code in codes}
    expected = ["Africa", "Asia", "Asia", "Europe", "North America", "South America", "Oceania"]
    assert [where[code] for code in ("NA", "TR", "TW", "GB", "MX", "BR", "AU")] == expected


def test_iso3_is_the_standards_and_null_for_what_is_no_country():
    expected = {country.alpha_2: country.alpha_3 for country in pycountry.countries}
    expected |= {"XK": "XKX", "ZZ": None, "EU": None, None: None}
    assert dict(pl.DataFrame({"country": list(expected)}).with_columns(iso3()).rows()) == expected


def test_an_unknown_group_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean OECD"):
        group_members("OCED", SHIPPED)


def test_selection_is_a_union():
    assert select_countries(None, [], SHIPPED) is None
    assert select_countries(["Norway", "de"], ["G7"], SHIPPED) == ["CA", "DE", "FR", "GB", "IT", "JP", "NO", "US"]
    assert not {"GB", "CH", "NO"} & set(select_countries([], ["EU"], SHIPPED))


def test_overrides_add_groups_members_and_countries(tmp_path):
    (tmp_path / "countries.csv").write_text("country,country_name\nxa,Atlantis\n")
    (tmp_path / "country_groups.csv").write_text("country_group,country\nSeas,NO\nseas,Atlantis\ng7,NA\n")
    settings = Settings({"COMPUTE_ASSETS_SEEDS": str(tmp_path)})
    assert group_members("SEAS", settings) == ("Seas", ["NO", "XA"])
    assert len(group_members("G7", settings)[1]) == 8
    assert select_countries(["atlantis"], [], settings) == ["XA"]


def test_usual_filters_import_nothing_heavy():
    script = """
import sys
from compute_assets.reference.countries import select_countries
from compute_assets.settings import Settings
select_countries(["Germany", "uk"], ["EU"], Settings({}))
print(sorted({"pandera", "polars", "pycountry"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
