"""What a tagger or a recogniser asks of the model that it holds."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...core.spelling_table import PLAIN, Spelling
from ...docio.batch import Batch
from ...docio.gold import Gold
from ...docio.masks import Masks
from ...lattice import Lattice, Scores
from ...lexicon import Lexicon

AUTO = "auto"  # as a setting: the value that was saved with the model


class Search(NamedTuple):
    """All that a lattice needs beside its scores.

    Attributes:
        boundaries: Before each word and at the end: 1 where a sentence starts, -1 where none
            does, and 0 where the search decides.
        masks: The labels that each word may take, or None for any.
    """

    boundaries: np.ndarray
    masks: Masks | None
    beam: float | None
    max_states: int | None
    n_threads: int

    def over(self, scores: Scores) -> Lattice:
        """The lattice of these scores."""
        masks = self.masks
        return Lattice(
            scores,
            self.boundaries,
            beam=self.beam,
            max_states=self.max_states,
            masks=masks.row_of_word if masks else None,
            allowed=np.array(masks.rows) if masks else None,
            n_threads=self.n_threads,
        )


class Name(NamedTuple):
    """The words from `start` up to `stop` of a batch are a listed name with this label."""

    start: int
    stop: int
    label: str


class Model:
    """A way to score sequences of labels, which fits, scores and saves.

    A subclass gives `fit`, `scores`, `to_payload` and `from_payload`. Components call the methods
    that change a model on a shallow copy, so those rebind attributes and change nothing in place.

    Attributes:
        label_set: The labels, once it is trained.
        spelling: Through which it looks words up.
        lexicon: The one with which a tagger's HMM is trained, if any.
        verbatim: Whether it was saved by 0.1, and so takes words and empty lines as they are.
        distilled: Whether it learnt from a teacher, whose many labels swamp a few more.
        bundled: Whether it came with the package.
        reads: The layers that it needs earlier components to have set.
        reads_docs: Whether it looks at more of a Doc than the words.
    """

    label_set: Any = None
    spelling: Spelling = PLAIN
    lexicon: Lexicon | None = None
    verbatim = distilled = bundled = False
    reads: frozenset[str] = frozenset()
    reads_docs = False

    def read(self, docs: Iterable[Doc]) -> Batch:
        """The Docs' words, as this model reads them."""
        return Batch(docs, self.verbatim, spelling=self.spelling)

    def fit(self, gold: Gold, name: str) -> None:
        """Train on labelled words, and set `label_set`. `name` is for messages."""
        raise NotImplementedError

    def scores(self, batch: Batch, boundaries: np.ndarray) -> Scores:
        """The scores of the batch's words, which are -inf where `label_set` forbids a step."""
        raise NotImplementedError

    def lattice(self, batch: Batch, scores: Scores, search: Search) -> Lattice:
        """The lattice to search. It is apart from `scores`, which n-best lists search again."""
        return search.over(scores)

    @property
    def has_direct_search(self) -> bool:
        """Whether a tagger may call `best_path`."""
        return False

    def best_path(
        self, batch: Batch, beam: float | None, max_states: int | None, starts: np.ndarray | None
    ) -> np.ndarray:
        """The lattice's best path under no masks, in one compiled call: quicker for short Docs."""
        raise NotImplementedError

    @property
    def certain_labels(self) -> list[str]:
        """The labels that `certain_names` may give."""
        return []

    def certain_names(self, batch: Batch, boundaries: np.ndarray) -> list[Name]:
        """The listed names that are to be labelled whatever the scores say."""
        return []

    def to_payload(self) -> Any:
        """The trained model as plain data."""
        raise NotImplementedError

    def from_payload(self, payload: Any, label_set: Any) -> None:
        """Load what `to_payload` gave, checking it against `label_set`, and set `label_set`."""
        raise NotImplementedError

    def names_payload(self) -> dict[str, Any]:
        """Its gazetteer as plain data, which is all that an untrained model has to save."""
        return {}

    def load_names(self, payload: dict[str, Any], label_set: Any) -> None:
        """Load what `names_payload` put into a payload, for a model with these labels."""

    def restored_on_failure(self) -> AbstractContextManager[None]:
        """A context that undoes, on an error, any change to what a shallow copy shares."""
        return nullcontext()
