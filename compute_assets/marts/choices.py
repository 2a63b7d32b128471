"""Reading the options that choose providers, places and how far back to look, as users write them."""

from collections.abc import Collection, Iterable
from datetime import date

from duckdb import DuckDBPyConnection

from compute_assets.errors import InputError
from compute_assets.marts.editions import BEFORE_CLOUDS
from compute_assets.reference.countries import country_code, group_members
from compute_assets.reference.names import ALL, provider_ids
from compute_assets.settings import Settings
from compute_assets.tabular.words import fold
from compute_assets.text import did_you_mean, some
from compute_assets.vocabulary import DEFAULT_MAX_AGE

Groups = dict[str, list[str]]

_CENTURY = 36_525


def listed(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def last_known(given: bool | None, observed_only: bool, age: int | None) -> bool | None:
    """None if the user has not chosen."""
    if given and observed_only:
        raise InputError("--last-known and --observed-only are opposites. Drop one.")
    chosen = False if observed_only else given
    if chosen is False and age is not None:
        raise InputError("--max-age limits what is last known, and --observed-only carries nothing. Drop one.")
    return chosen


def max_age(given: int | None) -> int:
    if given is None:
        return DEFAULT_MAX_AGE
    if not isinstance(given, int) or given < 0:
        raise InputError(f"--max-age is a whole number of days, 0 or more, and {given!r} is not.")
    # Any greater age reaches every snapshot too, but could leave the calendar.
    return min(int(given), _CENTURY)


def providers(
    con: DuckDBPyConnection, day: date, texts: list[str], method_only: bool, snapshot: str | None
) -> list[str] | None:
    """None is all of them."""
    if not texts and not method_only:
        return None
    known = known_providers(con, day)
    names = named_providers(known, texts, snapshot)
    for name in names:
        if method_only and not known.get(name, True):
            raise InputError(f"{name} is not one of the method's providers. Drop it, or drop --method-only.")
    if names and ALL not in names:
        return sorted(set(names))
    return [name for name, in_method in known.items() if in_method] if method_only else None


def known_providers(con: DuckDBPyConnection, day: date = date.max) -> dict[str, bool]:
    """Each with whether it is one of the method's by that day. A cloud that nobody pulled is known from the seeds."""
    query = f"""
        SELECT provider, coalesce(bool_or(in_method AND snapshot_date <= DATE '{day}'), false) FROM (
            SELECT provider, in_method, snapshot_date FROM coverage WHERE region IS NULL
            UNION ALL
            SELECT provider, in_method, snapshot_date
            FROM (SELECT DISTINCT provider, in_method, seeds_blob FROM internal.all_clouds)
            LEFT JOIN internal.manifests USING (seeds_blob)
        ) GROUP BY 1 ORDER BY 1
    """
    return dict(con.execute(query).fetchall())


def named_providers(known: Collection[str], texts: list[str], snapshot: str | None) -> list[str]:
    # An id in the marts is taken as it is, even one that today's rules would spell differently.
    parts = {part: "-".join(part.lower().split()) for text in texts for part in text.split(",")}
    names = [stored for stored in parts.values() if stored in known]
    names += provider_ids(part for part, stored in parts.items() if stored not in known)
    for name in names:
        if name not in known and name != ALL:
            lacks = "No snapshot has a" if snapshot is None else f"{snapshot} has no"
            raise InputError(f"{lacks} provider {name!r}.{did_you_mean(name, known)} Known: {some(known, 20)}.")
    return names


def own_places(
    con: DuckDBPyConnection, day: date, countries: list[str], groups: list[str], settings: Settings
) -> tuple[list[str] | None, Groups]:
    """Countries and groups as the day's own seeds knew them."""
    names = dict(con.sql("SELECT DISTINCT country, country_name FROM country_profiles").fetchall())
    own, chosen = own_groups(con, day), {}
    for text in groups:
        name = {fold(group): group for group in own}.get(fold(text)) or group_members(text, settings)[0]
        if name not in own:
            raise InputError(f"That snapshot's seeds had no group {name}. Its groups are {', '.join(sorted(own))}.")
        chosen[name] = own[name]
    return sorted({country_code(text, names) for text in countries}) or None, chosen


def changed_groups(con: DuckDBPyConnection, day: date, groups: Groups) -> list[str]:
    """Those whose members are not the ones that the day was published with."""
    own = own_groups(con, day) if groups else {}
    return [name for name, members in groups.items() if own and own.get(name) != members]


def own_groups(con: DuckDBPyConnection, day: date) -> Groups:
    """A day from `BEFORE_CLOUDS` also has those that only the seeds of the release that upgraded the store had."""
    query = f"""
        SELECT country_group, list(country ORDER BY country)
        FROM internal.all_groups AS g, internal.layout, (
            SELECT seeds_blob, method_version FROM snapshots JOIN internal.manifests USING (snapshot_date)
            WHERE snapshot_date <= DATE '{day}' ORDER BY snapshot_date DESC LIMIT 1
        ) AS own
        WHERE g.seeds_blob = own.seeds_blob OR g.seeds_blob = later_seeds AND method_version IN {BEFORE_CLOUDS}
        GROUP BY country_group, g.seeds_blob, own.seeds_blob ORDER BY g.seeds_blob = own.seeds_blob
    """
    return dict(con.sql(query).fetchall())
