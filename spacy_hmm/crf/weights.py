"""A trained CRF: named attributes, their weights, and transitions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..core.checks import check_number
from ..core.storage import pack_array, pack_record, unpack_array, unpack_record
from .emissions import EmissionScorer, check_rows
from .keys import KeyIndex, hash_lines, hash_names
from .ragged import Ragged

MAX_WEIGHT = 1e6
THRESHOLD, STEP = 0.01, 1 / 128
# Rows this full are laid out whole, since a whole row is read without a search.
FULL_ENOUGH = 0.125


class Weights:
    """Read-only, so threads can share it. Raises a ValueError if the arrays do not fit together.

    Attributes:
        names: The attributes that have a weight, sorted. They may be given as lines of UTF-8, which
            take far less memory, and are then split only when someone asks.
        keys: Their keys.
        rows: For each attribute, its weights, with the parts of labels as their ids.
        parts: A row for each label, of its parts, padded with -1.
        transitions: From label to label. The last row starts a sequence, the last column ends it.
        step: If not 0, every weight is a multiple of it, and is saved in a byte or two.
    """

    def __init__(
        self,
        names: list[str] | np.ndarray,
        rows: Ragged,
        parts: np.ndarray,
        transitions: np.ndarray,
        step: float = 0.0,
    ) -> None:
        self.parts, self.step = parts, float(step)
        self.transitions = transitions.astype(np.float32)
        if not all((np.abs(values) <= MAX_WEIGHT).all() for values in (rows.values, transitions)):
            raise ValueError("a weight is too large, or not a number")
        self.keys = hash_lines(names) if isinstance(names, np.ndarray) else hash_names(names)
        sizes = len(self.keys) + 1, len(rows.values), (len(parts) + 1,) * 2
        if sizes != (len(rows.starts), len(rows.ids), transitions.shape):
            raise ValueError("the weights do not fit the attributes and labels")
        EmissionScorer(rows, parts)  # checks them
        self._names, self.rows = names, rows

    @classmethod
    def without_zeros(cls, names: list[str], rows: Ragged, *others: Any) -> "Weights":
        """Take what the class takes, but drop the weights of 0 and sort the remaining names."""
        rows = rows.where(rows.values != 0)
        used = sorted(np.flatnonzero(rows.lengths()).tolist(), key=names.__getitem__)
        return cls([names[row] for row in used], rows.take(np.array(used, np.int64)), *others)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Weights, (self._names, self.rows, self.parts, self.transitions, self.step)

    @cached_property
    def names(self) -> list[str]:
        names = self._names
        return bytes(names).decode().split("\n")[:-1] if isinstance(names, np.ndarray) else names

    @cached_property
    def index(self) -> KeyIndex:
        """From an attribute's key to its position in `names`."""
        return KeyIndex(self.keys)

    @cached_property
    def _scorer(self) -> tuple[EmissionScorer, np.ndarray]:
        filled = fill_rows(self.rows, self.parts.max() + 1)
        return EmissionScorer(filled, self.parts), filled.values

    def score(self, attributes: Ragged, candidates: Ragged) -> np.ndarray:
        """The score of each candidate label, given attributes numbered by `index`."""
        scorer, values = self._scorer
        return scorer.score(values, attributes, candidates) + candidates.values

    def added_to(self, candidates: Ragged, attributes: Ragged) -> Ragged:
        """The same candidates, with the values that `score` gives them."""
        return candidates._replace(values=self.score(attributes, candidates).astype(np.float32))

    def compressed(self, threshold: float = THRESHOLD, step: float = STEP) -> "Weights":
        """Without the state weights below `threshold`, and all rounded to multiples of `step`."""
        check_number("threshold", threshold, least=0)
        check_number("step", step, least=0.001, most=1)

        def rounded(values: np.ndarray) -> np.ndarray:
            return _multiples(np.round(values / step).clip(-(2**15) + 1, 2**15 - 1), step)

        rows = self.rows.where(np.abs(self.rows.values) >= threshold)
        rows = rows._replace(values=rounded(rows.values))
        return Weights.without_zeros(self.names, rows, self.parts, rounded(self.transitions), step)

    def state_features(self, part_names: Sequence[str]) -> list[tuple[str, str, float]]:
        """(attribute, part of a label, weight), the largest weights of either sign first."""
        order = np.argsort(-np.abs(self.rows.values), kind="stable")
        found = (array[order].tolist() for array in (self.rows.owners(), *self.rows[1:]))
        return [(self.names[a], part_names[p], w) for a, p, w in zip(*found, strict=True)]

    def transition_features(self, labels: Sequence[str]) -> list[tuple[str, str, float]]:
        """(label, next label, weight), the largest weights of either sign first."""
        sources, targets = [*labels, "<start>"], [*labels, "<end>"]
        found = [
            (sources[source], targets[target], float(self.transitions[source, target]))
            for source, target in np.argwhere(self.transitions)
        ]
        return sorted(found, key=lambda feature: -abs(feature[2]))

    def to_quick_payload(self) -> dict[str, Any]:
        """As `to_payload`, with the large arrays ready to use. Compressed ones stay small."""
        payload, lines = self.to_payload(), "\n".join([*self.names, ""])
        if self.step or lines.count("\n") > len(self.names):  # or a name has a line break in it
            return payload
        names = np.frombuffer(lines.encode(), np.uint8)
        return payload | {"names": names, "rows": pack_record(self.rows)}

    def to_payload(self) -> dict[str, Any]:
        """The weights as plain data."""

        def pack(rows: Ragged) -> list[bytes]:
            return [
                pack_array(rows.lengths(), np.int32),
                pack_array(rows.ids, np.int32),
                pack_array(np.round(rows.values / self.step), np.int16)
                if self.step
                else pack_array(rows.values, np.float32),
            ]

        return {
            "names": self.names,
            "rows": pack(self.rows),
            "parts": pack_array(self.parts, np.int32),
            "transitions": pack(Ragged.from_dense(self.transitions, self.transitions != 0)),
            "step": self.step,
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any], n_labels: int) -> "Weights":
        """Check and rebuild what `to_payload` or `to_quick_payload` gave."""
        step = float(payload["step"])

        def unpack(lengths: bytes, ids: bytes, values: bytes) -> Ragged:
            return Ragged.of(
                unpack_array(lengths, np.int32),
                unpack_array(ids, np.int32),
                _multiples(unpack_array(values, np.int16), step)
                if step
                else unpack_array(values, np.float32),
            )

        if not 0 <= step <= MAX_WEIGHT:
            raise ValueError("its quantisation step is out of range")
        sparse = unpack(*payload["transitions"])
        check_rows(sparse.starts, sparse.ids, 0, n_labels + 1)
        transitions = np.zeros((n_labels + 1, n_labels + 1), np.float32)
        transitions[sparse.owners(), sparse.ids] = sparse.values
        parts = unpack_array(payload["parts"], np.int32).reshape(n_labels, -1)
        saved = payload["rows"]
        rows = unpack_record(saved, Ragged) if isinstance(saved, dict) else unpack(*saved)
        return cls(payload["names"], rows, parts, transitions, step)


def fill_rows(rows: Ragged, width: int) -> Ragged:
    """The same table, with zeros in the gaps of the rows that are full enough."""
    is_full = rows.lengths() >= max(FULL_ENOUGH * width, 2)
    lengths = np.where(is_full, width, rows.lengths())
    filled = Ragged.of(lengths, np.zeros(lengths.sum()), np.zeros(lengths.sum()))
    filled.ids[:] = np.arange(len(filled.ids)) - filled.starts[filled.owners()]
    owners = rows.owners()
    within = np.where(is_full[owners], rows.ids, np.arange(len(owners)) - rows.starts[owners])
    filled.ids[filled.starts[owners] + within] = rows.ids
    filled.values[filled.starts[owners] + within] = rows.values
    return filled


def _multiples(counts: np.ndarray, step: float) -> np.ndarray:
    return (counts.astype(float) * step).astype(np.float32)
