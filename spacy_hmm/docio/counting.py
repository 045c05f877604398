"""Docs to an HMM's counts: those of their tags, or those that a model expects of their words."""

from collections.abc import Iterable

import numpy as np
from spacy.tokens import Doc
from spacy.training.batchers import minibatch_by_words

from ..core.spelling_table import PLAIN, Spelling
from ..core.states import UNLABELLED, State
from ..hmm import EDGE, Counts, with_neighbours
from ..lattice import Lattice
from .batch import Batch
from .missing_tags import with_likely_tags
from .tagset import gold_states

WORDS_PER_BATCH = 300_000
LEAST_EXPECTED = 0.02  # fainter events would multiply the model's size and change nothing


def count(
    docs: Iterable[Doc], *, morph: bool = False, verbatim: bool = False, spelling: Spelling = PLAIN
) -> Counts:
    """Count each tagged word once. The Counts of a corpus's parts merge into those of the whole."""
    parts = []
    for some in minibatch_by_words(docs, WORDS_PER_BATCH):
        batch = Batch(some, verbatim, spelling=spelling)
        states, labels = gold_states(batch, morph)
        labels = with_likely_tags(batch, states, labels)
        parts.append(Counts.of_sequence(*batch.types(), states, labels, batch.boundaries))
        # Merging whenever the parts have doubled cheaply keeps memory to the distinct events.
        if sum(len(part.weights) for part in parts) > 2 * len(parts[0].weights):
            parts = [Counts.merge(parts)]
    return Counts.merge(parts)


def count_weighted(
    batch: Batch,
    states: list[State],
    labels: np.ndarray,
    boundaries: np.ndarray,
    weights: np.ndarray,
) -> Counts:
    """Count each labelled word i `weights[i]` times."""
    spellings, types = batch.types()
    events = np.column_stack([types, with_neighbours(labels, boundaries)])
    kept = (labels != UNLABELLED) & (weights > 0)
    return Counts.of_events(spellings, states, events[kept], weights[kept])


def expected_counts(
    batch: Batch, lattice: Lattice, states: list[State], weights: np.ndarray, hard: bool
) -> Counts:
    """The E step, on a second-order lattice. Word i counts `weights[i]` in all.

    If `hard`, the best path gets the whole count.
    """
    if hard:
        starts = np.ones(len(batch) + 1, np.int8)
        path = lattice.best_path(starts[:-1])
        words, shares = np.arange(len(batch)), np.ones(len(batch))
        labels = with_neighbours(path, starts)
    else:
        events, _ = lattice.events(LEAST_EXPECTED)
        words, shares = events["token"], events["probability"]
        labels = np.column_stack([events["before"], events["label"], events["after"]])
        labels[labels == len(states)] = EDGE
    spellings, types = batch.types()
    weights = weights[words] * shares
    events = np.column_stack([types[words], labels])
    return Counts.of_events(spellings, states, events[weights > 0], weights[weights > 0])
