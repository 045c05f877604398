"""Rows of (id, value) pairs: tokens' features, their candidate labels, attributes' weights."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from ..core.storage import Items

MAX_CELLS = 500_000_000


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where rows of these lengths start when laid end to end, and then where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=starts[1:])
    return starts


def select(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts of `rows` once they are laid end to end, and the old positions of their items."""
    lengths = starts[rows + 1] - starts[rows]
    packed = starts_of(lengths)
    return packed, np.arange(packed[-1]) + np.repeat(starts[rows] - packed[:-1], lengths)


class Ragged(NamedTuple):
    """Row `r` holds `ids[starts[r]:starts[r + 1]]` and their values, as in a CSR matrix."""

    starts: Annotated[np.ndarray, Items(np.int64)]  # one more than there are rows
    ids: Annotated[np.ndarray, Items(np.int32)]
    values: Annotated[np.ndarray, Items(np.float32)]

    @classmethod
    def of(
        cls,
        lengths: Sequence[int] | np.ndarray,
        ids: Sequence[int] | np.ndarray,
        values: Sequence[float] | np.ndarray | None = None,
    ) -> "Ragged":
        """Rows of the given lengths. The values are 1 unless given."""
        return cls(
            starts_of(lengths),
            np.asarray(ids, np.int32),
            np.ones(len(ids), np.float32) if values is None else np.asarray(values, np.float32),
        )

    @classmethod
    def from_dense(cls, values: np.ndarray, keep: np.ndarray) -> "Ragged":
        """The cells of a matrix where `keep` is true, with their columns as ids."""
        return cls.of(keep.sum(axis=1), keep.nonzero()[1], values[keep])

    @classmethod
    def every_label(cls, n_tokens: int, n_labels: int, value: float = 0) -> "Ragged":
        """All the labels in each token's row. Raises a ValueError beyond MAX_CELLS in all."""
        if n_tokens * n_labels > MAX_CELLS:
            raise ValueError(
                f"{n_tokens:,} tokens with {n_labels:,} labels each exceed the limit of "
                f"{MAX_CELLS:,} candidate labels at once. Use fewer of either."
            )
        ids = np.tile(np.arange(n_labels, dtype=np.int32), n_tokens)
        return cls.of(np.full(n_tokens, n_labels), ids, np.full(len(ids), value, np.float32))

    @classmethod
    def concatenate(cls, blocks: Sequence["Ragged"]) -> "Ragged":
        """The rows of one block after those of another."""
        return cls.of(
            np.concatenate([block.lengths() for block in blocks]),
            np.concatenate([block.ids for block in blocks]),
            np.concatenate([block.values for block in blocks]),
        )

    def lengths(self) -> np.ndarray:
        """The number of items in each row."""
        return self.starts[1:] - self.starts[:-1]

    def owners(self) -> np.ndarray:
        """The row of each item."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths())

    def take(self, rows: np.ndarray) -> "Ragged":
        """The given rows, in the given order."""
        starts, items = select(self.starts, rows)
        return Ragged(starts, self.ids[items], self.values[items])

    def where(self, keep: np.ndarray) -> "Ragged":
        """The same rows, with only the items that `keep` flags."""
        return Ragged(starts_of(keep)[self.starts], self.ids[keep], self.values[keep])

    def beside(self, other: "Ragged") -> "Ragged":
        """Each row followed by the same row of `other`."""
        rows = np.arange(2 * (len(self.starts) - 1)).reshape(2, -1).T.ravel()
        starts, ids, values = Ragged.concatenate([self, other]).take(rows)
        return Ragged(starts[::2].copy(), ids, values)
