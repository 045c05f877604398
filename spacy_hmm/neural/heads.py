"""The two heads, which turn a tok2vec's vectors into the scores of a chain, and their losses.

A head is initialised with `Y` set to the counts of label pairs, laid out like `Chain.transitions`.
Its attribute "loss" takes the chain, each token's flags for the labels that its annotation allows,
and the offsets of the sequences. It returns the loss and its gradient.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from thinc.api import Model, glorot_uniform_init

from ..lattice import dense


class Chain(NamedTuple):
    """Log scores, on the CPU wherever the network runs."""

    emissions: np.ndarray  # (tokens, labels)
    transitions: np.ndarray  # (labels + 1, labels + 1): the last row starts, the last column ends


def build_crf(tok2vec: Model) -> Model[Any, Chain]:
    """Transitions are learnt with the network, from the likelihood of whole sequences."""
    return _build_head("neural_crf", tok2vec, np.zeros_like, sequence_loss, None)


def build_hmm(tok2vec: Model, transition_weight: float) -> Model[Any, Chain]:
    """The network learns P(label | words) alone, and transitions are counted.

    A label scores log P(label | words) + weight (log P(label | previous) - log P(label)).
    """
    return _build_head("neural_hmm", tok2vec, counted_transitions, token_loss, transition_weight)


def _build_head(
    name: str, tok2vec: Model, init_transitions: Callable, loss: Callable, weight: float | None
) -> Model[Any, Chain]:
    return Model(
        name,
        _forward,
        init=partial(_init, init_transitions),
        layers=[tok2vec],
        refs={"tok2vec": tok2vec},
        params={"W": None, "b": None, "transitions": None},
        attrs={"loss": loss, "transition_weight": weight},
    )


def _init(init_transitions: Callable, model: Model, X: Any, Y: np.ndarray) -> None:
    ops, tok2vec = model.ops, model.layers[0]
    tok2vec.initialize(X=X)
    width = tok2vec.predict(X)[0].shape[1]
    model.set_param("W", glorot_uniform_init(ops, (width, len(Y) - 1)))
    model.set_param("b", ops.alloc1f(len(Y) - 1))
    model.set_param("transitions", ops.asarray2f(init_transitions(Y)))


def _forward(model: Model, docs: Any, is_train: bool) -> tuple[Chain, Callable]:
    ops, W, weight = model.ops, model.get_param("W"), model.attrs["transition_weight"]
    vectors, backprop_vectors = model.layers[0](docs, is_train)
    X = ops.xp.concatenate([ops.asarray2f(array) for array in vectors])
    emissions = ops.gemm(X, W)
    emissions += model.get_param("b")
    transitions = ops.to_numpy(model.get_param("transitions"))

    def backprop(gradient: Chain) -> Any:
        dY = ops.asarray2f(gradient.emissions)
        model.inc_grad("W", X.T @ dY)
        model.inc_grad("b", dY.sum(axis=0))
        if weight is None:  # a CRF, whose transitions are learnt and not counted
            model.inc_grad("transitions", ops.asarray2f(gradient.transitions))
        ends = np.cumsum([len(array) for array in vectors])
        return backprop_vectors(ops.xp.split(dY @ W.T, ends[:-1].tolist()))

    transitions = transitions if weight is None else weight * transitions
    return Chain(ops.to_numpy(emissions), transitions), backprop


def counted_transitions(counts: np.ndarray) -> np.ndarray:
    """log P(next | label) - log P(next), the former smoothed towards the latter (Witten-Bell).

    The prior belongs to the emission, but paths score the same with it here, and the beam then
    ranks a word's labels by the network's own probabilities.
    """
    prior = (counts.sum(axis=0) + 1) / (counts.sum() + len(counts))
    followers = np.count_nonzero(counts, axis=1, keepdims=True) + 1  # distinct ones, of each label
    return np.log((counts / prior + followers) / (counts.sum(axis=1, keepdims=True) + followers))


def sequence_loss(chain: Chain, allowed: np.ndarray, offsets: np.ndarray) -> tuple[float, Chain]:
    """log Z(all paths) - log Z(paths that agree with the annotation), and its gradient."""
    emissions, transitions = chain
    log_z, marginals, expected = dense.forward_backward(emissions, transitions, offsets)
    log_gold, gold_marginals, gold_expected = dense.forward_backward(
        np.where(allowed, emissions, -np.inf), transitions, offsets
    )
    gradient = Chain(marginals - gold_marginals, expected - gold_expected)
    return float((log_z - log_gold).sum()), gradient


def token_loss(chain: Chain, allowed: np.ndarray, offsets: np.ndarray) -> tuple[float, Chain]:
    """As `sequence_loss`, but with every word on its own, which is cross-entropy."""
    log_z, marginals = _softmax(chain.emissions)
    log_gold, gold_marginals = _softmax(np.where(allowed, chain.emissions, -np.inf))
    gradient = Chain(marginals - gold_marginals, np.zeros_like(chain.transitions))
    return float((log_z - log_gold).sum()), gradient


def _softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's log of the sum of exponentials, and its probabilities."""
    best = scores.max(axis=1, keepdims=True)
    weights = np.exp(scores - best)
    total = weights.sum(axis=1, keepdims=True)
    return best + np.log(total), weights / total
