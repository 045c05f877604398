"""Sharing a batch among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event
from typing import TypeVar

import numpy as np

T = TypeVar("T")

MIN_TOKENS_PER_PIECE = 1000
PIECES_PER_THREAD = 2


def in_pieces(job: Callable[[int, int, Event], T], offsets: np.ndarray, n_threads: int) -> list[T]:
    """The results, in order, of `job(start, stop, event)` over ranges cut only at `offsets`.

    The event is set when the caller is interrupted or a piece fails, so that the others can stop.
    """
    total, abandoned = int(offsets[-1]), Event()
    n_pieces = min(n_threads * PIECES_PER_THREAD, total // MIN_TOKENS_PER_PIECE)
    if n_threads == 1 or n_pieces < 2:
        return [job(0, total, abandoned)]
    cuts = np.unique(offsets[np.searchsorted(offsets, np.linspace(0, total, n_pieces + 1))])
    with ThreadPoolExecutor(n_threads) as pool:
        try:
            return list(
                pool.map(lambda span: job(span[0], span[1], abandoned), pairwise(cuts.tolist()))
            )
        finally:
            abandoned.set()
