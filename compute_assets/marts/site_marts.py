"""Marts made from a site's Parquet files, in this release's layout. No SQL comes from the site."""

import glob
import hashlib
import logging
from pathlib import Path

import duckdb

from compute_assets.errors import StoreError
from compute_assets.marts.instances import refusal
from compute_assets.marts.known import work_out_latest
from compute_assets.marts.macros import sources_hash
from compute_assets.settings import Settings
from compute_assets.store.connection import INSTANCES, literal
from compute_assets.store.core import MARTS
from compute_assets.store.site import Published, Site

# Where a site has no single prices, what rests on them is read as it was published.
MONTHS, PREMIUMS = "internal.site_months", "internal.site_premiums"

_AS_PUBLISHED = """
CREATE OR REPLACE MACRO country_months(first_day := NULL, last_day := NULL) AS TABLE
FROM {months}
WHERE coalesce(month >= date_trunc('month', CAST(first_day AS DATE)), true)
    AND coalesce(coalesce(snapshot_date, month) <= CAST(last_day AS DATE), true)
ORDER BY country, month;

CREATE OR REPLACE MACRO country_premiums_as_of(day, max_age := 365) AS TABLE
SELECT * EXCLUDE (is_group, observed_from, observed_to) FROM {premiums}
WHERE CASE WHEN {is_published} THEN NOT is_group ELSE error({no_prices}) END
ORDER BY ALL;

CREATE OR REPLACE MACRO prices_as_of(day, max_age := 365) AS TABLE {refusal};
"""


def open_site(url: str, settings: Settings) -> Site:
    """The tables are fetched only if the cache lacks the marts of this listing."""
    site = Site(url, settings)
    made_from = hashlib.sha256(site.listing + Path(__file__).read_bytes()).hexdigest()
    version = f"{sources_hash()} {made_from}"
    site.use(site.copies.find(MARTS, version) or site.copies.add(MARTS, version, _make(site)))
    return site


def _make(site: Site) -> bytes:
    from compute_assets.marts.update import Marts
    from compute_assets.schemas import SCHEMAS

    size = sum(file.bytes for file in site.published.tables.values())
    logging.getLogger("compute_assets").info(f"Fetching {size / 1e6:.1f} MB from {site.location} ...")
    with site.scratch() as folder:
        try:
            with Marts(site, SCHEMAS).laid_out(folder / MARTS) as con:
                _fill(con, site, folder / "table.parquet")
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise StoreError(f"The tables of {site.location} do not fit this release ({cause}).") from error
        return (folder / MARTS).read_bytes()


def _fill(con: duckdb.DuckDBPyConnection, site: Site, path: Path) -> None:
    query = "SELECT if(schema_name = 'main', '', 'internal.') || table_name FROM duckdb_tables"
    known = {name for (name,) in con.sql(query).fetchall()}
    rows = f"read_parquet({literal(glob.escape(str(path)))}, hive_partitioning = false)"
    for table, file in site.published.tables.items():
        if table not in {*known, MONTHS, PREMIUMS}:
            continue
        path.write_bytes(site.fetch(file))
        if table == "internal.layout":
            con.execute(f"UPDATE internal.layout SET later_seeds = (SELECT later_seeds FROM {rows})")
        elif table in known:
            shared = set(con.sql(f"FROM {table}").columns) & set(con.sql(f"FROM {rows}").columns)
            columns = ", ".join(f'"{name}"' for name in shared)
            con.execute(f"INSERT INTO {table} BY NAME SELECT {columns} FROM {rows}")
        else:
            con.execute(f"CREATE TABLE {table} AS FROM {rows}")
    work_out_latest(con)
    con.execute(f"CREATE VIEW {INSTANCES} AS {refusal(con, f'A site has no {INSTANCES}.')}")
    if not site.published.has_prices:
        con.execute(_as_published(con, site.published, site.no_prices))


def _as_published(con: duckdb.DuckDBPyConnection, published: Published, lack: str) -> str:
    is_published = f"CAST(day AS DATE) = DATE '{published.day}' AND max_age = {published.max_age}"
    return _AS_PUBLISHED.format(
        months=MONTHS,
        premiums=PREMIUMS,
        is_published=is_published if published.last_known else "false",
        no_prices=literal(lack),
        refusal=refusal(con, lack, like="instance_prices"),
    )
