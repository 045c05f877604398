"""The probability of a stretch of a path."""

import numpy as np

from .sparse import Lattice


def span_probabilities(
    lattice: Lattice, path: np.ndarray, firsts: np.ndarray, lasts: np.ndarray
) -> np.ndarray:
    """P(the path's labels from each first word to its last, given all the words).

    The posterior is itself a Markov chain, so this is P(first label) times P(each next label,
    given those before it in the span).
    """
    events = lattice.events()[0]
    events = events[events["label"] == path[events["token"]]]
    if lattice.scores.order == 2:
        is_first = np.isin(events["token"], firsts)
        events = events[is_first | (events["before"] == path[events["token"] - 1])]
    tokens, mass = events["token"], events["probability"]
    reached = np.bincount(tokens, mass, len(path))
    stays_on_path = events["after"] == np.roll(path, -1)[tokens]
    onward = np.bincount(tokens, np.where(stays_on_path, mass, 0), len(path))
    steps = np.append(np.divide(onward, reached, out=np.zeros(len(path)), where=reached > 0), 1)
    steps[lasts] = 1
    products = np.multiply.reduceat(steps, np.column_stack([firsts, lasts + 1]).ravel())[::2]
    return (reached[firsts] * products).clip(0, 1)
