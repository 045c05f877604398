"""A trained HMM over words: its counts, settings and guesser, and the decoder built from them."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from .candidates import Shortlists
from .counts import Counts
from .decoder import Decoder
from .guesser import Guesser
from .letters import LetterModel
from .neighbours import neighbours
from .screen import Screen
from .settings import HMMSettings
from .spelling import casing, fold
from .survivors import ScreenedWords
from .tables import estimate
from .vocabulary import MIXED, Vocabulary
from .words import WordScores


class WordHMM:
    """Read-only once built.

    `key_of` gives the 64-bit key by which `scores` will be told of a word. `permitted[b, c]` is
    False where state c can never follow b, with the sentence boundary last. A missing `guesser`
    is fitted.
    """

    def __init__(
        self,
        counts: Counts,
        settings: HMMSettings,
        key_of: Callable[[str], int],
        permitted: np.ndarray | None = None,
        guesser: Guesser | None = None,
    ) -> None:
        if not len(counts.weights):
            raise ValueError("There are no labelled words to learn from.")
        self.counts, self.settings = counts, settings
        self.key_of, self.permitted = key_of, permitted
        completed = counts.completed()
        self.states = completed.states
        self.vocabulary = Vocabulary(completed, settings.guesser)
        tables = estimate(completed, self.vocabulary, settings, permitted)
        self._completed, self._transitions = completed, tables.pairs["transition"]
        if not settings.guesser:
            guesser = Guesser.uniform()
        self.guesser = guesser or Guesser.fit(self.vocabulary)
        keys = np.array([key_of(word) for word in counts.words], np.uint64)
        softmax = self.guesser.compile(len(self.states))
        self.decoder = Decoder(tables, Shortlists(self.vocabulary, tables, softmax, settings, keys))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return WordHMM, (self.counts, self.settings, self.key_of, self.permitted, self.guesser)

    def knows(self, word: str) -> bool:
        word, words = fold(word, False), self.counts.words
        at = bisect_left(words, word)
        return words[at : at + 1] == [word]

    def scores(
        self,
        keys: np.ndarray,
        boundaries: np.ndarray,
        spell: Callable[[int], str],
        order: int = 0,
        literal: bool = False,
        screen: bool = False,
    ) -> WordScores:
        """Lattice scores for some words. See WordScores and ScreenedWords."""
        order = order or self.settings.order
        if screen:
            return ScreenedWords(self.screen, keys, boundaries, spell, order, literal)
        return WordScores(self.decoder, keys, boundaries, spell, order, literal)

    @cached_property
    def screen(self) -> Screen:
        lexicalised = self.settings.lexicalised
        table = neighbours(self._completed, self.vocabulary, self._transitions, lexicalised)
        return Screen(self.decoder, table)

    def prepared(self, screen: bool) -> "WordHMM":
        """Itself, with the screen built if it is wanted, so that the first text need not wait."""
        if screen:
            _ = self.screen
        return self

    def log_spelling(self, word: str) -> float:
        """The part of log P(word) that is the same for every state, which `scores` leaves out."""
        form, total = fold(word, self.settings.guesser), 0.0
        if form not in self.vocabulary.lexicon:
            total += math.log(self.decoder.shortlists.unknown_forms)
            total += self._letters.log_probability(form)
        if self.settings.guesser and casing(word) == MIXED:
            total -= math.log(2) * sum(letter.islower() for letter in form)
        return total

    @cached_property
    def _letters(self) -> LetterModel:
        return LetterModel(self.vocabulary.forms)

    def with_counts(self, counts: Counts) -> "WordHMM":
        return WordHMM(counts, self.settings, self.key_of, self.permitted)

    def to_payload(self) -> dict[str, Any]:
        return {
            "counts": self.counts.to_payload(),
            "settings": asdict(self.settings),
            "guesser": self.guesser.to_payload(),
        }

    @classmethod
    def from_payload(
        cls,
        payload: dict[str, Any],
        key_of: Callable[[str], int],
        permitted: np.ndarray | None = None,
    ) -> "WordHMM":
        counts, settings = (
            Counts.from_payload(payload["counts"]),
            HMMSettings(**payload["settings"]),
        )
        return cls(counts, settings, key_of, permitted, Guesser.from_payload(payload["guesser"]))
