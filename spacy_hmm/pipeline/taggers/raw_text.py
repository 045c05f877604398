"""Teaching a trained HMM tagger from raw Docs, by expectation maximisation."""

from typing import Any, Protocol, TypeVar

import numpy as np
from spacy.tokens import Doc
from spacy.training.batchers import minibatch_by_words

from ...core.states import UNLABELLED
from ...docio.batch import Batch
from ...docio.counting import expected_counts
from ...docio.tagset import gold_states
from ...hmm import Counts, WordHMM
from .tagger import Problem

RAW_WEIGHT = 0.3
LEAST_RAW_TOTAL = 50_000  # a small corpus gains from more raw counts than it has tagged ones
RAW_WORDS_PER_BATCH = 200_000

T = TypeVar("T", bound="CountingTagger")


class CountingTagger(Protocol):
    """What this module needs of `HMMTagger`. Each function here leaves its tagger unchanged."""

    @property
    def trained(self) -> Any: ...
    @property
    def hmm(self) -> WordHMM: ...
    def with_counts(self: T, counts: Counts) -> T: ...
    def with_added_counts(self: T, batch: Batch, weights: np.ndarray) -> T: ...
    def mistakes(self, docs: list[Doc]) -> np.ndarray: ...
    def problem(self, docs: list[Doc], *, presets: bool) -> Problem: ...


def with_raw(
    tagger: T,
    docs: list[Doc],
    iterations: int,
    hard: bool,
    weight: float | None,
    dev: list[Doc],
) -> T:
    """The tagger after EM on raw Docs, or at the round that makes the fewest mistakes on `dev`.

    Left to itself, EM drifts from the tags towards whatever explains the words best. So every
    round adds its expected counts to the tagged ones afresh, at a low weight.
    """
    groups = list(minibatch_by_words(docs, RAW_WORDS_PER_BATCH))
    untagged = [gold_states(Batch(group), False)[1] == UNLABELLED for group in groups]
    if not (n_raw := sum(int(words.sum()) for words in untagged)):
        raise ValueError(
            "The Docs hold no untagged words. Make raw ones with `nlp.make_doc`, or add tagged "
            "ones with `learn`."
        )
    best, fewest = tagger, tagger.mistakes(dev).sum()
    if not all(words.all() for words in untagged):
        batch = tagger.trained.read(docs)
        tagger = tagger.with_added_counts(batch, np.ones(len(batch)))
    tagged = tagger.hmm.counts
    weight = weight or min(RAW_WEIGHT, max(tagged.weights.sum(), LEAST_RAW_TOTAL) / n_raw)
    for _ in range(iterations):
        expected = [
            _e_step(tagger, group, np.where(is_raw, weight, 0.0), hard)
            for group, is_raw in zip(groups, untagged, strict=True)
        ]
        tagger = tagger.with_counts(Counts.merge([tagged, *expected]))
        if (wrong := tagger.mistakes(dev).sum()) <= fewest:
            best, fewest = tagger, wrong
    return best


def _e_step(tagger: CountingTagger, docs: list[Doc], weights: np.ndarray, hard: bool) -> Counts:
    """Counts are of three states in a row, so the lattice is of second order whatever the model."""
    hmm, (batch, _, _, search, _) = tagger.hmm, tagger.problem(docs, presets=True)
    lattice = search.over(
        hmm.scores(batch.keys, batch.boundaries, batch.text, 2, spacing=batch.spacing)
    )
    return expected_counts(batch, lattice, hmm.states, weights, hard)
