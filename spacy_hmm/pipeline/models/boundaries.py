"""Fitting the model of sentence boundaries that goes with an HMM.

It is a logistic regression with the HMM's own log odds as an offset, so it learns only what the
HMM gets wrong. Those odds come from an HMM that has not seen the text, as they will in use. The
penalties pull each weight towards its convention, so what a corpus never shows stays as it was.
"""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from spacy.attrs import SENT_START
from spacy.tokens import Doc
from spacy.training.batchers import minibatch_by_words

from ...core.spelling_table import Spelling
from ...crf.optimize import owlqn
from ...docio.batch import Batch
from ...docio.counting import count
from ...hmm import WordHMM
from ...hmm.search.boundary_examples import GapRecorder, boundary_odds
from ...hmm.search.boundary_model import BoundaryModel
from ...hmm.search.boundary_weights import NEVER, BoundaryWeights

STARTS_PARAGRAPH = "spacy_hmm.starts_paragraph"  # in the `user_data` of a Doc that is one sentence

WORDS_PER_RUN, MOST_RUNS = 1000, 150
FEWEST_RUNS = 3  # a smaller corpus keeps the conventions
N_FOLDS = 3
PARAGRAPH_SHARE = 0.1  # if this many of the Docs have several sentences, they are paragraphs

TEMPERATURE = 2.0  # the HMM is too sure of itself: this many of its nats are worth one
C1, C2 = 0.1, 0.3
MOST_ITERATIONS = 80


class Sample:
    """An even sample of a stream of Docs, in runs of those that followed each other."""

    def __init__(self) -> None:
        self._runs: list[tuple[int, list[Doc]]] = []

    def noting(self, docs: Iterable[Doc]) -> Iterator[Doc]:
        """Yield the Docs, and keep a reservoir of those whose sentences are marked."""
        rng, n_seen = random.Random(0), 0
        for run in minibatch_by_words(docs, WORDS_PER_RUN):
            if marked := [doc for doc in run if doc.has_annotation("SENT_START")]:
                n_seen += 1
                if n_seen <= MOST_RUNS:
                    self._runs.append((n_seen, marked))
                elif (place := rng.randrange(n_seen)) < MOST_RUNS:
                    self._runs[place] = n_seen, marked
            yield from run

    @property
    def runs(self) -> list[list[Doc]]:
        """The sample, in the stream's order."""
        return [run for _, run in sorted(self._runs, key=lambda numbered: numbered[0])]


class Gaps(NamedTuple):
    """Labelled gaps between words.

    Attributes:
        is_boundary: For each gap, whether a sentence starts there.
        odds: The HMM's log odds of that.
        weights: How many times over each counts.
        n_features: How many features each has.
        features: Their keys, end to end.
    """

    is_boundary: np.ndarray
    odds: np.ndarray
    weights: np.ndarray
    n_features: np.ndarray
    features: np.ndarray


def with_fitted_boundaries(
    hmm: WordHMM, sample: Sample, morph: bool, spelling: Spelling
) -> WordHMM:
    """Return the HMM with its boundary model, so far the conventions, fitted to its own corpus."""
    runs = sample.runs
    if len(runs) < FEWEST_RUNS:
        return hmm
    docs = [doc for run in runs for doc in run]
    are_sentences = sum(map(_has_several_sentences, docs)) < PARAGRAPH_SHARE * len(docs)
    # Each fold is at most a third of the corpus, so the sample of a large one is a single fold.
    counts, parts = hmm.counts.completed(), []
    n_folds = min(math.ceil(N_FOLDS * sum(map(len, docs)) / counts.weights.sum()), N_FOLDS)
    for start, stop in pairwise(np.linspace(0, len(runs), n_folds + 1).astype(int)):
        fold = runs[start:stop]
        in_fold = (doc for run in fold for doc in run)
        others = counts.without(count(in_fold, morph=morph, spelling=spelling))
        held_out = hmm.with_counts(others, keep_guesser=True) if others.words else hmm
        texts = _paragraphs(fold) if are_sentences else [[doc] for run in fold for doc in run]
        parts.append(find_gaps(held_out, spelling, texts))
    return hmm.with_boundary_model(BoundaryModel(fit_weights(parts, hmm.boundary_model.weights)))


def _has_several_sentences(doc: Doc) -> bool:
    return bool((doc.to_array(SENT_START)[1:] == 1).any())


def _paragraphs(runs: list[list[Doc]]) -> list[list[Doc]]:
    paragraphs: list[list[Doc]] = []
    for run in runs:
        for doc in run:
            if doc is run[0] or doc.user_data.get(STARTS_PARAGRAPH):
                paragraphs.append([])
            paragraphs[-1].append(doc)
    return paragraphs


def find_gaps(
    hmm: WordHMM, spelling: Spelling, texts: Sequence[Sequence[Doc]], weight: float = 1.0
) -> Gaps:
    """The gaps at which these texts say whether a sentence starts, each with this weight.

    A text is some Docs that follow each other, with a space between them. Some features look back
    to the last likely boundary, which is found by the HMM's present weights.
    """
    batch = Batch((doc for text in texts for doc in text), spelling=spelling)
    left_open = np.zeros(len(batch) + 1, np.int8)
    left_open[batch.offsets[np.cumsum([0, *map(len, texts)])]] = 1
    recorder = GapRecorder(hmm.boundary_model.weights)
    scores = hmm.with_boundary_model(recorder).scores(
        batch.keys, left_open, batch.text, spacing=batch.spacing
    )
    places, n_features, features = recorder.recorded()
    labels, odds = batch.boundaries[places], boundary_odds(scores, batch.boundaries, places)
    return Gaps(labels > 0, odds, np.where(labels == 0, 0, weight), n_features, features)


def fit_weights(
    parts: Iterable[Gaps], prior: BoundaryWeights, c1: float = C1, c2: float = C2
) -> BoundaryWeights:
    """Minimise the gaps' log loss, plus L1 and L2 penalties on departures from a prior."""
    from scipy.sparse import csr_array
    from scipy.special import expit

    gaps = Gaps(*map(np.concatenate, zip(*parts, strict=True)))
    keys, columns = np.unique(np.r_[prior.keys, gaps.features], return_inverse=True)
    initial, n_prior = np.zeros(len(keys)), len(prior.keys)
    initial[columns[:n_prior]] = prior.values
    has = csr_array(
        (np.ones(len(gaps.features)), columns[n_prior:], np.r_[0, gaps.n_features.cumsum()]),
        (len(gaps.odds), len(keys)),
    )
    biases = has @ initial
    kept = np.flatnonzero((biases > NEVER / 2) & (gaps.weights > 0))
    has, weights, signs = has[kept], gaps.weights[kept], np.where(gaps.is_boundary[kept], 1, -1)
    offsets = (gaps.odds + biases)[kept] / TEMPERATURE

    def loss(changes: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (offsets + has @ changes)
        gradient = has.T @ (-signs * weights * expit(-margins))
        return float((weights * np.logaddexp(0, -margins)).sum()), gradient

    changes = np.zeros(len(keys))
    for step in islice(owlqn(loss, len(keys), c1, c2), MOST_ITERATIONS):
        changes, _ = step
    values = (initial + TEMPERATURE * changes).astype(np.float32)
    return prior._replace(keys=keys[values != 0], values=values[values != 0])
