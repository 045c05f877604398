"""Teaching a trained HMM tagger more: from corrected Docs, and from raw ones by EM."""

from typing import Protocol, TypeVar

import numpy as np
from spacy.tokens import Doc, Token
from spacy.training.batchers import minibatch_by_words

from ...core.states import UNLABELLED
from ...docio.batch import Batch
from ...docio.counting import count_weighted, expected_counts
from ...docio.tagset import NO_TAGS, gold_states
from ...hmm import Counts, WordHMM
from ..models.model import Model
from .tagger import Problem

RAW_WEIGHT = 0.3
LEAST_RAW_TOTAL = 50_000  # a small corpus gains from more raw counts than it has tagged ones
RAW_WORDS_PER_BATCH = 200_000

Pupil = TypeVar("Pupil", bound="Counting")


class Counting(Protocol):
    """What this module needs of `HMMTagger`. Each function here leaves its tagger unchanged."""

    @property
    def trained(self) -> Model: ...
    @property
    def hmm(self) -> WordHMM: ...
    def with_counts(self: Pupil, counts: Counts) -> Pupil: ...
    def problem(self, docs: list[Doc], *, presets: bool) -> Problem: ...


def with_tagged(tagger: Pupil, docs: list[Doc], weight: float) -> Pupil:
    """A tagger that has also counted these Docs, `weight` times over."""
    hmm = tagger.hmm
    batch = tagger.trained.read(docs)
    states, labels = gold_states(batch, any(features for *_, features in hmm.states))
    added = count_weighted(
        batch, states, labels, batch.boundaries, np.full(len(batch), weight * 1.0)
    )
    if not added.states:
        raise ValueError(NO_TAGS)
    tags = np.array([state[0] for state in added.states])
    is_new = ~np.isin(tags, [state[0] for state in hmm.states])
    new_tags = np.unique(tags[is_new]).tolist()
    if len(new_tags) > 1 and np.average(is_new[added.events[:, 2]], weights=added.weights) > 0.5:
        raise ValueError(
            f"Most of these words have tags that the model lacks, such as {new_tags[:5]}, so "
            "they seem to follow another tag set. To train a model on it, use `initialize`."
        )
    return tagger.with_counts(Counts.merge([hmm.counts, added]))


def with_raw(
    tagger: Pupil,
    docs: list[Doc],
    iterations: int,
    hard: bool,
    weight: float | None,
    dev: list[Doc],
) -> Pupil:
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
    best, fewest = tagger, len(mistakes(tagger, dev))
    if not all(words.all() for words in untagged):
        tagger = with_tagged(tagger, docs, 1)
    tagged = tagger.hmm.counts
    weight = weight or min(RAW_WEIGHT, max(tagged.weights.sum(), LEAST_RAW_TOTAL) / n_raw)
    for _ in range(iterations):
        expected = [
            _e_step(tagger, group, weight * is_raw, hard)
            for group, is_raw in zip(groups, untagged, strict=True)
        ]
        tagger = tagger.with_counts(Counts.merge([tagged, *expected]))
        if (wrong := len(mistakes(tagger, dev))) <= fewest:
            best, fewest = tagger, wrong
    return best


def _e_step(tagger: Counting, docs: list[Doc], weights: np.ndarray, hard: bool) -> Counts:
    """Counts are of three states in a row, so the lattice is of second order whatever the model."""
    hmm, (batch, _, _, search, _) = tagger.hmm, tagger.problem(docs, presets=True)
    lattice = search.over(hmm.scores(batch.keys, batch.boundaries, batch.text, 2))
    return expected_counts(batch, lattice, hmm.states, weights, hard)


def mistakes(tagger: Counting, docs: list[Doc]) -> list[Token]:
    """The tagged words to which the tagger, under its rules, gives another tag."""
    problem = tagger.problem(docs, presets=False)
    batch, path = problem.batch, problem.lattice().best_path()
    states, gold = gold_states(batch, False)
    given = np.array([state[0] for state in states] + [""], object)[gold]
    chosen = np.array([state[0] for state in tagger.hmm.states], object)[path]
    wrong = batch.split(batch.words_to_tokens((gold != UNLABELLED) & (given != chosen), False))
    return [
        doc[i]
        for doc, flags in zip(docs, wrong, strict=True)
        for i in np.flatnonzero(flags).tolist()
    ]
