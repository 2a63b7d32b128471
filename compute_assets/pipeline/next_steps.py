"""What to do about each kind of failure, and about each status that leaves a gap."""

from compute_assets.providers.registry import PROVIDERS
from compute_assets.settings import PREFIX
from compute_assets.text import sentence
from compute_assets.transforms.observation import Observation
from compute_assets.vocabulary import Failure, Status

_ADDRESS = f"the address, if an _ENDPOINT setting or {PREFIX}GIT_BASE gives one"
_STEPS: dict[Failure | Status, str] = {
    "credentials_refused": "Check the credentials and their permissions (docs/providers.md), and pull again.",
    "request_rejected": f"Check the account's permissions (docs/providers.md) and {_ADDRESS}. Then pull again.",
    "throttled": f"Pull again later, or raise {PREFIX}ATTEMPTS.",
    "timed_out": f"Pull again. On a slow network, raise {PREFIX}REQUEST_TIMEOUT or {PREFIX}PULL_TIMEOUT.",
    "unreachable": f"Check the network, any proxy, and {_ADDRESS}. Then pull again.",
    "server_error": "The fault is the source's. Pull again later today.",
    "unreadable": "Check that no proxy answers in the source's place, and pull again. If it lasts, the source's format "
    "has changed: upgrade compute-assets.",
    "too_large": "Raise the limit that is named, if the source has really grown, and pull again.",
    "redirected": f"Check any proxy, and {_ADDRESS}. Then pull again.",
    "empty": "Check that the account may use it, and pull again. Until then it counts as unknown.",
    "other": "Fix the cause that is named, and pull again. docs/providers.md says what each provider needs.",
    "no_credentials": "Set up its credentials as docs/providers.md says, and pull again.",
    "not_enabled": "Enable the region in the account, and pull again.",
    "not_covered": "Choose a day that a source covers (docs/history.md), or import a table (docs/files.md).",
}


def next_step(kind: Failure | Status, provider: str = "") -> str:
    if kind == "credentials_refused" and provider in PROVIDERS:
        return f"{_STEPS[kind]} {PROVIDERS[provider].credentials_help}"
    return _STEPS[kind]


def why_unseen(observation: Observation) -> str:
    """The cause, and after a failure the next step."""
    if kind := observation.failure_kind:
        return f"{sentence(observation.failure)} {next_step(kind, observation.provider)}"
    return observation.failure
