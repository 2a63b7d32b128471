"""Opening a store, as it is now or as an id names it."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from compute_assets.marts import editions
from compute_assets.marts.connection import connect_to, connect_to_answer
from compute_assets.marts.instances import find_instances, refusal, set_aside_damage
from compute_assets.settings import Settings
from compute_assets.store.backend import Backend
from compute_assets.store.connection import held_by_marts
from compute_assets.store.core import is_site, open_store
from compute_assets.vocabulary import DEFAULT_MAX_AGE


class Opened(NamedTuple):
    """Marts that hold what an id names and no later day, and the choices that the id stands for."""

    con: DuckDBPyConnection
    day: date
    last_known: bool = False
    max_age: int = DEFAULT_MAX_AGE
    one_day: bool = False
    superseded: bool = False


def open_for_reading(settings: Settings, location: str | Path | None = None) -> Backend:
    """A store, or a published site."""
    if is_site(place := str(location or settings.store)):
        from compute_assets.marts.site_marts import open_site

        return open_site(place, settings)
    return open_store(settings, location)


def connect(store: str | Path | None = None, *, snapshot: str | None = None) -> DuckDBPyConnection:
    """Open a read-only connection to the newest marts.

    The connection keeps showing the marts as they were when it was opened, and never blocks a run.

    Args:
        store: A folder, `s3://bucket/prefix` or a published site's address. Default: COMPUTE_ASSETS_STORE, or `./data`.
        snapshot: An id, superseded or not. With a day's own id, the tables hold that one day as it was published.
            With a last-known id, they hold the days up to its day, and the context, as they were then.
    """
    opened = open_for_reading(Settings.load(), store)
    con = connect_to_answer(opened) if snapshot is None else open_id(opened, snapshot).con
    set_aside_damage(con)
    return con


def open_id(store: Backend, snapshot_id: str) -> Opened:
    """Unless they are the store's own marts, these are made in a temporary file, which goes with the connection."""
    from compute_assets.marts.snapshots import find
    from compute_assets.marts.update import Marts
    from compute_assets.schemas import SCHEMAS

    named, marts = find(store, snapshot_id), Marts(store, SCHEMAS)
    held = held_by_marts(store)
    if not isinstance(named, editions.Cited):
        con = marts.of_manifests({named.snapshot_date: named.key or ""}, "", held.later_seeds)
        if not con.sql("FROM accelerators LIMIT 1").fetchall():
            lacks = f"{store.location} lacks the accelerators of {named.snapshot_id}, which needs the whole store."
            con.execute(f"CREATE TEMP VIEW accelerators AS {refusal(con, lacks, like='accelerators')}")
        return Opened(find_instances(store, con), named.snapshot_date, one_day=True, superseded=named.superseded)

    edition, choices = named.edition, (named.day, named.last_known, named.max_age)
    days = {date.fromisoformat(day): key for day, (key, _) in edition.days.items()}
    if (days, edition.context) == (held.days, held.context):
        con = connect_to(store)
        if editions.held_by(con) == edition:
            return Opened(con, *choices)
        con.close()
    # A day that has not changed is copied from the marts, which is quicker than reading its files.
    changed = {day: "" if held.days.get(day) == key else key for day, key in days.items()}
    con = marts.of_manifests(changed, edition.context, edition.later_seeds)
    if held_by_marts(store) != held:
        # A run replaced the marts meanwhile, so what was copied may be newer than the id.
        con.close()
        return open_id(store, snapshot_id)
    return Opened(find_instances(store, con), *choices)
