"""SYNTHETIC files in the layouts of the context's sources, and loopback servers for them. Every figure is made up."""

import json
import subprocess
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from compute_assets import clock
from compute_assets.catalogue import RawFile
from compute_assets.collect.replies import Exchange, write_replies
from compute_assets.pipeline import context
from compute_assets.providers import epoch_centers
from compute_assets.sources.context.registry import CONTEXT_SOURCES
from compute_assets.sources.fetched import Fetched
from compute_assets_tests.support.synthetic import Writer

CLUSTERS = b"""\
Name,Status,Include in Standard Analysis,First Operational Date,Superseded by,Country,Sector,H100 equivalents,\
16-bit OP/s,Power Capacity (MW),Owner,Certainty,Chip type (primary)
Alpha 1,Existing,True,2024-01-01,Alpha 2,United States of America,Private,100,1e17,1,Alpha,Confirmed,A100
Alpha 2,Existing,True,2025-06-01,Alpha 3,United States of America,Private,600,7e17,6,Alpha,Confirmed,H100
Alpha 3,Planned,,2025-09-01,,United States of America,Private,9000,9e18,90,Alpha,Likely,B200
Anonymized,Existing,True,2024-03-01,,China,Public,200,1e17,,,Likely,
Anonymized,Existing,True,2024-03-01,,China,Public/Private,,,2,,Likely,
Doubtful,Existing,,2024-03-01,,China,Private,5000,5e18,50,,Unlikely,
Undated,Existing,True,,,China,Private,5000,5e18,50,,Likely,
Beta,Existing,True,2024-03-01,,Germany,Public,150,1e17,1.5,Beta,Confirmed,H100
Gamma,Existing,True,2024-03-01,,Philippines (the),,,,,Gamma,Confirmed,
Nowhere,Existing,True,2024-03-01,,,Private,50,1e17,0.5,,Confirmed,
"""
CENTERS = b"""\
Country,Name,Current H100 equivalents
United States,Delta,3000
Malaysia,Epsilon,1000
Germany,Zeta,0
"""
TIMELINES = b"""\
Data center,Date,Power (MW),H100 equivalents
Delta,2024-01-01,0,0
Delta,2025-01-01,10,1000
Delta,2025-03-01,15,
Delta,2025-09-01,30,3000
Delta,2025-12-01,900,90000
Epsilon,2025-06-01,10,1000
Zeta,2025-02-01,0,0
Zeta,2026-01-01,50,5000
"""
REGIONS = b"""\
year,cloud-provider,cloud-region,em-zone-id,power-usage-effectiveness,water-usage-effectiveness,provider-cfe-hourly,\
grid-carbon-intensity-average-consumption-annual,grid-carbon-intensity
2023,Microsoft Azure,northeurope,FI,,,,80,999
2023,Microsoft Azure,northeurope,IE,1.2,,,400,999
2023,Amazon Web Services,eu-central-1,DE,1.3,0.1,,350,999
2024,Amazon Web Services,eu-central-1,DE,,0,,300,999
2027,Amazon Web Services,eu-central-1,DE,1.1,,,100,999
2024,Amazon Web Services,eu-north-1,ES,1.1,,,170,999
2024,Google Cloud,asia-east1,TW,,,0.2,450,999
"""
CARBON = json.dumps(
    {
        code: {"year": 2023, "carbon_intensity": grams}
        for code, grams in {"DEU": 390, "SWE": 40, "IRL": 290, "CHN": 580, "TWN": 640}.items()
    }
).encode()
POPULATION = b"""\
Country Name,Country Code,Year,Value
Germany,DEU,2023,70000000
Germany,DEU,2024,80000000
Ireland,IRL,2024,5000000
Sweden,SWE,2024,10000000
China,CHN,2024,1400000000
Kenya,KEN,2024,50000000
European Union,EUU,2024,450000000
World,WLD,2024,8000000000
"""


def centers_pull(centers=CENTERS, timelines=TIMELINES, day="2026-12-01"):
    """The two files as they are stored, pulled on `day`."""
    bodies = {
        epoch_centers.CENTERS: centers,
        epoch_centers.TIMELINES: timelines,
        epoch_centers.DAY: f'"{day}"'.encode(),
    }
    return write_replies({("", call): Exchange([body]) for call, body in bodies.items()}, None)


FILES = {
    "epoch_clusters": CLUSTERS,
    "epoch_data_centers": centers_pull(),
    "cloud_regions": REGIONS,
    "grid_carbon": CARBON,
    "population": POPULATION,
}
_REPOSITORIES = {
    "Green-Software-Foundation/real-time-cloud": ("Cloud_Region_Metadata.csv", REGIONS),
    "mlco2/codecarbon": ("codecarbon/data/private_infra/global_energy_mix.json", CARBON),
    "datasets/population": ("data/population.csv", POPULATION),
}


def store_pull(run, name, content):
    """Store a pull of a source as if it had given this file."""
    fetched = Fetched("synthetic", clock.now(), {name: RawFile(content, clock.now())})
    return context.pull(run.store, run.settings, replace(CONTEXT_SOURCES[name], fetch=lambda *_: fetched))


def publish_context(store, files=FILES):
    run = Writer(store)
    for name, content in files.items():
        store_pull(run, name, content)
    context.publish(run.store, run.seeds)
    assert run.marts.update() == []
    return run


def git_base(root):
    """The three git sources, last changed years ago."""
    for repository, (path, content) in _REPOSITORIES.items():
        (root / repository / path).parent.mkdir(parents=True)
        (root / repository / path).write_bytes(content)
        git = ["git", "-C", root / repository, "-c", "user.name=test", "-c", "user.email=test"]
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Synthetic data"]):
            subprocess.run(["env", "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z", *git, *command], check=True)
    return root.as_uri()


class EpochServer(ThreadingHTTPServer):
    """Answers with `status` and a file of data centers, or else `body`. It lists the paths that were `asked` for."""

    def __init__(self, body=CLUSTERS, centers=CENTERS, timelines=TIMELINES):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.body, self.asked = 200, body, []
        self.files = {f"/{epoch_centers.CENTERS}": centers, f"/{epoch_centers.TIMELINES}": timelines}
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path, self.server.body)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
