"""A trained HMM over words: its counts, settings and guesser, and the tables built from them."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.states import complete
from ..core.storage import decode, encode, pack_record, refusing_damage, unpack_record
from ..lexicon import Lexicon
from .estimate.analogy import with_new_states
from .estimate.counts import Counts
from .estimate.forms import casing, fold
from .estimate.neighbours import Neighbours, neighbours
from .estimate.settings import HMMSettings
from .estimate.tables import Tables, estimate
from .estimate.unseen import closed_words, with_made_up_words
from .estimate.vocabulary import MIXED, Vocabulary
from .estimate.writing import capitalises, emoticon
from .guess.char_lm import CharLM
from .guess.guesser import Guesser, number_parts
from .guess.known_forms import KnownForms
from .guess.lexicon_features import LexiconFeatures
from .search.arcs import ArcTables
from .search.boundary_model import BoundaryModel
from .search.boundary_weights import BoundaryWeights, conventions
from .search.candidates import Shortlists
from .search.orthography import Orthography
from .search.ready_lists import ReadyLists
from .search.screen import Screen
from .search.screened_scores import ScreenedScores
from .search.word_scores import WordScores


class WordHMM:
    """An HMM whose observations are words. It is read-only once built, so threads may share it.

    `key_of` gives the 64-bit key by which `scores` will be told of a word. `permitted[b, c]` is
    False where state c can never follow b, with the sentence boundary last. A missing `guesser`
    is fitted. Without a `boundary_model`, the gaps between words are weighed by convention.

    With a `lexicon`, the guesser also weighs what that says of a rare or unknown word.

    The constructor estimates the tables from the counts. A saved model has them ready, and unpacks
    its counts only if they are asked for.
    """

    def __init__(
        self,
        counts: Counts,
        settings: HMMSettings,
        key_of: Callable[[str], int],
        permitted: np.ndarray | None = None,
        guesser: Guesser | None = None,
        boundary_model: BoundaryModel | None = None,
        lexicon: Lexicon | None = None,
    ) -> None:
        if not len(counts.weights):
            raise ValueError("There are no labelled words to learn from.")
        self.counts, self.settings, self.lexicon = counts, settings, lexicon
        self.key_of, self.permitted = key_of, permitted
        self.states, vocabulary = self._completed.states, self.vocabulary
        self.boundary_model = boundary_model or BoundaryModel(
            conventions(capitalises(self._completed, vocabulary))
        )
        self._use_tables(estimate(self._completed, vocabulary, settings, key_of, permitted))
        if not settings.guesser:
            guesser = Guesser.uniform()
        self.guesser = guesser or Guesser.fit(vocabulary, self._forms, self._parts, self._listed)
        self._compile(
            vocabulary.first_rare(settings.rare_count) if settings.guesser else 0,
            emoticon(self._completed, vocabulary),
        )

    def _use_tables(self, tables: Tables) -> None:
        self._tables, self._parts = tables, number_parts(self.states, self.settings.tag_parts)
        forms = tables.letters, tables.letter_starts, tables.usual_states
        self._listed = None
        if self.lexicon and self.settings.guesser:
            self._listed = LexiconFeatures(self.lexicon, *forms, self.states)
        self._forms = KnownForms(*forms, self.settings.guesser, self._listed)

    def _compile(self, first_rare: int, emoticon: int, lists: ReadyLists | None = None) -> None:
        """Build what the search reads. Each part checks that its arrays are safe to search."""
        tables, forms, settings = self._tables, self._forms, self.settings
        guesser = self.guesser.compile(self._parts)
        shortlists = Shortlists(forms, tables, guesser, settings, first_rare, lists)
        orthography = Orthography(forms, tables.capital_evidence, emoticon, self.boundary_model)
        self._emoticon, self.arcs = emoticon, ArcTables(tables, shortlists, orthography, settings)

    @cached_property
    def counts(self) -> Counts:
        """What it was trained on."""
        with refusing_damage("the counts of an HMM"):
            return Counts.from_payload(decode(self._packed_counts))

    @cached_property
    def _packed_counts(self) -> np.ndarray:
        return np.frombuffer(encode(self.counts.to_payload()), np.uint8)

    @cached_property
    def _completed(self) -> Counts:
        settings = self.settings
        counts = with_made_up_words(self.counts.completed(), settings)
        return with_new_states(counts) if settings.new_states and settings.guesser else counts

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The counted words, grouped into forms."""
        return Vocabulary(self._completed, self.settings.guesser, closed_words(self.settings))

    @property
    def letters(self) -> str:
        """The letters of all its forms, end to end."""
        return self._tables.letters.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")

    def knows(self, word: str) -> bool:
        """Whether the word was counted, in this letter case."""
        return self.key_of(fold(word, False)) in self.arcs.shortlists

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
        return Screen(self.arcs, self._neighbours)

    @cached_property
    def _neighbours(self) -> Neighbours:
        transitions, lexicalised = self._tables.transitions, self.settings.lexicalised
        return neighbours(self._completed, self.vocabulary, transitions, lexicalised)

    def prepared(self, screen: bool) -> "WordHMM":
        """Itself, with the screen built if it is wanted, so that the first text need not wait."""
        if screen:
            _ = self.screen
        return self

    def log_spelling(self, word: str) -> float:
        """The part of log P(word) that is the same for every state, which `scores` leaves out."""
        form, total = fold(word, self.settings.guesser), 0.0
        if form not in self._forms:
            total += math.log(self.arcs.shortlists.unknown_forms)
            total += self._char_lm.log_probability(form)
        if self.settings.guesser and casing(word) == MIXED:
            total -= math.log(2) * sum(letter.islower() for letter in form)
        return total

    @cached_property
    def _char_lm(self) -> CharLM:
        return CharLM(self.vocabulary.forms)

    def with_counts(
        self, counts: Counts, keep_guesser: bool = False, settings: HMMSettings | None = None
    ) -> "WordHMM":
        """A model trained on other counts, and by default with the same settings.

        `keep_guesser` saves most of the time: it is then refitted only if the states differ.
        """
        kept = complete(counts.states, counts.events[:, 2], counts.weights)
        fits = keep_guesser and sorted({counts.states[state] for state in kept}) == self.states
        guesser = self.guesser if fits else None
        return WordHMM(
            counts,
            settings or self.settings,
            self.key_of,
            self.permitted,
            guesser,
            self.boundary_model,
            self.lexicon,
        )

    def with_boundary_model(self, boundary_model: BoundaryModel) -> "WordHMM":
        """A model with the same tables, which weighs the gaps between words otherwise."""
        hmm, shortlists = WordHMM.__new__(WordHMM), self.arcs.shortlists
        vars(hmm).update(vars(self), boundary_model=boundary_model)
        vars(hmm).pop("screen", None)
        hmm._compile(shortlists.first_rare, self._emoticon, shortlists.lists)
        return hmm

    def __reduce__(self) -> tuple[Callable[..., "WordHMM"], tuple[Any, ...]]:
        payload = self.to_payload(screen="screen" in vars(self))
        return WordHMM.from_payload, (payload, self.key_of, self.permitted)

    def to_payload(self, screen: bool = False) -> dict[str, Any]:
        """Plain data for a model file, which has the tables of the `screen` too if asked."""
        return {
            "settings": asdict(self.settings),
            "guesser": pack_record(self.guesser),
            "boundaries": pack_record(self.boundary_model.weights),
            "lexicon": self.lexicon.to_payload() if self.lexicon else None,
            "packed_counts": self._packed_counts,
            "states": self.states,
            "first_rare": self.arcs.shortlists.first_rare,
            "emoticon": self._emoticon,
            "tables": pack_record(self._tables),
            "lists": pack_record(self.arcs.shortlists.lists),
            "neighbours": pack_record(self._neighbours) if screen else None,
        }

    def to_small_payload(self) -> dict[str, Any]:
        """Plain data for a far smaller file, which has no tables and so is slower to open."""
        return {
            "settings": asdict(self.settings),
            "guesser": pack_record(self.guesser, compress=True),
            "boundaries": pack_record(self.boundary_model.weights, compress=True),
            "counts": self.counts.to_payload(),
            "lexicon": self.lexicon.to_payload() if self.lexicon else None,
        }

    @classmethod
    def from_payload(
        cls,
        payload: dict[str, Any],
        key_of: Callable[[str], int],
        permitted: np.ndarray | None = None,
        **changes: Any,
    ) -> "WordHMM":
        """Open either kind of payload, with any `changes` to its settings.

        The tables are estimated again if a setting changes, or if the payload has none.

        Raises:
            ValueError: The payload is damaged.
        """
        lexicon = Lexicon.from_payload(payload["lexicon"]) if payload.get("lexicon") else None
        saved = HMMSettings(**payload["settings"])
        settings, guesser = replace(saved, **changes), unpack_record(payload["guesser"], Guesser)
        boundary_model = BoundaryModel(unpack_record(payload["boundaries"], BoundaryWeights))
        if "counts" in payload or settings != saved:
            counts = Counts.from_payload(payload.get("counts") or decode(payload["packed_counts"]))
            return cls(counts, settings, key_of, permitted, guesser, boundary_model, lexicon)
        hmm = cls.__new__(cls)
        hmm.boundary_model = boundary_model
        hmm.settings, hmm.key_of, hmm.permitted, hmm.guesser = settings, key_of, permitted, guesser
        hmm.states, hmm.lexicon = [tuple(state) for state in payload["states"]], lexicon
        hmm._packed_counts = np.frombuffer(payload["packed_counts"], np.uint8)
        hmm._use_tables(unpack_record(payload["tables"], Tables))
        if permitted is not None and hmm._tables.transitions[~permitted].any():
            raise ValueError("its tables allow a step that its labels forbid")
        lists = unpack_record(payload["lists"], ReadyLists)
        hmm._compile(payload["first_rare"], payload["emoticon"], lists)
        if payload["neighbours"]:
            hmm._neighbours = unpack_record(payload["neighbours"], Neighbours)
        return hmm.prepared(screen=bool(payload["neighbours"]))
