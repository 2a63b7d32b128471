"""Running git unattended: no prompts, no hooks, a time limit, and no credentials in what it reports."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from compute_assets.certificates import ca_bundle
from compute_assets.collect.faults import seconds_to_wait
from compute_assets.settings import PREFIX
from compute_assets.sources.fetched import Unavailable

SETTING = f"{PREFIX}GIT_BASE"
ANSWER_SECONDS = 30
TRANSFER_SECONDS = 600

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
    # Only its trace tells a reply's status and headers. It goes to stderr, of which only git's errors are passed on.
    "GIT_TRACE_CURL": "1",
    "GIT_TRACE_CURL_NO_DATA": "1",
}
# Set when we are started from a hook of another repository, and would point git at that one.
_FOREIGN = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE",
)  # fmt: skip
# The user's own traces could write a token to a file.
_TRACES = ("GIT_TRACE", "GIT_CURL_VERBOSE")
_USERINFO = re.compile(r"^(?!file:)[a-z][a-z0-9+.-]*://(.*)@", re.IGNORECASE | re.DOTALL)
_STATUS = re.compile(r"<= Recv header: HTTP/[\d.]+ (\d{3})")
_HEADER = re.compile(r"<= Recv header: ([\w-]+): *(.*)")
# GitHub also refuses inside a reply of status 200, as an error of git's protocol, which has words and no code.
_LIMITED = re.compile(r"^fatal: remote error: .*(?:\blimit(?:ed|ing)|rate.limit|retry later)", re.I | re.M)


class GitFailed(Exception):
    """Git ran to its end and reported an error. The fields are those of the last HTTP reply, if there was one."""

    def __init__(self, message: str, stderr: str = "") -> None:
        super().__init__(message)
        replies = _STATUS.split(stderr)
        headers = {name.lower(): value for name, value in _HEADER.findall(replies[-1])}
        # A proxy that opens a tunnel answers 200 too, with no content.
        is_reply = len(replies) > 1 and (replies[-2] != "200" or "content-type" in headers)
        self.status = int(replies[-2]) if is_reply else None
        self.retry_after = seconds_to_wait(headers.get("retry-after", ""))
        self.is_throttled = self.status == 429 or self.retry_after > 0 or bool(_LIMITED.search(stderr))


def git(
    git_dir: Path, *arguments: str, url: str = "", config: Mapping[str, str] | None = None, stdin: str = ""
) -> bytes:
    """Git's output. It may reach `url`, as the remote `origin`, and with no `url` it knows no remote."""
    settings = _CONFIG | (_PARTIAL | {"remote.origin.url": url} if url else {}) | dict(config or {})
    command, pipe = ["git", f"--git-dir={git_dir}", "--literal-pathspecs", *arguments], subprocess.PIPE
    try:
        child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=_environment(settings) | _trust(url)
        )
    except FileNotFoundError:
        detail = "Archives are read with git, which is not installed. Install git."
        raise Unavailable("failed", detail, "other") from None
    with child:
        try:
            output, stderr = _communicate(child, stdin.encode(), over_http=url.startswith("http"))
        except subprocess.TimeoutExpired as late:
            place = public_url(url) if url else f"The archive cache {git_dir}"
            fix = f"Check the network and {SETTING}, then run again." if url else "Delete that folder and run again."
            detail = f"{place} did not finish answering in {late.timeout:g} seconds. {fix}"
            raise Unavailable("failed", detail, "unreachable" if url else "other") from None
        finally:
            child.kill()
    if -child.returncode in (signal.SIGINT, signal.SIGTERM):
        raise Unavailable("failed", "Git was interrupted while it read the archive. Run again.", "other")
    if child.returncode:
        said = stderr.decode(errors="replace")
        errors = re.findall(r"^(?:fatal|error): (.*)", said, re.MULTILINE) or [f"exit code {child.returncode}"]
        raise GitFailed(_without_credentials(errors[0], url).strip().rstrip(".")[:300], said)
    return output


def public_url(url: str) -> str:
    match = _USERINFO.match(url)
    return url[: match.start(1)] + url[match.end() :] if match else url


def _communicate(child: subprocess.Popen[bytes], stdin: bytes, *, over_http: bool) -> tuple[bytes, bytes]:
    """A server gets a short time to begin its answer, since git has no limit of its own on connecting."""
    try:
        return child.communicate(stdin, ANSWER_SECONDS if over_http else TRANSFER_SECONDS)
    except subprocess.TimeoutExpired as late:
        if not _STATUS.search((late.stderr or b"").decode(errors="replace")):
            raise
    return child.communicate(timeout=TRANSFER_SECONDS)


def _environment(config: Mapping[str, str]) -> dict[str, str]:
    """The settings go through the environment, so that a token is in no argument and no file."""
    own = {name: value for name, value in os.environ.items() if name not in _FOREIGN and not name.startswith(_TRACES)}
    env = own | _UNATTENDED
    if "GIT_SSH" not in env:
        env.setdefault("GIT_SSH_COMMAND", "ssh -o BatchMode=yes")
    count = env.get("GIT_CONFIG_COUNT", "")
    first = int(count) if count.isdecimal() else 0
    for index, (key, value) in enumerate(config.items(), first):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env | {"GIT_CONFIG_COUNT": str(first + len(config))}


def _trust(url: str) -> dict[str, str]:
    """Git reads neither of the usual variables for certificates. Its own comes first, if it is set."""
    if "GIT_SSL_CAINFO" in os.environ or not url.startswith("https:") or not (bundle := ca_bundle(os.environ)):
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
