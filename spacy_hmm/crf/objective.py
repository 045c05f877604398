"""The negative log-likelihood of a linear-chain CRF, and its gradient."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..lattice import dense
from .layout import Layout
from .ragged import Ragged, select
from .weights import Weights


class Sample(NamedTuple):
    """Labelled sequences, as lattices.

    columns  each token's candidate labels, each with a log score that the CRF's own is added to
    agrees   for each candidate, whether the annotation allows it. All do at an unlabelled token
    """

    offsets: np.ndarray
    features: Ragged
    columns: Ragged
    agrees: np.ndarray

    def take(self, sequences: np.ndarray) -> "Sample":
        offsets, tokens = select(self.offsets, sequences)
        starts, cells = select(self.columns.starts, tokens)
        columns = Ragged(starts, self.columns.ids[cells], self.columns.values[cells])
        return Sample(offsets, self.features.take(tokens), columns, self.agrees[cells])

    def batches(self, n_tokens: int, order: np.ndarray | None = None) -> Iterator["Sample"]:
        """The sequences in the given order, about `n_tokens` tokens at a time."""
        order = np.arange(len(self.offsets) - 1) if order is None else order
        groups = np.cumsum(np.diff(self.offsets)[order]) // n_tokens
        cuts = [0, *(np.flatnonzero(np.diff(groups)) + 1).tolist(), len(order)]
        return (self.take(order[start:stop]) for start, stop in pairwise(cuts))


class Objective:
    """Parameters are one vector: the state weights, then the `learnt` transitions.

    Other transitions score 0, or -inf where `forbidden`. A wrong label gets a head start of
    `margins[right label]`, so that the model learns to win by that much (softmax-margin).
    """

    def __init__(
        self,
        rows: Ragged,
        parts: np.ndarray,
        learnt: np.ndarray,
        forbidden: np.ndarray,
        margins: np.ndarray,
    ) -> None:
        self.rows, self.parts, self.layout = rows, parts, Layout(rows, parts)
        self.learnt = learnt & ~forbidden
        self.fixed = np.where(forbidden, -np.inf, 0.0)
        self.margins = margins
        self.size = len(rows.ids) + int(self.learnt.sum())
        self.slots = np.full(learnt.shape, -1)
        self.slots[self.learnt] = np.arange(len(rows.ids), self.size)

    def __call__(
        self, parameters: np.ndarray, sample: Sample, gradient: np.ndarray, negligible: float = 0
    ) -> tuple[float, np.ndarray]:
        """Add to `gradient`. Returns the loss, and the places of a zero gradient that changed.

        loss = log Z(all paths) - log Z(paths that agree with the annotation)
        """
        offsets, features, columns, agrees = sample
        scores = self.layout.score(parameters, features, columns) + columns.values

        # A pruned batch meets few of the labels, and the lattice need hold no others.
        met = np.zeros(len(self.slots), bool)
        met[columns.ids] = met[-1] = True
        among = np.ix_(met, met)
        slots = self.slots[among]
        transitions = self.fixed[among]
        transitions[slots >= 0] = parameters[slots[slots >= 0]]
        labels = (np.cumsum(met) - 1)[columns.ids]
        cells = columns.owners() * (len(slots) - 1) + labels

        def sum_paths(scores: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            table = np.full((offsets[-1], len(slots) - 1), -np.inf)
            table.ravel()[cells] = scores
            log_z, marginals, expected = dense.forward_backward(table, transitions, offsets)
            return log_z.sum(), marginals.ravel()[cells], expected

        scores -= agrees * self.margins[columns.ids]
        log_z, marginals, expected = sum_paths(scores)
        if np.count_nonzero(agrees) == offsets[-1]:  # one path agrees, so there is nothing to sum
            moves = path_moves(labels[agrees], offsets, len(slots) - 1)
            log_gold, gold_marginals = scores[agrees].sum() + transitions[moves].sum(), agrees
            gold_expected = np.zeros_like(expected)
            np.add.at(gold_expected, moves, 1)
        else:
            log_gold, gold_marginals, gold_expected = sum_paths(np.where(agrees, scores, -np.inf))

        d_scores, d_transitions = marginals - gold_marginals, expected - gold_expected
        moved = (slots >= 0) & (np.abs(d_transitions) > negligible)
        gradient[slots[moved]] += d_transitions[moved]
        d_scores[np.abs(d_scores) <= negligible] = 0
        touched = self.layout.backprop(d_scores, features, columns, gradient)
        return log_z - log_gold, np.concatenate([touched, slots[moved]])

    def weights(self, parameters: np.ndarray, names: list[str]) -> Weights:
        rows = self.rows._replace(values=parameters[: len(self.rows.ids)].astype(np.float32))
        transitions = np.zeros(self.learnt.shape)
        transitions[self.learnt] = parameters[len(rows.ids) :]
        return Weights(names, rows, self.parts, transitions)


def path_moves(path: np.ndarray, offsets: np.ndarray, edge: int) -> tuple[np.ndarray, np.ndarray]:
    """The (from, to) labels of each transition, where `edge` starts and ends a sequence."""
    padded = np.insert(path, np.unique(offsets), edge)
    return padded[:-1], padded[1:]
