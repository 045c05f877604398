"""The input of this package's encoders, and vectors for words from their spelling."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from thinc.api import Model, NumpyOps, Ragged

SUFFIXES = range(1, 6)
PREFIXES = range(1, 5)
N_KINDS = 2 + len(SUFFIXES) + len(PREFIXES)
LEAST_DROPOUT = np.array([0.1] + [0.05] * (N_KINDS - 1))  # for each kind, the whole form first
CPU = NumpyOps()


class WordSequences(NamedTuple):
    """Sequences of words, end to end."""

    spellings: list[str]  # the distinct words
    indices: np.ndarray  # each word's place in `spellings`
    lengths: np.ndarray  # of the sequences


def build_embedding(
    width: int, rows: int, shape: Callable[[str], str]
) -> Model[WordSequences, Ragged]:
    """Sum the vectors of a word's lower-cased form, its `shape` and its affixes.

    A tok2vec is not shown its corpus beforehand, so features claim rows of `E` as training meets
    them. `owners` holds each row's fingerprint, and `counts` how often it was used. After those
    rows comes one for each kind of feature, which serves every feature that has no row.
    """
    return Model(
        "spelling",
        partial(_embed, shape),
        init=_init,
        dims={"nO": width, "nV": rows},
        params={"E": None, "owners": None, "counts": None},
    )


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    ops, rows = model.ops, model.get_dim("nV")
    table = np.random.normal(0, 0.1, (rows + N_KINDS, model.get_dim("nO")))
    model.set_param("E", ops.asarray2f(table))
    model.set_param("owners", ops.alloc1f(rows))
    model.set_param("counts", ops.alloc1f(rows))


def _hash_features(word: str, shape: str) -> list[int]:
    lower = word.lower()
    parts = [lower, shape, *(lower[-n:] for n in SUFFIXES), *(lower[:n] for n in PREFIXES)]
    return [zlib.crc32(part.encode()) | kind << 32 for kind, part in enumerate(parts)]


def _find_rows(features: np.ndarray, owners: np.ndarray, claim: bool) -> np.ndarray:
    """Each feature's row among the three that it hashes to, or -1.

    With `claim`, a feature that has no row takes a free one of the three.
    """
    hashes = CPU.hash(features.ravel(), 0)
    choices = (hashes[:, :3] % len(owners)).astype(np.int64)
    fingerprints = (hashes[:, 3] >> 9).astype(np.float32) + 1  # exact in single precision
    rows = np.full(len(choices), -1)
    for choice in choices.T:
        if claim:
            free = (rows < 0) & (owners[choice] == 0)
            owners[choice[free]] = fingerprints[free]
        rows = np.where((rows < 0) & (owners[choice] == fingerprints), choice, rows)
    return rows.reshape(features.shape)


def _drop_features(rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Hide features, rare ones most often, so that the network learns what an unknown one means."""
    # Counts grow with each epoch. This is about that of a feature which the corpus has once.
    once = np.quantile(counts[counts > 0], 0.25)
    kept = (1 - LEAST_DROPOUT) * counts[rows] / (counts[rows] + once)
    return np.where(np.random.random(rows.shape) < kept, rows, -1)


def _embed(
    shape: Callable[[str], str], model: Model, words: WordSequences, is_train: bool
) -> tuple[Ragged, Callable]:
    ops, table = model.ops, model.get_param("E")
    owners, counts = (ops.to_numpy(model.get_param(name)) for name in ("owners", "counts"))
    if not owners.shape == counts.shape == (len(table) - N_KINDS,):
        raise ValueError("the embedding's tables are not of one size")
    if is_train:  # `backprop` stores the copies, so a forward pass alone changes nothing
        owners, counts = owners.copy(), counts.copy()
    features = np.array([_hash_features(word, shape(word)) for word in words.spellings], np.uint64)
    rows = _find_rows(features, owners, is_train)[words.indices]
    if is_train:
        counts += np.bincount(rows[rows >= 0], minlength=len(counts))
        rows = _drop_features(rows, counts)
    keys = ops.asarray2i(np.where(rows < 0, np.arange(len(table) - N_KINDS, len(table)), rows))

    def backprop(dY: Ragged) -> None:
        d_table = ops.alloc2f(*table.shape)
        for column in ops.as_contig(keys.T):
            ops.scatter_add(d_table, column, dY.data)
        model.inc_grad("E", d_table)
        model.set_param("owners", ops.asarray1f(owners))
        model.set_param("counts", ops.asarray1f(counts))

    return Ragged(ops.gather_add(table, keys), words.lengths), backprop
