"""A published site, read as a store. Its files are checked against its listing, and marts made of them are cached."""

import hashlib
import json
import logging
from datetime import date
from pathlib import Path
from urllib.parse import quote, urlsplit

import requests
from pydantic import BaseModel, ValidationError

from compute_assets.certificates import ca_bundle
from compute_assets.errors import InputError, StoreError
from compute_assets.files import is_unchanged
from compute_assets.settings import Settings, check_url, is_loopback
from compute_assets.store.backend import Checkout
from compute_assets.store.copies import Copies
from compute_assets.store.core import FORMAT, MARTS
from compute_assets.store.local import LocalBackend

CONTENTS = "contents.json"
_LONGEST_LISTING = 20_000_000
_WAIT_SECONDS = 60
_AGAIN = "Nothing of it was kept. The site may be in the middle of an update: try again, or tell its publisher."


class TableFile(BaseModel, frozen=True):
    path: str
    bytes: int
    sha256: str


class Published(BaseModel, frozen=True):
    """What a site's listing says of the marts that can be made from its files."""

    format: int = FORMAT
    day: date
    last_known: bool
    max_age: int
    providers: list[str] | None
    """None is every provider."""
    has_prices: bool
    tables: dict[str, TableFile]


class _Unreachable(StoreError):
    """The site's server did not answer."""


class Site(LocalBackend):
    """It has no file but the marts, once `marts.site_marts` has made them."""

    def __init__(self, url: str, settings: Settings) -> None:
        _check_secure(url)
        parts = urlsplit(url)
        path = parts.path.removesuffix("/index.html").removesuffix(f"/{CONTENTS}").rstrip("/")
        self._url = f"{parts.scheme}://{parts.netloc}{path}"
        location = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        folder = settings.cache / "sites" / hashlib.sha256(location.encode()).hexdigest()[:16]
        super().__init__(folder, durable=False)
        self.location, self.copies, self._bundle = location, Copies(folder / "copies"), ca_bundle(settings.env)
        self._said: set[str] = set()
        self.listing = self._listing()
        self.published = self._read(self.listing)
        self.marts: Path | None = None

    def checkout(self, key: str) -> Checkout | None:
        return Checkout(self.marts, "") if key == MARTS and self.marts else None

    @property
    def no_prices(self) -> str:
        return (
            f"{self.location} has no single prices, since not all have an open licence. It has the premiums of "
            f"{self.published.day}, and each day's tables country_prices and country_premiums."
        )

    def say_once(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            logging.getLogger("compute_assets").warning(warning)

    def use(self, marts: Path) -> None:
        """From then on the site can be read without its server."""
        self.marts = marts
        if self.read(CONTENTS) != self.listing:
            self.replace(CONTENTS, self.listing)

    def fetch(self, file: TableFile) -> bytes:
        data = self._get(file.path, file.bytes)
        if len(data) < file.bytes:
            raise StoreError(
                f"{self.location}/{file.path} is cut short: {len(data):,} of {file.bytes:,} bytes.", _AGAIN
            )
        if hashlib.sha256(data).hexdigest() != file.sha256:
            raise StoreError(f"{self.location}/{file.path} is damaged: its hash is not that in {CONTENTS}.", _AGAIN)
        return data

    def _listing(self) -> bytes:
        try:
            return self._get(CONTENTS, _LONGEST_LISTING)
        except _Unreachable:
            if (kept := self.read(CONTENTS)) is None:
                raise
        self.say_once(f"{self.location} cannot be reached, so this is from the copy that was fetched earlier.")
        return kept

    def _read(self, listing: bytes) -> Published:
        try:
            about = dict(json.loads(listing))
            if not is_unchanged(about):
                raise ValueError("its hash differs")
            if "marts" not in about:
                cause = f"{self.location} cannot be read as a store: a release before 0.3.0 or a day's own id made it."
                raise StoreError(cause, "Its tables are in data/, as Parquet and CSV.")
            if about["marts"]["format"] > FORMAT:
                raise StoreError(f"A later release made {self.location}.", "Upgrade compute-assets.")
            return Published.model_validate(about["marts"])
        except (ValueError, TypeError, KeyError, ValidationError):
            cause = f"{self.location}/{CONTENTS} is damaged, cut short, or not the listing of a compute-assets site."
            raise StoreError(cause, "Give the address of the site's first page, or try again.") from None

    def _get(self, name: str, most: int) -> bytes:
        """Reading stops just past `most` bytes."""

        def check_redirect(reply: requests.Response, **_: object) -> None:
            if reply.is_redirect and "://" in (target := reply.headers["location"]):
                _check_secure(target)

        place, data = f"{self.location}/{name}", bytearray()
        try:
            with requests.get(
                f"{self._url}/{quote(name)}",
                stream=True,
                timeout=_WAIT_SECONDS,
                verify=self._bundle or True,
                hooks={"response": check_redirect},
            ) as reply:
                if not reply.ok:
                    fix = "Give the address of the site's first page." if name == CONTENTS else _AGAIN
                    raise StoreError(f"{place} gave HTTP {reply.status_code} {reply.reason}.", fix)
                for chunk in reply.iter_content(1 << 20):
                    data += chunk
                    if len(data) > most:
                        break
        except requests.exceptions.SSLError:
            fix = "If your network has a certificate authority of its own, name its file in REQUESTS_CA_BUNDLE."
            raise StoreError(f"The certificate of {self.location} cannot be checked.", fix) from None
        except (requests.ConnectionError, requests.Timeout):
            cause = f"{place} cannot be reached, or its server stopped answering."
            raise _Unreachable(cause, "Check the address and the network.") from None
        except requests.RequestException as error:
            raise StoreError(f"{place} is cut short or garbled ({type(error).__name__}).", _AGAIN) from None
        return bytes(data)


def _check_secure(url: str) -> None:
    """The hashes come from the same server as the files, so they are only as sound as the connection."""
    scheme, host = check_url("The site's address", url)
    if scheme == "http" and not is_loopback(host):
        raise InputError(f"The site's address uses plain HTTP to {host}.", "Use https://; HTTP is for loopback only.")
