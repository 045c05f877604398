"""A segmentation model: tables of scores for n-grams of units.

Each unit has a code, made of its symbol and its kind. A window packs the codes of three units in
a row into one number, and a template is a bit mask that keeps part of a window. The score of a
label is the sum, over the templates, of the row that the masked window finds in their table.
With a lexicon, some templates mask the unit's listing instead, which listing.py defines.

A label is four bits: whether a word starts at each of the window's units, and at the one after.
Two neighbouring bits are one BMES tag, so a label is three tags in a row, and a first-order
lattice over the 16 labels is a second-order one over BMES.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core import storage
from ..lexicon import Lexicon
from .listing import Trie

KIND_BITS, CODE_BITS = 4, 21
FIRST_SYMBOL = 1 << KIND_BITS  # below it, each kind has a symbol for the units that have none
MAX_SYMBOLS = (1 << (CODE_BITS - KIND_BITS)) - FIRST_SYMBOL
N_LABELS = 16

LABELS = np.arange(N_LABELS)
TRANSITIONS = np.zeros((N_LABELS + 1, N_LABELS + 1))
TRANSITIONS[:-1, :-1][LABELS[:, None] & 7 != LABELS >> 1] = -np.inf


@dataclass(frozen=True)
class NgramTable:
    """The scores that one template adds to the labels, for each masked window that it has seen."""

    template: int
    keys: np.ndarray  # rising masked windows
    scores: np.ndarray  # (keys, labels), int16
    masks_listing: bool = False


@dataclass(frozen=True)
class SegmentationModel:
    """What training gives and a file holds.

    Attributes:
        symbols: The folded forms of the known units, which are numbered from FIRST_SYMBOL.
        tables: One for each template.
        syllables: Whether a word may hold spaces.
        words: The words that it was trained on.
        variants: Other forms that are read as a symbol, such as traditional Chinese characters.
        trie: The words of its lexicon, if it has one.
        lexicon: That lexicon, which only a later training needs. The bundled model leaves it out.
    """

    symbols: list[str]
    tables: list[NgramTable]
    syllables: bool
    words: frozenset[str]
    variants: dict[str, str] = field(default_factory=dict)
    trie: Trie = field(default_factory=Trie)
    lexicon: Lexicon | None = None

    @classmethod
    def splitting_everywhere(cls) -> "SegmentationModel":
        """The model of an untrained segmenter, which makes a word of each unit."""
        scores = (LABELS[None] >> 1 & 1).astype(np.int16)
        return cls([], [NgramTable(0, np.zeros(1, np.int64), scores)], False, frozenset())

    def knows(self, word: str) -> bool:
        """Whether it was trained on the word, or on what the word's variants are read as."""
        read = "".join(self.variants.get(character, character) for character in word)
        return word in self.words or read in self.words

    def to_payload(self) -> dict[str, Any]:
        """The model as plain data. Keys are saved as their differences, which compress better."""
        return {
            "symbols": self.symbols,
            "syllables": self.syllables,
            "words": sorted(self.words),
            "variants": self.variants,
            "trie": self.trie.to_payload(),
            "lexicon": self.lexicon.to_payload() if self.lexicon else None,
            "tables": [
                {
                    "template": table.template,
                    "masks_listing": table.masks_listing,
                    "key_steps": storage.pack_array(np.diff(table.keys, prepend=0), np.int64),
                    "scores": storage.pack_array(table.scores.T, np.int16),
                }
                for table in self.tables
            ],
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "SegmentationModel":
        """Check and rebuild what `to_payload` gave."""
        symbols, words = _check_strings(payload["symbols"]), _check_strings(payload["words"])
        if len(symbols) > MAX_SYMBOLS:
            raise ValueError("it is damaged (it has too many symbols)")
        variants = dict(payload["variants"])
        _check_strings(list(variants))
        if not set(variants.values()) <= set(symbols):
            raise ValueError("it is damaged (a variant is of no symbol)")
        tables = []
        for table in payload["tables"]:
            keys = storage.unpack_array(table["key_steps"], np.int64).cumsum()
            scores = storage.unpack_array(table["scores"], np.int16).reshape(N_LABELS, len(keys))
            if (keys[1:] <= keys[:-1]).any() or (keys & ~np.int64(table["template"])).any():
                raise ValueError("it is damaged (a table's keys are out of order or range)")
            template, masks_listing = int(table["template"]), bool(table["masks_listing"])
            tables.append(NgramTable(template, keys, np.ascontiguousarray(scores.T), masks_listing))
        trie = Trie.from_payload(payload["trie"])
        lexicon = Lexicon.from_payload(payload["lexicon"]) if payload["lexicon"] else None
        syllables = bool(payload["syllables"])
        return cls(symbols, tables, syllables, frozenset(words), variants, trie, lexicon)


def _check_strings(items: object) -> list[str]:
    """Return a list of strings from a model file, or raise a ValueError if it is anything else."""
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ValueError("it is damaged (a list of words holds something else)")
    return list(items)
