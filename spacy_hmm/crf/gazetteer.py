"""Lists of names, and where they occur in a run of words."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..core.spelling_table import PLAIN, Spelling
from .name_matcher import LONGEST_NAME, NameMatcher
from .ragged import starts_of

UNTYPED = ""  # the label of the names that were given none
MAX_LISTS = 1000
_INNER_STOP = re.compile(r"[.!?…。！？].")
MAX_ADDITIONS = 50  # Beyond this they are merged, so that adding one name at a time stays quick.


class NameMatches(NamedTuple):
    """The names in a run of words, in order, with an item in each array for each name and list.

    Attributes:
        starts: The name's first word.
        stops: The word after its last.
        lists: Its list's position in the gazetteer.
        as_listed: 1 if it has the letter case that it has on the list, and otherwise 0.
        capitals: 1 if its first word is capitalised, plus 2 if its last is.
        neighbours: 1 if the word before it is capitalised for another reason than that it starts a
            sentence, plus 2 if the word after it is. It may then be part of a longer name.
        opens_sentence: 1 if it starts a sentence.
        is_shared: 1 if it is on more than one list.
    """

    starts: np.ndarray
    stops: np.ndarray
    lists: np.ndarray
    as_listed: np.ndarray
    capitals: np.ndarray
    neighbours: np.ndarray
    opens_sentence: np.ndarray
    is_shared: np.ndarray

    def words(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word of each match, and the number of that match."""
        lengths = self.stops - self.starts
        matches = np.repeat(np.arange(len(lengths)), lengths)
        return np.arange(len(matches)) + (self.starts - starts_of(lengths)[:-1])[matches], matches

    def look_like_names(self) -> np.ndarray:
        """Flag the matches that are capitalised or written as listed: "Bath", but not "bath"."""
        starts_with_capital = (self.capitals & 1) != 0
        return (self.as_listed != 0) | starts_with_capital


class Gazetteer:
    """Names, on a list for each label. It never changes, so threads can share it.

    Adding makes a new one at little cost, since the names are indexed only when first looked for.
    """

    def __init__(self, additions: Iterable[tuple[str, list[str]]] = ()) -> None:
        self._additions = tuple(additions)
        self.labels = list(dict.fromkeys(label for label, _ in self._additions))
        self._has_names = any(names for _, names in self._additions)
        self._indexed: tuple[Spelling, NameMatcher] | None = None
        if len(self.labels) > MAX_LISTS:
            raise ValueError(f"A gazetteer's names may have at most {MAX_LISTS:,} labels.")

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Gazetteer, (self._additions,)

    def __bool__(self) -> bool:
        return self._has_names

    def __add__(self, other: "Gazetteer") -> "Gazetteer":
        additions = self._additions + other._additions
        if len(additions) <= len(self.labels) + MAX_ADDITIONS:
            return Gazetteer(additions)
        joined: dict[str, list[str]] = {}
        for label, names in additions:
            joined.setdefault(label, []).extend(names)
        return Gazetteer(joined.items())

    @classmethod
    def of(cls, names: Iterable[str], label: str = UNTYPED) -> "Gazetteer":
        """One list, of the names that are not blank. Raises a ValueError for one too long."""
        tidied = list(filter(None, (" ".join(name.split()) for name in names)))
        if len(longest := max(tidied, key=len, default="")) > LONGEST_NAME:
            raise ValueError(
                f"A name may have {LONGEST_NAME} characters, and {longest[:40]!r}... has more."
            )
        "".join([label, *tidied]).encode()  # a lone surrogate would fail only when it was saved
        return cls([(label, tidied)] if tidied else [])

    @cached_property
    def lists(self) -> dict[str, list[str]]:
        """Each label's distinct names. A label keeps its position whatever is added or removed."""
        merged: dict[str, dict[str, None]] = {label: {} for label in self.labels}
        for label, names in self._additions:
            merged[label].update(dict.fromkeys(names))
        return {label: list(names) for label, names in merged.items()}

    @cached_property
    def with_inner_stops(self) -> "Gazetteer":
        """The names in which a sentence may seem to end, such as "Amer. Widget Co."."""
        names = (name for names in self.lists.values() for name in names)
        return Gazetteer.of(filter(_INNER_STOP.search, names))

    def without(self, other: "Gazetteer") -> "Gazetteer":
        """A copy that has none of the other's names, on any list."""
        gone = {name for names in other.lists.values() for name in names}
        return Gazetteer(
            (label, [name for name in names if name not in gone])
            for label, names in self.lists.items()
        )

    def find(
        self,
        hashed: np.ndarray,
        spaces: np.ndarray,
        boundaries: np.ndarray,
        spelling: Spelling = PLAIN,
    ) -> NameMatches:
        """The names that no longer name contains, among words that are in the plain `spelling`.

        The other arguments are those of `NameMatcher.find`.
        """
        indexed = self._indexed
        if indexed is None or indexed[0] is not spelling:
            lists = [list(map(spelling.plain, names)) for names in self.lists.values()]
            indexed = self._indexed = spelling, NameMatcher(lists)
        return NameMatches(*indexed[1].find(hashed, spaces, boundaries).T)

    def to_payload(self) -> list[tuple[str, str]]:
        """Each label, with its names sorted, one to a line."""
        return [(label, "\n".join(sorted(names))) for label, names in self.lists.items()]

    @classmethod
    def from_payload(cls, payload: list[tuple[str, str]]) -> "Gazetteer":
        """Check and rebuild what `to_payload` gave."""
        if not all(isinstance(text, str) for pair in payload for text in pair):
            raise ValueError("its gazetteer holds something that is not text")
        lists = [(label, names.splitlines()) for label, names in payload]
        if any(max(map(len, names), default=0) > LONGEST_NAME for _, names in lists):
            raise ValueError("a name in its gazetteer is too long")
        return cls(lists)
