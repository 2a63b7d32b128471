"""A made-up catalogue as a pull's one file, so that a test can stand in for any source without writing its format."""

from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from compute_assets.catalogue import Catalogue, Offering
from compute_assets.vocabulary import Availability

FILE = "synthetic/catalogue.json"

# JSON has no keys but text, so the offerings are listed beside the rest.
_Stored = tuple[Catalogue, list[tuple[tuple[Offering, Availability], list[str]]]]


@cache
def _adapter() -> TypeAdapter[_Stored]:
    return TypeAdapter(_Stored)


def write(catalogue: Catalogue) -> bytes:
    return _adapter().dump_json((replace(catalogue, zones_by_offering={}), list(catalogue.zones_by_offering.items())))


def parse(content: bytes) -> Catalogue:
    catalogue, offerings = _adapter().validate_json(content)
    return replace(catalogue, zones_by_offering=dict(offerings))
