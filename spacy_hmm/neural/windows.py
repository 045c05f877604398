"""Run an encoder over overlapping windows, so that a long text costs no more per word."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from thinc.api import Model, Ragged

WINDOW = 64
CONTEXT = 10  # words on either side that a window reads but leaves to its neighbours
LONGEST = WINDOW + 2 * CONTEXT


class WindowGroup(NamedTuple):
    """Windows that are encoded together, longest first."""

    lengths: np.ndarray
    rows: np.ndarray  # the input's row behind each word of each window
    owned: np.ndarray  # positions in `rows` whose output is kept


def with_windows(
    encoder: Model[Ragged, Ragged], width: int, *, group_size: int, join_rate: float = 0.0
) -> Model[Ragged, Ragged]:
    """Give `encoder` up to `group_size` windows at a time. Lengths stay on the CPU.

    In training, each sequence runs on into the next with probability `join_rate`, so that a
    corpus of single sentences also teaches the encoder to read paragraphs.
    """
    return Model(
        "with_windows",
        partial(_forward, group_size, join_rate),
        init=init_layers,
        layers=[encoder],
        dims={"nO": width},
    )


def init_layers(model: Model, X: Any = None, Y: Any = None) -> None:
    """Thinc's `init` for a model whose layers know their sizes, and so need no sample."""
    for layer in model.layers:
        layer.initialize()


def _forward(
    group_size: int, join_rate: float, model: Model, X: Ragged, is_train: bool
) -> tuple[Ragged, Callable[[Ragged], Ragged]]:
    ops, width = model.ops, model.get_dim("nO")
    ends = np.cumsum(X.lengths)
    if is_train:
        ends = np.append(ends[np.random.random(len(ends)) >= join_rate], len(X.data))
    Y = ops.alloc2f(len(X.data), width)
    callbacks = []
    for group in _window_groups(ends.tolist(), group_size):
        rows, owned = ops.xp.asarray(group.rows), ops.xp.asarray(group.owned)
        encoded, callback = model.layers[0](Ragged(X.data[rows], group.lengths), is_train)
        Y[rows[owned]] = encoded.data[owned]
        if is_train:
            callbacks.append((callback, group.lengths, rows, owned))

    def backprop(dY: Ragged) -> Ragged:
        dX = ops.alloc2f(*X.data.shape)
        for callback, lengths, rows, owned in callbacks:
            d_encoded = ops.alloc2f(len(rows), width)
            d_encoded[owned] = dY.data[rows[owned]]
            ops.scatter_add(dX, rows, callback(Ragged(d_encoded, lengths)).data)
        return Ragged(dX, X.lengths)

    return Ragged(Y, X.lengths), backprop


def _window_groups(ends: list[int], group_size: int) -> Iterator[WindowGroup]:
    """Cut the sequences that stop at `ends` into windows, and group those of like length."""
    windows = [  # each is (start, stop, the first word whose output it gives)
        (max(first - CONTEXT, start), min(first + WINDOW + CONTEXT, end), first)
        for start, end in pairwise([0, *ends])
        for first in range(start, end, WINDOW)
    ]
    windows.sort(key=lambda window: window[1] - window[0], reverse=True)
    for i in range(0, len(windows), group_size):
        starts, stops, firsts = np.array(windows[i : i + group_size]).T
        lengths = stops - starts
        rows = np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)
        place = rows - np.repeat(firsts, lengths)
        owned = np.flatnonzero((place >= 0) & (place < WINDOW))
        yield WindowGroup(lengths, rows.astype(np.int32), owned)
