"""The one list of COMPUTE_ASSETS_ settings, so that a mistyped one is never passed over."""

import difflib
from collections.abc import Collection
from dataclasses import fields

from compute_assets.errors import InputError
from compute_assets.reference.shipped import shipped_pairs
from compute_assets.settings import PREFIX

_NAMES = {
    "CACHE", "EPOCH_ENDPOINT", "GIT_BASE", "INSTANCE_CREDENTIALS", "POSTGRES_URL", "PRICES", "PROVIDERS", "REDIS_URL",
    "REPORT_URL", "REQUIRE", "S3_ACCESS_KEY_ID", "S3_ALLOW_HTTP", "S3_ENDPOINT", "S3_REGION", "S3_SECRET_ACCESS_KEY",
    "S3_TIMEOUT", "SCHEDULE", "SEEDS", "SOURCE", "STORE", "TENCENT_DOMAIN", "WEBHOOK_URL", "WORKER_TIMEOUT",
}  # fmt: skip
_SLIP = 0.8


def known_settings() -> set[str]:
    """Without the prefix. Each built-in provider has an endpoint, and each limit of a pull is a setting."""
    from compute_assets.collect.limits import Limits

    endpoints = (f"{provider}_endpoint" for provider, _ in shipped_pairs("providers", "provider", "name"))
    return _NAMES | {name.upper() for name in (*endpoints, *(limit.name for limit in fields(Limits)))}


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
