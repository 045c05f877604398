"""Feature dicts as rows of numbered attributes, named as CRFsuite names them."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from .keys import KeyIndex, hash_names
from .ragged import Ragged

MAX_VALUE = 1e15


class Attributes:
    """Collects the attributes of one token after another."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._lengths: list[int] = []
        self._ids: list[int] = []
        self._values: list[float] = []

    def add(self, features: Any) -> None:
        """Add a token's dict of strings, booleans, numbers, lists and dicts, or list of strings.

        Raises a TypeError or ValueError that names the feature if it is anything else.
        """
        if not isinstance(features, Mapping | list | tuple | set | frozenset):
            raise TypeError(f"expected a dict of features, got {features!r}")
        numbers, before = self._numbers, len(self._ids)
        for name, value in _flatten("", features):
            self._ids.append(numbers.setdefault(name, len(numbers)))
            self._values.append(value)
        self._lengths.append(len(self._ids) - before)

    @property
    def names(self) -> list[str]:
        """The distinct attributes, in the order in which they were met."""
        return list(self._numbers)

    def rows(self, index: KeyIndex | None = None) -> Ragged:
        """A row a token. Ids are positions in `names`, or else in `index`, or -1 if not there."""
        rows = Ragged.of(self._lengths, self._ids, self._values)
        if index is None:
            return rows
        return rows._replace(ids=index.find(hash_names(self.names))[rows.ids])


def _flatten(prefix: str, features: Any) -> Iterator[tuple[str, float]]:
    """Yield (name, value): `{"a": "x", "b": {"c": 2}}` gives ("a:x", 1) and ("b:c", 2)."""
    if not isinstance(features, Mapping):
        names = sorted(features, key=str) if isinstance(features, set | frozenset) else features
        yield from ((f"{prefix}{_text(name)}", 1.0) for name in names)
        return
    for key, value in features.items():
        name = prefix + (key if type(key) is str else _text(key))
        if isinstance(value, str | bytes):
            yield f"{name}:{value if type(value) is str else _text(value)}", 1.0
        elif isinstance(value, bool | float | np.bool_ | Real):
            if not abs(value := float(value)) <= MAX_VALUE:
                raise ValueError(f"the feature {name!r} is {value}: not a number, or too large")
            yield name, value
        elif isinstance(value, Mapping | list | tuple | set | frozenset):
            yield from _flatten(f"{name}:", value)
        else:
            raise TypeError(f"the feature {name!r} is {value!r}: not a string, boolean or number")


def _text(name: Any) -> str:
    if not isinstance(name, str | bytes):
        raise TypeError(f"a feature is named {name!r}, which is not a string")
    return name.decode() if isinstance(name, bytes) else name
