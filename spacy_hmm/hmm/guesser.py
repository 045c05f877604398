"""P(state given spelling), fitted on the rare words, which are the most like unknown ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..storage import pack_array, unpack_array
from .softmax import Softmax
from .vocabulary import Vocabulary

P = dict(rare=1000, epochs=5, rate=0.3, damping=0.5, minf=2, dense=0.1, power=0.0)


@dataclass(frozen=True, eq=False)
class Guesser:
    """The fitted weights, laid out as `Softmax` takes them. With none, every state is as likely."""

    features: np.ndarray
    states: np.ndarray
    values: np.ndarray

    @classmethod
    def uniform(cls) -> "Guesser":
        return cls(np.empty(0, np.uint32), np.empty(0, np.int16), np.empty(0, np.float32))

    @classmethod
    def fit(cls, vocabulary: Vocabulary) -> "Guesser":
        from scipy.sparse import csr_array  # slow to import, and tagging needs none of it

        frequency, n_states = vocabulary.frequency, vocabulary.n_states
        forms = np.flatnonzero(frequency <= max(P["rare"], np.median(frequency))).astype(np.int32)
        shares = vocabulary.entry_counts / frequency.clip(1)[vocabulary.entry_forms] ** (1 - P["power"])
        targets = csr_array(
            (shares, vocabulary.entry_states, vocabulary.entry_starts), (len(frequency), n_states)
        )[forms]
        starts, features = vocabulary.lexicon.feature_table(forms)
        keys, columns, n_forms = np.unique(features, return_inverse=True, return_counts=True)
        present = csr_array((n_forms[columns] >= P["minf"], columns, starts))

        # A feature has a weight for each state that it was seen with, or for all if those are many.
        seen = (present.T @ targets).tocoo()
        full = np.flatnonzero(np.bincount(seen.row) > P["dense"] * n_states)
        cells = np.union1d(
            seen.row.astype(np.int64) * n_states + seen.col,
            full[:, None] * n_states + np.arange(n_states),
        )
        layout = keys[cells // n_states], (cells % n_states).astype(np.int16)

        shuffle = np.random.RandomState(0).permutation
        order = np.concatenate([shuffle(len(forms)) for _ in range(P["epochs"])])
        values = Softmax(*layout, np.zeros(len(cells), np.float32), n_states).fit(
            starts,
            features,
            targets.indptr.astype(np.int32),
            targets.indices.astype(np.int32),
            targets.data,
            order.astype(np.int32),
            P["rate"],
            P["damping"],
        )
        return cls(*layout, values.astype(np.float16).astype(np.float32))

    def compile(self, n_states: int) -> Softmax:
        return Softmax(self.features, self.states, self.values, n_states)

    def to_payload(self) -> dict[str, Any]:
        return {
            "feature_steps": pack_array(np.diff(self.features, prepend=0), np.uint32),
            "states": pack_array(self.states, np.int16),
            "values": pack_array(self.values, np.float16),
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "Guesser":
        return cls(
            unpack_array(payload["feature_steps"], np.uint32).cumsum(dtype=np.uint32),
            unpack_array(payload["states"], np.int16),
            unpack_array(payload["values"], np.float16).astype(np.float32),
        )
