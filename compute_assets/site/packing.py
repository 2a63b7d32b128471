"""A page's data with each distinct value written once, which makes it a third of the size. elements.js unpacks it."""

from typing import Any


def packed(data: object) -> list[Any]:
    """A list of values, of which the last is the whole. Inside a list or a mapping, each value is its place in it.

    A mapping is written as `{"": [keys, value, ...]}`, so that rows with the same columns share their keys.
    """
    places: dict[tuple[Any, ...], int] = {}
    values: list[Any] = []

    def place_of(value: Any) -> int:
        if isinstance(value, dict):
            inside = [place_of(list(value)), *map(place_of, value.values())]
            key, value = (dict, *inside), {"": inside}
        elif isinstance(value, list | tuple):
            value = [*map(place_of, value)]
            key = (list, *value)
        else:
            key = (type(value), value)
        if key not in places:
            places[key] = len(values)
            values.append(value)
        return places[key]

    place_of(data)
    return values
