"""The input of this package's encoders, and vectors for words from their spelling."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from thinc.api import Model, NumpyOps, Ragged

SUFFIXES = range(1, 6)
PREFIXES = range(1, 4)
UNSEEN_RATES = [0.35] + [0.15] * (1 + len(SUFFIXES) + len(PREFIXES))  # the whole form first
HASHES = 2
CPU = NumpyOps()


class Words(NamedTuple):
    """Sequences of words, end to end."""

    spellings: list[str]
    indices: np.ndarray  # each word's place in `spellings`
    lengths: np.ndarray


def build_embedding(width: int, rows: int, shape: Callable[[str], str]) -> Model[Words, Ragged]:
    """Sum the hashed vectors of a word's lower-cased form, its `shape` and its affixes."""
    return Model(
        "spelling",
        partial(_embed, shape),
        init=_init,
        dims={"nO": width, "nV": rows},
        params={"E": None},
    )


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    table = np.random.normal(0, 0.1, (model.get_dim("nV"), model.get_dim("nO")))
    model.set_param("E", model.ops.asarray2f(table))


def _features(word: str, shape: str) -> list[int]:
    lower = word.lower()
    parts = [lower, shape, *(lower[-n:] for n in SUFFIXES), *(lower[:n] for n in PREFIXES)]
    return [zlib.crc32(part.encode()) | kind << 32 for kind, part in enumerate(parts)]


def _embed(
    shape: Callable[[str], str], model: Model, words: Words, is_train: bool
) -> tuple[Ragged, Callable]:
    ops, table = model.ops, model.get_param("E")
    features = np.array([_features(word, shape(word)) for word in words.spellings], np.uint64)
    hashes = CPU.hash(features.ravel(), 0)[:, :HASHES] % len(table)
    keys = hashes.astype(np.int32).reshape(*features.shape, HASHES)[words.indices]
    if is_train:
        # A feature that training never met lands on arbitrary rows. Get the network used to that.
        unseen = np.random.random(keys.shape[:2]) < UNSEEN_RATES
        keys[unseen] = np.random.randint(len(table), size=(unseen.sum(), HASHES))
    keys = ops.asarray2i(keys.reshape(len(keys), -1))

    def backprop(dY: Ragged) -> None:
        d_table = ops.alloc2f(*table.shape)
        for column in ops.as_contig(keys.T):
            ops.scatter_add(d_table, column, dY.data)
        model.inc_grad("E", d_table)

    return Ragged(ops.gather_add(table, keys), words.lengths), backprop
