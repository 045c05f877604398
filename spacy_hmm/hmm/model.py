"""A trained HMM over words: its counts, settings and guesser, and the tables built from them."""

import math
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from ..core.states import features_of
from .estimate.analogy import with_new_states
from .estimate.counts import Counts
from .estimate.forms import casing, fold
from .estimate.neighbours import neighbours
from .estimate.settings import HMMSettings
from .estimate.syncretism import syncretism
from .estimate.tables import estimate
from .estimate.tag_similarity import views_of
from .estimate.vocabulary import MIXED, Vocabulary
from .estimate.writing import capital_evidence, emoticon
from .guess.char_lm import CharLM
from .guess.guesser import Guesser, number_parts
from .guess.lexicon import Lexicon
from .search.arcs import ArcTables
from .search.candidates import Shortlists
from .search.orthography import Orthography
from .search.screen import Screen
from .search.screened_scores import ScreenedScores
from .search.word_scores import WordScores


class WordHMM:
    """An HMM whose observations are words. It is read-only once built, so threads may share it.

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
        if settings.new_states and settings.guesser:
            completed = with_new_states(completed)
        self.states = completed.states
        self.vocabulary = Vocabulary(completed, settings.guesser)
        self._lexicon = Lexicon(
            self.vocabulary.forms, self.vocabulary.usual_states, settings.guesser
        )
        views = views_of(self.states, not settings.is_plain) if settings.guesser else []
        tables = estimate(completed, self.vocabulary, settings, permitted, views)
        self._completed, self._transitions = completed, tables.pairs["transition"]
        if not settings.guesser:
            guesser = Guesser.uniform()
        parts = number_parts(self.states, settings.is_plain)
        self.guesser = guesser or Guesser.fit(self.vocabulary, self._lexicon, parts)
        keys = np.array([key_of(word) for word in counts.words], np.uint64)
        inflects = not settings.is_plain and any(map(features_of, self.states))
        shortlists = Shortlists(
            self.vocabulary,
            self._lexicon,
            tables,
            self.guesser.compile(parts),
            settings,
            keys,
            syncretism(self.vocabulary, views) if inflects else None,
        )
        orthography = Orthography(
            self._lexicon,
            capital_evidence(completed, self.vocabulary),
            emoticon(completed, self.vocabulary),
            settings.unpunctuated_penalty,
        )
        self.arcs = ArcTables(tables, shortlists, orthography)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return WordHMM, (self.counts, self.settings, self.key_of, self.permitted, self.guesser)

    def knows(self, word: str) -> bool:
        """Whether the word was counted, in this letter case."""
        return self.vocabulary.number_of(fold(word, False)) >= 0

    def scores(
        self,
        keys: np.ndarray,
        boundaries: np.ndarray,
        spell: Callable[[int], str],
        order: int = 0,
        literal: bool = False,
        screen: bool = False,
        spacing: np.ndarray | None = None,
    ) -> WordScores:
        """The scores of some words, for a Lattice.

        Args:
            keys: Each word's `key_of`.
            boundaries: The sentence boundaries, as a Lattice takes them.
            spell: Gives word i. It is called only for unknown keys.
            order: That of the search, if not the model's own.
            literal: Whether letter case counts even in a sentence that is all in one case.
            screen: Whether the best path is sought only among the states that pass the screen.
            spacing: What lies at each boundary. If given, the way the text is written counts too.
        """
        order = order or self.settings.order
        if screen:
            return ScreenedScores(self.screen, keys, boundaries, spell, order, literal, spacing)
        return WordScores(self.arcs, keys, boundaries, spell, order, literal, spacing)

    @cached_property
    def screen(self) -> Screen:
        """Built on first use, since a model that only gives posteriors has no need of it."""
        lexicalised = self.settings.lexicalised
        table = neighbours(self._completed, self.vocabulary, self._transitions, lexicalised)
        return Screen(self.arcs, table)

    def prepared(self, screen: bool) -> "WordHMM":
        """Itself, with the screen built if it is wanted, so that the first text need not wait."""
        if screen:
            _ = self.screen
        return self

    def log_spelling(self, word: str) -> float:
        """The part of log P(word) that is the same for every state, which `scores` leaves out."""
        form, total = fold(word, self.settings.guesser), 0.0
        if form not in self._lexicon:
            total += math.log(self.arcs.shortlists.unknown_forms)
            total += self._char_lm.log_probability(form)
        if self.settings.guesser and casing(word) == MIXED:
            total -= math.log(2) * sum(letter.islower() for letter in form)
        return total

    @cached_property
    def _char_lm(self) -> CharLM:
        return CharLM(self.vocabulary.forms)

    def with_counts(self, counts: Counts, keep_guesser: bool = False) -> "WordHMM":
        """A model with the same settings, trained on other counts.

        `keep_guesser` saves most of the time: it is then refitted only if the states differ.
        """
        fits = keep_guesser and counts.completed().states == self.states
        guesser = self.guesser if fits else None
        return WordHMM(counts, self.settings, self.key_of, self.permitted, guesser)

    def to_payload(self) -> dict[str, Any]:
        """Plain data for a model file. The tables are not saved, but built again from it."""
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
        """Build the model that `to_payload` saved. Raises a ValueError if it is damaged."""
        counts = Counts.from_payload(payload["counts"])
        settings = HMMSettings(**payload["settings"])
        return cls(counts, settings, key_of, permitted, Guesser.from_payload(payload["guesser"]))
