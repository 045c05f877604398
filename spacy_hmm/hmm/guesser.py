"""P(state given spelling), fitted on the rare words, which are the most like unknown ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..states import State
from ..storage import pack_array, unpack_array
from .softmax import Softmax
from .vocabulary import Vocabulary

import os
P = dict(rare=20, epochs=5, rate=0.3, decay=0.0, damping=0.1, minf=2, parts=1, power=0.0)


@dataclass(frozen=True, eq=False)
class Guesser:
    """The fitted weights, laid out as `Softmax` takes them."""

    features: np.ndarray
    targets: np.ndarray
    values: np.ndarray
    parts: np.ndarray

    @classmethod
    def uniform(cls, n_states: int) -> "Guesser":
        return cls(*(np.empty(0, kind) for kind in ("u4", "i4", "f4")), np.empty((0, n_states), "i4"))

    @classmethod
    def fit(cls, vocabulary: Vocabulary, states: Sequence[State]) -> "Guesser":
        from scipy.sparse import csr_array

        frequency = vocabulary.frequency
        forms = np.flatnonzero(frequency <= max(P["rare"], np.median(frequency))).astype(np.int32)
        parts = _shared_parts(states)
        weight = np.minimum(frequency, 1) * frequency.clip(1) ** P["power"]
        shares = csr_array(
            (
                vocabulary.entry_counts * (weight / frequency)[vocabulary.entry_forms],
                vocabulary.entry_states,
                vocabulary.entry_starts,
            ),
            (len(frequency), len(states)),
        )[forms]
        starts, features = vocabulary.lexicon.feature_table(forms)
        keys, columns, n_forms = np.unique(features, return_inverse=True, return_counts=True)
        has_feature = csr_array((n_forms[columns] >= P["minf"], columns, starts), (len(forms), len(keys)))
        own_parts = np.vstack([np.arange(len(states)), parts]).T
        has_part = csr_array(
            (np.ones(own_parts.size), own_parts.ravel(), np.arange(0, own_parts.size + 1, own_parts.shape[1]))
        )
        seen = (has_feature.T @ shares @ has_part).tocsr()
        seen.eliminate_zeros()
        seen.sort_indices()
        layout = np.repeat(keys, np.diff(seen.indptr)), seen.indices.astype(np.int32)
        random = np.random.RandomState(0)
        order = np.concatenate([random.permutation(len(forms)) for _ in range(P["epochs"])])
        values = Softmax(*layout, np.zeros(seen.nnz, np.float32), parts).fit(
            starts, features, shares.indptr.astype(np.int64), shares.indices.astype(np.int64), shares.data,
            order.astype(np.int64), P["rate"], P["decay"], P["damping"],
        )
        return cls(*layout, values.astype(np.float16).astype(np.float32), parts)

    def compile(self) -> Softmax:
        return Softmax(self.features, self.targets, self.values, self.parts)

    def to_payload(self) -> dict[str, Any]:
        return {
            "feature_steps": pack_array(np.diff(self.features, prepend=0), np.uint32),
            "targets": pack_array(self.targets, np.int16),
            "values": pack_array(self.values, np.float16),
            "n_states": self.parts.shape[1],
            "parts": pack_array(self.parts, np.int16),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Guesser":
        return cls(
            unpack_array(payload["feature_steps"], np.uint32).cumsum(dtype=np.uint32),
            unpack_array(payload["targets"], np.int16).astype(np.int32),
            unpack_array(payload["values"], np.float16).astype(np.float32),
            unpack_array(payload["parts"], np.int16).astype(np.int32).reshape(-1, payload["n_states"]),
        )


def _shared_parts(states: Sequence[State]) -> np.ndarray:
    """Number the tags and UPOS tags, after the states, where several states share them."""
    rows, n_parts = [], len(states)
    for values in list(zip(*states, strict=True))[: 2 * P["parts"]]:
        distinct, numbers = np.unique(values, return_inverse=True)
        if 1 < len(distinct) < len(states):
            rows.append(n_parts + numbers)
            n_parts += len(distinct)
    return np.array(rows, np.int32).reshape(-1, len(states))
