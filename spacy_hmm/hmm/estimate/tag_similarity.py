"""Transitions between states that were never seen together, judged from states like them.

Tag names are built from parts: a Czech adjective and noun agree where their fifth letters, the
case, are the same. So a pair borrows from all pairs that share a part, or agree in it.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.states import State

MOST_LETTERS = 16
PRIOR = 2.0  # counts that pull a group's ratio of seen to expected towards 1
DAMPING = 0.25  # how many kinds of pair were seen says more of new ones than how often


def by_tag_similarity(base: np.ndarray, seen: np.ndarray, states: Sequence[State]) -> np.ndarray:
    """Reshape `base[b, c]`, a P(c | b), by one round of iterative scaling towards `seen[b, c]`."""
    seen = seen**DAMPING
    totals = seen.sum(axis=1, keepdims=True)
    for groups in _groupings(states):
        observed = np.bincount(groups.ravel(), seen.ravel())
        expected = np.bincount(groups.ravel(), (base * totals).ravel())
        base = base * ((observed + PRIOR) / (expected + PRIOR))[groups]
        base /= base.sum(axis=1, keepdims=True).clip(1e-300)
    return base


def _groupings(states: Sequence[State]) -> Iterator[np.ndarray]:
    """Ways to number the pairs of states, with the sentence boundary last."""

    def numbered(values: list[str]) -> np.ndarray:
        return np.r_[1 + np.unique(values, return_inverse=True)[1], 0]

    def paired(numbers: np.ndarray) -> np.ndarray:
        return numbers[:, None] * (numbers.max() + 1) + numbers

    classes = paired(numbered([state[1] if any(state[1:2]) else state[0][:1] for state in states]))
    yield classes
    for place in range(MOST_LETTERS):
        letters = numbered([state[0][place : place + 1] for state in states])
        if letters.max() > 1:
            yield paired(letters)
            yield 2 * classes + (letters[:, None] == letters)
