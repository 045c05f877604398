"""The runners-up to a path that a pruned search found."""

import math
from collections.abc import Callable

import numpy as np

from .sparse import Lattice

MAX_SEQUENCES = 100_000
MAX_LISTED_TAGS = 10_000_000  # sequences times words

MIN_SLACK = 8.0  # How many nats further a sequence may trail on its way than it does at the end.
WIDEST_BEAM = 64.0  # A search that needs a wider beam prunes nothing.
ARC_BUDGET = 2_000_000  # The first search's cost, if every word could take every label.
MIN_NODES = 64  # per word
LONG_TEXT = 2000  # words
LONG_STRETCH = 8  # words


def alternatives(
    lattice_at: Callable[[float | None, int | None], Lattice],
    tag_of: np.ndarray,
    path: np.ndarray,
    n: int,
    beam: float | None,
    max_states: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The tags of a path and their runners-up, from a search that is widened until it holds them.

    Args:
        lattice_at: Gives the lattice under a `beam` and a `max_states`.
        tag_of: Each label's tag. Sequences are distinct in their tags.
        path: The labels that the search found under `beam` and `max_states`.
        n: How many sequences to list, if so many exist.
        beam: The beam under which `path` was found, or None.
        max_states: The limit on states under which it was found, or None.

    Returns:
        A row of tags for each sequence, best first, and log P of each one's best path.

    Raises:
        ValueError: The list would exceed MAX_SEQUENCES or MAX_LISTED_TAGS.
    """
    if not len(path):
        return np.empty((1, 0), np.int32), np.zeros(1)
    n = _within_limits(n, len(path), int(tag_of.max()) + 1)

    def search(width: float | None, nodes: int | None) -> tuple[np.ndarray, np.ndarray]:
        return _runners_up(lattice_at(width, nodes), tag_of, path, n)

    # A long text has many close runners-up, so it needs less room, and can afford less.
    nodes = max(ARC_BUDGET // (len(path) * len(tag_of)), MIN_NODES, max_states or 0)
    slack = max(beam or math.inf, MIN_SLACK)
    width = slack + 1 if len(path) > LONG_TEXT else 2 * slack
    while True:
        is_pruned = width < max(WIDEST_BEAM, 3 * slack)
        if not is_pruned and not (max_states and nodes < len(tag_of) ** 2):
            return search(None, None)
        sequences, scores = search(width if is_pruned else None, nodes if max_states else None)
        if not len(scores):  # a model that picks its candidates by the beam may now pick others
            sequences, scores = search(beam, max_states)
        if len(scores) < n:
            width, nodes = 2 * width, 16 * nodes
        elif (needed := slack + scores[0] - scores[-1]) > width:
            width = needed + 1
        else:
            return sequences, scores


def _within_limits(n: int, n_words: int, n_tags: int) -> int:
    """Return n, or the number of all sequences if that is less. Refuse one that is too large."""
    most = min(MAX_SEQUENCES, MAX_LISTED_TAGS // n_words)
    possible = min(n, n_tags ** min(n_words, 64))
    if possible > most:
        raise ValueError(
            f"n must be at most {most:,} for {n_words:,} words; got {n:,}. An n-best list holds up "
            f"to {MAX_SEQUENCES:,} sequences, and {MAX_LISTED_TAGS:,} tags in all."
        )
    return possible


def _runners_up(
    lattice: Lattice, tag_of: np.ndarray, path: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the path's tags and the sequences that score no higher, or none if it was pruned.

    A narrower beam may have lost better sequences, and in a long text countless ones. So the
    first word of each stretch in which a better one differs is held to its own tag, round after
    round. A long stretch would take a round a word, so its middle word is held too.
    """
    ranking, own = lattice.ranking(tag_of, keeping=path), tag_of[path]
    first, own_score = ranking.best(1, own)
    if not len(own_score):
        return first, own_score
    fixed = np.full(len(own), -1, np.int32)
    while True:
        (best,), score = ranking.best(1, fixed)
        differs = best != own
        if score <= own_score + 1e-9 or not differs.any():
            break
        starts, stops = (
            np.flatnonzero(np.diff(differs, prepend=False, append=False)).reshape(-1, 2).T
        )
        held = np.r_[starts, ((starts + stops) // 2)[stops - starts > LONG_STRETCH]]
        fixed[held] = own[held]
    sequences, scores = ranking.best(n, fixed)
    others = np.flatnonzero((sequences != own).any(axis=1))[: n - 1]
    return np.r_[first, sequences[others]], np.r_[own_score, np.minimum(scores[others], own_score)]
