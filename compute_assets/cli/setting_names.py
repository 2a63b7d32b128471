"""The one list of COMPUTE_ASSETS_ settings, which the manual shows. A mistyped one is never passed over."""

import difflib
from collections.abc import Collection

from compute_assets.errors import InputError
from compute_assets.reference.shipped import shipped_pairs
from compute_assets.settings import PREFIX

SETTINGS = {
    "General": {
        "STORE": "A folder, `s3://bucket/prefix`, or a site's address to read. Default: `./data`.",
        "PROVIDERS": "What to pull, separated by commas, or `all`. Default: the method's seven, those that need no "
        "key, and any with credentials.",
        "SOURCE": "`api` or `archive`, to pull only that kind.",
        "REQUIRE": "Providers without which a run fails.",
        "PRICES": "`off` pulls no price list. Prices inside a catalogue or an import are still read.",
        "SEEDS": "A folder of files that override the seeds.",
        "CACHE": "Local copies of remote stores. Delete it freely while nothing runs. "
        "Default: `~/.cache/compute-assets`.",
        "GIT_BASE": "The URL or folder that holds the archives, or `off`. Default: `https://github.com`.",
        "EPOCH_ENDPOINT": "Default: `https://epoch.ai`.",
        "TENCENT_DOMAIN": "`intl.tencentcloudapi.com` for Tencent's international site.",
        "INSTANCE_CREDENTIALS": "`true` lets SDKs use the machine's identity. Otherwise no metadata address is "
        "contacted.",
        "SCHEDULE": "A cron expression in UTC. It turns the schedules on.",
        "WEBHOOK_URL": "Where alerts are posted.",
        "REPORT_URL": "Where the UI links to, if you serve `report.html` yourself.",
    },
    "Limits of a pull": {
        "REQUEST_TIMEOUT": "Seconds for one request, to its last byte.",
        "PULL_TIMEOUT": "Seconds for one provider. Regions finished by then are kept.",
        "ATTEMPTS": "Tries of one request, doubled while it is throttled.",
        "BACKOFF": "Seconds before the second try. Waits double up to 60, unless the server names one.",
        "MAX_PAGES": "Pages of one listing.",
        "MAX_REPLY_MB": "The size of one reply. A whole listing may take four times that.",
    },
    "A store on S3": {
        "S3_ENDPOINT": "Default: `AWS_ENDPOINT_URL_S3`, `AWS_ENDPOINT_URL`, the profile's, or Amazon's.",
        "S3_REGION": "Default: `AWS_REGION`, `AWS_DEFAULT_REGION`, or the profile's.",
        "S3_ACCESS_KEY_ID": "A key for the store alone. AWS's own variables also turn on the EC2 collector.",
        "S3_SECRET_ACCESS_KEY": "Its secret.",
        "S3_ALLOW_HTTP": "`true` allows plain HTTP beyond loopback.",
        "S3_TIMEOUT": "Seconds for one file or listing. Default: 600.",
    },
    "Several machines": {
        "POSTGRES_URL": "`postgresql+psycopg2://user:password@host:5432/database`",
        "REDIS_URL": "`redis://:password@host:6379/0`",
        "WORKER_TIMEOUT": "Seconds of silence before a worker counts as dead. Use one value everywhere. Default: 60.",
    },
}
"""By heading. The limits take their defaults from `collect.limits.Limits`."""

_NAMES = {name for group in SETTINGS.values() for name in group}
_SLIP = 0.8


def known_settings() -> set[str]:
    """Without the prefix. Each built-in provider also has an endpoint."""
    return _NAMES | {f"{provider.upper()}_ENDPOINT" for provider, _ in shipped_pairs("providers", "provider", "name")}


def unknown_settings(variables: Collection[str]) -> list[str]:
    """A warning for each variable that is not read. Its value may be a secret, and is never shown.

    A slip for a setting that is not set is refused, since the command would do something else than was meant. Other
    names are not: Kubernetes sets some with this prefix for a service named compute-assets.
    """
    given = {name for name in variables if name.upper().startswith(PREFIX)} - {PREFIX + name for name in _NAMES}
    known = known_settings() if given else set()
    warnings = []
    for variable in sorted(given - {PREFIX + name for name in known}):
        typed = variable.upper().removeprefix(PREFIX)
        [nearest] = difflib.get_close_matches(typed, known, n=1, cutoff=0)
        if PREFIX + nearest not in variables and difflib.get_close_matches(typed, [nearest], cutoff=_SLIP):
            raise InputError(f"{variable} is not a setting. Rename it to {PREFIX}{nearest}, or unset it.")
        warnings.append(f"{variable} is not a setting, and is ignored. The nearest is {PREFIX}{nearest}.")
    return warnings
