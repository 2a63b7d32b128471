"""Fills a store with SYNTHETIC days: the real EC2 catalogue, copied to made-up regions until it is large enough.

stores.py raw OFFERINGS DAYS: that many raw pulls, unpublished.
stores.py history DAYS: copies of the one published day, on the days before it.
stores.py repeat DAYS: the newest day's pulls, published one by one on the days before it.
stores.py today: the newest day's pulls, as today's.
"""

import gzip
import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import orjson

from benchmarks.baselines.no_dagster import publish_day
from benchmarks.days import DAY
from compute_assets import clock
from compute_assets.catalogue import RawFile
from compute_assets.defs.resources import marts_of
from compute_assets.launch.instance import open_instance
from compute_assets.pipeline.pull import Observations, record
from compute_assets.settings import Settings
from compute_assets.sources import bundled
from compute_assets.store import blobs, manifests, pulls
from compute_assets.store.backend import Backend
from compute_assets.store.core import open_for_writing
from compute_assets.store.local import LocalBackend


def raw(store: Backend, offerings: int, days: int) -> None:
    real = bundled.fetch()
    content = {name.removesuffix(".gz"): gzip.decompress(file.content) for name, file in sorted(real.files.items())}
    files = {"instance_types.json": content.pop("instance_types.json")}
    for copy, (name, data) in ((copy, item) for copy in itertools.count() for item in content.items()):
        suffix = f"copy{copy}" if copy else ""  # With one more dash, an id would be an edge zone's.
        rows = [row | {"Location": row["Location"] + suffix} for row in orjson.loads(data)]
        files[name.replace(".json", f"{suffix}.json")] = orjson.dumps(rows)
        if (offerings := offerings - len(rows)) <= 0:
            break
    made = replace(
        real,
        source_ref=f"{bundled.REPOSITORY}@synthetic",
        files={n: RawFile(d, real.observed_at) for n, d in files.items()},
    )
    pull = record(Observations(store), "aws", DAY, "archive", made)
    for back in range(1, days):
        pulls.save(store, pull.model_copy(update={"day": DAY - timedelta(days=back)}))
    open_instance(Settings.load(), store).dispose()


def history(store: Backend, days: int) -> None:
    """`zone_instances` is cut to 1,000 rows a day to save time and disk. No timed case reads its earlier days."""
    [key] = manifests.current_keys(store).values()
    model = manifests.load(store, key)
    frames = {table: manifests.read_frame(store, model, table) for table in model.tables}
    frames["zone_instances"] = frames["zone_instances"].head(1000)
    del frames["accelerators"]
    files = LocalBackend(Path(store.location), durable=False)

    def copy_day(back: int) -> None:
        day = model.day - timedelta(days=back)
        tables = {}
        for table, frame in frames.items():
            key, data = (
                f"tables/snapshot_date={day}/synthetic/{table}.parquet",
                manifests.to_parquet(frame.with_columns(snapshot_date=day)),
            )
            files.create(key, data)
            tables[table] = manifests.TableFile(key=key, sha256=blobs.sha256(data), columns=frame.columns)
        copy = model.model_copy(update={"day": day, "tables": tables})
        files.create(f"manifests/{day}.000001.json", copy.model_dump_json().encode())

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(copy_day, range(1, days)))
    marts_of(store).update(from_scratch=True)


def today(store: Backend) -> None:
    for pull in pulls.current(store, max(pulls.days(store))).values():
        pulls.save(store, pull.model_copy(update={"day": clock.today()}))


def repeat(store: Backend, days: int) -> None:
    newest = max(pulls.days(store))
    for day in (newest - timedelta(days=back) for back in range(days, 0, -1)):
        for pull in pulls.current(store, newest).values():
            pulls.save(store, pull.model_copy(update={"day": day}))
        publish_day(store, day)


if __name__ == "__main__":
    fill = {"raw": raw, "history": history, "repeat": repeat, "today": today}[sys.argv[1]]
    fill(open_for_writing(Settings.load()), *map(int, sys.argv[2:]))
