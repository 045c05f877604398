"""P(state given spelling), fitted with each form counted once, so that rare ones dominate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.storage import pack_array, unpack_array
from ..estimate.vocabulary import Vocabulary
from .lexicon import Lexicon
from .softmax import Softmax

COMMON_COUNT = 1000  # a form seen more often is unlike any unknown word
DENSE_SHARE = 0.1  # of the states. A feature that is seen with more has a weight for all
EPOCHS = 5
MAX_STEPS = 400_000
LEARNING_RATE = 0.3
DAMPING = 2.0  # where AdaGrad's sums of squared gradients start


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
    def fit(cls, vocabulary: Vocabulary, lexicon: Lexicon) -> "Guesser":
        """Learn each form's shares of its states from its features, but for the commonest forms."""
        frequency, n_states = vocabulary.frequency, vocabulary.n_states
        first = vocabulary.first_rare(COMMON_COUNT)
        n_forms = len(frequency) - first
        starts, features = lexicon.feature_table(first)
        target_starts = vocabulary.entry_starts[first:].astype(np.int64)
        shares = vocabulary.entry_counts / frequency.clip(1)[vocabulary.entry_forms]
        cells = _weight_cells(starts, features, target_starts, vocabulary.entry_states, n_states)
        shuffle = np.random.RandomState(0).permutation
        order = np.concatenate([shuffle(n_forms) for _ in range(EPOCHS)])[:MAX_STEPS]
        values = Softmax(*cells, np.zeros(len(cells[0]), np.float32), n_states).fit(
            starts,
            features,
            target_starts,
            vocabulary.entry_states,
            shares,
            order.astype(np.int64),
            LEARNING_RATE,
            DAMPING,
        )
        return cls(*cells, values.astype(np.float16).astype(np.float32))

    def compile(self, n_states: int) -> Softmax:
        """The compiled classifier with these weights."""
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


def _weight_cells(
    starts: np.ndarray,
    features: np.ndarray,
    target_starts: np.ndarray,
    targets: np.ndarray,
    n_states: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The (feature, state) pairs that get a weight.

    A feature of two forms or more has one for each of their states, or for all if those are many.
    """
    _, numbers, n_forms = np.unique(features, return_inverse=True, return_counts=True)
    forms = np.repeat(np.arange(len(starts) - 1), np.diff(starts))[n_forms[numbers] > 1]
    n_targets = np.diff(target_starts)[forms]
    entries = np.repeat(target_starts[forms] - n_targets.cumsum() + n_targets, n_targets)
    entries += np.arange(len(entries))
    shared = np.repeat(features[n_forms[numbers] > 1].astype(np.int64), n_targets)
    cells, _ = np.unique(shared * n_states + targets[entries], return_counts=True)
    keys, n_seen = np.unique(cells // n_states, return_counts=True)
    full = n_seen > DENSE_SHARE * n_states
    dense = keys[full, None] * n_states + np.arange(n_states)
    cells = np.sort(np.r_[cells[~np.repeat(full, n_seen)], dense.ravel()])
    return (cells // n_states).astype(np.uint32), (cells % n_states).astype(np.int16)
