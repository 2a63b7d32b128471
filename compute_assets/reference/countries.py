"""The countries that a user asks about, by name or by group."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from compute_assets.errors import InputError
from compute_assets.reference.country_names import country_code, find_country
from compute_assets.reference.shipped import shipped_pairs
from compute_assets.settings import Settings
from compute_assets.tabular.words import fold
from compute_assets.text import did_you_mean

if TYPE_CHECKING:
    import polars as pl

__all__ = ["all_groups", "country_code", "find_country", "group_members", "is_group", "iso3", "select_countries"]

_GROUP_NAMES = {
    "europeanunion": "eu", "eu27": "eu", "europeaneconomicarea": "eea", "au": "africanunion",
    "gulfcooperationcouncil": "gcc",
}  # fmt: skip


def all_groups(settings: Settings) -> dict[str, list[str]]:
    """Each group's members."""
    groups: dict[str, list[str]] = {}
    for group, country in _pairs("country_groups", "country_group", "country", settings):
        groups.setdefault(group, []).append(country)
    return groups


def group_members(name: str, settings: Settings) -> tuple[str, list[str]]:
    """A group's own name and its members' codes."""
    pairs = _pairs("country_groups", "country_group", "country", settings)
    groups = {fold(group): group for group, _ in pairs}
    group = groups.get(fold(name)) or groups.get(_GROUP_NAMES.get(fold(name), ""))
    if group is None:
        known = sorted(groups.values())
        raise InputError(
            f"{name!r} is not a group of countries.{did_you_mean(name, known)} The groups are {', '.join(known)}."
        )
    return group, sorted(country for of, country in pairs if of == group)


def is_group(name: str, settings: Settings) -> bool:
    """Whether a name is a group's and no country's: AU is Australia, though the African Union goes by it too."""
    groups = {fold(group) for group, _ in _pairs("country_groups", "country_group", "country", settings)}
    return _GROUP_NAMES.get(fold(name), fold(name)) in groups and not find_country(name)


def select_countries(
    countries: Iterable[str] | None, groups: Iterable[str] | None, settings: Settings
) -> list[str] | None:
    """The codes of the countries named and of the groups' members, or None when nothing is named."""
    codes = {
        find_country(text) or country_code(text, dict(_pairs("countries", "country", "country_name", settings)))
        for text in countries or ()
    }
    for group in groups or ():
        codes.update(group_members(group, settings)[1])
    return sorted(codes) or None


def iso3(column: str = "country") -> "pl.Expr":
    """`country_iso3`, from a column of alpha-2 codes. It is null for a group, and for an unknown place."""
    import polars as pl

    codes = {code: long for code, long in shipped_pairs("countries", "country", "country_iso3") if long}
    return pl.col(column).cast(pl.String).replace_strict(codes, default=None).alias("country_iso3")


def _pairs(seed: str, first: str, second: str, settings: Settings) -> tuple[tuple[str, str], ...]:
    if settings.seeds is None:
        return shipped_pairs(seed, first, second)
    from compute_assets.reference.seeds import load_seeds

    return tuple(load_seeds(settings.seeds)[seed].select(first, second).rows())
