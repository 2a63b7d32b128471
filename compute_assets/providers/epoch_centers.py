"""Epoch AI's two files on data centers. They are one pull, since each is needed to read the other."""

from functools import partial

from compute_assets import clock
from compute_assets.collect import plain_http
from compute_assets.collect.collector import Collector
from compute_assets.providers.epoch import HOST
from compute_assets.providers.provider import Service

FOLDER, DAY = "data/data_centers", "day"
CENTERS, TIMELINES = f"{FOLDER}/data_centers.csv", f"{FOLDER}/data_center_timelines.csv"


def _collect(collector: Collector) -> None:
    collector.remember(DAY, clock.today())
    for file in (CENTERS, TIMELINES):
        collector.download(file, partial(plain_http.get, collector, f"{collector.endpoint or HOST}/{file}"))


PROVIDER = Service(name="epoch", api=f"{HOST}/{FOLDER}", collect=_collect, sdk=plain_http.SDK)
