"""Bidirectional recurrent encoders, with an LSTM that needs only NumPy or CuPy.

Thinc's own LSTM is not used: its gradients disagree with finite differences, and the encoder
that spaCy builds on an LSTM needs PyTorch.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from thinc.api import Dropout, Model, Ragged, glorot_uniform_init

from ..core.checks import check_number
from .windows import init_layers, with_windows


def build_encoder(
    make_layer: Callable[[int, int], Model], input_width: int, width: int, depth: int
) -> Model[Ragged, Ragged]:
    """Stack bidirectional layers, each made by `make_layer(input width, output width)`.

    A layer's Ragged input is packed by time step: all first words, then all second words, and
    so on, longest sequence first. Its lengths are the numbers of words at each step.
    """
    check_number("depth", depth, whole=True)
    if check_number("width", width, whole=True) % 2:
        raise ValueError(f"width must be even, since each direction gives half; got {width}.")
    layers = [Dropout()]
    for inputs in [input_width] + [width] * (depth - 1):
        layers += [make_layer(inputs, width), Dropout()]
    packed: Model = Model("by_time_step", _by_time_step, init=init_layers, layers=layers)
    return with_windows(packed, width, group_size=128, join_rate=0.5)


def _by_time_step(model: Model, X: Ragged, is_train: bool) -> tuple[Ragged, Callable]:
    """Pack the words by time step, run the layers, and put the words back in order."""
    steps, sequences = np.nonzero(np.arange(X.lengths[0])[:, None] < X.lengths)
    order = (np.cumsum(X.lengths) - X.lengths)[sequences] + steps
    pack, unpack = model.ops.xp.asarray(order), model.ops.xp.asarray(np.argsort(order))
    sizes = np.bincount(steps)
    Y, callbacks = Ragged(X.data[pack], sizes), []
    for layer in model.layers:
        Y, callback = layer(Y, is_train)
        callbacks.append(callback)

    def backprop(dY: Ragged) -> Ragged:
        dX = Ragged(dY.data[pack], sizes)
        for callback in reversed(callbacks):
            dX = callback(dX)
        return Ragged(dX.data[unpack], X.lengths)

    return Ragged(Y.data[unpack], X.lengths), backprop


def build_bilstm(input_width: int, width: int) -> Model[Ragged, Ragged]:
    """One layer. Each direction gives half of the output's columns."""
    directions = [
        Model(
            name,
            partial(_lstm, step),
            init=_init_lstm,
            dims={"nI": input_width, "nO": width // 2},
            params={"W": None, "U": None, "b": None},
        )
        for name, step in (("lstm_forwards", 1), ("lstm_backwards", -1))
    ]
    return Model("bilstm", _both_directions, init=init_layers, layers=directions)


def _both_directions(model: Model, X: Ragged, is_train: bool) -> tuple[Ragged, Callable]:
    xp = model.ops.xp
    (left, back_left), (right, back_right) = (layer(X, is_train) for layer in model.layers)

    def backprop(dY: Ragged) -> Ragged:
        d_left, d_right = xp.split(dY.data, 2, axis=1)
        return Ragged(back_left(d_left) + back_right(d_right), X.lengths)

    return Ragged(xp.hstack((left, right)), X.lengths), backprop


def _init_lstm(model: Model, X: Any = None, Y: Any = None) -> None:
    ops, inputs, units = model.ops, model.get_dim("nI"), model.get_dim("nO")
    model.set_param("W", glorot_uniform_init(ops, (inputs, 4 * units)))
    model.set_param("U", glorot_uniform_init(ops, (units, 4 * units)))
    model.set_param("b", ops.alloc1f(4 * units))


def _lstm(direction: int, model: Model, X: Ragged, is_train: bool) -> tuple[Any, Callable]:
    """One direction of an LSTM, over input packed by time step.

    At each step, x W + h U + b gives the gates i, f and o through a sigmoid, and g through tanh.
    The cell then becomes c = f c + i g, and the output h = o tanh(c).
    """
    xp, units = model.ops.xp, model.get_dim("nO")
    W, U, b = (model.get_param(name) for name in ("W", "U", "b"))
    # Thinc's product gives a row the same bits whatever else is in the batch. NumPy's does
    # not, but can be several times faster.
    dot = xp.dot if is_train else model.ops.gemm
    steps = [slice(*ends) for ends in pairwise([0, *np.cumsum(X.lengths).tolist()])][::direction]
    # sigmoid(z) = tanh(z / 2) / 2 + 1 / 2, which cannot overflow and takes all gates at once.
    scale = xp.ones_like(b)
    scale[: 3 * units] = 0.5
    shift = 1 - scale

    gates = dot(X.data, W)
    gates += b
    i, f, o, g = xp.split(gates, 4, axis=1)
    Y, squashed, h_before, c_before = xp.empty((4, len(gates), units), W.dtype)
    hidden, cells = xp.zeros((2, X.lengths[0], units), W.dtype)
    for t in steps:
        z, h, c = gates[t], hidden[: t.stop - t.start], cells[: t.stop - t.start]
        if is_train:
            h_before[t], c_before[t] = h, c
        z += dot(h, U)
        z *= scale
        xp.tanh(z, out=z)
        z *= scale
        z += shift
        c *= f[t]
        c += i[t] * g[t]
        Y[t] = xp.multiply(o[t], xp.tanh(c, out=squashed[t]), out=h)

    def backprop(dY: Any) -> Any:
        # The slope of a sigmoid is (1 - y) y, and that of tanh (1 - y)(y + 1).
        d_gates = (1 - gates) * (gates + (2 * scale - 1))
        di, df, do, dg = xp.split(d_gates, 4, axis=1)
        h_by_c = o * (1 - squashed**2)
        d_hidden, d_cells = xp.zeros((2, X.lengths[0], units), W.dtype)
        U_transposed = xp.ascontiguousarray(U.T)
        for t in reversed(steps):
            dh, dc = d_hidden[: t.stop - t.start], d_cells[: t.stop - t.start]
            dh += dY[t]
            dc += dh * h_by_c[t]
            di[t] *= dc * g[t]
            df[t] *= dc * c_before[t]
            do[t] *= dh * squashed[t]
            dg[t] *= dc * i[t]
            dc *= f[t]
            dot(d_gates[t], U_transposed, out=dh)
        model.inc_grad("W", dot(X.data.T, d_gates))
        model.inc_grad("U", dot(h_before.T, d_gates))
        model.inc_grad("b", d_gates.sum(axis=0))
        return dot(d_gates, W.T)

    return Y, backprop
