"""A cached, blobless clone of one repository: all its history, but only the files that were asked for.

Git runs unattended: no prompts, no hooks, a time limit, and no credentials in what it reports.
"""

import hashlib
import logging
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from filelock import FileLock, Timeout

from compute_assets import clock
from compute_assets.certificates import ca_bundle
from compute_assets.settings import PREFIX, user_path
from compute_assets.sources.fetched import Unavailable
from compute_assets.text import plural

log = logging.getLogger(__name__)

SETTING = f"{PREFIX}GIT_BASE"
ANSWER_SECONDS = 30
TRANSFER_SECONDS = 600
LOCK_SECONDS = 1800
MAX_FILE_BYTES = 64 * 2**20
MAX_DAY_BYTES = 512 * 2**20

_BRANCH = "refs/heads/archive"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none")
_CONFIG = {
    "core.hooksPath": os.devnull,
    # Git merges its packs now and then, and must finish before the cache's lock is released.
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    # These also end a transfer whose parent was killed.
    "http.lowSpeedLimit": "100",
    "http.lowSpeedTime": "60",
}
_PARTIAL = {"remote.origin.promisor": "true", "remote.origin.partialCloneFilter": "blob:none"}
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    # In a damaged clone, each fetch of a missing object would start another, without end.
    "GIT_NO_LAZY_FETCH": "1",
    "LC_ALL": "C",
}
# Set when we are started from a hook of another repository, and would point git at that one.
_FOREIGN = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE",
)  # fmt: skip
_USERINFO = re.compile(r"^(?!file:)[a-z][a-z0-9+.-]*://(.*)@", re.IGNORECASE | re.DOTALL)

T = TypeVar("T")


class GitFailed(Exception):
    """Git ran to its end and reported an error."""


@dataclass(frozen=True)
class Commit:
    id: str
    committed_at: datetime


class Clone:
    """Use it only inside `read`, which holds its lock."""

    def __init__(self, git_base: str, repository: str, cache: Path) -> None:
        base = git_base if ":" in git_base else user_path(git_base).resolve().as_uri()
        self.repository = repository
        self._url = f"{base.rstrip('/')}/{repository}"
        # Another base may hold another history, so each has its own clone.
        digest = hashlib.sha256(public_url(self._url).encode()).hexdigest()[:12]
        self._path = cache.resolve() / f"{repository.replace('/', '--')}-{digest}"

    def read(self, until: datetime, work: Callable[[], T]) -> T:
        """Do `work` once the clone has the history up to `until`. A clone that git cannot use is made again, once."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._path}.lock", timeout=LOCK_SECONDS):
                try:
                    self._update(until)
                    return work()
                except GitFailed:
                    self._clone()
                    return work()
        except GitFailed as error:
            detail = f"Git could not read {public_url(self._url)}: {error}. Check the disk, the network and {SETTING}."
        except Timeout:
            detail = f"Another run has held {self._path}.lock for {LOCK_SECONDS:g} seconds. Stop it, or run later."
        except OSError as error:
            detail = f"The archive cache {self._path.parent} cannot be used: {error}. Make it writable, with room."
        raise Unavailable("failed", detail)

    def last_commit(self, *paths: str, start: str = _BRANCH, until: datetime | None = None) -> Commit | None:
        """The newest commit that changed any of `paths`. A merged change dates from its merge, when readers had it."""
        limit = [f"--min-age={int(until.timestamp())}"] if until else []
        line = _git(self._path, "rev-list", "--first-parent", "--timestamp", "-1", *limit, start, "--", *paths).split()
        return Commit(line[1].decode(), datetime.fromtimestamp(int(line[0]), UTC)) if line else None

    def files(self, commit: Commit, folder: str) -> dict[str, str]:
        """The blob id of each file under `folder`, by its path from the repository's root."""
        listing = _git(self._path, "ls-tree", "-r", "-z", commit.id, "--", folder).decode(errors="replace")
        entries = (entry.split(maxsplit=3) for entry in listing.split("\0") if entry)
        return {path: blob for mode, _, blob, path in entries if mode.startswith("100")}

    def contents(self, commit: Commit, folder: str, blobs: Mapping[str, str]) -> dict[str, bytes]:
        """The bytes of these files under `folder`. Those not yet here are downloaded in one batch."""
        return self._read(blobs, [f"{commit.id}:{'' if folder == '.' else folder}"])

    def versions(self, path: str, start: str) -> list[tuple[Commit, bytes]]:
        """Every version of a file up to a commit, oldest first. Those not yet here are downloaded in one batch."""
        options = ("--first-parent", "-m", "--raw", "--no-abbrev", "--no-renames", "--reverse", "--format=%H %ct")
        changes = _git(self._path, "log", *options, "--no-show-signature", "--no-follow", start, "--", path).decode()
        found = re.findall(r"^(\w{40}) (\d+)\s+:\d+ 100\d+ \w+ (\w+)", changes, re.MULTILINE)
        trees = [f"{commit}:{path.rpartition('/')[0]}" for commit, _, _ in found]
        contents = self._read({commit: blob for commit, _, blob in found}, trees) if found else {}
        return [(Commit(commit, datetime.fromtimestamp(int(at), UTC)), contents[commit]) for commit, at, _ in found]

    def _read(self, blobs: Mapping[str, str], trees: list[str]) -> dict[str, bytes]:
        listing = _git(self._path, "rev-list", "--objects", "--missing=print", *trees).decode("latin-1")
        missing = {line[1:] for line in listing.split("\n") if line.startswith("?")} & set(blobs.values())
        if missing:
            log.info(f"downloading {plural(len(missing), 'file')} from {self.repository}")
            self._download(missing)
        wanted = _lines(blobs.values())
        answers = _git(self._path, "cat-file", "--batch-check=%(objectsize)", stdin=wanted).splitlines()
        if not all(answer.isdigit() for answer in answers):
            raise GitFailed("a file is missing after its download")
        sizes = dict(zip(blobs, map(int, answers), strict=True))
        self._check_sizes(sizes)
        stream = _git(self._path, "cat-file", "--batch", stdin=wanted)
        contents, end = {}, -1
        for path, size in sizes.items():
            start = stream.index(b"\n", end + 1) + 1
            end = start + size
            contents[path] = stream[start:end]
            # Git trusts the objects on its own disk.
            if hashlib.sha1(b"blob %d\0" % size + contents[path], usedforsecurity=False).hexdigest() != blobs[path]:
                raise GitFailed(f"{path} does not match its hash")
        return contents

    def _check_sizes(self, sizes: Mapping[str, int]) -> None:
        limits = [(path, size, MAX_FILE_BYTES) for path, size in sizes.items()]
        for name, size, limit in [*limits, ("The day's data", sum(sizes.values()), MAX_DAY_BYTES)]:
            if size > limit:
                raise Unavailable(
                    "failed",
                    f"{name} in {self.repository} is {size:,} bytes, over the limit of {limit / 2**20:g} MiB. "
                    f"Check that {SETTING} names the real archive, or choose another day.",
                )

    def _update(self, until: datetime) -> None:
        try:
            checked_at = datetime.fromisoformat((self._path / "checked_at").read_text()).astimezone(UTC)
        except (FileNotFoundError, ValueError):
            self._clone()
            return
        tip = self.last_commit()
        if tip and tip.committed_at > until:
            return
        try:
            self._fetch_history(self._path, tip)
        except Unavailable:
            # The clone had all of the history at a time after the day, so it can answer offline.
            if checked_at <= until:
                raise

    def _clone(self) -> None:
        """The old clone goes only once the new one is whole, so an archive that is down never costs the cache."""
        new = Path(f"{self._path}.new")
        shutil.rmtree(new, ignore_errors=True)
        _git(new, "init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        self._fetch_history(new, None)
        shutil.rmtree(self._path, ignore_errors=True)
        new.rename(self._path)

    def _fetch_history(self, path: Path, tip: Commit | None) -> None:
        started = clock.now()
        if self._remote_head(path) != (tip and tip.id):
            log.info(f"{'updating' if tip else 'cloning'} the history of {self.repository}")
            _git(path, *_FETCH, "origin", f"+HEAD:{_BRANCH}", url=self._url)
        (path / "checked_at.new").write_text(started.isoformat())
        (path / "checked_at.new").replace(path / "checked_at")

    def _remote_head(self, path: Path) -> str:
        """One small request with a short limit, which tells an unreachable archive from a damaged clone."""
        try:
            answer = _git(path, "ls-remote", "origin", "HEAD", url=self._url, seconds=ANSWER_SECONDS)
        except GitFailed as error:
            raise Unavailable(
                "failed",
                f"The archive {public_url(self._url)} cannot be reached: {error}. "
                f"Check the network, or set {SETTING} to a mirror, or to off.",
            ) from None
        if not answer:
            raise Unavailable("failed", f"{public_url(self._url)} has no default branch. Check {SETTING}.")
        return answer.split()[0].decode(errors="replace")

    def _download(self, blobs: Iterable[str]) -> None:
        self._remote_head(self._path)
        # Told which commits we have, the server would assume that we have their files too.
        arguments = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin", "origin")
        _git(self._path, *arguments, url=self._url, stdin=_lines(sorted(blobs)))


def read_day(git_base: str, repository: str, cache: Path, day: date, work: Callable[[Clone, datetime], T]) -> T:
    """Do `work` with a repository's clone and the end of a UTC day."""
    clone, until = Clone(git_base, repository, cache), datetime.combine(day, time(23, 59, 59), UTC)
    return clone.read(until, lambda: work(clone, until))


def public_url(url: str) -> str:
    match = _USERINFO.match(url)
    return url[: match.start(1)] + url[match.end() :] if match else url


def _git(
    git_dir: Path, *arguments: str, seconds: float = TRANSFER_SECONDS, url: str | None = None, stdin: str = ""
) -> bytes:
    """Git's output. It may reach `url`, as the remote `origin`, and with no `url` it knows no remote."""
    config = _CONFIG | (_PARTIAL | {"remote.origin.url": url} if url else {})
    try:
        done = subprocess.run(
            ["git", f"--git-dir={git_dir}", "--literal-pathspecs", *arguments],
            input=stdin.encode(),
            capture_output=True,
            env=_environment(config) | _trust(url),
            timeout=seconds,
        )
    except FileNotFoundError:
        raise Unavailable("failed", "Archives are read with git, which is not installed. Install git.") from None
    except subprocess.TimeoutExpired:
        place = public_url(url) if url else f"The archive cache {git_dir}"
        fix = f"Check the network and {SETTING}, then run again." if url else "Delete that folder and run again."
        raise Unavailable("failed", f"{place} did not finish answering in {seconds:g} seconds. {fix}") from None
    if -done.returncode in (signal.SIGINT, signal.SIGTERM):
        raise Unavailable("failed", "Git was interrupted while it read the archive. Run again.")
    if done.returncode:
        lines = _without_credentials(done.stderr.decode(errors="replace"), url or "").strip().splitlines()
        errors = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
        raise GitFailed([*errors, *lines, f"exit code {done.returncode}"][0].strip().rstrip(".")[:300])
    return done.stdout


def _environment(config: Mapping[str, str]) -> dict[str, str]:
    """The settings go through the environment, so that a URL with a token is never written to the cache."""
    env = {name: value for name, value in os.environ.items() if name not in _FOREIGN} | _UNATTENDED
    if "GIT_SSH" not in env:
        env.setdefault("GIT_SSH_COMMAND", "ssh -o BatchMode=yes")
    count = env.get("GIT_CONFIG_COUNT", "")
    first = int(count) if count.isdecimal() else 0
    for index, (key, value) in enumerate(config.items(), first):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env | {"GIT_CONFIG_COUNT": str(first + len(config))}


def _trust(url: str | None) -> dict[str, str]:
    """Git reads neither of the usual variables for certificates. Its own comes first, if it is set."""
    if "GIT_SSL_CAINFO" in os.environ or not str(url).startswith("https:") or not (bundle := ca_bundle(os.environ)):
        return {}
    return {"GIT_SSL_CAPATH" if Path(bundle).is_dir() else "GIT_SSL_CAINFO": bundle}


def _without_credentials(text: str, url: str) -> str:
    """`text` without the user name and password of `url`."""
    if match := _USERINFO.match(url):
        text = text.replace(f"{match[1]}@", "")
        # Git splits a password that holds `@` or `/`, and quotes the pieces as a host or a port.
        pieces = {form for piece in re.split("[:@/]", match[1]) for form in (piece, unquote(piece)) if len(form) > 3}
        for piece in sorted(pieces, key=len, reverse=True):
            text = re.sub(rf"(?<![\w-]){re.escape(piece)}(?![\w-])", "***", text)
    return text


def _lines(items: Iterable[str]) -> str:
    return "".join(f"{item}\n" for item in items)
