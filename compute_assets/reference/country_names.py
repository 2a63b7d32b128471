"""A country's code, from its name as people write it. A near miss gets a suggestion and is never accepted."""

import gettext
import re
from collections.abc import Mapping
from functools import cache

from compute_assets.errors import InputError
from compute_assets.reference.shipped import shipped_pairs
from compute_assets.tabular.words import fold, unaccented
from compute_assets.text import did_you_mean

# Usual names that neither the seed nor ISO 3166 has.
_OTHER_NAMES = {
    "AE": ("UAE", "U.A.E.", "Emirates"),
    "CD": ("DRC", "DR Congo", "Congo-Kinshasa", "Congo, Dem. Rep.", "Democratic Republic of Congo"),
    "CG": ("Congo-Brazzaville", "Congo, Rep.", "Republic of Congo"),
    "CI": ("Ivory Coast",),
    "CN": ("PRC", "Mainland China", "China (People's Republic of)"),
    "CV": ("Cape Verde",),
    "EG": ("Egypt, Arab Rep.",),
    "GB": ("UK", "U.K.", "Great Britain", "Britain", "England", "Scotland", "Wales", "Northern Ireland"),
    "GR": ("EL",),
    "HK": ("Hong Kong SAR", "Hong Kong, China", "Hong Kong SAR, China", "China (Hong Kong)", "China, Hong Kong SAR"),
    "IE": ("Republic of Ireland",),
    "KR": ("Korea", "Republic of Korea", "Korea, Rep.", "Korea, South", "S. Korea"),
    "LA": ("Lao PDR",),
    "MM": ("Burma",),
    "MO": (
        "Macau",
        "Macao SAR",
        "Macao, China",
        "Macao SAR, China",
        "Macau SAR",
        "Macau, China",
        "Macau SAR, China",
        "China (Macao)",
        "China (Macau)",
        "China, Macao SAR",
    ),
    "NL": ("Holland",),
    "RU": ("Russian Federation",),
    "SA": ("KSA",),
    "SZ": ("Swaziland",),
    "TL": ("East Timor",),
    "TR": ("Turkey",),
    "TW": ("Chinese Taipei", "Taiwan, China", "China (Taiwan)", "Taiwan (ROC)"),
    "US": ("U.S.", "U.S.A."),
    "VA": ("Vatican", "Holy See"),
}
_LANGUAGES = ("ar", "de", "es", "fr", "it", "ja", "ko", "nl", "pl", "pt", "pt_BR", "ru", "sv", "tr", "zh_CN")


def find_country(text: str, added: Mapping[str, str] | None = None) -> str | None:
    """The alpha-2 code for a code or name, or None. `added` has names by code, from a user's countries seed."""
    key = _key(text)
    own = next((code for code, name in (added or {}).items() if key in (_key(code), _key(name))), None)
    return own or _usual_names().get(key) or _iso_names().get(key) or _translated_names().get(key)


def country_code(text: str, added: Mapping[str, str] | None = None) -> str:
    if code := find_country(text, added):
        return code
    if fold(text) in {fold(group) for group, _ in shipped_pairs("country_groups", "country_group", "country")}:
        raise InputError(f"{text!r} is a group of countries, not a country. Name one country, or filter with --group.")
    names = [name for _, name in shipped_pairs("countries", "country", "country_name")]
    others = [name for spellings in _OTHER_NAMES.values() for name in spellings if len(name) > 4]
    # `China (Beijing)` is spelled nearer to `China (Taiwan)` than to China.
    named = [part.strip() for part in re.split(r"[(),/]", text) if find_country(part, added)]
    hint = f" Did you mean {' or '.join(named)}?" if named else ""
    hint += did_you_mean(text.strip(), [*names, *others, *(added or {}).values()], "Or" if named else "Did you mean")
    raise InputError(f"{text!r} is not a country.{hint} Give an ISO code or a name, such as DE, DEU or Germany.")


def spellings() -> dict[str, str]:
    """The code for each English name and each three-letter code, without its case, accents and punctuation."""
    return _iso_names() | _usual_names()


def _key(text: str) -> str:
    plain = unaccented(text).strip()
    if len(fold(plain)) <= 3:
        # Punctuation counts in a code: N/A and n.a. are not Namibia.
        return plain.removesuffix(".") if plain.count(".") > 1 else plain
    words = ("saint" if word == "st" else word for word in re.findall(r"\w+", plain.replace("&", " and ")))
    return "".join(word for word in words if word != "the")


@cache
def _usual_names() -> dict[str, str]:
    rows = (row for column in ("country_name", "country_iso3") for row in shipped_pairs("countries", "country", column))
    seeded = {_key(text): row[0] for row in rows for text in row if text}
    return seeded | {_key(name): code for code, names in _OTHER_NAMES.items() for name in names}


@cache
def _iso_names() -> dict[str, str]:
    import pycountry

    return {
        _key(name): country.alpha_2
        for country in pycountry.countries
        for field in ("name", "official_name")
        if (name := getattr(country, field, None))
    }


@cache
def _translated_names() -> dict[str, str]:
    """Names in other languages, without those that mean two countries."""
    import pycountry

    codes: dict[str, set[str]] = {}
    for language in _LANGUAGES:
        translate = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True).gettext
        for country in pycountry.countries:
            for name in (country.name, getattr(country, "common_name", country.name)):
                codes.setdefault(_key(translate(name)), set()).add(country.alpha_2)
    return {name: found.pop() for name, found in codes.items() if len(found) == 1}
