"""The `api` source: today's catalogue, from the provider itself."""

import logging
from collections.abc import Mapping
from importlib.util import find_spec
from urllib.parse import urlsplit

from compute_assets import clock
from compute_assets.catalogue import Catalogue, RawFile
from compute_assets.certificates import ca_bundle
from compute_assets.collect.faults import FAILURE_OF, Cause, Fault, NotObserved, reason
from compute_assets.collect.limits import Limits
from compute_assets.collect.replies import FILE_NAME, Replies
from compute_assets.providers import process
from compute_assets.providers.registry import PROVIDERS
from compute_assets.settings import PREFIX, Settings
from compute_assets.sources.fetched import Fetched, Unavailable
from compute_assets.text import sentence

log = logging.getLogger(__name__)


def check_access(provider: str, settings: Settings) -> None:
    """Raise Unavailable, saying what to do, unless a pull can be tried. A wrong setting is an InputError."""
    if provider not in PROVIDERS:
        raise Unavailable("not_covered", f"{provider} has no collector.")
    cloud = PROVIDERS[provider]
    settings.endpoint(provider)
    Limits.of(settings)
    ca_bundle(settings.env)
    steps = []
    if cloud.extra and not all(find_spec(module.partition(".")[0]) for module in cloud.sdk):
        steps.append(f'Its SDK is not installed. In a clone of the project, run: pip install ".[{cloud.extra}]"')
    if cloud.find_credentials(settings) is None:
        steps.insert(0, f"No credentials. {cloud.credentials_help}")
    if steps:
        raise Unavailable("no_credentials", " ".join(steps))


def is_configured(provider: str, settings: Settings) -> bool:
    """Whether it needs no key, or the user set it up. Allowing the machine's identity singles out no provider."""
    own = Settings({**settings.env, f"{PREFIX}INSTANCE_CREDENTIALS": "false"})
    cloud = PROVIDERS.get(provider)
    return cloud is not None and cloud.find_credentials(own) is not None


def fetch(provider: str, settings: Settings, *, probe: bool = False) -> Fetched:
    """Pull a provider. Its faults are not raised but recorded with the replies, for `parse` to report."""
    check_access(provider, settings)
    source_ref, raw = call(provider, settings, probe=probe)
    return Fetched(source_ref, raw.observed_at, {FILE_NAME: raw})


def call(module: str, settings: Settings, *, probe: bool = False) -> tuple[str, RawFile]:
    """Make the calls of a module of `providers`. Gives their `source_ref`, and the raw file."""
    service = process.load(module)
    started, endpoint = clock.now(), settings.endpoint(service.name)
    raw = process.run(module, settings, lambda message: log.debug(f"{module}: {message}"), probe=probe)
    # A figure that came through a proxy or from a test server must not pass for the provider's own word.
    via = f" via {urlsplit(endpoint).hostname}" if endpoint else ""
    return service.api + via, RawFile(raw, started)


def proxy_in(source_ref: str) -> str:
    """The host that `call` named in a `source_ref`. Empty if the provider itself answered."""
    return source_ref.partition(" via ")[2]


def probe(provider: str, settings: Settings) -> str | None:
    """Try each call that a pull makes, briefly. Returns why one failed, or None if all worked."""
    replies = Replies(process.run(provider, settings, lambda message: None, probe=True))
    failure = next(iter(replies.failures()), None)
    if replies.stopped_by() is Cause.REFUSED:
        return f"{failure}. {PROVIDERS[provider].credentials_help}"
    if replies.first_cause() is Cause.REFUSED:
        return f"{failure}. Allow that call: docs/providers.md lists the least permissions."
    return failure


def failure_in(replies: Replies) -> Unavailable | None:
    """The first call that failed, as the error of a source that cannot do without it."""
    failures = replies.failures()
    kind = FAILURE_OF.get(replies.first_cause(), "other")
    return Unavailable("failed", sentence(failures[0]), kind) if failures else None


def parse(provider: str, files: Mapping[str, RawFile]) -> Catalogue:
    """What a stored pull says. It needs no network and no SDK."""
    replies = Replies(files[FILE_NAME].content)
    try:
        catalogue = PROVIDERS[provider].parse(replies)
    except Exception as error:
        catalogue = Catalogue(failure=reason(error))
        if not isinstance(error, NotObserved | Fault):
            return catalogue
    if not catalogue.regions and not catalogue.failure:
        catalogue.failure, catalogue.failure_kinds[""] = "The provider listed no regions.", "empty"
    if catalogue.failure:
        catalogue.failure_kinds.setdefault("", FAILURE_OF.get(replies.stopped_by() or replies.first_cause(), "other"))
    for name, region in catalogue.regions.items():
        if region.status in ("failed", "partial"):
            catalogue.failure_kinds.setdefault(name, FAILURE_OF.get(replies.cause_in(name), "other"))
    return catalogue
