"""Settings, from the environment and from a `.env` file in the working directory."""

import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from compute_assets.errors import InputError

PREFIX = "COMPUTE_ASSETS_"
_LARGEST = 1_000_000
_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


@dataclass(frozen=True)
class Settings:
    """A view of one environment. `env` also holds the credentials, so it is never printed."""

    env: Mapping[str, str] = field(repr=False)

    @classmethod
    def load(cls) -> "Settings":
        return cls(dotenv_variables() | dict(os.environ))

    def get(self, name: str) -> str | None:
        """The value of COMPUTE_ASSETS_<name>. Empty counts as unset."""
        return self.env.get(PREFIX + name, "").strip() or None

    @property
    def store(self) -> str:
        return self.get("STORE") or "data"

    @property
    def cache(self) -> Path:
        """Where local working files of a remote store are kept."""
        default = Path(self.env.get("XDG_CACHE_HOME") or "~/.cache") / "compute-assets"
        return user_path(self.get("CACHE") or default).resolve()

    @property
    def providers(self) -> tuple[str, ...]:
        """The setting as it was written, for `reference.names.provider_ids` to split."""
        return (names,) if (names := self.get("PROVIDERS")) else ()

    @property
    def seeds(self) -> Path | None:
        folder = self.get("SEEDS")
        return user_path(folder) if folder else None

    @property
    def git_base(self) -> str | None:
        """Where the archive repositories are, or None when archives are off."""
        base = self.get("GIT_BASE") or "https://github.com"
        return None if base.lower() == "off" else base.rstrip("/")

    @property
    def prices(self) -> bool:
        """Whether price lists are pulled."""
        value = (self.get("PRICES") or "on").lower()
        if (wanted := (_TRUTH | {"on": True, "off": False}).get(value)) is None:
            raise InputError(f"{PREFIX}PRICES is {value!r}. Set it to on or off.")
        return wanted

    @property
    def instance_credentials(self) -> bool:
        return self.flag("INSTANCE_CREDENTIALS")

    def flag(self, name: str) -> bool:
        """A setting that is true or false. Unset is false."""
        value = (self.get(name) or "false").lower()
        if value not in _TRUTH:
            raise InputError(f"{PREFIX}{name} is {value!r}. Set it to true or false.")
        return _TRUTH[value]

    def number(self, name: str, default: float, *, may_be_zero: bool = False) -> float:
        """A setting that is a positive number."""
        text = self.get(name)
        try:
            value = float(text or default)
        except ValueError:
            value = -1
        if not (0 < value <= _LARGEST or (value == 0 and may_be_zero)):
            raise InputError(
                f"{PREFIX}{name} is {text!r}. Set it to a positive number up to {_LARGEST:,}, such as {default}."
            )
        return value

    def endpoint(self, provider: str) -> str | None:
        """The base URL that replaces all of a provider's hosts."""
        url = self.url(f"{provider.upper()}_ENDPOINT")
        return url and url.rstrip("/")

    def url(self, name: str) -> str | None:
        """A setting that holds a URL. Secrets travel to it, so plain HTTP is for loopback only."""
        url = self.get(name)
        if url is None:
            return None
        scheme, host = check_url(PREFIX + name, url)
        if scheme == "http" and not is_loopback(host):
            raise InputError(f"{PREFIX}{name} uses plain HTTP to {host}. Use https://; HTTP is for loopback only.")
        return url


def check_url(variable: str, url: str) -> tuple[str, str]:
    """The scheme and the host of a setting that must be an HTTP or HTTPS URL."""
    try:
        parts = urlsplit(url)
        scheme, host, _ = parts.scheme, parts.hostname, parts.port
    except ValueError:
        scheme, host = "", None
    if scheme not in ("http", "https") or not host:
        raise InputError(f"{variable} is not a URL. Write it as https://host or https://host:port.")
    return scheme, host


def user_path(path: str | Path) -> Path:
    """A path as a user wrote it. `Path.expanduser` would raise on the `~name` of no user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def home_file(settings: Settings, variable: str | None, default: str) -> Path:
    """The file that `variable` names, or else `default` under the home folder. It may not exist."""
    home = Path(settings.env.get("HOME") or Path.home())
    named = settings.env.get(variable, "").strip() if variable else ""
    return home / named[2:] if named.startswith("~/") else Path(named) if named else home / default


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def dotenv_variables() -> dict[str, str]:
    """What `.env` in the working directory sets."""
    path = Path(".env")
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    try:
        values = dotenv_values(path, encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path.resolve()}: {error.strerror}. Make it readable, or remove it.") from None
    except UnicodeError:
        raise InputError(f"{path.resolve()} is not UTF-8 text. Save it again as UTF-8.") from None
    return {name: value for name, value in values.items() if value is not None}
