"""The runners-up to a path that a pruned search found."""

from collections.abc import Callable

import numpy as np

from .sparse import Lattice

WIDEST_BEAM = 64


def alternatives(
    lattice_at: Callable[[float | None, int | None], Lattice],
    columns: np.ndarray,
    written: np.ndarray,
    n: int,
    beam: float | None,
    max_states: int | None,
) -> list[tuple[np.ndarray, float]]:
    """The written sequence and its runners-up, from a beam widened until it holds them."""
    while True:
        beam = 2 * max(beam, 1) if beam and beam < WIDEST_BEAM / 2 else None
        max_states = 16 * max_states if beam and max_states else None
        paths = _runners_up(lattice_at(beam, max_states), columns, written, n)
        if beam is None or (len(paths) == n and paths[0][1] - paths[-1][1] < beam / 2):
            return paths


def _runners_up(
    lattice: Lattice, columns: np.ndarray, written: np.ndarray, n: int
) -> list[tuple[np.ndarray, float]]:
    """The written sequence, then those that score no higher. None if the lattice lacks it.

    A narrower beam may have lost better sequences, and in a long text countless ones. So one word
    of each stretch in which a better one differs is held to its written tag.
    """
    if not (own := lattice.nbest(1, columns, written)):
        return []
    level, fixed = own[0][1], np.full(len(written), -1, np.int32)
    while (paths := lattice.nbest(n, columns, fixed))[0][1] > level + 1e-9:
        stretches = np.diff(paths[0][0] != written, prepend=False) & (paths[0][0] != written)
        fixed[stretches] = written[stretches]
    others = [(path, min(score, level)) for path, score in paths if (path != written).any()]
    return own + others[: n - 1]
