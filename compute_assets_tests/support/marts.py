"""Reading and damaging a store from a test."""

import subprocess

from compute_assets import connect
from compute_assets.schemas import SCHEMAS
from compute_assets_tests.support.shared import ROOT


def unpack_format_1(store):
    """The sample store that release 0.1.0 wrote."""
    store.mkdir()
    subprocess.run(["tar", "-xzf", ROOT / "compute_assets_tests/store/format-1.tar.gz"], cwd=store, check=True)


def query(sql, store=None):
    with connect(store) as con:
        return con.execute(sql).fetchall()


def tiers(store=None, day=None):
    where = f"WHERE snapshot_date = '{day}'" if day else ""
    return dict(query(f"SELECT zone_id, tier FROM zone_tiers {where}", store))


def everything(store=None, *, views=False):
    """The sorted rows of every table, and on request of the history views, without the time of publishing."""
    with connect(store) as con:
        return {
            name: con.execute(f"SELECT COLUMNS(lambda c: c != 'published_at') FROM {name} ORDER BY ALL").fetchall()
            for name in (*SCHEMAS, *(("zone_history", "accelerator_first_seen") if views else ()))
        }


def files(folder):
    """Every file's bytes, apart from Dagster's records and caches."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path: (folder / path).read_bytes() for path in paths if path.parts[0] not in ("dagster", "cache", ".lock")}


def cut_short(path):
    data = path.read_bytes()
    path.chmod(0o644)
    path.write_bytes(data[: len(data) // 2])


def override(folder, **seeds):
    """Write seed overrides, and return their folder."""
    folder.mkdir(exist_ok=True)
    for name, text in seeds.items():
        (folder / f"{name}.csv").write_text(text)
    return folder


def with_imports():
    """The options that put every import of the store in a report, a site or an export."""
    return [
        f"--with-import={name}" for (name,) in query("SELECT DISTINCT provider FROM coverage WHERE source = 'file'")
    ]
