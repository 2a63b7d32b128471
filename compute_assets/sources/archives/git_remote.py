"""Fetching from a git server: who gets the token, and waiting out a refusal."""

import base64
import hashlib
import logging
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from compute_assets import clock
from compute_assets.collect.faults import FAILURE_OF, cause_of_status
from compute_assets.collect.limits import Limits
from compute_assets.errors import InputError
from compute_assets.settings import user_path
from compute_assets.sources.archives.git_command import SETTING, GitFailed, git, public_url
from compute_assets.sources.fetched import Request, Unavailable

log = logging.getLogger(__name__)

GITHUB, TOKEN = "https://github.com", "GITHUB_TOKEN"

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none")
# GitHub asks for a minute, and then longer each time, where a refusal names no time.
_FIRST_WAIT = 60


class Remote:
    """One repository at the git base."""

    def __init__(self, request: Request, repository: str, cache: Path) -> None:
        base = str(request.settings.git_base)
        base = base if ":" in base else user_path(base).resolve().as_uri()
        self._request, self._base, self._cache = request, public_url(base), cache
        self._url = f"{base}/{repository}"
        self.name = public_url(self._url)
        self._limits = Limits.of(request.settings, probe=request.is_probe)
        self._is_github = base.lower() == GITHUB
        self._token = request.settings.env.get(TOKEN, "").strip() if self._is_github else ""
        if self._token and self._in_this_run("token_refused_at"):
            self._token = ""

    def fetch(self, git_dir: Path, *arguments: str, blobs: str = "") -> None:
        """Raises Unavailable. A refusal is tried again as an API's is, until the time for a pull is up."""
        # Told which commits we have, the server would assume that we have their files too.
        config = {"fetch.negotiationAlgorithm": "noop"} if blobs else {}
        deadline, refusals = clock.now() + timedelta(seconds=self._limits.pull_timeout), 0
        while True:
            self._wait_for_turn(deadline)
            try:
                git(git_dir, *_FETCH, *arguments, url=self._url, config=config | self._signed(), stdin=blobs)
                return
            except GitFailed as error:
                if error.is_throttled:
                    refusals += 1
                    self._note_refusal(error, refusals)
                elif self._token and 300 <= (error.status or 0) < 500:
                    # The repositories are public, so an expired token or a moved repository need not stop the run.
                    log.warning(f"{self.name} answered HTTP {error.status} to {TOKEN}, and is read without it.")
                    if error.status == 401:
                        write_time(self._note("token_refused_at"), clock.now())
                    self._token = ""
                else:
                    raise self._failure(error) from None

    def _signed(self) -> dict[str, str]:
        """After a redirect, git would send the header to the new host. So with a token none is followed."""
        if not self._token:
            return {}
        if not (self._token.isascii() and self._token.isprintable()):
            raise InputError(f"{TOKEN} has characters that no token has. Copy it again, or unset it.")
        secret = base64.b64encode(f"x-access-token:{self._token}".encode()).decode()
        scope = f"http.{self._url}"
        return {f"{scope}.extraHeader": f"Authorization: Basic {secret}", f"{scope}.followRedirects": "false"}

    def _note_refusal(self, error: GitFailed, count: int) -> None:
        wait = error.retry_after or _FIRST_WAIT * self._limits.backoff * 2 ** (count - 1)
        write_time(self._note("wait_until"), clock.now() + timedelta(seconds=wait))
        if count >= 2 * self._limits.attempts or self._request.is_probe:
            raise self._give_up()

    def _wait_for_turn(self, deadline: datetime) -> None:
        """A run that has given up asks no more, or each of its days would wait as long again."""
        if self._in_this_run("gave_up_at"):
            raise self._throttled()
        turn = read_time(self._note("wait_until"))
        if turn and turn > deadline:
            raise self._give_up()
        if turn and (seconds := (turn - clock.now()).total_seconds()) > 0:
            log.info(f"{self._base} is limiting requests: waiting {seconds:.0f} s.{self._hint()}")
            time.sleep(seconds)

    def _note(self, what: str) -> Path:
        """The limit is on the address or the token, so all repositories and all runs share what is known of it."""
        digest = hashlib.sha256(self._base.encode()).hexdigest()[:12]
        return self._cache / f"{digest}-{'signed' if self._token else 'anonymous'}.{what}"

    def _in_this_run(self, what: str) -> bool:
        moment = read_time(self._note(what))
        return moment is not None and self._request.has_seen(moment)

    def _hint(self) -> str:
        return f" Set {TOKEN} for a higher limit." if self._is_github and not self._token else ""

    def _give_up(self) -> Unavailable:
        write_time(self._note("gave_up_at"), clock.now())
        return self._throttled()

    def _throttled(self) -> Unavailable:
        turn = read_time(self._note("wait_until"))
        when = f"after {turn:%Y-%m-%d %H:%M} UTC" if turn and turn > clock.now() else "later"
        detail = f"{self._base} is limiting requests, so {self.name} was not read. Run again {when}.{self._hint()}"
        return Unavailable("failed", detail, "throttled")

    def _failure(self, error: GitFailed) -> Unavailable:
        fix = f"Check the network, or set {SETTING} to a mirror, or to off."
        kind = FAILURE_OF[cause_of_status(error.status)] if error.status else "unreachable"
        return Unavailable("failed", f"The archive {self.name} cannot be reached: {error}. {fix}", kind)


def read_time(path: Path) -> datetime | None:
    try:
        return datetime.fromisoformat(path.read_text()).astimezone(UTC)
    except (FileNotFoundError, ValueError):
        return None


def write_time(path: Path, moment: datetime) -> None:
    new = path.with_name(f"{path.name}.{uuid4().hex}")
    new.write_text(moment.isoformat())
    new.replace(path)
