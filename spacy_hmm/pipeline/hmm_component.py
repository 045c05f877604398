"""What a tagger or a recogniser can do because it holds an HMM: learn more by counting more."""

import warnings
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import TypeVar

import numpy as np
from spacy.tokens import Doc, Token

from ..docio.batch import Batch
from ..docio.examples import listed_docs
from ..hmm import WordHMM
from .corrections import Weight, check_weight
from .lattice_component import LatticeComponent
from .models.model import AUTO

Self = TypeVar("Self", bound="HMMComponent")

FEW_WORDS = 1000  # `learn` takes so few for corrections, and more for a corpus

# With an automatic weight, what is added in each further round for a word that is still wrong.
EXTRA_WEIGHTS = (2, 4, 8, 16, 32, 64, 128, 256, 1024, 4096)


class HMMComponent(LatticeComponent):
    """The methods that `hmm_tagger` and `hmm_ner` share.

    A subclass gives `with_added_counts`, `mistakes`, `_check_corrections` and `_train_further`.
    """

    learns_in_update = True

    @property
    def hmm(self) -> WordHMM:
        """The counts and tables of the trained model."""
        return self.trained.hmm

    def knows(self, word: str) -> bool:
        """Whether the model met the word, in this letter case, in its training data."""
        return self.hmm.knows(self.trained.spelling(word))

    def learn(self, docs: Iterable[Doc], weight: float | str | None = None) -> list[Token]:
        """Add corrected Docs to the counts of `hmm_tagger` or `hmm_ner`, new labels included.

        It is enough to correct one of a word's tag, UPOS and features: the rest follow. The Docs
        are saved with the model, so that `spacy-hmm train` can teach them to its successor.

        Args:
            docs: The annotated Docs, which are not changed.
            weight: How many times over they count. At 1, training on one corpus and learning
                another gives the same model as training on both. At "auto", a word that is still
                wrong counts more and more until it comes right. The default is 1, but "auto" where
                a distilled model, such as the bundled English one, gets up to 1,000 words.

        Returns:
            The tokens of these Docs that the component still gets wrong.

        Raises:
            ValueError: The Docs are not annotated, or seem to follow another tag set.
        """
        docs = listed_docs(docs)
        if weight is None:
            weight = AUTO if self.trained.distilled and sum(map(len, docs)) <= FEW_WORDS else 1
        weight = check_weight(weight)
        with self._lock.held:
            corrected = self.without_stale_labels(docs)
            warn_of_typos(self._check_corrections(self.trained.read(corrected)), self.labels)
            taught, is_wrong = self._taught(corrected, weight)
            self._hold(taught.trained)
            self.corrections = self.corrections.with_added(corrected, weight)
        batch = Batch(docs)
        return [batch.token(word) for word in np.flatnonzero(is_wrong).tolist()]

    def with_added_counts(self: Self, batch: Batch, weights: np.ndarray) -> Self:
        """A copy whose HMM has also counted each annotated word i, `weights[i]` times over."""
        raise NotImplementedError

    def mistakes(self, docs: list[Doc]) -> np.ndarray:
        """A flag for each word of annotated Docs: whether the component labels it otherwise."""
        raise NotImplementedError

    def _check_corrections(self, batch: Batch) -> list[str]:
        """Refuse a batch that cannot be learnt, and return the labels that are new in it."""
        raise NotImplementedError

    def _with_whole_labels(self, docs: list[Doc]) -> list[Doc]:
        """Annotated Docs, or copies in which each label that lacks a part has the likeliest one."""
        return docs

    def _taught(self: Self, docs: list[Doc], weight: Weight) -> tuple[Self, np.ndarray]:
        """A copy of the component that has counted the Docs, and a flag on each word still wrong.

        At the weight "auto" every word counts once. Then only the wrong words and their neighbours
        count more, round by round, which disturbs the rest of the model least.
        """
        batch = self.trained.read(docs)
        taught = self.with_added_counts(batch, np.full(len(batch), 1 if weight == AUTO else weight))
        is_wrong = taught.mistakes(docs)
        best = taught, is_wrong
        if weight != AUTO or not is_wrong.any():
            return best
        # Weight must go to one path. Left to itself, each count would fill its gaps its own way.
        batch = taught.trained.read(taught._with_whole_labels(docs))
        for extra in EXTRA_WEIGHTS:
            weights = np.where(with_neighbours(is_wrong, batch), float(extra), 0.0)
            taught = taught.with_added_counts(batch, weights)
            is_wrong = taught.mistakes(docs)
            # Weight cannot settle corrections that contradict each other or a rule, and does harm.
            if is_wrong.sum() < best[1].sum():
                best = taught, is_wrong
            if not is_wrong.any():
                break
        return best


def with_neighbours(flags: np.ndarray, batch: Batch) -> np.ndarray:
    """Flags for the flagged words of a batch, and for their neighbours within a sentence."""
    goes_on = batch.boundaries[1:-1] <= 0
    return flags | np.r_[False, flags[:-1] & goes_on] | np.r_[flags[1:] & goes_on, False]


def warn_of_typos(new_labels: Iterable[str], known: Sequence[str]) -> None:
    """Warn of each new label that differs from a known one only slightly, or in letter case."""
    spellings = {label.casefold(): label for label in known}
    for label in new_labels:
        if close := get_close_matches(label.strip().casefold(), spellings, cutoff=0.5):
            meant = " or ".join(repr(spellings[match]) for match in close)
            warnings.warn(
                f"The model learns the new label {label!r}. Did you mean {meant}?", stacklevel=3
            )
