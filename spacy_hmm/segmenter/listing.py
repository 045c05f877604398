"""A lexicon as the segmenter holds it, and what it says of each unit of a text.

A listed word has an *entry* of one byte, which numbers its part of speech and its features. In a
dictionary of jieba's, those are its tag and its frequency band. An unlisted word's entry is 0.

A unit's *listing* is one number, which templates mask as they do a window. From its lowest bits:

    4 entries   of the words of 1, 2 and 3 units that end here, and of the longest long one
    2 entries   of the words of 1 and 2 units that end at the unit before
    3 lengths   of the longest long words that start here, continue through here and end here
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..core import storage
from ..lexicon import Lexicon

ENTRY_BITS = 8
POS, BAND = 0b1111_1000, 0b0000_0111  # the parts of an entry
LONG, LONGEST = 4, 15  # the lengths of a long word, in units
BEFORE, STARTING, CONTINUING, ENDING = 32, 48, 52, 56  # where those parts of a listing begin
LENGTHS = 0xFFF << STARTING


def word_here(length: int, part: int = POS | BAND) -> int:
    """The template for part of the entry of the word of this length that ends at a unit."""
    return part << ENTRY_BITS * (length - 1)


def word_before(length: int, part: int) -> int:
    """As `word_here`, for the word that ends at the unit before."""
    return word_here(length, part) << BEFORE


def entries_of(lexicon: Lexicon) -> dict[str, int]:
    """Each form's entry. The rarest parts of speech share one number, as do the rarest features."""
    forms = list(lexicon)
    analyses = [lexicon.analyses(form) for form in forms]
    pos = _ranks([frozenset(each.pos for each in own) for own in analyses], POS >> 3)
    features = _ranks([frozenset(each.features for each in own) for own in analyses], BAND)
    return {form: p << 3 | f for form, p, f in zip(forms, pos, features, strict=True)}


def _ranks(values: list[Hashable], last: int) -> Iterable[int]:
    """Each value's rank by frequency, from 1 to `last`."""
    ranks = {value: n for n, (value, _) in enumerate(Counter(values).most_common(last), 1)}
    return (ranks.get(value, last) for value in values)


class Trie(NamedTuple):
    """Listed words, with the nodes in order of depth, then of parent, then of symbol.

    Attributes:
        n_roots: How many nodes have no parent. The number of each is that of its symbol.
        symbols: For each node, the symbol that leads to it.
        n_children: How many children it has.
        entries: The entry of the word that ends at it, or 0.
    """

    n_roots: int = 0
    symbols: np.ndarray = np.empty(0, np.int32)
    n_children: np.ndarray = np.empty(0, np.int32)
    entries: np.ndarray = np.empty(0, np.uint8)

    @classmethod
    def of(cls, words: Mapping[tuple[int, ...], int]) -> "Trie":
        """The trie of words that are spelt in symbols, given the entry of each."""
        n_roots = max((word[0] + 1 for word in words), default=0)
        inner = {word[:length] for word in words for length in range(2, len(word) + 1)}
        nodes = [(symbol,) for symbol in range(n_roots)] + sorted(sorted(inner), key=len)
        n_children = Counter(node[:-1] for node in inner)
        return cls(
            n_roots,
            np.array([node[-1] for node in nodes], np.int32),
            np.array([n_children[node] for node in nodes], np.int32),
            np.array([words.get(node, 0) for node in nodes], np.uint8),
        )

    def to_payload(self) -> dict[str, Any]:
        """The trie as plain data."""
        return {
            "n_roots": self.n_roots,
            "symbols": storage.pack_array(self.symbols, np.int32),
            "n_children": storage.pack_array(self.n_children, np.int32),
            "entries": storage.pack_array(self.entries, np.uint8),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Trie":
        """Rebuild what `to_payload` gave. `WordList` checks it."""
        return cls(
            int(payload["n_roots"]),
            storage.unpack_array(payload["symbols"], np.int32),
            storage.unpack_array(payload["n_children"], np.int32),
            storage.unpack_array(payload["entries"], np.uint8),
        )
