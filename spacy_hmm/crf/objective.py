"""The negative log-likelihood of a linear-chain CRF, and its gradient."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..lattice import dense
from .emissions import EmissionScorer
from .ragged import Ragged, select
from .weights import Weights


class TrainingData(NamedTuple):
    """Labelled sequences, as lattices.

    Attributes:
        offsets: Where each sequence starts among the tokens, and where the last ends.
        attributes: A row for each token.
        candidates: Each token's labels, each with a log score that the CRF's own is added to.
        agrees: For each candidate, whether the annotation allows it. At an unlabelled token all do.
    """

    offsets: np.ndarray
    attributes: Ragged
    candidates: Ragged
    agrees: np.ndarray

    def take(self, sequences: np.ndarray) -> "TrainingData":
        """The sequences with these numbers, in this order."""
        offsets, tokens = select(self.offsets, sequences)
        starts, cells = select(self.candidates.starts, tokens)
        candidates = Ragged(starts, self.candidates.ids[cells], self.candidates.values[cells])
        return TrainingData(offsets, self.attributes.take(tokens), candidates, self.agrees[cells])

    def batches(self, n_tokens: int, order: np.ndarray | None = None) -> Iterator["TrainingData"]:
        """The sequences in the given order, about `n_tokens` tokens at a time."""
        order = np.arange(len(self.offsets) - 1) if order is None else order
        groups = np.cumsum(np.diff(self.offsets)[order]) // n_tokens
        cuts = [0, *(np.flatnonzero(np.diff(groups)) + 1).tolist(), len(order)]
        return (self.take(order[start:stop]) for start, stop in pairwise(cuts))


class Objective:
    """The loss as a function of one vector: the state weights, then the transitions.

    Args:
        rows: For each attribute, the parts of labels for which it has a weight.
        parts: Each label's parts, as in `EmissionScorer`.
        learnt: Flags for the transitions that have a weight. The others score 0.
        forbidden: Flags for the transitions that score -inf.
        margins: For each label, by how much it must win where it is right (softmax-margin).
    """

    def __init__(
        self,
        rows: Ragged,
        parts: np.ndarray,
        learnt: np.ndarray,
        forbidden: np.ndarray,
        margins: np.ndarray,
    ) -> None:
        self.rows, self.parts, self.scorer = rows, parts, EmissionScorer(rows, parts)
        self.learnt = learnt & ~forbidden
        self.fixed = np.where(forbidden, -np.inf, 0.0)
        self.margins = margins
        self.size = len(rows.ids) + int(self.learnt.sum())
        self.indices = np.full(learnt.shape, -1)  # of the transitions, among the parameters
        self.indices[self.learnt] = np.arange(len(rows.ids), self.size)

    def __call__(
        self,
        parameters: np.ndarray,
        data: TrainingData,
        gradient: np.ndarray,
        negligible: float = 0,
    ) -> tuple[float, np.ndarray]:
        """Add to `gradient`. Returns the loss, and the indices that it made non-zero.

        The loss is log Z(all paths) - log Z(paths that agree with the annotation). Its gradient is
        the difference of their expected counts, of which any up to `negligible` is dropped.
        """
        offsets, attributes, candidates, agrees = data
        scores = self.scorer.score(parameters, attributes, candidates) + candidates.values

        # A pruned batch meets few of the labels, and the lattice need hold no others.
        met = np.zeros(len(self.indices), bool)
        met[candidates.ids] = met[-1] = True
        submatrix = np.ix_(met, met)
        indices = self.indices[submatrix]
        transitions = self.fixed[submatrix]
        transitions[indices >= 0] = parameters[indices[indices >= 0]]
        labels = (np.cumsum(met) - 1)[candidates.ids]
        cells = candidates.owners() * (len(indices) - 1) + labels

        def sum_paths(scores: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            table = np.full((offsets[-1], len(indices) - 1), -np.inf)
            table.ravel()[cells] = scores
            log_z, marginals, expected = dense.forward_backward(table, transitions, offsets)
            return log_z.sum(), marginals.ravel()[cells], expected

        scores -= np.where(agrees, self.margins[candidates.ids], 0)
        log_z, marginals, expected = sum_paths(scores)
        if np.count_nonzero(agrees) == offsets[-1]:  # one path agrees, so there is nothing to sum
            moves = path_moves(labels[agrees], offsets, len(indices) - 1)
            log_gold, gold_marginals = scores[agrees].sum() + transitions[moves].sum(), agrees
            gold_expected = np.zeros_like(expected)
            np.add.at(gold_expected, moves, 1)
        else:
            log_gold, gold_marginals, gold_expected = sum_paths(np.where(agrees, scores, -np.inf))

        d_scores, d_transitions = marginals - gold_marginals, expected - gold_expected
        moved = (indices >= 0) & (np.abs(d_transitions) > negligible)
        gradient[indices[moved]] += d_transitions[moved]
        d_scores[np.abs(d_scores) <= negligible] = 0
        changed = self.scorer.backprop(d_scores, attributes, candidates, gradient)
        return log_z - log_gold, np.concatenate([changed, indices[moved]])

    def transitions(self, parameters: np.ndarray) -> np.ndarray:
        """The scores of all transitions, under these parameters."""
        return np.where(self.learnt, parameters[self.indices], self.fixed)

    def weights(self, parameters: np.ndarray, names: list[str]) -> Weights:
        """The model that the parameters stand for, given the names of the attributes."""
        rows = self.rows._replace(values=parameters[: len(self.rows.ids)].astype(np.float32))
        transitions = np.zeros(self.learnt.shape)
        transitions[self.learnt] = parameters[len(rows.ids) :]
        return Weights.without_zeros(names, rows, self.parts, transitions)


def path_moves(path: np.ndarray, offsets: np.ndarray, edge: int) -> tuple[np.ndarray, np.ndarray]:
    """The (from, to) labels of each transition, where `edge` starts and ends a sequence."""
    padded = np.insert(path, np.unique(offsets), edge)
    return padded[:-1], padded[1:]
