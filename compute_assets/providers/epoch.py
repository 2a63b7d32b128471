"""Epoch AI's file of GPU clusters. Epoch AI is no cloud, but it is called as one is, for the same limits."""

from compute_assets.collect import plain_http
from compute_assets.collect.collector import Collector
from compute_assets.providers.provider import Service

HOST, FILE = "https://epoch.ai", "data/gpu_clusters.csv"


def _collect(collector: Collector) -> None:
    collector.download(FILE, lambda: plain_http.get(collector, f"{collector.endpoint or HOST}/{FILE}"))


PROVIDER = Service(name="epoch", api=f"{HOST}/{FILE}", collect=_collect, sdk=plain_http.SDK)
